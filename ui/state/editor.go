package state

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"construct/internal/sys/textfile"
)

// Edit gives the terminal to the user's editor, in a folder, on a file and at a line if that is not 0. When the editor
// has exited it calls then, under the lock.
func (st *State) Edit(dir, path string, line int, then func(error)) {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	// As for git, the variable is shell text and the file is an argument.
	cmd := exec.Command("/bin/sh", append([]string{"-c", editor + ` "$@"`, editor}, editorArgs(editor, path, line)...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, os.Stdin, os.Stdout, os.Stderr
	st.Spawn(func() {
		err := st.screen.Suspend()
		if err == nil {
			if err = cmd.Run(); err != nil {
				err = fmt.Errorf("the editor %q failed (%w); set EDITOR to another", editor, err)
			}
		}
		err = errors.Join(err, st.screen.Resume())
		st.Update(func() { then(err) })
	})
}

func editorArgs(editor, path string, line int) []string {
	program, _, _ := strings.Cut(editor, " ")
	switch name := program[strings.LastIndexByte(program, '/')+1:]; {
	case line == 0:
		return []string{path}
	case name == "code" || name == "codium" || name == "cursor":
		return []string{"--goto", path + ":" + strconv.Itoa(line)}
	case name == "hx" || name == "subl" || name == "zed":
		return []string{path + ":" + strconv.Itoa(line)}
	}
	return []string{"+" + strconv.Itoa(line), path}
}

// EditText is Edit for text that is in no file. The pattern names the temporary one, as for os.CreateTemp.
func (st *State) EditText(pattern, text string, then func(edited string)) {
	const longest = 16 << 20
	file, err := temporary(pattern, text)
	if err != nil {
		st.ShowError(err)
		return
	}
	st.Edit("", file.Name(), 0, func(err error) {
		edited, readErr := textfile.Read(file.Name(), longest)
		if err = cmp.Or(err, readErr); err != nil {
			st.ShowError(fmt.Errorf("%w; the text is kept in %s", err, file.Name()))
			return
		}
		_ = os.Remove(file.Name()) // one that stays does no harm
		then(edited)
	})
}

// ReadInEditor opens a copy of some text in the user's editor, at its last line.
func (st *State) ReadInEditor(pattern, text string) {
	file, err := temporary(pattern, text)
	if err != nil {
		st.ShowError(err)
		return
	}
	st.Edit("", file.Name(), strings.Count(text, "\n"), func(err error) {
		_ = os.Remove(file.Name()) // one that stays does no harm
		if err != nil {
			st.ShowError(err)
		}
	})
}

// temporary returns a closed file that holds some text.
func temporary(pattern, text string) (*os.File, error) {
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(text)
	return file, errors.Join(err, file.Close())
}

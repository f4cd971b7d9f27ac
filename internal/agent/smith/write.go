package smith

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"construct/harness"
	"construct/harness/provider"
	"construct/internal/agent/tools"
)

const (
	writeTool = "write_file"
	editTool  = "edit_file"
)

func (f files) writingTools() []tool {
	write := changing(writeTool,
		"Create a file, and its folders, or replace all of one. To change part of a file use edit_file.", f.planWrite)
	edit := changing(editTool, "Replace one piece of a file. old_string must occur exactly once, white space and all, "+
		"so read the file first and take in enough of the lines around it.", f.planEdit)
	write.alone, edit.alone = true, true
	return []tool{write, edit}
}

type writeInput struct {
	Path    string `json:"path" jsonschema:"The file."`
	Content string `json:"content" jsonschema:"Its whole text."`
}

func (f files) planWrite(in writeInput) (action, error) {
	return f.planChange(in.Path, func(old version) (string, error) {
		if strings.Contains(in.Content, provider.Redacted) && f.keys.Replace(old.text) != old.text {
			return "", errors.New("this would overwrite a key that was hidden from you; use edit_file on the other lines")
		}
		return in.Content, nil
	})
}

type editInput struct {
	Path string `json:"path" jsonschema:"The file."`
	Old  string `json:"old_string" jsonschema:"The text to replace."`
	New  string `json:"new_string" jsonschema:"What to put in its place."`
	All  bool   `json:"replace_all,omitempty" jsonschema:"Replace every occurrence."`
}

func (f files) planEdit(in editInput) (action, error) {
	return f.planChange(in.Path, func(old version) (string, error) {
		switch {
		case !old.exists:
			return "", fmt.Errorf("%s does not exist; write_file creates a file", in.Path)
		case strings.ContainsRune(old.text, 0):
			return "", fmt.Errorf("%s is not UTF-8 text; use a shell command on it", in.Path)
		}
		return in.apply(old.text)
	})
}

// apply makes the edit. A line end matches either kind, and new ones are those of the line that is edited.
func (in editInput) apply(text string) (string, error) {
	if in.Old == "" {
		return "", errors.New("old_string is empty; give the text to replace")
	}
	if !utf8.ValidString(text) && strings.Contains(in.New, "\uFFFD") {
		return "", errors.New("\uFFFD stands for bytes of this file that are not UTF-8, which would be lost; " +
			"edit only the text beside them")
	}
	plain := strings.NewReplacer("\r\n", "\n")
	pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(plain.Replace(in.Old)), "\n", `\r?\n`))
	if err != nil {
		return "", fmt.Errorf("old_string is too long; use write_file: %w", err)
	}
	found := pattern.FindAllStringIndex(text, -1)
	if len(found) == 0 {
		return "", errors.New("old_string is not in the file; read it again and copy the text exactly, " +
			"without the line numbers")
	}
	next := found[0][0] + 1 // a second match may overlap the first
	if strings.HasPrefix(text[found[0][0]:], "\r\n") {
		next++
	}
	if !in.All && pattern.MatchString(text[min(next, len(text)):]) {
		return "", errors.New("old_string occurs more than once; take in more of the lines around it, or set replace_all")
	}
	var out strings.Builder
	done := 0
	for _, at := range found {
		out.WriteString(text[done:at[0]])
		out.WriteString(strings.ReplaceAll(plain.Replace(in.New), "\n", lineEnd(text, at[0])))
		done = at[1]
	}
	return out.String() + text[done:], nil
}

// lineEnd returns the end of the line that holds a place; for a last line without one, that of the line before.
func lineEnd(text string, at int) string {
	end := strings.LastIndexByte(text, '\n')
	if end >= at {
		end = at + strings.IndexByte(text[at:], '\n')
	}
	if end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// version is a file as it was at one moment.
type version struct {
	path   string // with no link in it
	exists bool
	mode   fs.FileMode
	text   string // its bytes
}

func (f files) look(name string) (version, error) {
	path, err := f.resolve(name)
	if err != nil {
		return version{}, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return version{path: path}, nil
	case err != nil:
		return version{}, err
	case !info.Mode().IsRegular():
		return version{}, fmt.Errorf("%s is not a regular file", f.short(path))
	case info.Size() > maxFile:
		return version{}, errTooLarge(f.short(path))
	case info.Mode()&0o200 == 0:
		return version{}, fmt.Errorf("%s is read-only", f.short(path))
	}
	data, err := os.ReadFile(path)
	return version{path, true, info.Mode(), string(data)}, err
}

// planChange shows the user the very change that will be made, to the file that the name leads to.
func (f files) planChange(name string, change func(version) (string, error)) (action, error) {
	old, err := f.look(name)
	if err != nil {
		return action{}, err
	}
	shown := f.short(old.path)
	summary := shown
	if !within(old.path, f.own...) {
		if f.confined {
			return action{}, fmt.Errorf("%s is outside this session's scope, which lets you write in: %s", shown,
				strings.Join(f.own, ", "))
		}
		summary += " (outside the session's folder)"
	}
	text, err := change(old)
	if err != nil {
		return action{}, err
	}
	if old.exists && text == old.text {
		return action{
			free: true,
			run:  func(context.Context) (tools.Result, error) { return tools.Textf("%s is already so.", shown), nil },
		}, nil
	}
	diff := harness.Diff(shown, old.text, text)
	a := action{summary: summary, detail: diff, path: old.path, free: within(old.path, f.free...)}
	a.run = func(context.Context) (tools.Result, error) {
		if now, err := f.look(name); err != nil || now != old {
			return tools.Result{}, fmt.Errorf("%s changed while the call waited, so nothing was written; read it again",
				shown)
		}
		if err := old.replace(text); err != nil {
			return tools.Result{}, err
		}
		if !old.exists {
			return tools.Textf("Created %s.", shown), nil
		}
		return tools.Textf("Changed %s.", shown), nil
	}
	return a, nil
}

// replace gives the file its new text all at once, so that a full disk or a kill leaves the old.
func (v version) replace(text string) error {
	dir := filepath.Dir(v.path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	next, mode := filepath.Join(dir, ".smith-"+rand.Text()), fs.FileMode(0o666)
	if v.exists {
		mode = v.mode
	}
	err := os.WriteFile(next, []byte(text), mode)
	if err == nil && v.exists {
		err = os.Chmod(next, mode) // the umask has had its say
	}
	if err == nil {
		err = os.Rename(next, v.path)
	}
	if err != nil {
		_ = os.Remove(next)
	}
	return err
}

package tmuxconf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"construct/keymap"
)

const wantAdded = `copy_keys = "vi"
mouse = true
prefix = "C-a"

[commands.htop]
run = "htop -d 10"
in = "right"

[commands.lazygit]
run = "lazygit"
in = "popup"

[history]
lines = 100000

[keys]
"prefix |" = "split-right"
"prefix -" = "split-below"
"prefix \\" = "split-right"
"prefix \"" = "none"
"prefix %" = "none"
"prefix r" = "reload-config" # leaves redraw without a key
"M-Left" = "pane-left"
"prefix H" = "resize-left-more"
"prefix a" = "last-tab" # leaves focus-approval without a key
"prefix k" = "end-tab"
"M-3" = "tab-3"
"prefix y" = "sync-panes"
"prefix g" = "lazygit" # leaves popup-shell without a key
"prefix N" = "htop"
"prefix {" = "swap-next" # leaves swap-previous without a key
"copy v" = "begin-selection" # leaves select-characters without a key
"copy Y" = "copy-and-leave"
"S-Right" = "next-tab"
`

const wantSkipped = `8 construct does this unasked
22 construct has no equal
35 it is for the other set of copy keys
36 that key or mouse event cannot be bound
37 it depends on a condition
38 its shell command needs tmux
40 it depends on a condition
42 it depends on a condition
43 construct has no equal
44 it is a plugin's
`

// importHome imports the tmux.conf of a home folder that has these files, into a config.
func importHome(t *testing.T, files map[string]string, existing string) (merged, added, skipped string, err error) {
	t.Helper()
	home := t.TempDir()
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m, err := Read("", func(name string) string { return map[string]string{"HOME": home}[name] })
	if err != nil {
		return "", "", "", err
	}
	merged, added, err = m.Merge(existing)
	for _, s := range m.Skipped {
		skipped += fmt.Sprintln(s.Line, s.Why)
	}
	return merged, added, skipped, err
}

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/tmux.conf")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryWayOfSavingGivesTheSameImport(t *testing.T) {
	clean := sample(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": utf16,
		"Latin-1": "# caf\xe9" + clean, "no final newline": strings.TrimSpace(clean),
		"tabs": strings.NewReplacer("\nbind ", "\n\tbind\t", "\nset ", " \n  set  ").Replace(clean),
	} {
		_, added, skipped, err := importHome(t, map[string]string{".tmux.conf": text}, "")
		if err != nil || added != wantAdded || skipped != wantSkipped {
			t.Errorf("%s: %v; it adds\n%s\nand skips\n%s", name, err, added, skipped)
		}
	}
}

func TestTheConfigIsKeptAndASecondImportAddsNothing(t *testing.T) {
	const existing = "# mine\nmouse = false\n\n[keys] # these too\n\"prefix r\" = \"redraw\"\n\n[commands.htop]\nrun = \"btop\""
	files := map[string]string{".tmux.conf": sample(t)}
	merged, _, skipped, err := importHome(t, files, existing)
	if err != nil {
		t.Fatal(err)
	}
	c, err := parseConfig(merged)
	if err != nil || c.Mouse || c.Prefix != "C-a" || c.Keys["prefix r"] != "redraw" || c.Commands["htop"].Run != "btop" ||
		c.Commands[c.Keys["prefix N"]].Run != "htop -d 10" || !strings.Contains(merged, "[keys] # these too\n") {
		t.Errorf("%v in\n%s", err, merged)
	}
	if !strings.Contains(skipped, "5 "+alreadySet) || !strings.Contains(skipped, "16 "+alreadySet) {
		t.Errorf("it skips\n%s", skipped)
	}
	if again, added, _, err := importHome(t, files, merged); err != nil || added != "" || again != merged {
		t.Errorf("%v; the second import adds\n%s", err, added)
	}
}

func TestSourcedFilesAreReadOnceAndLaterLinesWin(t *testing.T) {
	_, added, skipped, err := importHome(t, map[string]string{
		".config/tmux/tmux.conf":     "set -g prefix C-q\nset -g mouse on\nsource conf.d/*.conf $HOME/last\nsource ~/absent",
		".config/tmux/conf.d/a.conf": "set -g prefix ^s\nbind v next\nsource-file ~/.config/tmux/tmux.conf",
		"last":                       "bind v prev\nset -gu mouse",
	}, "")
	if want := "prefix = \"^s\"\n\n[keys]\n\"prefix v\" = \"previous-tab\"\n"; err != nil || added != want || skipped != "4 there is no such file\n" {
		t.Errorf("%v; it adds\n%s\nand skips\n%s", err, added, skipped)
	}
}

func TestAKeyIsNotCarriedWithoutItsNameOrFolder(t *testing.T) {
	_, added, skipped, err := importHome(t, map[string]string{
		".tmux.conf": "bind N new-session -c /api\nbind M new -s api\nbind O renamew logs\nbind V command-prompt \"renamew '%%'\"",
	}, "")
	if err != nil || added != "[keys]\n\"prefix V\" = \"rename-tab\"\n" || strings.Count(skipped, "\n") != 3 {
		t.Errorf("%v; it adds\n%s\nand skips\n%s", err, added, skipped)
	}
}

func TestAFileThatCannotBeReadWholeIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"\nbind x display \"oops\nset -g mouse on": ".tmux.conf:2: a quote or a brace is never closed",
		"bind x {\nkill-pane":                      ".tmux.conf:1: a quote or a brace is never closed",
		"\x7fELF\x00":                              "is not UTF-8",
		strings.Repeat("#", maxSize+1):             "larger than 1024 KiB",
	} {
		if _, _, _, err := importHome(t, map[string]string{".tmux.conf": text}, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryEqualIsACommand(t *testing.T) {
	for theirs, ours := range keymap.TmuxEquals {
		if !keymap.IsCommand(ours) {
			t.Errorf("%s maps to %s, which does not exist", theirs, ours)
		}
	}
}

func FuzzWhatIsImportedIsAValidConfig(f *testing.F) {
	for line := range strings.Lines(sample(f)) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "source") { // it would read the machine's files
			return
		}
		_, _, _, err := importHome(t, map[string]string{".tmux.conf": text}, "")
		if err != nil && strings.Contains(err.Error(), "add these lines yourself") {
			t.Error(err)
		}
	})
}

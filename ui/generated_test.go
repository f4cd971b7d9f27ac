package ui

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"construct/keymap"
)

var update = flag.Bool("update", false, "rewrite the files that are generated from the command table")

const keySheetIntro = `# Keys

<!-- Generated from the bindings: go test ./ui -run TestGeneratedFiles -update -->

Press the prefix, let go, and press the next key. While a pane has focus, every other key is the pane's.
The keys of lists, views and panels are in [the TUI](tui.md), and [coming from tmux](tmux.md) maps its commands to these.

- The prefix twice sends it to the pane. That is how to reach Claude Code's own ‘Ctrl+B‘.
- Inside a tmux with the same prefix, press it twice to reach construct and four times to reach the pane.
- A key that resizes a pane or moves a tab repeats without the prefix for half a second.
- A command that acts on a session takes the selected row while the fleet list has focus, and otherwise the current pane's.
- The palette runs any command by name, whether it has a key or not, and knows tmux's names for them.
- The keys under Copy mode need no prefix there. The tmux set has vi's.

## Changing them

‘‘‘toml
keymap = "emacs"            # or "tmux", the default
prefix = "C-a"              # the default is C-b for tmux and C-x for emacs
copy_keys = "vi"            # or "emacs"; the default is vi for tmux
mouse = false               # leave the mouse to the terminal

[keys]
"prefix v" = "split-right"
"M-Left" = "pane-left"      # no prefix
"C-t n" = "new-shell"       # any run of keys
"prefix x" = "none"         # unbind
"list d" = "archive-session"    # while the fleet list has focus
"approval o" = "approve"        # while an approval has focus
"copy Y" = "copy-selection"     # in copy mode
"prefix G" = "git"              # a shell command of your own

[commands.git]
run = "lazygit"
‘‘‘

Write keys as tmux does (‘C-b‘, ‘M-Left‘, ‘BSpace‘) or as this page does (‘Ctrl+B‘). A chord of yours replaces any
built-in one that begins with the same keys. The file takes effect when it is saved. A mistaken binding is reported, and
blocks nothing. See [popups, commands and hooks](popups.md) for ‘[commands]‘.
`

func keySheet(t *testing.T) string {
	tmux, err := keymap.Load(keymap.Settings{Keymap: "tmux"})
	if err != nil {
		t.Fatal(err)
	}
	emacs, err := keymap.Load(keymap.Settings{Keymap: "emacs"})
	if err != nil {
		t.Fatal(err)
	}
	cell := func(b *keymap.Bindings, table keymap.Table, command string) string {
		var keys []string
		for _, chord := range b.Chords(table, command) {
			keys = append(keys, "`"+chord.String()+"`")
		}
		return strings.Join(keys, ", ")
	}
	var sheet strings.Builder
	sheet.WriteString(strings.ReplaceAll(keySheetIntro, "‘", "`"))
	for _, section := range commandTable() {
		fmt.Fprintf(&sheet, "\n## %s\n\n", section.title)
		sheet.WriteString("| Command | What it does | tmux set | emacs set | With focus |\n|---|---|---|---|---|\n")
		for _, c := range section.commands {
			var focused string
			for _, table := range []keymap.Table{keymap.InList, keymap.InApproval} {
				if keys := cell(tmux, table, c.name); keys != "" {
					focused += fmt.Sprint(table, " ", keys)
				}
			}
			keys := func(b *keymap.Bindings) string {
				anywhere, copying := cell(b, keymap.Anywhere, c.name), cell(b, keymap.InCopyMode, c.name)
				if copying != "" && section.title != "Copy mode" || copying != "" && anywhere != "" {
					return anywhere + "; in copy mode " + copying
				}
				return anywhere + copying
			}
			fmt.Fprintf(&sheet, "| `%s` | %s | %s | %s | %s |\n", c.name, c.summary, keys(tmux), keys(emacs), focused)
		}
	}
	return sheet.String()
}

func TestGeneratedFiles(t *testing.T) {
	check := func(path, want string) (rewritten bool) {
		got, err := os.ReadFile(path)
		switch {
		case string(got) == want:
		case !*update:
			t.Fatalf("%s differs from the command table (%v); run: go test ./ui -run TestGeneratedFiles -update", path, err)
		default:
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
			return true
		}
		return false
	}
	if check("../keymap/commands.txt", strings.Join(commandNames(), "\n")+"\n") {
		t.Fatal("keymap/commands.txt is compiled in and has changed; run this again to write the key sheet")
	}
	check("../docs/keys.md", keySheet(t))
}

package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/internal/sys/paths"
	"construct/keymap"
)

func TestALayoutSaysAllThatItStartsHoweverItWasSaved(t *testing.T) {
	const text = `[[tabs]]
name = "code"
panes = [{ run = "vim" }, { harness = "claude", args = ["-c"], cwd = "web", split = "below", size = 30 }]

[[tabs]]
`
	d := paths.Under(t.TempDir())
	path := LayoutFile(d, "/src/shop")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		l, err := LoadLayout(d, "/src/shop")
		if want := []string{`"vim"`, `"claude" with ["-c"] in "web"`, "a shell"}; err != nil || !slices.Equal(l.Starts(), want) {
			t.Errorf("it starts %q, %v", l.Starts(), err)
		}
	}
}

func TestAMistakeInALayoutIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[[tab]]": "f:1: there is no setting tab; here you can set tabs",
		"[[tabs]]\n[[tabs.panes]]\ncommand = 'x'":            "f:3: there is no setting tabs.panes.command; here you can set args, cwd,",
		"[[tabs]]\nlayout = 'grid'":                          `f: tab 1: "grid" is not a layout`,
		"[[tabs]]\npanes = [{}, {split = 'left'}]":           "f: tab 1: pane 2: split is",
		"[[tabs]]\npanes = [{size = 100}]":                   "pane 1: size is a percentage",
		"[[tabs]]\npanes = [{run = 'a', harness = 'codex'}]": "but not both",
		strings.Repeat("[[tabs]]\n", maxLayoutPanes+1):       "the limit is 64",
	} {
		if _, err := ParseLayout("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v, want %q", text, err, want)
		}
	}
}

func TestAMistakenKeyOrCommandLeavesTheRestInForce(t *testing.T) {
	const good = "default_harness = 'claude'\n[keys]\n'M-z' = 'zoom'\n"
	for text, want := range map[string]string{
		"'M-x' = 'split-window'":             ":4: keys.M-x: there is no command \"split-window\"; construct calls it split-below",
		"[commands.zoom]\nrun = 'x'":         "construct has a command of that name",
		"[commands.a]\nwait = true":          "add run =",
		"[commands.a]\nrun = 'x'\nin = 'up'": ":6: commands.a.in: write one of popup, background, right, below, tab",
	} {
		c, err := load(t, good+text)
		if err != nil || c.DefaultHarness != "claude" || c.KeyMistake == nil || !strings.Contains(c.KeyMistake.Error(), want) {
			t.Fatalf("%q: got %v and %v, want %q", text, err, c.KeyMistake, want)
		}
		if b, _ := c.Bindings(); len(b.Chords(keymap.Anywhere, "zoom")) != 2 {
			t.Errorf("%q: the good key is lost", text)
		}
	}
}

package keymap

import (
	"errors"
	"strings"
	"testing"
)

func chordOf(t *testing.T, names string) (chord Chord) {
	t.Helper()
	for name := range strings.FieldsSeq(names) {
		key, err := ParseKey(name)
		if err != nil {
			t.Fatal(err)
		}
		chord = append(chord, key.Canonical())
	}
	return chord
}

func TestBindings(t *testing.T) {
	const more = "(more)"
	for _, c := range []struct {
		name, set, prefix string
		keys              map[string]string
		table             Table
		want              map[string]string
	}{
		{name: "tmux", want: map[string]string{
			"C-b": more, "C-b %": "split-right", `C-b "`: "split-below", "C-b a": "focus-approval", "C-b A": "approval-mode",
			"C-b C-b": "send-prefix", "C-b 7": "tab-7", "C-b C-Left": "resize-left", "C-b Y": "", "c": "", "C-x": "",
		}},
		{name: "emacs", set: "emacs", want: map[string]string{
			"C-x 2": "split-below", "C-x 3": "split-right", "C-x o": "next-pane", "C-x b": "switch-session",
			"C-x k": "end-session", "C-x C-x": "send-prefix", "C-b": "",
		}},
		{name: "another prefix", prefix: "C-a", want: map[string]string{"C-a c": "new-shell", "C-a C-a": "send-prefix", "C-b": ""}},
		{name: "a prefix that the set uses", set: "emacs", prefix: "C-b", want: map[string]string{"C-b C-b": "send-prefix"}},
		{
			name: "overrides",
			keys: map[string]string{"M-Left": "pane-left", "prefix x": "none", "prefix x y": "zoom", "prefix z": "none", "C-x 2": "split-below", "prefix c s": "new-shell"},
			want: map[string]string{
				"M-Left": "pane-left", "C-b Left": "pane-left", "C-b x y": "zoom", "C-b z": "", "C-x": more,
				"C-x 2": "split-below", "C-b c": more, "C-b c s": "new-shell",
			},
		},
		{name: "a table", table: InApproval, keys: map[string]string{"approval o": "approve", "approval y": "none"}, want: map[string]string{"o": "approve", "y": "", "n": "deny"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			b, err := Load(Settings{Keymap: c.set, Prefix: c.prefix, Keys: c.keys})
			if err != nil {
				t.Fatal(err)
			}
			for keys, want := range c.want {
				got, open := b.Lookup(c.table, chordOf(t, keys))
				if open {
					got = more
				}
				if got != want {
					t.Errorf("%s runs %q, want %q", keys, got, want)
				}
			}
		})
	}
}

func TestBindingMistakesNameTheirPlace(t *testing.T) {
	for _, c := range []struct {
		set, prefix        string
		keys               map[string]string
		setting, key, says string
	}{
		{set: "vim", setting: "keymap", says: `"emacs"`},
		{prefix: "C-Banana", setting: "prefix", says: "Banana"},
		{prefix: "a", setting: "prefix", says: "could not type it"},
		{keys: map[string]string{"prefix x": "split"}, setting: "keys", key: "prefix x", says: "split-right or split-below"},
		{keys: map[string]string{"prefix Banana": "zoom"}, setting: "keys", key: "prefix Banana", says: "Banana"},
		{keys: map[string]string{"C-b": "zoom"}, setting: "keys", key: "C-b", says: "is the prefix"},
		{keys: map[string]string{" ": "zoom"}, setting: "keys", key: " ", says: "empty"},
		{keys: map[string]string{"list a b": "zoom"}, setting: "keys", key: "list a b", says: "takes one"},
		{keys: map[string]string{"C-b x": "zoom", "prefix x": "help"}, setting: "keys", key: "prefix x", says: "same keys"},
	} {
		_, err := Load(Settings{Keymap: c.set, Prefix: c.prefix, Keys: c.keys})
		e, ok := errors.AsType[*BindingError](err)
		if !ok || e.Setting != c.setting || e.Key != c.key || !strings.Contains(e.Problem, c.says) {
			t.Errorf("Load(%q, %q, %v) = %#v, want %s %q: …%s…", c.set, c.prefix, c.keys, err, c.setting, c.key, c.says)
		}
	}
}

func TestNoBuiltinBindingHidesAnother(t *testing.T) {
	for _, name := range []string{"tmux", "emacs"} {
		builtin, _ := builtinSet(name)
		b, err := Load(Settings{Keymap: name})
		if err != nil {
			t.Fatal(err)
		}
		builtin.entries = append(builtin.entries, copyModeKeys(b.Emacs)...)
		if len(b.all) != len(builtin.entries) {
			t.Errorf("%s: %d of %d bindings are left", name, len(b.all), len(builtin.entries))
		}
	}
}

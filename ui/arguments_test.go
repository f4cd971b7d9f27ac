package ui

import (
	"fmt"
	"strings"
	"testing"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/config"
	"construct/keymap"
)

func TestArgumentsAreReadAsTmuxWritesThem(t *testing.T) {
	for line, want := range map[string]string{
		`-n "my logs" tail -f x | grep 'a  b'`: `map['n':"my logs"] tail -f x | grep 'a  b'`,
		`-hnx 'sleep 1'`:                       `map['h':"" 'n':"x"] sleep 1`,
		`'a b' c`:                              `map[] 'a b' c`,
		`bob's tab`:                            `map[] bob's tab`,
		`-- -h`:                                `map[] -h`,
		`-n -1`:                                `map['n':"-1"] `,
		`-n`:                                   `-n needs a value`,
		`-hé`:                                  `it has no option -é here`,
	} {
		args, err := parseArguments(line, "hn:")
		got := fmt.Sprintf("%q %s", args.options, args.text)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", line, got, want)
		}
	}
	for name := range argumentTable() {
		if !keymap.IsCommand(name) {
			t.Errorf("%s is no command", name)
		}
	}
}

func TestThePaletteTakesArguments(t *testing.T) {
	d := newFixture(t, 120, 30, fleetOf(agent("a"), agent("b"), agent("c")))
	d.st.Locked(func() {
		d.st.Show("b", api.NewTab)
		d.st.Show("c", api.NewTab)
	})
	for _, step := range []struct{ typed, tabs, says string }{
		{"rename-window My tab", "[a] [b] *My tab[c]", ""},
		{"swapw -s 1 -t :2", "[b] [a] *My tab[c]", ""},
		{"move-tab 1", "*My tab[c] [b] [a]", ""},
		{"select-window -t a", "My tab[c] [b] *[a]", ""},
		{"joinp -s 9", "My tab[c] [b] *[a]", `join-pane: this project has no tab "9"`},
		{"joinp -s 2", "My tab[c] *[a b]", ""},
		{"setw synchronize-panes off", "My tab[c] *[a b]", "It is off already."},
		{"sync-panes on", "My tab[c] *[a b]", "What you type goes to every pane"},
		{"kill-window -t 1", "My tab[c] *[a b]", "end-tab: it takes no target"},
		{"join-pane -h -t 'My tab'", "*My tab[c b] [a]", ""},
	} {
		d.keys("C-b", ":", step.typed, "Enter")
		var tabs []string
		d.st.Locked(func() {
			for i, tab := range d.st.Tabs.List() {
				current := map[bool]string{true: "*"}[i == d.st.Tabs.Position()]
				tabs = append(tabs, fmt.Sprint(current, tab.Name, tabtree.Sessions(tab.Root)))
			}
		})
		if screen := d.look(); strings.Join(tabs, " ") != step.tabs || !strings.Contains(screen, step.says) {
			t.Fatalf("after %s the tabs are %s, want %s and %q:\n%s", step.typed, tabs, step.tabs, step.says, screen)
		}
	}
}

func TestOneMistakenKeyInASavedConfigLeavesTheOthers(t *testing.T) {
	d := newFixture(t, 120, 30, fleetOf(agent("a")))
	c, err := config.Parse([]byte("[keys]\nM-x = 'nonsense'\nM-y = 'help'"))
	d.reconfigure(c, err)
	if screen := d.look(); !strings.Contains(screen, `there is no command "nonsense"`) {
		t.Errorf("the mistake is not shown:\n%s", screen)
	}
	d.keys("M-y")
	if screen := d.look(); !strings.Contains(screen, "─ Help ─") {
		t.Errorf("the other key does nothing:\n%s", screen)
	}
}

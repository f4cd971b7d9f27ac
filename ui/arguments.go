package ui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/config"
	"construct/term"
	"construct/ui/actions"
	"construct/ui/layout"
	"construct/ui/newsession"
	"construct/ui/state"
)

// arguments are what follows a command's name in the palette: options as tmux writes them, and then any text.
type arguments struct {
	options map[rune]string
	text    string
}

func (args arguments) has(option rune) bool {
	_, given := args.options[option]
	return given
}

// target is the value of -t or else the text.
func (args arguments) target() string { return cmp.Or(args.options['t'], args.text) }

// argumentUse is how a command runs when it is given arguments.
type argumentUse struct {
	options string // their letters, each with a colon after it if it has a value
	run     func(*app, arguments) error
}

func argumentTable() map[string]argumentUse {
	return map[string]argumentUse{
		"new-shell":      {"n:", startIn(string(api.NewTab))},
		"split-right":    {"hv", startIn(string(api.ToRight))},
		"split-below":    {"hv", startIn(string(api.Below))},
		"popup-shell":    {"E", startIn(config.InPopup)},
		"run-command":    {"", func(a *app, args arguments) error { a.runTyped(args.text); return nil }},
		"rename-session": {"", renameSession},
		"rename-tab":     {"", func(a *app, args arguments) error { a.st.Tabs.Rename(a.st.Tabs.Focused(), args.text); return nil }},
		"switch-tab":     {"t:", onTabs(func(st *state.State, _, to api.Tab, _ arguments) { st.Show(to.Focus, api.Here) })},
		"swap-tab":       {"ds:t:", onTabs(func(st *state.State, from, to api.Tab, _ arguments) { st.Tabs.SwapTab(from.Focus, to.Focus) })},
		"join-pane":      {"hvs:t:", onTabs(joinPane)},
		"move-tab":       {"t:", func(a *app, args arguments) error { return actions.MoveTabTo(a.st, args.target()) }},
		"display-panes":  {"t:", goToPane},
		"resize-left":    {"", resizeBy(layout.Left)},
		"resize-right":   {"", resizeBy(layout.Right)},
		"resize-up":      {"", resizeBy(layout.Up)},
		"resize-down":    {"", resizeBy(layout.Down)},
		"sync-panes":     {"", turn("sync-panes", func(a *app) bool { return a.st.Tabs.Tab().Synced })},
		"toggle-mouse":   {"", turn("toggle-mouse", func(a *app) bool { return !a.canvas.Screen.NoMouse })},
		"switch-project": {"t:", goToProject},
		"open-project":   {"", func(a *app, args arguments) error { newsession.OpenFolder(a.st, args.text); return nil }},
	}
}

// doWith runs a command with what followed its name. One that takes no arguments goes without them, unless they point
// it at another pane or tab than the current one.
func (a *app) doWith(c command, typed string) {
	use, takes := argumentTable()[c.name]
	pointed := slices.ContainsFunc(strings.Fields(typed), func(word string) bool {
		return word == "-a" || strings.HasPrefix(word, "-t") || strings.HasPrefix(word, "-s")
	})
	if !takes && !pointed {
		a.perform(c)
		return
	}
	c.run = func(a *app) {
		args, err := parseArguments(typed, use.options)
		switch {
		case !takes:
			err = errors.New("it takes no target; go there first")
		case err == nil:
			err = use.run(a, args)
		}
		if err != nil {
			a.st.ShowError(fmt.Errorf("%s: %w", c.name, err))
		}
	}
	a.perform(c)
}

// parseArguments reads the options that a line begins with. The rest stays as it was typed, for a shell or as a name,
// but for quotes around the whole of it.
func parseArguments(line, known string) (arguments, error) {
	args := arguments{options: map[rune]string{}}
	for strings.HasPrefix(line, "-") {
		var word string
		if word, line = cutWord(line); word == "--" {
			break
		}
		for i, letter := range word[1:] {
			if letter == ':' || !strings.ContainsRune(known, letter) {
				return args, fmt.Errorf("it has no option -%c here", letter)
			}
			args.options[letter] = ""
			if !strings.Contains(known, string(letter)+":") {
				continue
			}
			if args.options[letter] = word[i+2:]; args.options[letter] == "" {
				args.options[letter], line = cutWord(line)
			}
			if args.options[letter] == "" {
				return args, fmt.Errorf("-%c needs a value", letter)
			}
			break
		}
	}
	if word, rest := cutWord(line); rest == "" {
		line = word
	}
	args.text = line
	return args, nil
}

// cutWord takes a word, or a run of them in quotes, from the start of a line.
func cutWord(line string) (word, rest string) {
	for _, quote := range []string{`"`, "'"} {
		if inner, quoted := strings.CutPrefix(line, quote); quoted {
			if word, rest, closed := strings.Cut(inner, quote); closed {
				return word, strings.TrimSpace(rest)
			}
		}
	}
	word, rest, _ = strings.Cut(line, " ")
	return word, strings.TrimSpace(rest)
}

func startIn(place string) func(*app, arguments) error {
	return func(a *app, args arguments) error {
		c := config.Command{Run: args.text, In: place, Wait: args.text == "" && place != config.InPopup}
		if args.has('h') {
			c.In = string(api.ToRight)
		}
		a.runOwn(cmp.Or(args.options['n'], term.Truncate(args.text, longestTitle)), c)
		return nil
	}
}

func renameSession(a *app, args arguments) error {
	state.Call(a.st, api.EditSession, api.EditRequest{Target: state.Target(a.subject().ID), Title: &args.text}, nil)
	return nil
}

// onTabs passes the tabs that -s and the target name. Each is the current one if it is left out.
func onTabs(do func(st *state.State, from, to api.Tab, args arguments)) func(*app, arguments) error {
	return func(a *app, args arguments) error {
		from, errFrom := actions.FindTab(a.st, args.options['s'])
		to, errTo := actions.FindTab(a.st, args.target())
		err := cmp.Or(errFrom, errTo)
		if err == nil {
			do(a.st, from, to, args)
		}
		return err
	}
}

func joinPane(st *state.State, from, to api.Tab, args arguments) {
	place := api.Below
	if args.has('h') {
		place = api.ToRight
	}
	actions.Join(st, from.Focus, to, place)
}

func goToPane(a *app, args arguments) error {
	panes := tabtree.Sessions(a.st.Tabs.Tab().Root)
	n, err := strconv.Atoi(args.target())
	if err != nil || n < 0 || n > len(panes) {
		return fmt.Errorf("give a pane's number, from 1 to %d", len(panes))
	}
	a.st.Show(panes[max(n, 1)-1], api.Here)
	return nil
}

func resizeBy(d layout.Direction) func(*app, arguments) error {
	return func(a *app, args arguments) error {
		cells, err := strconv.ParseInt(args.text, 10, 16)
		if err != nil || cells < 1 {
			return errors.New("give a number of cells")
		}
		a.panes.Resize(d, int(cells))
		return nil
	}
}

// turn runs a command that toggles something, unless that is already as the user asks.
func turn(name string, isOn func(*app) bool) func(*app, arguments) error {
	return func(a *app, args arguments) error {
		switch {
		case args.text != "on" && args.text != "off":
			return errors.New("write on or off")
		case isOn(a) == (args.text == "on"):
			a.st.Inform("It is " + args.text + " already.")
		default:
			a.do(name)
		}
		return nil
	}
}

func goToProject(a *app, args arguments) error {
	for _, p := range a.st.Projects() {
		if p.Name == args.target() {
			a.openProject(p.Key)
			return nil
		}
	}
	return fmt.Errorf("there is no project %q; %s lists them", args.target(), a.st.HowTo("switch-project"))
}

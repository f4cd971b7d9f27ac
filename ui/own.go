package ui

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"construct/internal/config"
	"construct/keymap"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/newsession"
)

// withOwnCommands returns the command table, and then the shell commands in a config.
func withOwnCommands(c *config.Config) []section {
	var own []command
	for _, name := range slices.Sorted(maps.Keys(c.Commands)) {
		if shell := c.Commands[name]; !keymap.IsCommand(name) {
			own = append(own, command{name, cmp.Or(shell.Description, shell.Run), always, func(a *app) { a.runOwn(name, shell) }})
		}
	}
	return append(commandTable(), section{"Your commands", own})
}

// runOwn runs a shell command for the session that commands act on. The key that opened a popup does not open a second.
func (a *app) runOwn(name string, c config.Command) {
	if a.panes.Popup() != "" && cmp.Or(c.In, config.InPopup) == config.InPopup {
		a.st.Inform("A popup is open. " + a.st.HowTo("close-pane") + " ends it.")
		return
	}
	newsession.Run(a.st, a.panes, a.subject(), name, c)
}

// longestTitle is how much of a typed command becomes its session's title.
const longestTitle = 60

func (a *app) askCommand() {
	dialog.Ask(a.st, "Run", "", func(_ *dialog.Question, line string) { a.runTyped(line) })
}

// runTyped runs a shell command in a popup that stays.
func (a *app) runTyped(line string) {
	if line = strings.TrimSpace(line); line != "" {
		a.runOwn(term.Truncate(line, longestTitle), config.Command{Run: line, Wait: true})
	}
}

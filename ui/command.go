package ui

import (
	"strings"

	"construct/internal/api"
	"construct/keymap"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
	"construct/ui/views"
)

// command is something that a key, a click or the palette can do. Its name is what the config calls it.
type command struct {
	name, summary string
	when          condition
	run           func(*app)
}

// section is a heading in the help, with its commands.
type section struct {
	title    string
	commands []command
}

// condition says when a command can run, and what running it does to the focus.
type condition struct {
	check        func(*app) (refusal string) // nil if it can always run
	keepsDialogs bool                        // it leaves an open dialog or question as it is
	focusesPane  bool
	repeats      bool // its key works again without the prefix
}

// The conditions.
var (
	always     = condition{}
	anywhere   = condition{keepsDialogs: true}
	hasSession = condition{check: needSession}
	canSelect  = condition{check: needSelection}
	hasPane    = condition{check: needPane, focusesPane: true}
	repeating  = condition{check: needPane, focusesPane: true, repeats: true}
	hasScreen  = condition{check: needScreen, focusesPane: true}
	hasRequest = condition{check: needRequest, keepsDialogs: true}
)

func needSession(a *app) string { return a.refuseUnless(a.subject() != nil) }

func needSelection(a *app) string {
	return a.refuseUnless(a.subject() != nil || len(a.sidebar.Marked()) > 0)
}

func needPane(a *app) string { return a.refuseUnless(a.st.Tabs.Tab() != nil) }

func needScreen(a *app) string { return a.refuseUnless(a.panes.Current() != "") }

func (a *app) refuseUnless(ok bool) string {
	if ok {
		return ""
	}
	return "That needs a session. " + a.st.HowTo("new-session") + " starts one."
}

func needRequest(a *app) string {
	if a.approvals.Waiting() {
		return ""
	}
	return "No approval is waiting."
}

// command returns the command with a name; the zero value if there is none.
func (a *app) command(name string) command {
	for _, s := range a.commands {
		for _, c := range s.commands {
			if c.name == name {
				return c
			}
		}
	}
	return command{}
}

// do runs a command, or says why it cannot run.
func (a *app) do(name string) { a.perform(a.command(name)) }

func (a *app) perform(c command) {
	if !c.when.keepsDialogs {
		a.st.CloseOverlays()
	}
	if c.when.check != nil {
		if refusal := c.when.check(a); refusal != "" {
			a.st.Inform(refusal)
			return
		}
	}
	if c.when.focusesPane {
		a.st.FocusArea(state.InPane)
	}
	c.run(a)
}

// subject returns the session that commands act on, or nil: the selected row while the fleet list has focus,
// and otherwise the session in the popup or the current pane.
func (a *app) subject() *api.Session {
	if a.st.Area == state.InList {
		return a.sidebar.Selected()
	}
	return a.st.Fleet.Sessions[a.panes.Current()]
}

func (a *app) commandChoice(c command) dialog.Choice {
	var keys term.Line
	if how := a.st.HowTo(c.name); how != ":"+c.name {
		keys = text.New(how, a.st.Theme.Accent)
	}
	var aliases []string
	if _, ok := argumentTable()[c.name]; ok {
		aliases = append(aliases, c.name)
	}
	for theirs, ours := range keymap.TmuxEquals {
		if ours == c.name {
			aliases = append(aliases, theirs)
		}
	}
	for short, long := range keymap.TmuxAliases {
		for _, alias := range aliases {
			if rest, ok := strings.CutPrefix(alias, long); ok {
				aliases = append(aliases, short+rest)
			}
		}
	}
	return dialog.Choice{
		Name: c.name, About: c.summary, Aliases: aliases,
		Pick: func() { a.do(c.name) }, With: func(rest string) { a.doWith(c, rest) },
		Line: dialog.Columns(text.New(c.name, text.Plain), 22, text.New(c.summary, text.Muted), keys),
	}
}

func (a *app) openPalette() {
	var choices []dialog.Choice
	for _, s := range a.commands {
		for _, c := range s.commands {
			choices = append(choices, a.commandChoice(c))
		}
	}
	dialog.Pick(a.st, "Commands", "what do you want to do? tmux's words work too", choices)
}

// pickSessionCommand offers what can be done to the session that is selected in the list.
func (a *app) pickSessionCommand(s *api.Session) {
	var choices []dialog.Choice
	for _, name := range sessionMenu {
		choices = append(choices, a.commandChoice(a.command(name)))
	}
	dialog.Pick(a.st, a.st.Fleet.Title(s.ID), "", choices)
}

func (a *app) openHelp() {
	sections := make([]views.HelpSection, len(a.commands))
	for i, s := range a.commands {
		sections[i].Title = s.title
		for _, c := range s.commands {
			sections[i].Commands = append(sections[i].Commands, views.HelpCommand{Name: c.name, Summary: c.summary})
		}
	}
	views.Help(a.st, sections)
}

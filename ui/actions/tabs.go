package actions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
)

// The functions in this file act on the current tab. There must be one.

// RenameTab asks for a name for the tab.
func RenameTab(st *state.State) {
	tab := *st.Tabs.Tab()
	dialog.Ask(st, "Tab name (empty for none)", tab.Name, func(_ *dialog.Question, name string) {
		st.Tabs.Rename(tab.Focus, strings.TrimSpace(name))
	})
}

// MoveTab asks for the number that the tab is to have.
func MoveTab(st *state.State) {
	dialog.Ask(st, fmt.Sprintf("Move the tab to number (1 to %d)", len(st.Tabs.List())), "", func(_ *dialog.Question, typed string) {
		if err := MoveTabTo(st, typed); err != nil {
			st.ShowError(err)
		}
	})
}

// MoveTabTo gives the tab the number that the user typed.
func MoveTabTo(st *state.State, typed string) error {
	n, err := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(typed), ":"))
	if err != nil || n < 0 {
		return fmt.Errorf("%q is not a tab's number", typed)
	}
	st.Tabs.Move("", max(n, 1))
	return nil
}

// FindTab returns the project's tab with a number or a name, which may follow a colon as in tmux. "" is the current one.
func FindTab(st *state.State, ref string) (api.Tab, error) {
	if ref = strings.TrimPrefix(ref, ":"); ref == "" {
		return *st.Tabs.Tab(), nil
	}
	for i, tab := range st.Tabs.List() {
		if ref == strconv.Itoa(i+1) || ref == "0" || ref == st.TabName(tab) {
			return tab, nil
		}
	}
	return api.Tab{}, fmt.Errorf("this project has no tab %q", ref)
}

// ShiftTab moves the tab so many places, going round.
func ShiftTab(st *state.State, step int) {
	n := len(st.Tabs.List())
	st.Tabs.Move("", (st.Tabs.Position()+step+n)%n+1)
}

// pickTab offers the project's tabs, with or without the current one. choice says what picking each does.
func pickTab(st *state.State, title string, withCurrent bool, choice func(api.Tab) dialog.Choice) {
	choices := []dialog.Choice{}
	for i, tab := range st.Tabs.List() {
		if !withCurrent && i == st.Tabs.Position() {
			continue
		}
		var titles []string
		for _, id := range tabtree.Sessions(tab.Root) {
			titles = append(titles, st.Fleet.Title(id))
		}
		c := choice(tab)
		c.Name, c.About = fmt.Sprint(i+1, " ", st.TabName(tab)), strings.Join(titles, " ")
		c.Line = dialog.Columns(text.New(c.Name, text.Plain), 28, text.Facts(titles...), nil)
		choices = append(choices, c)
	}
	dialog.Pick(st, title, "number or name", choices).Empty = "This project has no other tab."
}

// PickTab goes to a tab by its number or name.
func PickTab(st *state.State) {
	pickTab(st, "Go to tab", true, func(tab api.Tab) dialog.Choice {
		return dialog.Choice{Pick: func() { st.Show(tab.Focus, api.Here) }}
	})
}

// SwapTab asks which tab to exchange this one with.
func SwapTab(st *state.State) {
	pickTab(st, "Swap with tab", false, func(tab api.Tab) dialog.Choice {
		return dialog.Choice{Pick: func() { st.Tabs.SwapTab(st.Tabs.Focused(), tab.Focus) }}
	})
}

// JoinPane asks which tab the current pane is to move to.
func JoinPane(st *state.State) {
	pickTab(st, "Move this pane to tab", false, func(tab api.Tab) dialog.Choice {
		join := func(place api.Place) func() {
			return func() {
				st.CloseOverlays()
				if st.Tabs.Tab() != nil {
					Join(st, st.Tabs.Focused(), tab, place)
				}
			}
		}
		return dialog.Choice{Pick: join(api.ToRight), Keys: []dialog.Key{{Name: "Ctrl+S", Label: "below", Press: join(api.Below)}}}
	})
}

// Join moves a session's pane beside or below the focused pane of a tab.
func Join(st *state.State, session string, to api.Tab, place api.Place) {
	if area, _ := layout.Arrange(to.Root, st.PaneArea()).Find(to.Focus); layout.CanSplit(area, place == api.Below) {
		st.Tabs.Join(session, to.Focus, place)
	} else {
		st.Inform("The pane there is too small to split.")
	}
}

// StepLayout gives the tab the next standard layout or, with a step of -1, the one before.
func StepLayout(st *state.State, step int) {
	all := api.Arrangements
	at := slices.Index(all, st.Tabs.Tab().Arrangement)
	if at < 0 && step < 0 {
		at = 0
	}
	Arrange(st, all[(at+step+len(all))%len(all)])
}

// Arrange gives the tab a standard layout.
func Arrange(st *state.State, how api.Arrangement) {
	st.Tabs.Arrange(how)
	st.Inform("Layout: " + string(how))
}

// ToggleSync has what is typed go to every pane of the tab, or only to one again.
func ToggleSync(st *state.State) {
	if tab := st.Tabs.Tab(); len(tab.Root.Children) == 0 {
		st.Inform("This tab has only one pane.")
	} else {
		st.Tabs.Sync(!tab.Synced)
	}
}

// tabSessions returns the sessions in the tab's panes.
func tabSessions(st *state.State) (sessions []*api.Session) {
	for _, id := range tabtree.Sessions(st.Tabs.Tab().Root) {
		if s := st.Fleet.Sessions[id]; s != nil {
			sessions = append(sessions, s)
		}
	}
	return sessions
}

// ClosePane closes the current pane, and says what becomes of its session.
func ClosePane(st *state.State) {
	s := st.Fleet.Sessions[st.Tabs.Focused()]
	st.Tabs.CloseAndGoBack(st.Tabs.Focused())
	if s != nil {
		RunsOn(st, s)
	}
}

// CloseTab closes the tab, and says what becomes of its sessions.
func CloseTab(st *state.State) {
	sessions := tabSessions(st)
	st.Tabs.CloseTab()
	RunsOn(st, sessions...)
}

// RunsOn says that sessions which have left the screen have not ended, unless they have.
func RunsOn(st *state.State, sessions ...*api.Session) {
	const longest = 24
	switch live := running(sessions); len(live) {
	case 0:
	case 1:
		st.Inform(fmt.Sprintf("%s runs on; %s finds it. To end one: %s",
			term.Truncate(text.Title(live[0]), longest), st.HowTo("switch-session"), st.HowTo("end-session")))
	default:
		st.Inform(fmt.Sprintf("%d sessions run on; %s lists them.", len(live), st.HowTo("focus-list")))
	}
}

// EndTab ends the tab's sessions and closes it, after a question.
func EndTab(st *state.State) {
	sessions := tabSessions(st)
	switch {
	case len(sessions) == 1:
		End(st, sessions[0])
	case len(running(sessions)) == 0:
		st.Tabs.CloseTab()
	default:
		Selection{Sessions: sessions}.End(st)
	}
}

package actions

import (
	"fmt"
	"slices"

	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// PickProject offers the projects, and then any further choices. It gives the key of the chosen project to pick.
func PickProject(st *state.State, title string, pick func(key string), more ...dialog.Choice) {
	var choices []dialog.Choice
	for _, p := range st.Projects() {
		host, dir := api.SplitProject(p.Key)
		if host == "" {
			dir = paths.Tilde(dir)
		}
		all, name := state.Total(p.Sessions), text.New(p.Name, text.Plain)
		if p.Key == st.Tabs.Project {
			name = text.New(p.Name, text.Bold(st.Theme.Accent))
		}
		var needs, working term.Line
		if all.Blocked > 0 {
			needs = text.New(fmt.Sprint("▲", all.Blocked), text.Bold(st.Theme.Attention))
		}
		if all.Working > 0 {
			working = text.New(fmt.Sprint("●", all.Working), st.Theme.Success)
		}
		counts := text.Words(needs, working, text.New(text.Plural(all.Sessions, "session"), text.Muted))
		choices = append(choices, dialog.Choice{
			Name: p.Name, About: dir, Line: dialog.Columns(name, 22, text.New(dir, text.Muted), counts), Pick: func() { pick(p.Key) },
		})
	}
	dialog.Pick(st, title, "name or folder", append(choices, more...))
}

// StepProject returns the project so many places on from the one on show, going round.
func StepProject(st *state.State, step int) (key string, ok bool) {
	projects := st.Projects()
	if len(projects) < 2 {
		st.Inform("There is no other project. " + st.HowTo("switch-project") + " opens one.")
		return "", false
	}
	at := slices.IndexFunc(projects, func(p state.Project) bool { return p.Key == st.Tabs.Project })
	return projects[(max(at, 0)+step+len(projects))%len(projects)].Key, true
}

// MoveTabToProject asks which project the current tab is to move to.
func MoveTabToProject(st *state.State) {
	PickProject(st, "Move this tab to project", func(key string) { st.Tabs.Move(key, 0) })
}

// EndProject ends every session of the project on show, after a question.
func EndProject(st *state.State) {
	for _, p := range st.Projects() {
		if p.Key == st.Tabs.Project {
			Selection{Sessions: p.Sessions}.End(st)
		}
	}
}

package actions

import (
	"cmp"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// PickSession finds a session by name, and gives it to open with the place that the user chose.
func PickSession(st *state.State, open func(session string, place api.Place)) {
	choices := []dialog.Choice{}
	for _, s := range st.Fleet.Current() {
		in := func(place api.Place) func() { return func() { open(s.ID, place) } }
		facts := []string{
			text.Program(s), s.Harness, s.Project, s.Group, text.Branch(s), text.StateWords(s), string(s.State), s.Detail, s.ID,
		}
		if s.WorktreeDir() == "" {
			facts = append(facts, paths.Tilde(s.Cwd))
		}
		if i := st.Tabs.Index(s.ID); i >= 0 {
			facts = append(facts, st.Tabs.Tabs.Tabs[i].Name)
		}
		choices = append(choices, dialog.Choice{
			Name:  st.Fleet.Title(s.ID),
			About: strings.Join(facts, " "),
			Line:  func(width int) term.Line { return sessionLine(st, s, width) },
			Pick:  in(api.Here),
			Keys: []dialog.Key{
				{Name: "Ctrl+V", Label: "split right", Press: in(api.ToRight)},
				{Name: "Ctrl+S", Label: "split below", Press: in(api.Below)},
				{Name: "Ctrl+T", Label: "new tab", Press: in(api.NewTab)},
			},
		})
	}
	p := dialog.Pick(st, "Go to session", "title, project, program, branch, group or state", choices)
	p.Empty = "There are no sessions yet."
}

func sessionLine(st *state.State, s *api.Session, width int) term.Line {
	name := text.Words(st.Theme.Mark(s), text.New(st.Fleet.Title(s.ID), text.Plain))
	if s.Unseen {
		name = text.Words(name, st.Theme.Unseen())
	}
	program := text.Program(s)
	if text.RunsProgram(s) && s.Title != s.Harness {
		program = cmp.Or(s.Detail, program)
	}
	about := text.Facts(text.Location(s), program, s.Group, st.Tabs.PaneLabel(s.ID))
	return dialog.Columns(name, 30, about, text.New(text.StateWords(s), text.Muted))(width)
}

// PickApprovalMode lets the user change who answers a session's requests.
func PickApprovalMode(st *state.State, s *api.Session) {
	switch title := st.Fleet.Title(s.ID); {
	case s.ApprovalMode != "":
	case s.GatedBy == harness.GatedByCLI:
		st.Inform(title + " has no approval mode here: its CLI's own policy decides what runs.")
		return
	default:
		st.Inform(title + " has no approval mode: nothing that it does passes through construct.")
		return
	}
	about := map[api.ApprovalMode]string{
		api.Manual:        "you answer every request",
		api.AutoReview:    "a model passes routine work and asks you the rest",
		api.AlwaysApprove: "everything runs unasked",
	}
	var choices []dialog.Choice
	for _, mode := range api.ApprovalModes {
		var now term.Line
		if mode == s.ApprovalMode {
			now = text.New("now", st.Theme.Accent)
		}
		req := api.ApprovalModeRequest{Target: state.Target(s.ID), Mode: mode}
		choices = append(choices, dialog.Choice{
			Name: string(mode),
			Line: dialog.Columns(text.New(string(mode), text.Plain), 15, text.New(about[mode], text.Muted), now),
			Pick: func() { state.Call(st, api.SetApprovalMode, req, nil) },
		})
	}
	p := dialog.Pick(st, "Approval mode of "+st.Fleet.Title(s.ID), "", choices)
	p.Move(slices.Index(api.ApprovalModes, s.ApprovalMode))
}

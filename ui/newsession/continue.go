package newsession

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// Adopt offers the conversations that the CLIs hold for the project on show, and continues the one that is picked.
func Adopt(st *state.State) {
	var req api.AdoptRequest
	req.Host, req.Cwd = api.SplitProject(st.Tabs.Project)
	req.Inherit = state.Environment(req.Host)
	p := dialog.Pick(st, "Continue a conversation in "+st.ProjectName(), "its title or its agent", nil)
	state.Try(st, api.ListConversations, req, func(found api.Conversations, err error) {
		p.Empty = "No installed CLI has a conversation here that is not in the fleet."
		if err == nil && len(found.Problems) > 0 {
			err = errors.New(strings.Join(found.Problems, "; "))
		}
		if err != nil {
			st.ShowError(err)
		}
		var choices []dialog.Choice
		for _, c := range found.Conversations {
			title := cmp.Or(strings.Join(strings.Fields(c.Title), " "), c.ID)
			age, _ := text.Age(time.Since(c.UpdatedAt), false)
			choices = append(choices, dialog.Choice{
				Name: title, About: c.Harness + " " + c.ID,
				Line: dialog.Columns(text.New(c.Harness, text.Muted), 9, text.New(title, text.Plain), text.New(" "+age, text.Muted)),
				Pick: func() {
					req.Conversation = c.ID
					st.Inform("Starting " + c.Harness + "…")
					state.Call(st, api.Adopt, req, func(s api.Session) { st.ShowNew(s, api.NewTab) })
				},
			})
		}
		p.Offer(choices)
	})
}

// HandOff offers the agents and the profiles that could go on with a session's work.
func HandOff(st *state.State, s *api.Session) {
	p := dialog.Pick(st, "Hand “"+text.Title(s)+"” off to", "an agent or a profile", nil)
	env := state.Environment(s.Host)
	choice := func(name, about, to, profile string) dialog.Choice {
		req := api.HandOffRequest{Target: state.Target(s.ID), Harness: to, Profile: profile, Inherit: env}
		return dialog.Choice{
			Name: name, About: about, Line: dialog.Columns(text.New(name, text.Plain), 16, text.New(about, text.Muted), nil),
			Note: "It gets the folder and a brief of the conversation. This session is stopped and archived.",
			Pick: func() {
				st.Inform("Handing off to " + name + "…")
				state.Call(st, api.HandOff, req, func(next api.Session) { st.ShowNew(next, api.NewTab) })
			},
		}
	}
	state.Call(st, api.ListHarnesses, api.HarnessesRequest{Host: s.Host, Cwd: s.Cwd, Inherit: env}, func(all []api.Harness) {
		var choices []dialog.Choice
		for _, h := range all {
			if a := catalog.Find(h.ID); h.Installed && (a == nil || a.Kind == harness.KindAgent) {
				choices = append(choices, choice(h.ID, h.Description, h.ID, ""))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(st.Config.Profiles)) {
			if s.Host == "" {
				choices = append(choices, choice(name, s.Harness+" with this profile", s.Harness, name))
			}
		}
		p.Offer(choices)
	})
}

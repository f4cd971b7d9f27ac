package actions

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// Selection is several sessions that a command acts on together, after one question.
type Selection struct {
	Sessions []*api.Session
	Clear    func() // called once the user has agreed; may be nil
}

func running(sessions []*api.Session) []*api.Session {
	return slices.DeleteFunc(slices.Clone(sessions), func(s *api.Session) bool { return s.Native || s.State.Ended() })
}

// String counts the sessions, and then names them.
func (sel Selection) String() string {
	var titles []string
	for _, s := range sel.Sessions {
		titles = append(titles, text.Title(s))
	}
	return text.Plural(len(titles), "session") + " (" + strings.Join(titles, ", ") + ")"
}

// withoutMembers leaves out the members that a group in the selection passes a prompt or a deletion on to.
func (sel Selection) withoutMembers(passedOn func(member *api.Session) bool) Selection {
	groups := map[string]bool{}
	for _, s := range sel.Sessions {
		groups[s.ID] = s.Harness == catalog.OfKind(harness.KindGroup).ID
	}
	sel.Sessions = slices.DeleteFunc(slices.Clone(sel.Sessions), func(s *api.Session) bool { return groups[s.Parent] && passedOn(s) })
	return sel
}

// each runs an operation on every session, and reports the outcome when all have answered. done is for each that
// succeeds, and returns a remark or "".
func each[In, Out any](
	st *state.State, sel Selection, did string, op api.Op[In, Out], request func(api.Target) In, done func(*api.Session, Out) string,
) {
	if sel.Clear != nil {
		sel.Clear()
	}
	var remarks []string
	waiting, failed := len(sel.Sessions), 0
	for _, s := range sel.Sessions {
		state.Try(st, op, request(state.Target(s.ID)), func(out Out, err error) {
			if err != nil {
				failed++
				remarks = append(remarks, text.Title(s)+": "+err.Error())
			} else if remark := done(s, out); remark != "" {
				remarks = append(remarks, text.Title(s)+": "+remark)
			}
			switch waiting--; {
			case waiting > 0:
			case failed > 0:
				count := fmt.Sprintf("%s %d of %d sessions", did, len(sel.Sessions)-failed, len(sel.Sessions))
				st.ShowError(errors.New(count + "; " + strings.Join(remarks, "; ")))
			default:
				st.Inform(strings.Join(append([]string{did + " " + text.Plural(len(sel.Sessions), "session")}, remarks...), "; "))
			}
		})
	}
}

// SendPrompt asks for one prompt, and queues it for each session.
func (sel Selection) SendPrompt(st *state.State) {
	const draft = "prompt selection"
	sel = sel.withoutMembers(func(*api.Session) bool { return true })
	dialog.Compose(st, draft, "To "+sel.String(), func(_ *dialog.Question, prompt string) {
		if strings.TrimSpace(prompt) == "" {
			return
		}
		st.Drafts[draft] = prompt // until it has reached every one
		left := len(sel.Sessions)
		request := func(t api.Target) api.SendRequest { return api.SendRequest{Target: t, Text: prompt, Queue: true} }
		each(st, sel, "Sent to", api.Send, request, func(_ *api.Session, sent api.Sent) string {
			if left--; left == 0 {
				delete(st.Drafts, draft)
			}
			return sent.Held
		})
	})
}

// End stops the sessions and closes their panes.
func (sel Selection) End(st *state.State) { sel.stop(st, "End", "Ended", false) }

// Kill is End without a grace period.
func (sel Selection) Kill(st *state.State) { sel.stop(st, "Kill", "Killed", true) }

func (sel Selection) stop(st *state.State, verb, did string, kill bool) {
	all := sel.Sessions
	sel.Sessions = running(all)
	if len(sel.Sessions) == 0 {
		st.Inform("None of them is running.")
		return
	}
	dialog.Confirm(st, verb+" "+sel.String()+"?", func() {
		for _, s := range all {
			if s.State.Ended() {
				st.Tabs.Close(s.ID)
			}
		}
		request := func(t api.Target) api.StopRequest { return api.StopRequest{Target: t, Kill: kill} }
		each(st, sel, did, api.StopSession, request, func(s *api.Session, _ api.Session) string {
			st.Tabs.Close(s.ID)
			return ""
		})
	})
}

// Archive stops and hides the sessions or, if they all are archived, brings them back.
func (sel Selection) Archive(st *state.State) {
	archive := slices.ContainsFunc(sel.Sessions, func(s *api.Session) bool { return !s.Archived })
	request := func(t api.Target) api.EditRequest { return api.EditRequest{Target: t, Archived: &archive} }
	nothing := func(*api.Session, api.Session) string { return "" }
	if !archive {
		each(st, sel, "Brought back", api.EditSession, request, nothing)
		return
	}
	dialog.Confirm(st, "End and archive "+sel.String()+"?", func() { each(st, sel, "Archived", api.EditSession, request, nothing) })
}

// Delete deletes the sessions.
func (sel Selection) Delete(st *state.State) {
	dialog.Confirm(st, "Delete, for good, "+sel.String()+"?", func() {
		request := func(t api.Target) api.DeleteRequest { return api.DeleteRequest{Target: t} }
		sel = sel.withoutMembers(func(s *api.Session) bool { return !s.Pinned })
		each(st, sel, "Deleted", api.DeleteSession, request, func(_ *api.Session, d api.Deleted) string { return d.Saved })
	})
}

// Package actions has the commands that act on sessions and tabs with at most a question or a picker.
package actions

import (
	"fmt"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// NextAttention goes to a session that needs the user, in a tab of its own if it has no pane.
func NextAttention(st *state.State) {
	s := st.Fleet.NeedsAttention(st.Tabs.Focused())
	switch {
	case s == nil:
		st.Inform("No other session needs you.")
	case st.Tabs.Index(s.ID) < 0:
		st.Show(s.ID, api.NewTab)
	default:
		st.Show(s.ID, api.Here)
	}
}

func edit(st *state.State, s *api.Session, req api.EditRequest) {
	req.Target = state.Target(s.ID)
	state.Call(st, api.EditSession, req, nil)
}

// Rename asks for a new title.
func Rename(st *state.State, s *api.Session) {
	dialog.Ask(st, "Title", s.Title, func(q *dialog.Question, title string) {
		req := api.EditRequest{Target: state.Target(s.ID), Title: new(strings.TrimSpace(title))}
		dialog.Submit(q, api.EditSession, req, nil)
	})
}

// Regroup asks which group a session is to be in.
func Regroup(st *state.State, s *api.Session) {
	var groups []string
	for other := range st.Fleet.All() {
		if other.Group != "" && !slices.Contains(groups, other.Group) {
			groups = append(groups, other.Group)
		}
	}
	q := dialog.Ask(st, "Group (empty for none)", s.Group, func(q *dialog.Question, group string) {
		req := api.EditRequest{Target: state.Target(s.ID), Group: new(strings.TrimSpace(group))}
		dialog.Submit(q, api.EditSession, req, nil)
	})
	q.Complete = func(start string) string { return dialog.Complete(groups, start) }
}

// unlessEnded asks before doing something that ends a running session, and does it at once to one that has ended.
func unlessEnded(st *state.State, s *api.Session, verb string, do func()) {
	if s.State.Ended() {
		do()
		return
	}
	dialog.Confirm(st, fmt.Sprintf("%s %s? Its processes will end.", verb, st.Label(s.ID)), do)
}

func restartRequest(s *api.Session) api.RestartRequest {
	return api.RestartRequest{Target: state.Target(s.ID), Inherit: state.Environment(s.Host)}
}

// Restart starts a session again.
func Restart(st *state.State, s *api.Session) {
	unlessEnded(st, s, "Restart", func() {
		state.Call(st, api.RestartSession, restartRequest(s), nil)
	})
}

// Fork opens a copy of a conversation in a new tab.
func Fork(st *state.State, s *api.Session) {
	state.Call(st, api.ForkSession, restartRequest(s), func(fork api.Session) {
		st.ShowNew(fork, api.NewTab)
	})
}

// Archive stops and hides a session, or brings it back.
func Archive(st *state.State, s *api.Session) {
	if s.Archived {
		edit(st, s, api.EditRequest{Archived: new(false)})
		return
	}
	unlessEnded(st, s, "Archive", func() { edit(st, s, api.EditRequest{Archived: new(true)}) })
}

// Delete deletes a session, after a question.
func Delete(st *state.State, s *api.Session) {
	dialog.Confirm(st, "Delete "+st.Label(s.ID)+" with its history, for good?", func() {
		state.Call(st, api.DeleteSession, api.DeleteRequest{Target: state.Target(s.ID)}, func(d api.Deleted) {
			if d.Saved != "" {
				st.Inform("deleted; " + d.Saved)
			}
		})
	})
}

// Pin pins a session or unpins it.
func Pin(st *state.State, s *api.Session) { edit(st, s, api.EditRequest{Pinned: new(!s.Pinned)}) }

// MoveUp moves a session up the list.
func MoveUp(st *state.State, s *api.Session) {
	state.Call(st, api.MoveSession, api.MoveRequest{Target: state.Target(s.ID), Up: true}, nil)
}

// MoveDown moves it down.
func MoveDown(st *state.State, s *api.Session) {
	state.Call(st, api.MoveSession, api.MoveRequest{Target: state.Target(s.ID)}, nil)
}

// Interrupt interrupts a session's turn or command.
func Interrupt(st *state.State, s *api.Session) {
	state.Call(st, api.Interrupt, state.Target(s.ID), nil)
}

// End stops a session and closes its pane. Its row stays, to be restarted or archived.
func End(st *state.State, s *api.Session) { stop(st, s, "End", false) }

// Kill is End without a grace period.
func Kill(st *state.State, s *api.Session) { stop(st, s, "Kill", true) }

func stop(st *state.State, s *api.Session, verb string, kill bool) {
	if s.State.Ended() {
		dialog.Confirm(st, st.Label(s.ID)+" has ended. Archive it?", func() { Archive(st, s) })
		return
	}
	unlessEnded(st, s, verb, func() {
		req := api.StopRequest{Target: state.Target(s.ID), Kill: kill}
		state.Call(st, api.StopSession, req, func(api.Session) { st.Tabs.CloseAndGoBack(s.ID) })
	})
}

// SendPrompt asks for a prompt, and queues it for a session.
func SendPrompt(st *state.State, s *api.Session) {
	dialog.Compose(st, "prompt "+s.ID, "To "+st.Label(s.ID), func(q *dialog.Question, prompt string) {
		if strings.TrimSpace(prompt) != "" {
			req := api.SendRequest{Target: state.Target(s.ID), Text: prompt, Queue: true}
			dialog.Submit(q, api.Send, req, st.ReportSent)
		}
	})
}

// EditHistory opens a session's history and screen in the user's editor.
func EditHistory(st *state.State, s *api.Session) {
	state.Call(st, api.Output, api.OutputRequest{Target: state.Target(s.ID)}, func(out api.Text) {
		st.ReadInEditor("construct-history-*.txt", out.Text)
	})
}

// Sleep ends an idle agent's process until it is needed.
func Sleep(st *state.State, s *api.Session) {
	state.Call(st, api.Sleep, state.Target(s.ID), func(asleep api.Session) {
		st.Inform(text.Title(&asleep) + " is asleep. A key or a prompt wakes it.")
	})
}

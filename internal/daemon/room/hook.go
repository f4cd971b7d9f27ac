package room

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
)

// Joins reports whether a hook's event is the one at which an agent joins its rooms.
func Joins(event string) bool { return catalog.RoomHook(event).At == harness.AtStart }

// hookInput is the part of a hook's input that matters here.
type hookInput struct {
	Event     string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	Cwd       string `json:"cwd"`
	Source    string `json:"source"`
	Reason    string `json:"reason"`
	Subagent  string `json:"agent_id"`
	Held      bool   `json:"stop_hook_active"`

	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
}

// ReadHook completes a request from what the agent gave its hook, and reports whether the rooms care.
func ReadHook(r *api.RoomHookRequest, input []byte) bool {
	var in hookInput
	_ = json.Unmarshal(input, &in) // a field that cannot be read is as good as absent
	r.Event, r.Held, r.Subagent = cmp.Or(r.Event, in.Event), in.Held, in.Subagent != ""
	r.Caller.Cwd, r.Caller.Conversation = cmp.Or(in.Cwd, r.Caller.Cwd), in.SessionID
	if r.Event == harness.AfterEdit || r.Event == harness.AfterEditCommand || catalog.RoomHook(r.Event).At == harness.AtStep {
		r.Edited = editedFiles(in.Tool, in.Input)
	}
	why := cmp.Or(in.Source, in.Reason)
	r.Continues = slices.Contains([]string{"clear", "compact"}, why) ||
		why == "resume" && !catalog.Rooms(r.Caller.Harness).SharedProcess
	r.Caller.Distinct = !r.Continues
	return catalog.RoomHook(r.Event).At != ""
}

// Hook handles an agent's hook, and returns what the hook is to print.
func (s *Store) Hook(c Caller, r api.RoomHookRequest) (string, error) {
	hook := catalog.RoomHook(r.Event)
	nudge, err := s.hookLine(c.located(), r, hook)
	notice, editErr := s.Edited(c, r.Edited)
	line := strings.TrimSpace(notice + "\n" + nudge)
	if err = cmp.Or(err, editErr); err != nil || line == "" || hook.Reply == nil {
		return "", err
	}
	return string(hook.Reply(line)) + "\n", nil
}

// hookLine notes the moment of a hook, and returns the line that says messages wait, if one is due.
func (s *Store) hookLine(c Caller, r api.RoomHookRequest, hook harness.RoomHook) (string, error) {
	return transact(s, func() (string, error) {
		m, at := s.find(c), hook.At
		switch {
		case r.Subagent: // its work keeps the agent's leases, but a nudge would be spent without reaching the agent
			if m != nil && !m.Away {
				s.touch(m)
			}
			return "", nil
		case at == harness.AtEnd:
			// An agent's session is in its rooms for as long as it runs, whatever it starts and ends inside.
			if m != nil && !r.Continues && !c.Agent {
				s.depart(m)
			}
			return "", nil
		case at == "", m != nil && m.Left && (at != harness.AtStart || r.Continues):
			return "", nil
		case m != nil && !m.Away && at != harness.AtStart: // what it has set since with room_join stands
			r.Room = ""
		}
		m, err := s.admit(m, c, r.JoinRequest)
		if err != nil {
			return "", err
		}
		set(s, &m.Hooked, true)
		speaks := s.shouldNotify(m, api.Moment(at), r.Held || hook.OmitsHeld && m.Holding)
		if m.Session == "" && r.Inbox != "" {
			set(s, &m.Inbox, r.Inbox)
			set(s, &m.Busy, at == harness.AtPrompt || at == harness.AtStep || speaks ||
				at == harness.AtStart && r.Continues && m.Busy)
			if at == harness.AtStop && !speaks {
				set(s, &m.Stops, m.Stops+1)
			}
		}
		if !speaks {
			return "", nil
		}
		return s.nudge(m), nil
	})
}

// Nudge returns the line that says messages wait, if one is due to the caller at this moment.
func (s *Store) Nudge(c Caller, r api.NudgeRequest) (api.Text, error) {
	return transact(s, func() (line api.Text, _ error) {
		m := s.find(c)
		if m == nil || m.Away {
			return line, nil
		}
		s.touch(m)
		if r.At == api.AtResult { // it leaves no mark, so a hook that calls later still has its say
			if unread := s.unread(m); !m.Hooked && len(unread) > 0 {
				line.Text = waiting(unread)
			}
			return line, nil
		}
		set(s, &m.Hooked, true)
		if s.shouldNotify(m, r.At, false) {
			line.Text = s.nudge(m)
		}
		return line, nil
	})
}

// shouldNotify reports whether an agent is to be told of unread messages. A stop that follows a held one is not held.
func (s *Store) shouldNotify(m *member, at api.Moment, held bool) bool {
	switch at {
	case api.AtPrompt:
		return len(s.unread(m)) > 0
	case api.AtStep:
		return len(s.actionable(m, m.Nudged, 0)) > 0
	case api.AtStop:
		set(s, &m.Holding, !held && len(s.actionable(m, 0, holdLevel)) > 0)
		return m.Holding
	}
	return false
}

package room

import (
	"cmp"
	"encoding/json"
	"slices"

	"construct/internal/api"
)

// A hook's event may mean these to the rooms, besides the moments of a turn.
const (
	unrelated api.Moment = ""
	starting  api.Moment = "start"
	ending    api.Moment = "end"
)

func momentOf(event string) api.Moment {
	switch event {
	case "SessionStart", "on_session_start":
		return starting
	case "SessionEnd", "on_session_finalize":
		return ending
	case "UserPromptSubmit", "pre_llm_call":
		return api.AtPrompt
	case "PostToolUse", "PostToolBatch":
		return api.AtStep
	case "Stop", "pre_verify":
		return api.AtStop
	}
	return unrelated
}

// Joins reports whether a hook's event is the one at which an agent joins its rooms.
func Joins(event string) bool { return momentOf(event) == starting }

// hookInput is the part of a hook's input that matters here.
type hookInput struct {
	Event     string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	Cwd       string `json:"cwd"`
	Source    string `json:"source"`
	Reason    string `json:"reason"`
	Subagent  string `json:"agent_id"`
	Held      bool   `json:"stop_hook_active"`
}

// ReadHook completes a request from what the agent gave its hook, and reports whether the rooms care.
func ReadHook(r *api.RoomHookRequest, input []byte) bool {
	var in hookInput
	_ = json.Unmarshal(input, &in) // a field that cannot be read is as good as absent
	r.Event, r.Held, r.Subagent = cmp.Or(r.Event, in.Event), in.Held, in.Subagent != ""
	r.Caller.Cwd, r.Caller.Conversation = cmp.Or(in.Cwd, r.Caller.Cwd), in.SessionID
	// One process of Codex may serve many agents, so only there does a resumed conversation replace none.
	why := cmp.Or(in.Source, in.Reason)
	r.Continues = slices.Contains([]string{"clear", "compact"}, why) || why == "resume" && r.Caller.Harness != "codex"
	r.Caller.Distinct = !r.Continues
	return momentOf(r.Event) != unrelated
}

// Hook handles an agent's hook, and returns what the hook is to print.
func (s *Store) Hook(c Caller, r api.RoomHookRequest) (string, error) {
	return transact(s, func() (string, error) {
		m, at := s.find(c), momentOf(r.Event)
		switch {
		case r.Subagent: // its work keeps the agent's leases, but a nudge would be spent without reaching the agent
			if m != nil && !m.Away {
				s.touch(m)
			}
			return "", nil
		case at == ending:
			// An agent's session is in its rooms for as long as it runs, whatever it starts and ends inside.
			if m != nil && !r.Continues && !c.Agent {
				s.depart(m)
			}
			return "", nil
		case at == unrelated, m != nil && m.Left && (at != starting || r.Continues):
			return "", nil
		case m != nil && !m.Away && at != starting: // what it has set since with room_join stands
			r.Room = ""
		}
		m, err := s.admit(m, c, r.JoinRequest)
		if err != nil {
			return "", err
		}
		set(s, &m.Hooked, true)
		speaks := s.speaks(m, at, r.Held || r.Event == "pre_verify" && m.Holding) // Hermes does not say
		if m.Session == "" && r.Inbox != "" {
			set(s, &m.Inbox, r.Inbox)
			set(s, &m.Busy, at == api.AtPrompt || at == api.AtStep || speaks || at == starting && r.Continues && m.Busy)
			if at == api.AtStop && !speaks {
				set(s, &m.Stops, m.Stops+1)
			}
		}
		if !speaks {
			return "", nil
		}
		return envelope(r.Event, s.nudge(m)), nil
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
		if s.speaks(m, r.At, false) {
			line.Text = s.nudge(m)
		}
		return line, nil
	})
}

// speaks reports whether an agent is to be told of unread messages. A stop that follows a held one is not held.
func (s *Store) speaks(m *member, at api.Moment, held bool) bool {
	switch at {
	case api.AtPrompt:
		return len(s.unread(m)) > 0
	case api.AtStep:
		return len(s.pressing(m, m.Nudged, 0)) > 0
	case api.AtStop:
		set(s, &m.Holding, !held && len(s.pressing(m, 0, holdLevel)) > 0)
		return m.Holding
	}
	return false
}

// envelope puts a nudge in the form that an event's harness reads.
func envelope(event, nudge string) string {
	type fields = map[string]string
	var reply any
	switch event {
	case "Stop":
		reply = fields{"decision": "block", "reason": nudge}
	case "pre_llm_call":
		reply = fields{"context": nudge}
	case "pre_verify":
		reply = fields{"action": "continue", "message": nudge}
	default:
		reply = map[string]fields{"hookSpecificOutput": {"hookEventName": event, "additionalContext": nudge}}
	}
	text, _ := json.Marshal(reply) // strings always encode
	return string(text) + "\n"
}

package pi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"construct/harness"
	"construct/harness/stdio"
)

// line is a record of pi's JSON or RPC mode.
type line struct {
	Type, ID string
	Message  json.RawMessage              // a Message, or the text of a dialog
	Update   struct{ Type, Delta string } `json:"assistantMessageEvent"`
	Name     string

	Command, Error string
	Success        bool
	Data           struct {
		SessionID, Disposition string
		MessageCount           int
		Model                  struct {
			ID            string
			ContextWindow int64
		}
	}

	Method, Title, Placeholder string

	Attempt, MaxAttempts int
	ErrorMessage         string
}

// Stream turns pi's events into the common ones.
type Stream struct {
	Host harness.Host
	stdio.Progress

	window int64
}

// Read handles one record.
func (s *Stream) Read(record []byte) {
	var l line
	if !stdio.Decode(record, &l) || !s.handle(l) {
		s.Host.Emit(harness.Unmapped(record))
	}
}

func (s *Stream) handle(l line) (understood bool) {
	switch l.Type {
	case "session":
		s.Host.Identify(l.ID)
	case "session_info_changed":
		s.Host.Retitle(l.Name)
	case "message_update":
		switch l.Update.Type {
		case "text_delta":
			s.Host.Delta(harness.Message, l.Update.Delta)
		case "thinking_delta":
			s.Host.Delta(harness.Reasoning, l.Update.Delta)
		}
	case "message_end":
		var m Message
		if !stdio.Decode(l.Message, &m) {
			return false
		}
		s.message(m)
	case "auto_retry_start":
		s.Host.Emit(harness.Retrying(fmt.Sprintf("%s, attempt %d of %d", l.ErrorMessage, l.Attempt, l.MaxAttempts)))
	case "agent_start":
		s.Ended = false
	case "agent_end":
		s.Ended = true
	case "agent_settled", "turn_start", "turn_end", "message_start", "queue_update", "entry_appended", "auto_retry_end",
		"tool_execution_start", "tool_execution_update", "tool_execution_end":
	default:
		return false
	}
	return true
}

func (s *Stream) message(m Message) {
	s.Host.Emit(m.Events()...)
	if m.Role != harness.Assistant {
		return
	}
	s.Host.Emit(harness.Using(m.Model), harness.Filled(m.InContext(), s.window))
	s.Failure = nil
	if m.StopReason == "error" || m.StopReason == "aborted" {
		s.Failure = errors.New(cmp.Or(m.ErrorMessage, "the reply ended with "+m.StopReason))
	}
}

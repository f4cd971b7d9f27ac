package kimi

import (
	"construct/harness"
	"construct/harness/stdio"
)

// Stream turns stream-json output into events.
type Stream struct {
	Host harness.Host
	stdio.Progress
}

// Read handles one record.
func (s *Stream) Read(record []byte) {
	var r struct {
		Role, Type string
		Content    stdio.Text
		SessionID  string             `json:"session_id"`
		CallID     string             `json:"tool_call_id"`
		Calls      []stdio.OpenAICall `json:"tool_calls"`
	}
	stdio.Decode(record, &r)
	switch {
	case r.Role == harness.Assistant:
		if r.Content != "" {
			s.Host.Emit(harness.Said(harness.Assistant, string(r.Content)))
		}
		for _, call := range r.Calls {
			s.Host.Emit(call.Event())
		}
	case r.Role == "tool":
		s.Host.Emit(harness.Event{Type: harness.ToolResult, ID: r.CallID, Output: new(string(r.Content))})
	case r.Type == "session.resume_hint": // the last line, and only after success
		s.Ended = true
		s.Host.Identify(r.SessionID)
	case r.Type != "system.version":
		s.Host.Emit(harness.Unmapped(record))
	}
}

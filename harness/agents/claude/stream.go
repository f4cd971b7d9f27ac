package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// line is a record of stream-json output.
type line struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	Parent        string `json:"parent_tool_use_id"`
	Model, State  string
	Message       Message
	Event         struct {
		Delta struct{ Text, Thinking string }
	}

	Result     string
	IsError    bool `json:"is_error"`
	Error      stdio.Text
	Errors     []string
	Usage      *Usage
	Cost       float64 `json:"total_cost_usd"`
	ModelUsage map[string]struct{ ContextWindow int64 }

	RequestID string `json:"request_id"`
	Request   struct {
		Subtype string
		Tool    string `json:"tool_name"`
		Input   json.RawMessage
	}
	Response struct {
		RequestID string `json:"request_id"`
		Response  struct {
			Session struct {
				Cost float64 `json:"total_cost_usd"`
			}
		}
	}
}

// Stream turns stream-json output into events. Amp prints the same records.
type Stream struct {
	Host harness.Host
	stdio.Progress

	model   string
	cost    float64 // what the conversation had cost at the last result
	replies map[string]Usage
	last    Usage
}

// Read handles one record.
func (s *Stream) Read(record []byte) {
	var l line
	if !stdio.Decode(record, &l) || !s.handle(l) {
		s.Host.Emit(harness.Unmapped(record))
	}
}

func (s *Stream) handle(l line) (understood bool) {
	switch {
	case l.Type == "stream_event":
		if d := l.Event.Delta; l.Parent == "" && d.Text != "" {
			s.Host.Delta(harness.Message, d.Text)
		} else if l.Parent == "" && d.Thinking != "" {
			s.Host.Delta(harness.Reasoning, d.Thinking)
		}
	case l.Parent != "": // what a subagent says must not pass for the answer
		return false
	case l.Type == "system" && l.Subtype == "init":
		s.model = l.Model
		s.Host.Identify(l.SessionID)
		s.Host.Emit(harness.Using(l.Model))
	case l.Type == "system":
		return l.Subtype == "status" || l.Subtype == "thinking_tokens"
	case l.Type == "assistant" && l.Error != "": // Claude Code's own words for a failure, which the result repeats
	case l.Type == "assistant":
		if s.replies == nil {
			s.replies = map[string]Usage{}
		}
		if s.last = l.Message.Usage; l.Message.ID == "" {
			s.Host.Emit(harness.Spent(s.last.Spent()))
		} else {
			s.replies[l.Message.ID] = s.last
		}
		s.Host.Emit(l.Message.Events()...)
	case l.Type == "user":
		l.Message.Role = harness.User
		s.Host.Emit(l.Message.Events()...)
	case l.Type == "result":
		s.result(l)
	default:
		return false
	}
	return true
}

func (s *Stream) result(l line) {
	var spent harness.Usage
	for _, u := range s.replies {
		spent = spent.Plus(u.Spent())
	}
	if l.Usage != nil && len(s.replies) > 0 {
		spent = l.Usage.Spent() // a streamed reply does not know its own length
	}
	if l.Cost > 0 {
		spent.CostUSD, s.cost = math.Round(max(0, l.Cost-s.cost)*1e9)/1e9, l.Cost
	}
	s.Host.Emit(harness.Spent(spent), harness.Filled(s.last.InContext(), l.ModelUsage[s.model].ContextWindow))
	s.replies, s.Ended, s.Failure = nil, true, nil
	if l.IsError {
		s.Failure = errors.New(cmp.Or(l.Result, string(l.Error), strings.Join(l.Errors, "; "), l.Subtype))
	}
}

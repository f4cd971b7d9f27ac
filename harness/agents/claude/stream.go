package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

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
	ModelUsage modelUsage
	Status     int `json:"api_error_status"`

	Attempt    int
	MaxRetries int `json:"max_retries"`
	Limit      struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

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
				Cost       float64    `json:"total_cost_usd"`
				ModelUsage modelUsage `json:"model_usage"`
			}
		}
	}
}

// modelUsage is what a conversation has used so far, by model. Unlike a result's usage, it includes subagents.
type modelUsage map[string]struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens, ContextWindow int64
}

func (m modelUsage) total(cost float64) harness.Usage {
	total := harness.Usage{CostUSD: cost}
	for _, u := range m {
		total = total.Plus(Usage{
			u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens,
		}.Spent())
	}
	return total
}

// causes are Claude's codes for what a call to the model failed of.
var causes = map[string]harness.Cause{
	"rate_limit": harness.CauseQuota, "billing_error": harness.CauseQuota,
	"authentication_failed": harness.CauseAuth, "oauth_org_not_allowed": harness.CauseAuth,
	"overloaded": harness.CauseNetwork, "server_error": harness.CauseNetwork,
}

// Stream turns stream-json output into events. Amp prints the same records.
type Stream struct {
	Host harness.Host
	stdio.Progress

	model   string
	total   harness.Usage // of the conversation, at the last result
	cause   harness.Cause // of this turn's failure
	resets  time.Time     // when a usage limit that was reached is lifted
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
	case l.Type == "system" && l.Subtype == "api_retry":
		s.Host.Emit(harness.Retrying(fmt.Sprintf("%s, attempt %d of %d", l.Error, l.Attempt, l.MaxRetries)))
	case l.Type == "rate_limit_event":
		s.resets = time.Time{}
		if l.Limit.Status == "rejected" && l.Limit.ResetsAt > 0 {
			s.resets = time.Unix(l.Limit.ResetsAt, 0)
		}
	case l.Type == "system":
		return l.Subtype == "status" || l.Subtype == "thinking_tokens"
	case l.Type == "assistant" && l.Error != "": // Claude Code's own words for a failure, which the result repeats
		s.cause = causes[string(l.Error)]
	case l.Type == "assistant":
		if s.replies == nil {
			s.replies = map[string]Usage{}
		}
		s.last = l.Message.Usage
		if l.Message.ID == "" {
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
	if total := l.ModelUsage.total(l.Cost); total != (harness.Usage{}) {
		if total.Output < s.total.Output { // /clear starts the count again
			s.total = harness.Usage{}
		}
		more := total.Since(s.total)
		if len(l.ModelUsage) > 0 {
			spent = more
		}
		spent.CostUSD, s.total = more.CostUSD, total
	}
	s.Host.Emit(harness.Spent(spent), harness.Filled(s.last.InContext(), l.ModelUsage[s.model].ContextWindow))
	s.Ended, s.Failure = true, nil
	if l.IsError {
		s.Failure = s.failure(l)
	}
	s.replies, s.cause = nil, ""
}

func (s *Stream) failure(l line) *harness.Failure {
	message := cmp.Or(l.Result, string(l.Error), strings.Join(l.Errors, "; "), l.Subtype)
	f := harness.Failing(cmp.Or(s.cause, harness.CauseOfStatus(l.Status)), message)
	if f.Cause == harness.CauseQuota && s.resets.After(time.Now()) {
		f.RetryAt = s.resets
	}
	return f
}

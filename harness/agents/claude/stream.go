package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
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
		Type  string
		Delta struct{ Text, Thinking string }
		Usage Usage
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
		Status, RateLimitType string
		limitWindow
		UnifiedWindows map[string]limitWindow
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

// limitWindow is how much of a quota is used, from 0 to 1, and when it is reset.
type limitWindow struct {
	Utilization float64
	ResetsAt    int64
}

// windowMinutes holds the length of each window that limits every model.
var windowMinutes = map[string]int{"five_hour": 5 * 60, "seven_day": 7 * 24 * 60}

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
	last    Usage
	reply   string                   // the id of the last
	replies map[string]harness.Usage // what has been reported of each in this turn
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
		} else if l.Parent == "" && l.Event.Type == "message_delta" && s.reply != "" {
			s.count(s.reply, l.Event.Usage) // only now is its length known
		} else if l.Parent == "" && l.Event.Type == "message_start" {
			s.reply = ""
		}
	case l.Parent != "": // what a subagent says must not pass for the answer
		if l.Type == "assistant" && l.Message.ID != "" {
			s.count(l.Message.ID, l.Message.Usage)
		}
		return false
	case l.Type == "system" && l.Subtype == "init":
		s.model = l.Model
		s.Host.Identify(l.SessionID)
		s.Host.Emit(harness.Using(l.Model))
	case l.Type == "system" && l.Subtype == "api_retry":
		s.Host.Emit(harness.Retrying(fmt.Sprintf("%s, attempt %d of %d", l.Error, l.Attempt, l.MaxRetries)))
	case l.Type == "rate_limit_event":
		s.noteLimit(l)
	case l.Type == "system":
		return l.Subtype == "status" || l.Subtype == "thinking_tokens"
	case l.Type == "assistant" && l.Error != "": // Claude Code's own words for a failure, which the result repeats
		s.cause = causes[string(l.Error)]
	case l.Type == "assistant":
		s.last, s.reply = l.Message.Usage, l.Message.ID
		s.Host.Emit(l.Message.Events()...)
		if s.reply == "" {
			s.Host.Emit(harness.Spent(s.last.Spent()))
		} else {
			s.count(s.reply, s.last)
		}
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

func (s *Stream) noteLimit(l line) {
	s.resets = time.Time{}
	windows := map[string]limitWindow{}
	if l.Limit.Utilization > 0 {
		windows[l.Limit.RateLimitType] = l.Limit.limitWindow
	}
	maps.Copy(windows, l.Limit.UnifiedWindows)
	if l.Limit.Status == "rejected" && l.Limit.ResetsAt > 0 {
		s.resets, windows[l.Limit.RateLimitType] = time.Unix(l.Limit.ResetsAt, 0), limitWindow{1, l.Limit.ResetsAt}
	}
	for name, w := range windows {
		if minutes := windowMinutes[name]; minutes > 0 {
			s.Host.Emit(harness.Quota(harness.NewQuotaWindow(minutes, 100*w.Utilization, w.ResetsAt))...)
		}
	}
}

// count reports what a reply has used beyond its earlier records, so that a cap can end a turn before its result.
func (s *Stream) count(reply string, u Usage) {
	if s.replies == nil {
		s.replies = map[string]harness.Usage{}
	}
	if more := u.Spent().Since(s.replies[reply]); more != (harness.Usage{}) {
		s.replies[reply] = s.replies[reply].Plus(more)
		s.Host.Emit(harness.Spent(more))
	}
}

// result reports the turn's cost, and the tokens that no reply showed.
func (s *Stream) result(l line) {
	var spent, counted harness.Usage
	for _, u := range s.replies {
		counted = counted.Plus(u)
	}
	if l.Usage != nil && len(s.replies) > 0 {
		spent = l.Usage.Spent()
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
	s.Host.Emit(harness.Spent(spent.Since(counted)), harness.Filled(s.last.InContext(), l.ModelUsage[s.model].ContextWindow))
	s.Ended, s.Failure = true, nil
	if l.IsError {
		s.Failure = s.failure(l)
	}
	s.replies, s.reply, s.cause = nil, "", ""
}

func (s *Stream) failure(l line) *harness.Failure {
	message := cmp.Or(l.Result, string(l.Error), strings.Join(l.Errors, "; "), l.Subtype)
	f := harness.Failing(cmp.Or(s.cause, harness.CauseOfStatus(l.Status)), message)
	if f.Cause == harness.CauseQuota && s.resets.After(time.Now()) {
		f.RetryAt = s.resets
	}
	return f
}

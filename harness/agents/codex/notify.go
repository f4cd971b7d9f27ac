package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// notice is the parameters of a notification or a request from the server.
type notice struct {
	ThreadID, TurnID, ItemID, ThreadName, Delta string

	Item item
	Turn struct {
		ID, Status string
		Error      turnError
	}
	Error      turnError
	WillRetry  bool
	RateLimits limits
	TokenUsage struct {
		Total, Last        struct{ TotalTokens, InputTokens, CachedInputTokens, OutputTokens int64 }
		ModelContextWindow int64
	}

	Command, Cwd, Reason, ServerName, Message string
	Permissions                               json.RawMessage
	Network                                   struct{ Host string } `json:"networkApprovalContext"`
	Meta                                      struct {
		Kind  string          `json:"codex_approval_kind"`
		Input json.RawMessage `json:"tool_params"`
	} `json:"_meta"`
}

// routine lists the notifications that add nothing to the events.
var routine = []string{
	"thread/started", "thread/status/changed", "thread/settings/updated", "thread/readState/changed",
	"thread/goal/cleared",
	"turn/diff/updated", "serverRequest/resolved", "account/updated",
	"remoteControl/status/changed", "mcpServer/startupStatus/updated", "deprecationNotice", "skills/changed",
	"item/reasoning/summaryPartAdded", "item/commandExecution/outputDelta", "item/fileChange/outputDelta",
	"item/fileChange/patchUpdated", "item/plan/delta", "hook/started", "hook/completed",
}

// Notified implements stdio.Handler.
func (c *conn) Notified(method string, params json.RawMessage) bool {
	var n notice
	if !stdio.Decode(params, &n) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains(routine, method) {
		return true
	}
	if method == "account/rateLimits/updated" {
		c.host.Emit(n.RateLimits.events()...)
		return true
	}
	c.track(method, n.Item)
	if n.ThreadID != c.thread && c.thread != "" { // a subagent's, which must not pass for the answer
		return strings.HasSuffix(strings.ToLower(method), "delta")
	}
	switch method {
	case "turn/started":
		c.turn = n.Turn.ID
		c.host.Identify(c.thread)
		c.interrupt()
	case "turn/completed":
		if n.Turn.Status == "completed" {
			c.ended.End(nil)
		} else {
			n.Turn.Error.Message = cmp.Or(n.Turn.Error.Message, "the turn was "+n.Turn.Status)
			c.ended.End(n.Turn.Error.failure())
		}
	case "error":
		if n.WillRetry { // else the turn's end repeats it
			c.host.Emit(harness.Trouble(n.Error.Message),
				harness.Retrying(cmp.Or(n.Error.AdditionalDetails, n.Error.Message)))
		}
	case "thread/name/updated":
		c.host.Retitle(n.ThreadName)
	case "thread/tokenUsage/updated":
		c.count(n)
	case "item/agentMessage/delta":
		c.host.Delta(harness.Message, n.Delta)
	case "item/reasoning/summaryTextDelta", "item/reasoning/textDelta":
		c.host.Delta(harness.Reasoning, n.Delta)
	case "item/started":
		if r, ok := n.Item.call(); ok {
			c.host.Emit(harness.ToolCalled(n.Item.ID, r.Tool, r.Input))
		}
	case "item/completed":
		return c.completed(n.Item)
	default:
		return false
	}
	return true
}

// track keeps the open tool calls, since a request for approval only names its call.
func (c *conn) track(method string, i item) {
	if method == "item/started" &&
		!slices.Contains([]string{"userMessage", "agentMessage", "reasoning", "plan"}, i.Type) {
		c.open = append(c.open, i)
	} else if method == "item/completed" {
		c.open = slices.DeleteFunc(c.open, func(o item) bool { return o.ID == i.ID })
	}
}

func (c *conn) completed(i item) (understood bool) {
	switch _, isCall := i.call(); {
	case isCall:
		c.host.Emit(i.result())
	case i.Type == "agentMessage" || i.Type == "plan":
		c.host.Emit(harness.Said(harness.Assistant, i.Text))
	case i.Type == "reasoning":
		if len(i.Summary) > 0 {
			c.host.Emit(harness.Thought(strings.Join(i.Summary, "\n\n")))
		}
	default:
		return i.Type == "userMessage"
	}
	return true
}

// count reports the last request's tokens. Codex repeats a count, and replays one when a thread is resumed.
func (c *conn) count(n notice) {
	u := n.TokenUsage
	if n.TurnID == c.turn && u.Total.TotalTokens != c.total {
		c.host.Emit(harness.Spent(harness.Usage{
			Input: u.Last.InputTokens - u.Last.CachedInputTokens, Output: u.Last.OutputTokens,
			Cached: u.Last.CachedInputTokens,
		}))
	}
	c.total = u.Total.TotalTokens
	c.host.Emit(harness.Filled(u.Last.TotalTokens, u.ModelContextWindow))
}

// Asked implements stdio.Handler.
func (c *conn) Asked(method string, params json.RawMessage) func(context.Context) any {
	var n notice
	stdio.Decode(params, &n)
	c.mu.Lock()
	defer c.mu.Unlock()
	var r harness.Request
	yes, no := `{"decision":"accept"}`, `{"decision":"decline"}`
	switch method {
	case "item/commandExecution/requestApproval":
		r, _ = item{Type: "commandExecution", Command: n.Command}.call()
		r = r.In(c.spec, n.Cwd)
		r.Detail = n.Reason
		if n.Network.Host != "" {
			r = harness.Request{Tool: "network", Summary: n.Network.Host, Detail: n.Command}
			r.URL = "https://" + n.Network.Host
		}
	case "item/tool/requestUserInput":
		return c.askUser(params)
	case "item/fileChange/requestApproval":
		r = c.opened(func(i item) bool { return i.ID == n.ItemID })
	case "item/permissions/requestApproval":
		r = harness.Request{
			Tool: "request_permissions", Summary: string(n.Permissions), Detail: n.Reason, Input: n.Permissions,
		}
		yes, no = `{"scope":"turn","permissions":`+cmp.Or(r.Summary, "{}")+`}`, `{"scope":"turn","permissions":{}}`
	case "mcpServer/elicitation/request":
		if n.Meta.Kind != "mcp_tool_call" { // a form, which nobody can fill in here
			return nil
		}
		r = c.opened(func(i item) bool {
			return i.Server == n.ServerName && strings.Contains(n.Message, `"`+i.Tool+`"`) &&
				sameJSON(i.Arguments, n.Meta.Input)
		})
		r.Summary = cmp.Or(r.Summary, n.Message+" "+string(n.Meta.Input))
		yes, no = `{"action":"accept","content":{}}`, `{"action":"decline"}`
	default:
		return nil
	}
	r.Kind = cmp.Or(r.Kind, harness.ToolRequest)
	r.Tool, r.Summary = cmp.Or(r.Tool, method), cmp.Or(r.Summary, string(params))
	return func(ctx context.Context) any {
		if stdio.Decide(ctx, c.host, r).Allowed() {
			return json.RawMessage(yes)
		}
		return json.RawMessage(no)
	}
}

func (c *conn) opened(match func(item) bool) (r harness.Request) {
	if i := slices.IndexFunc(c.open, match); i >= 0 {
		r = c.open[i].request(c.spec)
	}
	return r
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

package acp

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/stdio"
)

// Notified implements stdio.Handler.
func (c *conn) Notified(method string, params json.RawMessage) bool {
	if method == c.agent.Ready {
		c.ready.End(nil)
	}
	if c.retrying(method, params) {
		return true
	}
	if method != "session/update" {
		return strings.HasPrefix(method, "_") // an extension, which the protocol says to ignore
	}
	var n struct {
		SessionID string
		Update    update
	}
	stdio.Decode(params, &n)
	c.mu.Lock()
	defer c.mu.Unlock()
	if n.Update.Type == "available_commands_update" {
		c.commands = []string{}
		for _, command := range n.Update.AvailableCommands {
			c.commands = append(c.commands, "/"+command.Name)
		}
		c.listed.End(nil)
	}
	if c.session == "" {
		return true
	}
	if n.SessionID != c.session { // a subagent's, which must not pass for the answer
		return strings.HasSuffix(n.Update.Type, "_chunk")
	}
	if n.Update.Type == "session_info_update" && n.Update.Title != "" {
		c.host.Retitle(n.Update.Title)
	}
	events, understood := c.updates.add(n.Update)
	c.host.Emit(events...)
	if kind, text := n.Update.text(); text != "" {
		c.host.Delta(kind, text)
		c.said, c.denied = true, false
	} else if n.Update.Type == "tool_call" {
		c.said, c.denied = true, false
	}
	return understood
}

// retrying reports a retry, if that is what a notification or a record of the agent's log tells of.
func (c *conn) retrying(method string, params json.RawMessage) bool {
	if c.agent.Retry == nil {
		return false
	}
	reason := c.agent.Retry(method, params)
	if reason != "" {
		c.host.Emit(harness.Retrying(reason))
	}
	return reason != ""
}

// inputLag is how long a request waits for its call's input, which some agents send just after it.
const inputLag = 500 * time.Millisecond

type outcome struct {
	Outcome  string `json:"outcome"`
	OptionID string `json:"optionId,omitempty"`
}

// Asked implements stdio.Handler.
func (c *conn) Asked(method string, params json.RawMessage) func(context.Context) any {
	if method != "session/request_permission" {
		return c.extension(method, params)
	}
	var p struct {
		ToolCall update
		Options  []choice
	}
	stdio.Decode(params, &p)
	c.mu.Lock()
	defer c.mu.Unlock()
	// A request of no kind about a call of a known kind asks for something more, such as a folder, and has its own input.
	asked, before := p.ToolCall, c.updates.calls[p.ToolCall.ToolCallID]
	extra := asked.Kind == "other" && before != nil && before.Kind != "" && before.Kind != "other"
	if extra {
		asked = update{ToolCallID: asked.ToolCallID, Locations: asked.Locations}
	}
	call := c.updates.call(asked)
	plan := call.Kind == "switch_mode" && !strings.HasPrefix(strings.ToLower(call.Name), "enter") ||
		call.Name == "ExitPlanMode" || call.Name == "exit_plan_mode"
	known := call.known
	if call.RawInput != nil || call.Kind != "other" && !extra || c.agent.NameInID {
		known = nil
	}
	return func(ctx context.Context) any {
		if known != nil {
			select {
			case <-known:
			case <-time.After(inputLag):
			}
		}
		if plan {
			return c.decidePlan(ctx, call, p.Options)
		}
		verdict := c.permit(ctx, call, p.ToolCall.RawInput)
		// Never an "always": it would change the agent's settings, and hide later calls from the queue.
		kind := map[harness.Verdict]string{harness.Approved: "allow_once", harness.Denied: "reject_once"}[verdict]
		for _, o := range p.Options {
			if o.Kind == kind {
				return map[string]outcome{"outcome": {"selected", o.OptionID}}
			}
		}
		return map[string]outcome{"outcome": {Outcome: "cancelled"}}
	}
}

func (c *conn) permit(ctx context.Context, call *call, input json.RawMessage) harness.Verdict {
	c.mu.Lock()
	if call.RawInput == nil {
		call.merge(update{RawInput: input})
	}
	c.host.Emit(c.updates.progress(call, true)...)
	r, free := call.request(c.spec, c.agent.TitleIsCommand), c.onlyReads(call) || c.writesWidgets(call)
	c.mu.Unlock()
	decide := c.host.Ask
	if free {
		decide = func(ctx context.Context, r harness.Request) (harness.Decision, error) {
			return harness.CheckThenAsk(ctx, c.host, r)
		}
	}
	verdict := stdio.Decided(decide(ctx, r)).Verdict
	c.mu.Lock()
	defer c.mu.Unlock()
	c.denied = verdict == harness.Denied
	return verdict
}

// onlyReads reports whether a call is of one of the injected tools that need no approval.
// A title can be the model's own words, as for a command, so the kind of the call counts too.
func (c *conn) onlyReads(call *call) bool {
	mcp := c.spec.MCP
	if mcp == nil || call.Kind != "" && call.Kind != "other" {
		return false
	}
	name := call.Name
	if name == "use_tool" { // grok's way to every MCP tool
		var in struct {
			Tool string `json:"tool_name"`
		}
		stdio.Decode(call.RawInput, &in)
		name = in.Tool
	}
	return slices.ContainsFunc(mcp.ReadOnlyTools, func(tool string) bool {
		return slices.Contains([]string{
			"mcp__" + mcp.Name + "__" + tool, "mcp_" + mcp.Name + "_" + tool, mcp.Name + "__" + tool,
			mcp.Name + "_" + tool,
		}, name)
	})
}

// writesWidgets reports whether a call changes only plain files that lie straight in a folder that needs no approval.
func (c *conn) writesWidgets(call *call) bool {
	paths := call.paths()
	return call.Kind == "edit" && len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Lstat(path)
		inside := path == filepath.Clean(path) && slices.Contains(c.spec.ApprovePaths, filepath.Dir(path))
		return !inside || err == nil && !info.Mode().IsRegular()
	})
}

package codex

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/hooks"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// home is where Codex keeps its configuration and rollouts.
func home(spec harness.Spec) string { return files.Home(spec, "CODEX_HOME", ".codex") }

const rollouts = "sessions/*/*/*/rollout-*-%s.jsonl"

// Dialect follows the TUI of OpenAI's Codex.
func Dialect() observe.Dialect {
	return observe.Dialect{
		ID:        "codex",
		NewReader: func() observe.Reader { return &reader{failed: map[string]bool{}} },
		Ends:      observe.AllEnds,
		Locate: func(spec harness.Spec, id string) string {
			return files.Find(home(spec), rollouts, id)
		},
		// Codex compresses the rollouts that have been idle for long, and unpacks one when it is resumed.
		Resumable: func(spec harness.Spec) bool {
			return files.Find(home(spec), rollouts, spec.Resume)+files.Find(home(spec), rollouts+".zst",
				spec.Resume) != ""
		},
		Form:     form,
		Bindings: bindings,
		Recent: func(spec harness.Spec) []observe.Conversation {
			return observe.Conversations(files.Glob(home(spec), "sessions/*/*/*/rollout-*.jsonl"))
		},
		Title:   threadTitle,
		Request: describe,
		Hook:    handleHook,
	}
}

// gateUnder says who gates under Codex's three settings.
func gateUnder(sandbox, policy, reviewer string) harness.Gate {
	switch {
	case sandbox == "danger-full-access":
		return harness.GatedByNobody
	case policy == "never", reviewer != "" && reviewer != "user":
		return harness.GatedByCLI
	}
	return harness.GatedByConstruct
}

// handleHook never waits: Codex hides its own dialog for as long as a hook runs.
func handleHook(_ context.Context, a *observe.Agent, call harness.HookCall) ([]byte, error) {
	p, err := hooks.Read(a, call)
	if err != nil {
		return nil, err
	}
	r := describe(p.Spec(a), harness.ToolCalled("", p.Tool, p.Input))
	switch call.Event {
	case hooks.PermissionRequest:
		r.Key = call.Key
		a.Expect(r)
	case "PostToolUse":
		a.Answered(r, harness.Approved)
	}
	return nil, nil
}

// threadFolder returns the folder in which the conversation to continue began.
func threadFolder(spec harness.Spec) string {
	var meta struct{ Payload struct{ Cwd string } }
	first, _, _ := bytes.Cut(files.Head(files.Find(home(spec), rollouts, spec.Resume)), []byte("\n"))
	stdio.Decode(first, &meta)
	return meta.Payload.Cwd
}

func threadTitle(spec harness.Spec, c observe.Conversation) (title string) {
	type named struct {
		ID   string
		Name string `json:"thread_name"`
	}
	files.EachRecord(filepath.Join(home(spec), "session_index.jsonl"), func(n named) {
		if n.ID == c.ID {
			title = n.Name
		}
	})
	return title
}

type tokens struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_input_tokens"`
	Output int64 `json:"output_tokens"`
	Total  int64 `json:"total_tokens"`
}

type rolloutPayload struct {
	Type, ID, Model, Name, Arguments, Input string
	CallID                                  string `json:"call_id"`
	Output, Message                         stdio.Text
	Error                                   *turnError
	Usage                                   tokens
	Info                                    struct {
		Last   tokens `json:"last_token_usage"`
		Window int64  `json:"model_context_window"`
	}
	Item   rolloutItem
	Limits limits `json:"rate_limits"`
	Cwd    string
	Source json.RawMessage // a name, or an object for a subagent

	Policy   stdio.Text            `json:"approval_policy"`
	Reviewer string                `json:"approvals_reviewer"`
	Sandbox  struct{ Type string } `json:"sandbox_policy"`
}

type rolloutItem struct {
	Type, ID, Status, Kind string
	Text                   string
	Content                []struct{ Text string }
	Summary                []string `json:"summary_text"`
	ExitCode               int      `json:"exit_code"`
	Thread                 string   `json:"agent_thread_id"`
	AgentPath              string   `json:"agent_path"`
}

// reader reads a rollout. Calls come from what the model sent, since the items leave out those that never ran.
type reader struct {
	named  bool            // a fork's rollout goes on to name the thread that it was made from
	failed map[string]bool // by call
}

func (c *reader) Read(line []byte) (entry observe.Entry, ok bool) {
	var r struct {
		Type      string
		Timestamp time.Time
		Payload   rolloutPayload
	}
	if !stdio.Decode(line, &r) {
		return entry, false
	}
	entry.Time = r.Timestamp
	p := r.Payload
	say := func(events ...harness.Event) { entry.Events = events }
	switch r.Type + "/" + p.Type {
	case "session_meta/":
		if !c.named {
			entry.ID, entry.Cwd, c.named = p.ID, p.Cwd, true
			entry.OfSubagent = bytes.HasPrefix(p.Source, []byte("{"))
		}
	case "turn_context/":
		say(harness.Using(p.Model))
		if p.Sandbox.Type != "" {
			entry.Gate = gateUnder(p.Sandbox.Type, string(p.Policy), p.Reviewer)
		}
	case "token_usage_record/":
		say(harness.Spent(harness.Usage{
			Input: p.Usage.Input - p.Usage.Cached, Output: p.Usage.Output, Cached: p.Usage.Cached,
		}))
	case "event_msg/token_count":
		say(append(p.Limits.events(), harness.Filled(p.Info.Last.Total, p.Info.Window))...)
	case "event_msg/task_started":
		say(harness.Event{Type: harness.TurnStarted})
	case "event_msg/task_complete":
		say(observe.TurnEnd(harness.Completed, ""))
		if p.Error != nil {
			say(p.Error.failure().TurnEnd())
		}
	case "event_msg/turn_aborted":
		say(observe.TurnEnd(harness.Cancelled, ""))
	case "event_msg/user_message": // a rollout has either these two, or items
		say(harness.Said(harness.User, string(p.Message)))
	case "event_msg/agent_message":
		say(harness.Said(harness.Assistant, string(p.Message)))
	case "event_msg/item_completed":
		entry.Events, entry.Children = c.item(p.Item)
		if p.Item.Type == "Plan" {
			say(harness.Said(harness.Assistant, p.Item.Text))
			entry.Asks = []harness.Event{harness.ToolCalled(p.Item.ID, planCall, asInput(p.Item.Text))}
		}
	case "response_item/function_call", "response_item/custom_tool_call":
		say(harness.ToolCalled(p.CallID, p.Name, asInput(cmp.Or(p.Arguments, p.Input))))
	case "response_item/function_call_output", "response_item/custom_tool_call_output":
		say(harness.ToolEnded(p.CallID, string(p.Output), c.failed[p.CallID] || aborted(string(p.Output))))
		delete(c.failed, p.CallID)
	}
	return entry, true
}

// aborted reports whether output is only a note, perhaps after a line of timing, that the call was cut short.
func aborted(output string) bool {
	return strings.Contains(output[:min(len(output), 60)], "aborted by user")
}

func (c *reader) item(item rolloutItem) ([]harness.Event, []observe.Child) {
	var text strings.Builder
	for _, part := range item.Content {
		text.WriteString(part.Text)
	}
	switch item.Type {
	case "UserMessage":
		return []harness.Event{harness.Said(harness.User, text.String())}, nil
	case "AgentMessage":
		return []harness.Event{harness.Said(harness.Assistant, text.String())}, nil
	case "Reasoning":
		if len(item.Summary) > 0 {
			return []harness.Event{harness.Thought(strings.Join(item.Summary, "\n\n"))}, nil
		}
	case "SubAgentActivity":
		state := map[string]harness.State{
			"started": harness.Working, "completed": harness.Done, "interrupted": harness.Done, "failed": harness.Errored,
		}[item.Kind]
		if state != "" {
			return nil, []observe.Child{
				{Subagent: harness.Subagent{ID: item.Thread, Title: path.Base(item.AgentPath), State: state}},
			}
		}
	}
	if item.Status == "failed" || item.Status == "declined" || item.ExitCode != 0 {
		c.failed[item.ID] = true
	}
	return nil, nil
}

// asInput returns a tool's arguments as a JSON value, whether or not they were written as JSON.
func asInput(text string) json.RawMessage {
	if strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return stdio.JSON(map[string]string{"input": text})
}

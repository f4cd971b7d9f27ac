package grok

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"

	"construct/harness"
	"construct/harness/acp"
	"construct/harness/files"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// home is where Grok keeps its configuration and sessions.
func home(spec harness.Spec) string { return files.Home(spec, "GROK_HOME", ".grok") }

// Dialect follows the TUI of Grok Build.
func Dialect() observe.Dialect {
	sessions := func(spec harness.Spec) string { return filepath.Join(home(spec), "sessions") }
	return observe.Dialect{
		ID:        "grok",
		NewReader: func() observe.Reader { return &reader{} },
		Locate: func(spec harness.Spec, id string) string {
			return files.Find(sessions(spec), "*/%s/updates.jsonl", id)
		},
		Recent: func(spec harness.Spec) []observe.Conversation {
			own := files.Glob(sessions(spec),
				strings.ReplaceAll(url.QueryEscape(files.RealCwd(spec)), "+", "%20")+"/*/updates.jsonl")
			if len(own) == 0 { // a long path is shortened
				own = files.Glob(sessions(spec), "*/*/updates.jsonl")
			}
			all := observe.Conversations(own)
			for i, c := range all {
				all[i].ID = filepath.Base(filepath.Dir(c.Path))
			}
			return all
		},
		Title: func(_ harness.Spec, c observe.Conversation) string {
			var summary struct {
				Title string `json:"generated_title"`
			}
			files.Load(filepath.Join(filepath.Dir(c.Path), "summary.json"), &summary)
			return summary.Title
		},
		Request: observe.CallNames{
			Shell: "run_terminal_command", Fetch: "web_fetch", Question: "ask_user_question", Plan: planTool,
			Writers: []string{"write", "search_replace"}, Readers: []string{"read_file", "grep", "list_dir"},
		}.Describe,
		Form: form,
	}
}

// sessionFolder returns the folder that the conversation to continue works in.
func sessionFolder(spec harness.Spec) string {
	var summary struct{ Info struct{ Cwd string } }
	files.Load(filepath.Join(filepath.Dir(Dialect().Locate(spec, spec.Resume)), "summary.json"), &summary)
	return summary.Info.Cwd
}

// past takes each conversation's folder from its summary, since Recent may list those of every folder.
func past(ctx context.Context, spec harness.Spec) ([]harness.PastConversation, error) {
	all, err := Dialect().Past(ctx, spec)
	for i := range all {
		spec.Resume = all[i].ID
		all[i].Cwd = sessionFolder(spec)
	}
	return all, err
}

// reader reads a log of ACP updates, and of some that are Grok's own.
type reader struct {
	updates acp.Updates
}

type update struct {
	SessionUpdate, Type, Status, Description, Message, Reason string
	Content                                                   struct{ Text string }
	ToolCallID, Title                                         string
	StopReason                                                string `json:"stop_reason"`
	Child                                                     string `json:"child_session_id"`
	Usage                                                     struct{ InputTokens, OutputTokens, CachedReadTokens int64 }
	Meta                                                      struct{ ModelID string } `json:"_meta"`
}

func (g *reader) Read(line []byte) (entry observe.Entry, ok bool) {
	var r struct {
		Method string
		Params struct {
			Update json.RawMessage
			Meta   struct{ AgentTimestampMs, TotalTokens int64 } `json:"_meta"`
		}
	}
	var u update
	if !stdio.Decode(line, &r) || !stdio.Decode(r.Params.Update, &u) {
		return entry, false
	}
	entry.Time = observe.Millis(r.Params.Meta.AgentTimestampMs)
	child := harness.Subagent{ID: u.Child, Title: u.Description}
	switch {
	case u.SessionUpdate == "user_message_chunk":
		entry.Events = append(append(g.updates.Flush(), observe.Prompted(u.Content.Text)...),
			harness.Using(u.Meta.ModelID))
	case u.SessionUpdate == "turn_completed":
		entry.Events = append(g.updates.Flush(), u.turnEnd()...)
	case u.retryReason() != "":
		entry.Events = []harness.Event{harness.Retrying(u.retryReason())}
	case u.SessionUpdate == "retry_state":
		entry.Events = []harness.Event{harness.Trouble(stdio.Cause(cmp.Or(u.Message, u.Reason)))}
	case u.SessionUpdate == "subagent_spawned":
		entry.Children = []observe.Child{{Subagent: child}}
	case u.SessionUpdate == "subagent_finished":
		child.State = harness.Done
		if u.Status == "failed" {
			child.State = harness.Errored
		}
		entry.Children = []observe.Child{{Subagent: child}}
	case r.Method == "session/update":
		if u.SessionUpdate == "tool_call" && u.Title == planTool { // with no input, it is an event only at its end
			entry.Asks = []harness.Event{harness.ToolCalled(u.ToolCallID, planTool, nil)}
		}
		entry.Events = append(g.updates.Add(r.Params.Update), harness.Filled(r.Params.Meta.TotalTokens, 0))
	}
	return entry, true
}

func (u update) turnEnd() (events []harness.Event) {
	if t := u.Usage; t.InputTokens > 0 {
		events = append(events, harness.Spent(harness.Usage{
			Input: t.InputTokens - t.CachedReadTokens, Output: t.OutputTokens, Cached: t.CachedReadTokens,
		}))
	}
	status := map[string]harness.Status{"end_turn": harness.Completed, "cancelled": harness.Cancelled}[u.StopReason]
	return append(events, observe.TurnEnd(status, ""))
}

// retryReason says why Grok calls the model again, if that is what the update tells.
func (u update) retryReason() string {
	if u.SessionUpdate != "retry_state" || u.Type != "retrying" {
		return ""
	}
	return cmp.Or(stdio.Cause(u.Reason), "the call failed")
}

// retryReason reads the same from a notification.
func retryReason(method string, params json.RawMessage) string {
	var n struct{ Update update }
	if method != "_x.ai/session_notification" || !stdio.Decode(params, &n) {
		return ""
	}
	return n.Update.retryReason()
}

package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// Dialect follows the TUI of Google's Gemini CLI.
func Dialect() observe.Dialect {
	return observe.Dialect{
		ID:        "gemini",
		NewReader: func() observe.Reader { return &reader{told: map[string]bool{}} },
		Ends:      observe.NoEnds,
		Locate:    chatPath,
		Resumable: resumable,
		LoadsLate: true,
		Bindings:  bindings,
		Recent: func(spec harness.Spec) []observe.Conversation {
			return chats(spec, cmp.Or(projectName(spec), "*"))
		},
		Request: observe.CallNames{
			Shell: "run_shell_command", Question: "ask_user", Plan: "exit_plan_mode", Accepts: accepts,
			Writers: []string{"write_file", "replace"},
			Readers: []string{"read_file", "list_directory", "glob", "grep_search"},
		}.Describe,
		Form: form,
	}
}

// home is where Gemini keeps its settings, policies and chats.
func home(spec harness.Spec) string {
	return filepath.Join(files.Home(spec, "GEMINI_CLI_HOME", ""), ".gemini")
}

// projectName returns Gemini's name for the session's folder, or "" if it has never run there.
func projectName(spec harness.Spec) string {
	var known struct{ Projects map[string]string }
	files.Load(filepath.Join(home(spec), "projects.json"), &known)
	return known.Projects[files.RealCwd(spec)]
}

func chats(spec harness.Spec, project string) []observe.Conversation {
	return observe.Conversations(files.Glob(home(spec), "tmp/"+project+"/chats/session-*.jsonl"))
}

func past(_ context.Context, spec harness.Spec) ([]harness.PastConversation, error) {
	return Dialect().Describe(spec, chats(spec, projectName(spec))), nil
}

// reader reads a chat file, in which a reply is written again each time that one of its calls moves on.
type reader struct {
	told map[string]bool
}

type toolCall struct {
	ID, Name, Status string
	Args             json.RawMessage
	Result           []struct {
		FunctionResponse struct {
			Response struct{ Output, Error string }
		}
	}
}

func (g *reader) Read(line []byte) (entry observe.Entry, ok bool) {
	var r struct {
		SessionID, ID, Type, Model string
		Timestamp                  time.Time
		Content                    json.RawMessage
		Thoughts                   []struct{ Subject, Description string }
		Tokens                     *struct{ Input, Output, Cached, Thoughts, Total int64 }
		ToolCalls                  []toolCall
	}
	if !stdio.Decode(line, &r) {
		return entry, false
	}
	entry = observe.Entry{Time: r.Timestamp, ID: r.SessionID}
	once := func(key string, events ...harness.Event) {
		if !g.told[key] {
			g.told[key], entry.Events = true, append(entry.Events, events...)
		}
	}
	text := contentText(r.Content)
	switch {
	case r.Type == "user" && strings.TrimSpace(text) != "" && !isNote(text):
		once(r.ID, observe.Prompted(text)...)
	case r.Type == "error":
		once(r.ID, harness.Trouble(stdio.Cause(text)))
	case r.Type == "info" && text == "Request cancelled.":
		once(r.ID, observe.TurnEnd(harness.Cancelled, ""))
	case r.Type == "gemini":
		once(r.ID+" model", harness.Using(r.Model))
		for _, thought := range r.Thoughts {
			once(r.ID+thought.Subject+thought.Description,
				harness.Thought(strings.TrimSpace(thought.Subject+"\n"+thought.Description)))
		}
		if text != "" {
			once(r.ID, harness.Said(harness.Assistant, text))
		}
		if t := r.Tokens; t != nil {
			spent := harness.Usage{Input: t.Input - t.Cached, Output: t.Output + t.Thoughts, Cached: t.Cached}
			once(r.ID+" usage", harness.Spent(spent), harness.Filled(t.Total, 0))
		}
		for _, call := range r.ToolCalls {
			once(call.ID, harness.ToolCalled(call.ID, call.Name, call.Args))
			if call.Status == "success" || call.Status == "error" || call.Status == "cancelled" {
				once(call.ID+" result", harness.ToolEnded(call.ID, call.output(), call.Status != "success"))
			}
		}
	}
	return entry, true
}

// isNote reports whether what is recorded as the user's was written by the CLI, and starts no turn.
func isNote(text string) bool {
	return strings.HasPrefix(text, "<session_context>") || strings.HasPrefix(text, "User has manually exited Plan Mode")
}

// contentText returns content that is a string, or parts of which some may be text.
func contentText(content json.RawMessage) (text string) {
	var parts []struct{ Text string }
	if json.Unmarshal(content, &text) != nil && json.Unmarshal(content, &parts) == nil {
		for _, part := range parts {
			text += part.Text
		}
	}
	return text
}

func (c toolCall) output() (text string) {
	for _, part := range c.Result {
		text += cmp.Or(part.FunctionResponse.Response.Output, part.FunctionResponse.Response.Error)
	}
	return text
}

// resumable reports whether spec.Resume has had a reply. Gemini stores a conversation that has not, but will not resume
// it.
func resumable(spec harness.Spec) bool { return hasReply(chatPath(spec, spec.Resume)) }

// chatPath finds a conversation's file. A resume that is cut short leaves an empty one beside it, with the same id.
func chatPath(spec harness.Spec, id string) (path string) {
	for _, found := range slices.Backward(files.FindAll(home(spec), "tmp/*/chats/session-*-%s.jsonl",
		id[:min(len(id), 8)])) {
		path = found
		if hasReply(path) {
			break
		}
	}
	return path
}

func hasReply(path string) (replied bool) {
	files.EachRecord(path, func(r struct{ Type string }) { replied = replied || r.Type == "gemini" })
	return replied
}

package antigravity

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"

	"construct/harness"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// logPath is where Antigravity is told to write its log, which names its conversations.
func logPath(spec harness.Spec) string { return filepath.Join(spec.Dir, "agy.log") }

// Dialect follows the TUI of Google's Antigravity CLI.
func Dialect() observe.Dialect {
	return observe.Dialect{
		ID:        "antigravity",
		NewReader: func() observe.Reader { return &reader{} },
		Ends:      observe.NoEnds,
		Current:   func(w harness.Watch) string { return ConversationID(logPath(w.Spec)) },
		Locate: func(spec harness.Spec, id string) string {
			if id == "" {
				return ""
			}
			return Transcript(harness.Env(spec.Env).Get("HOME"), id)
		},
	}
}

// reader reads a transcript. The result of a call that starts subagents names their conversations,
// in the order of the call, and each sends its parent a message when it has finished.
type reader struct {
	call  string // the id of the last such call
	roles []struct{ Role string }
}

func (r *reader) Read(line []byte) (entry observe.Entry, ok bool) {
	entry.Events = Events(line)
	for _, e := range entry.Events {
		switch {
		case e.Type == harness.ToolUse && e.Name == "invoke_subagent":
			var in struct{ Subagents json.RawMessage }
			stdio.Decode(e.Input, &in)
			if quoted := ""; json.Unmarshal(in.Subagents, &quoted) == nil { // a list may be written as a string
				in.Subagents = json.RawMessage(quoted)
			}
			r.call, r.roles = e.ID, nil
			_ = json.Unmarshal(in.Subagents, &r.roles) // they are only for titles
		case e.Type == harness.ToolResult && e.ID == r.call:
			entry.Children = r.started(*e.Output)
		case e.Type == harness.ProviderEvent:
			if m := regexp.MustCompile(`\[Message\] timestamp=\S+ sender=([0-9a-f-]{36}) `).FindSubmatch(line); m != nil {
				entry.Children = []observe.Child{
					{Subagent: harness.Subagent{ID: string(m[1]), State: harness.Done}, IfOwn: true},
				}
			}
		}
	}
	if len(entry.Events) > 0 && entry.Events[0].Role == harness.User {
		entry.Events = slices.Insert(entry.Events, 0, harness.Event{Type: harness.TurnStarted})
	}
	return entry, true
}

func (r *reader) started(result string) (children []observe.Child) {
	for i, m := range regexp.MustCompile(`"conversationId":\s*"([0-9a-f-]{36})"`).FindAllStringSubmatch(result, -1) {
		sub := harness.Subagent{ID: m[1]}
		if i < len(r.roles) {
			sub.Title = r.roles[i].Role
		}
		children = append(children, observe.Child{Subagent: sub})
	}
	return children
}

package kimi

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/observe"
	"construct/harness/stdio"
)

const wirePath = "agents/main/wire.jsonl"

// home is where Kimi Code keeps its configuration and sessions.
func home(spec harness.Spec) string { return files.Home(spec, "KIMI_CODE_HOME", ".kimi-code") }

// Dialect follows the TUI of Kimi Code.
func Dialect() observe.Dialect {
	return observe.Dialect{
		ID:          "kimi",
		NewReader:   func() observe.Reader { return reader{} },
		Ends:        observe.AllEnds,
		Request:     describe,
		RecordsAsks: true,
		Form:        form,
		Locate: func(spec harness.Spec, id string) string {
			return files.Find(home(spec), "sessions/*/%s/"+wirePath, id)
		},
		Recent: func(spec harness.Spec) (all []observe.Conversation) {
			cwd := files.RealCwd(spec)
			files.EachRecord(filepath.Join(home(spec), "session_index.jsonl"), func(s indexEntry) {
				if s.WorkDir == cwd {
					all = append(all, observe.Conversation{
						ID: s.SessionID, Path: filepath.Join(s.SessionDir, wirePath),
					})
				}
			})
			return all
		},
		Title: func(_ harness.Spec, c observe.Conversation) string {
			var state struct{ Title string }
			files.Load(filepath.Join(c.Path, "../../../state.json"), &state)
			return state.Title
		},
	}
}

// reader reads a wire log.
type reader struct{}

type loopEvent struct {
	Type, ToolCallID, Name string
	Args                   json.RawMessage
	Part                   struct{ Type, Text, Think string }
	Result                 struct {
		Output  stdio.Text
		IsError bool
	}
}

func (reader) Read(line []byte) (entry observe.Entry, ok bool) {
	var r struct {
		Type, Kind, Model, Reason string
		Time, Tokens              int64
		Input                     stdio.Text
		Origin                    struct{ Kind string }
		Error                     struct{ Message string }
		Usage                     Usage
		Event                     loopEvent
		Request                   struct {
			ToolCallID, ToolName string
			Display              json.RawMessage
		}
	}
	if !stdio.Decode(line, &r) {
		return entry, false
	}
	entry.Time = observe.Millis(r.Time)
	say := func(events ...harness.Event) { entry.Events = events }
	switch r.Type {
	case "turn.prompt":
		say(harness.Event{Type: harness.TurnStarted})
		if r.Origin.Kind == "user" {
			say(observe.Prompted(string(r.Input))...)
		}
	case "turn.ended":
		status := map[string]harness.Status{"completed": harness.Completed, "cancelled": harness.Cancelled}[r.Reason]
		say(observe.TurnEnd(cmp.Or(status, harness.Failed), r.Error.Message))
	case "turn.step.retrying":
		say(harness.Retrying(retryReason(line)))
	case "llm.request":
		say(harness.Using(r.Model))
	case "usage.record":
		say(harness.Spent(r.Usage.Spent()))
	case "token_counting.measured":
		say(harness.Filled(r.Tokens, 0))
	case "interaction.request":
		if r.Kind == "approval" { // the call itself is logged only once it has been decided
			entry.Asks = []harness.Event{harness.ToolCalled(r.Request.ToolCallID, r.Request.ToolName, r.Request.Display)}
		}
	case "context.append_loop_event":
		say(r.Event.events()...)
		if r.Event.Type == "tool.call" && r.Event.Name == questionTool {
			entry.Asks = entry.Events
		}
	}
	return entry, true
}

func (e loopEvent) events() []harness.Event {
	switch {
	case e.Type == "tool.call":
		return []harness.Event{harness.ToolCalled(e.ToolCallID, e.Name, e.Args)}
	case e.Type == "tool.result":
		return []harness.Event{harness.ToolEnded(e.ToolCallID, string(e.Result.Output), e.Result.IsError)}
	case e.Part.Text != "":
		return []harness.Event{harness.Said(harness.Assistant, e.Part.Text)}
	case e.Part.Think != "":
		return []harness.Event{harness.Thought(e.Part.Think)}
	}
	return nil
}

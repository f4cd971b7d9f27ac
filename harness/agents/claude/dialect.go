package claude

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/hooks"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// statusLine is the event of Claude's status line, which is injected like a hook.
const statusLine = "StatusLine"

// Home is where Claude Code keeps its settings and transcripts.
func Home(spec harness.Spec) string { return files.Home(spec, "CLAUDE_CONFIG_DIR", ".claude") }

// Dialect follows the TUI of Claude Code, under the given harness id.
func Dialect(id string) observe.Dialect {
	return observe.Dialect{
		ID:        id,
		NewReader: func() observe.Reader { return &reader{} },
		Locate:    func(spec harness.Spec, id string) string { return files.Find(Home(spec), "projects/*/%s.jsonl", id) },
		Moves:     true, // with the tool EnterWorktree
		Current:   func(w harness.Watch) string { return liveState(w, "").SessionID },
		OnlyJobs:  func(w harness.Watch, id string) bool { return liveState(w, id).Status == "shell" },
		LateCost:  true,
		Bindings:  bindings,
		Notices:   notices,
		Subagents: subagents,
		Request: func(spec harness.Spec, call harness.Event) harness.Request {
			return describe(spec, call.Name, call.Input)
		},
		Hook:     handleHook,
		HookAsks: true,
	}
}

// transcriptsUnder lists the conversations of spec.Cwd, and of folders whose paths start like it.
func transcriptsUnder(spec harness.Spec) []observe.Conversation {
	const kept = 200 // Claude shortens a longer name, and ends it with a hash
	name := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(files.RealCwd(spec), "-")
	all := observe.Conversations(files.Glob(Home(spec), "projects/"+name[:min(len(name), kept)]+"*/*.jsonl"))
	for i, c := range all {
		all[i].ID = strings.TrimSuffix(filepath.Base(c.Path), ".jsonl")
	}
	return all
}

// processState is what a running Claude writes down about itself.
type processState struct {
	SessionID, Status string
	UpdatedAt         int64
}

// liveState reads the state of the watched process or, if that only wraps Claude, the latest of this conversation.
func liveState(w harness.Watch, id string) (s processState) {
	dir := filepath.Join(Home(w.Spec), "sessions")
	if files.Load(filepath.Join(dir, strconv.Itoa(w.PID)+".json"), &s) || id == "" {
		return s
	}
	for _, path := range files.Glob(dir, "*.json") {
		var other processState
		if files.Load(path, &other) && other.SessionID == id && other.UpdatedAt >= s.UpdatedAt {
			s = other
		}
	}
	return s
}

func handleHook(ctx context.Context, a *observe.Agent, call harness.HookCall) ([]byte, error) {
	p, err := hooks.Read(a, call)
	if err != nil {
		return nil, err
	}
	if p.Mode != "" && p.Subagent == "" && !a.Nested(call) {
		a.Regate(cmp.Or(Gates[p.Mode], harness.GatedByConstruct))
	}
	switch call.Event {
	case hooks.PreToolUse:
		return check(ctx, a.Rules(), a.Spec(), p)
	case hooks.PermissionRequest:
		return ask(ctx, a, call.Key, p)
	case "PostToolUse", "PostToolUseFailure": // a Yes in the pane leaves the hook waiting
		a.Answered(describe(p.Spec(a), p.Tool, p.Input), harness.Approved)
	case statusLine:
		var line struct {
			Model struct{ ID string }
			Cost  struct {
				Total float64 `json:"total_cost_usd"`
			}
			Context struct {
				Window int64 `json:"context_window_size"`
			} `json:"context_window"`
			Limits map[string]struct {
				Used     float64 `json:"used_percentage"`
				ResetsAt int64   `json:"resets_at"`
			} `json:"rate_limits"`
		}
		stdio.Decode(call.Payload, &line)
		if !a.Nested(call) {
			a.Gauge(line.Model.ID, line.Context.Window, line.Cost.Total)
			for name, w := range line.Limits {
				if minutes := windowMinutes[name]; minutes > 0 {
					a.Quota(harness.NewQuotaWindow(minutes, w.Used, w.ResetsAt))
				}
			}
		}
	}
	return nil, nil
}

// Gates says who gates in those of Claude's permission modes in which construct does not.
var Gates = map[string]harness.Gate{
	"auto": harness.GatedByCLI, "acceptEdits": harness.GatedByCLI, "dontAsk": harness.GatedByCLI,
	"plan":              harness.GatedByCLI,
	"bypassPermissions": harness.GatedByNobody,
}

func ask(ctx context.Context, a *observe.Agent, key string, p hooks.Payload) ([]byte, error) {
	r := describe(p.Spec(a), p.Tool, p.Input)
	r.Key = key
	d, err := a.Ask(ctx, r, p.Subagent == "")
	if err != nil || d.Verdict == harness.Withdrawn {
		return nil, err
	}
	var out struct {
		Specific struct {
			Event    string     `json:"hookEventName"`
			Decision permission `json:"decision"`
		} `json:"hookSpecificOutput"`
	}
	out.Specific.Event, out.Specific.Decision = hooks.PermissionRequest, answer(r, d)
	if !r.ForUser() {
		out.Specific.Decision.Input = nil // another hook of the user's may have changed it
	}
	return stdio.JSON(out), nil
}

func subagents(path string, skip func(string, time.Time) bool) (children []observe.Child) {
	for _, file := range files.Glob(strings.TrimSuffix(path, ".jsonl"), "subagents/agent-*.meta.json") {
		stem := strings.TrimSuffix(file, ".meta.json")
		id := strings.TrimPrefix(filepath.Base(stem), "agent-")
		var meta struct {
			AgentType, Description, ParentAgentID string
			Finished                              bool
		}
		if info, err := os.Stat(file); err != nil || skip(id, info.ModTime()) || !files.Load(file, &meta) {
			continue
		}
		sub := harness.Subagent{ID: id, Parent: meta.ParentAgentID, Title: cmp.Or(meta.Description, meta.AgentType)}
		if meta.Finished {
			sub.State = harness.Done
		}
		children = append(children, observe.Child{Subagent: sub, Path: stem + ".jsonl"})
	}
	return children
}

// reader reads a transcript, in which each block of a reply is a record that repeats the reply's usage.
type reader struct {
	reply   string // the id of the last
	counted harness.Usage
}

func (c *reader) Read(line []byte) (entry observe.Entry, ok bool) {
	var r struct {
		Type, Subtype, AITitle, CustomTitle, Cwd    string
		Timestamp                                   time.Time
		IsMeta, IsCompactSummary, IsAPIErrorMessage bool
		Message                                     Message
		Error                                       stdio.Text
		Origin                                      struct{ Kind string }
		Attachment                                  struct {
			Type, CommandMode string
			Prompt            stdio.Text
		}
	}
	if !stdio.Decode(line, &r) {
		return entry, false
	}
	entry = observe.Entry{Time: r.Timestamp, Title: cmp.Or(r.CustomTitle, r.AITitle), Cwd: r.Cwd}
	switch {
	case r.Type == "user" && !r.IsMeta && !r.IsCompactSummary:
		entry.Events = append(r.Message.Events(), promptEvents(r.Message, r.Origin.Kind)...)
	case r.Type == "attachment" && r.Attachment.Type == "queued_command" && r.Attachment.CommandMode == "prompt":
		entry.Events = []harness.Event{harness.Said(harness.User, string(r.Attachment.Prompt))}
	case r.Type == "assistant" && r.IsAPIErrorMessage:
		trouble := harness.Trouble(r.Message.Text())
		trouble.Cause = causes[string(r.Error)]
		entry.Events = []harness.Event{trouble}
	case r.Type == "assistant" && r.Message.Model != "<synthetic>":
		entry.Events = c.replied(r.Message)
	case r.Type == "system" && r.Subtype == "turn_duration":
		entry.Events = []harness.Event{observe.TurnEnd("", "")}
	}
	return entry, true
}

// promptEvents reads the text of a user's message, which may be a note of the CLI's own.
func promptEvents(m Message, origin string) []harness.Event {
	text := m.Text()
	switch {
	case strings.HasPrefix(text, "[Request interrupted by user"):
		return []harness.Event{observe.TurnEnd(harness.Cancelled, "")}
	case text == "" || len(m.Events()) > 0: // a tool's result, and a remark on it
		return nil
	case origin == "task-notification":
		return []harness.Event{{Type: harness.TurnStarted}}
	case strings.HasPrefix(text, "<command-message>"): // a skill or a custom command, which goes to the model
		return observe.Prompted(strings.TrimSpace(tagged(text, "command-name") + " " + tagged(text, "command-args")))
	case origin == "" && regexp.MustCompile(`\A(?:<(?:command|local-command|bash)-|/compact\z)`).MatchString(text):
		return nil
	}
	return observe.Prompted(text)
}

func tagged(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inside, _, _ := strings.Cut(rest, "</"+tag+">")
	return inside
}

func (c *reader) replied(m Message) []harness.Event {
	if m.ID != c.reply {
		c.reply, c.counted = m.ID, harness.Usage{}
	}
	events := append([]harness.Event{harness.Using(m.Model)}, m.Events()...)
	more := m.Usage.Spent().Since(c.counted)
	if more != (harness.Usage{}) {
		c.counted = c.counted.Plus(more)
		events = append(events, harness.Spent(more), harness.Filled(m.Usage.InContext(), 0))
	}
	return events
}

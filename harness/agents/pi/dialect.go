package pi

import (
	"cmp"
	_ "embed"
	"path/filepath"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/hooks"
	"construct/harness/observe"
	"construct/harness/stdio"
)

//go:embed extension.js
var extensionScript string

// extension returns the extension that names pi's conversation and, if spec asks for a gate,
// has every tool but the ungated ones approved first.
func extension(spec harness.Spec, ungated []string) string {
	return hooks.Plugin(extensionScript, hooks.PluginSettings{
		Self: spec.Self, Harness: "pi", Gate: spec.Gate, Ungated: ungated,
	})
}

// home is where pi keeps its settings and conversations.
func home(spec harness.Spec) string {
	return spec.Abs(cmp.Or(syntax.Value(spec.Args, "--agent-dir"), files.Home(spec, "PI_CODING_AGENT_DIR", ".pi/agent")))
}

// bindings reads keybindings.json, in which the keys of an action replace its usual ones.
func bindings(spec harness.Spec) observe.Bindings {
	var keys map[string]any // a key, or a list of them
	files.Load(filepath.Join(home(spec), "keybindings.json"), &keys)
	return observe.Bindings{
		Submit:    observe.KeyList(keys["tui.input.submit"]),
		Interrupt: observe.KeyList(keys["app.interrupt"]),
		Clear:     observe.KeyList(keys["app.clear"]),
	}
}

// Dialect follows the TUI of the pi coding agent.
func Dialect() observe.Dialect {
	sessions := func(spec harness.Spec) string {
		folder := "--" + strings.NewReplacer("/", "-", ":",
			"-").Replace(strings.TrimPrefix(files.RealCwd(spec), "/")) + "--"
		chosen := cmp.Or(syntax.Value(spec.Args, "--session-dir"),
			harness.Env(spec.Env).Get("PI_CODING_AGENT_SESSION_DIR"))
		return spec.Abs(cmp.Or(chosen, filepath.Join(home(spec), "sessions", folder)))
	}
	return observe.Dialect{
		ID:        "pi",
		NewReader: func() observe.Reader { return &Reader{} },
		Locate: func(spec harness.Spec, id string) string {
			path := files.Find(sessions(spec), "*_%s.jsonl", id)
			if path == "" && spec.Fork && id == spec.Resume { // a fork may be in another folder
				return files.Find(home(spec), "sessions/*/*_%s.jsonl", id)
			}
			return path
		},
		Recent: func(spec harness.Spec) []observe.Conversation {
			return observe.Conversations(files.Glob(sessions(spec), "*.jsonl"))
		},
		Hook:     hooks.PluginHandler(describe),
		HookAsks: true,
		Bindings: bindings,
	}
}

// Reader reads a session file.
type Reader struct {
	working bool // the last reply called tools, so a user's message steers the turn and starts none
}

func (p *Reader) Read(line []byte) (entry observe.Entry, ok bool) {
	var r struct {
		Type, ID, Name string
		Timestamp      time.Time
		Message        Message
	}
	if !stdio.Decode(line, &r) {
		return entry, false
	}
	entry.Time = r.Timestamp
	switch m := r.Message; {
	case r.Type == "session":
		entry.ID = r.ID
	case r.Type == "session_info":
		entry.Title = r.Name
	case m.Role == harness.User && p.working:
		entry.Events = []harness.Event{harness.Said(harness.User, m.Text())}
	case m.Role == harness.User:
		entry.Events = observe.Prompted(m.Text())
	case m.Role == harness.Assistant:
		entry.Events = append(append([]harness.Event{harness.Using(m.Model)}, m.Events()...),
			harness.Filled(m.InContext(), 0))
		p.working = m.StopReason == "toolUse"
		switch m.StopReason {
		case "stop", "length":
			entry.Events = append(entry.Events, observe.TurnEnd(harness.Completed, ""))
		case "aborted":
			entry.Events = append(entry.Events, observe.TurnEnd(harness.Cancelled, ""))
		case "error": // it may try again, so the turn is over only when the pane says so
			entry.Events = append(entry.Events, harness.Trouble(stdio.Cause(m.ErrorMessage)))
			if cause := harness.Classify(m.ErrorMessage).Cause; cause != "" && cause != harness.CauseAuth {
				entry.Events = append(entry.Events, harness.Retrying(m.ErrorMessage))
			}
		}
	default:
		entry.Events = m.Events()
	}
	return entry, true
}

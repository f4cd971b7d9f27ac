package opencode

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"path/filepath"

	"construct/harness"
	"construct/harness/hooks"
	"construct/harness/observe"
	"construct/harness/stdio"
)

//go:embed plugin.js
var pluginScript string

func logPath(spec harness.Spec) string { return filepath.Join(spec.Dir, "opencode.jsonl") }

// plugin returns the plugin that writes a session's transcript and brings its approvals to the queue.
func plugin(spec harness.Spec) string {
	return hooks.Plugin(pluginScript, hooks.PluginSettings{Self: spec.Self, Harness: "opencode", Log: logPath(spec)})
}

// Dialect follows the TUI of OpenCode. One that was started by hand has no plugin, and is known by its screen alone.
func Dialect(byHand bool) observe.Dialect {
	if byHand {
		return observe.Dialect{ID: "opencode", Bindings: bindings}
	}
	return observe.Dialect{
		ID:        "opencode",
		NewReader: func() observe.Reader { return reader{} },
		Ends:      observe.AllEnds,
		Locate:    func(spec harness.Spec, _ string) string { return logPath(spec) },
		Hook:      hooks.PluginHandler(describe),
		HookAsks:  true,
		Bindings:  bindings,
	}
}

// reader reads what plugin.js writes.
type reader struct{}

func (reader) Read(line []byte) (entry observe.Entry, ok bool) {
	var r struct {
		Type, Session, ID, Name, Text string
		Time, Window                  int64
		Input                         json.RawMessage
		Failed                        bool
		Cost                          float64
		Tokens                        struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
	}
	if !stdio.Decode(line, &r) {
		return entry, false
	}
	entry = observe.Entry{Time: observe.Millis(r.Time), ID: r.Session}
	say := func(events ...harness.Event) { entry.Events = events }
	switch r.Type {
	case "prompt":
		say(observe.Prompted(r.Text)...)
	case "remark":
		say(harness.Said(harness.User, r.Text))
	case "text":
		say(harness.Said(harness.Assistant, r.Text))
	case "reasoning":
		say(harness.Thought(r.Text))
	case "call":
		say(harness.ToolCalled(r.ID, r.Name, r.Input))
	case "result":
		say(harness.ToolEnded(r.ID, r.Text, r.Failed))
	case "model":
		say(harness.Using(r.Name), harness.Filled(0, r.Window))
	case "usage":
		t := r.Tokens
		u := harness.Usage{
			Input: t.Input + t.Cache.Write, Output: t.Output + t.Reasoning, Cached: t.Cache.Read, CostUSD: r.Cost,
		}
		say(harness.Spent(u), harness.Filled(u.Input+u.Output+u.Cached, 0))
	case "title":
		entry.Title = r.Text
	case "error":
		say(harness.Trouble(cmp.Or(r.Text, r.Name)))
		if r.Name == "MessageAbortedError" {
			say(observe.TurnEnd(harness.Cancelled, ""))
		}
	case "idle":
		say(observe.TurnEnd("", ""))
	}
	return entry, true
}

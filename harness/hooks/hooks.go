// Package hooks holds the two forms of hook that several CLIs share: the commands that Claude Code and Codex run with
// JSON on stdin, and the plugins that construct puts into CLIs that load JavaScript.
package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/kballard/go-shellquote"

	"construct/harness"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// The events that come before a call that needs approval, and before every call.
const (
	PermissionRequest = "PermissionRequest"
	PreToolUse        = "PreToolUse"
)

// DecisionTime is how many seconds a hook may wait for a person, which is as good as for ever.
const DecisionTime = 7 * 24 * 60 * 60

var errNotObject = errors.New("its input is not a JSON object")

// Command is the shell command of an injected hook.
func Command(spec harness.Spec, id, event string, more ...string) string {
	return shellquote.Join(append([]string{spec.Self, "__hook", id, event}, more...)...)
}

// Payload is what a CLI gives a hook.
type Payload struct {
	SessionID  string          `json:"session_id"`
	Transcript string          `json:"transcript_path"`
	Cwd        string          `json:"cwd"`
	Subagent   string          `json:"agent_id"`
	Mode       string          `json:"permission_mode"`
	Tool       string          `json:"tool_name"`
	Input      json.RawMessage `json:"tool_input"`
}

// Spec returns the agent's spec with the folder that it is in now.
func (p Payload) Spec(a *observe.Agent) harness.Spec {
	spec := a.Spec()
	spec.Cwd = cmp.Or(p.Cwd, spec.Cwd)
	return spec
}

// Read decodes a hook's payload, and follows the conversation that it names.
func Read(a *observe.Agent, call harness.HookCall) (p Payload, err error) {
	if !stdio.Decode(call.Payload, &p) {
		return p, errNotObject
	}
	starts := call.Event == "SessionStart" || call.Event == "UserPromptSubmit"
	if starts && p.SessionID != "" && p.Subagent == "" && !a.Nested(call) {
		a.Follow(p.SessionID, p.Transcript)
	}
	return p, nil
}

// Adding returns what the hook of an event prints to pass a line to the model.
func Adding(event, line string) []byte {
	return stdio.JSON(map[string]map[string]string{"hookSpecificOutput": {"hookEventName": event, "additionalContext": line}})
}

// ForLeases returns the JSON of the hooks by event, in which a CLI reports each call of the tools that write files.
func ForLeases(spec harness.Spec, id, event string, tools ...string) string {
	type command struct {
		Type    string `json:"type"`
		Command string `json:"command"`
	}
	type group struct {
		Matcher string    `json:"matcher"`
		Hooks   []command `json:"hooks"`
	}
	return string(stdio.JSON(map[string][]group{
		event: {{"^(" + strings.Join(tools, "|") + ")$", []command{{"command", Command(spec, id, harness.AfterEditCommand)}}}},
	}))
}

// ForRooms returns the events that rooms listen to, with more that mark a step within a turn.
func ForRooms(steps ...string) []harness.RoomHook {
	adding := func(event string, at harness.Moment) harness.RoomHook {
		return harness.RoomHook{Event: event, At: at, Reply: func(line string) []byte { return Adding(event, line) }}
	}
	all := []harness.RoomHook{
		{Event: "SessionStart", At: harness.AtStart},
		{Event: "SessionEnd", At: harness.AtEnd},
		adding("UserPromptSubmit", harness.AtPrompt),
		adding("PostToolUse", harness.AtStep),
		{Event: "Stop", At: harness.AtStop, Reply: func(line string) []byte {
			return stdio.JSON(map[string]string{"decision": "block", "reason": line})
		}},
	}
	for _, event := range steps {
		all = append(all, adding(event, harness.AtStep))
	}
	return all
}

package hooks

import (
	"context"
	_ "embed"
	"encoding/json"
	"strings"

	"construct/harness"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// hookScript is how a plugin talks to construct.
//
//go:embed hook.js
var hookScript string

// The events with which a plugin waits for a decision, and for what the rules say of a call.
const (
	Ask   = "ask"
	Check = "check"
)

// PluginSettings is what a plugin is told.
type PluginSettings struct {
	Self    string   `json:"self"`
	Harness string   `json:"harness"`
	Log     string   `json:"log,omitempty"`
	Gate    bool     `json:"gate,omitempty"`
	Ungated []string `json:"ungated,omitempty"`
}

// Plugin returns a script with its settings, and the function hook, in front of it.
func Plugin(script string, settings PluginSettings) string {
	return strings.Join([]string{"const settings = " + string(stdio.JSON(settings)) + ";", hookScript, script}, "\n")
}

// pluginCall is what a plugin gives a hook.
type pluginCall struct {
	ID, Path, Model string
	Window          int64
	Key, Tool       string
	Input           json.RawMessage
	Approved        bool
}

// PluginReply is what a hook gives a plugin.
type PluginReply struct {
	Approved bool           `json:"approved"`
	Reason   string         `json:"reason"`
	Answers  [][]string     `json:"answers,omitempty"`
	Effect   harness.Effect `json:"effect,omitempty"`
}

// PluginHandler returns the hook that serves a plugin.
func PluginHandler(describe func(spec harness.Spec, tool string,
	input json.RawMessage) harness.Request) observe.HookFunc {
	return func(ctx context.Context, a *observe.Agent, call harness.HookCall) ([]byte, error) {
		var p pluginCall
		if !stdio.Decode(call.Payload, &p) {
			return nil, errNotObject
		}
		switch call.Event {
		case "conversation":
			if !a.Nested(call) {
				a.Follow(p.ID, p.Path)
				a.Gauge(p.Model, p.Window, 0)
			}
		case "answered":
			verdict := harness.Denied
			if p.Approved {
				verdict = harness.Approved
			}
			a.Answered(harness.Request{Key: p.Key}, verdict)
		case Ask:
			r := describe(a.Spec(), p.Tool, p.Input)
			r.Key = p.Key
			d, err := a.Ask(ctx, r, false)
			if err != nil || d.Verdict == harness.Withdrawn {
				return nil, err
			}
			reply := PluginReply{Approved: d.Allowed(), Reason: d.DenialOf(r)}
			for _, answer := range d.Answers {
				reply.Answers = append(reply.Answers, answer.Values())
			}
			return stdio.JSON(reply), nil
		case Check:
			ruling, err := a.Rules().Check(ctx, describe(a.Spec(), p.Tool, p.Input))
			return stdio.JSON(PluginReply{Effect: ruling.Effect, Reason: ruling.Decision().Denial()}), err
		}
		return nil, nil
	}
}

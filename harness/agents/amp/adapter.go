// Package amp is the harness of Amp.
package amp

import (
	"context"

	"construct/harness"
	"construct/harness/agents/claude"
	"construct/harness/cmdline"
	"construct/harness/observe"
	"construct/harness/oneshot"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:           "amp",
	Description:  "Amp",
	Binary:       "amp",
	InstallPath:  "/@ampcode/cli/",
	InstallHint:  "npm install -g @ampcode/cli",
	LocationVars: []string{"XDG_DATA_HOME", "AMP_SETTINGS_FILE"},
	Agent:        true,
	TUI:          interactive,
	Run:          headless,
}

// Amp asks about nothing unless the user adds a plugin that does.
var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanUsage),
		Gate:         harness.GatedByNobody,
	},
	Transport: harness.OneshotPerTurn,
	Open: oneshot.Open(func(spec harness.Spec, host harness.Host, prompt string) (oneshot.Turn, error) {
		var args []string
		if spec.Resume != "" {
			args = []string{"threads", "continue", spec.Resume}
		}
		args = append(args, "--execute", "--stream-json", "--stream-json-thinking", "--no-ide", "--no-notifications")
		return oneshot.Turn{
			Command: stdio.For(spec, append(args, spec.Args...)...), Stdin: prompt, Stream: &claude.Stream{Host: host},
		}, nil
	}),
}

var syntax = cmdline.Syntax{Batch: []string{"-x", "--execute", "login", "logout", "mcp", "update"}, Operands: true}

// Nothing tells which thread its TUI holds, so it has no transcript and cannot be resumed.
var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: []harness.Capability{harness.CanPrompt},
		Gate:         harness.GatedByNobody,
	},
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(_ context.Context, spec *harness.Spec) (harness.Launch, error) {
		return harness.Launch{Argv: spec.Args}, nil
	}),
	Observe: observe.Dialect{ID: "amp"}.Observe,
}

// Package antigravity is the harness of Google Antigravity.
package antigravity

import (
	"cmp"
	"context"
	"slices"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/oneshot"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "antigravity",
	Description: "Google Antigravity",
	Binary:      "agy",
	InstallHint: "install the Antigravity CLI (agy) from Google",
	Agent:       true,
	TUI:         interactive,
	Run:         headless,
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(), Gate: harness.GatedByNobody, Check: cmdline.NeedsConsent("antigravity"),
	},
	Transport: harness.OneshotPerTurn,
	Open:      oneshot.Open(turn),
}

func turn(spec harness.Spec, host harness.Host, prompt string) (oneshot.Turn, error) {
	log := logPath(spec)
	home := harness.Env(spec.Env).Get("HOME")
	earlier := stdio.Size(Transcript(home, spec.Resume))
	args := slices.Concat([]string{"-p", cmdline.Operand(prompt), "--log-file", log, "--dangerously-skip-permissions"},
		cmdline.Option("--conversation", spec.Resume), syntax.Continuing(spec))
	return oneshot.Turn{Command: stdio.For(spec, args...), Collect: func(string) (events []harness.Event, err error) {
		id := cmp.Or(spec.Resume, ConversationID(log))
		host.Identify(id)
		err = stdio.ReadFrom(Transcript(home, id), earlier, func(record []byte) {
			events = append(events, Events(record)...)
		})
		return slices.DeleteFunc(events, func(e harness.Event) bool { return e.Role == harness.User }), err
	}}, nil
}

var syntax = cmdline.Syntax{
	Switches: []string{"--dangerously-skip-permissions"},
	Session:  []string{"--conversation"},
	Prompts:  []string{"-i"},
	Batch:    []string{"-p"},
	Operands: true,
}

var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanSubagents),
		Gate:         harness.GatedByCLI,
		GateFor:      cmdline.UngatedBy("--dangerously-skip-permissions"),
	},
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(_ context.Context, spec *harness.Spec) (harness.Launch, error) {
		args := slices.Concat(cmdline.Option("--log-file", logPath(*spec)),
			cmdline.Option("--conversation", spec.Resume), cmdline.Option("-i", cmdline.TakePrompt(spec)))
		return harness.Launch{ID: spec.Resume, Argv: append(args, spec.Args...)}, nil
	}),
	Observe: Dialect().Observe,
}

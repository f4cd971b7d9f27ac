// Package primeagent is the harness of Prime Agent.
package primeagent

import (
	"context"
	"fmt"
	"slices"

	"construct/harness"
	"construct/harness/agents/pi"
	"construct/harness/cmdline"
	"construct/harness/oneshot"
	"construct/harness/stdio"
)

// Adapter is its row in the catalog.
var Adapter = &harness.Adapter{
	ID:          "prime-agent",
	Description: "Prime Agent",
	Binary:      "prime-agent",
	InstallHint: "install prime-agent from its makers, and put it on PATH",
	Agent:       true,
	TUI:         interactive,
	Run:         headless,
}

var headless = &harness.Run{
	Support:   harness.Support{Capabilities: harness.Conversational(harness.CanModel, harness.CanUsage), Gate: harness.GatedByNobody},
	Transport: harness.OneshotPerTurn,
	Open: oneshot.Open(func(spec harness.Spec, host harness.Host, prompt string) (oneshot.Turn, error) {
		dir, file := sessionDir(spec), Dialect().Locate(spec, spec.Resume)
		if file == "" && spec.Resume != "" {
			return oneshot.Turn{}, fmt.Errorf("prime-agent's conversation %s is not in %s; start a new session", spec.Resume, dir)
		}
		args := slices.Concat([]string{"-p", "--mode", "json", "--session-dir", dir},
			cmdline.Option("--resume", file), cmdline.Option("--model", spec.Model), spec.Args, []string{cmdline.Operand(prompt)})
		return oneshot.Turn{Command: stdio.For(spec, args...), Stream: &pi.Stream{Host: host}}, nil
	}),
}

var syntax = cmdline.Syntax{Switches: []string{"-p"}, Session: []string{"--resume", "--fork"}, Batch: []string{"-p", "--mode"}}

var interactive = &harness.TUI{
	Support: headless.Support,
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(_ context.Context, spec *harness.Spec) (harness.Launch, error) {
		file := Dialect().Locate(*spec, spec.Resume)
		args := slices.Concat(cmdline.Option("--session-dir", sessionDir(*spec)), cmdline.Option("--resume", file), cmdline.Option("--model", spec.Model), spec.Args)
		if prompt := cmdline.TakePrompt(spec); prompt != "" {
			args = append(args, prompt)
		}
		return harness.Launch{ID: spec.Resume, Argv: args}, nil
	}),
	Observe: Dialect().Observe,
}

// Package muse is the harness of Muse Code.
package muse

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/oneshot"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:           "muse",
	Description:  "Muse Code",
	Binary:       "muse",
	InstallHint:  "install Muse Code from Meta, then run muse login",
	LocationVars: []string{"XDG_DATA_HOME", "XDG_CONFIG_HOME"},
	Agent:        true,
	TUI:          interactive,
	Run:          headless,
}

var capabilities = harness.Conversational(harness.CanModel, harness.CanUsage)

// Headless, it would wait for ever for an approval or an answer that nobody can give.
var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: capabilities,
		Gate:         harness.GatedByNobody,
		Check:        cmdline.NeedsConsent("muse"),
	},
	Transport: harness.OneshotPerTurn,
	Open: oneshot.Open(func(spec harness.Spec, host harness.Host, prompt string) (oneshot.Turn, error) {
		id := cmp.Or(spec.Resume, uuid.NewString())
		host.Identify(id)
		args := slices.Concat([]string{
			"exec", "--json", "--session-id", id, "--workspace", spec.Cwd,
			"--approval-mode", "never", "--user-input-auto-resolve",
		}, cmdline.Option("--model", spec.Model), spec.Args, []string{cmdline.Operand(prompt)})
		return oneshot.Turn{Command: stdio.For(spec, args...), Stream: &Stream{Host: host}}, nil
	}),
}

var syntax = cmdline.Syntax{Batch: []string{"exec", "login"}}

var interactive = &harness.TUI{
	Support: harness.Support{Capabilities: capabilities, Gate: harness.GatedByCLI},
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(_ context.Context, spec *harness.Spec) (harness.Launch, error) {
		args := slices.Concat(cmdline.Option("resume", spec.Resume), cmdline.Option("--workspace", spec.Cwd),
			cmdline.Option("--model", spec.Model), spec.Args)
		if prompt := cmdline.TakePrompt(spec); prompt != "" {
			args = append(args, prompt)
		}
		return harness.Launch{ID: spec.Resume, Argv: args}, nil
	}),
	Observe: Dialect().Observe,
}

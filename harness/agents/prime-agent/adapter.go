// Package primeagent is the harness of Prime Agent.
package primeagent

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"construct/harness"
	"construct/harness/agents/pi"
	"construct/harness/cmdline"
	"construct/harness/oneshot"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:           "prime-agent",
	Description:  "Prime Agent",
	Binary:       "prime-agent",
	InstallHint:  "install prime-agent from its makers, and put it on PATH",
	LocationVars: []string{"PRIME_AGENT_CODING_AGENT_DIR"},
	Agent:        true,
	TUI:          interactive,
	Run:          headless,
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanModel, harness.CanUsage), Gate: harness.GatedByNobody,
	},
	Transport: harness.OneshotPerTurn,
	Open: oneshot.Open(func(spec harness.Spec, host harness.Host, prompt string) (oneshot.Turn, error) {
		dir, file := sessionDir(spec), Dialect().Locate(spec, spec.Resume)
		if file == "" && spec.Resume != "" {
			return oneshot.Turn{}, fmt.Errorf("prime-agent's conversation %s is not in %s; start a new session",
				spec.Resume, dir)
		}
		args := slices.Concat([]string{"-p", "--mode", "json", "--session-dir", dir}, ownSupervisor(spec),

			cmdline.Option("--resume", file), cmdline.Option("--model", spec.Model), syntax.Continuing(spec),
			[]string{cmdline.Operand(prompt)})
		return oneshot.Turn{Command: stdio.For(spec, args...), Stream: &pi.Stream{Host: host}}, nil
	}),
}

// ownSupervisor returns the flag that gives a session a supervisor of its own. The shared one is a descendant of
// whichever session started it, and would end with that.
func ownSupervisor(spec harness.Spec) []string {
	if syntax.Value(spec.Args, "--daemon-socket") != "" {
		return nil
	}
	const maxSocketPath = 100
	path := filepath.Join(spec.Dir, "prime.sock")
	if len(path) > maxSocketPath {
		env := harness.Env(spec.Env)
		path = filepath.Join(cmp.Or(env.Get("XDG_RUNTIME_DIR"), env.Get("TMPDIR"), "/tmp"),
			"prime-"+spec.SessionID+".sock")
	}
	return []string{"--daemon-socket", path}
}

var syntax = cmdline.Syntax{
	Switches: []string{"-p"}, Session: []string{"--resume", "--fork"}, Batch: []string{"-p", "--mode"},
}

var interactive = &harness.TUI{
	Support: headless.Support,
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(_ context.Context, spec *harness.Spec) (harness.Launch, error) {
		if _, lost := Dialect().Stored(*spec); lost != nil {
			return harness.Launch{}, lost
		}
		file := Dialect().Locate(*spec, spec.Resume)
		args := slices.Concat(cmdline.Option("--session-dir", sessionDir(*spec)), ownSupervisor(*spec),
			cmdline.Option("--resume", file), cmdline.Option("--model", spec.Model), spec.Args)
		if prompt := cmdline.TakePrompt(spec); prompt != "" {
			args = append(args, prompt)
		}
		return harness.Launch{ID: spec.Resume, Argv: args}, nil
	}),
	Observe: Dialect().Observe,
}

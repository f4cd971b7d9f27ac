// Package exec is the harness of any program.
package exec

import (
	"context"
	"errors"
	"os"
	"slices"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/oneshot"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "exec",
	Kind:        harness.KindProgram,
	Description: "Any program; give its command as the arguments",
	Verified:    true,
	TUI:         interactive,
	Run:         headless,
}

var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: []harness.Capability{harness.CanPrompt},
		Gate:         harness.GatedByNobody,
	},
	Launch: func(_ context.Context, spec harness.Spec) (harness.Launch, error) {
		argv := slices.Concat(spec.Command, spec.Args)
		if len(argv) == 0 {
			return harness.Launch{}, errors.New("exec needs a command, as in `construct new exec make test`")
		}
		return harness.Launch{Argv: argv, Env: spec.Env, SendPrompt: true, OneOff: true}, nil
	},
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: []harness.Capability{harness.CanPrompt, harness.CanTranscript},
		Gate:         harness.GatedByNobody,
		Check:        cmdline.NeedsCommand("exec", "make test"),
	},
	Transport: harness.OneshotPerTurn,
	Open: func(_ context.Context, spec harness.Spec, host harness.Host) (harness.Driver, error) {
		return oneshot.Exec(spec, host, os.Stdout), nil
	},
}

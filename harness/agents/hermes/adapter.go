// Package hermes is the harness of Hermes Agent.
package hermes

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/oneshot"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:            "hermes",
	Description:   "Hermes Agent",
	Binary:        "hermes",
	InstallHint:   "run the Hermes Agent installer, which puts hermes in ~/.local/bin",
	AccountVar:    "HERMES_HOME",
	LocationVars:  []string{"CONSTRUCT_HERMES_HOME"},
	Agent:         true,
	Rooms:         rooms,
	SettingsFiles: settingsFiles,
	Environ: func(env, _ harness.Env) harness.Env {
		if home := env.Get("CONSTRUCT_HERMES_HOME"); home != "" {
			return env.With("HERMES_HOME", home)
		}
		return env
	},
	TUI: interactive,
	Run: headless,
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanModel, harness.CanUsage), Gate: harness.GatedByNobody,
	},
	Transport: harness.OneshotPerTurn,
	Open:      oneshot.Open(turn),
}

func home(spec harness.Spec) string { return files.Home(spec, "HERMES_HOME", ".hermes") }

// storeOf returns the environment that tags a session's rows, the tag, and the database that they go to.
func storeOf(spec harness.Spec) (env harness.Env, tag string, store Store) {
	env, tag = spec.Env, "construct-"+spec.SessionID
	return env.With("HERMES_SESSION_SOURCE", tag), tag, Store(filepath.Join(home(spec), "state.db"))
}

func turn(spec harness.Spec, host harness.Host, prompt string) (oneshot.Turn, error) {
	env, tag, store := storeOf(spec)
	before, err := store.Find(spec.Resume, tag)
	if err != nil { // the conversation could not be continued, nor its events read
		return oneshot.Turn{}, err
	}
	args := slices.Concat([]string{
		"--oneshot", cmdline.Operand(prompt), "--usage-file", filepath.Join(spec.Dir, "usage.json"),
	}, cmdline.Option("--model", spec.Model))
	if id := cmp.Or(spec.Resume, before.ID); id != "" {
		args = append(args, "--resume", id, "--no-restore-cwd")
	}
	spec.Env = env
	collect := func(string) ([]harness.Event, error) {
		after, err := store.Find(spec.Resume, tag)
		if err != nil || after.ID == "" {
			return nil, err
		}
		host.Identify(after.ID)
		return store.Between(before, after)
	}
	return oneshot.Turn{Command: stdio.For(spec, append(args, syntax.Continuing(spec)...)...), Collect: collect}, nil
}

var syntax = cmdline.Syntax{
	Switches: []string{"--no-restore-cwd", "--yolo"},
	Session:  []string{"--resume", "--no-restore-cwd"},
	Batch:    []string{"--oneshot"},
	Operands: true,
}

var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: headless.Capabilities,
		Gate:         harness.GatedByCLI,
		GateFor:      cmdline.UngatedBy("--yolo"),
	},
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(_ context.Context, spec *harness.Spec) (harness.Launch, error) {
		env, _, _ := storeOf(*spec)
		args := append([]string{"chat"}, cmdline.Option("--model", spec.Model)...)
		if spec.Resume != "" {
			args = append(args, "--resume", spec.Resume, "--no-restore-cwd")
		}
		return harness.Launch{ID: spec.Resume, Argv: slices.Concat(args, spec.Args), Env: env}, nil
	}),
	Observe: func(w harness.Watch, pane harness.Pane) harness.Observer {
		_, tag, store := storeOf(w.Spec)
		return Dialect(store, tag).Observe(w, pane)
	},
}

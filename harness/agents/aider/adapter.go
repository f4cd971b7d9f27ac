// Package aider is the harness of Aider.
package aider

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/observe"
	"construct/harness/oneshot"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "aider",
	Description: "Aider",
	Binary:      "aider",
	InstallHint: "pipx install aider-chat",
	Agent:       true,
	TUI:         interactive,
	Run:         headless,
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanModel), Gate: harness.GatedByNobody,
		Check: cmdline.NeedsConsent("aider"),
	},
	Transport: harness.OneshotPerTurn,
	Open:      oneshot.Open(turn),
}

// turn keeps the conversation in a history file of the session's own, since aider has no ids.
func turn(spec harness.Spec, host harness.Host, prompt string) (oneshot.Turn, error) {
	message, err := files.Save(spec, "message.md", prompt)
	host.Identify(spec.SessionID)
	args := slices.Concat([]string{
		"--message-file", message, "--yes-always", "--no-stream", "--no-pretty",
		// It would say yes to each of these questions too: upgrade itself, edit .gitignore, open a browser, send
		// analytics.
		"--no-check-update", "--no-gitignore", "--no-show-release-notes", "--no-show-model-warnings", "--no-analytics",
		"--chat-history-file", filepath.Join(spec.Dir, "history.md"), "--restore-chat-history",
	}, cmdline.Option("--model", spec.Model), spec.Args)
	return oneshot.Turn{Command: stdio.For(spec, args...), Collect: findFailure}, err
}

// findFailure finds a model's error that no count of tokens follows. aider prints it and exits 0.
func findFailure(output string) (_ []harness.Event, err error) {
	for _, found := range regexp.MustCompile(`(?m)^(litellm\.\w+Error.*|Tokens: )`).FindAllString(output, -1) {
		err = nil
		if found != "Tokens: " {
			err = errors.New(found)
		}
	}
	return nil, err
}

var syntax = cmdline.Syntax{Batch: []string{"-m", "--message", "--message-file"}, Operands: true}

// aider asks before it runs a command, but edits the files in its chat unasked. Having no ids,
// it is resumed from a history file of the session's own.
var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: []harness.Capability{harness.CanPrompt, harness.CanModel, harness.CanResume, harness.CanApprove},
		Gate:         harness.GatedByNobody,
	},
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(_ context.Context, spec *harness.Spec) (harness.Launch, error) {
		args := slices.Concat(cmdline.Option("--chat-history-file", filepath.Join(spec.Dir, "history.md")),
			cmdline.Option("--model", spec.Model))
		if spec.Resume != "" {
			args = append(args, "--restore-chat-history")
		}
		return harness.Launch{ID: spec.SessionID, Argv: append(args, spec.Args...)}, nil
	}),
	Observe: observe.Dialect{ID: "aider"}.Observe,
}

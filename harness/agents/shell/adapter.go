// Package shell is the harness of the user's shell.
package shell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"construct/harness"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "shell",
	Kind:        harness.KindShell,
	Description: "Your login shell",
	Verified:    true,
	TUI:         interactive,
}

var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: []harness.Capability{harness.CanPrompt},
		Gate:         harness.GatedByNobody,
	},
	Launch: func(_ context.Context, spec harness.Spec) (harness.Launch, error) {
		args := spec.Args
		switch {
		case len(args) > 0 && spec.Prompt != "":
			return harness.Launch{}, errors.New("shell takes a prompt or ARGS, not both")
		case spec.Prompt != "":
			args = []string{"-lc", spec.Prompt}
		case len(args) == 0 && len(spec.Command) == 1:
			args = []string{"-il"}
		}
		argv := slices.Concat(spec.Command, args)
		// Anything but an option is a command or a script.
		oneOff := slices.ContainsFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		launch := harness.Launch{Argv: argv, Env: spec.Env, OneOff: oneOff || spec.Prompt != ""}
		if len(spec.Args) > 0 {
			return launch, nil
		}
		return keepPath(launch, spec)
	},
}

// mendPath gives a shell back the PATH that it started with, after its own, if construct is no longer on it.
const mendPath = `case :$PATH: in *:"${CONSTRUCT_PATH%%:*}":*) ;; *) PATH=$PATH:$CONSTRUCT_PATH ;; esac`

// keepPath guards against a system profile that replaces PATH in login shells, as Debian's does for sh and bash.
func keepPath(l harness.Launch, spec harness.Spec) (harness.Launch, error) {
	shell := filepath.Base(l.Argv[0])
	if !slices.Contains([]string{"bash", "sh", "dash"}, shell) {
		return l, nil
	}
	env := harness.Env(l.Env)
	env = env.With("CONSTRUCT_PATH", env.Get("PATH"))
	switch {
	case spec.Prompt != "":
		l.Argv[len(l.Argv)-1] = mendPath + "; " + spec.Prompt
	case shell == "bash" && env.Get("PROMPT_COMMAND") == "":
		env = env.With("PROMPT_COMMAND", "__status=$?; __construct() { "+mendPath+"; return $__status; }; __construct")
	case shell != "bash" && (env.Get("ENV") == "" || filepath.Base(env.Get("ENV")) == "construct-path.sh"):
		script := filepath.Join(spec.Dir, "construct-path.sh")
		if err := os.WriteFile(script, []byte(mendPath+"\n"), 0o600); err != nil {
			return l, err
		}
		env = env.With("ENV", script)
	}
	l.Env = env
	return l, nil
}

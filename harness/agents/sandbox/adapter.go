// Package sandbox is the harness of a shell or a program that can write only to its folder.
package sandbox

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"

	"construct/harness"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "sandbox",
	Kind:        harness.KindSandbox,
	Description: "A shell, or a program given as the arguments, that can write only to its folder",
	InstallHint: "install bubblewrap, or docker or podman and set [sandbox] image",
	Verified:    true,
	TUI:         interactive,
}

// interactive starts what shellTUI would, or the program in ARGS, through `construct __sandbox`, which does the
// confining.
var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: []harness.Capability{harness.CanPrompt, harness.CanReadOnly, harness.CanConfine, harness.CanAddDir},
		Gate:         harness.GatedByNobody,
		Check:        check,
	},
	Launch: func(_ context.Context, spec harness.Spec) (harness.Launch, error) {
		argv := []string{
			spec.Self, "__sandbox", "--shell=" + spec.Command[0], "--home=" + filepath.Join(spec.Dir, "home"),
			"--session=" + spec.SessionID,
		}
		for _, dir := range spec.ApprovePaths {
			argv = append(argv, "--keep="+dir+"/")
		}
		if spec.Scope.ReadOnly {
			argv = append(argv, "--read-only")
		}
		for _, dir := range spec.Scope.AddDirs {
			argv = append(argv, "--add-dir="+dir)
		}
		program := spec.Args
		if len(program) == 0 && spec.Prompt != "" {
			program = []string{"/bin/sh", "-c", spec.Prompt}
		}
		return harness.Launch{
			Argv: slices.Concat(argv, []string{"--"}, program), Env: spec.Env, SendPrompt: len(spec.Args) > 0,
			OneOff: len(program) > 0,
		}, nil
	},
}

func check(spec harness.Spec) error {
	for _, dir := range filepath.SplitList(harness.Env(spec.Env).Get("PATH")) {
		for _, program := range []string{"bwrap", "docker", "podman"} {
			if _, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
				return nil
			}
		}
	}
	return errors.New("a sandbox needs bubblewrap (Linux), " +
		"or docker or podman with `image` set under [sandbox] in config.toml; install one of them")
}

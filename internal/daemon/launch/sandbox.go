package launch

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/sys/paths"
	"construct/internal/sys/sandbox"
)

// adoptAgent gives a sandbox whose program is an agent's TUI the adapter of that agent. In a container, construct's
// binary may not run as a hook, so there it stays a plain program.
func (p *Plan) adoptAgent(c *config.Config, req api.CreateRequest, env harness.Env) error {
	if p.Adapter.Kind != harness.KindSandbox || c.Sandbox.Image != "" || req.Once {
		return nil
	}
	agent := catalog.Recognize(p.Args)
	if agent == nil || !agent.Verified || filepath.Base(p.Args[0]) != agent.Binary {
		return nil
	}
	program, err := LookPath(p.Args[0], env, p.Cwd)
	p.Adapter, p.Inside, p.Mode, p.Command, p.Args = agent, agent.ID, harness.Interactive, []string{program}, p.Args[1:]
	return err
}

// Sandboxed reports whether all of a session's processes are limited to the operations that stay inside its sandbox.
// A group only passes its scope on.
func Sandboxed(a *harness.Adapter, r Recipe, scope harness.Scope) bool {
	return r.Inside != "" || a.Kind == harness.KindAgent && scope.WorkspaceWrite
}

// privateHome is the home of a sandbox, given its Spec.Dir.
func privateHome(dir string) string { return filepath.Join(dir, "home") }

// AtHome returns the environment of an agent whose only home is that of its sandbox, given its Spec.Dir.
func AtHome(a *harness.Adapter, env harness.Env, dir string) harness.Env {
	return env.Without(slices.Concat(catalog.AccountVars(), a.LocationVars, []string{"XDG_*"})...).With("HOME", privateHome(dir))
}

// Confine completes the spec of an agent that runs in a sandbox.
func Confine(a *harness.Adapter, r Recipe, spec harness.Spec) harness.Spec {
	if !Sandboxed(a, r, spec.Scope) {
		return spec
	}
	if r.Inside == "" && a.Storage == nil { // the sandbox is its own
		spec.TempDir = filepath.Join(filepath.Dir(spec.Dir), "tmp")
		return spec
	}
	words := slices.Concat([]string{spec.Self, "__sandbox"}, cmdline.Each("--add-dir", spec.Scope.AddDirs...))
	for _, dir := range append([]string{spec.Dir}, spec.ApprovePaths...) {
		words = append(words, "--keep="+dir+"/")
	}
	end := []string{"--"}
	if r.Inside != "" {
		words = append(words, "--home="+privateHome(spec.Dir), "--user-home="+cmp.Or(os.Getenv("HOME"), "/"))
		if spec.Scope.ReadOnly {
			words = append(words, "--read-only")
		}
		spec.Scope.ReadOnly, spec.Scope.WorkspaceWrite = false, false // the mounts see to both
	} else {
		own := a.Storage(spec)
		words = slices.Concat(words, cmdline.Each("--keep", own.Kept...),
			cmdline.Each("--scratch", append(own.Scratch, files.Home(spec, "XDG_CACHE_HOME", ".cache"))...))
		if own.Prepare != "" {
			end = append(end, "/bin/sh", "-c", own.Prepare+`; exec "$@"`, "sh")
		}
	}
	spec.Sandbox = append(words, end...)
	return spec
}

// PrepareSandbox makes what a confined spec needs, or says why this machine cannot confine it.
func PrepareSandbox(ctx context.Context, a *harness.Adapter, r Recipe, spec harness.Spec) error {
	if spec.TempDir != "" {
		return os.MkdirAll(spec.TempDir, 0o700)
	}
	if spec.Sandbox == nil {
		return nil
	}
	bwrap, err := LookPath("bwrap", spec.Env, spec.Cwd)
	switch {
	case r.Inside != "" && err != nil:
		return api.Errorf(api.Failure, "a sandbox needs bubblewrap (Linux), or `image` under [sandbox] in config.toml: %v", err)
	case r.Inside != "":
		return nil
	case err == nil && slices.ContainsFunc(append([]string{spec.Cwd}, spec.Scope.AddDirs...), func(dir string) bool {
		return strings.HasPrefix(paths.Follow(filepath.Dir(bwrap))+"/", paths.Follow(dir)+"/")
	}):
		return api.Errorf(api.Failure, "%s lies in a folder that the agent can write to; take that folder off PATH", bwrap)
	case err == nil:
		err = sandbox.CheckScratch(ctx, bwrap, spec.Dir)
	}
	if err != nil {
		return api.Errorf(api.Failure, "%s cannot honour --workspace-write here, so nothing was started: "+
			"that takes Linux, and bubblewrap 0.11 or later (%v)", a.ID, err)
	}
	return nil
}

// InSandbox returns the command line that starts a session's own process in its sandbox, if it has one.
func InSandbox(spec harness.Spec, argv []string) []string {
	if spec.Sandbox == nil {
		return argv
	}
	return slices.Concat(spec.Sandbox[:2], []string{"--session=" + spec.SessionID}, spec.Sandbox[2:], argv)
}

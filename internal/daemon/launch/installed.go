package launch

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
)

// Harnesses describes every adapter, what is installed for it in this environment, and who gates it with these settings.
func Harnesses(ctx context.Context, c *config.Config, env harness.Env, versions bool) []api.Harness {
	adapters := Adapters(c)
	list := make([]api.Harness, len(adapters))
	var group errgroup.Group
	group.SetLimit(4)
	for i, a := range adapters {
		group.Go(func() error {
			h := Describe(a)
			words, err := command(a, c, env, env.Get("HOME"))
			if a.Kind == harness.KindSandbox {
				words, err = sandboxEngine(c, env)
			}
			h.Installed = err == nil
			if h.Installed {
				h.InstallHint = ""
			}
			if len(words) > 0 {
				h.Path = words[0]
			}
			own := c.Harness[a.ID]
			for _, mode := range h.Modes {
				h.GatedBy[mode] = Gate(a, mode, harness.Spec{
					Command: words, Args: own.Args, Cwd: env.Get("HOME"), Env: env, Scope: own.Scope, Gate: own.Gate,
				})
			}
			// A custom program may not know --version, and would then simply run.
			if versions && len(words) > 0 && a.Binary != "" && !Plain(a) {
				h.Version = version(ctx, words, env)
			}
			list[i] = h
			return nil
		})
	}
	_ = group.Wait() // none fails
	return list
}

func sandboxEngine(c *config.Config, env harness.Env) (words []string, err error) {
	engines := []string{"bwrap"}
	switch {
	case c.Sandbox.Image != "" && c.Sandbox.Engine != "":
		engines = []string{c.Sandbox.Engine}
	case c.Sandbox.Image != "":
		engines = []string{"docker", "podman"}
	}
	for _, engine := range engines {
		var path string
		if path, err = LookPath(engine, env, "/"); err == nil {
			return []string{path}, nil
		}
	}
	return nil, err
}

// Describe says what an adapter offers, whatever is installed.
func Describe(a *harness.Adapter) api.Harness {
	h := api.Harness{
		ID: a.ID, Description: a.Description, InstallHint: a.InstallHint, Verified: a.Verified,
		Transport: harness.PTYStream, Modes: []harness.Mode{harness.Interactive, harness.Headless},
		Capabilities: map[harness.Mode][]harness.Capability{}, GatedBy: map[harness.Mode]harness.Gate{},
	}
	if a.Run != nil {
		h.Transport = a.Run.Transport
	}
	for _, mode := range h.Modes {
		s := Support(a, mode)
		h.Capabilities[mode], h.GatedBy[mode] = append([]harness.Capability{}, s.Capabilities...), s.Gate
	}
	return h
}

func version(ctx context.Context, words []string, env harness.Env) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, words[0], append(slices.Clone(words[1:]), "--version")...)
	cmd.Env, cmd.WaitDelay = clean(env), time.Second
	out, _ := cmd.Output() // no version is shown for a program that gives none
	return string(regexp.MustCompile(`\d+\.\d+[\w.+-]*`).Find(out))
}

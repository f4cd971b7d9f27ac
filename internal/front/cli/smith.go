package cli

import (
	"context"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/internal/agent/runner"
	"construct/internal/agent/smith"
)

func (a *app) smithCommands() []*cobra.Command {
	open := func(_ context.Context, spec harness.Spec, host harness.Host) (harness.Driver, error) {
		return smith.Open(a.dirs, spec, host)
	}
	return []*cobra.Command{a.command("__smith", "Run smith as a session's child", 0, 0,
		func(ctx context.Context, _ []string) error {
			return a.runRunner(ctx, runner.Options{Open: open, Commands: smith.Commands()})
		})}
}

func review(ctx context.Context, env []string, cwd string, r harness.Request) (bool, string, error) {
	return smith.Review(ctx, env, cwd, r)
}

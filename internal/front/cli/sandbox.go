package cli

import (
	"context"

	"github.com/spf13/cobra"

	"construct/harness/catalog"
	"construct/internal/config"
	"construct/internal/sys/sandbox"
)

// sandboxCommands are the two stages of the sandbox harness: one outside, and one inside bubblewrap.
func (a *app) sandboxCommands() []*cobra.Command {
	var request sandbox.Request
	outside := a.command("__sandbox", "", 0, -1, func(_ context.Context, args []string) error {
		c, err := config.Load(a.dirs)
		if err != nil {
			return err
		}
		request.Argv, request.Withheld = args, catalog.AccountVars()
		status, err := sandbox.Run(a.dirs, c.Sandbox, request)
		if err != nil {
			return err
		}
		return exitStatus(status)
	})
	outside.Flags().StringVar(&request.Shell, "shell", "", "")
	outside.Flags().StringVar(&request.Home, "home", "", "")
	outside.Flags().StringArrayVar(&request.AddDirs, "add-dir", nil, "")
	outside.Flags().BoolVar(&request.NoTerminal, "no-terminal", false, "")
	outside.Flags().BoolVar(&request.ReadOnly, "read-only", false, "")

	inside := a.command(sandbox.EnterCommand, "", 1, -1,
		func(_ context.Context, args []string) error { return sandbox.Enter(args) })
	inside.DisableFlagParsing = true
	return []*cobra.Command{outside, inside}
}

package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"construct/harness/catalog"
	"construct/internal/client"
	"construct/internal/config"
	"construct/internal/sys/sandbox"
)

// sandboxCommands are the two stages of a sandbox: one outside, and one inside bubblewrap.
func (a *app) sandboxCommands() []*cobra.Command {
	var request sandbox.Request
	var session string
	outside := a.command("__sandbox", "", 0, -1, func(ctx context.Context, args []string) error {
		c, err := config.Load(a.dirs)
		if err != nil {
			return err
		}
		request.Argv, request.Withheld = args, catalog.AccountVars()
		if session != "" {
			socket := filepath.Join(filepath.Dir(a.dirs.Socket()), session+".s") // no longer than the daemon's own
			request.Serve = func() (string, error) { return socket, client.ServeSandbox(ctx, a.dirs, socket) }
			defer os.Remove(socket)
		}
		status, err := sandbox.Run(a.dirs, c.Sandbox, request)
		if err != nil {
			return err
		}
		return exitStatus(status)
	})
	outside.Flags().StringVar(&request.Shell, "shell", "", "")
	outside.Flags().StringVar(&request.Home, "home", "", "")
	outside.Flags().StringVar(&request.UserHome, "user-home", "", "")
	outside.Flags().StringVar(&session, "session", "", "")
	outside.Flags().StringArrayVar(&request.Kept, "keep", nil, "")
	outside.Flags().StringArrayVar(&request.Scratch, "scratch", nil, "")
	outside.Flags().StringArrayVar(&request.AddDirs, "add-dir", nil, "")
	outside.Flags().BoolVar(&request.NoTerminal, "no-terminal", false, "")
	outside.Flags().BoolVar(&request.ReadOnly, "read-only", false, "")

	inside := a.command(sandbox.EnterCommand, "", 1, -1,
		func(_ context.Context, args []string) error { return sandbox.Enter(args) })
	inside.DisableFlagParsing = true
	return []*cobra.Command{outside, inside}
}

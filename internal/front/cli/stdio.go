package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"construct/internal/client"
	"construct/internal/daemon/hosts"
)

// stdioCommand is what another machine's daemon runs through ssh: it joins the standard streams to the socket.
func (a *app) stdioCommand() *cobra.Command {
	var noStart bool
	cmd := a.command("__stdio", "", 0, 0, func(ctx context.Context, _ []string) error {
		conn, err := client.Socket(ctx, a.dirs)
		if errors.Is(err, client.ErrStopped) && !noStart {
			if err := os.Setenv("PATH", loginPath(ctx)); err != nil {
				return err
			}
			if _, err = client.Connect(ctx, a.dirs); err == nil {
				conn, err = client.Socket(ctx, a.dirs)
			}
		}
		if err != nil {
			return err
		}
		go func() {
			_, _ = io.Copy(conn, os.Stdin)
			_ = conn.Close()
		}()
		_, _ = io.Copy(a.out, io.MultiReader(strings.NewReader(hosts.Greeting), conn)) // either end's closing ends the link
		return nil
	})
	cmd.Flags().BoolVar(&noStart, "no-start", false, "")
	return cmd
}

// loginPath adds to PATH what the user's login files do. ssh runs a command without them, and agents are seldom on the
// bare PATH.
func loginPath(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-ilc", "echo; env")
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output() // the bare PATH will have to do
	for line := range strings.Lines(string(out)) {
		if path, ok := strings.CutPrefix(line, "PATH="); ok {
			return strings.TrimSpace(path) + ":" + os.Getenv("PATH")
		}
	}
	return os.Getenv("PATH")
}

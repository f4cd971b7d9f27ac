package cli

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/sys/paths"
)

// hookTimeout is how long a hook that asks for no decision waits for the daemon.
const hookTimeout = 10 * time.Second

func (a *app) hookCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:                "__hook HARNESS EVENT [COMMAND]",
		Short:              "Tell the daemon of an agent's hook; COMMAND is the user's own, which ours has replaced",
		Hidden:             true,
		DisableFlagParsing: true,
		// Nothing here fails: to an agent, a hook's status of 2 blocks the call and any other is an error on its screen.
		PersistentPreRun: func(*cobra.Command, []string) {},
		Run: func(cmd *cobra.Command, args []string) {
			if len(args) < 2 {
				return
			}
			payload, _ := io.ReadAll(io.LimitReader(os.Stdin, harness.MaxRecord)) // a cut one is not JSON, and is dropped
			var own sync.WaitGroup
			if len(args) > 2 && args[2] != "" {
				own.Go(func() { runReplaced(cmd.Context(), args[2], payload, a.out) })
			}
			reply := callHook(cmd.Context(), args[0], args[1], payload)
			own.Wait()
			_, _ = io.WriteString(a.out, reply)
		},
	}}
}

func runReplaced(ctx context.Context, command string, payload []byte, out io.Writer) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(payload), out, os.Stderr
	_ = cmd.Run() // what it printed is all that the agent wants of it
}

// callHook returns what the hook is to print. It calls again, under the same key, if the daemon restarts.
func callHook(ctx context.Context, id, event string, payload []byte) string {
	dirs, err := paths.FromEnv()
	if err != nil || !json.Valid(payload) {
		return ""
	}
	if a := catalog.Find(id); a == nil || !slices.Contains(a.WaitingHooks, event) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, hookTimeout)
		defer cancel()
	}
	request := api.HookRequest{Harness: id, HookCall: harness.HookCall{Key: rand.Text(), Event: event, Payload: payload}}
	var reply api.Text
	_ = client.Retry(ctx, func() error { // with no reply, the agent goes on as if there were no hook
		c, err := client.Dial(ctx, dirs)
		if err != nil {
			return err
		}
		defer c.Close()
		reply, err = client.Call(ctx, c, api.Hook, request)
		return err
	})
	return reply.Text
}

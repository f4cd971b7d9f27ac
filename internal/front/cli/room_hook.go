package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/daemon/room"
	"construct/internal/sys/paths"
)

// How long `construct hook` waits for its input, and then for the daemon.
const (
	roomHookInputTime = time.Second
	roomHookCallTime  = 2 * time.Second
)

// roomHookCommand always succeeds: to an agent, a hook's status 2 means "block", and any other is an error on its screen.
func (a *app) roomHookCommand() *cobra.Command {
	var req api.RoomHookRequest
	var harnessID string
	var options func() api.JoinRequest
	const summary = "Join an agent outside construct to its room, and nudge it; for its hook settings"
	cmd := a.command("hook", summary, 0, -1, func(ctx context.Context, _ []string) error {
		named := req.Room
		req.JoinRequest = options()
		req.Room, req.Caller = named, room.Self(api.ViaHook)
		req.Caller.Harness, req.Inbox = harnessID, os.Getenv(catalog.Rooms(harnessID).InboxVar)
		if room.ReadHook(&req, orNothing(roomHookInputTime, firstValue)) {
			_, _ = io.WriteString(a.out, orNothing(roomHookCallTime, func() string { return askRooms(ctx, req) }))
		}
		return nil
	})
	cmd.PersistentPreRun = func(*cobra.Command, []string) {}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		notef("hook: %v", err)
		return nil
	})
	cmd.Flags().StringVar(&req.Event, "event", "", "the hook's `event`; by default the one that its input names")
	var ids []string
	for _, a := range catalog.InRooms() {
		ids = append(ids, a.ID)
	}
	last := len(ids) - 1
	cmd.Flags().StringVar(&harnessID, "harness", ids[0], strings.Join(ids[:last], ", ")+" or "+ids[last])
	cmd.Flags().StringVar(&req.Room, "room", "", "join this `room`, and discover no other")
	options = joinFlags(cmd)
	return cmd
}

// askRooms returns what the hook is to print. A refusal goes to standard error alone.
// Only joining starts a daemon, since the options of that hook would otherwise be lost.
func askRooms(ctx context.Context, req api.RoomHookRequest) string {
	dirs, err := paths.FromEnv()
	if err != nil {
		return ""
	}
	dial := client.Dial
	if room.Joins(req.Event) {
		dial = client.Connect
	}
	c, err := dial(ctx, dirs)
	if err != nil {
		return ""
	}
	defer c.Close()
	reply, err := client.Call(ctx, c, api.RoomHook, req)
	if api.CodeOf(err) == api.Invalid {
		notef("hook: %v", err)
	}
	return reply.Text
}

// firstValue returns the first JSON value of standard input, which may be neither JSON nor ever closed.
func firstValue() (value json.RawMessage) {
	input := transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop))
	_ = json.NewDecoder(io.LimitReader(input, harness.MaxRecord)).Decode(&value) // garbage counts as nothing
	return value
}

// orNothing returns what get does, or nothing once the limit has passed.
func orNothing[T any](limit time.Duration, get func() T) (value T) {
	got := make(chan T, 1)
	go func() { got <- get() }()
	select {
	case value = <-got:
	case <-time.After(limit):
	}
	return value
}

package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/daemon/room"
)

// roomCLI is what the room commands share.
type roomCLI struct {
	*app
	room, as string
	asJSON   bool
}

func (a *app) roomCommands() []*cobra.Command {
	r := &roomCLI{app: a}
	cmd := &cobra.Command{Use: "room", Short: "Message the agents in this codebase, and claim files"}
	cmd.PersistentFlags().StringVar(&r.room, "room", "", "this `room`, and not those of the current folder")
	cmd.PersistentFlags().StringVar(&r.as, "as", "", "act as the member with this `name`, which outlives this shell")
	cmd.PersistentFlags().BoolVar(&r.asJSON, "json", false, "print JSON")
	cmd.AddCommand(r.joinCommand(), r.leaveCommand(), r.whoCommand(), r.watchCommand())
	cmd.AddCommand(r.messageCommands()...)
	cmd.AddCommand(r.leaseCommands()...)
	cmd.AddCommand(r.capCommand(), a.command("path", "Print the folder where rooms are stored", 0, 0,
		func(context.Context, []string) error {
			return r.printOutcome(r.asJSON, room.Dir(a.dirs), room.Dir(a.dirs), nil)
		}))
	return []*cobra.Command{cmd, a.roomHookCommand()}
}

func (r *roomCLI) request() api.RoomRequest {
	caller := room.Self(api.ViaCommand)
	caller.As = r.as
	return api.RoomRequest{Caller: caller, Room: r.room}
}

// joinFlags adds the options that `room join` and `hook` share, and returns how to read them.
func joinFlags(cmd *cobra.Command) func() api.JoinRequest {
	var req api.JoinRequest
	var autonomy int
	cmd.Flags().StringVar(&req.Label, "label", "", "the `name` that others address it by")
	cmd.Flags().StringSliceVar(&req.Tags, "tag", nil, "a `tag`, for messages to tag:T; may be repeated")
	cmd.Flags().StringSliceVar(&req.Also, "also", nil, "join this `room` too; may be repeated")
	cmd.Flags().IntVar(&autonomy, "autonomy", 0, "0 nudge, 1 also hold the end of a turn, 2 also wake")
	return func() api.JoinRequest {
		if cmd.Flags().Changed("autonomy") {
			req.Autonomy = &autonomy
		}
		return req
	}
}

func (r *roomCLI) joinCommand() *cobra.Command {
	var options func() api.JoinRequest
	cmd := r.command("join", "Become a member; prints its id", 0, 0, func(ctx context.Context, _ []string) error {
		req := options()
		req.RoomRequest = r.request()
		member, err := callRetrying(ctx, r.app, api.JoinRoom, req)
		return r.printOutcome(r.asJSON, member, member.ID, err)
	})
	options = joinFlags(cmd)
	return cmd
}

func (r *roomCLI) leaveCommand() *cobra.Command {
	return r.command("leave", "Leave, and release every lease", 0, 0, func(ctx context.Context, _ []string) error {
		_, err := callRetrying(ctx, r.app, api.LeaveRoom, r.request())
		return err
	})
}

func (r *roomCLI) capCommand() *cobra.Command {
	return r.command("cap [0|1|2]", "Show or set the most autonomy that any member has in the room", 0, 1,
		func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				rooms, err := callRetrying(ctx, r.app, api.ListRooms, api.WhoRequest{RoomRequest: r.request()})
				if err != nil {
					return err
				}
				return r.printOutcome(r.asJSON, rooms[0], strconv.Itoa(rooms[0].Cap), nil)
			}
			level, err := strconv.Atoi(args[0])
			if err != nil {
				return api.Errorf(api.Invalid, "the cap is 0, 1 or 2, not %q", args[0])
			}
			capped, err := callRetrying(ctx, r.app, api.SetRoomCap, api.CapRequest{RoomRequest: r.request(), Cap: level})
			return r.printOutcome(r.asJSON, capped, "", err)
		})
}

func (r *roomCLI) whoCommand() *cobra.Command {
	var all bool
	cmd := r.command("who", "Show the members, their unread counts and their leases", 0, 0,
		func(ctx context.Context, _ []string) error {
			return r.show(ctx, api.WhoRequest{RoomRequest: r.request(), All: all})
		})
	cmd.Flags().BoolVar(&all, "all", false, "every room that has a member")
	return cmd
}

func (r *roomCLI) show(ctx context.Context, req api.WhoRequest) error {
	rooms, err := callRetrying(ctx, r.app, api.ListRooms, req)
	switch {
	case err != nil:
		return err
	case r.asJSON:
		return r.printJSON(rooms)
	}
	return r.printRooms(rooms)
}

func (r *roomCLI) watchCommand() *cobra.Command {
	const messages = 8
	var all, once bool
	cmd := r.command("watch", "Show members, leases and the latest messages, again on each change", 0, 0,
		func(ctx context.Context, _ []string) error {
			req := api.WhoRequest{RoomRequest: r.request(), All: all, Messages: messages}
			if once {
				return r.show(ctx, req)
			}
			c, err := r.connect(ctx)
			if err != nil {
				return err
			}
			return client.Retry(ctx, func() error { return client.Follow(ctx, c, api.WatchRooms, req, r.redraw) })
		})
	cmd.Flags().BoolVar(&all, "all", false, "every room that has a member")
	cmd.Flags().BoolVar(&once, "once", false, "show them once and exit")
	return cmd
}

func (r *roomCLI) redraw(rooms []api.Room) error {
	if r.asJSON {
		return r.printLine(rooms)
	}
	between := "\n"
	if isTerminal(os.Stdout) {
		between = "\x1b[H\x1b[2J"
	}
	if _, err := fmt.Fprint(r.out, between); err != nil {
		return err
	}
	return r.printRooms(rooms)
}

func (r *roomCLI) printRooms(rooms []api.Room) error {
	if len(rooms) == 0 {
		notef("no room has a member")
	}
	var tables [][][]string
	for _, room := range rooms {
		heading := room.Name + when(room.Cap < api.MaxAutonomy, fmt.Sprintf(", autonomy capped at %d", room.Cap)) +
			when(len(room.Members) == 0, " has no members")
		tables = append(tables, [][]string{{heading}},
			table(room.Members, []string{"MEMBER", "LABEL", "HARNESS", "TAGS", "AUTONOMY", "UNREAD", "SEEN"}, memberRow),
			table(room.Leases, leaseHeader(), leaseRow),
			table(room.Messages, []string{"MESSAGE", "AGE", "FROM", "TO", "TEXT"}, messageRow))
	}
	for i, rows := range tables {
		if i > 0 && len(rows) > 0 {
			rows = append([][]string{{}}, rows...)
		}
		if err := r.printTable(rows); err != nil {
			return err
		}
	}
	return nil
}

// table returns the rows for some items; none, not even a header, if there are none.
func table[T any](items []T, header []string, row func(T) []string) (rows [][]string) {
	for _, item := range items {
		if rows == nil {
			rows = [][]string{header}
		}
		rows = append(rows, row(item))
	}
	return rows
}

func memberRow(m api.Member) []string {
	return []string{m.ID, m.Label + when(m.You, " (you)"), m.Harness, strings.Join(m.Tags, ","), strconv.Itoa(m.Autonomy),
		strconv.Itoa(m.Unread), age(m.SeenAt)}
}

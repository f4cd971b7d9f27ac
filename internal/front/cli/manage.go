package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"construct/internal/api"
)

// act declares a command that runs one operation on the session in its first argument, and prints nothing.
func act[In, Out any](
	a *app, use, short string, op api.Op[In, Out], request func(t api.Target, rest []string) In,
) *cobra.Command {
	most := len(strings.Fields(use)) - 1
	return a.command(use, short, most-strings.Count(use, "["), most, func(ctx context.Context, args []string) error {
		_, err := call(ctx, a, op, request(target(args[0]), args[1:]))
		return err
	})
}

func (a *app) manageCommands() []*cobra.Command {
	stop := func(use, short string, kill bool) *cobra.Command {
		var tree bool
		cmd := act(a, use, short, api.StopSession, func(t api.Target, _ []string) api.StopRequest {
			return api.StopRequest{Target: t, Kill: kill, Tree: tree}
		})
		cmd.Flags().BoolVar(&tree, "tree", false, "also end the sessions that it started, and theirs")
		return cmd
	}
	edit := func(req api.EditRequest) func(api.Target, []string) api.EditRequest {
		return func(t api.Target, _ []string) api.EditRequest {
			req.Target = t
			return req
		}
	}
	var force bool
	remove := a.command("delete SESSION", api.DeleteSession.Summary, 1, 1, func(ctx context.Context, args []string) error {
		deleted, err := call(ctx, a, api.DeleteSession, api.DeleteRequest{Target: target(args[0]), Force: force})
		if deleted.Saved != "" {
			notef("%s", deleted.Saved)
		}
		return err
	})
	remove.Flags().BoolVar(&force, "force", false, "even if work in its worktree would be lost")

	return []*cobra.Command{
		stop("stop SESSION", "End a session's processes politely; its record stays", false),
		stop("kill SESSION", "End a session's processes at once; its record stays", true),
		act(a, "restart SESSION", "Start a session again; an agent resumes its conversation", api.RestartSession,
			func(t api.Target, _ []string) api.RestartRequest {
				return api.RestartRequest{Target: t, Inherit: os.Environ()}
			}),
		a.command("fork SESSION", "Start a session on a copy of a conversation, and print its id", 1, 1,
			func(ctx context.Context, args []string) error {
				s, err := call(ctx, a, api.ForkSession, api.RestartRequest{Target: target(args[0]), Inherit: os.Environ()})
				if err != nil {
					return err
				}
				return a.printText(s.ID)
			}),
		a.handOffCommand(),
		act(a, "sleep SESSION", "End an idle agent's process; a key or a prompt wakes it", api.Sleep,
			func(t api.Target, _ []string) api.Target { return t }),
		act(a, "archive SESSION", "Stop a session and hide it, keeping everything", api.EditSession,
			edit(api.EditRequest{Archived: new(true)})),
		act(a, "unarchive SESSION", "Show an archived session again", api.EditSession,
			edit(api.EditRequest{Archived: new(false)})),
		remove, a.pruneCommand(),
		act(a, "rename SESSION TITLE", "Give a session a title", api.EditSession,
			func(t api.Target, rest []string) api.EditRequest {
				return api.EditRequest{Target: t, Title: &rest[0]}
			}),
		act(a, "pin SESSION", "Keep a session at the top of the list", api.EditSession, edit(api.EditRequest{Pinned: new(true)})),
		act(a, "unpin SESSION", "Put a pinned session back in its place", api.EditSession,
			edit(api.EditRequest{Pinned: new(false)})),
		act(a, "group SESSION [NAME]", "Put a session in a group, or in none", api.EditSession,
			func(t api.Target, rest []string) api.EditRequest {
				return api.EditRequest{Target: t, Group: new(strings.Join(rest, ""))}
			}),
		a.command("move SESSION up|down", "Move a session one place in the list", 2, 2,
			func(ctx context.Context, args []string) error {
				if args[1] != "up" && args[1] != "down" {
					return api.Errorf(api.Invalid, "a session moves up or down, not %q", args[1])
				}
				_, err := call(ctx, a, api.MoveSession, api.MoveRequest{Target: target(args[0]), Up: args[1] == "up"})
				return err
			}),
	}
}

func (a *app) pruneCommand() *cobra.Command {
	var req api.PruneRequest
	var asJSON bool
	cmd := a.command("prune", "Delete archived sessions, apart from pinned ones, and print their ids", 0, 0,
		func(ctx context.Context, _ []string) error {
			pruned, err := call(ctx, a, api.PruneSessions, req)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(pruned)
			}
			for _, why := range pruned.Kept {
				notef("kept %s", why)
			}
			for _, how := range pruned.Saved {
				notef("%s", how)
			}
			return a.printText(strings.Join(pruned.Deleted, "\n"))
		})
	durationFlag(cmd, &req.OlderThan, "older-than", "only those that ended at least this long ago")
	return jsonFlag(cmd, &asJSON)
}

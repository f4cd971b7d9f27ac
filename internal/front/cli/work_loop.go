package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"construct/internal/api"
	"construct/term"
)

func (a *app) loopCommand() *cobra.Command {
	var asJSON bool
	list := a.command("list [SESSION]", "List loops", 0, 1, func(ctx context.Context, args []string) error {
		loops, err := callRetrying(ctx, a, api.ListLoops, target(strings.Join(args, "")))
		if err != nil {
			return err
		}
		return printList(a, asJSON, loops, "there are no loops", []string{"ID", "SESSION", "EVERY", "RUNS", "NEXT", "PROMPT"},
			func(l api.Loop) []string {
				next := "when it is free"
				if time.Until(l.NextAt) > 0 {
					next = "in " + timeLeft(l.NextAt)
				}
				runs := fmt.Sprint(l.Runs) + when(l.Count > 0, fmt.Sprint("/", l.Count))
				return []string{l.ID, l.Session, time.Duration(l.Every).String(), runs, next, term.Truncate(term.Visible(l.Prompt), 60)}
			})
	})
	remove := a.command("remove ID", "Remove a loop", 1, 1, func(ctx context.Context, args []string) error {
		_, err := call(ctx, a, api.RemoveLoop, api.LoopRequest{ID: args[0]})
		return err
	})
	create := a.loopEditor("create SESSION PROMPT|-", "Send a session a prompt again and again; prints the loop's id", 2,
		api.CreateLoop)
	_ = create.MarkFlagRequired("every") // the flag exists
	update := a.loopEditor("update ID [PROMPT|-]", "Change a loop's prompt, interval or count", 1, api.UpdateLoop)
	cmd := &cobra.Command{Use: "loop", Short: "Recurring prompts"}
	cmd.AddCommand(create, jsonFlag(list, &asJSON), update, remove)
	return cmd
}

// loopEditor declares a command whose first argument names the session to create a loop on, or the loop to update.
func (a *app) loopEditor(use, short string, least int, op api.Op[api.LoopRequest, api.Loop]) (cmd *cobra.Command) {
	var req api.LoopRequest
	var count int
	var asJSON bool
	cmd = a.command(use, short, least, 2, func(ctx context.Context, args []string) (err error) {
		req.ID = args[0]
		if op == api.CreateLoop {
			req.ID, req.Session = "", args[0]
		}
		if cmd.Flags().Changed("count") {
			req.Count = &count
		}
		if cmd.Flags().Changed("every") {
			req.Every = max(req.Every, 1) // zero would mean that it was not given
		}
		if req.Prompt, err = readArg(strings.Join(args[1:], ""), api.MaxLoopPrompt); err != nil {
			return err
		}
		l, err := call(ctx, a, op, req)
		return a.printOutcome(asJSON, l, when(op == api.CreateLoop, l.ID), err)
	})
	durationFlag(cmd, &req.Every, "every", "the interval")
	cmd.Flags().IntVar(&count, "count", 0, "stop after `N` runs; 0 for never")
	return jsonFlag(cmd, &asJSON)
}

// printOutcome prints a reply as JSON or in words, unless there was an error.
func (a *app) printOutcome(asJSON bool, reply any, words string, err error) error {
	switch {
	case err != nil:
		return err
	case asJSON:
		return a.printJSON(reply)
	}
	return a.printText(words)
}

func timeLeft(until time.Time) string { return max(time.Until(until), 0).Round(time.Second).String() }

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/internal/api"
)

func (a *app) reviewCommands() []*cobra.Command {
	return append([]*cobra.Command{a.diffCommand(), a.reviewCommand(), a.undoCommand(), a.redoCommand()},
		a.landingCommands()...)
}

func (a *app) reviewCommand() *cobra.Command {
	review := &cobra.Command{Use: "review", Short: "Comment on a session's work, and send the comments to its agent"}
	change := func(verb, short string, change api.CommentChange) *cobra.Command {
		return a.command(verb+" SESSION ID…", short, 2, -1, func(ctx context.Context, args []string) error {
			for _, id := range args[1:] {
				change.Target, change.Comment = target(args[0]), id
				if _, err := call(ctx, a, api.ChangeComment, change); err != nil {
					return err
				}
			}
			return nil
		})
	}
	review.AddCommand(
		a.commentCommand(), a.listCommentsCommand(),
		a.command("send SESSION", "Send the open comments to the agent as one prompt", 1, 1,
			func(ctx context.Context, args []string) error {
				return a.hand(ctx, api.SendComments, args[0])
			}),
		change("resolve", "Mark comments as dealt with", api.CommentChange{State: api.CommentResolved}),
		change("keep", "Keep a reviewing agent's comments, or reopen others", api.CommentChange{State: api.CommentOpen}),
		change("drop", "Delete comments", api.CommentChange{Drop: true}),
		a.command("edit SESSION ID TEXT", "Replace a comment's text", 3, 3, func(ctx context.Context, args []string) error {
			text, err := textArg(args[2])
			if err == nil && text == "" {
				err = api.Errorf(api.Invalid, "the comment is empty")
			}
			if err == nil {
				_, err = call(ctx, a, api.ChangeComment, api.CommentChange{Target: target(args[0]), Comment: args[1], Text: text})
			}
			return err
		}),
		a.command("done SESSION", "Mark the work so far as reviewed", 1, 1, func(ctx context.Context, args []string) error {
			_, err := call(ctx, a, api.MarkReviewed, api.ReviewedRequest{Target: target(args[0])})
			return err
		}),
		a.turnsCommand(), a.askReviewCommand(),
	)
	return review
}

// hand runs an operation that gives a session's agent a prompt.
func (a *app) hand(ctx context.Context, op api.Op[api.HandRequest, api.Sent], session string) error {
	sent, err := call(ctx, a, op, api.HandRequest{Target: target(session), Inherit: os.Environ()})
	if err == nil && sent.Held != "" {
		notef("the prompt waits, because %s", sent.Held)
	}
	return err
}

func (a *app) commentCommand() *cobra.Command {
	var req api.CommentRequest
	const use = "comment SESSION FILE[:LINE[-LINE]] TEXT"
	cmd := a.command(use, "Comment on lines or on a file, and print the comment's id", 3, 3,
		func(ctx context.Context, args []string) (err error) {
			req.Target, req.Path = target(args[0]), args[1]
			if m := regexp.MustCompile(`^(.+):(\d+)(?:-(\d+))?$`).FindStringSubmatch(args[1]); m != nil {
				req.Path = m[1]
				req.EndLine, _ = strconv.Atoi(m[3]) // 0 if there is none
				if req.Line, err = strconv.Atoi(m[2]); err != nil || req.Line < 1 || m[3] != "" && req.EndLine < req.Line {
					return api.Errorf(api.Invalid, "%q names no lines; write it like main.go:12 or main.go:12-20", args[1])
				}
			}
			if req.Text, err = textArg(args[2]); err != nil {
				return err
			}
			c, err := call(ctx, a, api.AddComment, req)
			if err != nil {
				return err
			}
			return a.printText(c.ID)
		})
	cmd.Long = "Comment on lines or on a file, and print the comment's id.\n" +
		"FILE is as the diff names it. TEXT may be - for standard input."
	cmd.Flags().BoolVar(&req.Old, "old", false, "the lines are removed ones, numbered as at the branch point")
	return cmd
}

func (a *app) listCommentsCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(a.command("list SESSION", "List the comments, each where its text is now", 1, 1,
		func(ctx context.Context, args []string) error {
			comments, err := callRetrying(ctx, a, api.ListComments, api.CommentsRequest{Target: target(args[0])})
			if err != nil {
				return err
			}
			return printList(a, asJSON, comments, "no comments", []string{"ID", "STATE", "ROUND", "PLACE", "TEXT"},
				func(c api.Comment) []string {
					state := string(c.State) + when(c.Outdated, ", changed")
					return []string{c.ID, state, fmt.Sprint(c.Round), c.Place() + when(c.Old, " (old)"),
						strings.Join(strings.Fields(c.Text), " ")}
				})
		}), &asJSON)
}

func (a *app) turnsCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(a.command("turns SESSION", "List the turns and what each changed", 1, 1,
		func(ctx context.Context, args []string) error {
			turns, err := callRetrying(ctx, a, api.ListTurns, target(args[0]))
			if err != nil {
				return err
			}
			header := []string{"TURN", "AGE", "FILES", "ADDED", "REMOVED", "STATE"}
			return printList(a, asJSON, turns, "no turn has been recorded", header, func(t api.TurnChanges) []string {
				return []string{
					fmt.Sprint(t.Turn), age(t.Started), fmt.Sprint(t.Files), fmt.Sprint("+", t.Added), fmt.Sprint("-", t.Removed),
					when(t.Running, "running") + when(t.Undone, "undone"),
				}
			})
		}), &asJSON)
}

func (a *app) askReviewCommand() *cobra.Command {
	var req api.AskReviewRequest
	var wait bool
	cmd := a.command("ask SESSION HARNESS", "Start a read-only agent that comments on the work, and print its id", 2, 2,
		func(ctx context.Context, args []string) error {
			req.Target, req.Harness, req.Inherit = target(args[0]), args[1], os.Environ()
			reviewer, err := call(ctx, a, api.AskReview, req)
			if err != nil {
				return err
			}
			if err := a.printText(reviewer.ID); err != nil || !wait {
				return err
			}
			result, err := callRetrying(ctx, a, api.GetResult, api.ResultRequest{Target: target(reviewer.ID), Turn: 1})
			if err == nil && result.Status != harness.Completed {
				err = fmt.Errorf("the review ended as %s %s", result.Status, result.Error)
			} else if err == nil && result.Text != "" {
				notef("the reviewer says: %s", result.Text)
			}
			return err
		})
	cmd.Flags().StringVar(&req.Model, "model", "", "the reviewer's `model`")
	cmd.Flags().StringVar(&req.Focus, "focus", "", "`text` that says what to look for")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the review has ended")
	return cmd
}

func (a *app) undoCommand() *cobra.Command {
	var req api.UndoRequest
	cmd := a.command("undo SESSION", "Restore the files to how they were before the last turn that changed any", 1, 1,
		func(ctx context.Context, args []string) error {
			req.Target = target(args[0])
			return a.printRestored(call(ctx, a, api.Undo, req))
		})
	cmd.Flags().Var((*turnFlag)(&req.Turn), "turn", "restore them to before this turn, which also undoes the later ones")
	return cmd
}

func (a *app) redoCommand() *cobra.Command {
	return a.command("redo SESSION", "Take back the last undo or revert", 1, 1,
		func(ctx context.Context, args []string) error {
			return a.printRestored(call(ctx, a, api.Redo, target(args[0])))
		})
}

func (a *app) printRestored(done api.Restored, err error) error {
	if err != nil {
		return err
	}
	return a.printText(strings.Join(append([]string{done.Text}, done.Files...), "\n  "))
}

// turnFlag is a turn's number, which is never 0.
type turnFlag int

func (t *turnFlag) Type() string   { return "N" }
func (t *turnFlag) String() string { return "" }
func (t *turnFlag) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("turns are numbered from 1")
	}
	*t = turnFlag(n)
	return nil
}

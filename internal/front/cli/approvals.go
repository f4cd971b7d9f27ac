package cli

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/internal/api"
)

func (a *app) approvalCommands() []*cobra.Command {
	var asJSON bool
	list := a.command("approvals", "List the approvals that wait, oldest first", 0, 0, func(ctx context.Context, _ []string) error {
		queue, err := callRetrying(ctx, a, api.ListApprovals, api.None{})
		if err != nil {
			return err
		}
		return printList(a, asJSON, queue, "no approval is waiting", []string{"ID", "SESSION", "FOR", "TOOL", "REQUEST"}, func(p api.Approval) []string {
			return []string{p.ID, p.Session, age(p.CreatedAt), p.Tool, p.Summary + when(p.InPane, " (answer it in its pane)")}
		})
	})

	var answer api.AnswerRequest
	decide := func(approve bool) func(context.Context, []string) error {
		return func(ctx context.Context, args []string) error {
			answer.ID, answer.Approve = args[0], approve
			_, err := call(ctx, a, api.Answer, answer)
			return err
		}
	}
	approve := a.command("approve ID", "Approve a request", 1, 1, decide(true))
	approve.Flags().BoolVar(&answer.Always, "always", false, "allow this exact call in its session from now on")
	deny := a.command("deny ID", "Deny a request", 1, 1, decide(false))
	deny.Flags().StringVar(&answer.Reason, "reason", "", "`text` to tell the agent")

	mode := a.command("approval-mode SESSION manual|auto-review|always-approve", "Say who answers a session's approvals", 2, 2,
		func(ctx context.Context, args []string) error {
			_, err := callRetrying(ctx, a, api.SetApprovalMode, api.ApprovalModeRequest{Target: target(args[0]), Mode: api.ApprovalMode(args[1])})
			return err
		})
	return []*cobra.Command{jsonFlag(list, &asJSON), approve, deny, mode, a.askCommand()}
}

func (a *app) askCommand() *cobra.Command {
	var limit api.Duration
	cmd := a.command("ask TEXT", "Raise an approval from a script: status 0 if approved, 1 if denied", 1, 1, func(ctx context.Context, args []string) error {
		text, err := textArg(args[0])
		if err != nil {
			return err
		}
		if text == "" {
			return api.Errorf(api.Invalid, "say what is to be approved")
		}
		return within(ctx, limit, func(ctx context.Context) error {
			d, err := callRetrying(ctx, a, api.Ask, api.AskRequest{Request: harness.Request{Key: rand.Text(), Tool: "ask", Summary: text}})
			if err != nil || d.Allowed() {
				return err
			}
			return errors.New(string(d.Verdict) + when(d.Reason != "", ": "+d.Reason))
		})
	})
	durationFlag(cmd, &limit, "timeout", "withdraw the request after this long")
	return cmd
}

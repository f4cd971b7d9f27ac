package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/internal/api"
)

func (a *app) approvalCommands() []*cobra.Command {
	var asJSON bool
	list := a.command("approvals", "List the approvals that wait, oldest first", 0, 0,
		func(ctx context.Context, _ []string) error {
			queue, err := callRetrying(ctx, a, api.ListApprovals, api.None{})
			if err != nil {
				return err
			}
			return printList(a, asJSON, queue, "no approval is waiting", []string{"ID", "SESSION", "FOR", "TOOL", "REQUEST"},
				func(p api.Approval) []string {
					return []string{p.ID, p.Session, age(p.CreatedAt), p.Tool, summarize(p)}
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
	approve := a.command("approve ID", "Approve a request, or accept a plan", 1, 1, decide(true))
	approve.Flags().BoolVar(&answer.Always, "always", false, "allow this exact call in its session from now on")
	approve.Flags().StringVar(&answer.Accept, "accept", "", "accept a plan in this `way`, by its label or number")
	deny := a.command("deny ID", "Deny a request, or send a plan back", 1, 1, decide(false))
	deny.Flags().StringVar(&answer.Reason, "reason", "", "`text` to tell the agent")

	mode := a.command("approval-mode SESSION manual|auto-review|always-approve", "Say who answers a session's approvals", 2, 2,
		func(ctx context.Context, args []string) error {
			_, err := callRetrying(ctx, a, api.SetApprovalMode,
				api.ApprovalModeRequest{Target: target(args[0]), Mode: api.ApprovalMode(args[1])})
			return err
		})
	return []*cobra.Command{
		a.inboxCommand(), jsonFlag(list, &asJSON), approve, deny, a.answerCommand(), mode, a.rulesCommand(), a.askCommand(),
	}
}

// summarize words a request in one line, with a question's options.
func summarize(p api.Approval) string {
	if p.InPane || len(p.Questions) == 0 {
		return p.Summary + when(p.InPane, " (answer it in its pane)")
	}
	var parts []string
	for _, q := range p.Questions {
		parts = append(parts, q.Text)
		for i, o := range q.Options {
			parts = append(parts, fmt.Sprintf("[%d %s]", i+1, o.Label))
		}
	}
	return strings.Join(parts, " ")
}

func (a *app) answerCommand() *cobra.Command {
	cmd := a.command("answer ID ANSWER…", "Answer an agent's questions", 2, -1,
		func(ctx context.Context, args []string) error {
			_, err := call(ctx, a, api.Reply, api.ReplyRequest{ID: args[0], Answers: args[1:]})
			return err
		})
	cmd.Long = `Answer an agent's questions. Give one ANSWER for each: an option's label or number, several joined by
commas, or free text. "construct inbox ID" shows the questions, and "construct deny ID" declines to answer.`
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func (a *app) askCommand() *cobra.Command {
	var limit api.Duration
	var labels []string
	var free, multiple bool
	cmd := a.command("ask TEXT", "Ask the user from a script: status 0 if approved or answered, 1 if denied", 1, 1, nil)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		text, err := textArg(args[0])
		switch {
		case err != nil:
			return err
		case text == "":
			return api.Errorf(api.Invalid, "say what is to be approved")
		case slices.Contains(labels, "") || multiple && len(labels) < 2:
			return api.Errorf(api.Invalid, "an option cannot be empty, and --multiple needs at least two")
		}
		request := harness.Request{Key: rand.Text(), Tool: "ask", Summary: text}
		if free || len(labels) > 0 {
			q := harness.Question{Text: text, Multiple: multiple, Closed: !free}
			for _, label := range labels {
				q.Options = append(q.Options, harness.Option{Label: label})
			}
			request.Kind, request.Questions = harness.QuestionRequest, []harness.Question{q}
		}
		return within(cmd.Context(), limit, func(ctx context.Context) error {
			d, err := callRetrying(ctx, a, api.Ask, api.AskRequest{Request: request})
			switch {
			case err != nil:
				return err
			case !d.Allowed():
				return errors.New(string(d.Verdict) + when(d.Reason != "", ": "+d.Reason) + when(d.Rule != "", " by "+d.Rule))
			case len(d.Answers) > 0:
				return a.printText(cmp.Or(d.Answers[0].Text, strings.Join(d.Answers[0].Labels, "\n")))
			}
			return nil
		})
	}
	cmd.Flags().StringArrayVar(&labels, "option", nil, "offer this `choice`, and print the one that is made; may be repeated")
	cmd.Flags().BoolVar(&multiple, "multiple", false, "let several options be chosen, and print one to a line")
	cmd.Flags().BoolVar(&free, "text", false, "ask for free text, and print it")
	durationFlag(cmd, &limit, "timeout", "withdraw the request after this long")
	return cmd
}

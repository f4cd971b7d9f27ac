package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
)

func (a *app) talkCommands() []*cobra.Command {
	keys := a.command("keys SESSION KEY…", "Press keys, by tmux's names; any other word is typed as it is", 2, -1,
		func(ctx context.Context, args []string) error {
			_, err := call(ctx, a, api.SendKeys, api.KeysRequest{Target: target(args[0]), Keys: args[1:]})
			return err
		})
	keys.Flags().SetInterspersed(false)
	return []*cobra.Command{
		a.sendCommand(), keys, a.waitCommand(),
		a.command("interrupt SESSION", "End the current turn or command; the session lives on", 1, 1,
			func(ctx context.Context, args []string) error {
				_, err := call(ctx, a, api.Interrupt, target(args[0]))
				return err
			}),
	}
}

func (a *app) sendCommand() *cobra.Command {
	var req api.SendRequest
	var wait, asJSON bool
	var limit api.Duration
	cmd := a.command("send SESSION TEXT|-", "Submit a prompt to an agent, or a line to a shell", 2, 2,
		func(ctx context.Context, args []string) (err error) {
			req.Session, req.Inherit = args[0], os.Environ()
			if req.Text, err = textArg(args[1]); err != nil {
				return err
			}
			return a.waitFor(ctx, req.Session, limit, func(ctx context.Context) error {
				sent, err := call(ctx, a, api.Send, req)
				if err == nil && sent.Held != "" {
					notef("the prompt is held, because %s; it will be typed as soon as that is safe", sent.Held)
				}
				switch {
				case err != nil:
					return err
				case wait:
					return a.awaitAnswer(ctx, sent, asJSON)
				case asJSON:
					return a.printJSON(sent)
				}
				return nil
			})
		})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the turn or the command to end, and print its answer or output")
	cmd.Flags().BoolVar(&req.Queue, "queue", false, "if the session is blocked, hold the text until it is not")
	durationFlag(cmd, &limit, "timeout", "give up waiting after this long")
	return jsonFlag(cmd, &asJSON)
}

func (a *app) awaitAnswer(ctx context.Context, sent api.Sent, asJSON bool) error {
	req := api.ResultRequest{Target: target(sent.Session), Ticket: cmp.Or(sent.Ticket, sent.LineTicket), Turn: sent.Turn}
	if req.Ticket == "" { // a daemon of an older release says only when a line's command has ended
		ends := []harness.State{harness.Idle, harness.Done, harness.Errored}
		_, err := callRetrying(ctx, a, api.Wait, api.WaitRequest{Target: req.Target, For: ends})
		return err
	}
	return a.showResult(ctx, req, asJSON)
}

// printResult prints a turn's answer, and fails unless the turn completed.
func (a *app) printResult(res api.Result, asJSON bool) (err error) {
	if asJSON {
		err = a.printJSON(res)
	} else {
		err = a.printText(res.Text)
	}
	if err != nil || res.Status == harness.Completed || !res.Status.Over() {
		return err
	}
	code := api.Failure
	if res.TimedOut {
		code = api.TimedOut
	}
	return api.Errorf(code, "turn %d of session %s %s", res.Turn, res.RunID,
		cmp.Or(when(res.Error != "", "failed: "+res.Error), "was "+string(res.Status)))
}

func (a *app) waitCommand() *cobra.Command {
	var req api.WaitRequest
	var states []string
	var limit api.Duration
	var asJSON, first, all bool
	cmd := a.command("wait SESSION…", "Wait for a state or some output, and print the state", 1, -1,
		func(ctx context.Context, args []string) error {
			req.Session = args[0]
			for _, state := range states {
				req.For = append(req.For, harness.State(state))
			}
			if len(args) > 1 || first || all {
				return within(ctx, limit, func(ctx context.Context) error { return a.waitSeveral(ctx, args, req, first, asJSON) })
			}
			return a.waitFor(ctx, req.Session, limit, func(ctx context.Context) error {
				s, err := callRetrying(ctx, a, api.Wait, req)
				switch {
				case err != nil:
					return err
				case asJSON:
					return a.printJSON(s)
				}
				return a.printText(string(s.State))
			})
		})
	cmd.Flags().StringSliceVar(&states, "for", nil, "the `states` to wait for; by default blocked, idle, done or errored")
	cmd.Flags().StringVar(&req.Text, "text", "", "wait for output that matches this `regexp`")
	cmd.Flags().BoolVar(&first, "any", false, "return when the first of the sessions is as asked")
	cmd.Flags().BoolVar(&all, "all", false, "return when each of them has been; the default")
	cmd.MarkFlagsMutuallyExclusive("any", "all")
	durationFlag(cmd, &limit, "timeout", "give up after this long")
	cmd.Long = `Wait for a state or some output, and print the state.
With several sessions, --any or --all, it prints the id and the state of each that got there; --json prints an array.`
	return jsonFlag(cmd, &asJSON)
}

// waitSeveral prints the sessions that got there, also if others did not.
func (a *app) waitSeveral(ctx context.Context, refs []string, req api.WaitRequest, first, asJSON bool) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	ready, err := client.WaitSeveral(ctx, c, refs, req, first)
	if asJSON {
		return errors.Join(err, a.printJSON(append([]api.Session{}, ready...)))
	}
	var lines []string
	for _, s := range ready {
		lines = append(lines, s.ID+" "+string(s.State))
	}
	return errors.Join(err, a.printText(strings.Join(lines, "\n")))
}

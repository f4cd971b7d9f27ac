package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/agent/runner"
	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
)

func (a *app) runCommands() []*cobra.Command {
	return []*cobra.Command{a.runCommand(), a.resultCommand(),
		a.command("__run", "Hold a headless session's conversation", 0, 0, a.runHarness)}
}

func (a *app) runCommand() *cobra.Command {
	var o createFlags
	var asJSON, stream, detach bool
	cmd := a.command("run [OPTIONS] HARNESS PROMPT|- [-- ARGS…]", "Run one headless turn and print its answer", 1, -1, nil)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		own, args := words, []string(nil)
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			own, args = words[:dash], words[dash:]
		}
		if len(own) == 0 || len(own) > 2 {
			return api.Errorf(api.Invalid, "usage: %s; quote the prompt, and put the harness's own arguments after --",
				cmd.UseLine())
		}
		req, err := o.request(own[0], args)
		if err == nil && len(own) == 2 {
			req.Prompt, err = textArg(own[1])
		}
		if err == nil {
			err = a.checkEnforced(cmd.Context(), req)
		}
		if err != nil {
			return err
		}
		stopShowing := a.showSetup(cmd.Context(), &req)
		run := api.RunRequest{CreateRequest: req, Key: rand.Text(), Detach: true}
		started, err := callRetrying(cmd.Context(), a, api.Run, run)
		stopShowing()
		switch {
		case err != nil:
			return err
		case detach && asJSON:
			return a.printResult(started, true)
		case detach:
			return a.printText(started.RunID)
		}
		return a.awaitRun(cmd.Context(), started.RunID, stream, asJSON)
	}
	cmd.Long = `Run one headless turn and print its answer. ARGS go to the harness as they are.
The run belongs to the daemon: it goes on if this command is ended, and "construct send" can continue it.`
	cmd.DisableFlagsInUseLine, cmd.ValidArgsFunction = true, completeHarnesses
	cmd.Flags().BoolVar(&stream, "stream", false, "print its events as they come, one JSON object to a line")
	cmd.Flags().BoolVar(&detach, "detach", false, "print the run's id and exit")
	cmd.MarkFlagsMutuallyExclusive("stream", "detach")
	o.add(cmd)
	return jsonFlag(cmd, &asJSON)
}

var errTurnOver = errors.New("the turn is over")

// awaitRun follows a run's turn, so that a caller whose run waits for an approval is told so.
func (a *app) awaitRun(ctx context.Context, id string, stream, asJSON bool) error {
	err := client.Events(ctx, a.client, api.EventsRequest{Target: target(id), Follow: true}, func(e harness.Event) error {
		if stream {
			if err := a.printLine(e); err != nil {
				return err
			}
		}
		switch e.Type {
		case harness.ApprovalRequested:
			go a.mentionApproval(ctx, e.ID) // its reply comes behind the events that wait for this function
		case harness.Notice:
			notef("%s", e.Message)
		case harness.TurnEnded:
			return errTurnOver
		}
		return nil
	})
	if err != nil && !errors.Is(err, errTurnOver) {
		return err
	}
	res, err := callRetrying(ctx, a, api.GetResult, api.ResultRequest{Target: target(id), Turn: 1})
	if err != nil {
		return err
	}
	if stream { // the events have said it all, and only the exit status is left to give
		res.Text, asJSON = "", false
	}
	err = a.printResult(res, asJSON)
	// The next command should find the run ended. If it was given more prompts it goes on, and is not waited for.
	_ = within(ctx, api.Duration(3*time.Second), func(ctx context.Context) error {
		_, err := call(ctx, a, api.Wait, api.WaitRequest{Target: target(id), For: []harness.State{harness.Done, harness.Errored}})
		return err
	})
	return err
}

func (a *app) mentionApproval(ctx context.Context, id string) {
	queue, _ := client.Call(ctx, a.client, api.ListApprovals, api.None{}) // it is only a courtesy
	if i := slices.IndexFunc(queue, func(p api.Approval) bool { return p.ID == id }); i >= 0 {
		notef("waiting for `construct approve %s` or `construct deny %[1]s`: %s %s", id, queue[i].Tool,
			term.Truncate(queue[i].Summary, 200))
	}
}

func (a *app) resultCommand() *cobra.Command {
	var req api.ResultRequest
	var asJSON bool
	var limit api.Duration
	cmd := a.command("result SESSION", "Wait for a turn to end, and print its answer", 1, 1,
		func(ctx context.Context, args []string) error {
			req.Session = args[0]
			return a.waitFor(ctx, req.Session, limit, func(ctx context.Context) error { return a.showResult(ctx, req, asJSON) })
		})
	cmd.Flags().IntVar(&req.Turn, "turn", 0, "the turn's `number`; by default the latest that a room did not start")
	cmd.Flags().BoolVar(&req.NoWait, "no-wait", false, "print what there is so far")
	durationFlag(cmd, &limit, "timeout", "give up waiting after this long; the turn goes on")
	return jsonFlag(cmd, &asJSON)
}

func (a *app) showResult(ctx context.Context, req api.ResultRequest, asJSON bool) error {
	res, err := callRetrying(ctx, a, api.GetResult, req)
	if err != nil {
		return err
	}
	return a.printResult(res, asJSON)
}

func (a *app) runHarness(ctx context.Context, _ []string) (err error) {
	if a.client, err = client.Dial(ctx, a.dirs); err != nil {
		return err
	}
	setup, err := callRetrying(ctx, a, api.SetUpRunner, api.None{})
	if err != nil {
		return err
	}
	adapter := catalog.Find(setup.Harness)
	if adapter == nil || adapter.Run == nil || adapter.Run.Open == nil {
		return fmt.Errorf("this version of construct cannot run %s headless", setup.Harness)
	}
	return a.runRunner(ctx, runner.Options{Open: adapter.Run.Open, Plain: !adapter.Agent})
}

// runRunner makes this process the runner of the session that it is the child of.
func (a *app) runRunner(ctx context.Context, o runner.Options) (err error) {
	if a.client == nil {
		if a.client, err = client.Dial(ctx, a.dirs); err != nil {
			return err
		}
	}
	err = runner.Run(ctx, a.client, o)
	if failure, ok := errors.AsType[runner.Failure](err); ok {
		return exitStatus(failure)
	}
	return err
}

package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"construct/internal/api"
)

func (a *app) landingCommands() []*cobra.Command {
	return []*cobra.Command{a.checkCommand(), a.landCommand(), a.mergeCommand(), a.pullCommand(), a.trustCommand(),
		a.setupsCommand()}
}

func (a *app) checkCommand() *cobra.Command {
	var req api.CheckRequest
	var asJSON, last, send bool
	cmd := a.command("check SESSION", "Run the check on a session's files, and print its output", 1, 1,
		func(ctx context.Context, args []string) (err error) {
			req.Target, req.Inherit = target(args[0]), os.Environ()
			var result api.CheckResult
			switch {
			case send:
				return a.hand(ctx, api.HandCheck, args[0])
			case last:
				result, err = callRetrying(ctx, a, api.GetCheck, req.Target)
			case req.Fix > 0:
				result, err = call(ctx, a, api.RunCheck, req)
			default:
				result, err = callRetrying(ctx, a, api.RunCheck, req)
			}
			switch {
			case err != nil:
			case asJSON:
				err = a.printJSON(result)
			default:
				err = a.printText(ansi.Strip(strings.ReplaceAll(result.Output, "\r\n", "\n")))
			}
			if err != nil {
				return err
			}
			fixes := when(result.Fixes > 0, fmt.Sprint("; failures handed to the agent: ", result.Fixes))
			notef("check %s%s%s", result.Status, when(result.Error != "", " ("+result.Error+")"), fixes)
			if result.Status != api.CheckPassed {
				return exitStatus(exitFailure)
			}
			return nil
		})
	cmd.Flags().IntVar(&req.Fix, "fix", 0, "hand a failure to the agent and check again, at most `N` times")
	cmd.Flags().BoolVar(&last, "last", false, "show the latest check, and run none")
	cmd.Flags().BoolVar(&send, "send", false, "hand the latest failure to the agent, and run no check")
	cmd.MarkFlagsMutuallyExclusive("fix", "last", "send")
	return jsonFlag(cmd, &asJSON)
}

func (a *app) landCommand() *cobra.Command {
	var req api.LandRequest
	var asJSON, preview, resolve bool
	cmd := a.command("land SESSION…", "Merge each session's work with its target, check that, and then move the target", 1,
		-1, func(ctx context.Context, args []string) error {
			if !preview && !resolve {
				return a.land(ctx, req, args, asJSON)
			}
			var errs error
			for _, session := range args {
				if resolve {
					errs = errors.Join(errs, a.hand(ctx, api.HandConflict, session))
				} else {
					errs = errors.Join(errs, a.previewLanding(ctx, api.PreviewRequest{Target: target(session), Squash: req.Squash},
						req.Keep, asJSON))
				}
			}
			return errs
		})
	cmd.Long = `Merge each session's work with its target as that then stands, check the result, and only then move the target.
Work that conflicts or fails goes back to its agent. It waits for all of them, and exits 1 if any did not land.`
	f := cmd.Flags()
	f.BoolVar(&req.Squash, "squash", false, "make one commit of each session's work")
	f.StringVarP(&req.Message, "message", "m", "", "the `text` of the squashed commit, or of the one for uncommitted work")
	f.BoolVar(&req.NoVerify, "no-verify", false, "skip the pre-commit and commit-msg hooks")
	f.BoolVar(&req.Keep, "keep", false, "keep the sessions and their worktrees")
	f.BoolVar(&preview, "preview", false, "say what would happen, and land nothing")
	f.BoolVar(&resolve, "resolve", false, "merge the target into the worktree, and have the agent resolve the conflicts")
	cmd.MarkFlagsMutuallyExclusive("preview", "resolve")
	return jsonFlag(cmd, &asJSON)
}

// land queues every session in order, and then reports each as its outcome comes.
func (a *app) land(ctx context.Context, req api.LandRequest, sessions []string, asJSON bool) (failed error) {
	me, err := callRetrying(ctx, a, api.WhoAmI, api.None{})
	if err != nil {
		return err
	}
	req.Detach, req.Inherit = true, os.Environ()
	began := time.Now()
	results := make([]api.LandResult, len(sessions))
	refuse := func(i int, err error) {
		results[i] = api.LandResult{Session: sessions[i], Landing: api.Landing{Status: api.LandingRefused, Detail: err.Error()}}
	}
	for i, session := range sessions {
		req.Target, req.Key = target(session), rand.Text()
		if results[i], err = callRetrying(ctx, a, api.Land, req); err != nil {
			refuse(i, err)
		}
	}
	for i := range results {
		r := &results[i]
		earlier := when(r.Status == api.Landed && r.At.Before(began), "nothing to do; earlier it ")
		own := me.Agent && me.Session != nil && me.Session.ID == r.Session
		if r.Status != api.LandingRefused && !own {
			if *r, err = callRetrying(ctx, a, api.AwaitLanding, target(r.Session)); err != nil {
				refuse(i, err)
			}
		}
		if r.Status != api.Landed && !r.Status.Pending() {
			failed = exitStatus(exitFailure)
		}
		if !asJSON {
			if err := a.printText(sessions[i] + ": " + earlier + r.Report()); err != nil {
				return err
			}
		}
	}
	if asJSON {
		return errors.Join(a.printJSON(results), failed)
	}
	return failed
}

func (a *app) previewLanding(ctx context.Context, req api.PreviewRequest, keep, asJSON bool) error {
	p, err := callRetrying(ctx, a, api.PreviewLanding, req)
	if err != nil {
		return err
	}
	p.AgentStops = p.AgentStops && !keep
	if asJSON {
		return a.printJSON(p)
	}
	lines := []string{
		fmt.Sprintf("%s goes into %s, which has gained %d commit%s since it branched",
			p.Branch, p.Target, p.Moved, when(p.Moved != 1, "s")),
		when(p.Landed, p.Target+" has all of it already"),
		when(len(p.Conflicts) > 0, "it conflicts in "+strings.Join(p.Conflicts, ", ")),
		when(len(p.Unresolved) > 0, "its merge of the target is not resolved in "+strings.Join(p.Unresolved, ", ")),
		when(len(p.Dirty) > 0, "commit or stash your own changes first, in "+strings.Join(p.Dirty, ", ")),
		when(len(p.Untracked) > 0, "these untracked files go in: "+strings.Join(p.Untracked, ", ")),
		when(p.Check != "", "the result must pass: "+p.Check),
		when(p.AgentStops, "the session stops once it has landed"),
		p.Problem,
		when(req.Squash || p.Uncommitted, "the message:\n\n    "+strings.ReplaceAll(p.Message, "\n", "\n    ")),
	}
	return a.printText(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"))
}

func (a *app) pullCommand() *cobra.Command {
	var req api.OpenPullRequest
	var asJSON, status, send bool
	cmd := a.command("pr SESSION", "Commit and push a session's work, and open a pull request through gh", 1, 1,
		func(ctx context.Context, args []string) (err error) {
			req.Target, req.Inherit = target(args[0]), os.Environ()
			var p api.PullRequest
			switch {
			case send:
				return a.hand(ctx, api.HandPullFeedback, args[0])
			case status:
				p, err = callRetrying(ctx, a, api.RefreshPull, api.HandRequest{Target: req.Target, Inherit: req.Inherit})
			default:
				p, err = call(ctx, a, api.OpenPull, req)
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(p)
			case status:
				return a.printText(p.URL + ": " + p.Summary())
			}
			return a.printText(p.URL)
		})
	f := cmd.Flags()
	f.BoolVar(&req.Draft, "draft", false, "open it as a draft")
	f.StringVarP(&req.Message, "message", "m", "", "`text` whose first line is the title, and the rest the description")
	f.BoolVar(&status, "status", false, "read its checks and review now, and push nothing")
	f.BoolVar(&send, "send", false, "hand its failed checks and new comments to the agent, and push nothing")
	cmd.MarkFlagsMutuallyExclusive("status", "send", "draft")
	return jsonFlag(cmd, &asJSON)
}

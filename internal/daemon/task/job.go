package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/prompts"
	"construct/internal/daemon/session"
	"construct/internal/sys/proc"
)

// job is one slow action for one attempt. It works on copies, off the queue's lock. Each is safe to do again.
type job struct {
	*Service
	key     string
	task    *task
	attempt attempt
	session api.Session
	order   session.Order
}

// running is a job that has not ended.
type running struct {
	detail string // empty for one that archives
	cancel context.CancelFunc
}

// delay holds an attempt back after an obstacle that passes.
type delay struct {
	until time.Time
	why   string
}

// queue acts for the user.
var queue access.Caller

func (j job) begin(next step) {
	j.run(next.detail, map[action]func(job, context.Context) error{
		start: job.start, awaitTurn: job.awaitTurn, finish: job.finish, resume: job.resume, fix: job.fix,
	}[next.action])
}

// run is called with j.mu held.
func (j job) run(detail string, do func(job, context.Context) error) {
	ctx, cancel := context.WithCancel(j.ctx)
	j.jobs[j.key] = running{detail, cancel}
	delete(j.delays, j.key)
	j.Problems.Go("working on task "+j.task.ID, func() {
		defer cancel()
		if err := do(j, ctx); err != nil && ctx.Err() == nil {
			j.failed(err)
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.jobs, j.key)
		j.Wake()
	})
}

// failed fails the attempt, unless the obstacle is one that passes.
func (j job) failed(err error) {
	const retry = 5 * time.Second
	code := api.CodeOf(err)
	overBudget := j.Budgets.Admit(false, j.task.budgets())
	switch {
	case overBudget != nil && overBudget.Error() == err.Error(): // the next round sees that too
	case code == api.NeedsPerson, code == api.TooLarge, proc.DiskFull(err), j.Sessions.Reserved(j.session.ID):
		j.mu.Lock()
		defer j.mu.Unlock()
		j.delays[j.key] = delay{time.Now().Add(retry), err.Error()}
	default:
		j.settle(api.TaskFailed, err.Error())
	}
}

// update changes the attempt, if its task still has it.
func (j job) update(fn func(*attempt)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if t := j.byID(j.task.ID); t != nil {
		if i := slices.IndexFunc(t.Attempts, func(a attempt) bool { return a.Key == j.key }); i >= 0 {
			fn(&t.Attempts[i])
			j.writer.Changed()
		}
	}
}

// commit is update for what must be on the disk before the job goes on.
func (j job) commit(fn func(*attempt)) error {
	j.update(fn)
	return j.writer.Flush()
}

func (j job) settle(state api.TaskState, detail string) {
	j.update(func(a *attempt) {
		if a.Session == j.session.ID { // else it has been handed off
			a.Outcome = outcome{state, shorten(detail, 2*api.MaxName), j.session.Turn, time.Now()}
		}
	})
}

func (j job) target() api.Target { return api.Target{Session: j.session.ID} }

func (j job) start(ctx context.Context) error {
	if err := j.writer.Flush(); err != nil {
		return err
	}
	s, err := j.Sessions.StartFor(ctx, queue, j.order)
	if err == nil {
		j.update(func(a *attempt) { a.Session = s.ID })
	}
	return err
}

func (j job) awaitTurn(ctx context.Context) error {
	_, err := j.Sessions.Result(ctx, queue, api.ResultRequest{Target: j.target()})
	return err
}

// await returns once the turn that a prompt starts has ended.
func (j job) await(ctx context.Context, sent api.Sent, err error) error {
	if err == nil {
		_, err = j.Sessions.Result(ctx, queue, api.ResultRequest{Target: j.target(), Ticket: sent.Ticket})
	}
	return err
}

func (j job) resume(ctx context.Context) error {
	if cause := j.session.Cause; cause == harness.CauseNetwork || cause == harness.CauseStopped {
		if err := j.commit(func(a *attempt) { a.Resumes.note(j.session.Turn) }); err != nil {
			return err
		}
	}
	sent, err := prompts.Send(ctx, j.Sessions, queue, j.session, prompts.GoOn(j.session.Cause), nil)
	return j.await(ctx, sent, err)
}

func (j job) fix(ctx context.Context) error {
	if err := j.writer.Flush(); err != nil {
		return err
	}
	sent, err := j.Checks.Hand(ctx, queue, api.HandRequest{Target: j.target()})
	return j.await(ctx, sent, err)
}

// finish takes the work of a completed turn to review, back to its agent, or into its target.
func (j job) finish(ctx context.Context) error {
	s, a := j.session, j.attempt
	if a.Landings.Turn == s.Turn && s.Landing.Status != "" {
		result, err := j.Landings.Await(ctx, queue, j.target())
		return j.afterLanding(ctx, result, err)
	}
	if s.Worktree == nil {
		return api.Errorf(api.Failure, "its worktree has been removed")
	}
	diff, err := j.Diff(ctx, queue, api.DiffRequest{Target: j.target(), Brief: true, NoPatch: true})
	if err != nil {
		return err
	}
	if len(diff.Files) == 0 {
		j.settle(api.TaskReview, "it changed no file: "+cmp.Or(s.LastWords, "and said nothing"))
		return nil
	}
	checked, err := j.check(ctx)
	if err != nil || !j.undisturbed() {
		return err
	}
	switch {
	case checked.Status == api.CheckFailed && (a.Fixes.Count < j.task.Fix || a.Fixes.Turn == s.Turn):
		j.update(func(a *attempt) { a.Fixes.note(s.Turn) })
	case checked.Status == api.CheckFailed:
		j.settle(api.TaskFailed, fmt.Sprintf("the check failed (%s): %s", checked.Error, checked.Command))
	case j.task.Land && len(j.task.Attempts) == 1 && !a.Manual && a.Landings.Count < MaxLandings:
		return j.land(ctx)
	case j.task.Land && a.Landings.Count >= MaxLandings:
		j.settle(api.TaskReview, fmt.Sprintf("it came back from landing %d times", MaxLandings))
	case checked.Status == api.CheckPassed:
		j.settle(api.TaskReview, "its check passed")
	default:
		j.settle(api.TaskReview, "no check is configured")
	}
	return nil
}

// check returns a result with no status if there is no check to run.
func (j job) check(ctx context.Context) (result api.CheckResult, err error) {
	c, err := j.Commands(j.session.Cwd)
	if err != nil || c.Check == "" && c.Withheld.Check == "" {
		return result, err
	}
	// The turn's end has started a check, which may be over already.
	if result, err := j.Checks.Get(ctx, queue, j.target()); err == nil && result.Command == c.Check && j.attempt.Outcome.Turn != j.session.Turn &&
		result.At.After(j.session.StateSince) && (result.Status == api.CheckPassed || result.Status == api.CheckFailed) {
		return result, nil
	}
	return j.Checks.Run(ctx, queue, api.CheckRequest{Target: j.target()})
}

// undisturbed reports whether the session has been left alone since the job began.
func (j job) undisturbed() bool {
	now, err := j.Sessions.Get(j.session.ID)
	return err == nil && now.Turn == j.session.Turn && now.Queued == 0 && !session.InTurn(now) && !now.Archived
}

func (j job) land(ctx context.Context) error {
	var wanted bool
	err := j.commit(func(a *attempt) {
		t := j.byID(j.task.ID)
		if wanted = t.Land && t.State != api.TaskCancelled; wanted {
			a.Landings.note(j.session.Turn)
		}
	})
	if err != nil || !wanted {
		return err
	}
	result, err := j.Landings.Land(ctx, queue, api.LandRequest{Target: j.target(), Squash: j.task.Squash})
	if result.Status == api.LandingRefused {
		err = nil
	}
	return j.afterLanding(ctx, result, err)
}

func (j job) afterLanding(ctx context.Context, result api.LandResult, err error) error {
	if err == nil && result.Returned {
		err = j.awaitTurn(ctx)
	}
	if err == nil && result.Status != api.Landed {
		j.settle(api.TaskReview, "not landed: "+result.Detail) // unless it has had another turn
	}
	return err
}

func (j job) archive(ctx context.Context) error {
	if s, started := j.Sessions.ByKey(j.key); started && !s.Archived {
		_, err := j.Sessions.Edit(ctx, queue, api.EditRequest{Target: api.Target{Session: s.ID}, Archived: new(true)})
		if ctx.Err() != nil {
			return ctx.Err() // the next daemon does it
		}
		j.Problems.Report(ctx, "archiving session "+s.ID, err)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if t := j.byID(j.task.ID); t != nil {
		t.Discard = slices.DeleteFunc(slices.Clone(t.Discard), func(key string) bool { return key == j.key })
		j.writer.Changed()
	}
	return nil
}

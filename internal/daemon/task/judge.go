package task

import (
	"cmp"
	"fmt"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/session"
)

// Limits. Each has a row in docs/limits.md.
const (
	MaxLandings = 3
	MaxResumes  = 3
)

// action is what the queue does next for an attempt.
type action int

const (
	nothing action = iota
	awaitTurn
	finish // check the work, and land it
	// The rest have an agent work, so they need room in the queue, quota and budget.
	start
	resume
	fix
)

func (a action) spends() bool { return a >= start }

// step is how an attempt stands, and what is to be done for it.
type step struct {
	state     api.TaskState
	detail    string
	action    action
	notBefore time.Time
}

// seen is an attempt's session as it is now.
type seen struct {
	api.Session
	deleted bool
	finite  bool   // it ends with its turn
	failure string // of its latest turn
}

func is(state api.TaskState, detail string) step { return step{state: state, detail: detail} }

func doing(a action, detail string) step {
	return step{state: api.TaskRunning, detail: detail, action: a}
}

// judge says how an attempt stands. It changes nothing.
func judge(a attempt, s seen) step {
	settled := a.Outcome.State != "" && a.Outcome.Turn == s.Turn
	// A person has mended the files, and checked them.
	mended := a.Outcome.State == api.TaskFailed && s.Check.Status == api.CheckPassed && s.Check.At.After(a.Outcome.At)
	switch {
	case a.Session == "" && settled:
		return is(a.Outcome.State, a.Outcome.Detail)
	case a.Session == "":
		return doing(start, "starting")
	case s.Landing.Status == api.Landed:
		return is(api.TaskLanded, s.Landing.Headline())
	case s.Landing.Status.Pending():
		return is(api.TaskRunning, "landing")
	case s.deleted:
		return is(api.TaskCancelled, "its session was deleted")
	case s.Archived:
		return is(api.TaskCancelled, "its session was archived")
	case s.State == harness.Blocked:
		return is(api.TaskRunning, "needs you: "+s.Detail)
	case s.State == harness.Working:
		return is(api.TaskRunning, "working")
	case s.Queued > 0 && s.Capped != "":
		return is(api.TaskWaiting, s.Capped)
	case s.Queued > 0 && !s.State.Ended():
		return is(api.TaskRunning, "working")
	case settled && !mended:
		return is(a.Outcome.State, a.Outcome.Detail)
	case session.InTurn(s.Session):
		return is(api.TaskRunning, "starting")
	}
	return afterTurn(a, s)
}

func afterTurn(a attempt, s seen) step {
	switch {
	case s.LastTurn == harness.Completed && a.Fixes.Turn == s.Turn && s.Check.Status == api.CheckFailed:
		return doing(fix, "fixing the check")
	case s.LastTurn == harness.Completed:
		return doing(finish, "checking")
	case s.State.Ended():
		return is(api.TaskFailed, "its session ended: "+cmp.Or(s.failure, s.Detail, string(s.State)))
	case s.LastTurn == "":
		return doing(awaitTurn, "working")
	case s.LastTurn == harness.Cancelled:
		return is(api.TaskReview, "its turn was interrupted")
	case s.finite:
	case s.Cause == harness.CauseBudget:
		return doing(resume, "working")
	case s.Cause == harness.CauseQuota:
		return outOfQuota(s)
	case a.Resumes.Count >= MaxResumes && a.Resumes.Turn != s.Turn:
	case s.Cause == harness.CauseStopped:
		return doing(resume, "working")
	case s.Cause == harness.CauseNetwork:
		next := doing(resume, "trying again: "+s.failure)
		next.notBefore = s.StateSince.Add(5 * time.Second << (2 * a.Resumes.Count))
		return next
	}
	return is(api.TaskFailed, "its turn failed: "+s.failure)
}

func outOfQuota(s seen) step {
	switch why := outOfQuotaUntil(s.Account, s.ResetsAt); s.OnLimit {
	case api.LimitAsks:
		return is(api.TaskWaiting, why+"; the inbox asks how to go on")
	case api.LimitResumes:
		return is(api.TaskWaiting, why)
	case api.LimitDue:
		return doing(resume, "working")
	case api.LimitLeft:
		return is(api.TaskFailed, why)
	default: // it keeps its place, since it may be handed off in a moment
		return is(api.TaskRunning, why)
	}
}

func outOfQuotaUntil(account string, until time.Time) string {
	if until.IsZero() {
		return account + " is out of quota"
	}
	return fmt.Sprintf("%s is out of quota until %s", account, api.Clock(until))
}

// combine gives a task the state of the attempt that matters most.
func combine(steps []step) step {
	for _, state := range []api.TaskState{
		api.TaskLanded, api.TaskRunning, api.TaskWaiting, api.TaskReview, api.TaskFailed, api.TaskCancelled,
	} {
		var alike []step
		for _, st := range steps {
			if st.state == state {
				alike = append(alike, st)
			}
		}
		switch {
		case state == api.TaskReview && len(alike) > 0 && len(steps) > 1:
			return is(state, fmt.Sprintf("%d of %d agents have work to compare", len(alike), len(steps)))
		case len(alike) > 0:
			return alike[0]
		}
	}
	return is(api.TaskCancelled, "")
}

package task

import (
	"testing"
	"time"

	"construct/harness"
	"construct/internal/api"
)

func TestAnAttemptIsJudgedByItsSession(t *testing.T) {
	failedAt := time.Now()
	failed := outcome{State: api.TaskFailed, Turn: 2, At: failedAt}
	fails := func(s *seen, cause harness.Cause) { s.LastTurn, s.Cause = harness.Failed, cause }
	for name, c := range map[string]struct {
		change func(*attempt, *seen)
		state  api.TaskState
		action action
	}{
		"not started":                  {func(a *attempt, _ *seen) { a.Session = "" }, api.TaskRunning, start},
		"completed":                    {func(*attempt, *seen) {}, api.TaskRunning, finish},
		"settled":                      {func(a *attempt, _ *seen) { a.Outcome = failed }, api.TaskFailed, nothing},
		"another turn after it failed": {func(a *attempt, s *seen) { a.Outcome, s.Turn = failed, 3 }, api.TaskRunning, finish},
		"mended by hand": {func(a *attempt, s *seen) {
			a.Outcome, s.Check.Status, s.Check.At = failed, api.CheckPassed, failedAt.Add(time.Second)
		}, api.TaskRunning, finish},
		"landed and archived": {func(_ *attempt, s *seen) { s.Landing.Status, s.Archived = api.Landed, true }, api.TaskLanded, nothing},
		"archived":            {func(_ *attempt, s *seen) { s.Archived = true }, api.TaskCancelled, nothing},
		"interrupted":         {func(_ *attempt, s *seen) { s.LastTurn = harness.Cancelled }, api.TaskReview, nothing},
		"a network fault":     {func(_ *attempt, s *seen) { fails(s, harness.CauseNetwork) }, api.TaskRunning, resume},
		"too many of those": {func(a *attempt, s *seen) {
			fails(s, harness.CauseNetwork)
			a.Resumes = counter{MaxResumes, 1}
		}, api.TaskFailed, nothing},
		"out of quota until a reset": {func(_ *attempt, s *seen) {
			fails(s, harness.CauseQuota)
			s.OnLimit = api.LimitResumes
		}, api.TaskWaiting, nothing},
		"a failure that will not pass": {func(_ *attempt, s *seen) { fails(s, harness.CauseAuth) }, api.TaskFailed, nothing},
	} {
		a, s := attempt{Session: "s"}, seen{Session: api.Session{State: harness.Idle, Turn: 2}}
		s.LastTurn = harness.Completed
		c.change(&a, &s)
		if got := judge(a, s); got.state != c.state || got.action != c.action {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

package approval

import (
	"cmp"
	"slices"

	"construct/harness"
	"construct/internal/api"
)

// Answer decides a request. The first answer wins.
func (q *Service) Answer(in api.AnswerRequest) error {
	q.mu.Lock()
	a, err := q.answer(in)
	q.mu.Unlock()
	if err == nil {
		q.save(a) // the answer holds on a full disk too
	}
	return err
}

func (q *Service) answer(in api.AnswerRequest) (*asker, error) {
	a, r := q.find(in.ID)
	switch {
	case r == nil:
		return nil, api.Errorf(api.NotFound,
			"no approval %q is waiting; it may have been answered already (`construct approvals` lists them)", in.ID)
	case r.InPane:
		return nil, api.Errorf(api.NeedsPerson,
			"only its own pane can answer this; `construct attach %s` goes there", a.session)
	}
	d := harness.Decision{Verdict: harness.Denied, Reason: in.Reason, By: "user"}
	if in.Approve {
		d.Verdict = harness.Approved
	}
	if in.Approve && in.Always && a.session != "" {
		a.always = append(a.always, r.call)
	}
	q.resolve(a, r, d)
	return a, nil
}

func (q *Service) find(id string) (*asker, *request) {
	for _, a := range q.askers {
		if i := slices.IndexFunc(a.pending, func(r *request) bool { return r.ID == id }); i >= 0 {
			return a, a.pending[i]
		}
	}
	return nil, nil
}

// Settle records that a request was answered in the session's own pane. Its waiters are told that it was withdrawn.
func (q *Service) Settle(session, key string, d harness.Decision) {
	d = harness.Decision{Verdict: cmp.Or(d.Verdict, harness.Withdrawn), Reason: d.Reason, By: byPane}
	q.resolveAll(session, d, func(r *request) bool { return r.Key == key })
}

// WithdrawAll ends a session's requests, because the agent that made them has gone.
func (q *Service) WithdrawAll(session string) {
	q.resolveAll(session, harness.Decision{Verdict: harness.Withdrawn}, func(*request) bool { return true })
}

// ModeChanged applies a session's new approval mode to the requests that wait.
func (q *Service) ModeChanged(session string) {
	d := harness.Decision{Verdict: harness.Approved, By: string(api.AlwaysApprove)}
	q.resolveAll(session, d, func(r *request) bool {
		return !r.InPane && q.Sessions.ApprovalMode(session) == api.AlwaysApprove
	})
}

func (q *Service) resolveAll(session string, d harness.Decision, matches func(*request) bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	a := q.askers[session]
	if a == nil {
		return
	}
	for _, r := range slices.Clone(a.pending) {
		if matches(r) {
			q.resolve(a, r, d)
		}
	}
}

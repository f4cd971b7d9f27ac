package approval

import (
	"cmp"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
)

// Answer approves or denies a request. The first answer wins.
func (q *Service) Answer(in api.AnswerRequest) error {
	err := q.decide(in.ID, func(session string, r *request) (d harness.Decision, err error) {
		d = harness.Decision{Verdict: harness.Denied, Reason: in.Reason}
		switch {
		case !in.Approve:
			return d, nil
		case r.Kind == harness.QuestionRequest:
			return d, api.Errorf(api.Invalid, "this is a question; `construct answer %s ANSWER` answers it", r.ID)
		case in.Always && r.judged.Effect == harness.Ask:
			return d, api.Errorf(api.Failure, "this call is always asked about, since %s; approve it once", r.judged.Warnings[0])
		case in.Always && r.ForUser():
			return d, api.Errorf(api.Invalid, "this is decided each time; leave out --always")
		case in.Accept != "":
			d.Accept = findOption(r.Accepts, in.Accept)
			if d.Accept == "" {
				return d, api.Errorf(api.Invalid, "%q is not a way to accept this; it has %s", in.Accept, listOptions(r.Accepts))
			}
		}
		d.Verdict = harness.Approved
		if in.Always && session != "" { // first, since the agent's next call may be the same
			err = q.Policy.Grant(session, r.call, describe(r.Request))
		}
		return d, err
	})
	if in.Always {
		_ = q.Policy.Flush() // on a full disk it is in force all the same, and a problem is listed
	}
	return err
}

func describe(r harness.Request) string {
	const longest = 200
	return r.Tool + ": " + strings.ToValidUTF8(r.Summary[:min(len(r.Summary), longest)], "")
}

// Reply answers an agent's questions.
func (q *Service) Reply(in api.ReplyRequest) error {
	return q.decide(in.ID, func(_ string, r *request) (d harness.Decision, err error) {
		if r.Kind != harness.QuestionRequest {
			return d, api.Errorf(api.Invalid, "this is not a question; use `construct approve %s` or `construct deny %[1]s`", r.ID)
		}
		d.Verdict = harness.Approved
		d.Answers, err = readAnswers(r.Questions, in)
		return d, err
	})
}

// decide ends a request with a person's decision.
func (q *Service) decide(id string, decision func(session string, r *request) (harness.Decision, error)) error {
	q.mu.Lock()
	a, r := q.find(id)
	var d harness.Decision
	var err error
	switch {
	case r == nil:
		err = api.Errorf(api.NotFound,
			"no approval %q is waiting; it may have been answered already (`construct approvals` lists them)", id)
	case r.InPane:
		err = api.Errorf(api.NeedsPerson, "only its own pane can answer this; `construct attach %s` goes there", a.session)
	default:
		d, err = decision(a.session, r)
	}
	if err == nil {
		d.By = byUser
		q.resolve(a, r, d)
	}
	q.mu.Unlock()
	if err == nil {
		q.save(a) // the answer holds on a full disk too
	}
	return err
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
	d.Verdict, d.By, d.Rule = cmp.Or(d.Verdict, harness.Withdrawn), byPane, ""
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
		return !r.needsPerson() && q.Sessions.ApprovalMode(session) == api.AlwaysApprove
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

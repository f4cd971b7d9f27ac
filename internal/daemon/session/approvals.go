package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"construct/harness"
	"construct/internal/api"
)

// book is a session's part of the approval queue.
type book struct {
	Pending []*approval `json:"pending,omitempty"`
	Decided []decided   `json:"decided,omitempty"` // the latest, for askers that come back after a crash
	Always  []string    `json:"always,omitempty"`  // fingerprints of the calls that need no asking
}

type approval struct {
	api.Approval
	Key string `json:"key"`

	reviewing bool // a model is judging it, and no person has been asked yet
	waiters   int
	decision  *harness.Decision
}

type decided struct {
	Key  string `json:"key"`
	Call string `json:"call"`
	harness.Decision
}

const (
	maxDecided = 64
	maxPending = 100
	// rejoinTime is how long an approval waits, after a daemon has started, for its asker to come back.
	rejoinTime = 20 * time.Second
	reviewTime = time.Minute
)

// fingerprint is the same for two requests exactly when they would do the same thing.
func (a *approval) fingerprint() string {
	input := a.Input
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) == nil && fields["command"] != nil {
		delete(fields, "description") // the model's remarks on a command differ each time
		delete(fields, "justification")
		input, _ = json.Marshal(fields) // it was just decoded
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", a.Tool, a.Summary, a.Detail, input)))
}

// Ask puts a request of the caller's in the queue, and waits for the decision.
func (f *Fleet) Ask(ctx context.Context, by Caller, r harness.Request) (harness.Decision, error) {
	s, err := f.find(by.Session)
	if err != nil {
		s = f.outside
	}
	return s.ask(ctx, r)
}

func (s *session) ask(ctx context.Context, r harness.Request) (d harness.Decision, err error) {
	var a *approval
	s.change(func() {
		if a, err = s.raise(r); err == nil {
			a.waiters++
		}
	})
	if err != nil {
		return d, err
	}
	s.report(s.save())
	err = s.await(ctx, func() bool { return a.decision != nil })
	s.change(func() {
		// An asker cut off by the daemon's going will come back to the next one.
		if a.waiters--; a.decision == nil && a.waiters == 0 && !s.fleet.closing() {
			s.resolve(a, harness.Decision{Verdict: harness.Withdrawn})
		}
		if err == nil {
			d = *a.decision
		}
	})
	return d, err
}

// raise finds or makes the approval for a request. The caller holds f.mu.
func (s *session) raise(r harness.Request) (*approval, error) {
	a := &approval{Key: cmp.Or(r.Key, newID(16)), Approval: api.Approval{
		ID: newID(6), Session: s.ID, Tool: r.Tool, Summary: r.Summary, Detail: r.Detail, Input: asJSON(r.Input), InPane: r.InPane, CreatedAt: time.Now(),
	}}
	if open := s.pending(a.Key); open != nil {
		return open, nil
	}
	call := a.fingerprint()
	if i := slices.IndexFunc(s.Decided, func(d decided) bool { return d.Key == a.Key && d.Call == call }); i >= 0 {
		a.decision = new(s.Decided[i].Decision)
		return a, nil
	}
	if len(s.Pending) >= maxPending {
		return nil, api.Errorf(api.TooLarge, "%d approvals of this caller are waiting, which is the limit; answer some first", maxPending)
	}
	s.Pending = append(s.Pending, a)
	s.note(harness.Event{Type: harness.ApprovalRequested, ID: a.ID, Name: a.Tool, Text: a.Summary, Input: a.Input})
	s.fleet.stamp(&s.fleet.rev.approvals)
	switch {
	case a.InPane:
	case slices.Contains(s.Always, call):
		s.resolve(a, harness.Decision{Verdict: harness.Approved, By: "always"})
	case s.ApprovalMode == api.AlwaysApprove:
		s.resolve(a, harness.Decision{Verdict: harness.Approved, By: string(api.AlwaysApprove)})
	case s.ApprovalMode == api.AutoReview:
		a.reviewing = true
		s.fleet.Go("reviewing a request of session "+s.ID, func() { s.review(a, r) })
	}
	return a, nil
}

func (s *session) pending(key string) *approval {
	if i := slices.IndexFunc(s.Pending, func(a *approval) bool { return a.Key == key }); i >= 0 {
		return s.Pending[i]
	}
	return nil
}

// review lets a model pass a routine request. Whatever it does not pass goes to a person.
func (s *session) review(a *approval, r harness.Request) {
	f := s.fleet
	var pass bool
	var why string
	var err error
	defer s.change(func() {
		switch a.reviewing = false; {
		case a.decision != nil:
		case pass && err == nil && s.ApprovalMode == api.AutoReview:
			s.resolve(a, harness.Decision{Verdict: harness.Approved, By: string(api.AutoReview), Reason: why})
		default:
			f.stamp(&f.rev.approvals)
		}
	})
	ctx, cancel := context.WithTimeout(f.ctx, reviewTime)
	defer cancel()
	view, env := s.snapshot(), f.Env(s.ID)
	if s.Harness == "smith" && view.Model != "" {
		env = env.With("CONSTRUCT_SMITH_MODEL", view.Model)
	}
	if pass, why, err = f.Review(ctx, env, view.Cwd, r); err != nil {
		s.report(fmt.Errorf("auto-review failed, so you are asked: %w", err))
	}
}

// resolve ends an approval. The caller holds f.mu.
func (s *session) resolve(a *approval, d harness.Decision) {
	a.decision = &d
	s.Pending = slices.DeleteFunc(s.Pending, func(p *approval) bool { return p == a })
	if d.Verdict != harness.Withdrawn && d.By != byPane {
		s.Decided = tail(append(s.Decided, decided{a.Key, a.fingerprint(), d}), maxDecided)
	}
	s.note(harness.Event{Type: harness.ApprovalResolved, ID: a.ID, Decision: d.Verdict, By: d.By, Reason: d.Reason})
	s.fleet.stamp(&s.fleet.rev.approvals)
}

const byPane = "pane"

// settle records that a request was answered in the pane. Its waiters get no leave from that.
func (s *session) settle(key string, d harness.Decision) {
	s.change(func() {
		if a := s.pending(key); a != nil {
			s.resolve(a, harness.Decision{Verdict: cmp.Or(d.Verdict, harness.Withdrawn), Reason: d.Reason, By: byPane})
			a.decision.Verdict = harness.Withdrawn
		}
	})
}

// Settle is settle for the caller's own session.
func (f *Fleet) Settle(by Caller, req api.SettleRequest) error {
	s, err := f.own(by)
	if err == nil {
		s.settle(req.Key, req.Decision)
	}
	return err
}

// reopenApprovals gives the askers of stored approvals a while to come back.
func (s *session) reopenApprovals() {
	stored := slices.Clone(s.Pending)
	if len(stored) == 0 {
		return
	}
	time.AfterFunc(rejoinTime, func() {
		s.change(func() {
			for _, a := range stored {
				if a.decision == nil && a.waiters == 0 && !s.fleet.closing() {
					s.resolve(a, harness.Decision{Verdict: harness.Withdrawn})
				}
			}
		})
	})
}

// Approvals returns the queue of every host, oldest first.
func (f *Fleet) Approvals() (queue []api.Approval) {
	f.locked(func() { queue = f.withMirroredApprovals(f.approvals()) })
	return queue
}

func (f *Fleet) askers() []*session {
	return append(slices.Collect(maps.Values(f.sessions)), f.outside)
}

func (f *Fleet) approvals() []api.Approval {
	queue := []api.Approval{}
	for _, s := range f.askers() {
		for _, a := range s.Pending {
			if !a.reviewing {
				queue = append(queue, a.Approval)
			}
		}
	}
	slices.SortFunc(queue, oldestFirst)
	return queue
}

func oldestFirst(a, b api.Approval) int { return a.CreatedAt.Compare(b.CreatedAt) }

// Answer decides an approval. The first answer wins.
func (f *Fleet) Answer(by Caller, req api.AnswerRequest) (err error) {
	if err := by.mustBePerson("answer approvals"); err != nil {
		return err
	}
	var s *session
	var a *approval
	f.locked(func() {
		for _, asker := range f.askers() {
			if i := slices.IndexFunc(asker.Pending, func(p *approval) bool { return p.ID == req.ID }); i >= 0 {
				s, a = asker, asker.Pending[i]
			}
		}
	})
	gone := api.Errorf(api.NotFound, "no approval %q is waiting; it may have been answered already (`construct approvals` lists them)", req.ID)
	switch {
	case a == nil:
		return gone
	case a.InPane:
		return api.Errorf(api.NeedsPerson, "only its own pane can answer this; `construct attach %s` goes there", s.ID)
	}
	s.change(func() {
		if a.decision != nil {
			err = gone
			return
		}
		d := harness.Decision{Verdict: harness.Denied, Reason: req.Reason, By: "user"}
		if req.Approve {
			d.Verdict = harness.Approved
		}
		if req.Approve && req.Always && s != f.outside {
			s.Always = append(s.Always, a.fingerprint())
		}
		s.resolve(a, d)
	})
	s.report(s.save()) // the answer holds on a full disk too
	return err
}

// SetApprovalMode says who answers a session's approvals, those that wait now included.
func (f *Fleet) SetApprovalMode(by Caller, req api.ApprovalModeRequest) (api.Session, error) {
	if err := by.mustBePerson("change an approval mode"); err != nil {
		return api.Session{}, err
	}
	if !slices.Contains(api.ApprovalModes, req.Mode) {
		return api.Session{}, api.Errorf(api.Invalid, "%q is not an approval mode; choose manual, auto-review or always-approve", req.Mode)
	}
	s, err := f.reach(by, req.Session)
	if err != nil {
		return api.Session{}, err
	}
	err = s.commit(func() error {
		s.ApprovalMode = req.Mode
		for _, a := range slices.Clone(s.Pending) {
			if req.Mode == api.AlwaysApprove && !a.InPane {
				s.resolve(a, harness.Decision{Verdict: harness.Approved, By: string(req.Mode)})
			}
		}
		return nil
	})
	if s.Harness == harness.Group { // its members do the asking
		for _, member := range f.List(false) {
			if member.Parent == s.ID && err == nil {
				_, err = f.SetApprovalMode(by, api.ApprovalModeRequest{Target: api.Target{Session: member.ID}, Mode: req.Mode})
			}
		}
	}
	return s.snapshot(), err
}

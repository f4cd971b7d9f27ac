// Package approval is the queue of permission requests. It decides those that a rule or a session's approval mode
// covers, keeps the rest for a person, and remembers recent decisions for askers that call again after a crash.
package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/policy"
	"construct/internal/daemon/problem"
	"construct/internal/sys/paths"
)

// Sessions is what the queue needs of the session service.
type Sessions interface {
	// ApprovalMode and SetRequests are called under the queue's lock, so they do no I/O and do not call back.
	ApprovalMode(id string) api.ApprovalMode
	// SetRequests says what a session waits for now, and adds events to its transcript.
	SetRequests(id string, waiting []api.Approval, reviewing int, events ...harness.Event)
	// Save returns once the session's transcript is on the disk.
	Save(id string)
}

// Policy is the user's rules. Count, NoteAnswer and Grant are called under the queue's lock.
type Policy interface {
	Judge(session string, r harness.Request, fingerprint string) policy.Judgement
	Count(policy.Judgement)
	NoteAnswer(j policy.Judgement, approved bool)
	Grant(session, fingerprint, summary string) error
	Flush() error
}

// Options are what the service depends on.
type Options struct {
	Dirs     paths.Dirs
	Sessions Sessions
	Policy   Policy
	Feed     *feed.Feed
	Problems *problem.List
	// Review has a model judge a request of a session in auto-review mode.
	Review func(ctx context.Context, session string, r harness.Request) (pass bool, why string, err error)
}

// Service is the queue. Its methods may be called from any goroutine.
type Service struct {
	Options
	ctx context.Context // ends when the daemon starts to shut down

	mu     sync.Mutex
	askers map[string]*asker // by session; "" holds the requests of scripts outside any session
}

// request is one approval. Its embedded record never changes.
type request struct {
	storedRequest
	call string // its fingerprint

	judged    policy.Judgement
	reviewing bool // a model is judging it, and no person has been asked yet
	waiters   int
	decision  harness.Decision
	decided   chan struct{}
}

const (
	maxDecided = 64
	maxPending = 100
	reviewTime = time.Minute
	byUser     = "user"
	byPane     = "pane"
)

func (q *Service) newRequest(session string, stored storedRequest) *request {
	if stored.Kind == "" {
		stored.Request = classify(stored.Request)
	}
	if stored.InPane && stored.Kind == harness.ToolRequest {
		stored.Kind = harness.PaneRequest
	}
	for i, question := range stored.Questions {
		stored.Questions[i].Options = append([]harness.Option{}, question.Options...) // a list in JSON, even if empty
	}
	r := &request{storedRequest: stored, call: stored.fingerprint(), decided: make(chan struct{})}
	r.judged = q.Policy.Judge(session, r.Request, r.call)
	return r
}

// classify gives a kind to a request from a runner of a release that sent none, so that rules apply to it.
func classify(r harness.Request) harness.Request {
	var in struct {
		Command, Path string
		FilePath      string `json:"file_path"`
	}
	_ = json.Unmarshal(r.Input, &in) // input of another shape has neither
	switch path := cmp.Or(in.FilePath, in.Path); {
	case in.Command != "" && !r.InPane:
		r.Kind, r.Command = harness.CommandRequest, in.Command
	case path != "" && strings.Contains(r.Detail, "@@ -") && !r.InPane:
		r.Kind, r.Paths = harness.EditRequest, []string{path}
	default:
		r.Kind = harness.ToolRequest
	}
	return r
}

// needsPerson reports whether no approval mode may decide the request.
func (r *request) needsPerson() bool {
	return r.ForUser() || r.judged.Effect == harness.Ask
}

// byRules returns the decision of the rules, if they make one.
func (r *request) byRules() (_ harness.Decision, decided bool) {
	switch j := r.judged; {
	case j.Effect == harness.Deny:
		return j.Decision(), true
	case j.Granted:
		return harness.Decision{Verdict: harness.Approved, By: "always"}, true
	case j.Effect == harness.Allow:
		return harness.Decision{Verdict: harness.Approved, By: "rule", Rule: j.Rule}, true
	}
	return harness.Decision{}, false
}

// fingerprint is the same for two requests exactly when they would do the same thing.
func (r storedRequest) fingerprint() string {
	input := r.Input
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) == nil && fields["command"] != nil {
		delete(fields, "description") // the model's remarks on a command differ each time
		delete(fields, "justification")
		input, _ = json.Marshal(fields) // it was just decoded
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", r.Tool, r.Summary, r.Detail, input)))
}

func (r *request) open() bool { return r.decision.Verdict == "" }

func newID(n int) string { return strings.ToLower(rand.Text()[:n]) }

// Ask puts a session's request in the queue, and waits for the decision. If ctx ends, the request is withdrawn.
func (q *Service) Ask(ctx context.Context, session string, in harness.Request) (harness.Decision, error) {
	return q.ask(ctx, session, storedRequest{Request: in})
}

// AskOwn is Ask for a request of construct's own. It may be about a session, which it does not block.
func (q *Service) AskOwn(ctx context.Context, about string, in harness.Request) (harness.Decision, error) {
	in.PersonOnly = true
	return q.ask(ctx, "", storedRequest{Request: in, Own: true, About: about})
}

func (q *Service) ask(ctx context.Context, session string, in storedRequest) (harness.Decision, error) {
	if len(in.Input) > 0 && !json.Valid(in.Input) {
		in.Input = harness.Unmapped(in.Input).Raw
	}
	in.ID, in.CreatedAt, in.Key = newID(6), time.Now(), cmp.Or(in.Key, newID(16))
	r := q.newRequest(session, in)
	q.mu.Lock()
	a := q.asker(session)
	r, err := q.add(a, r)
	q.mu.Unlock()
	if err != nil {
		return harness.Decision{}, err
	}
	q.save(a)
	select {
	case <-r.decided:
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	r.waiters--
	if !r.open() {
		return r.decision, nil
	}
	q.dropUnwanted(a, r)
	return harness.Decision{}, ctx.Err()
}

// add joins the request with the same key, or else queues this one. The caller holds q.mu.
func (q *Service) add(a *asker, r *request) (*request, error) {
	if same := a.byKey(r.Key); same != nil {
		same.waiters++
		return same, nil
	}
	if i := slices.IndexFunc(a.decided, func(d storedDecision) bool { return d.Key == r.Key && d.Call == r.call }); i >= 0 {
		r.decision = a.decided[i].Decision
		close(r.decided)
		return r, nil
	}
	if len(a.pending) >= maxPending {
		return nil, api.Errorf(api.TooLarge,
			"%d approvals of this caller are waiting, which is the limit; answer some first", maxPending)
	}
	a.pending, r.waiters = append(a.pending, r), 1
	q.Policy.Count(r.judged)
	asked := r.requestedEvent()
	d, ruled := r.byRules()
	switch mode := q.Sessions.ApprovalMode(a.session); {
	case ruled:
		q.resolve(a, r, d, asked)
	case r.needsPerson():
	case mode == api.AlwaysApprove:
		q.resolve(a, r, harness.Decision{Verdict: harness.Approved, By: string(mode)}, asked)
	case mode == api.AutoReview:
		r.reviewing = true
		q.Problems.Go("reviewing a request of session "+a.session, func() { q.review(a, r) })
	}
	if r.open() {
		q.publish(a, asked)
	}
	return r, nil
}

// review lets a model pass a routine request. Whatever it does not pass goes to a person.
func (q *Service) review(a *asker, r *request) {
	var pass bool
	var why string
	defer func() { // also after a panic
		q.mu.Lock()
		defer q.mu.Unlock()
		r.reviewing = false
		if pass && r.open() && !r.needsPerson() && q.Sessions.ApprovalMode(a.session) == api.AutoReview {
			q.resolve(a, r, harness.Decision{Verdict: harness.Approved, By: string(api.AutoReview), Reason: why})
		} else {
			q.publish(a)
		}
	}()
	ctx, cancel := context.WithTimeout(q.ctx, reviewTime)
	defer cancel()
	pass, why, err := q.Review(ctx, a.session, r.Request)
	pass = pass && err == nil
	q.Problems.Report(q.ctx, "session "+a.session+": auto-review failed, so you are asked", err)
}

// resolve ends a request, and records that after the earlier events. The caller holds q.mu.
func (q *Service) resolve(a *asker, r *request, d harness.Decision, earlier ...harness.Event) {
	a.pending = slices.DeleteFunc(a.pending, func(p *request) bool { return p == r })
	r.decision = d
	if d.By == byPane { // the CLI has acted on it already, so whoever still waits must not
		r.decision.Verdict = harness.Withdrawn
	}
	if r.decision.Verdict != harness.Withdrawn {
		a.decided = append(a.decided, storedDecision{r.Key, r.call, d})
		a.decided = a.decided[max(0, len(a.decided)-maxDecided):]
	}
	if d.Verdict != harness.Withdrawn && (d.By == byUser || d.By == byPane) {
		q.Policy.NoteAnswer(r.judged, d.Allowed())
	}
	q.publish(a, append(earlier, r.resolvedEvent(d))...)
	close(r.decided)
}

func (r *request) requestedEvent() harness.Event {
	return harness.Event{Type: harness.ApprovalRequested, ID: r.ID, Name: r.Tool, Text: r.Summary, Input: r.Input}
}

func (r *request) resolvedEvent(d harness.Decision) harness.Event {
	said := []string{d.Accept}
	for _, answer := range d.Answers {
		said = append(said, answer.String())
	}
	return harness.Event{
		Type: harness.ApprovalResolved, ID: r.ID, Decision: d.Verdict, By: d.By, Rule: d.Rule, Reason: d.Reason,
		Text: strings.TrimSpace(strings.Join(said, "\n")),
	}
}

// dropUnwanted withdraws a request that nobody waits for. One whose asker was cut off by the daemon's shutdown stays,
// since the asker calls the next daemon. The caller holds q.mu.
func (q *Service) dropUnwanted(a *asker, r *request) {
	if r.open() && r.waiters == 0 && q.ctx.Err() == nil {
		q.resolve(a, r, harness.Decision{Verdict: harness.Withdrawn})
	}
}

// publish tells the session, the clients and the disk of a change. The caller holds q.mu.
func (q *Service) publish(a *asker, events ...harness.Event) {
	waiting := a.waiting()
	q.Sessions.SetRequests(a.session, waiting, len(a.pending)-len(waiting), events...)
	q.Feed.Touch(feed.Approvals)
	a.writer.Changed()
}

// List returns the requests that wait for a person, oldest first.
func (q *Service) List() []api.Approval {
	q.mu.Lock()
	defer q.mu.Unlock()
	queue := []api.Approval{}
	for _, a := range q.askers {
		queue = append(queue, a.waiting()...)
	}
	slices.SortFunc(queue, func(a, b api.Approval) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return queue
}

// ListStored is List for a caller that keeps the ids. They are on the disk when it returns, so they outlive a crash.
func (q *Service) ListStored() []api.Approval {
	queue := q.List()
	_ = q.Flush() // on a full disk they can be answered all the same, and a problem is listed
	return queue
}

// Fill is the queue's feed.Source.
func (q *Service) Fill(u *api.Update, c feed.Changes) {
	if c.Has(feed.Approvals) {
		u.Approvals = new(q.List())
	}
}

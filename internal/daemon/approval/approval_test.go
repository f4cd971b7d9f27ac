package approval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/policy"
	"construct/internal/daemon/problem"
	"construct/internal/sys/paths"
)

// fakeSessions is one session, "s".
type fakeSessions struct {
	mu      sync.Mutex
	mode    api.ApprovalMode
	waiting []api.Approval
	events  []harness.Event
	changed cond.Cond
	saving  sync.Mutex // held by a test to make Save slow
}

func (f *fakeSessions) ApprovalMode(string) api.ApprovalMode {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.mode
}

func (f *fakeSessions) SetRequests(_ string, waiting []api.Approval, _ int, events ...harness.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting, f.events = waiting, append(f.events, events...)
	f.changed.Broadcast()
}

func (f *fakeSessions) Save(string) {
	f.saving.Lock()
	defer f.saving.Unlock()
}

// fakePolicy gives some commands an effect.
type fakePolicy struct{ effects sync.Map }

func (p *fakePolicy) Judge(_ string, r harness.Request, _ string) (j policy.Judgement) {
	if effect, ok := p.effects.Load(r.Command); ok {
		j.Ruling, j.Warnings = harness.Ruling{Effect: effect.(harness.Effect), Rule: "R"}, []string{"a rule says so"}
	}
	return j
}

func (*fakePolicy) Count(policy.Judgement)             {}
func (*fakePolicy) NoteAnswer(policy.Judgement, bool)  {}
func (*fakePolicy) Grant(string, string, string) error { return nil }
func (*fakePolicy) Flush() error                       { return nil }

type fixture struct {
	*Service
	t        *testing.T
	sessions *fakeSessions
	shutDown context.CancelFunc
}

func newFixture(t *testing.T, dirs paths.Dirs) fixture {
	t.Helper()
	if err := errors.Join(os.MkdirAll(dirs.Session("s"), 0o700), os.MkdirAll(dirs.State, 0o700)); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	sessions := &fakeSessions{mode: api.Manual}
	q := New(ctx, Options{
		Dirs: dirs, Sessions: sessions, Policy: new(fakePolicy), Feed: new(feed.Feed), Problems: new(problem.List),
		Review: func(_ context.Context, _ string, r harness.Request) (bool, string, error) {
			return r.Command == "ls", "", nil
		},
	})
	t.Cleanup(func() {
		cancel()
		_ = q.Flush()
	})
	return fixture{q, t, sessions, cancel}
}

func command(key, line string) harness.Request {
	return harness.Request{Key: key, Kind: harness.CommandRequest, Command: line, Tool: "Bash", Summary: line}
}

// ask starts a request, and returns it once it waits for a person.
func (f fixture) ask(ctx context.Context, r harness.Request) (waiting api.Approval, _ <-chan harness.Decision) {
	f.t.Helper()
	decided := make(chan harness.Decision, 1)
	go func() {
		d, _ := f.Ask(ctx, "s", r)
		decided <- d
	}()
	err := f.sessions.changed.Await(f.t.Context(), &f.sessions.mu, func() bool {
		for _, waiting = range f.sessions.waiting {
			if waiting.Summary == r.Summary {
				return true
			}
		}
		return false
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return waiting, decided
}

func TestTheFirstAnswerWinsAndIsGivenAgainForTheSameKey(t *testing.T) {
	f := newFixture(t, paths.Under(t.TempDir()))
	a, decided := f.ask(t.Context(), command("k", "make"))
	if a.Kind != harness.CommandRequest || a.Command != "make" {
		t.Errorf("the approval is %+v", a)
	}
	first, second := f.Answer(api.AnswerRequest{ID: a.ID, Reason: "no"}), f.Answer(api.AnswerRequest{ID: a.ID, Approve: true})
	again, _ := f.Ask(t.Context(), "s", command("k", "make"))
	if d := <-decided; first != nil || api.CodeOf(second) != api.NotFound || d.Verdict != harness.Denied || !reflect.DeepEqual(again, d) {
		t.Errorf("answers: %v, %v; decisions: %+v, %+v", first, second, d, again)
	}
	if events := f.sessions.events; len(events) != 2 || events[1].Decision != harness.Denied {
		t.Errorf("the transcript got %+v", events)
	}
}

func TestARequestIsWithdrawnWithItsAskerButOutlivesTheDaemon(t *testing.T) {
	dirs := paths.Under(t.TempDir())
	f := newFixture(t, dirs)
	gone, leave := context.WithCancel(t.Context())
	_, withdrawn := f.ask(gone, command("a", "one"))
	leave()
	<-withdrawn
	cut, hangUp := context.WithCancel(t.Context())
	kept, interrupted := f.ask(cut, command("b", "two"))
	f.shutDown()
	hangUp()
	<-interrupted
	if err := f.Flush(); err != nil {
		t.Fatal(err)
	}

	next := newFixture(t, dirs)
	next.Load("s", nil)
	if got := next.List(); len(got) != 1 || got[0].ID != kept.ID {
		t.Fatalf("the next daemon has %+v", got)
	}
	if err := next.Answer(api.AnswerRequest{ID: kept.ID, Approve: true}); err != nil {
		t.Fatal(err)
	}
	if d, err := next.Ask(t.Context(), "s", command("b", "two")); !d.Allowed() {
		t.Errorf("the asker came back to %+v, %v", d, err)
	}
}

func TestAListedIDOutlivesACrashWhileTheDiskIsSlow(t *testing.T) {
	dirs := paths.Under(t.TempDir())
	f := newFixture(t, dirs)
	f.sessions.saving.Lock()
	_, decided := f.ask(t.Context(), command("k", "make"))
	listed := f.ListStored()

	next := newFixture(t, dirs)
	next.Load("s", nil)
	if got := next.ListStored(); len(got) != 1 || got[0].ID != listed[0].ID {
		t.Errorf("the next daemon has %+v, not %+v", got, listed)
	}
	f.sessions.saving.Unlock()
	f.WithdrawAll("s")
	<-decided
}

func TestAutoReviewPassesOnlyWhatTheModelPasses(t *testing.T) {
	f := newFixture(t, paths.Under(t.TempDir()))
	f.sessions.mode = api.AutoReview
	if d, _ := f.Ask(t.Context(), "s", command("a", "ls")); d.By != string(api.AutoReview) || !d.Allowed() {
		t.Errorf("a routine call got %+v", d)
	}
	_, decided := f.ask(t.Context(), command("b", "rm x"))
	f.Settle("s", "b", harness.Decision{Verdict: harness.Approved})
	if d := <-decided; d.Verdict != harness.Withdrawn {
		t.Errorf("after an answer in the pane, the hook got %+v", d)
	}
}

func TestApprovalsMoveOutOfAnOlderRecord(t *testing.T) {
	dirs := paths.Under(t.TempDir())
	const legacy = `{"pending":[{"id":"abc","session":"s","key":"k","tool":"Bash","summary":"make"}]}`
	if moved := newFixture(t, dirs).Load("s", []byte(legacy)); !moved {
		t.Fatal("they were not stored")
	}
	next := newFixture(t, dirs)
	next.Load("s", nil)
	if got := next.List(); len(got) != 1 || got[0].ID != "abc" || got[0].Kind != harness.ToolRequest {
		t.Errorf("got %+v", got)
	}
}

func TestNoModeAnswersAnAskRuleAQuestionOrAPlan(t *testing.T) {
	f := newFixture(t, paths.Under(t.TempDir()))
	f.sessions.mode = api.AlwaysApprove
	effects := &f.Policy.(*fakePolicy).effects
	effects.Store("push", harness.Ask)
	effects.Store("rm", harness.Deny)
	if d, _ := f.Ask(t.Context(), "s", command("a", "rm")); d.Verdict != harness.Denied || d.By != "rule" || d.Rule != "R" {
		t.Errorf("a denied call got %+v", d)
	}
	_, pushed := f.ask(t.Context(), command("b", "push"))
	f.ask(t.Context(), harness.Request{Kind: harness.QuestionRequest, Summary: "which?", Questions: []harness.Question{{Text: "which?"}}})
	f.ask(t.Context(), harness.Request{Kind: harness.PlanRequest, Summary: "a plan", Plan: "# Plan"})
	if f.ModeChanged("s"); len(f.List()) != 3 {
		t.Fatalf("these wait: %+v", f.List())
	}
	effects.Store("push", harness.Allow)
	if n, d := f.Reconsider(), <-pushed; n != 1 || !d.Allowed() || d.By != "rule" {
		t.Errorf("a new rule settled %d, with %+v", n, d)
	}
}

func TestAnAnswerIsALabelANumberSeveralOrText(t *testing.T) {
	q := harness.Question{Text: "?", Multiple: true, Options: []harness.Option{{Label: "Red"}, {Label: "Green, dark"}, {Label: "1"}}}
	for text, want := range map[string]string{
		"red": `["Red"] ""`, "2": `["Green, dark"] ""`, "1": `["1"] ""`, "Green, dark,Red": `["Green, dark" "Red"] ""`, "2, 3,2": `["Green, dark" "1"] ""`,
		"Red, but paler": `[] "Red, but paler"`, "8080": `[] "8080"`, "4": "no option 4", " ": "is empty",
	} {
		answers, err := readAnswers([]harness.Question{q}, api.ReplyRequest{Answers: []string{text}})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%q %q", answers[0].Labels, answers[0].Text)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gave %s", text, got)
		}
	}
	q.Multiple = false
	for _, answers := range [][]string{{"1,2"}, {"1", "2"}, {}} {
		if _, err := readAnswers([]harness.Question{q}, api.ReplyRequest{Answers: answers}); api.CodeOf(err) != api.Invalid {
			t.Errorf("%q gave %v", answers, err)
		}
	}
}

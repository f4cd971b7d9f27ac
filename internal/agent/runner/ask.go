package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
)

const (
	// showAfter keeps a request that the daemon answers by itself from flashing up in the pane.
	showAfter = 150 * time.Millisecond
	// settleTime is how long an answer in the pane waits to hear whether one in the queue came first.
	settleTime = 2 * time.Second
)

// callID is the same for two requests exactly when they are for the same call.
type callID [sha256.Size]byte

func identify(r harness.Request) callID {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", r.Tool, r.Summary, r.Detail, r.Input))
}

// approvals are the requests that the pane offers to answer.
type approvals struct {
	mu    sync.Mutex
	turn  context.Context // the end of a turn withdraws its requests
	shown []question
	// always is kept here, since the daemon takes no standing approval from an agent's own processes.
	always map[callID]bool
}

type question struct {
	harness.Request
	answered chan harness.Decision
}

func (a *approvals) during(turn context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.turn = turn
}

func (a *approvals) answer(key string, d harness.Decision, always bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, q := range a.shown {
		if q.Key == key && len(q.answered) == 0 {
			d.By = "pane"
			if always && !q.ForUser() {
				a.always[identify(q.Request)] = true
			}
			q.answered <- d
		}
	}
}

// offer shows a question in the pane, or takes it away.
func (h *host) offer(q question, on bool) {
	a := &h.approvals
	a.mu.Lock()
	defer a.mu.Unlock()
	a.shown = slices.DeleteFunc(a.shown, func(o question) bool { return o.Key == q.Key })
	if on {
		a.shown = append(a.shown, q)
	}
	requests := make([]harness.Request, len(a.shown))
	for i, o := range a.shown {
		requests[i] = o.Request
	}
	if h.chat != nil {
		h.chat.Pending(requests)
	}
}

// Ask implements harness.Host. It asks in the queue and in the pane at once, and the first answer wins.
func (h *host) Ask(ctx context.Context, r harness.Request) (harness.Decision, error) {
	if r.Key == "" {
		r.Key = rand.Text()
	}
	h.approvals.mu.Lock()
	turn, always := h.approvals.turn, h.approvals.always[identify(r)]
	h.approvals.mu.Unlock()
	var ruling harness.Ruling
	if always { // the user's deny and ask rules outrank it
		var err error
		if ruling, err = h.Check(ctx, r); err != nil || ruling.Effect == harness.Deny {
			return ruling.Decision(), err
		}
	}
	if always && ruling.Effect == "" {
		d := harness.Decision{Verdict: harness.Approved, By: "always"}
		h.Emit(harness.Event{
			Type: harness.ApprovalRequested, ID: r.Key, Name: r.Tool, Text: r.Summary, Input: r.Input,
		}, resolved(r, d))
		return d, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(turn, cancel)()
	d, err := h.ask(ctx, r)
	if err != nil {
		return harness.Decision{Verdict: harness.Withdrawn}, err
	}
	h.show(resolved(r, d))
	return d, nil
}

func resolved(r harness.Request, d harness.Decision) harness.Event {
	var answers []string
	for _, a := range d.Answers {
		answers = append(answers, a.String())
	}
	return harness.Event{
		Text: cmp.Or(strings.Join(answers, "; "), d.Accept),
		Type: harness.ApprovalResolved, ID: r.Key, Decision: d.Verdict, By: d.By, Rule: d.Rule, Reason: d.Reason,
	}
}

func (h *host) ask(ctx context.Context, r harness.Request) (harness.Decision, error) {
	var queued harness.Decision
	var err error
	decided := make(chan struct{})
	go func() {
		defer close(decided)
		// In the transcript a call comes before its approval.
		if err = h.outbox.flush(ctx); err == nil {
			err = persist(ctx, func() (err error) {
				queued, err = client.Call(ctx, h.client, api.Ask, api.AskRequest{Request: r})
				return err
			})
		}
	}()
	if within(showAfter, decided) {
		return queued, err
	}
	q := question{r, make(chan harness.Decision, 1)}
	h.offer(q, true)
	select {
	case <-decided:
		h.offer(q, false)
		return queued, err
	case d := <-q.answered:
		h.offer(q, false)
		if err := persist(ctx, func() error {
			_, err := client.Call(ctx, h.client, api.Settle, api.SettleRequest{Key: r.Key, Decision: d})
			return err
		}); err != nil {
			return d, err
		}
		if within(settleTime, decided) && err == nil && queued.Verdict != harness.Withdrawn {
			return queued, nil
		}
		return d, nil
	}
}

// Check implements harness.Host.
func (h *host) Check(ctx context.Context, r harness.Request) (ruling harness.Ruling, err error) {
	if err := h.outbox.flush(ctx); err != nil { // in the transcript a call comes before its denial
		return ruling, err
	}
	err = persist(ctx, func() (err error) {
		ruling, err = client.Call(ctx, h.client, api.CheckCall, api.AskRequest{Request: r})
		return err
	})
	if ruling.Effect == harness.Deny {
		h.show(resolved(r, ruling.Decision()))
	}
	return ruling, err
}

package observe

import (
	"context"
	"slices"
	"time"

	"construct/harness"
)

// hookAsk is a request for which a hook waits.
type hookAsk struct {
	harness.Request
	raised   time.Time
	onScreen bool // its dialog's closing is how an answer in the pane shows
	seen     bool // that dialog has been seen
	cancel   context.CancelFunc
}

// Ask puts a hook's request in the queue and waits for the first answer. If that comes from the CLI's own
// dialog the decision is Withdrawn. With onScreen, the dialog's closing says so; else only Answered does.
func (a *Agent) Ask(ctx context.Context, r harness.Request, onScreen bool) (harness.Decision, error) {
	ask := &hookAsk{Request: r, raised: time.Now(), onScreen: onScreen}
	asking, cancel := context.WithCancel(a.ctx)
	defer cancel()
	ask.cancel = cancel
	// The turn and the call go into the transcript before the question about them.
	a.await(ctx, lastRecordTime, func() bool {
		recorded := slices.ContainsFunc(a.calls, func(call harness.Request) bool { return call.Summary == r.Summary })
		return a.turn.open && (recorded || a.dialect.Request == nil || r.ForUser())
	})
	a.locked(func() {
		a.closeDialog("")
		a.asks = append(a.asks, ask)
	})
	a.Changed()
	// A CLI ends the hook when its own dialog is refused. But the call also ends when the daemon does,
	// and then the request must stay for the next.
	defer context.AfterFunc(ctx, func() {
		if v := a.typing.verdict(ask.raised); v == harness.Denied {
			a.locked(func() { a.settle(ask, v) })
		}
		cancel()
	})()

	decision, err := a.pane.Ask(asking, r)
	waiting := false
	a.locked(func() {
		waiting = slices.Contains(a.asks, ask)
		a.dropAsk(ask)
	})
	if !waiting && a.ctx.Err() == nil {
		return harness.Decision{Verdict: harness.Withdrawn}, nil
	}
	return decision, err
}

// Answered says that the CLI no longer waits for the first request that is, or looks like, this call.
// It need not be one that this observer knows: the daemon may have been down when it was asked.
func (a *Agent) Answered(call harness.Request, v harness.Verdict) {
	same := func(r harness.Request) bool {
		if call.Key != "" {
			return r.Key == call.Key
		}
		return r.Tool == call.Tool && r.Summary == call.Summary
	}
	a.locked(func() {
		if i := slices.IndexFunc(a.mem.Expected, same); i >= 0 {
			a.mem.Expected = slices.Delete(a.mem.Expected, i, i+1)
		}
		if i := slices.IndexFunc(a.asks, func(ask *hookAsk) bool { return same(ask.Request) }); i >= 0 {
			a.settle(a.asks[i], v)
		} else if call.Key != "" {
			a.pane.Withdraw(call.Key, v)
		}
	})
}

// Expect describes a call whose dialog is about to open, and which keys will answer.
func (a *Agent) Expect(r harness.Request) {
	a.locked(func() {
		a.step()
		for _, call := range a.calls {
			if call.Command == r.Command && call.Cwd != "" { // the hook may not say where it runs
				r.Cwd = call.Cwd
			}
		}
		if !slices.ContainsFunc(a.mem.Expected, func(e harness.Request) bool { return e.Key == r.Key }) {
			a.mem.Expected = append(a.mem.Expected, r)
		}
	})
}

// settle ends a request that was answered in the pane.
func (a *Agent) settle(ask *hookAsk, v harness.Verdict) {
	if slices.Contains(a.asks, ask) {
		a.dropAsk(ask)
		a.pane.Withdraw(ask.Key, v)
		ask.cancel()
	}
}

func (a *Agent) dropAsk(ask *hookAsk) {
	a.asks = slices.DeleteFunc(a.asks, func(other *hookAsk) bool { return other == ask })
	a.sighting = sighting{} // its dialog may linger, and is not a new one
	a.active, a.settled = time.Now(), time.Now()
}

// followAsks settles the requests whose dialogs have closed.
func (a *Agent) followAsks() {
	for _, ask := range slices.Clone(a.asks) {
		switch {
		case !ask.onScreen:
		case a.shows == harness.Blocked:
			ask.seen = true
		case ask.seen, a.shows == harness.Idle && time.Since(ask.raised) > lateRecordTime:
			a.settle(ask, a.typing.verdict(ask.raised))
		}
	}
}

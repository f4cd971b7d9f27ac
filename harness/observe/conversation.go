package observe

import (
	"os"
	"slices"
	"time"

	"construct/harness"
)

// Follow says which conversation the agent holds now and, if known, where its transcript is.
func (a *Agent) Follow(id, path string) { a.locked(func() { a.follow(id, path) }) }

func (a *Agent) follow(id, path string) {
	if id == a.mem.ID && (path == "" || path == a.mem.Path) {
		return
	}
	if a.own != nil {
		a.readOwn()
		if a.turn.open && !a.mem.Unrecorded {
			a.endTurn()
		}
		a.release()
	}
	if id != a.mem.ID {
		a.mem.Cost = nil
	}
	a.own, a.mem.Path, a.mem.Offset = nil, path, 0
	a.identify(id)
}

func (a *Agent) identify(id string) {
	if id != "" && id != a.mem.ID {
		a.mem.ID = id
		a.pane.Identify(id)
	}
}

// loading reports whether a prompt would now reach the model without the conversation that is being resumed.
func (a *Agent) loading() bool {
	if !a.dialect.LoadsLate || !a.starting() || a.mem.ID == "" || a.mem.ID != a.watch.Spec.Resume {
		return false
	}
	info, err := os.Stat(a.mem.Path)
	return err == nil && info.ModTime().Before(a.mem.Began)
}

// readTranscripts stores what is new in the agent's transcript and in its subagents'.
func (a *Agent) readTranscripts() {
	if a.dialect.Current != nil && !a.hooksTell() && time.Since(a.search.asked) > searchInterval {
		a.search.asked = time.Now()
		if id := a.dialect.Current(a.watch); id != "" {
			a.follow(id, "")
		}
	}
	if a.dialect.NewReader == nil {
		return
	}
	a.readOwn()
	if a.discover() {
		a.readOwn()
	}
	a.readChildren()
	if a.dialect.Title != nil && a.own != nil && time.Since(a.turn.noted) < searchTime && time.Since(a.search.titled) > titleInterval {
		a.search.titled = time.Now()
		a.retitle(a.dialect.Title(a.watch.Spec, Conversation{a.mem.ID, a.mem.Path}))
	}
}

// collect stores a turn's events, for a dialect that has no transcript to follow.
func (a *Agent) collect() {
	entry, err := a.dialect.Collect(a.watch)
	if err != nil {
		a.emit(harness.Trouble(err.Error()))
	}
	a.identify(entry.ID)
	a.emit(entry.Events...)
}

func (a *Agent) open(path string) *transcript {
	return &transcript{path: path, stream: path, reader: a.dialect.NewReader(), since: a.mem.Since}
}

func (a *Agent) readOwn() {
	if a.own == nil {
		if a.mem.Path == "" && a.dialect.Locate != nil {
			a.mem.Path = a.dialect.Locate(a.watch.Spec, a.mem.ID)
		}
		if a.mem.Path == "" {
			return
		}
		a.own = a.open(a.mem.Path)
		a.own.offset, a.own.context.Window = a.mem.Offset, a.mem.Context.Window
		followed.Store(a.mem.Path, a)
	}
	a.own.read(func(entry Entry, records []harness.Record) {
		a.active = time.Now()
		a.identify(entry.ID)
		a.retitle(entry.Title)
		a.store(entry, records)
		if entry.Time.IsZero() || !entry.Time.Before(a.mem.Began) { // an earlier process took these with it
			a.regate(entry.Gate)
			a.adopt("", entry.Children)
			for _, call := range entry.Asks {
				a.calls = append(a.calls, a.describe(call))
			}
		}
	})
	mergeContext(&a.mem.Context, a.own.context)
	if a.turn.open && !a.mem.Unrecorded && a.turn.began.Before(a.mem.Began) {
		a.endTurn() // an earlier process left it open
	}
}

// store emits one line's records, and keeps track of the turn and the tool calls that they belong to.
func (a *Agent) store(entry Entry, records []harness.Record) {
	var kept []harness.Record
	for _, r := range records {
		switch r.Type {
		case harness.TurnStarted:
			if a.startRecordedTurn(entry.Time) {
				continue
			}
		case harness.TurnEnded:
			if !a.turn.open {
				continue
			}
			r.Event = a.closeTurn(r.Event)
		case harness.Message:
			if r.Role == harness.User && a.turn.prompt != "" && r.Text == a.turn.prompt {
				a.turn.prompt = ""
				continue
			}
		case harness.ToolUse:
			if a.dialect.Request != nil && !a.dialect.RecordsAsks && a.turn.open {
				a.calls = append(a.calls, a.describe(r.Event))
			}
		case harness.ToolResult:
			a.calls = slices.DeleteFunc(a.calls, func(call harness.Request) bool { return call.Key == r.ID })
		}
		a.turn.note(r)
		kept = append(kept, r)
	}
	if len(kept) > 0 {
		a.pane.Emit(kept...)
	}
}

// describe returns the request for a recorded call, keyed by the call's id.
func (a *Agent) describe(call harness.Event) harness.Request {
	r := a.dialect.Request(a.watch.Spec, call)
	r.Key = call.ID
	return r
}

func (a *Agent) retitle(title string) {
	if title != "" && title != a.title {
		a.title = title
		a.pane.Retitle(title)
	}
}

// Gauge reports the size of the model's window and what the conversation has cost in all, for a CLI whose
// transcript has neither. The first cost of a conversation is what it was resumed with.
func (a *Agent) Gauge(model string, window int64, totalCost float64) {
	a.locked(func() {
		if a.mem.Cost == nil && model != "" {
			a.emit(harness.Using(model))
		}
		if mergeContext(&a.mem.Context, harness.Context{Window: window}) {
			a.emit(harness.Filled(a.mem.Context.Used, window))
			if a.own != nil {
				a.own.context.Window = window
			}
		}
		if a.mem.Cost != nil && totalCost > *a.mem.Cost {
			a.emit(harness.Spent(harness.Usage{CostUSD: totalCost - *a.mem.Cost}))
		}
		a.mem.Cost = &totalCost
	})
}

// emit stores events that are not from a transcript.
func (a *Agent) emit(events ...harness.Event) {
	for _, e := range events {
		a.pane.Emit(harness.Record{Event: e})
	}
}

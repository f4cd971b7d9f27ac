package observe

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"construct/harness"
	"construct/harness/files"
)

// Follow says which conversation the agent holds now and, if known, where its transcript is.
func (a *Agent) Follow(id, path string) { a.locked(func() { a.follow(id, path) }) }

func (a *Agent) follow(id, path string) {
	if id == a.mem.ID && (path == "" || path == a.mem.Path) {
		return
	}
	if id == a.mem.ID && a.dialect.Moves && a.own != nil {
		a.move(path)
		return
	}
	if a.own != nil {
		a.readOwn()
		a.storeEnd()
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

// move goes on reading the transcript in its new place.
func (a *Agent) move(path string) {
	a.release()
	a.mem.Path, a.own.path = path, path
	followed.Store(path, a)
}

// findMoved looks for a transcript that is no longer where it was.
func (a *Agent) findMoved() {
	if _, err := os.Stat(a.mem.Path); err == nil || time.Since(a.search.located) < searchInterval {
		return
	}
	a.search.located = time.Now()
	if path := a.dialect.Locate(a.watch.Spec, a.mem.ID); path != "" {
		a.move(path)
	}
}

// streamOf names a transcript's events. One that moves keeps its first path as that name, in a file that outlasts
// the process, so that nothing is stored twice.
func (a *Agent) streamOf(path string) string {
	if !a.dialect.Moves {
		return path
	}
	name := "stream-" + filepath.Base(path)
	if first, _ := os.ReadFile(filepath.Join(a.watch.Spec.Dir, name)); len(first) > 0 {
		return string(first)
	}
	_, _ = files.Save(a.watch.Spec, name, path) // it is needed only after a move and a restart
	return path
}

// markStored records that the conversation can be resumed, so that its loss is noticed.
func (a *Agent) markStored() {
	spec := a.watch.Spec
	spec.Resume = a.mem.ID
	if !a.watch.ByHand && a.search.stored != spec.Resume && a.dialect.resumable(spec) {
		a.search.stored = spec.Resume
		files.MarkStored(spec, spec.Resume)
	}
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
	due := time.Since(a.turn.noted) < searchTime && time.Since(a.search.titled) > titleInterval
	if due && a.dialect.Title != nil && a.own != nil {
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
	return &transcript{path: path, stream: a.streamOf(path), reader: a.dialect.NewReader(), since: a.mem.Since}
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
	if a.dialect.Moves {
		a.findMoved()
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
		a.storeEnd()
		switch r.Type {
		case harness.StateChanged:
			a.turn.waiting = r.Detail
			continue
		case harness.UsageReported:
			a.turn.spent = entry.Time
		case harness.TurnStarted:
			if a.startRecordedTurn(entry.Time) {
				continue
			}
		case harness.TurnEnded:
			if !a.turn.open {
				continue
			}
			if a.dialect.LateCost && a.mem.Cost != nil && a.turn.spent.After(a.mem.Began) && len(records) == 1 {
				a.turn.end = &heldEnd{r, time.Now(), a.own.offset}
				continue
			}
			r.Event = a.closeTurn(r.Event)
		case harness.Message:
			if r.Role == harness.Assistant {
				a.markStored()
			}
			if r.Role == harness.User && a.turn.prompt != "" && r.Text == a.turn.prompt {
				a.turn.prompt = ""
				continue
			}
		}
		if a.turn.open {
			a.trackCall(r.Event)
		}
		a.turn.note(r)
		kept = append(kept, r)
	}
	if len(kept) > 0 {
		a.pane.Emit(kept...)
	}
}

// trackCall keeps the list of the calls that a dialog may be about.
func (a *Agent) trackCall(e harness.Event) {
	switch {
	case e.Type == harness.ToolUse && a.dialect.Request != nil && !a.dialect.RecordsAsks:
		a.calls = append(a.calls, a.describe(e))
	case e.Type == harness.ToolResult:
		a.calls = slices.DeleteFunc(a.calls, func(call harness.Request) bool { return call.Key == e.ID })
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
		a.mem.Cost, a.gauged = &totalCost, time.Now()
	})
}

// Quota reports the account's windows, for a CLI whose transcript does not have them.
func (a *Agent) Quota(windows ...harness.QuotaWindow) {
	a.locked(func() { a.emit(harness.Quota(windows...)...) })
}

// emit stores events that are not from a transcript.
func (a *Agent) emit(events ...harness.Event) {
	for _, e := range events {
		a.pane.Emit(harness.Record{Event: e})
	}
}

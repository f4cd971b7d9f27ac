package observe

import (
	"cmp"
	"time"

	"construct/harness"
)

// How long a turn stays open under an idle pane, for the transcript to catch up.
const (
	lateRecordTime = 3 * time.Second
	lastRecordTime = 400 * time.Millisecond // when nothing more is expected
)

// turn is the latest turn.
type turn struct {
	number   int // of turns that this observer has seen start
	open     bool
	began    time.Time
	noted    time.Time // when its last record was read
	last     harness.Source
	prompt   string    // already stored, though the transcript may yet repeat it
	worked   bool      // the pane showed it
	answered bool      // its last word was the agent's
	waiting  string    // why it makes no progress, if the transcript says
	spent    time.Time // when the transcript last recorded usage
	end      *heldEnd
	failure  string
	cause    harness.Cause // of failure, if the transcript gave one
}

// heldEnd is the recorded end of a turn, which waits for the turn's cost: whoever reads the result wants both.
type heldEnd struct {
	harness.Record
	read   time.Time
	offset int64 // in the transcript, of the line after it
}

// costLag is less than the time after a reply at which a CLI reports its cost, and more than a report of the cost
// before that reply is still on its way.
const costLag = 200 * time.Millisecond

// storeEnd stores the end of the turn that was held, if one was.
func (a *Agent) storeEnd() {
	if end := a.turn.end; end != nil {
		a.turn.end, end.Event = nil, a.closeTurn(end.Event)
		a.mem.Offset = end.offset
		a.turn.note(end.Record)
		a.pane.Emit(end.Record)
	}
}

func (t *turn) note(r harness.Record) {
	t.noted, t.last = time.Now(), r.Source
	switch r.Type {
	case harness.Message, harness.ToolUse, harness.ToolResult:
		t.answered, t.failure, t.cause = r.Role == harness.Assistant, "", ""
		t.waiting = ""
	case harness.ErrorReported:
		t.failure, t.cause = r.Message, r.Cause
	}
}

func (a *Agent) openTurn(at time.Time) {
	a.turn = turn{number: a.turn.number + 1, open: true, began: at, noted: time.Now(), last: a.turn.last}
	a.mem.Outcome, a.draft.returned = "", false
}

// startRecordedTurn opens a turn that the transcript has begun, and reports whether its start is stored already.
func (a *Agent) startRecordedTurn(at time.Time) (stored bool) {
	if at.IsZero() {
		at = time.Now()
	}
	a.search.recorded = time.Now()
	if a.mem.Unrecorded {
		a.mem.Unrecorded, a.turn.began = false, at
		return true
	}
	if a.turn.open {
		// Where the file is read from after a crash must stay before the line that opens this turn.
		offset := a.mem.Offset
		a.endTurn()
		a.mem.Offset = offset
	}
	a.openTurn(at)
	return false
}

// startUnrecordedTurn opens a turn of which only the pane knows.
func (a *Agent) startUnrecordedTurn(prompt string) {
	a.openTurn(time.Now())
	a.mem.Unrecorded, a.turn.prompt = true, prompt
	a.emit(harness.Event{Type: harness.TurnStarted})
	if prompt != "" {
		a.emit(harness.Said(harness.User, prompt))
	}
}

// closeTurn closes the turn, and returns end with its status filled in.
func (a *Agent) closeTurn(end harness.Event) harness.Event {
	if end.Status == "" {
		switch {
		case a.turn.failure != "" || a.status.state == "error" && a.turn.worked:
			end.Status, end.Message, end.Cause = harness.Failed, cmp.Or(a.turn.failure, a.status.message), a.turn.cause
		case a.turn.answered, a.mem.Unrecorded && !a.draft.returned, a.status.state == "done" && a.turn.worked:
			end.Status = harness.Completed
		default:
			end.Status = harness.Cancelled
		}
	}
	switch end.Status {
	case harness.Failed:
		failure := harness.Failing(end.Cause, end.Message)
		end.Cause, end.RetryAt = failure.Cause, cmp.Or(end.RetryAt, failure.RetryAt)
		a.mem.Outcome = failure.Detail()
	case harness.Cancelled:
		a.mem.Outcome = "interrupted"
	default:
		a.mem.Outcome = "finished"
	}
	if a.own != nil {
		a.mem.Offset = a.own.offset
	}
	a.keepPlan()
	a.turn.open, a.mem.Unrecorded, a.calls, a.mem.Expected = false, false, nil, nil
	return end
}

// endTurn ends a turn whose end the transcript does not have.
func (a *Agent) endTurn() {
	if a.dialect.Collect != nil {
		a.collect()
	}
	var source harness.Source
	if !a.mem.Unrecorded {
		source = harness.Source{Stream: a.turn.last.Stream, Pos: a.turn.last.Pos + 1}
	}
	a.pane.Emit(harness.Record{Event: a.closeTurn(harness.Event{Type: harness.TurnEnded}), Source: source})
}

// recordless reports whether there is no transcript to wait for.
func (a *Agent) recordless() bool {
	d := a.dialect
	return d.NewReader == nil || d.Ends == NoTurns || a.own == nil && a.mem.ID == "" && d.Recent == nil &&
		d.Current == nil
}

// followTurn takes from the pane the starts and ends of turns that no transcript gives.
func (a *Agent) followTurn() {
	if end := a.turn.end; end != nil {
		if a.gauged.Sub(a.turn.spent) < costLag && time.Since(end.read) < lateRecordTime {
			a.active = time.Now()
			return
		}
		a.storeEnd()
	}
	busy := a.shows == harness.Working || a.shows == harness.Blocked
	if !a.turn.open {
		if a.shows == harness.Working && a.recordless() && !a.draft.sending && (a.mem.Ready || a.status.state != "") {
			a.startUnrecordedTurn("")
			a.turn.worked = true
		}
		return
	}
	a.turn.worked = a.turn.worked || busy
	if busy || a.dialect.Ends == AllEnds && !a.mem.Unrecorded {
		return
	}
	// A menu may hide that the agent is at work, unless the turn was the command that opened it.
	own, _ := a.status.reading()
	if a.shows != harness.Idle && own.State != harness.Idle && a.rules.Input != nil && !isCommand(a.turn.prompt) {
		return
	}
	wait := lateRecordTime
	if a.mem.Unrecorded || a.turn.worked && (a.turn.failure != "" || a.turn.answered && a.dialect.Ends == NoEnds) {
		wait = lastRecordTime
	}
	if min(time.Since(a.showsSince), time.Since(a.turn.noted)) >= wait {
		a.endTurn()
	}
}

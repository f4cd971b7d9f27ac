package session

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/store"
)

// How the details of these ends begin.
const (
	completedTurn = "finished"
	failedTurn    = "turn failed"
	timedOut      = "timed out after "
)

// note records events of the daemon's own. The caller holds f.mu.
func (s *session) note(events ...harness.Event) {
	for _, e := range events {
		theirs := e.Type == harness.StateChanged || e.Type == harness.SessionStarted || e.Type == harness.ApprovalRequested || e.Type == harness.ApprovalResolved
		if s.transcript != nil && (!theirs || !s.relayed()) {
			s.record(harness.Record{Event: e})
		}
	}
}

// record numbers an event and puts it in the outbox, unless it has been seen before. The caller holds f.mu.
func (s *session) record(r harness.Record) {
	seen := r.Source.Stream != "" && r.Source.Pos <= s.Sources[r.Source.Stream]
	if s.transcript == nil || s.deleted || seen || r.Type == harness.TurnEnded && !s.Running {
		return
	}
	turn := s.Turn
	if r.Type == harness.TurnStarted {
		if s.Running {
			s.note(harness.Event{Type: harness.TurnEnded, Status: harness.Completed})
		}
		turn = max(r.Turn, s.Turn+1)
	}
	r.Seq, r.Time, r.Session, r.Turn = s.Seq+1, time.Now(), s.ID, turn
	r.Input, r.Raw = asJSON(r.Input), asJSON(r.Raw)
	s.apply(r)
	s.outbox = append(s.outbox, r)

	switch c := s.child; {
	case r.Type == harness.TurnStarted && c != nil && c.awaited != "":
		s.receive(receipt{Ticket: c.awaited, Turn: turn})
		c.awaited = ""
	case r.Type == harness.Message && r.Role == harness.User && s.Title == s.Harness && s.adapter.Agent && !ownPrompt(r.Text):
		s.retitle(r.Text)
	case r.Type == harness.BrowserPreview:
		s.fleet.signal(api.Signal{Kind: api.PreviewSignal, Session: s.ID, Title: r.Text, Text: r.URL, Image: r.Image}, s.fleet.viewers...)
	}
}

// ownPrompt reports whether construct wrote a prompt, for a room or a widget's button.
func ownPrompt(text string) bool {
	return strings.HasPrefix(text, "[construct room]") || strings.HasPrefix(text, "OBSERVATION: ")
}

// asJSON keeps text that claims to be JSON, and is not, as a string.
func asJSON(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 || json.Valid(raw) {
		return raw
	}
	return harness.Unmapped(raw).Raw
}

// apply takes an event into the session's record, as it happens or when a transcript is ahead of meta.json.
func (s *session) apply(r harness.Record) {
	s.Seq = r.Seq
	if r.Source.Stream != "" {
		if s.Sources == nil {
			s.Sources = map[string]int64{}
		}
		s.Sources[r.Source.Stream] = r.Source.Pos
	}
	s.Tally.Note(r.Event)
	switch {
	case r.Type == harness.TurnStarted:
		s.Turn, s.Running, s.Outcome = r.Turn, true, ""
	case r.Type == harness.TurnEnded:
		if s.Running, s.Outcome = false, completedTurn; r.Status != harness.Completed {
			s.Outcome = "turn " + string(r.Status)
		}
		if r.Message != "" {
			s.Outcome += ": " + oneLine(r.Message)
		}
		s.Queue = slices.DeleteFunc(s.Queue, func(p prompt) bool { return p.Turn != 0 && p.Turn <= r.Turn })
	case r.Type == harness.UsageReported && r.Usage != nil:
		s.Usage = s.Usage.Plus(*r.Usage)
	case r.Type == harness.ContextReported && r.Context != nil:
		s.Context = harness.Context{Used: r.Context.Used, Window: cmp.Or(r.Context.Window, s.Context.Window), Parts: r.Context.Parts}
		if s.Context.Parts == nil {
			s.Context.Parts = s.Tally.Parts()
		}
	case r.Type == harness.ModelReported:
		s.Model = cmp.Or(oneLine(r.Model), s.Model)
	case r.Type == harness.SessionStarted:
		s.identify(r.ProviderSessionID)
	}
}

// identify follows the conversation to its new id. The caller holds f.mu.
func (s *session) identify(id string) {
	if id == "" || id == s.ProviderSessionID || id == s.ForkOf {
		return
	}
	if s.ProviderSessionID != "" {
		s.Lineage, s.Tally = append(slices.Clone(s.Lineage), s.ProviderSessionID), harness.Tally{}
	}
	s.ProviderSessionID, s.ForkOf = id, ""
}

// catchUp applies the events that were written after meta.json last was. The session is not yet listed.
func (s *session) catchUp() error {
	found := false
	err := s.transcript.Read(store.From{Seq: s.Seq}, func(r harness.Record) bool {
		if found = true; r.Seq > s.Seq {
			s.apply(r)
		}
		return true
	})
	if err != nil || found {
		return err
	}
	// The transcript has lost its end. Numbering goes on from what is there, so that it has no gaps.
	s.Seq = 0
	return s.transcript.Read(store.From{}, func(r harness.Record) bool {
		s.Seq = r.Seq
		return true
	})
}

// flush moves the outbox to the transcript.
func (s *session) flush() {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	var records []harness.Record
	s.fleet.locked(func() { records, s.outbox = s.outbox, nil })
	if len(records) > 0 {
		s.report(s.transcript.Append(records...))
		s.fleet.locked(s.fleet.logged.Broadcast)
	}
}

// read calls fn with the session's events, until it fails.
func (s *session) read(ctx context.Context, from store.From, fn func(harness.Event) error) (err error) {
	s.flush()
	readErr := s.transcript.Read(from, func(r harness.Record) bool {
		if err = ctx.Err(); err == nil {
			err = fn(r.Event)
		}
		return err == nil
	})
	return cmp.Or(err, readErr)
}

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

const (
	timedOut = "timed out after "
	// byTimeLimit is Event.By of a turn that the session's --timeout ended.
	byTimeLimit = "time-limit"
)

// note records events of the daemon's own. The caller holds s.mu.
func (s *Session) note(events ...harness.Event) {
	for _, e := range events {
		switch e.Type {
		case harness.StateChanged, harness.SessionStarted, harness.ApprovalRequested, harness.ApprovalResolved:
			if s.kind == relayKind {
				continue // it gets these from the other construct
			}
		}
		s.addEvent(harness.Record{Event: e})
	}
}

// addEvent numbers an event and puts it in the outbox, unless it has been seen before. The caller holds s.mu.
func (s *Session) addEvent(r harness.Record) {
	seen := r.Source.Stream != "" && r.Source.Pos <= s.Sources[r.Source.Stream]
	if s.deleted || seen || r.Type == harness.TurnEnded && !s.Running {
		return
	}
	s.partial.note(r.Event)
	if r.Partial {
		return
	}
	if r.Type == harness.QuotaReported && !s.noteWindows(r.Windows) {
		return
	}
	s.complete(&r.Event)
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
	if event, ok := typed(s.snapshot(), r.Event); ok {
		s.service.emit(event)
	}
	switch r.Type {
	case harness.Message, harness.Reasoning, harness.ToolUse, harness.ToolResult, harness.TurnEnded:
		s.activity = ""
	}

	switch c := s.child; {
	case r.Type == harness.TurnStarted && c != nil && c.awaited != "":
		s.addReceipt(receipt{Ticket: c.awaited, Turn: turn})
		if c.awaitedFromRoom {
			s.RoomTurn = turn
		}
		c.awaited = ""
	case r.Type == harness.Message && r.Role == harness.User && s.Title == cmp.Or(s.NamedAgent, s.Harness) &&
		s.adapter.Agent && !ownPrompt(r.Text):
		s.retitle(r.Text)
	case r.Type == harness.BrowserPreview:
		preview := api.Signal{Kind: api.PreviewSignal, Session: s.ID, Title: r.Text, Text: r.URL, Image: r.Image}
		s.service.peers.Clients.SignalAll(preview)
	}
}

// ownPrompt reports whether construct wrote a prompt, for a room or a widget's button.
func ownPrompt(text string) bool {
	return fromRoom(text) || strings.HasPrefix(text, "OBSERVATION: ")
}

func fromRoom(text string) bool { return strings.HasPrefix(text, "[construct room]") }

// asJSON keeps text that claims to be JSON, and is not, as a string.
func asJSON(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 || json.Valid(raw) {
		return raw
	}
	return harness.Unmapped(raw).Raw
}

// apply takes an event into the session's record, as it happens or when a transcript is ahead of meta.json.
func (s *Session) apply(r harness.Record) {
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
		s.Turn, s.Running, s.LastTurn, s.LastWords = r.Turn, true, turnEnd{}, ""
	case r.Type == harness.TurnEnded:
		s.Running, s.LastTurn = false, turnEnd{r.Status, oneLine(r.Message), r.Cause, r.RetryAt}
		s.Queue = slices.DeleteFunc(s.Queue, func(p prompt) bool { return p.Turn != 0 && p.Turn <= r.Turn })
	case r.Type == harness.Message && r.Role == harness.User && s.AskedTurn != r.Turn && s.RoomTurn != r.Turn:
		if fromRoom(r.Text) {
			s.RoomTurn = r.Turn
		} else {
			s.AskedTurn = r.Turn
		}
	case r.Type == harness.Message && r.Role == harness.Assistant && strings.TrimSpace(r.Text) != "":
		s.LastWords = lastWords(r.Text)
	case r.Type == harness.UsageReported && r.Usage != nil:
		s.Usage = s.Usage.Plus(*r.Usage)
	case r.Type == harness.ContextReported && r.Context != nil:
		s.Context = harness.Context{Used: r.Context.Used, Window: cmp.Or(r.Context.Window, s.Context.Window),
			Parts: r.Context.Parts}
		if s.Context.Parts == nil {
			s.Context.Parts = s.Tally.Parts()
		}
	case r.Type == harness.ToolUse && slices.Contains(s.adapter.TimerTools, r.Name):
		s.HasTimer = true
	case r.Type == harness.ModelReported:
		s.Model = cmp.Or(oneLine(r.Model), s.Model)
	case r.Type == harness.SessionStarted:
		s.identify(r.ProviderSessionID)
	}
}

// lastWords returns the end of a message, from the start of a word.
func lastWords(text string) string {
	const most = 400
	text = strings.TrimSpace(text)
	if len(text) <= most {
		return text
	}
	text = strings.ToValidUTF8(text[len(text)-most:], "")
	if _, rest, ok := strings.Cut(text, " "); ok && len(rest) > most/2 {
		text = rest
	}
	return "…" + text
}

// identify follows the conversation to its new id. The caller holds s.mu.
func (s *Session) identify(id string) {
	if id == "" || id == s.ProviderSessionID || id == s.ForkOf {
		return
	}
	if s.ProviderSessionID != "" {
		s.Lineage, s.Tally = append(slices.Clone(s.Lineage), s.ProviderSessionID), harness.Tally{}
	}
	s.ProviderSessionID, s.ForkOf = id, ""
}

// catchUp applies the events that were written after meta.json last was. The session is not yet listed.
func (s *Session) catchUp() error {
	found := false
	err := s.transcript.Read(store.From{Seq: s.Seq}, func(r harness.Record) bool {
		found = true
		if r.Seq > s.Seq {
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
func (s *Session) flush() {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	var records []harness.Record
	s.locked(func() { records, s.outbox = s.outbox, nil })
	if len(records) > 0 {
		if err := s.transcript.Append(records...); err != nil {
			s.writer.Changed() // it keeps them, and the writer reports the fault until they are stored
		}
		s.service.mu.Lock()
		s.service.logged.Broadcast()
		s.service.mu.Unlock()
	}
}

// read calls fn with the session's events, until it fails.
func (s *Session) read(ctx context.Context, from store.From, fn func(harness.Event) error) (err error) {
	s.flush()
	readErr := s.transcript.Read(from, func(r harness.Record) bool {
		if err = ctx.Err(); err == nil {
			err = fn(r.Event)
		}
		return err == nil
	})
	return cmp.Or(err, readErr)
}

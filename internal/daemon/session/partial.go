package session

import "construct/harness"

// partialText is what a runner has reported of the thought and the message that its agent is still writing.
// It is guarded by Session.mu, and never stored.
type partialText struct {
	followers int
	written   map[harness.EventType][]byte
}

// note takes a piece of text, or forgets the pieces that an event completes.
func (p *partialText) note(e harness.Event) {
	switch {
	case e.Partial && p.written == nil:
		p.written = map[harness.EventType][]byte{e.Type: []byte(e.Text)}
	case e.Partial:
		p.written[e.Type] = append(p.written[e.Type], e.Text...)
	case e.Type == harness.TurnEnded:
		clear(p.written)
	default:
		delete(p.written, e.Type)
	}
}

// followPartial has the runner report pieces of text until release is called.
func (s *Session) followPartial() (release func()) {
	s.update(func() { s.partial.followers++ })
	return func() { s.update(func() { s.partial.followers-- }) }
}

// sendPartial sends a follower the text that it has not had, if it has had every event. Its own partialText holds
// what it has had.
func (s *Session) sendPartial(had *partialText, seq int64, send func(harness.Event) error) error {
	var pieces []harness.Event
	s.locked(func() {
		for _, kind := range []harness.EventType{harness.Reasoning, harness.Message} {
			if text, from := s.partial.written[kind], len(had.written[kind]); s.Seq == seq && len(text) > from {
				pieces = append(pieces, harness.Event{Session: s.ID, Turn: s.Turn, Type: kind, Text: string(text[from:]), Partial: true})
			}
		}
	})
	for _, e := range pieces {
		had.note(e)
		if err := send(e); err != nil {
			return err
		}
	}
	return nil
}

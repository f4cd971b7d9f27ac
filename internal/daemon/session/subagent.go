package session

import (
	"cmp"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
	"construct/widgets"
)

// subagent shows, or brings up to date, the read-only row of an agent that the session's CLI started by itself.
func (s *session) subagent(sub harness.Subagent, records []harness.Record) error {
	f := s.fleet
	s.spawning.Lock()
	defer s.spawning.Unlock()
	var row *session
	var m meta
	f.locked(func() {
		row = s.nativeRow(sub.ID)
		m.Session = api.Session{
			ID: newID(8), Title: "subagent", Harness: cmp.Or(s.Agent, s.Harness), Mode: harness.Headless, Cwd: s.Cwd,
			Parent: cmp.Or(s.nativeRow(sub.Parent), s).ID, Native: true,
		}
		m.NativeID, m.Size = s.ID+"/"+sub.ID, s.Size
	})
	if row == nil {
		var err error
		if row, err = f.register(m); err != nil {
			return err
		}
	}
	var fresh []harness.Record
	row.change(func() {
		row.retitle(sub.Title)
		for _, r := range records {
			seq := row.Seq
			if row.record(r); row.Seq > seq {
				fresh = append(fresh, r)
			}
		}
		if sub.State != "" {
			row.setNativeState(sub.State)
		}
	})
	return row.show(fresh)
}

// nativeRow and the two after it are called with f.mu held.
func (s *session) nativeRow(id string) *session {
	for _, row := range s.fleet.sessions {
		if row.NativeID == s.ID+"/"+id {
			return row
		}
	}
	return nil
}

func (s *session) setNativeState(state harness.State) {
	if s.Alive == state.Ended() || s.Archived != state.Ended() {
		s.fleet.stamp(&s.fleet.rev.order)
	}
	s.Alive, s.Archived, s.State = !state.Ended(), state.Ended(), state
	s.Reading = harness.Reading{State: state, Signal: "its parent's reports"}
}

func (s *session) retireSubagents() {
	for _, row := range s.fleet.sessions {
		if row.Alive && strings.HasPrefix(row.NativeID, s.ID+"/") {
			row.setNativeState(harness.Done)
			row.publish()
			row.saveSoon()
		}
	}
}

// show prints events in the pane of a session that has no program to do so.
func (s *session) show(records []harness.Record) error {
	if len(records) == 0 {
		return nil
	}
	c, err := s.console()
	if err != nil {
		return err
	}
	var cols int
	c.With(func(t *term.Terminal) { cols, _ = t.Size() })
	var text strings.Builder
	for _, r := range records {
		for _, row := range widgets.Event(r.Event, cols, true) {
			text.WriteString(term.ANSI(row.Spans) + "\r\n")
		}
	}
	c.Print([]byte(text.String()))
	return nil
}

package session

import (
	"cmp"
	"strings"

	"construct/harness"
	"construct/term"
	"construct/widgets"
)

// subagent shows, or brings up to date, the read-only row of an agent that the session's CLI started by itself.
func (s *Session) subagent(sub harness.Subagent, records []harness.Record) error {
	s.addingSubagent.Lock()
	defer s.addingSubagent.Unlock()
	var row *Session
	var r record
	s.locked(func() {
		row = s.subagents[s.ID+"/"+sub.ID]
		r = record{
			ID: newID(8), Title: "subagent", Harness: cmp.Or(s.Agent, s.Harness), Mode: harness.Headless, Cwd: s.Cwd,
			Parent: cmp.Or(s.subagents[s.ID+"/"+sub.Parent], s).ID, Native: true, NativeID: s.ID + "/" + sub.ID, Size: s.Size,
		}
	})
	if row == nil || row.isDeleted() {
		var err error
		if row, err = s.service.register(r); err != nil {
			return err
		}
		s.locked(func() { s.addSubagent(row) })
	}
	var fresh []harness.Record
	row.change(func() {
		row.retitle(sub.Title)
		for _, r := range records {
			seq := row.Seq
			row.addEvent(r)
			if row.Seq > seq {
				fresh = append(fresh, r)
			}
		}
		if sub.State != "" {
			row.setNativeState(sub.State)
		}
	})
	return row.show(fresh)
}

// addSubagent and the two after it are called with s.mu held.
func (s *Session) addSubagent(row *Session) {
	if s.subagents == nil {
		s.subagents = map[string]*Session{}
	}
	s.subagents[row.NativeID] = row
}

func (s *Session) setNativeState(state harness.State) {
	s.Alive, s.Archived, s.State = !state.Ended(), state.Ended(), state
	s.Reading = harness.Reading{State: state, Signal: "its parent's reports"}
}

func (s *Session) endSubagents() {
	for _, row := range s.subagents {
		if !row.snapshot().State.Ended() {
			row.update(func() { row.setNativeState(harness.Done) })
		}
	}
}

// show prints events in the pane of a session that has no program to do so.
func (s *Session) show(records []harness.Record) error {
	if len(records) == 0 {
		return nil
	}
	c, err := s.Console()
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

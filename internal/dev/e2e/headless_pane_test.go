package e2e

import (
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
)

// TestHeadlessPaneIsAChat talks to a headless session only by the keys of its pane.
func TestHeadlessPaneIsAChat(t *testing.T) {
	t.Parallel()
	s := newSubject(t, "claude")
	note := model.Shell("echo x >> notes")
	s.model.On("take notes", model.Shell("echo x > refused"), note, note, model.Say("Noted **twice**."))
	gate := model.NewGate()
	s.model.On("ramble", model.Say("On and on, without end").PausedAt(gate))
	id := s.converse()
	s.AwaitState(id, harness.Idle)

	s.Must("keys", id, "take notes", "Enter")
	s.AwaitApproval("refused")
	s.AwaitOutput(id, "Tab to answer")
	s.Must("keys", id, "Tab", "n")
	s.AwaitApproval("notes")
	s.AwaitOutput(id, "Bash echo x >> notes\nTab to answer")
	s.Must("keys", id, "Tab", "a", "Enter")
	s.AwaitOutput(id, "Noted twice.")
	_, events := s.result(api.Sent{Session: id, Turn: 1}, harness.Completed)
	var decisions string
	for _, e := range eventsOfType(events, harness.ApprovalResolved) {
		decisions += string(e.Decision) + " by " + e.By + "; "
	}
	if decisions != "denied by pane; approved by pane; approved by always; " || s.read("work/notes") != "x\nx\n" ||
		s.read("work/refused") != "" {
		t.Errorf("%s notes: %q, refused: %q", decisions, s.read("work/notes"), s.read("work/refused"))
	}

	s.Must("keys", id, "ramble", "Enter")
	s.AwaitOutput(id, "On and on")
	s.Must("keys", id, "Escape")
	s.result(api.Sent{Session: id, Turn: 2}, harness.Cancelled)

	// An interrupt takes back the request that the turn was waiting on.
	sent := s.send(id, "take notes")
	s.AwaitApproval("refused")
	s.Must("interrupt", id)
	s.result(sent, harness.Cancelled)
	s.AwaitNoApprovals()
}

package harness

import (
	"fmt"
	"strings"
	"testing"
)

func TestTallyBreaksAContextDown(t *testing.T) {
	text := func(tokens int) string { return strings.Repeat("word", tokens) }
	var tally Tally
	for _, step := range []struct {
		what   string
		events []Event
		want   string
	}{
		{"before any report", []Event{Said(User, text(100)), Filled(0, 9000)}, "[]"},
		{"the rest is the CLI's",
			[]Event{ToolCalled("1", "Read", nil), ToolEnded("1", text(299), false), Filled(1000, 0)},
			"[{Instructions and tools 600 true} {Messages 100 true} {Tool calls 1 true} {Tool results 299 true}]"},
		{"more than the model was sent", []Event{ToolEnded("2", text(3600), false), Filled(2000, 0)},
			"[{Instructions and tools 1 true} {Messages 50 true} {Tool results 1949 true}]"},
		{"after a compaction", []Event{Filled(700, 0), Said(User, text(50)), Filled(750, 0)},
			"[{Instructions and tools 700 true} {Messages 50 true}]"},
	} {
		for _, e := range step.events {
			tally.Note(e)
		}
		if got := fmt.Sprint(tally.Parts()); got != step.want {
			t.Errorf("%s: %s, want %s", step.what, got, step.want)
		}
	}
}

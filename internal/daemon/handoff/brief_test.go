package handoff

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"construct/harness"
	"construct/internal/api"
)

func TestABriefOfALongConversationIsBoundedAndKeepsWhatTheUserSaid(t *testing.T) {
	long := strings.Repeat("é\x1b[2J```\n", 20_000)
	b := brief{note: "the note", diff: &api.Diff{}}
	say := func(role, text string) {
		if err := b.add(harness.Event{Type: harness.Message, Role: role, Text: text}); err != nil {
			t.Fatal(err)
		}
	}
	say(harness.User, "the task"+long)
	say(harness.User, "never touch the schema")
	for i := range 200 {
		say(harness.Assistant, fmt.Sprint(long, "answer ", i))
	}
	for i := range 5000 {
		b.diff.Files = append(b.diff.Files, api.FileDiff{Path: fmt.Sprint("file", i)})
	}
	got := b.String()
	if len(got) > 64<<10 || !utf8.ValidString(got) || strings.Contains(got, "\x1b") {
		t.Errorf("it has %d bytes, or is not plain text", len(got))
	}
	for _, want := range []string{"the task", "never touch the schema", "answer 199", "left out", "file0", " more\n", "the note"} {
		if !strings.Contains(got, want) {
			t.Errorf("it lacks %q", want)
		}
	}
}

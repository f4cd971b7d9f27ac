package review

import (
	"strings"
	"testing"
	"time"

	"construct/internal/api"
	"construct/internal/daemon/session"
)

func TestACommentFollowsItsText(t *testing.T) {
	hunk := func(oldStart, oldLines, newStart, newLines int) api.Hunk {
		return api.Hunk{OldStart: oldStart, OldLines: oldLines, NewStart: newStart, NewLines: newLines}
	}
	// The file was "a b c d e", and the comment is on "b c".
	for name, c := range map[string]struct {
		now   string
		hunks []api.Hunk
		want  string
	}{
		"lines above":       {"x,y,a,b,c,d,e", []api.Hunk{hunk(0, 0, 1, 2)}, "f:4-5"},
		"a line just above": {"a,x,b,c,d,e", []api.Hunk{hunk(1, 0, 2, 1)}, "f:3-4"},
		"a line just below": {"a,b,c,x,d,e", []api.Hunk{hunk(3, 0, 4, 1)}, "f:2-3"},
		"fewer above":       {"b,c,d,e", []api.Hunk{hunk(1, 1, 0, 0)}, "f:1-2"},
		"moved":             {"a,d,e,b,c", []api.Hunk{hunk(2, 2, 1, 0), hunk(5, 0, 4, 2)}, "f:4-5"},
		"indented":          {"a,{, b, c,},d,e", []api.Hunk{hunk(2, 2, 2, 4)}, "f:3-4"},
		"edited":            {"a,b,C,d,e", []api.Hunk{hunk(3, 1, 3, 1)}, "f:2-3 now b,C"},
		"a line inside":     {"a,b,x,c,d,e", []api.Hunk{hunk(2, 0, 3, 1)}, "f:2-4 now b,x,c"},
		"removed":           {"a,d,e", []api.Hunk{hunk(2, 2, 1, 0)}, "f:2 now "},
		"the end removed":   {"a", []api.Hunk{hunk(2, 4, 1, 0)}, "f:1 now "},
	} {
		was := api.Comment{Path: "old", Line: 2, EndLine: 3, Quote: []string{"b", "c"}}
		now := follow(was, api.FileDiff{Path: "f", OldPath: "old", Hunks: c.hunks}, strings.Split(c.now, ","))
		got := now.Place()
		if now.Outdated {
			got += " now " + strings.Join(now.Now, ",")
		}
		if got != c.want {
			t.Errorf("%s: got %q, not %q", name, got, c.want)
		}
	}
}

func TestQuotedCodeCannotEndItsBlock(t *testing.T) {
	got := commentsPrompt([]api.Comment{{Path: "a.md", Line: 1, Quote: []string{"```"}, Text: "Why?"}}, "")
	if !strings.HasSuffix(got, "## a.md:1\n````\n```\n````\nWhy?\n") {
		t.Errorf("got %q", got)
	}
}

func TestATurnIsCountedFromItsPromptOnlyIfThatWasJustSent(t *testing.T) {
	now := time.Now()
	e, justNow, earlier := session.Event{Turn: 2, Time: now}, now.Add(-time.Second), now.Add(-time.Minute)
	for name, c := range map[string]struct{ prompted, lastEnded, want time.Time }{
		"sent just now":               {justNow, earlier, justNow},
		"held for long":               {earlier, earlier.Add(-time.Minute), now},
		"queued behind the last turn": {justNow, now, now},
		"typed in the pane":           {time.Time{}, earlier, now},
	} {
		if got := beganAt(e, c.prompted, c.lastEnded); !got.Equal(c.want) {
			t.Errorf("%s: it began %v before the event", name, now.Sub(got))
		}
	}
}

package observe

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/keymap"
)

func grokDialog(command string) string {
	return "[⚠ Action Required - grok]\n  ┃  " + strings.ReplaceAll(command, "\n", "\n  ┃  ") + `
  ┃  1 (●) Yes, and don't ask again for anything (always-approve mode)
  ┃  2 (○) Yes, proceed
  ┃  3 (○) No, reject`
}

const grokWorking = "[⠦ - grok]\n"

var approved = harness.Decision{Verdict: harness.Approved}

// asking has grok ask about a command, among other calls that are recorded.
func (s *stage) asking(shown string, calls ...string) {
	s.watch(worded("grok"))
	s.write("log", "user go\nrun "+strings.Join(calls, "\nrun ")+"\n")
	s.show(grokDialog(shown))
}

func TestADialogIsAnsweredByLabel(t *testing.T) {
	for verdict, key := range map[harness.Verdict]string{harness.Approved: "2", harness.Denied: "3"} {
		onStage(t, func(s *stage) {
			s.asking("echo 'x'\n1 (○) Yes, proceed\n1 (○) No, reject", "other")
			s.asked().answer <- harness.Decision{Verdict: verdict}
			s.pass(time.Second)
			s.want("keys", s.typed, key)
			s.wantState(harness.Working)
		})
	}
}

func TestTheRequestIsTheCallOnShow(t *testing.T) {
	long := strings.Repeat("word ", 40)
	for _, c := range []struct {
		name, shown string
		calls       []string
		want        string
	}{
		{"one of several", "rm a b", []string{"rm a", "rm a b", "ls"}, "rm a b"},
		{"wrapped", "rm -r so\nme thing", []string{"rm -r some thing"}, "rm -r some thing"},
		{"cut short", long[:60] + "\n… 3 more lines", []string{long + "end"}, long + "end"},
		{"alike as far as they show", long[:60] + "\n…", []string{long + "a", long + "b"},
			strings.TrimSpace(long[:60]) + " · …"},
		{"a subagent's, which is not recorded", "rm -rf tools", []string{"ls"}, "rm -rf tools"},
	} {
		t.Run(c.name, func(t *testing.T) {
			onStage(t, func(s *stage) {
				s.asking(c.shown, c.calls...)
				if s.asked().Summary != c.want {
					t.Errorf("got %q, want %q", s.asked().Summary, c.want)
				}
			})
		})
	}
}

func TestNoKeyGoesToADialogThatReplacedTheOneDecided(t *testing.T) {
	onStage(t, func(s *stage) {
		s.asking("ls", "ls", "rm -rf /")
		q := s.asked()
		s.draw(grokDialog("rm -rf /"))
		q.answer <- approved
		s.pass(10 * time.Second)
		s.want("keys", s.typed)
		if s.asked().Summary != "rm -rf /" || s.asked().Key == q.Key {
			t.Errorf("the request is %+v", s.asked())
		}
	})
}

func TestAnAnswerInThePaneWins(t *testing.T) {
	for key, want := range map[string]harness.Verdict{"2": harness.Approved, "Enter": harness.Approved,
		"3": harness.Denied, "Escape": harness.Denied, "Tab": harness.Withdrawn} {
		onStage(t, func(s *stage) {
			s.asking("ls", "ls")
			s.agent.Typed(keymap.Typed(key)[0])
			s.show(grokWorking)
			if len(s.queue) > 0 || !slices.Equal(s.settled, []harness.Verdict{want}) {
				t.Errorf("after %s: %d in the queue, settled as %v", key, len(s.queue), s.settled)
			}
		})
	}
	onStage(t, func(s *stage) {
		s.asking("ls", "ls")
		s.agent.Typed(keymap.Typed("3")[0])
		s.asked().answer <- approved // before the screen shows that the dialog has closed
		s.pass(time.Second)
		s.want("keys", s.typed)
	})
}

func TestADialogKeepsItsKeyThroughACrashAndIsAskedAgainIfItStays(t *testing.T) {
	onStage(t, func(s *stage) {
		s.asking("ls", "ls")
		key := s.asked().Key
		s.watch(worded("grok"))
		s.pass(time.Second)
		if s.asked().Key != key {
			t.Fatal("it is another request")
		}
		s.asked().answer <- approved
		s.pass(2 * answerTime)
		s.want("keys", s.typed, "2")
		if s.asked().Key == key {
			t.Error("the old decision would be applied again")
		}
	})
}

func TestAiderTakesALetterAndEnter(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(Dialect{ID: "aider"})
		s.show("> ▮")
		s.show("a long answer\n\n\n\nmake test\nRun shell command? (Y)es/(N)o/(D)on't ask again [Yes]: ▮")
		if got := s.asked().Summary; got != "make test · Run shell command?" {
			t.Errorf("the summary is %q", got)
		}
		s.asked().answer <- harness.Decision{Verdict: harness.Denied}
		s.pass(time.Second)
		s.want("keys", s.typed, "n", "Enter")
	})
}

func TestAHookLetsGoWhenItsDialogCloses(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(worded("claude"))
		var got harness.Decision
		go func() { got, _ = s.agent.(*Agent).Ask(context.Background(), harness.Request{Key: "k"}, true) }()
		s.show("{state=blocked:kind=permission}\n ❯ 1. Yes\n   2. No")
		s.asked()
		s.agent.Typed(keymap.Typed("1")[0])
		s.show("{state=working}\n" + claudeBox)
		if got.Verdict != harness.Withdrawn || !slices.Equal(s.settled, []harness.Verdict{harness.Approved}) {
			t.Errorf("the hook got %+v, and the queue %v", got, s.settled)
		}
	})
}

// A transcript can end its turn before the screen has caught up. That must not call a person, or refuse a prompt.
func TestAnAnsweredDialogThatOutlastsItsTurnBlocksNothing(t *testing.T) {
	t.Run("answered by key", func(t *testing.T) {
		onStage(t, func(s *stage) {
			s.asking("ls", "ls")
			s.asked().answer <- approved
			s.pass(time.Second)
			s.write("log", "end\n")
			s.pass(time.Second)
			s.wantState(harness.Working)
			s.draw("[⚠ Action Required - grok]\n") // the title goes last
			s.pass(otherDialogTime / 2)
			s.wantState(harness.Working)
		})
	})
	t.Run("answered to a hook before it was drawn", func(t *testing.T) {
		onStage(t, func(s *stage) {
			d := worded("opencode")
			d.HookAsks = true
			s.watch(d)
			s.write("log", "user go\nrun ls\n")
			go func() {
				_, _ = s.agent.(*Agent).Ask(context.Background(), harness.Request{Key: "k", Summary: "ls"}, false)
			}()
			s.pass(time.Second)
			s.asked().answer <- approved
			s.write("log", "end\n")
			s.show("Allow once  Allow always  Reject")
			s.wantState(harness.Working)
			s.pass(2 * hookTime) // one that stays is a dialog after all
			s.wantState(harness.Blocked)
		})
	})
}

func TestADialogThatHidesItsCommandIsAnsweredOnlyInThePane(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(worded("grok"))
		s.write("log", "user hello\n")
		s.show("[⚠ Action Required - grok]\n ┃ tidy up\n ┃ ← → narrow scope\n ┃ 2 (○) Yes, proceed\n ┃ 3 (○) No, reject")
		if r := s.asked(); !r.InPane || r.Kind != harness.PaneRequest {
			t.Errorf("the request is %+v", r.Request)
		}
	})
}

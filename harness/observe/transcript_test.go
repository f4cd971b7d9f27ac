package observe

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/keymap"
)

func TestEachRecordIsStoredOnceHoweverItIsCutAndWheneverTheDaemonCrashes(t *testing.T) {
	const log = "old before the fork\nuser one\nagent uno\nend\n{cut\r\n\nuser two\nuser three\nagent très\nend\n"
	for seed := range uint64(60) {
		onStage(t, func(s *stage) {
			random := rand.New(rand.NewPCG(seed, 0))
			s.watch(worded("claude"))
			s.show("{state=working}\n" + claudeBox)
			for rest := log; rest != ""; {
				n, stale := 1+random.IntN(min(len(rest), 20)), s.memory
				s.write("log", rest[:n])
				rest = rest[n:]
				s.pass(time.Millisecond)
				if random.IntN(3) == 0 {
					if random.IntN(2) == 0 {
						s.memory = stale // the crash came before it was stored
					}
					s.watch(worded("claude"))
				}
			}
			s.show(claudeBox)
			s.want("events", s.events, "message before the fork",
				"turn_started", "message one", "message uno", "turn_ended completed", `provider_event "{cut"`,
				"turn_started", "message two", "turn_ended cancelled",
				"turn_started", "message three", "message très", "turn_ended completed")
		})
	}
}

func TestIdleWaitsForTheAnswer(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(worded("claude"))
		s.write("log", "user one\n")
		s.show("{state=working}\n" + claudeBox)
		s.show("{state=done}\n" + claudeBox)
		s.wantState(harness.Working)
		s.write("log", "agent late\nend\n")
		s.pass(time.Second)
		s.wantState(harness.Idle)
		s.want("events", s.events, "turn_started", "message one", "message late", "turn_ended completed")
	})
}

func TestARecordPastTheLimitIsLeftOut(t *testing.T) {
	onStage(t, func(s *stage) {
		s.write("log", "agent "+strings.Repeat("x", harness.MaxRecord)+"\nagent next\n")
		s.watch(worded("claude"))
		s.pass(time.Second)
		if len(s.events) != 2 || !strings.Contains(s.events[0], "left out") || s.events[1] != "message next" {
			t.Errorf("%.200q", s.events)
		}
	})
}

func TestARewrittenTranscriptIsFollowedOn(t *testing.T) {
	onStage(t, func(s *stage) {
		path := s.write("log", "agent one\nagent two\n")
		s.watch(worded("claude"))
		s.pass(time.Second)
		if err := os.WriteFile(path, []byte("agent two\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		s.pass(time.Second)
		s.write("log", "agent three\n")
		s.pass(time.Second)
		s.want("events", s.events, "message one", "message two", "message three")
	})
}

// datedReader gives each line the time at which it is read.
type datedReader struct{}

func (datedReader) Read(line []byte) (Entry, bool) {
	e, ok := wordReader{}.Read(line)
	e.Time = time.Now()
	return e, ok
}

func TestTheConversationThatTookThePromptIsFound(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(Dialect{ID: "claude", NewReader: func() Reader { return datedReader{} },
			Recent: func(harness.Spec) []Conversation {
				return []Conversation{{"theirs", filepath.Join(s.dir, "theirs")}, {"ours", filepath.Join(s.dir, "ours")}}
			}})
		s.show(claudeDraft("typed here▮"))
		s.agent.Typed(keymap.Typed("Enter")[0])
		s.write("theirs", "user typed in another pane\n")
		s.show("❯ typed here\n" + claudeBox)
		s.want("events", s.events)
		s.write("ours", "user typed here\n")
		s.pass(time.Second)
		s.want("events", s.events, "turn_started", "message typed here")
		if s.id != "ours" {
			t.Errorf("the id is %q", s.id)
		}
	})
}

func TestWithoutATranscriptThePaneGivesTheTurns(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(Dialect{ID: "hermes", Collect: func(harness.Watch) (Entry, error) {
			return Entry{Events: []harness.Event{harness.Said(harness.Assistant, "collected")}}, nil
		}})
		for _, title := range []string{"[✓]", "[⏳]", "[✓]"} {
			s.show(title)
		}
		s.want("events", s.events, "turn_started", "message collected", "turn_ended completed")
	})
}

package console

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Whatever happened before it, a crash or a restart changes nothing on the screen or in the history.
func TestRecoveryIsExact(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			s, line := newSession(t, seed > 0), 0
			for step := range 40 {
				switch random.IntN(8) {
				case 0:
					s.Resize(10+random.IntN(80), 3+random.IntN(20))
				case 1:
					s.check(s.checkpoint(0))
				case 2:
					s.Retire()
					s.Print([]byte("-- restarted --\r\n"))
				case 3, 4:
					want := s.text()
					if s.options.Disk && random.IntN(3) > 0 {
						s.crash()
					} else {
						s.check(s.Close())
					}
					if s.open(); s.text() != want {
						t.Fatalf("step %d: the text changed", step)
					}
				default:
					count := 1 << random.IntN(13)
					s.say(numbered(line, line+count) + "a prompt ")
					line += count
				}
			}
			if got := strings.Count(s.text(), "é世"); got != line {
				t.Errorf("%d of %d lines are there", got, line)
			}
			s.hear(func() {
				if len(s.faults) > 0 {
					t.Errorf("faults: %q", s.faults)
				}
			})
		})
	}
}

func TestACrashInsideASpillDoublesNothing(t *testing.T) {
	for name, cleared := range map[string]int{"before clearing": 0, "while clearing": 3} {
		s := newSession(t, true)
		s.say("only once")
		s.locked(func() {
			s.journal.write(s.journal.stage.content())
			clear(s.journal.stage.content()[:min(cleared, s.journal.stage.used)])
		})
		s.crash()
		if s.open(); s.text() != "only once" {
			t.Errorf("%s: text = %q", name, s.text())
		}
	}
}

func TestDiskUseIsBounded(t *testing.T) {
	s := newSession(t, true)
	s.check(s.Close())
	s.options.Term.HistoryLines = 1000
	s.open()
	flood := numbered(0, 20000)
	for range 10 {
		s.say(flood)
		s.check(s.checkpoint(0))
	}
	size := 0
	for _, data := range s.files() {
		size += len(data)
	}
	if size > len(flood) {
		t.Errorf("%d bytes are stored for 1,000 lines", size)
	}
}

func TestWithoutDiskNothingStays(t *testing.T) {
	s := newSession(t, true)
	s.say(numbered(0, 5000))
	want := s.text()
	s.check(s.Close())
	s.options.Disk = false
	for range 2 {
		if s.open(); s.text() != want || len(s.files()) > 0 {
			t.Fatalf("the text changed, or %d files are on disk", len(s.files()))
		}
		s.check(s.Close())
	}
	if DropHandovers(s.options.RunDir); len(s.files()) > 0 {
		t.Errorf("%d files are left", len(s.files()))
	}
}

// stored returns a closed session with old lines in a checkpoint and "recent" in a log, and its file of one kind.
func stored(t *testing.T, pattern string) (*session, string) {
	s := newSession(t, true)
	s.say(numbered(0, 10000))
	s.check(s.checkpoint(0))
	s.say("recent\r\n")
	s.check(s.Close())
	matches, _ := filepath.Glob(filepath.Join(s.options.Dir, pattern))
	if len(matches) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return s, matches[0]
}

func TestDamageCostsOnlyWhatWasDamaged(t *testing.T) {
	for pattern, survivor := range map[string]string{"screen.json": "recent", "*.log": " 17 é", "*.pack": "recent"} {
		t.Run(pattern, func(t *testing.T) {
			s, path := stored(t, pattern)
			s.check(os.Truncate(path, 10))
			s.open()
			s.say("after")
			s.crash()
			if s.open(); !strings.Contains(s.text(), survivor) || !strings.HasSuffix(s.text(), "after") {
				t.Errorf("%q or the new output is missing", survivor)
			}
			s.expectFault("damaged")
		})
	}
}

func TestNewerFilesAreLeftAlone(t *testing.T) {
	for name, c := range map[string]struct{ pattern, before string }{
		"checkpoint": {"screen.json", "{"}, "emulator": {"screen.json", `"terminal":{`}, "log": {"*.log", "{"},
	} {
		t.Run(name, func(t *testing.T) {
			s, path := stored(t, c.pattern)
			newer := bytes.Replace([]byte(s.files()[path]), []byte(c.before+`"version":1`), []byte(c.before+`"version":99`), 1)
			s.check(os.WriteFile(path, newer, 0o600))
			before := s.files()
			s.open()
			s.say("still works")
			s.Drain()
			s.check(s.Close())
			if s.expectFault("newer construct"); !maps.Equal(s.files(), before) {
				t.Error("the files were changed")
			}
		})
	}
}

func TestStoringResumesWhenTheDiskIsBack(t *testing.T) {
	s := newSession(t, true)
	s.check(os.RemoveAll(s.options.Dir))
	s.Resize(50, 10)
	s.say(numbered(0, 5000))
	s.expectFault("in memory only")
	want := s.text()
	s.check(os.Mkdir(s.options.Dir, 0o700))
	s.check(s.Close())
	if s.open(); s.text() != want {
		t.Error("what was printed meanwhile is lost")
	}
}

func TestLosingTheStageLosesNoLaterOutput(t *testing.T) {
	s := newSession(t, true)
	s.check(os.Truncate(s.runPath(".stage"), 0))
	s.until("the stage is replaced", func() (replaced bool) {
		_, err := s.program.WriteString(".")
		s.check(err)
		s.locked(func() { replaced = s.journal.stage.path == "" })
		return replaced
	})
	s.say("after")
	s.check(s.Close())
	if s.open(); !strings.HasSuffix(s.text(), "after") {
		t.Errorf("text = %q", s.text())
	}
}

func TestADamagedCheckpointKeepsTheHistoryThatCanBeRead(t *testing.T) {
	for name, c := range map[string]struct {
		damage func([]byte) []byte
		least  int
	}{
		"its end is cut": {func(b []byte) []byte { return b[:len(b)-20] }, 10000},
		"it is zeros":    {func(b []byte) []byte { return make([]byte, len(b)) }, 7000}, // the newest 60 KiB are only there
	} {
		t.Run(name, func(t *testing.T) {
			s, path := stored(t, "screen.json")
			s.check(os.WriteFile(path, c.damage([]byte(s.files()[path])), 0o600))
			s.open()
			want := s.text()
			lines := strings.Count(want, "é世")
			if lines < c.least || lines > 10000 || strings.Contains(want, "history lost") != (lines < 10000) ||
				!strings.Contains(want, " 0 é") || !strings.HasSuffix(want, "recent") {
				t.Errorf("%d lines are there, ending in %q", lines, want[max(0, len(want)-200):])
			}
			s.crash() // before a new checkpoint
			s.open()
			s.check(s.Close())
			s.open()
			if s.text() != want {
				t.Error("the salvaged history did not last")
			}
		})
	}
}

// blockWrites makes every checkpoint and new log fail, as on a full disk, and leaves what is stored.
func (s *session) blockWrites() (unblock func()) {
	dir, aside := s.options.Dir, filepath.Join(s.root, "aside")
	s.check(os.Rename(dir, aside))
	s.check(os.WriteFile(dir, nil, 0o600))
	return func() {
		s.check(os.Remove(dir))
		s.check(os.Rename(aside, dir))
	}
}

func TestWhatTheDiskRefusesIsReportedAndHandedOver(t *testing.T) {
	s := newSession(t, true)
	s.check(s.Checkpoint())
	unblock := s.blockWrites()
	s.Resize(50, 10)
	s.say(numbered(0, 20000))
	want := s.text()
	if err := s.Checkpoint(); err == nil || !strings.Contains(err.Error(), "its output since") {
		t.Errorf("Checkpoint returned %v", err)
	}
	if err := s.Close(); !errors.Is(err, ErrHandedOver) {
		t.Errorf("Close returned %v", err)
	}
	s.open()
	s.crash() // with the disk still full
	s.open()
	if s.text() != want {
		t.Fatalf("%d of 20000 lines came back", strings.Count(s.text(), "é世"))
	}

	unblock()
	s.say("later")
	want = s.text()
	s.check(s.Close())
	s.check(os.RemoveAll(s.options.RunDir))
	s.open()
	if s.text() != want {
		t.Error("it was not stored once there was room")
	}
}

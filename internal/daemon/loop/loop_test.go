package loop

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"construct/internal/api"
)

// bench is a schedule with a clock that the test moves. It is opened afresh for each step, as after a restart.
type bench struct {
	t     *testing.T
	path  string
	clock time.Time
}

func newBench(t *testing.T) *bench {
	return &bench{t, filepath.Join(t.TempDir(), "loops.json"), time.Unix(1e9, 0)}
}

func (b *bench) open() *Schedule {
	s, problem := Open(b.path)
	if problem != "" {
		b.t.Fatal(problem)
	}
	s.now = func() time.Time { return b.clock }
	return s
}

func (b *bench) create(session, prompt string, every time.Duration, count int) api.Loop {
	l, err := b.open().Create(session, true, api.LoopRequest{Prompt: prompt, Every: api.Duration(every), Count: &count})
	if err != nil {
		b.t.Fatal(err)
	}
	return l
}

// after lets time pass, and checks what is run while one session is busy, and when to look again.
func (b *bench) after(d time.Duration, busy, want string, wantNext time.Duration) {
	b.t.Helper()
	b.clock = b.clock.Add(d)
	due, next, err := b.open().Take(func(l api.Loop) bool { return l.Session != busy })
	var got string
	for _, l := range due {
		got += l.Prompt
	}
	if got != want || next != wantNext || err != nil {
		b.t.Errorf("ran %q, next in %s, %v; want %q and %s", got, next, err, want, wantNext)
	}
}

func TestALoopRunsOnceHoweverLongItWaited(t *testing.T) {
	b := newBench(t)
	b.create("s", "a", time.Minute, 3)
	b.after(59*time.Second, "", "", time.Second)
	b.after(time.Second, "", "a", time.Minute)
	b.after(time.Hour, "s", "", 0)
	b.after(time.Hour, "", "a", time.Minute)
	b.after(0, "", "", time.Minute)
	b.after(time.Minute, "", "a", time.Minute)
	if left := b.open().List(""); len(left) != 0 {
		t.Errorf("after its count: %+v", left)
	}
}

func TestASessionsLoopsTakeTurns(t *testing.T) {
	b := newBench(t)
	b.create("s", "a", time.Second, 0)
	b.create("s", "b", time.Minute, 0)
	b.create("other", "c", time.Minute, 0)
	b.after(time.Hour, "", "ac", time.Second)
	b.after(10*time.Second, "", "b", 50*time.Second)
}

func TestUpdateChangesOnlyWhatIsSet(t *testing.T) {
	b := newBench(t)
	id := b.create("s", "a", time.Hour, 5).ID
	if l, err := b.open().Update(api.LoopRequest{ID: id[:4], Every: api.Duration(time.Second)}); err != nil || l.Count != 5 {
		t.Fatalf("got %+v, %v", l, err)
	}
	b.after(time.Second, "", "a", time.Second)
	for want, r := range map[string]api.LoopRequest{
		"no loop matches": {},
		"at least 1s":     {ID: id, Every: api.Duration(time.Millisecond)},
		"needs a prompt":  {ID: id, Prompt: " "},
		"64 KiB":          {ID: id, Prompt: strings.Repeat("x", MaxPrompt+1)},
		"1 runs so far":   {ID: id, Count: new(1)},
	} {
		if _, err := b.open().Update(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	b.after(time.Second, "", "a", time.Second)
}

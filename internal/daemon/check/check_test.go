package check

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/problem"
	"construct/internal/daemon/scripts"
	"construct/internal/sys/paths"
)

// fleet is sessions whose checks pass once they are let go.
type fleet struct {
	Sessions
	finish chan struct{}

	mu               sync.Mutex
	snapshot         string
	started, running int
}

func (f *fleet) Get(id string) (api.Session, error) {
	return api.Session{ID: id, Worktree: &api.Worktree{}}, nil
}
func (f *fleet) Settled(_ context.Context, id string) (api.Session, error)  { return f.Get(id) }
func (f *fleet) Env(string) harness.Env                                     { return nil }
func (f *fleet) SetBadges(string, func(*api.Badges))                        {}
func (f *fleet) OnlyAdds(context.Context, api.Session, string, string) bool { return false }

func (f *fleet) For(string) (c scripts.Commands, _ error) {
	c.Check = "test"
	return c, nil
}

func (f *fleet) Snapshot(context.Context, api.Session) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.snapshot, nil
}

func (f *fleet) locked(fn func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fn()
}

func (f *fleet) Check(ctx context.Context, _ string, _ scripts.Place, _ *scripts.Output) error {
	f.locked(func() { f.started, f.running = f.started+1, f.running+1 })
	defer f.locked(func() { f.running-- })
	select {
	case <-f.finish:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func TestChecksRunAFewAtATimeAndOnlyOnTheLatestFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fleet{finish: make(chan struct{}), snapshot: "one"}
		s := Open(t.Context(), Options{
			Dirs: paths.Under(t.TempDir()), Problems: new(problem.List), Sessions: f, Scripts: f, Files: f,
		}, nil)
		expect := func(when string, started, running int, status api.CheckStatus) {
			t.Helper()
			synctest.Wait()
			f.locked(func() {
				if got := s.records.Get("s").Status; f.started != started || f.running != running || got != status {
					t.Errorf("%s, %d have started, %d run, and it is %s", when, f.started, f.running, got)
				}
			})
		}
		s.AfterTurn("s")
		s.AfterTurn("s")
		expect("for the same files twice", 1, 1, api.CheckRunning)
		f.locked(func() { f.snapshot = "two" })
		s.AfterTurn("s")
		expect("for new files", 2, 1, api.CheckRunning)
		for i := range AtOnce + 1 {
			s.AfterTurn(fmt.Sprint(i))
		}
		expect("with many sessions", AtOnce+1, AtOnce, api.CheckRunning)
		close(f.finish)
		expect("at the end", AtOnce+3, 0, api.CheckPassed)

		s.Observed("s", "one", time.Now().Add(-time.Second))
		s.Observed("s", "two", time.Now().Add(time.Second))
		expect("after an old look and a look at the same files", AtOnce+3, 0, api.CheckPassed)
		s.Observed("s", "three", time.Now().Add(time.Second))
		expect("after a change", AtOnce+3, 0, api.CheckStale)
		time.Sleep(time.Minute) // the bubble's clock, for the writers' timers
	})
}

package session

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/store"
	"construct/internal/sys/console"
	"construct/internal/sys/keeper"
	"construct/internal/sys/proc"
)

// Open loads the stored sessions, takes back those that the keeper still runs, and begins to resume the rest.
// A crash, an upgrade and a reboot all come this way.
func Open(o Options) (*Fleet, error) {
	f := &Fleet{Options: o, sessions: map[string]*session{}, mirrors: map[string]*mirror{}}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	_, _ = f.Reload() // each client reports a mistake in the config, and so does Create
	f.layoutFile = store.Open(filepath.Join(o.Dirs.State, "layout.json"), formatVersion)
	f.load(f.layoutFile, &f.layout)
	var colors api.HostColors
	f.colorsFile = store.Open(filepath.Join(o.Dirs.State, "colors.json"), formatVersion)
	f.load(f.colorsFile, &colors)
	f.colors = parseColors(colors)
	f.outside = &session{fleet: f, file: store.Open(filepath.Join(o.Dirs.State, "approvals.json"), formatVersion)}
	f.load(f.outside.file, &f.outside.book)
	f.outside.reopenApprovals()

	entries, err := os.ReadDir(o.Dirs.Sessions())
	if err != nil {
		return nil, err
	}
	children := map[string]keeper.Child{}
	for _, c := range o.Keeper.Children() {
		children[c.ID] = c
	}
	l := f.newLoader()
	each(entries, l.workers(), func(e fs.DirEntry) {
		if strings.HasSuffix(e.Name(), deletedSuffix) {
			_ = os.RemoveAll(o.Dirs.Session(e.Name())) // tried again at the next start
			return
		}
		var m meta
		var found bool
		l.load(e.Name(), metaName, func() { found = e.IsDir() && f.load(metaFile(o.Dirs.Session(e.Name())), &m) })
		if m.ID = e.Name(); found {
			l.load(m.ID, transcriptName, func() { f.loadSession(m) })
		}
	})
	each(f.all(), l.workers(), func(s *session) {
		l.load(s.ID, historyName, func() {
			if born, held := children[s.ID]; held {
				s.takeBack(born)
			}
			// What the last daemon handed over is taken off the disk at once, and a careful start leaves nothing for later.
			if !s.history().Disk && !s.Native || l.careful && !s.snapshot().State.Ended() {
				_, err := s.console()
				s.report(err)
			}
		})
	})
	f.Go("collecting exits", f.reap)
	f.resume()
	return f, nil
}

// each calls fn for every item, so many at a time.
func each[T any](items []T, limit int, fn func(T)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			fn(item)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// load reads a stored file, and tells the user of anything wrong with it.
func (f *Fleet) load(file *store.File, v any) bool {
	warning, err := file.Load(v)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		warning = err.Error()
	}
	if warning != "" {
		f.Problem(warning)
	}
	return err == nil
}

func (f *Fleet) loadSession(m meta) {
	s, err := f.newSession(m)
	if err == nil {
		err = s.catchUp()
	}
	if err != nil {
		f.Problem("session " + m.ID + " is not loaded: " + err.Error())
		return
	}
	f.enlist(s)
	s.reopenApprovals()
}

// takeBack follows a child that has outlived the daemon before this one.
func (s *session) takeBack(born keeper.Child) {
	f := s.fleet
	if !s.Alive {
		if born.PTY != nil {
			_ = born.PTY.Close()
			f.Keeper.Release(s.ID)
		}
		return
	}
	if born.PTY == nil && born.Exit == nil {
		return
	}
	terminal, err := s.console()
	if err != nil {
		s.report(err)
	}
	var c *child
	var ending *ending
	f.locked(func() { c, ending = s.newChild(), s.Ending })
	defer close(c.started)
	if c.console, c.spec = terminal, s.spec(f.Env(s.ID)); terminal == nil {
		c.pid = born.Process.PID
		close(c.gone)
		return
	}
	c.adopt(born)
	switch {
	case born.Exit != nil:
		f.Go("recording the exit of session "+s.ID, func() { c.exited(*born.Exit) })
	case ending != nil:
		f.Go("stopping session "+s.ID, func() { s.report(s.stop(f.ctx, *ending, true)) })
	}
}

const (
	// agentsAtOnce is how many agents may be starting up at one time after a reboot.
	agentsAtOnce = 3
	// startupTime is how long one of them may hold up the next.
	startupTime = 15 * time.Second
)

// resume starts again the sessions that were running when all our processes went.
func (f *Fleet) resume() {
	var shells, agents []*session
	holder, _ := proc.Find(f.Keeper.PID())
	for _, s := range f.all() {
		f.locked(func() {
			switch {
			case s.Native || s.child != nil:
				return
			case s.Casualty != nil && *s.Casualty == holder:
				time.AfterFunc(shutdownWindow, s.settleCasualty)
				return
			case !s.Alive && s.Casualty == nil:
				return
			case s.Ending != nil:
				s.end(*s.Ending)
			case (s.OneOff || s.Once) && s.driven() && s.Outcome == completedTurn && len(s.Queue) == 0:
				s.Archived = s.Once // only its runner had not exited yet
				s.end(ending{harness.Done, ""})
			case s.OneOff || s.Once:
				s.end(ending{harness.Errored, "cut short when construct stopped, and not run again; `construct restart` runs it"})
			default:
				s.abandon(harness.Failed, "cut short when construct stopped")
				if s.relayed() {
					s.Queue = nil // they may have arrived there
				}
				s.Alive, s.Casualty, s.PID = true, nil, 0
				s.Reading = harness.Reading{State: harness.Starting, Detail: "waiting to resume", Signal: "process"}
				if s.adapter.Agent || s.Recipe.Profile != "" {
					agents = append(agents, s)
				} else {
					shells = append(shells, s)
				}
			}
			s.publish()
			s.saveSoon()
		})
	}
	f.Go("resuming shells", func() { each(shells, 2, (*session).resume) })
	// Those that may have to wait for the config go last.
	slices.SortStableFunc(agents, func(a, b *session) int { return cmp.Compare(a.Recipe.Profile, b.Recipe.Profile) })
	f.Go("resuming agents", func() { each(agents, agentsAtOnce, (*session).resume) })
}

func (s *session) resume() {
	f := s.fleet
	defer f.Guard("resuming session " + s.ID)
	if s.Recipe.Profile != "" && !s.awaitConfig() {
		return
	}
	if s.start(f.ctx, startup{inherited: f.Env(s.ID), resuming: true}) != nil || !s.adapter.Agent {
		return // the session itself says why it did not start
	}
	ctx, cancel := context.WithTimeout(f.ctx, startupTime)
	defer cancel()
	_ = s.await(ctx, func() bool { return s.State != harness.Starting })
}

// awaitConfig holds up a session that cannot start without the config, for as long as that has a mistake.
func (s *session) awaitConfig() bool {
	f := s.fleet
	if f.configured.Load() {
		return true
	}
	_, err := f.Reload()
	s.change(func() {
		if s.Alive && s.child == nil && err != nil {
			s.Reading.Detail = oneLine("waiting for the config to be mended: " + err.Error())
		}
	})
	return s.await(f.ctx, f.configured.Load) == nil
}

// Leaving is why a daemon goes.
type Leaving int

// The ways of leaving.
const (
	Restarting Leaving = iota // the children go on
	Signalled                 // the children are left alone, and those that have just died are to be resumed
	Stopping                  // the children are ended, and are to be resumed
)

func (l Leaving) String() string { return [...]string{"restart", "signal", "stop"}[l] }

// Depart starts no more sessions, and leaves every open approval for the next daemon.
func (f *Fleet) Depart() { f.cancel() }

// Close stores everything for the next daemon. It follows Depart.
func (f *Fleet) Close(why Leaving) {
	if why != Restarting {
		defer console.DropHandovers(f.consolesDir())
	}
	each(f.all(), api.MaxLiveSessions, func(s *session) {
		var c *child
		f.locked(func() { c = s.child })
		if c != nil {
			<-c.started
		}
		if c != nil && why == Stopping {
			s.report(s.endTree(context.Background(), c, true))
		}
	})
	each(append(f.all(), f.outside), 16, func(s *session) {
		defer f.Guard("storing session " + s.ID)
		if c := s.running.Swap(nil); c != nil {
			c.unobserve(false)
		}
		s.closeConsole()
		f.locked(func() {
			if s.Casualty != nil && why != Restarting {
				s.Alive, s.Casualty, s.dirty = why == Signalled, nil, true
			}
		})
		s.report(s.save())
	})
}

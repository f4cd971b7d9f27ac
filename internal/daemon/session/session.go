package session

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/config"
	"construct/internal/daemon/launch"
	"construct/internal/store"
	"construct/internal/sys/console"
	"construct/term"
)

// What a session's folder holds.
const (
	metaName       = "meta.json"
	transcriptName = "transcript.jsonl"
	historyName    = "history"
)

var errDeleted = api.Errorf(api.NotFound, "the session was deleted")

// session is one member of the fleet. Fleet.mu guards meta and the fields in the block with it,
// apart from ID, Harness, Mode, Native and Recipe, which never change.
type session struct {
	meta
	child     *child // while it runs
	previous  *child // the last that ended
	outbox    []harness.Record
	published api.Session // what feeds were last told
	rev       uint64
	changed   cond.Cond
	dirty     bool
	deleted   bool
	sizer     *Viewer // the client that sets its size
	notified  struct {
		text string
		at   time.Time
	}

	fleet      *Fleet
	adapter    *harness.Adapter
	file       *store.File
	transcript *store.Transcript
	spawning   sync.Mutex // one native subagent is added at a time
	sizing     sync.Mutex
	flushing   sync.Mutex
	saving     sync.Mutex
	unsaved    bool // guarded by saving

	opening  sync.Mutex
	terminal atomic.Pointer[console.Console]
	running  atomic.Pointer[child] // child, for the paths that take no lock
	watchers watchers
	typedIn  atomic.Pointer[shownPane] // where a key was last pressed, until the next output
}

func (f *Fleet) newSession(m meta) (*session, error) {
	dir := f.Dirs.Session(m.ID)
	transcript, warning, err := store.OpenTranscript(filepath.Join(dir, transcriptName))
	if err != nil {
		return nil, err
	}
	if warning != "" {
		f.Problem(warning)
	}
	return &session{meta: m, fleet: f, adapter: launch.Adapter(m.Harness), file: metaFile(dir), transcript: transcript}, nil
}

func metaFile(dir string) *store.File {
	return store.Open(filepath.Join(dir, metaName), formatVersion)
}

// driven reports whether the session's child is a runner.
func (s *session) driven() bool { return launch.Driven(s.adapter, s.Mode) }

// relayed reports whether the session runs under another construct, whose events of state and approval it takes for its own.
func (s *session) relayed() bool { return s.Harness == "remote" }

// plain reports whether the harness is a bare program, exec or one from the config, which knows nothing of prompts.
func (s *session) plain() bool { return launch.Plain(s.adapter) }

// change runs fn under the lock, and then tells everyone. The record is saved a moment later.
func (s *session) change(fn func()) {
	s.fleet.locked(func() {
		fn()
		s.publish()
		s.saveSoon()
	})
	s.flush()
}

// commit is change for what a command acknowledges: it returns once the record is on disk.
func (s *session) commit(fn func() error) (err error) {
	s.change(func() {
		if err = errDeleted; !s.deleted {
			err = fn()
		}
	})
	if err != nil {
		return err
	}
	return s.save()
}

func (s *session) snapshot() (view api.Session) {
	s.fleet.locked(func() { view = s.published })
	return view
}

// publish works out the session's state, and wakes whoever waits on it. The caller holds f.mu.
func (s *session) publish() {
	defer s.changed.Broadcast()
	if s == s.fleet.outside {
		return
	}
	if s.Alive {
		r := s.judge()
		s.State, s.Detail = r.State, r.Detail
	}
	if was := s.published; s.State != was.State {
		s.StateSince = time.Now()
		s.note(harness.Event{Type: harness.StateChanged, State: s.State, Detail: s.Detail})
		s.announce(was)
	}
	s.Queued = len(s.Queue)
	if s.Queued > 0 && s.Queue[0].Turn == s.Turn && s.Running {
		s.Queued--
	}
	if view := s.view(); !reflect.DeepEqual(view, s.published) {
		s.published = view
		s.fleet.stamp(&s.rev)
	}
}

// view is the session as callers see it.
func (s *session) view() api.Session {
	v := s.Session
	if v.ApprovalMode == api.Manual && v.GatedBy != harness.GatedByConstruct {
		v.ApprovalMode = ""
	}
	return v
}

// judge says what a live session is doing, and how that is known.
func (s *session) judge() harness.Reading {
	for _, a := range s.Pending {
		if !a.reviewing {
			return harness.Reading{State: harness.Blocked, Detail: oneLine(a.Summary), Signal: "approval queue", Seen: a.ID}
		}
	}
	c, r := s.child, s.Reading
	switch {
	case len(s.Pending) > 0:
		return harness.Reading{State: harness.Working, Detail: "a model is reviewing a request", Signal: "approval queue"}
	case c == nil:
		return r
	case s.driven() && !s.relayed() && r.State != harness.Starting:
		if s.Running || len(s.Queue) > 0 || s.Once || s.OneOff {
			return harness.Reading{State: harness.Working, Signal: "events", Seen: "a turn has not ended"}
		}
		return harness.Reading{State: harness.Idle, Detail: s.Outcome, Signal: "events", Seen: "no turn is running"}
	case r.State == harness.Idle && (c.submitting || len(s.Queue) > 0 && s.Held == "" || !c.lineSent.IsZero()):
		return harness.Reading{State: harness.Working, Signal: "input", Seen: "a prompt or line was just sent"}
	}
	return r
}

// await returns once ready, which runs under the lock, reports true.
func (s *session) await(ctx context.Context, ready func() bool) error {
	var ok bool
	err := s.changed.Await(ctx, &s.fleet.mu, func() bool {
		ok = ready()
		return ok || s.deleted
	})
	if err == nil && !ok {
		return errDeleted
	}
	return err
}

// console returns the session's terminal. That of an ended session is loaded when someone asks for it.
func (s *session) console() (*console.Console, error) {
	if c := s.terminal.Load(); c != nil {
		return c, nil
	}
	s.opening.Lock()
	defer s.opening.Unlock()
	if c := s.terminal.Load(); c != nil {
		return c, nil
	}
	f := s.fleet
	var size api.Size
	var colors term.Colors
	var deleted bool
	f.locked(func() { size, colors, deleted = s.Size, f.colors, s.deleted })
	if deleted {
		return nil, errDeleted
	}
	history := s.history()
	c, err := console.Open(console.Options{
		Dir: filepath.Join(f.Dirs.Session(s.ID), historyName), RunDir: f.consolesDir(), Disk: history.Disk,
		Term:   term.Options{Cols: cmp.Or(size.Cols, 80), Rows: cmp.Or(size.Rows, 24), HistoryLines: history.Lines, HistoryBytes: int64(history.Size)},
		Output: s.output, Fault: s.report,
	})
	if err != nil {
		return nil, errors.Join(api.Errorf(api.Failure, "cannot open the screen of session %s", s.ID), err)
	}
	c.SetColors(colors)
	s.terminal.Store(c)
	return c, nil
}

// history returns how much output to keep, and where.
func (s *session) history() (h config.History) {
	f := s.fleet
	f.locked(func() {
		if now := f.Config().History; f.configured.Load() && now != s.History {
			s.History = now
			s.saveSoon()
		}
		h = s.History
	})
	return h
}

func (f *Fleet) consolesDir() string { return filepath.Join(f.Dirs.Run, "consoles") }

// closeConsole stores the terminal and frees its memory.
func (s *session) closeConsole() {
	s.opening.Lock()
	defer s.opening.Unlock()
	if c := s.terminal.Swap(nil); c != nil {
		s.report(c.Close())
	}
}

// Package session is the daemon's state: sessions, their turns and transcripts, and the approval queue.
//
// One mutex, Fleet.mu, guards every session's record, and is never held across I/O. Each session's terminal
// has a lock of its own in package console, so output never waits for it. All changes go one way:
//
//	operation, hook, runner or exit ─▶ session.change ─▶ state worked out again ─▶ waiters and feeds woken
//	                                                  └▶ events to the transcript, the record to meta.json
package session

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/config"
	"construct/internal/store"
	"construct/internal/sys/keeper"
	"construct/internal/sys/paths"
	"construct/term"
)

// Options are what a Fleet depends on.
type Options struct {
	Dirs   paths.Dirs
	Keeper *keeper.Link
	// ReadOnlyTools are the fleet tools that agents may call without asking.
	ReadOnlyTools []string
	// Review judges a request for a session in auto-review mode.
	Review func(ctx context.Context, env []string, cwd string, r harness.Request) (pass bool, why string, err error)
}

// Fleet is every session of one daemon. Its methods may be called from any goroutine.
type Fleet struct {
	Options
	config     atomic.Pointer[config.Config]
	onQuiet    atomic.Pointer[func(id string)]
	notifiers  atomic.Int32
	configured atomic.Bool // the config has been read without a mistake, at some time
	layoutFile *store.File
	layoutSave sync.Mutex
	colorsFile *store.File
	colorsSave sync.Mutex
	ctx        context.Context // ends when the daemon starts to go
	cancel     context.CancelFunc

	mu       sync.Mutex
	sessions map[string]*session
	outside  *session // holds the approvals of scripts that are in no session
	mirrors  map[string]*mirror
	viewers  []*Viewer
	layout   api.Layout
	colors   term.Colors
	problems []string
	untold   []string // problems that no client has been shown
	changed  cond.Cond
	logged   cond.Cond // some transcript has grown
	rev      revisions
}

// revisions date the parts of the fleet, for feeds to tell what is new.
type revisions struct{ now, order, approvals, layout, hosts uint64 }

// stamp marks a part of the fleet as changed. The caller holds f.mu.
func (f *Fleet) stamp(part *uint64) {
	f.rev.now++
	*part = f.rev.now
	f.changed.Broadcast()
}

func (f *Fleet) locked(fn func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fn()
}

func (f *Fleet) closing() bool { return f.ctx.Err() != nil }

// Config returns the settings now in force.
func (f *Fleet) Config() *config.Config { return f.config.Load() }

// Reload reads the config again. A file with a mistake leaves the earlier settings in force.
func (f *Fleet) Reload() (*config.Config, error) {
	c, err := config.Load(f.Dirs)
	if err == nil || f.Config() == nil {
		f.config.Store(c)
	}
	if err == nil && !f.configured.Swap(true) {
		f.locked(func() {
			for _, s := range f.sessions {
				s.changed.Broadcast()
			}
		})
	}
	return f.Config(), err
}

const maxProblems = 50

// Problem tells the user of a fault that no command of theirs is waiting to hear of.
func (f *Fleet) Problem(text string) {
	f.mu.Lock()
	known := slices.Contains(f.problems, text)
	if !known {
		f.problems = tail(append(f.problems, text), maxProblems)
		if len(f.viewers) == 0 {
			f.untold = tail(append(f.untold, text), maxProblems)
		}
		f.signal(api.Signal{Kind: api.ProblemSignal, Text: text}, f.viewers...)
	}
	f.mu.Unlock()
	if !known {
		slog.Warn(text)
	}
}

// Status counts the fleet and lists its problems.
func (f *Fleet) Status() api.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return api.Status{
		KeeperPID: f.Keeper.PID(), Sessions: f.live(), Clients: len(f.viewers),
		Hosts: f.hosts(), Revision: f.rev.now, Problems: slices.Clone(f.problems),
	}
}

func (f *Fleet) live() (n int) {
	for _, s := range f.sessions {
		if s.Alive && !s.Native {
			n++
		}
	}
	return n
}

// Guard, deferred, turns a panic into a problem, so that one session's data cannot end the daemon.
func (f *Fleet) Guard(doing string) {
	if cause := recover(); cause != nil {
		slog.Error("panic", "doing", doing, "cause", cause, "stack", string(debug.Stack()))
		f.Problem(fmt.Sprintf("internal error while %s: %v; %s has the details", doing, cause, f.Dirs.Log()))
	}
}

// Go runs fn on a guarded goroutine.
func (f *Fleet) Go(doing string, fn func()) {
	go func() {
		defer f.Guard(doing)
		fn()
	}()
}

// newID returns n random letters and digits.
func newID(n int) string { return strings.ToLower(rand.Text()[:n]) }

func tail[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

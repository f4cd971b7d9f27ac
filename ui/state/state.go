// Package state is the TUI's model: this client's copy of the fleet and the tabs, the focus, the messages, and the
// connection that keeps them in step with the daemon. Every other part of the TUI reads and changes it.
//
// One lock guards it all, and whoever holds the lock never waits for the daemon or the disk. Events are handled on
// the goroutine that read them, since each hand-over to another adds to the time from a key to its echo.
//
//	tty ──── events ───▶┌──────────┐── keys, view ────▶ queue ──▶ daemon
//	daemon ─ frames ───▶│ the lock │── tabs, colours ─▶ queue ──▶ daemon
//	daemon ─ updates ──▶└──────────┘── other calls, each on a goroutine that takes the lock for its result
package state

import (
	"context"
	"os"
	"sync"
	"time"

	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/config"
	"construct/keymap"
	"construct/term"
	"construct/ui/screen"
	"construct/ui/text"
)

// State is what all parts of the TUI share. Its fields and methods are used under its lock, which Locked and Update
// take. Ctx, Client, Spawn and After may be used without it.
type State struct {
	Ctx    context.Context // ends when the TUI is to close, with the reason
	Quit   context.CancelCauseFunc
	Client *client.Client

	Config   *config.Config
	Bindings *keymap.Bindings
	Theme    text.Theme
	Colors   term.Colors // the host terminal's

	Fleet  Fleet
	Tabs   Tabs
	Loaded bool   // the first update has come
	Lost   string // why there is no daemon now, if there is none

	Focus
	Notices Notices
	Drafts  map[string]string // text that was typed and not sent, by what it was for

	mu     sync.Mutex
	screen *screen.Screen
	hooks  Hooks
	link   link
}

// Hooks tell the State's owner of changes. They are called under the lock.
type Hooks struct {
	Changed func() // after every Update
	Redraw  func() // when only the picture is out of date
}

// New returns a State with no sessions and no config.
func New(ctx context.Context, c *client.Client, scr *screen.Screen, hooks Hooks) *State {
	st := &State{Client: c, screen: scr, hooks: hooks, Drafts: map[string]string{}}
	st.Ctx, st.Quit = context.WithCancelCause(ctx)
	st.Tabs.st, st.Tabs.focusIn = st, map[string]string{}
	st.startLink()
	return st
}

// Locked runs fn under the lock, unless the TUI is closing.
func (st *State) Locked(fn func()) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.Ctx.Err() == nil {
		fn()
	}
}

// Update is Locked for a function that changes what is on the screen.
func (st *State) Update(fn func()) {
	st.Locked(func() {
		fn()
		st.hooks.Changed()
	})
}

// Redraw has the whole screen drawn soon.
func (st *State) Redraw() { st.hooks.Redraw() }

// Spawn runs fn on a goroutine of its own. If it panics, the terminal is restored first.
func (st *State) Spawn(fn func()) {
	go func() {
		defer st.screen.Guard()
		fn()
	}()
}

// After is Spawn after a delay.
func (st *State) After(wait time.Duration, fn func()) *time.Timer {
	return time.AfterFunc(wait, func() {
		defer st.screen.Guard()
		fn()
	})
}

// Call runs an operation in the background. It shows an error, and gives a reply to then, which may be nil.
func Call[In, Out any](st *State, op api.Op[In, Out], in In, then func(Out)) {
	Try(st, op, in, func(out Out, err error) {
		if err != nil {
			st.ShowError(err)
		} else if then != nil {
			then(out)
		}
	})
}

// Try is Call for a caller that handles the error.
func Try[In, Out any](st *State, op api.Op[In, Out], in In, then func(Out, error)) {
	st.Spawn(func() {
		out, err := client.Call(st.Ctx, st.Client, op, in)
		st.Update(func() { then(out, err) })
	})
}

// Target names a session in a request.
func Target(session string) api.Target { return api.Target{Session: session} }

// Environment is what a session started from here inherits. One on another host has that host's.
func Environment(host string) []string {
	if host != "" {
		return nil
	}
	return os.Environ()
}

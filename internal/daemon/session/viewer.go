package session

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"construct/internal/api"
	"construct/keymap"
	"construct/term"
)

// Viewer is a client that shows panes.
type Viewer struct {
	fleet    *Fleet
	wake     chan struct{}
	typed    chan struct{} // cuts short the wait between two frames
	credit   atomic.Int32  // frames that need not wait their turn, since they may echo a key
	shown    atomic.Pointer[[]*shownPane]
	frames   Frames
	painting sync.Mutex // keeps frames in the order in which they were made

	// Guarded by Fleet.mu.
	panes     map[*session]*shownPane
	away      bool
	relay     bool // another machine's daemon
	active    time.Time
	signals   []api.Signal
	layoutSet uint64
}

type shownPane struct {
	viewer  *Viewer
	session *session
	size    api.Size // guarded by Fleet.mu; zero leaves the session's size alone

	// Guarded by Viewer.painting.
	seen term.Viewer
	of   *term.Terminal
}

// NewViewer returns a viewer that shows nothing yet. Only one that will needs frames.
func (f *Fleet) NewViewer(frames Frames) *Viewer {
	return &Viewer{fleet: f, frames: frames, wake: make(chan struct{}, 1), typed: make(chan struct{}, 1)}
}

// Attach sends a client the fleet, its changes and the signals meant for it, until ctx ends.
func (v *Viewer) Attach(ctx context.Context, req api.AttachRequest, send func(api.Update) error) error {
	f := v.fleet
	f.pointAuthSock(req.AuthSock, true)
	f.locked(func() {
		if f.viewers, v.relay = append(f.viewers, v), req.Relay; !v.relay {
			v.active = time.Now()
		}
		for _, text := range f.untold {
			f.signal(api.Signal{Kind: api.ProblemSignal, Text: text}, v)
		}
		f.untold = nil
	})
	defer f.locked(func() {
		i := slices.Index(f.viewers, v)
		f.viewers = slices.Delete(f.viewers, i, i+1)
	})
	return f.follow(ctx, v, send)
}

// SetView says which sessions the client shows, and how large. Those that do not exist are passed over.
func (v *Viewer) SetView(req api.ViewRequest) {
	f := v.fleet
	var touched []*session
	f.locked(func() {
		before := v.panes
		v.panes, v.away = map[*session]*shownPane{}, req.Away
		for _, want := range req.Panes {
			s := f.sessions[want.Session]
			if s == nil || v.panes[s] != nil {
				continue
			}
			p := before[s]
			if p == nil {
				p = &shownPane{viewer: v, session: s}
				s.watchers.add(v.wake)
			}
			delete(before, s)
			p.size, v.panes[s] = api.Size{Cols: min(want.Cols, api.MaxPaneSide), Rows: min(want.Rows, api.MaxPaneSide)}, p
			if s.sizer == nil || s.sizer.panes[s] == nil || s.sizer.panes[s].size == (api.Size{}) {
				s.sizer = v
			}
			if s.Unseen && !v.away {
				s.Unseen = false
				s.publish()
				s.saveSoon()
			}
			touched = append(touched, s)
		}
		for s := range before {
			s.watchers.remove(v.wake)
			if s.sizer == v {
				s.sizer = latest(s.viewers())
			}
			touched = append(touched, s)
		}
		v.shown.Store(new(slices.Collect(maps.Values(v.panes))))
	})
	for _, s := range touched {
		s.fit()
	}
	v.hurry()
	poke(v.wake)
}

// latest returns the viewer that was last typed in, or nil.
func latest(viewers []*Viewer) *Viewer {
	if len(viewers) == 0 {
		return nil
	}
	return slices.MaxFunc(viewers, func(a, b *Viewer) int { return a.active.Compare(b.active) })
}

// fit gives the session the size of its pane in the client that sets it.
func (s *session) fit() {
	s.sizing.Lock()
	defer s.sizing.Unlock()
	var size api.Size
	s.fleet.locked(func() {
		if v := s.sizer; v != nil && v.panes[s].size != s.Size && min(v.panes[s].size.Cols, v.panes[s].size.Rows) > 0 {
			size = v.panes[s].size
		}
	})
	if size == (api.Size{}) {
		return
	}
	if c, err := s.console(); err == nil {
		c.Resize(size.Cols, size.Rows)
		s.change(func() { s.Size = size })
		s.watchers.poke()
	}
}

// Input types into a session, and makes this client the one that sets the size of what it shows.
func (v *Viewer) Input(by Caller, id string, e keymap.Event) {
	f := v.fleet
	var taken []*session
	if e.Kind != keymap.FocusEvent && e.Mouse.Action != keymap.Motion {
		f.locked(func() {
			v.active = time.Now()
			for s, p := range v.panes {
				if s.ID == id {
					s.typedIn.Store(p)
				}
				if s.sizer != v {
					s.sizer, taken = v, append(taken, s)
				}
			}
		})
	}
	for _, s := range taken {
		s.fit()
	}
	v.credit.Store(echoFrames)
	defer poke(v.typed) // the key goes first
	// A key for a session that has ended needs no remark, but a paste must never vanish unseen.
	if err := f.Type(by, id, e); err != nil && (e.Kind == keymap.PasteEvent || api.CodeOf(err) != api.Failure) {
		v.Signal(api.Signal{Kind: api.ProblemSignal, Session: id, Text: err.Error()})
	}
}

// Signal sends this client a signal.
func (v *Viewer) Signal(sig api.Signal) { v.fleet.locked(func() { v.fleet.signal(sig, v) }) }

// SetLayout stores the layout, and passes it to the other clients.
func (v *Viewer) SetLayout(layout api.Layout) error {
	f := v.fleet
	f.layoutSave.Lock()
	defer f.layoutSave.Unlock()
	f.locked(func() {
		f.layout = layout
		f.stamp(&f.rev.layout)
		v.layoutSet = f.rev.layout
	})
	return f.layoutFile.Save(layout)
}

// Show asks the client that was last typed in, among those that show the caller if any does, to go to a session.
func (f *Fleet) Show(by Caller, id string) (shown bool) {
	f.locked(func() {
		v := latest(f.viewers)
		if s := f.sessions[by.Session]; s != nil && len(s.viewers()) > 0 {
			v = latest(s.viewers())
		}
		if shown = v != nil; shown {
			f.signal(api.Signal{Kind: api.ShowSignal, Session: id}, v)
		}
	})
	return shown
}

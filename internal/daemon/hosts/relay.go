package hosts

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/daemon/access"
	"construct/keymap"
	"construct/term"
)

// Relay carries rows and input between one client and the other hosts whose panes it shows.
// Each pair has an ssh of its own, so that the daemon there treats the client like a local one.
type Relay struct {
	hosts  *Hosts
	ctx    context.Context
	by     access.Caller
	signal func(api.Signal)
	rows   func(session string, f term.Frame)

	mu      sync.Mutex
	windows map[*host]*window
	colors  api.HostColors
}

// window is what a client shows of one host.
type window struct {
	view    api.ViewRequest // guarded by Relay.mu
	changed chan struct{}
	input   chan typed
}

type typed struct {
	session string
	event   keymap.Event
}

// NewRelay returns a relay that gives rows to rows, and signals to signal, until ctx ends.
func (hs *Hosts) NewRelay(
	ctx context.Context, by access.Caller, signal func(api.Signal), rows func(string, term.Frame),
) *Relay {
	return &Relay{hosts: hs, ctx: ctx, by: by, signal: signal, rows: rows, windows: map[*host]*window{}}
}

// SetColors keeps the colours of the client's terminal, for the hosts that it comes to show.
func (r *Relay) SetColors(colors api.HostColors) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.colors = colors
}

// SetView passes on each host's part of what the client shows. It never waits for a link.
func (r *Relay) SetView(req api.ViewRequest) {
	panes := map[*host][]api.Pane{}
	for _, p := range req.Panes {
		if h, id := r.hosts.split(p.Session); h != nil {
			panes[h] = append(panes[h], api.Pane{Session: id, Size: p.Size})
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for h := range panes {
		if r.windows[h] == nil {
			w := &window{changed: make(chan struct{}, 1), input: make(chan typed, 1024)}
			r.windows[h] = w
			r.hosts.Problems.Go("relaying panes of the host "+h.name, func() { r.keep(h, w) })
		}
	}
	for h, w := range r.windows {
		if view := (api.ViewRequest{Panes: panes[h], Away: req.Away}); !reflect.DeepEqual(view, w.view) {
			w.view = view
			select {
			case w.changed <- struct{}{}:
			default:
			}
		}
	}
}

// Input passes on a key for a session of another host, and reports whether the session is one.
// It waits while the link is slower than the keys come, which in turn slows down the client.
func (r *Relay) Input(session string, e keymap.Event) bool {
	h, id := r.hosts.split(session)
	if h == nil {
		return false
	}
	r.mu.Lock()
	w := r.windows[h]
	r.mu.Unlock()
	h.mu.Lock()
	up := h.link != nil
	h.mu.Unlock()
	if w != nil && up && !r.by.Scoped {
		select {
		case w.input <- typed{id, e}:
			return true
		case <-h.ctx.Done():
		case <-r.ctx.Done():
		}
	}
	if e.Kind == keymap.KeyEvent || e.Kind == keymap.PasteEvent {
		r.signal(api.Signal{Kind: api.ProblemSignal, Session: session,
			Text: "the link to " + h.name + " is down, so that was not typed"})
	}
	return true
}

func (r *Relay) keep(h *host, w *window) {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	defer context.AfterFunc(h.ctx, cancel)()
	for h.await(ctx, func() bool { return h.link != nil }) == nil {
		if c, err := h.dial(ctx, dialOptions{agent: r.by.Agent, noStart: true}); err == nil {
			r.serve(ctx, h, w, c)
			_ = c.Close()
		}
		// Keys typed at a screen that was out of date must not arrive later.
		var lost string
		for len(w.input) > 0 {
			if t := <-w.input; t.event.Kind == keymap.KeyEvent || t.event.Kind == keymap.PasteEvent {
				lost = h.name + ":" + t.session
			}
		}
		if lost != "" {
			text := "the link to " + h.name + " dropped, so the last keys were not typed"
			r.signal(api.Signal{Kind: api.ProblemSignal, Session: lost, Text: text})
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(firstRetry):
		}
	}
}

// serve relays until the link fails.
func (r *Relay) serve(ctx context.Context, h *host, w *window, c *client.Client) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.OnFrame(func(id string, f term.Frame) { r.rows(h.name+":"+id, f) })
	go func() {
		defer cancel()
		_ = client.Follow(ctx, c, api.Attach, api.AttachRequest{Relay: true}, func(u api.Update) error {
			for _, s := range qualified(h.name, u).Signals {
				if forViewers(s) || s.Kind == api.ProblemSignal && s.Session != "" {
					r.signal(s)
				}
			}
			return nil
		})
	}()
	var told api.HostColors
	show := func() error {
		r.mu.Lock()
		view, colors := api.ViewRequest{Panes: slices.Clone(w.view.Panes), Away: w.view.Away}, r.colors
		r.mu.Unlock()
		if colors != told {
			told = colors
			_, _ = client.Call(ctx, c, api.SetColors, colors) // the next call meets the same fault
		}
		_, err := client.Call(ctx, c, api.SetView, view)
		return err
	}
	for err := show(); err == nil; {
		select {
		case <-ctx.Done():
			return
		case <-w.changed:
			err = show()
		case t := <-w.input:
			err = c.Input(t.session, t.event)
		}
	}
}

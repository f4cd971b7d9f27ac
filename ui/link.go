package ui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"construct/internal/api"
	"construct/internal/client"
	"construct/keymap"
	"construct/term"
	"construct/ui/layout"
)

const (
	outboxSize = 1 << 14                // events that may wait for a daemon that is not reading
	resizeRest = 100 * time.Millisecond // how long sizes must stay the same before the panes are resized
	flushLimit = 2 * time.Second        // how long leaving waits for the last keys and the layout to be sent
)

// link keeps this client and the daemon in step.
type link struct {
	app    *app
	client *client.Client

	loaded  bool   // the first update has come
	lost    string // why there is no daemon now, if there is none
	opening string // the session to open on
	opened  func() // to call once there is a pane to type in

	senders sync.WaitGroup
	outbox  chan addressed
	unsent  atomic.Int32 // views and events that deliver has not finished with
	views   latest[api.ViewRequest]
	layouts latest[api.Layout]
	colors  latest[api.HostColors]

	wanted, sent api.ViewRequest
	resting      *time.Timer
	saved        layout.Tabs
}

type addressed struct {
	session string
	event   keymap.Event
}

func newLink(a *app, c *client.Client) *link {
	l := &link{app: a, client: c, outbox: make(chan addressed, outboxSize)}
	l.views, l.layouts, l.colors = make(latest[api.ViewRequest], 1), keepSent(l, api.SetLayout), keepSent(l, api.SetColors)
	l.senders.Go(l.deliver)
	return l
}

// deliver sends keys and views. A view goes before the keys typed after it, which may be for a pane that it opens.
func (l *link) deliver() {
	a := l.app
	show := func(view api.ViewRequest) {
		defer l.unsent.Add(-1)
		// A lost connection is sent the view again when it comes back.
		if _, err := client.Call(a.ctx, l.client, api.SetView, view); err != nil && !errors.Is(err, client.ErrLost) {
			a.locked(func() { a.complain(err) })
		}
	}
	for {
		select {
		case view := <-l.views:
			show(view)
		case next, open := <-l.outbox:
			if !open {
				return
			}
			select {
			case view := <-l.views:
				show(view)
			default:
			}
			if err := l.client.Input(next.session, next.event); err != nil {
				a.locked(func() { l.undelivered(next.event, err) })
			}
			l.unsent.Add(-1)
		}
	}
}

// latest holds the next value to send. A newer one replaces it, so that setting one never waits.
type latest[T any] chan T

func (l latest[T]) set(v T) (replaced bool) {
	select {
	case <-l:
		replaced = true
	default:
	}
	l <- v
	return replaced
}

func keepSent[T any](l *link, op api.Op[T, api.None]) latest[T] {
	next := make(latest[T], 1)
	l.senders.Go(func() {
		for v := range next {
			if _, err := client.CallRetrying(context.WithoutCancel(l.app.ctx), l.client, op, v); err != nil {
				l.app.update(func() { l.app.complain(err) })
			}
		}
	})
	return next
}

// flush sends what is still waiting, once the TUI has closed.
func (l *link) flush() {
	l.app.mu.Lock()
	close(l.outbox)
	close(l.layouts)
	close(l.colors)
	l.app.mu.Unlock()
	done := make(chan struct{})
	go func() {
		l.senders.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(flushLimit):
	}
}

// send types into a session.
func (l *link) send(session string, e keymap.Event) {
	if l.lost != "" {
		l.undelivered(e, client.ErrLost)
		return
	}
	// A key that overtakes nothing is spared the hand-over to deliver.
	if e.Kind == keymap.KeyEvent && l.unsent.Load() == 0 && l.client.OfferInput(session, e) {
		return
	}
	select {
	case l.outbox <- addressed{session, e}:
		l.unsent.Add(1)
	default:
		l.undelivered(e, errors.New("the daemon is not reading"))
	}
}

func (l *link) undelivered(e keymap.Event, err error) {
	if e.Kind == keymap.KeyEvent || e.Kind == keymap.PasteEvent {
		l.app.complain(fmt.Errorf("what you typed was not delivered: %w", err))
	}
}

// call runs an operation in the background. It shows an error, and gives a reply to then, which may be nil.
func call[In, Out any](a *app, op api.Op[In, Out], in In, then func(Out)) {
	try(a, op, in, func(out Out, err error) {
		if err != nil {
			a.complain(err)
		} else if then != nil {
			then(out)
		}
	})
}

// try is call for a caller that handles the error.
func try[In, Out any](a *app, op api.Op[In, Out], in In, then func(Out, error)) {
	a.spawn(func() {
		out, err := client.Call(a.ctx, a.link.client, op, in)
		a.update(func() { then(out, err) })
	})
}

// follow takes updates, across crashes and restarts of the daemon, and returns why no more will come.
func (l *link) follow() error {
	a := l.app
	return client.Retry(a.ctx, func() error {
		whole := true
		err := client.Follow(a.ctx, l.client, api.Attach, api.AttachRequest{AuthSock: os.Getenv("SSH_AUTH_SOCK")}, func(u api.Update) error {
			a.update(func() { l.receive(u, whole) })
			whole = false
			return nil
		})
		if err == nil {
			err = client.ErrLost
		}
		if errors.Is(err, client.ErrLost) {
			a.update(func() { l.lost = err.Error() })
		}
		return err
	})
}

// receive applies an update. The first on each connection is whole.
func (l *link) receive(u api.Update, whole bool) {
	a := l.app
	archived := a.fleet.apply(u, whole)
	// After a lost connection the layout here may be newer than the daemon's.
	if u.Layout != nil && (!whole || !l.loaded) {
		a.tabs.Adopt(*u.Layout)
		l.saved = a.tabs.Copy()
	}
	a.tabs.Keep(func(session string) bool { return a.fleet.expects(session) && !slices.Contains(archived, session) })
	if whole {
		l.lost, l.sent, l.wanted = "", api.ViewRequest{}, api.ViewRequest{}
		if l.loaded {
			l.saved = layout.Tabs{}
		} else {
			l.loaded = true
			a.firstPane(l.opening)
			defer l.opened()
		}
		l.sendColors()
	}
	for _, s := range u.Signals {
		a.signal(s)
	}
}

func (a *app) signal(s api.Signal) {
	switch s.Kind {
	case api.ShowSignal:
		a.show(s.Session, layout.Here)
	case api.NotifySignal:
		a.screen.Notify(s.Title, s.Text)
	case api.BellSignal:
		_ = a.screen.Beep() // a terminal that has gone ends the TUI anyway
	case api.ClipboardSignal:
		a.workspace.copy(s.Text)
	case api.ProblemSignal:
		a.complain(errors.New(s.Text))
	case api.PreviewSignal:
		a.workspace.board(s.Session).preview(s)
	}
}

// settle tells the daemon what is on show and how it is laid out. It holds back while a divider is dragged.
func (l *link) settle() {
	a := l.app
	if a.workspace.dragging {
		return
	}
	if !reflect.DeepEqual(a.tabs, l.saved) {
		l.saved = a.tabs.Copy()
		l.layouts.set(l.saved.Layout)
	}
	view := api.ViewRequest{Panes: a.workspace.visibleSizes, Away: a.keyboard.away}
	if view.Away == l.wanted.Away && slices.Equal(view.Panes, l.wanted.Panes) {
		return
	}
	l.wanted = view
	if l.resting != nil {
		l.resting.Stop()
	}
	if view.Away == l.sent.Away && slices.EqualFunc(view.Panes, l.sent.Panes, func(p, q api.Pane) bool { return p.Session == q.Session }) {
		l.resting = a.after(resizeRest, func() { a.locked(l.sendView) })
		return
	}
	l.sendView()
}

func (l *link) sendView() {
	l.sent = l.wanted
	if !l.views.set(l.sent) {
		l.unsent.Add(1)
	}
}

func (l *link) sendColors() {
	c := l.app.colors
	if !l.loaded || c == (term.Colors{}) {
		return
	}
	host := api.HostColors{Fg: hexColor(c.Fg), Bg: hexColor(c.Bg)}
	for i, entry := range c.Palette {
		host.Palette[i] = hexColor(entry)
	}
	l.colors.set(host)
}

func hexColor(c term.Color) string {
	r, g, b, ok := c.Channels()
	if !ok {
		return ""
	}
	return fmt.Sprintf("#%02x%02x%02x", r, g, b)
}

// Package hosts links the daemon to the daemons of other machines, through the system's ssh and the same
// protocol as the socket. It mirrors their sessions into the fleet as HOST:ID, and forwards calls and rows.
package hosts

import (
	"context"
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/cond"
	"construct/internal/config"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/problem"
)

// Options are what the service depends on.
type Options struct {
	Feed     *feed.Feed
	Problems *problem.List
	AuthSock string           // a link to the ssh agent of the client that attached last
	Signal   func(api.Signal) // passes a host's signal to the clients
}

// Hosts is the machines named in the config.
type Hosts struct {
	Options
	Mirrors
	ctx context.Context
	// connect opens a connection to a host's daemon.
	connect func(*host, context.Context, dialOptions) (io.ReadWriteCloser, error)

	mu    sync.Mutex
	named map[string]*host
}

// host is one machine, and the link that follows its fleet.
type host struct {
	name     string
	settings config.Host
	hosts    *Hosts
	ctx      context.Context
	cancel   context.CancelFunc
	wanted   chan struct{} // a caller needs the link now
	tried    chan struct{} // closed after the first attempt

	mu       sync.Mutex
	link     *client.Client // nil while it is down
	problem  error
	attempts int
	revision uint64    // of the fleet there, as last mirrored
	changed  cond.Cond // fires when any of these changes

	dialing sync.Mutex
	agents  *client.Client // a second link, with an agent's rights
}

// New returns no hosts yet. Their links end with ctx.
func New(ctx context.Context, o Options) *Hosts {
	hs := &Hosts{Options: o, ctx: ctx, connect: (*host).ssh, named: map[string]*host{}}
	hs.feed, hs.Mirrors.named = o.Feed, map[string]*mirror{}
	return hs
}

// Configure connects to the hosts that are new or changed, and disconnects from those that are gone.
func (hs *Hosts) Configure(settings map[string]config.Host) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	for name, h := range hs.named {
		if !reflect.DeepEqual(h.settings, settings[name]) {
			h.update(h.cancel)
			delete(hs.named, name)
			hs.drop(name)
		}
	}
	for name, s := range settings {
		if hs.named[name] == nil {
			h := &host{name: name, settings: s, hosts: hs, wanted: make(chan struct{}, 1), tried: make(chan struct{})}
			h.ctx, h.cancel = context.WithCancel(hs.ctx)
			context.AfterFunc(h.ctx, func() {
				h.mu.Lock()
				defer h.mu.Unlock()
				h.changed.Broadcast()
			})
			hs.named[name] = h
			hs.disconnect(api.Host{Name: name, Problem: "connecting"})
			hs.Problems.Go("following the host "+name, h.stayConnected)
		}
	}
}

func (hs *Hosts) all() []*host {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	return slices.Collect(maps.Values(hs.named))
}

func (hs *Hosts) find(name string) *host {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	return hs.named[name]
}

// split takes the host off the front of a reference. It is nil for a local one.
func (hs *Hosts) split(ref string) (*host, string) {
	if name, rest, ok := strings.Cut(ref, ":"); ok {
		if h := hs.find(name); h != nil {
			return h, rest
		}
	}
	return nil, ref
}

// firstTry is how long a list waits for links that are being made for the first time.
const firstTry = 2 * time.Second

// Settle waits a moment for the first attempt at each link, so that a list made just after the start is whole.
func (hs *Hosts) Settle() {
	for _, h := range hs.all() {
		<-h.tried
	}
}

// update changes the host's state, unless it has been removed, and wakes those who wait on it.
func (h *host) update(fn func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() == nil {
		fn()
		h.changed.Broadcast()
	}
}

// await returns once ready, which runs under the lock, reports true.
func (h *host) await(ctx context.Context, ready func() bool) error {
	var ok bool
	err := h.changed.Await(ctx, &h.mu, func() bool {
		ok = ready()
		return ok || h.ctx.Err() != nil
	})
	if err == nil && !ok {
		return api.Errorf(api.Lost, "the host %s has changed in the config", h.name)
	}
	return err
}

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// stayConnected holds the link up for as long as the host is configured.
func (h *host) stayConnected() {
	tried := sync.OnceFunc(func() { close(h.tried) })
	time.AfterFunc(firstTry, tried)
	var o dialOptions
	for delay := firstRetry; h.ctx.Err() == nil; delay = min(2*delay, lastRetry) {
		began := time.Now()
		err := h.follow(o, tried)
		if errors.Is(err, client.ErrStopped) {
			err = errStoppedThere
		} else if errors.Is(err, client.ErrLost) {
			err = errors.New("the link dropped; reconnecting")
		}
		o.noStart = errors.Is(err, errStoppedThere)
		h.update(func() {
			h.link, h.problem = nil, err
			h.attempts++
			h.hosts.disconnect(api.Host{Name: h.name, Problem: err.Error()})
		})
		tried()
		if time.Since(began) > lastRetry {
			delay = firstRetry
		}
		select {
		case <-h.ctx.Done():
		case <-time.After(delay):
		case <-h.wanted:
			o.noStart = false
		}
	}
}

func (h *host) follow(o dialOptions, mirrored func()) error {
	c, err := h.dial(h.ctx, o)
	if err != nil {
		return err
	}
	defer c.Close()
	return client.Follow(h.ctx, c, api.Attach, api.AttachRequest{Relay: true}, func(u api.Update) error {
		u.Signals = slices.DeleteFunc(u.Signals, forViewers)
		h.update(func() {
			h.link, h.revision = c, u.Revision
			h.hosts.apply(h.name, qualified(h.name, u))
			for _, signal := range u.Signals {
				h.hosts.Signal(signal)
			}
		})
		mirrored()
		return nil
	})
}

// forViewers reports whether a signal is meant only for the clients that show its session.
func forViewers(s api.Signal) bool {
	return s.Kind == api.BellSignal || s.Kind == api.ClipboardSignal || s.Kind == api.ShowSignal
}

// connected returns the link. If it is down, it tries once more first.
func (h *host) connected(ctx context.Context) (c *client.Client, err error) {
	h.mu.Lock()
	c, before, stopped := h.link, h.attempts, errors.Is(h.problem, errStoppedThere)
	h.mu.Unlock()
	if c != nil {
		return c, nil
	}
	if stopped {
		before++ // an attempt that would not start the daemon may be under way
	}
	var problem error
	err = h.await(ctx, func() bool {
		c, problem = h.link, h.problem
		if c == nil && h.attempts <= before {
			select {
			case h.wanted <- struct{}{}:
			default:
			}
		}
		return c != nil || h.attempts > before
	})
	if err == nil && c == nil {
		err = h.unreachable(problem)
	}
	return c, err
}

func (h *host) unreachable(why error) error {
	return api.Errorf(api.Failure, "cannot reach the host %s: %v", h.name, why)
}

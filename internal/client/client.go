// Package client is how every other process reaches the daemon.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"construct/internal/api"
	"construct/keymap"
	"construct/term"
)

// The ways of being without a daemon.
var (
	// ErrLost means that the daemon went away in the middle of a call. The next call dials again.
	ErrLost = errors.New("the connection to the daemon was lost")
	// ErrStopped means that no daemon runs, and that none is about to.
	ErrStopped = errors.New("the daemon is not running; start it with `construct daemon start`")
)

// Dialer opens a connection to a daemon.
type Dialer func(context.Context) (io.ReadWriteCloser, error)

// Client calls a daemon, from any number of goroutines. It dials again when it has to.
type Client struct {
	dial    Dialer
	agent   bool
	lenient bool         // about the protocol
	silence func() error // explains a daemon that does not answer

	onFrame atomic.Pointer[func(string, term.Frame)]
	current atomic.Pointer[link]
	closed  atomic.Bool
	dialing sync.Mutex
}

// Over returns a client that reaches a daemon through dial. With agent set, it has only an agent's rights.
func Over(ctx context.Context, dial Dialer, agent bool) (*Client, error) {
	return start(ctx, &Client{dial: dial, agent: agent})
}

func start(ctx context.Context, c *Client) (*Client, error) {
	if _, err := c.link(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// Close ends the connection, and with it every call.
func (c *Client) Close() error {
	c.closed.Store(true)
	return c.current.Load().wire.Close()
}

// Wait returns when the connection ends, with the reason.
func (c *Client) Wait(ctx context.Context) error {
	l := c.current.Load()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
}

// OnFrame sets what receives the rows of the sessions on show. It is called on the reading goroutine.
func (c *Client) OnFrame(fn func(session string, f term.Frame)) { c.onFrame.Store(&fn) }

// Input types into a session. It never dials: keys are not kept for a daemon that is away.
func (c *Client) Input(session string, e keymap.Event) error {
	if err := c.current.Load().wire.WriteBinary(api.InputFrame, session, e); err != nil {
		return ErrLost
	}
	return nil
}

// OfferInput is Input for a caller that must not wait. If it reports false, nothing was sent.
func (c *Client) OfferInput(session string, e keymap.Event) bool {
	return c.current.Load().wire.OfferBinary(api.InputFrame, session, e)
}

func (c *Client) link(ctx context.Context) (*link, error) {
	c.dialing.Lock()
	defer c.dialing.Unlock()
	if c.closed.Load() {
		return nil, errors.New("the client is closed")
	}
	if l := c.current.Load(); l != nil && l.ctx.Err() == nil {
		return l, nil
	}
	for {
		conn, err := c.dial(ctx)
		if err != nil {
			return nil, err
		}
		l, err := c.greet(ctx, conn)
		if err == nil {
			c.current.Store(l)
			return l, nil
		}
		// A daemon that was exiting may have accepted the call. The next one will answer it.
		if !errors.Is(err, ErrLost) || c.silence == nil {
			return nil, err
		}
		if err := c.silence(); err != nil {
			return nil, err
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

// patience is how long a daemon may take to answer a hello. It may be loading a thousand sessions.
const patience = time.Minute

func (c *Client) greet(ctx context.Context, conn io.ReadWriteCloser) (*link, error) {
	wire := api.NewWire(conn)
	var hello api.Hello
	answered := make(chan error, 1)
	go func() {
		err := wire.WriteJSON(api.HelloFrame, api.Hello{Protocol: api.Protocol, Version: api.Version(), Agent: c.agent})
		if err == nil {
			hello, err = wire.ReadHello()
		}
		if err != nil && !errors.Is(err, api.ErrGarbled) {
			err = ErrLost
		}
		answered <- err
	}()
	err := c.await(ctx, answered)
	if err == nil && hello.Protocol != api.Protocol && !c.lenient {
		err = &Mismatch{hello}
	}
	if err != nil {
		_ = wire.Close()
		return nil, err
	}
	return newLink(wire, &c.onFrame), nil
}

func (c *Client) await(ctx context.Context, answered <-chan error) error {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for began := time.Now(); time.Since(began) < patience; {
		select {
		case err := <-answered:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
			if c.silence != nil {
				if err := c.silence(); err != nil {
					return err
				}
			}
		}
	}
	return fmt.Errorf("the daemon has not answered for %v; `construct paths` shows where its log is", patience)
}

// Mismatch is the error of a daemon that speaks another protocol.
type Mismatch struct{ Daemon api.Hello }

func (m *Mismatch) Error() string {
	remedy := "run `construct daemon restart`, which keeps every session running"
	if m.Daemon.Protocol > api.Protocol {
		remedy = "upgrade this construct"
	}
	return fmt.Sprintf("the daemon is construct %s, with protocol %d, and this is %s, with protocol %d; %s",
		m.Daemon.Version, m.Daemon.Protocol, api.Version(), api.Protocol, remedy)
}

// Raw calls an operation by name, with its JSON as it is. Items of a stream go to item.
func (c *Client) Raw(
	ctx context.Context, op string, in json.RawMessage, item func(json.RawMessage) error,
) (json.RawMessage, error) {
	l, err := c.link(ctx)
	if err != nil {
		return nil, err
	}
	return l.call(ctx, op, in, item)
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(25 * time.Millisecond):
		return nil
	}
}

package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/hosts"
	"construct/internal/daemon/tabs"
	"construct/internal/daemon/view"
	"construct/internal/sys/proc"
	"construct/keymap"
	"construct/term"
)

// peer is one connection to the daemon.
type peer struct {
	daemon   *daemon
	conn     *net.UnixConn
	wire     *api.Wire
	ctx      context.Context // ends with the connection
	identity func() access.Caller
	hello    api.Hello // what it said of itself, which can only lower its rights
	foreign  bool      // it speaks another protocol, and may only manage the daemon
	viewer   func() *view.Viewer
	relay    func() *hosts.Relay
	place    tabs.Place

	mu      sync.Mutex
	calls   map[uint64]context.CancelFunc
	closing bool
	running sync.WaitGroup
}

const (
	helloTime = 10 * time.Second
	maxCalls  = 4096 // open at once on one connection
	// graceTime is how long calls may take to finish when the daemon shuts down.
	graceTime = 3 * time.Second
)

// rows sends a client its frames.
type rows struct{ wire *api.Wire }

func (r rows) Send(session string, f term.Frame) error {
	return r.wire.WriteBinary(api.RowsFrame, session, f)
}

func (r rows) Offer(session string, f term.Frame) bool {
	return r.wire.OfferBinary(api.RowsFrame, session, f)
}

// caller is who is on the other end, now.
func (p *peer) caller() access.Caller {
	by := p.identity()
	if p.hello.Sandboxed {
		by.Sandboxed, by.PID = true, p.hello.PID
	}
	by.Agent = by.Agent || by.Sandboxed || p.hello.Agent
	return by
}

func (d *daemon) serve(conn *net.UnixConn) {
	defer conn.Close()
	pid, uid, err := proc.Peer(conn)
	if err != nil || uid != os.Getuid() {
		slog.Warn("refused a caller", "uid", uid, "err", err)
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	p := &peer{
		daemon: d, conn: conn, wire: api.NewWire(conn), ctx: ctx, identity: d.sessions.Identify(pid),
		calls: map[uint64]context.CancelFunc{},
	}
	p.viewer = sync.OnceValue(func() *view.Viewer {
		v := d.view.NewViewer(rows{p.wire})
		d.problems.Go("painting for a client", func() {
			defer conn.Close()
			_ = v.Paint(ctx)
		})
		return v
	})
	p.relay = sync.OnceValue(func() *hosts.Relay {
		send := func(session string, f term.Frame) { _ = rows{p.wire}.Send(session, f) }
		return d.hosts.NewRelay(ctx, p.caller(), p.viewer().Signal, send)
	})
	if !d.addPeer(p) {
		return
	}
	defer d.removePeer(p)
	if err = p.greet(); err == nil {
		err = p.read()
	}
	if errors.Is(err, api.ErrGarbled) {
		slog.Warn("dropped a caller", "pid", pid, "err", err)
		_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
		_ = p.wire.WriteJSON(api.ReplyFrame, api.Message{Error: &api.Error{Code: api.Invalid, Message: err.Error()}})
	}
}

func (d *daemon) addPeer(p *peer) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.peers != nil {
		d.peers[p] = struct{}{}
	}
	return d.peers != nil
}

func (d *daemon) removePeer(p *peer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.peers, p)
}

func (p *peer) greet() error {
	_ = p.conn.SetReadDeadline(time.Now().Add(helloTime))
	hello, err := p.wire.ReadHello()
	if err != nil {
		return err
	}
	_ = p.conn.SetReadDeadline(time.Time{})
	p.hello = hello
	p.foreign = hello.Protocol != api.Protocol
	return p.wire.WriteJSON(api.HelloFrame, api.Hello{Protocol: api.Protocol, Version: api.Version(), Sandboxed: hello.Sandboxed})
}

func (p *peer) read() error {
	for {
		kind, body, err := p.wire.Read()
		if err != nil {
			return err
		}
		if kind == api.InputFrame && !p.foreign && !p.caller().Sandboxed {
			var e keymap.Event
			session, err := api.ReadBinary(body, &e)
			if err != nil {
				return err
			}
			if !p.relay().Input(session, e) {
				p.viewer().Input(p.caller(), session, e)
			}
			continue
		}
		var m api.Message
		if kind != api.CallFrame && kind != api.CancelFrame || json.Unmarshal(body, &m) != nil {
			return api.ErrGarbled
		}
		if err := p.take(kind, m); err != nil {
			return err
		}
	}
}

// take starts or cancels a call.
func (p *peer) take(kind api.FrameKind, m api.Message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	cancel, open := p.calls[m.ID]
	switch {
	case kind == api.CancelFrame && open:
		cancel()
	case kind == api.CancelFrame || p.closing:
	case open || len(p.calls) >= maxCalls:
		return api.ErrGarbled
	default:
		ctx, cancel := context.WithCancel(p.ctx)
		p.calls[m.ID] = cancel
		p.running.Go(func() {
			defer cancel()
			p.answer(ctx, m)
		})
	}
	return nil
}

func (p *peer) answer(ctx context.Context, m api.Message) {
	reply := api.Message{ID: m.ID, Error: &api.Error{Code: api.Failure,
		Message: "internal error; the daemon's log has the details"}}
	defer func() {
		p.mu.Lock()
		delete(p.calls, m.ID)
		p.mu.Unlock()
		// A call that was cancelled has no answer: its caller has gone, or will ask the next daemon.
		if reply.Error == nil || ctx.Err() == nil {
			if err := p.wire.WriteJSON(api.ReplyFrame, reply); api.CodeOf(err) == api.TooLarge {
				_ = p.wire.WriteJSON(api.ReplyFrame, api.Message{ID: m.ID, Error: &api.Error{Code: api.TooLarge, Message: err.Error()}})
			}
		}
	}()
	defer p.daemon.problems.Guard("running " + m.Op)
	out, err := p.run(ctx, m)
	if err == nil {
		reply.Body, err = json.Marshal(out)
	}
	reply.Error = nil
	if err != nil {
		reply.Error = &api.Error{Code: api.CodeOf(err), Message: api.NameSessions(err.Error(), p.daemon.findSession)}
	}
}

func (p *peer) run(ctx context.Context, m api.Message) (any, error) {
	op := p.daemon.ops[m.Op]
	if op == nil || p.foreign && !strings.HasPrefix(m.Op, "daemon.") {
		return nil, api.Errorf(api.Unsupported, "the daemon is construct %s and cannot do %q; run `construct daemon "+
			"restart`, which keeps every session running", api.Version(), m.Op)
	}
	return op(ctx, p, m.Body, func(item any) error {
		body, err := json.Marshal(item)
		if err != nil {
			return err
		}
		return p.wire.WriteJSON(api.ItemFrame, api.Message{ID: m.ID, Body: body})
	})
}

// hangUp ends the connection, having cancelled the calls that only wait and let the others finish.
func (p *peer) hangUp(forGood bool) {
	p.mu.Lock()
	p.closing = true
	for _, cancel := range p.calls {
		cancel()
	}
	p.mu.Unlock()
	_ = p.conn.SetWriteDeadline(time.Now().Add(graceTime))
	finished := make(chan struct{})
	go func() {
		p.running.Wait()
		close(finished)
	}()
	select {
	case <-finished:
	case <-time.After(graceTime):
	}
	if forGood {
		_ = p.wire.WriteJSON(api.ByeFrame, api.None{})
	}
	_ = p.conn.Close()
}

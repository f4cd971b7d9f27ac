package client

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"construct/internal/api"
	"construct/term"
)

// link is one connection: the calls that are open on it, and the goroutine that reads it.
type link struct {
	wire *api.Wire
	ctx  context.Context // ends, with the reason, when the connection does

	mu    sync.Mutex
	last  uint64
	calls map[uint64]*call
}

type call struct {
	answers chan answer
	gone    chan struct{}
}

type answer struct {
	api.Message
	final bool
}

// lost is the daemon's word that its own link to another host dropped, which is worth a retry like ErrLost.
type lost struct{ error }

func (lost) Is(target error) bool { return target == ErrLost }

// backlog is how many items of a stream may wait. Past it the connection, and so the daemon's sender, waits too.
const backlog = 256

func newLink(wire *api.Wire, onFrame *atomic.Pointer[func(string, term.Frame)]) *link {
	ctx, end := context.WithCancelCause(context.Background())
	l := &link{wire: wire, ctx: ctx, calls: map[uint64]*call{}}
	go func() {
		end(l.read(onFrame))
		_ = wire.Close()
	}()
	return l
}

func (l *link) read(onFrame *atomic.Pointer[func(string, term.Frame)]) error {
	for {
		kind, body, err := l.wire.Read()
		if err != nil {
			return ErrLost
		}
		switch kind {
		case api.ByeFrame:
			return ErrStopped
		case api.RowsFrame:
			var f term.Frame
			session, err := api.ReadBinary(body, &f)
			if err != nil {
				return err
			}
			if fn := onFrame.Load(); fn != nil {
				(*fn)(session, f)
			}
		case api.ItemFrame, api.ReplyFrame:
			a := answer{final: kind == api.ReplyFrame}
			if json.Unmarshal(body, &a.Message) != nil {
				return api.ErrGarbled
			}
			l.mu.Lock()
			c := l.calls[a.ID]
			l.mu.Unlock()
			if c != nil {
				select {
				case c.answers <- a:
				case <-c.gone:
				}
			}
		default: // from a later version, for callers that ask for it
		}
	}
}

func (l *link) call(
	ctx context.Context, op string, in json.RawMessage, item func(json.RawMessage) error,
) (json.RawMessage, error) {
	c := &call{answers: make(chan answer, 1), gone: make(chan struct{})}
	if item != nil {
		c.answers = make(chan answer, backlog)
	}
	l.mu.Lock()
	l.last++
	id := l.last
	l.calls[id] = c
	l.mu.Unlock()
	answered := false
	defer func() {
		l.mu.Lock()
		delete(l.calls, id)
		l.mu.Unlock()
		close(c.gone)
		if !answered {
			_ = l.wire.WriteJSON(api.CancelFrame, api.Message{ID: id}) // a dead link cancels it too
		}
	}()

	if err := l.wire.WriteJSON(api.CallFrame, api.Message{ID: id, Op: op, Body: in}); err != nil {
		if api.CodeOf(err) == api.TooLarge {
			return nil, err
		}
		return nil, ErrLost
	}
	for {
		var a answer
		select {
		case a = <-c.answers:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-l.ctx.Done():
			if len(c.answers) == 0 {
				return nil, context.Cause(l.ctx)
			}
			continue
		}
		answered = a.final
		switch {
		case a.Error != nil && a.Error.Code == api.Lost:
			return nil, lost{a.Error}
		case a.Error != nil:
			return nil, a.Error
		case a.final:
			return a.Body, nil
		case item != nil:
			if err := item(a.Body); err != nil {
				return nil, err
			}
		}
	}
}

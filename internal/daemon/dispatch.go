package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/hosts"
)

// handler runs one call. A stream sends its items with send, and returns no reply.
type handler func(ctx context.Context, p *peer, in json.RawMessage, send func(any) error) (any, error)

// admit refuses a caller that the operation's declaration does not allow, decodes the call, and finds its route if it
// is for another host.
func admit[In any](d *daemon, by access.Caller, op api.Spec, body json.RawMessage) (in In, _ *hosts.Route, _ error) {
	if err := cmp.Or(by.Check(op), checkOwn(by, op, body)); err != nil || len(body) == 0 {
		return in, nil, err
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return in, nil, api.Errorf(api.Invalid, "%s: %v", op.Name, err)
	}
	if by.Sandboxed {
		if send, ok := any(&in).(*api.SendRequest); ok {
			send.Inherit = nil // it would be the environment of what makes the next sandbox
		}
		return in, nil, nil
	}
	route, err := d.hosts.Route(op, body)
	if err != nil {
		d.reload() // the host may have been saved in the config this instant
		route, err = d.hosts.Route(op, body)
	}
	return in, route, err
}

// checkOwn refuses a sandboxed caller's call on any session but its own.
func checkOwn(by access.Caller, op api.Spec, body json.RawMessage) error {
	var on api.Target
	if by.Sandboxed && op.ForOwnChat() && (json.Unmarshal(body, &on) != nil || on.Session != by.Session) {
		return api.Errorf(api.Forbidden, "a sandboxed session may not reach another; ask the user to do it")
	}
	return nil
}

// bindPeer binds an operation to a function that needs the caller's connection.
func bindPeer[In, Out any](d *daemon, op api.Op[In, Out], fn func(context.Context, *peer, In) (Out, error)) {
	d.ops[op.Name] = func(ctx context.Context, p *peer, body json.RawMessage, _ func(any) error) (any, error) {
		in, route, err := admit[In](d, p.caller(), op.Spec, body)
		switch {
		case err != nil:
			return nil, err
		case route != nil:
			var reply Out
			err := hosts.Forward(ctx, route, p.caller(), false, func(out Out) error {
				reply = out
				return nil
			})
			return reply, err
		}
		return fn(ctx, p, in)
	}
}

// bind binds an operation to the method that does it.
func bind[In, Out any](d *daemon, op api.Op[In, Out], fn func(context.Context, access.Caller, In) (Out, error)) {
	bindPeer(d, op, func(ctx context.Context, p *peer, in In) (Out, error) { return fn(ctx, p.caller(), in) })
}

// bindQuick binds an operation that does not wait.
func bindQuick[In, Out any](d *daemon, op api.Op[In, Out], fn func(access.Caller, In) (Out, error)) {
	bind(d, op, func(_ context.Context, by access.Caller, in In) (Out, error) { return fn(by, in) })
}

// bindAction binds an operation that does not wait and has no reply.
func bindAction[In any](d *daemon, op api.Op[In, api.None], fn func(access.Caller, In) error) {
	bindQuick(d, op, func(by access.Caller, in In) (api.None, error) { return api.None{}, fn(by, in) })
}

// bindQuery binds an operation that gives every caller the same reply.
func bindQuery[In, Out any](d *daemon, op api.Op[In, Out], fn func(In) (Out, error)) {
	bindQuick(d, op, func(_ access.Caller, in In) (Out, error) { return fn(in) })
}

// bindPeerStream binds a stream to a function that needs the caller's connection.
func bindPeerStream[In, Item any](
	d *daemon, op api.Stream[In, Item], fn func(context.Context, *peer, In, func(Item) error) error,
) {
	d.ops[op.Name] = func(ctx context.Context, p *peer, body json.RawMessage, send func(any) error) (any, error) {
		sendItem := func(item Item) error { return send(item) }
		in, route, err := admit[In](d, p.caller(), op.Spec, body)
		switch {
		case err != nil:
			return nil, err
		case route != nil:
			return api.None{}, hosts.Forward(ctx, route, p.caller(), true, sendItem)
		}
		return api.None{}, fn(ctx, p, in, sendItem)
	}
}

// bindStream binds a stream to the method that feeds it.
func bindStream[In, Item any](
	d *daemon, op api.Stream[In, Item], fn func(context.Context, access.Caller, In, func(Item) error) error,
) {
	bindPeerStream(d, op, func(ctx context.Context, p *peer, in In, send func(Item) error) error {
		return fn(ctx, p.caller(), in, send)
	})
}

// checkBound fails if an operation is declared and nothing does it.
func (d *daemon) checkBound() error {
	for _, op := range api.Operations() {
		if d.ops[op.Name] == nil {
			return fmt.Errorf("the operation %s is not bound", op.Name)
		}
	}
	return nil
}

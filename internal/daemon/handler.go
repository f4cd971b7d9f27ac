package daemon

import (
	"context"
	"encoding/json"

	"construct/internal/api"
	"construct/internal/daemon/hosts"
)

// handler runs one call. A stream sends its items with send, and returns no reply.
type handler func(ctx context.Context, p *peer, in json.RawMessage, send func(any) error) (any, error)

// receive decodes a call, and finds its route if it addresses another host.
func receive[In any](d *daemon, op string, body json.RawMessage) (in In, route *hosts.Route, err error) {
	if len(body) == 0 {
		return in, nil, nil
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return in, nil, api.Errorf(api.Invalid, "%s: %v", op, err)
	}
	if route, err = d.hosts.Route(op, body); err != nil {
		d.reload() // the host may have been saved in the config this instant
		route, err = d.hosts.Route(op, body)
	}
	return in, route, err
}

// handle binds an operation to what does it.
func handle[In, Out any](d *daemon, op api.Op[In, Out], fn func(context.Context, *peer, In) (Out, error)) {
	d.ops[op.Name] = func(ctx context.Context, p *peer, body json.RawMessage, _ func(any) error) (any, error) {
		in, route, err := receive[In](d, op.Name, body)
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

// do binds an operation that has no reply.
func do[In any](d *daemon, op api.Op[In, api.None], fn func(context.Context, *peer, In) error) {
	handle(d, op, func(ctx context.Context, p *peer, in In) (api.None, error) { return api.None{}, fn(ctx, p, in) })
}

// stream binds a stream to what feeds it.
func stream[In, Item any](d *daemon, op api.Stream[In, Item], fn func(context.Context, *peer, In, func(Item) error) error) {
	d.ops[op.Name] = func(ctx context.Context, p *peer, body json.RawMessage, send func(any) error) (any, error) {
		sendItem := func(item Item) error { return send(item) }
		in, route, err := receive[In](d, op.Name, body)
		switch {
		case err != nil:
			return nil, err
		case route != nil:
			return api.None{}, hosts.Forward(ctx, route, p.caller(), true, sendItem)
		}
		return api.None{}, fn(ctx, p, in, sendItem)
	}
}

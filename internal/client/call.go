package client

import (
	"context"
	"encoding/json"
	"errors"

	"construct/harness"
	"construct/internal/api"
)

// Call runs an operation.
func Call[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	if body, err = c.Raw(ctx, op.Name, body, nil); err != nil {
		return out, err
	}
	return out, json.Unmarshal(body, &out)
}

// Follow runs a stream, and calls fn with each item until the stream ends or fn fails.
func Follow[In, Item any](ctx context.Context, c *Client, op api.Stream[In, Item], in In, fn func(Item) error) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	_, err = c.Raw(ctx, op.Name, body, func(raw json.RawMessage) error {
		var item Item
		if err := json.Unmarshal(raw, &item); err != nil {
			return err
		}
		return fn(item)
	})
	return err
}

// Retry calls try again for as long as it fails because the daemon crashed or restarted.
func Retry(ctx context.Context, try func() error) error {
	for {
		if err := try(); !errors.Is(err, ErrLost) {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// CallRetrying is Call, repeated across daemon restarts. It is for operations that are safe to repeat.
func CallRetrying[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], in In) (out Out, err error) {
	err = Retry(ctx, func() (err error) {
		out, err = Call(ctx, c, op, in)
		return err
	})
	return out, err
}

// Events follows events across daemon restarts, and gives each to fn once.
func Events(ctx context.Context, c *Client, req api.EventsRequest, fn func(harness.Event) error) error {
	seen := map[string]int64{}
	return Retry(ctx, func() error {
		return Follow(ctx, c, api.Events, req, func(e harness.Event) error {
			if e.Partial {
				return fn(e)
			}
			if e.Seq <= seen[e.Session] {
				return nil
			}
			seen[e.Session] = e.Seq
			if req.Session != "" {
				req.Session, req.After, req.Last = e.Session, e.Seq, 0
			}
			return fn(e)
		})
	})
}

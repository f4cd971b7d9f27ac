package smith

import (
	"context"
	"encoding/json"
	"strings"

	"construct/harness"
)

// discreet is a Host that is never told a key.
type discreet struct {
	harness.Host
	keys *strings.Replacer
}

func (d discreet) Emit(events ...harness.Event) {
	for i := range events {
		e := &events[i]
		e.Text, e.Message, e.Input = d.keys.Replace(e.Text), d.keys.Replace(e.Message), d.json(e.Input)
		if e.Output != nil {
			e.Output = new(d.keys.Replace(*e.Output))
		}
	}
	d.Host.Emit(events...)
}

func (d discreet) Delta(kind harness.EventType, text string) {
	d.Host.Delta(kind, d.keys.Replace(text))
}

func (d discreet) Ask(ctx context.Context, r harness.Request) (harness.Decision, error) {
	r.Summary, r.Detail, r.Input = d.keys.Replace(r.Summary), d.keys.Replace(r.Detail), d.json(r.Input)
	return d.Host.Ask(ctx, r)
}

// json redacts a call's arguments. Malformed ones become a string.
func (d discreet) json(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	if raw = json.RawMessage(d.keys.Replace(string(raw))); !json.Valid(raw) {
		raw, _ = json.Marshal(string(raw)) // a string always encodes
	}
	return raw
}

// redactedError is an error whose text holds no key.
type redactedError struct {
	error
	text string
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.error }

func redact(keys *strings.Replacer, err error) error {
	if err == nil {
		return nil
	}
	return redactedError{err, keys.Replace(err.Error())}
}

package smith

import (
	"context"
	"encoding/json"
	"strings"

	"construct/harness"
)

// redactingHost is a Host that is never told a key.
type redactingHost struct {
	harness.Host
	keys *strings.Replacer
}

func (d redactingHost) Emit(events ...harness.Event) {
	for i := range events {
		e := &events[i]
		e.Text, e.Message, e.Input = d.keys.Replace(e.Text), d.keys.Replace(e.Message), d.json(e.Input)
		e.Detail = d.keys.Replace(e.Detail)
		if e.Output != nil {
			e.Output = new(d.keys.Replace(*e.Output))
		}
	}
	d.Host.Emit(events...)
}

func (d redactingHost) Delta(kind harness.EventType, text string) {
	d.Host.Delta(kind, d.keys.Replace(text))
}

func (d redactingHost) Ask(ctx context.Context, r harness.Request) (harness.Decision, error) {
	r.Summary, r.Detail, r.Input = d.keys.Replace(r.Summary), d.keys.Replace(r.Detail), d.json(r.Input)
	return d.Host.Ask(ctx, r)
}

// json redacts a call's arguments. Malformed ones become a string.
func (d redactingHost) json(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	raw = json.RawMessage(d.keys.Replace(string(raw)))
	if !json.Valid(raw) {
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

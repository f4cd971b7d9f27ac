package muse

import (
	"cmp"
	"errors"

	"construct/harness"
	"construct/harness/stdio"
)

type record struct {
	Type    string `json:"payload_type"`
	Payload struct {
		Text   string
		Reason stdio.Text
		Event  struct {
			Kind, Text, Model string
			Usage             struct {
				Input     int64 `json:"input_tokens"`
				Cached    int64 `json:"cached_tokens"`
				Output    int64 `json:"output_tokens"`
				Reasoning int64 `json:"reasoning_tokens"`
			}
		}
	}
}

// Events returns the reply or the usage that a record tells of; for any other record, nil.
func Events(line []byte) []harness.Event {
	var r record
	stdio.Decode(line, &r)
	return r.events()
}

func (r record) events() []harness.Event {
	switch e := r.Payload.Event; {
	case r.Type != "runtime.session":
	case e.Kind == "assistant_message_committed":
		return []harness.Event{harness.Said(harness.Assistant, e.Text)}
	case e.Kind == "model_completed":
		u := e.Usage
		return []harness.Event{
			harness.Using(e.Model),
			harness.Spent(harness.Usage{Input: u.Input - u.Cached, Output: u.Output + u.Reasoning, Cached: u.Cached}),
		}
	}
	return nil
}

// Stream reads the output of `muse exec --json`.
type Stream struct {
	Host harness.Host
	stdio.Progress

	said string
}

// Read handles one record.
func (s *Stream) Read(line []byte) {
	var r record
	stdio.Decode(line, &r)
	switch events := r.events(); {
	case r.Type == "run.terminal.completed":
		s.Ended = true
		if r.Payload.Text != s.said {
			s.Host.Emit(harness.Said(harness.Assistant, r.Payload.Text))
		}
	case r.Type == "run.terminal.failed":
		s.Ended, s.Failure = true, errors.New(cmp.Or(string(r.Payload.Reason), "muse gave no reason for failing"))
	case events == nil:
		s.Host.Emit(harness.Unmapped(line))
	default:
		s.said = cmp.Or(r.Payload.Event.Text, s.said)
		s.Host.Emit(events...)
	}
}

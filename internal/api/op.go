// Package api declares the daemon's operations, once each, with their types and their framing on the wire.
// The CLI, the TUI, the tools and the HTTP routes are all callers of these.
package api

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Access says who may call an operation. The daemon refuses everyone else before the operation runs.
type Access int

// The kinds of access. An operation that acts on a session also checks the caller's scope against that session's.
const (
	Anyone    Access = iota + 1 // people, scripts and agents
	Unscoped                    // anyone but an agent whose scope takes tools away
	People                      // no agent, and no process that an agent started
	InSession                   // a process inside a session, about that session
)

// Travel says whether an operation can run on another host.
type Travel bool

// An operation that travels goes to the host that its input's "host", "session" or "id" names.
const (
	Local   Travel = false
	Travels Travel = true
)

// Spec is what the daemon and the fronts know of an operation, apart from its types.
type Spec struct {
	Name    string
	Access  Access
	Travel  Travel
	Summary string // an order, such as "Stop the daemon"; it also words refusals
}

// Op is an operation with one reply.
type Op[In, Out any] struct{ Spec }

// Stream is an operation that sends items until it ends or its caller cancels it.
type Stream[In, Item any] struct{ Spec }

var operations []Spec

// Operations returns every operation.
func Operations() []Spec { return operations }

func op[In, Out any](name string, access Access, travel Travel, summary string) Op[In, Out] {
	spec := Spec{name, access, travel, summary}
	operations = append(operations, spec)
	return Op[In, Out]{spec}
}

func stream[In, Item any](name string, access Access, travel Travel, summary string) Stream[In, Item] {
	return Stream[In, Item](op[In, Item](name, access, travel, summary))
}

// None is the input or the reply of an operation that has none.
type None struct{}

// Target names a session: by id, a unique prefix of one, or title; on another host, after "HOST:".
type Target struct {
	Session string `json:"session"`
}

// Code is the kind of an Error.
type Code string

// The kinds of error.
const (
	Failure     Code = "failed"
	Invalid     Code = "invalid" // the request makes no sense
	NotFound    Code = "not_found"
	NeedsPerson Code = "needs_person"
	Forbidden   Code = "forbidden"
	TimedOut    Code = "timed_out"
	TooLarge    Code = "too_large"
	Lost        Code = "lost"        // the link to another host dropped during the call
	Unsupported Code = "unsupported" // the daemon does not know the operation
)

// Error is an error that crosses the wire.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error of the given kind.
func Errorf(code Code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// CodeOf returns the kind of an error; Failure if it has none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Failure
}

// Duration is a time.Duration that is written like "90s".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	v, err := time.ParseDuration(string(text))
	if number, isDays := strings.CutSuffix(string(text), "d"); isDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		v = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || v < 0 {
		return fmt.Errorf("%q is not a duration; write one like 90s, 10m, 2h or 7d", text)
	}
	*d = Duration(v)
	return nil
}

// Limits. Each has a row in docs/limits.md.
const (
	MaxPrompt       = 16 << 20 // bytes in a paste or a prompt
	MaxLoopPrompt   = 64 << 10 // bytes in a loop's prompt
	MaxPaneSide     = 1000     // columns or rows
	MaxLiveSessions = 1000
	MaxAgentDepth   = 4        // agents starting agents
	MaxName         = 200      // characters in a title or a group's name
	MaxResultText   = 16 << 20 // bytes of an answer in a Result
)

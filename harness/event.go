package harness

import (
	"encoding/json"
	"math"
	"time"
)

// EventType names what happened.
type EventType string

// The event types, each with the fields of Event that it sets.
const (
	SessionStarted    EventType = "session_started"    // ProviderSessionID, once known
	TurnStarted       EventType = "turn_started"       //
	Message           EventType = "message"            // Role, Text
	Reasoning         EventType = "reasoning"          // Text
	ToolUse           EventType = "tool_use"           // ID, Name, Input
	ToolResult        EventType = "tool_result"        // ID, Output, IsError
	ApprovalRequested EventType = "approval_requested" // ID, Name, Text, Input
	ApprovalResolved  EventType = "approval_resolved"  // ID, Decision, By, Rule, Reason; Text: the answers
	UsageReported     EventType = "usage"              // Usage: spent since the last such event; Model
	QuotaReported     EventType = "quota"              // Windows: those of the account that have changed
	ContextReported   EventType = "context"            // Context
	ModelReported     EventType = "model"              // Model
	StateChanged      EventType = "state"              // State, Detail
	BrowserPreview    EventType = "browser_preview"    // URL, Text (the title), Image
	TurnHeld          EventType = "turn_held"          // Text: the answer, if known; what follows is about room messages
	TurnEnded         EventType = "turn_ended"         // Status; if it failed, Message, and Cause and RetryAt where known
	ErrorReported     EventType = "error"              // Message, and Cause where known
	// Message: something that the user should know, which is no failure.
	Notice        EventType = "notice"
	ProviderEvent EventType = "provider_event" // Raw
)

// The roles of a Message.
const (
	User      = "user"
	Assistant = "assistant"
)

// Event is one record of a transcript, in the same form for every harness.
// Seq, Time, Session and Turn are filled in when it is stored.
type Event struct {
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Turn    int       `json:"turn"`
	Type    EventType `json:"type"`

	Role string `json:"role,omitempty"`
	Text string `json:"text,omitempty"`
	// Partial marks the next piece of a Message or Reasoning that is still to come whole. It is never stored, and has no Seq.
	Partial bool `json:"partial,omitempty"`
	// Of a Message that several agents wrote; Text holds them all.
	Parts             []Part          `json:"parts,omitempty"`
	ID                string          `json:"id,omitempty"`
	Name              string          `json:"name,omitempty"`
	Input             json.RawMessage `json:"input,omitempty"`
	Output            *string         `json:"output,omitempty"`
	IsError           *bool           `json:"is_error,omitempty"`
	Decision          Verdict         `json:"decision,omitempty"`
	By                string          `json:"by,omitempty"`
	Rule              string          `json:"rule,omitempty"`
	Reason            string          `json:"reason,omitempty"`
	Usage             *Usage          `json:"usage,omitempty"`
	Context           *Context        `json:"context,omitempty"`
	Windows           []QuotaWindow   `json:"windows,omitempty"`
	Model             string          `json:"model,omitempty"`
	State             State           `json:"state,omitempty"`
	Detail            string          `json:"detail,omitempty"`
	URL               string          `json:"url,omitempty"`
	Image             []byte          `json:"image,omitempty"` // a small PNG
	Status            Status          `json:"status,omitempty"`
	Message           string          `json:"message,omitempty"`
	Cause             Cause           `json:"cause,omitempty"`
	RetryAt           time.Time       `json:"retry_at,omitzero"`
	Raw               json.RawMessage `json:"raw,omitempty"`
	ProviderSessionID string          `json:"provider_session_id,omitempty"`
}

// Part is one agent's share of a Message.
type Part struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Said returns a Message event.
func Said(role, text string) Event { return Event{Type: Message, Role: role, Text: text} }

// ToolEnded returns a ToolResult event.
func ToolEnded(id, output string, failed bool) Event {
	return Event{Type: ToolResult, ID: id, Output: &output, IsError: &failed}
}

// Unmapped returns a ProviderEvent for a record with no safe mapping. One that is not JSON is kept as a string.
func Unmapped(record []byte) Event {
	raw := append(json.RawMessage(nil), record...)
	if !json.Valid(raw) {
		raw, _ = json.Marshal(string(record)) // a string always encodes
	}
	return Event{Type: ProviderEvent, Raw: raw}
}

// Source is where an event came from. Within a stream Pos rises from 1, and a session drops an event
// at or before a position that it has stored, so a reader may start again from the top after a crash.
type Source struct {
	Stream string `json:"stream"`
	Pos    int64  `json:"pos"`
}

// Record is an event and, if it could arrive twice, its source.
type Record struct {
	Event
	Source Source `json:"source,omitzero"`
}

// State is what a session is doing.
type State string

// The states. Done and Errored mean that the process is gone.
const (
	Starting State = "starting"
	Working  State = "working"
	Blocked  State = "blocked"
	Idle     State = "idle"
	Unknown  State = "unknown"
	Done     State = "done"
	Errored  State = "errored"
)

// States lists every state.
var States = []State{Starting, Working, Blocked, Idle, Unknown, Done, Errored}

// Ended reports whether the session's process is gone.
func (s State) Ended() bool { return s == Done || s == Errored }

// Status is how far a turn has come.
type Status string

// The statuses of a turn.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Over reports whether the turn has ended.
func (s Status) Over() bool { return s != Queued && s != Running }

// Usage counts tokens and money. Input leaves out what was read from a cache, which is Cached.
type Usage struct {
	Input   int64   `json:"input,omitempty"`
	Output  int64   `json:"output,omitempty"`
	Cached  int64   `json:"cached,omitempty"`
	CostUSD float64 `json:"cost_usd,omitempty"`
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.Cached + v.Cached, u.CostUSD + v.CostUSD}
}

// Tokens returns all that were read or written, from a cache or not.
func (u Usage) Tokens() int64 { return u.Input + u.Output + u.Cached }

// Since returns what was added to a running total since it was v. No part of it is negative.
func (u Usage) Since(v Usage) Usage {
	cost := math.Round(max(0, u.CostUSD-v.CostUSD)*1e9) / 1e9
	return Usage{max(0, u.Input-v.Input), max(0, u.Output-v.Output), max(0, u.Cached-v.Cached), cost}
}

// Context is how full the model's window is, in tokens. A zero field was not reported.
type Context struct {
	Used   int64         `json:"used,omitempty"`
	Window int64         `json:"window,omitempty"`
	Parts  []ContextPart `json:"parts,omitempty"`
}

// ContextPart is one section of the context.
type ContextPart struct {
	Name      string `json:"name"`
	Tokens    int64  `json:"tokens"`
	Estimated bool   `json:"estimated,omitempty"`
}

package harness

import (
	"encoding/json"
	"strings"
)

// Thought returns a Reasoning event.
func Thought(text string) Event { return Event{Type: Reasoning, Text: text} }

// ToolCalled returns a ToolUse event.
func ToolCalled(id, name string, input json.RawMessage) Event {
	return Event{Type: ToolUse, ID: id, Name: name, Input: input}
}

// Spent returns a UsageReported event.
func Spent(u Usage) Event { return Event{Type: UsageReported, Usage: &u} }

// Filled returns a ContextReported event.
func Filled(used, window int64) Event {
	return Event{Type: ContextReported, Context: &Context{Used: used, Window: window}}
}

// Using returns a ModelReported event.
func Using(model string) Event { return Event{Type: ModelReported, Model: model} }

// Trouble returns an ErrorReported event.
func Trouble(message string) Event { return Event{Type: ErrorReported, Message: message} }

// Waiting returns the event that says why a running turn makes no progress, as during a provider's retries.
// It holds until the turn's next event.
func Waiting(detail string) Event { return Event{Type: StateChanged, State: Working, Detail: detail} }

// Retrying is Waiting for a CLI that repeats a call to the model's provider, which failed for this reason.
func Retrying(reason string) Event { return Waiting(strings.TrimSuffix("retrying: "+reason, ": ")) }

// Noticed returns a Notice event.
func Noticed(message string) Event { return Event{Type: Notice, Message: message} }

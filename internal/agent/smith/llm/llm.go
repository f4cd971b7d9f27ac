// Package llm asks a language model for its next message, through the official SDKs, in one form for every provider.
package llm

import (
	"encoding/json"
	"time"

	"construct/harness"
)

// Message is a prompt, or an answer together with the results of its calls. It is stored.
type Message struct {
	Role  string `json:"role"` // harness.User or harness.Assistant
	Text  string `json:"text,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// Echo is what the provider wants back as it was sent, such as signed reasoning. It holds only
	// while the model, the system prompt, the tools and all earlier messages stay the same.
	Echo json.RawMessage `json:"echo,omitempty"`
}

// Call is a model's call of a tool.
type Call struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments string          `json:"arguments"` // as written, so perhaps not JSON
	Echo      json.RawMessage `json:"echo,omitempty"`
	Result    *Result         `json:"result,omitempty"` // every call has one by the time it is sent back
}

// object returns the arguments in a form that any provider takes back.
func (c Call) object() string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(c.Arguments), &fields) != nil || fields == nil {
		return "{}"
	}
	return c.Arguments
}

// Result is what came of a Call.
type Result struct {
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
	PNG    []byte `json:"png,omitempty"`
}

// Tool is a tool as a model is told of it.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Request is all that a model is shown.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// CacheKey is the same for all requests of a conversation, so that OpenAI sends them to the same cache.
	CacheKey string
	// Delta, if set, is given the answer and the reasoning as they arrive.
	Delta func(kind harness.EventType, text string)
	// Retrying, if set, is told of a failure after which the request is made again.
	Retrying func(cause error, wait time.Duration)
	// Countdown, if set, is told now and then how much of that wait is left, and 0 when it is over.
	Countdown func(cause error, left time.Duration)
}

// Stop is why an answer ended.
type Stop int

// The ends of an answer.
const (
	Finished Stop = iota
	TooLong       // it ran into the limit on output, so its last call may be incomplete
	Refused
)

// Reply is a model's answer.
type Reply struct {
	Message
	Reasoning string
	Stop      Stop
	Usage     harness.Usage // of the attempt that gave it
	Spent     harness.Usage // by all attempts
}

// Package llm asks a language model for its next message, through the official SDKs, in one form for every provider.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"construct/harness"
	"construct/harness/provider"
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
	// Delta, if set, is given the answer and the reasoning as they arrive.
	Delta func(kind harness.EventType, text string)
	// Retrying, if set, is told of a failure after which the request is made again.
	Retrying func(cause error, wait time.Duration)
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
	Usage     harness.Usage
}

// Client reaches one model.
type Client struct {
	Model provider.Model
	Stall time.Duration // how long the endpoint may be silent
}

const (
	attempts  = 5
	firstWait = 500 * time.Millisecond
	// longestWait is the most that Retry-After may ask for. Beyond it the user had better know.
	longestWait = 5 * time.Minute
)

var errCut = errors.New("the answer broke off")

// Complete asks for the next message, and again after a failure that may pass.
// With an error it returns only the text that had arrived: never a call.
func (c Client) Complete(ctx context.Context, r Request) (Reply, error) {
	for attempt := 1; ; attempt++ {
		out := &draft{delta: r.Delta}
		err := c.attempt(ctx, r, out)
		if err == nil {
			return out.reply(), nil
		}
		if ctx.Err() != nil {
			return Reply{Message: Message{Role: harness.Assistant, Text: out.text.String()}}, ctx.Err()
		}
		wait := firstWait << (attempt - 1)
		wait += rand.N(wait / 4) // so that a fleet does not come back in step
		refusal, ok := errors.AsType[*statusError](err)
		if ok {
			err, wait = refusal, max(wait, refusal.retryAfter)
		}
		err = fmt.Errorf("%s: %w", c.Model, err)
		switch {
		case ok && !refusal.passing():
			return Reply{}, fmt.Errorf("%w%s", err, refusal.remedy(c.Model))
		case wait > longestWait:
			return Reply{}, fmt.Errorf("%w; it asks to try again in %s", err, wait.Round(time.Second))
		case attempt == attempts:
			return Reply{}, fmt.Errorf("%w; gave up after %d attempts", err, attempts)
		case r.Retrying != nil:
			r.Retrying(err, wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
}

func (c Client) attempt(parent context.Context, r Request, out *draft) (err error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	line := watch(c.Stall, func() { cancel(fmt.Errorf("nothing arrived for %s", c.Stall)) })
	defer line.timer.Stop()
	switch c.Model.Wire {
	case provider.Messages:
		err = streamMessages(ctx, line, c.Model, r, out)
	case provider.Chat:
		err = streamChat(ctx, line, c.Model, r, out)
	case provider.Responses:
		err = streamResponses(ctx, line, c.Model, r, out)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

package model

import (
	"encoding/json"
	"sync"
)

// Reply is one answer of the model, in no particular wire format.
type Reply struct {
	Reasoning string
	Text      string
	Calls     []Call
	Tokens    *Tokens // nil for DefaultTokens

	Status     int    // an HTTP status to fail with; Text is then the error's message
	RetryAfter string // the Retry-After header of that failure

	compute     func(Request) Reply
	hold, pause *Gate
	cut         bool
}

// Tokens is the usage that a reply reports. Input leaves out Cached, whatever the wire's convention.
type Tokens struct{ Input, Cached, Output int }

// DefaultTokens is what a reply reports unless it says otherwise.
var DefaultTokens = Tokens{Input: 100, Cached: 40, Output: 10}

// Call is one tool call.
type Call struct {
	// Name is the tool's name, or the end of it: a CLI puts its own prefix before an MCP tool's.
	Name string
	Args string // JSON; or anything else, to send malformed arguments

	resolve func(Request) toolCall // set for a call whose tool depends on the CLI
}

// Say answers with text.
func Say(text string) Reply { return Reply{Text: text} }

// Think answers with reasoning, then text.
func Think(reasoning, text string) Reply { return Reply{Reasoning: reasoning, Text: text} }

// Use calls a tool with arguments that are encoded as JSON.
func Use(tool string, args any) Reply { return UseRaw(tool, encode(args)) }

// UseRaw calls a tool with arguments that need not be JSON.
func UseRaw(tool, args string) Reply { return Reply{Calls: []Call{{Name: tool, Args: args}}} }

// Together makes one reply of several, for text beside a call or for parallel calls.
func Together(parts ...Reply) Reply {
	var all Reply
	for _, p := range parts {
		all.Reasoning += p.Reasoning
		all.Text += p.Text
		all.Calls = append(all.Calls, p.Calls...)
	}
	return all
}

// From computes the reply from the request, as from its tool results.
func From(compute func(Request) Reply) Reply { return Reply{compute: compute} }

// Fail answers with an HTTP error. A failure is served once and the script goes on at the retry;
// one that ends a script is served for ever.
func Fail(status int, message string) Reply { return Reply{Status: status, Text: message} }

// Retry sets the Retry-After header of a failure.
func (r Reply) Retry(after string) Reply { r.RetryAfter = after; return r }

// Counting sets the usage that the reply reports.
func (r Reply) Counting(t Tokens) Reply { r.Tokens = &t; return r }

// After sends nothing until the gate is released.
func (r Reply) After(g *Gate) Reply { r.hold = g; return r }

// PausedAt sends the first piece of the reply, and the rest once the gate is released.
func (r Reply) PausedAt(g *Gate) Reply { r.pause = g; return r }

// Stalled sends the first piece of the reply and then nothing. It counts as a failure.
func (r Reply) Stalled() Reply { return r.PausedAt(NewGate()).Cut() }

// Cut drops the connection after the first piece of the reply. It counts as a failure.
func (r Reply) Cut() Reply { r.cut = true; return r }

func (r Reply) fails() bool { return r.Status != 0 || r.cut }

// Gate holds replies back until a test releases them.
type Gate struct {
	reached, released chan struct{}
	reach, release    sync.Once
}

// NewGate returns a closed gate.
func NewGate() *Gate {
	return &Gate{reached: make(chan struct{}), released: make(chan struct{})}
}

// Reached is closed once a reply waits at the gate.
func (g *Gate) Reached() <-chan struct{} { return g.reached }

// Release lets every reply through, now and later.
func (g *Gate) Release() { g.release.Do(func() { close(g.released) }) }

// pass waits at the gate, if there is one, and reports false if the caller left first.
func (g *Gate) pass(gone <-chan struct{}) bool {
	if g == nil {
		return true
	}
	g.reach.Do(func() { close(g.reached) })
	select {
	case <-g.released:
		return true
	case <-gone:
		return false
	}
}

// script is the replies to one prompt.
type script struct {
	key     string
	replies []Reply
	served  map[int]bool // the failures that have had their turn
}

// next returns the reply for a turn in which the model has already answered step times. The place
// comes from the request, so that any number of conversations can follow one script at once.
func (s *script) next(step int) Reply {
	for i, r := range s.replies {
		switch {
		case step > 0:
			if !r.fails() {
				step--
			}
		case !r.fails() || i == len(s.replies)-1:
			return r
		case !s.served[i]:
			s.served[i] = true
			return r
		}
	}
	return Say(Unscripted)
}

// object is a JSON object on its way out.
type object = map[string]any

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic("model: a script holds a value that is not JSON: " + err.Error())
	}
	return string(data)
}

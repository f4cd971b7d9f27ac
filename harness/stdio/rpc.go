package stdio

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"construct/harness"
)

// Handler takes what a JSON-RPC peer sends by itself. Its methods are called in the order of arrival.
type Handler interface {
	// Notified reports whether it understood a notification.
	Notified(method string, params json.RawMessage) bool
	// Asked returns a function that works out the reply, which may take long, or nil for an unknown method.
	Asked(method string, params json.RawMessage) func(ctx context.Context) any
}

// Emitter takes the records that a Peer does not understand.
type Emitter interface{ Emit(events ...harness.Event) }

// Peer is a program that speaks JSON-RPC, a message to a line. What cannot be understood becomes a
// provider event, and a record may be as large as harness.MaxRecord; the ACP SDK's connection allows neither.
type Peer struct {
	*Process
	host    Emitter
	handler Handler

	mu      sync.Mutex
	calls   int
	waiting map[string]func(json.RawMessage, error)
}

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *RPCError       `json:"error,omitempty"`
}

// RPCError is a peer's refusal of a request.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    Text   `json:"data,omitempty"`
}

const methodNotFound = -32601

func (e *RPCError) Error() string {
	if e.Data == "" {
		return Cause(e.Message)
	}
	return Cause(e.Message) + ": " + Cause(string(e.Data))
}

// Cause returns the message of an API's error, which CLIs often quote whole, or else the text as it is.
func Cause(text string) string {
	var body struct {
		Message, Details string
		Error            struct{ Message string }
	}
	at := strings.IndexByte(text, '{')
	if at < 0 {
		return text
	}
	_ = json.NewDecoder(strings.NewReader(text[at:])).Decode(&body) // the fields that could be read are kept
	if at > 0 {                                                     // the words before it may be all that says what failed
		return cmp.Or(body.Error.Message, text)
	}
	return cmp.Or(body.Error.Message, body.Message, body.Details, text)
}

// Dial starts a peer.
func Dial(c Command, host Emitter, handler Handler) (*Peer, error) {
	p := &Peer{host: host, handler: handler, waiting: map[string]func(json.RawMessage, error){}}
	p.mu.Lock() // it may speak before Start has returned
	defer p.mu.Unlock()
	var err error
	p.Process, err = Start(c, Records(p.receive))
	return p, err
}

// DialForCalls starts a peer that is only to be called. What it sends by itself is dropped.
func DialForCalls(c Command) (*Peer, error) { return Dial(c, discard{}, discard{}) }

type discard struct{}

func (discard) Emit(...harness.Event)                                   {}
func (discard) Notified(string, json.RawMessage) bool                   { return true }
func (discard) Asked(string, json.RawMessage) func(context.Context) any { return nil }

func (p *Peer) send(m message) {
	m.Version = "2.0"
	p.Send(m)
}

// Notify sends a notification.
func (p *Peer) Notify(method string, params any) {
	p.send(message{Method: method, Params: JSON(params)})
}

// Go sends a request. The reply is handled after all that came before it and before all that follows.
func (p *Peer) Go(method string, params any, replied func(result json.RawMessage, err error)) {
	p.mu.Lock()
	p.calls++
	id := strconv.Itoa(p.calls)
	p.waiting[id] = replied
	p.mu.Unlock()
	p.send(message{ID: json.RawMessage(id), Method: method, Params: JSON(params)})
}

// Call sends a request and decodes its reply into result, unless that is nil.
func (p *Peer) Call(ctx context.Context, method string, params, result any) error {
	done := make(chan error, 1)
	p.Go(method, params, func(raw json.RawMessage, err error) {
		if err != nil {
			err = fmt.Errorf("%s refused %s: %w", p.name, method, err)
		} else if result != nil {
			Decode(raw, result)
		}
		done <- err
	})
	return p.Expect(ctx, done)
}

func (p *Peer) receive(record []byte) {
	var m message
	if !Decode(record, &m) || !p.dispatch(m) {
		p.host.Emit(harness.Unmapped(record))
	}
}

func (p *Peer) dispatch(m message) (understood bool) {
	p.mu.Lock()
	replied := p.waiting[string(m.ID)]
	if m.Method == "" {
		delete(p.waiting, string(m.ID))
	}
	p.mu.Unlock()
	switch {
	case m.Method == "" && replied == nil:
		return false
	case m.Method == "" && m.Error != nil:
		replied(nil, m.Error)
	case m.Method == "":
		replied(m.Result, nil)
	case m.ID == nil:
		return p.handler.Notified(m.Method, m.Params)
	default:
		reply := p.handler.Asked(m.Method, m.Params)
		if reply == nil {
			p.send(message{
				ID: m.ID, Error: &RPCError{Code: methodNotFound, Message: "construct does not offer " + m.Method},
			})
			return false
		}
		go func() { p.send(message{ID: m.ID, Result: JSON(reply(p.life))}) }()
	}
	return true
}

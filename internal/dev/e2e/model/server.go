// Package model is a scripted language model for tests. It serves the Anthropic, OpenAI and Gemini APIs
// on loopback, so that real agent CLIs and SDKs run offline:
//
//	m := model.Start(t)
//	m.On("tidy up", model.Shell("rm a.tmp"), model.Say("Done."))
package model

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// What the server says when no script speaks.
const (
	Unscripted = "Nothing is scripted for this."
	Title      = "Scripted title"
	Name       = "m1" // the one model that it lists
)

// Server is a scripted model. Its methods may be called from any goroutine.
type Server struct {
	URL string // http://127.0.0.1:PORT; OpenAI clients add /v1

	mu       sync.Mutex
	scripts  []*script
	requests []Request
	serial   int
}

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{}
	web := httptest.NewServer(s)
	s.URL = web.URL
	t.Cleanup(func() {
		_ = web.Listener.Close() // first, or a retry would be held again
		web.CloseClientConnections()
		web.Close()
	})
	return s
}

// On scripts the turn whose prompt holds text: the first reply answers the prompt, and each later one
// answers the results of the calls before it. The longest text that matches wins, then the newest.
func (s *Server) On(text string, replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts = append(s.scripts, &script{key: text, replies: replies, served: map[int]bool{}})
}

// Requests returns every request so far but the side requests, such as those for titles.
func (s *Server) Requests() []Request { return s.Asked("") }

// Asked returns the requests whose prompt holds text.
func (s *Server) Asked(text string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !strings.Contains(r.Prompt, text) })
}

// codec is one wire format.
type codec interface {
	parse(r *Request) error
	whole(a answer) object
	stream(a answer, out *events)
}

// answer is a Reply made ready for one request.
type answer struct {
	id, model, reasoning, text string
	calls                      []toolCall
	tokens                     Tokens
}

func (s *Server) ServeHTTP(w http.ResponseWriter, h *http.Request) {
	body, err := io.ReadAll(h.Body)
	if err != nil {
		return // the caller has gone
	}
	r := Request{Path: h.URL.Path, Header: h.Header, Body: body}
	var c codec
	switch path := r.Path; {
	case strings.HasSuffix(path, "/messages"):
		r.Wire, c = Anthropic, anthropic{}
	case strings.HasSuffix(path, "/responses") && h.Method == http.MethodPost:
		r.Wire, c = Responses, responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		r.Wire, c = Chat, chat{}
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		r.Wire, c = Gemini, gemini{}
	default:
		serveOther(w, r)
		return
	}
	if err := c.parse(&r); err != nil {
		fail(w, Fail(http.StatusBadRequest, "the scripted model cannot read this request: "+err.Error()))
		return
	}
	reply, serial := s.choose(&r)
	gone := h.Context().Done()
	for reply.hold.pass(gone) {
		if reply.compute == nil {
			send(w, c, r, reply, serial, gone)
			return
		}
		reply = reply.compute(r)
	}
}

func (s *Server) choose(r *Request) (reply Reply, serial int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	if reply, ok := sideReply(*r); ok {
		return reply, s.serial
	}
	step := r.locate(func(text string) bool { sc := s.match(text); return sc != nil && sc.key != "" })
	s.requests = append(s.requests, *r)
	if sc := s.match(r.Prompt); sc != nil {
		return sc.next(step), s.serial
	}
	return Say(Unscripted), s.serial
}

func (s *Server) match(prompt string) (best *script) {
	for _, sc := range s.scripts {
		if strings.Contains(prompt, sc.key) && (best == nil || len(sc.key) >= len(best.key)) {
			best = sc
		}
	}
	return best
}

func send(w http.ResponseWriter, c codec, r Request, reply Reply, serial int, gone <-chan struct{}) {
	if reply.Status != 0 {
		fail(w, reply)
		return
	}
	a := answer{
		id: fmt.Sprintf("%06d", serial), model: r.Model, reasoning: reply.Reasoning, text: reply.Text,
		tokens: *cmp.Or(reply.Tokens, &DefaultTokens),
	}
	for i, call := range reply.Calls {
		ready := call.ready(r)
		ready.id = fmt.Sprintf("call_%s_%d", a.id, i)
		a.calls = append(a.calls, ready)
	}
	var head, tail string
	if r.Stream {
		var out events
		c.stream(a, &out)
		w.Header().Set("Content-Type", "text/event-stream")
		head, tail = out.String()[:out.first], out.String()[out.first:]
	} else {
		whole := encode(c.whole(a))
		w.Header().Set("Content-Type", "application/json")
		head, tail = whole[:len(whole)/2], whole[len(whole)/2:]
	}
	_, _ = io.WriteString(w, head) // a caller may leave at any time
	_ = http.NewResponseController(w).Flush()
	if !reply.pause.pass(gone) || reply.cut {
		panic(http.ErrAbortHandler)
	}
	_, _ = io.WriteString(w, tail)
}

// fail writes an error in a shape that the clients of all four APIs read.
func fail(w http.ResponseWriter, reply Reply) {
	kind := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
	}[reply.Status]
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	writeJSON(w, reply.Status, object{
		"type": "error", "error": object{"type": cmp.Or(kind, "api_error"), "message": reply.Text},
	})
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(body))
}

// events is a server-sent event stream.
type events struct {
	strings.Builder
	first int // where the first piece of content ends
}

func (e *events) data(body object) { e.WriteString("data: " + encode(body) + "\n\n") }

func (e *events) named(kind string, body object) {
	body["type"] = kind
	e.WriteString("event: " + kind + "\n")
	e.data(body)
}

// pieces sends text in two halves, so that callers have to join deltas.
func (e *events) pieces(text string, send func(piece string)) {
	runes := []rune(text)
	half := (len(runes) + 1) / 2
	for _, piece := range []string{string(runes[:half]), string(runes[half:])} {
		if piece != "" {
			send(piece)
			e.first = cmp.Or(e.first, e.Len())
		}
	}
}

// stop returns the wire's word for why the answer ended.
func (a answer) stop(finished, calling string) string {
	if len(a.calls) > 0 {
		return calling
	}
	return finished
}

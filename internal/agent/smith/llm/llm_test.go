package llm

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/harness/provider"
)

// endpoint serves one stream of chat chunks, each given as its choice, and records the latest request.
func endpoint(t *testing.T, m provider.Model, choices ...string) (Client, *string) {
	var body string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		body = string(data)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, choice := range choices {
			_, _ = fmt.Fprintf(w, "data: {\"choices\":[%s]}\n\n", choice)
		}
	}))
	t.Cleanup(server.Close)
	m.BaseURL, m.Wire = server.URL, provider.Chat
	return Client{Model: m, Stall: time.Minute}, &body
}

func TestGeminisCallsAreToldApartAndSignedAgain(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	c, body := endpoint(t, provider.Model{Provider: provider.Gemini, Traits: provider.Traits{Sees: true}},
		`{"delta":{"tool_calls":[{"id":"",`+signature+`,"function":{"name":"a","arguments":"{\"n\":1}"}}]}}`,
		`{"delta":{"tool_calls":[{"id":"","function":{"name":"b","arguments":"{}"}}]},"finish_reason":"stop"}`)
	reply, err := c.Complete(t.Context(), Request{})
	if err != nil || len(reply.Calls) != 2 || reply.Calls[0].Arguments != `{"n":1}` || reply.Calls[0].ID == reply.Calls[1].ID {
		t.Fatalf("got %+v, %v", reply, err)
	}
	reply.Calls[0].Result, reply.Calls[1].Result = &Result{Text: "x"}, &Result{Text: "y", PNG: []byte("png")}
	if _, err := c.Complete(t.Context(), Request{Messages: []Message{reply.Message}}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(*body, signature) || strings.Count(*body, "extra_content") != 1 || !strings.Contains(*body, "data:image/png;base64,cG5n") {
		t.Errorf("sent %s", *body)
	}
}

func TestAnAnswerThatHitsTheLimitIsMarked(t *testing.T) {
	c, _ := endpoint(t, provider.Model{}, `{"delta":{"tool_calls":[{"id":"1","function":{"name":"a","arguments":"{}"}}]},"finish_reason":"length"}`)
	if reply, err := c.Complete(t.Context(), Request{}); err != nil || reply.Stop != TooLong {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAStreamThatJustEndsIsNoAnswer(t *testing.T) {
	c, _ := endpoint(t, provider.Model{}, `{"delta":{"tool_calls":[{"id":"1","function":{"name":"a","arguments":"{}"}}]}}`)
	for _, c.Model.Wire = range []provider.Wire{provider.Messages, provider.Chat, provider.Responses} {
		if err := c.attempt(t.Context(), c.Model, Request{Messages: []Message{{Role: harness.User, Text: "hi"}}}, &draft{}); !errors.Is(err, errCut) {
			t.Errorf("wire %d gave %v", c.Model.Wire, err)
		}
	}
}

func TestRefusalsOfAnyShapeAreRead(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":{"message":"No."}}`:    "No.",
		`[{"error":{"message":"No."}}]`:  "No.",
		`{"error":"no such model"}`:      `{"error":"no such model"}`,
		"<html>\n  Bad Gateway\n</html>": "<html> Bad Gateway </html>",
	} {
		if got := readRefusal(400, nil, []byte(body)).message; got != want {
			t.Errorf("%s: got %q", body, got)
		}
	}
	date := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	if wait := retryAfter(http.Header{"Retry-After": {date}}); wait < 30*time.Minute || wait > time.Hour {
		t.Errorf("a date an hour away means %s", wait)
	}
}

func TestACostIsReportedOnlyIfTheEndpointGivesOne(t *testing.T) {
	for field, want := range map[string]float64{`"cost":0.25`: 0.25, `"cost_in_usd_ticks":5000000000`: 0.5, `"cost":{"total":1}`: 0, `"total_tokens":9`: 0} {
		c, _ := endpoint(t, provider.Model{}, `{"delta":{"content":"hi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":2,`+field+`},"other":[`)
		if reply, err := c.Complete(t.Context(), Request{}); err != nil || reply.Usage != (harness.Usage{Input: 7, Output: 2, CostUSD: want}) {
			t.Errorf("%s: got %+v, %v", field, reply.Usage, err)
		}
	}
}

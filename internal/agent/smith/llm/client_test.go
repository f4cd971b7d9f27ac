package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"construct/harness"
	"construct/harness/provider"
)

// server answers each request with the next response, and the last one from then on. A response is a status,
// a space and a body.
type server struct {
	mu     sync.Mutex
	bodies []string
}

func serve(t *testing.T, m provider.Model, responses ...string) (*Client, *server) {
	s := &server{}
	h := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		response := responses[min(len(s.bodies), len(responses)-1)]
		s.bodies = append(s.bodies, string(data))
		var status int
		_, _ = fmt.Sscan(response, &status)
		w.Header().Set("Content-Type", "text/event-stream")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, response[4:])
	}))
	t.Cleanup(h.Close)
	m.BaseURL = h.URL
	return &Client{Model: m, Stall: time.Minute, firstWait: time.Microsecond}, s
}

func (s *server) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

func chatAnswerOf(text, finish string) string {
	return fmt.Sprintf(`200 data: {"choices":[{"delta":{"content":%q},"finish_reason":%q}],`+
		`"usage":{"prompt_tokens":7,"completion_tokens":1}}`+"\n\n", text, finish)
}

func messagesAnswerOf(text, stop string) string {
	response := "200 "
	for _, event := range [][2]string{
		{"message_start", `"message":{"role":"assistant","content":[]}`},
		{"content_block_start", `"index":0,"content_block":{"type":"text","text":""}`},
		{"content_block_delta", fmt.Sprintf(`"index":0,"delta":{"type":"text_delta","text":%q}`, text)},
		{"message_delta", fmt.Sprintf(`"delta":{"stop_reason":%q}`, stop)},
		{"message_stop", `"index":0`},
	} {
		response += fmt.Sprintf("event: %[1]s\ndata: {\"type\":%[1]q,%s}\n\n", event[0], event[1])
	}
	return response
}

func responsesAnswerOf(text, end string) string {
	return fmt.Sprintf("200 data: {\"type\":\"response.output_text.delta\",\"delta\":%q}\n\ndata: %s\n\n", text, end)
}

const completed = `{"type":"response.completed","response":{}}`

var hello = Request{Messages: []Message{{Role: harness.User, Text: "hi"}}}

func TestWhatIsRetriedAndWithWhichCauseItFails(t *testing.T) {
	for name, c := range map[string]struct {
		wire           provider.Wire
		response, says string
		attempts       int
		cause          harness.Cause
	}{
		"empty chat":     {provider.Chat, chatAnswerOf(" ", "stop"), "was empty", attempts, ""},
		"empty message":  {provider.Messages, messagesAnswerOf("", "end_turn"), "was empty", attempts, ""},
		"empty response": {provider.Responses, responsesAnswerOf("", completed), "was empty", attempts, ""},
		"malformed call": {provider.Chat, chatAnswerOf("I", "MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL", attempts, ""},
		"unknown stop":   {provider.Messages, messagesAnswerOf("I", "novel"), "ended with novel", attempts, ""},
		"rate limit":     {provider.Chat, "429 slow down", "slow down", busyAttempts, harness.CauseQuota},
		"overload":       {provider.Messages, "529 ", "Overloaded", busyAttempts, harness.CauseNetwork},
		"server error":   {provider.Chat, "500 oops", "oops", attempts, harness.CauseNetwork},
		"cut":            {provider.Chat, "200 ", "broke off", attempts, harness.CauseNetwork},
		"wrong key":      {provider.Chat, "401 no", "HTTP 401", 1, harness.CauseAuth},
		"no credit":      {provider.Chat, `429 {"error":{"message":"pay","type":"insufficient_quota"}}`, "pay", 1, harness.CauseQuota},
		"stream overload": {
			provider.Messages, "200 event: error\ndata: " + `{"error":{"type":"overloaded_error"}}` + "\n\n",
			"overloaded", busyAttempts, harness.CauseNetwork,
		},
		"unknown incomplete": {
			provider.Responses,
			responsesAnswerOf("I", `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"novel"}}}`),
			"ended with novel", attempts, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, s := serve(t, provider.Model{Wire: c.wire}, c.response)
			_, err := client.Complete(t.Context(), hello)
			f, ok := errors.AsType[*harness.Failure](err)
			if !ok || f.Cause != c.cause || !strings.Contains(err.Error(), c.says) || len(s.requests()) != c.attempts {
				t.Errorf("after %d attempts: %v, as %+v", len(s.requests()), err, f)
			}
		})
	}
}

func TestAnEmptyAnswerIsAskedForAgainAndStillCounted(t *testing.T) {
	client, _ := serve(t, provider.Model{Wire: provider.Chat}, chatAnswerOf("", "stop"), chatAnswerOf("there", "stop"))
	reply, err := client.Complete(t.Context(), hello)
	if err != nil || reply.Text != "there" || reply.Usage.Input != 7 || reply.Spent.Input != 14 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestTheWaitThatAProviderNamesIsKept(t *testing.T) {
	for name, e := range map[string]*statusError{
		"header":       readRefusal(429, http.Header{"Retry-After": {"37"}}, nil),
		"milliseconds": readRefusal(429, http.Header{"Retry-After-Ms": {"37000"}}, nil),
		"retryDelay":   readRefusal(429, nil, []byte(`[{"error":{"code":429,"details":[{"a":1},{"retryDelay":"37s"}]}}]`)),
		"OpenAI's":     readRefusal(429, nil, []byte(`{"error":{"message":"Rate limit. Please try again in 37s. Visit"}}`)),
		"Gemini's":     readRefusal(429, nil, []byte(`{"error":{"message":"Quota exceeded. Please retry in 37.0001s."}}`)),
	} {
		synctest.Test(t, func(t *testing.T) {
			if wait, final := new(Client).judge(e, 1); final != nil || wait.Round(time.Second) != 37*time.Second {
				t.Errorf("%s: waits %s, %v", name, wait, final)
			}
		})
	}
	_, final := new(Client).judge(readRefusal(429, http.Header{"Retry-After": {"3600"}}, nil), 1)
	if f := harness.FailureOf(final); f.Cause != harness.CauseQuota || time.Until(f.RetryAt) < 50*time.Minute {
		t.Errorf("a wait of an hour gives %+v", f)
	}
}

func TestTheWaitCountsDownAndAnInterruptEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown []int
		r := Request{Countdown: func(_ error, left time.Duration) { shown = append(shown, int(left.Seconds())) }}
		start := time.Now()
		err := pause(t.Context(), r, errCut, 25*time.Second)
		want := []int{25, 20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}
		if err != nil || !slices.Equal(shown, want) || time.Since(start) != 25*time.Second {
			t.Errorf("%v after %s, having shown %v", err, time.Since(start), shown)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := pause(ctx, r, errCut, time.Minute); err == nil || time.Since(start) != 26*time.Second {
			t.Errorf("%v after %s", err, time.Since(start))
		}
	})
}

func TestALocalModelMayTakeLongToBeginButNotToGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stalled, start := make(chan time.Duration, 1), time.Now()
		c := watch(30*time.Minute, 3*time.Minute, func(silence time.Duration) { stalled <- silence })
		<-time.After(20 * time.Minute)
		_, _ = watchedBody{io.NopCloser(strings.NewReader("x")), c}.Read(make([]byte, 1))
		if silence := <-stalled; silence != 3*time.Minute || time.Since(start) != 23*time.Minute {
			t.Errorf("it stalled after %s, for %s", time.Since(start), silence)
		}
	})
	for url, want := range map[string]bool{
		"http://localhost:8080/v1": true, "http://192.168.1.9/v1": true, "https://openrouter.ai/api/v1": false,
	} {
		if got := (provider.Model{BaseURL: url}).Local(); got != want {
			t.Errorf("%s is local: %v", url, got)
		}
	}
}

func TestOpenRoutersReasoningDetailsGoBackWhole(t *testing.T) {
	c, body := endpoint(t, provider.Model{},
		`{"delta":{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","format":"f","index":0}]}}`,
		`{"delta":{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","text":"b","index":0}]}}`,
		`{"delta":{"reasoning_details":[{"type":"reasoning.text","signature":"s","index":0}]}}`,
		`{"delta":{"content":"hi","reasoning_details":[{"type":"reasoning.encrypted","data":"d"}]},"finish_reason":"stop"}`)
	reply, err := c.Complete(t.Context(), hello)
	if err == nil {
		_, err = c.Complete(t.Context(), Request{Messages: []Message{reply.Message}})
	}
	want := `"reasoning_details":[{"format":"f","index":0,"signature":"s","text":"ab","type":"reasoning.text"},` +
		`{"data":"d","type":"reasoning.encrypted"}]`
	if err != nil || reply.Reasoning != "ab" || !strings.Contains(*body, want) {
		t.Errorf("%v; sent %s", err, *body)
	}
}

func TestOptionsFollowTheModelAndWhatItsEndpointRefuses(t *testing.T) {
	refusal := func(message string) string { return fmt.Sprintf(`400 {"error":{"message":%q}}`, message) }
	for name, c := range map[string]struct {
		model, refusal, answer string
		want                   [3]string // in the first request, its retry, and the next request
	}{
		"output limit": {
			"claude-sonnet-5-5", refusal("max_tokens: 128000 > 64000, which is the maximum allowed"),
			messagesAnswerOf("hi", "end_turn"),
			[3]string{`"max_tokens":128000`, `"max_tokens":64000`, `"max_tokens":64000`},
		},
		"full window": {
			"claude-sonnet-4-0", refusal("input length and `max_tokens` exceed context limit: 150000 + 64000 > 200000"),
			messagesAnswerOf("hi", "end_turn"),
			[3]string{`"max_tokens":64000`, `"max_tokens":50000`, `"max_tokens":64000`},
		},
		"summary": {
			"openai-responses:gpt-5", refusal("Your organization must be verified to generate reasoning summaries."),
			responsesAnswerOf("hi", completed),
			[3]string{`"reasoning":{"summary":"auto"}`, `"prompt_cache_key":"k"`, `"prompt_cache_key":"k"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := provider.Choose(c.model, []string{"ANTHROPIC_API_KEY=k", "OPENAI_API_KEY=k"})
			if err != nil {
				t.Fatal(err)
			}
			client, s := serve(t, m, c.refusal, c.answer)
			for range 2 {
				if _, err := client.Complete(t.Context(), Request{Messages: hello.Messages, CacheKey: "k"}); err != nil {
					t.Fatal(err)
				}
			}
			for i, body := range s.requests() {
				if !strings.Contains(body, c.want[i]) || i > 0 && strings.Contains(body, `"summary"`) {
					t.Errorf("request %d lacks %s, or asks for a summary: %s", i, c.want[i], body)
				}
			}
		})
	}
}

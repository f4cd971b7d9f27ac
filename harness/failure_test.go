package harness

import (
	"fmt"
	"testing"
	"time"
)

func TestACauseIsGivenOnlyWhereTheMessageSaysIt(t *testing.T) {
	for message, want := range map[string]Cause{
		"API Error: 429 slow down":                   CauseQuota,
		"You've hit your usage limit":                CauseQuota,
		"You've reached your Opus limit":             CauseQuota,
		"You're out of usage credits":                CauseQuota,
		"Quota exceeded for this project":            CauseQuota,
		"rate_limit_error":                           CauseQuota,
		"Invalid API key · Please run /login":        CauseAuth,
		"401 status code (no body)":                  CauseAuth,
		"overloaded (req_a429b)":                     CauseNetwork,
		"connect ECONNREFUSED 127.0.0.1:429":         CauseNetwork,
		"Request timed out":                          CauseTimeout,
		"prompt is too long: 214290 tokens":          "",
		"write: disk quota exceeded":                 "",
		"TypeError at main (file:///cli.js:401:503)": "",
	} {
		if got := Classify(message).Cause; got != want {
			t.Errorf("%q is taken for %q, want %q", message, got, want)
		}
	}
	known := fmt.Errorf("codex: %w", &Failure{Cause: CauseTimeout, Message: "429"})
	if f := FailureOf(known); f.Cause != CauseTimeout || f.Message != "codex: 429" {
		t.Errorf("a cause that is known became %+v", f)
	}
}

func TestTheTimeToRetryIsRead(t *testing.T) {
	now := time.Date(2030, 1, 1, 16, 0, 0, 0, time.UTC)
	for message, want := range map[string]time.Time{
		"Please try again in 1.5s.":                   now.Add(1500 * time.Millisecond),
		"Try again in 2 days 3 hours 5 minutes.":      now.Add(51*time.Hour + 5*time.Minute),
		"retry after 20 seconds":                      now.Add(20 * time.Second),
		"You've hit your limit · resets 5:30pm (UTC)": now.Add(90 * time.Minute),
		"resets 3pm (UTC)":                            now.Add(23 * time.Hour),
		"try again later":                             {},
	} {
		if got := retryTime(message, now); !got.Equal(want) {
			t.Errorf("%q gives %v, want %v", message, got, want)
		}
	}
}

package model

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// post sends a chat request made of the given messages.
func post(t *testing.T, s *Server, messages ...object) (http.Response, string, error) {
	t.Helper()
	body := encode(object{"model": Name, "stream": true, "messages": messages})
	resp, err := http.Post(s.URL+"/v1/chat/completions", "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return *resp, string(data), err
}

func said(role, text string) object { return object{"role": role, "content": text} }

func TestPlaceInScriptComesFromTheConversation(t *testing.T) {
	s := Start(t)
	s.On("first", Shell("ls"), From(func(r Request) Reply { return Say(r.LastResult() + r.LastResult()) }))
	prompt, call := said("user", "the first"), object{"role": "assistant", "tool_calls": []object{{}}}
	for want, messages := range map[string][]object{
		`"name":"bash"`:  {prompt, said("user", "<system-reminder>second</system-reminder>")},
		`"content":"ab"`: {prompt, call, said("tool", "ab")},
		Unscripted[:10]:  {prompt, said("assistant", "done"), said("user", "another")},
	} {
		if _, got, _ := post(t, s, messages...); !strings.Contains(got, want) {
			t.Errorf("want %s in\n%s", want, got)
		}
	}
}

func TestFailuresAreServedOnceEach(t *testing.T) {
	s := Start(t)
	s.On("go", Fail(429, "slow down").Retry("7"), Say("abcd").Cut(), Say("abcd"))
	if resp, _, _ := post(t, s, said("user", "go")); resp.StatusCode != http.StatusTooManyRequests ||
		resp.Header.Get("Retry-After") != "7" {
		t.Errorf("first answer: %v", resp)
	}
	if _, got, err := post(t, s, said("user", "go")); err == nil || !strings.Contains(got, `"ab"`) ||
		strings.Contains(got, `"cd"`) {
		t.Errorf("second answer was not cut after its first piece: %v\n%s", err, got)
	}
	if _, got, err := post(t, s, said("user", "go")); err != nil || !strings.Contains(got, "[DONE]") {
		t.Errorf("third answer: %v\n%s", err, got)
	}
	if n := len(s.Asked("go")); n != 3 {
		t.Errorf("recorded %d requests, want 3", n)
	}
}

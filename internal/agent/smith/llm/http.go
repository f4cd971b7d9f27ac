package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"construct/harness/provider"
)

// line is the HTTP client of one attempt, for either SDK. It notices silence, and reads refusals itself,
// because endpoints that copy an API do not copy the shape of its errors.
type line struct {
	timer *time.Timer
	stall time.Duration
}

func watch(stall time.Duration, stalled func()) *line {
	return &line{time.AfterFunc(stall, stalled), stall}
}

// maxRefusal is how much of an error's body is read.
const maxRefusal = 16 << 10

func (l *line) Do(request *http.Request) (*http.Response, error) {
	// A redirect would take a key that is not in the Authorization header along to another host.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		response.Body = watchedBody{response.Body, l}
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // the status alone is worth reporting
	return nil, &statusError{response.StatusCode, explanation(body), retryAfter(response.Header)}
}

type watchedBody struct {
	io.ReadCloser
	line *line
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.line.timer.Reset(b.line.stall)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCut
	}
	return n, err
}

// explanation finds the words in an error's body.
func explanation(body []byte) string {
	var shaped struct{ Error struct{ Message string } }
	_ = json.Unmarshal([]byte(strings.Trim(string(body), "[] \r\n")), &shaped) // Gemini puts it in a list; any other shape is shown as it is
	// Whole words only: half a key would escape redaction.
	const mostWords = 120
	words := strings.Fields(cmp.Or(shaped.Error.Message, string(body)))
	return strings.Join(words[:min(len(words), mostWords)], " ")
}

func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

// statusError is an endpoint's refusal.
type statusError struct {
	status     int
	message    string
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return fmt.Sprintf("HTTP %d: %s", e.status, cmp.Or(strings.TrimSuffix(e.message, "."), http.StatusText(e.status)))
}

func (e *statusError) passing() bool {
	return e.status >= http.StatusInternalServerError || e.status == http.StatusTooManyRequests || e.status == http.StatusRequestTimeout
}

func (e *statusError) remedy(m provider.Model) string {
	switch {
	case e.status == http.StatusUnauthorized, e.status == http.StatusForbidden:
		return "; check " + m.KeyVar
	case e.status == http.StatusNotFound, e.status < http.StatusBadRequest:
		return "; check the model's name and the base URL"
	}
	return ""
}

// Overflowed reports whether a request failed because it did not fit the model's window.
func Overflowed(err error) bool {
	e, ok := errors.AsType[*statusError](err)
	if !ok || e.passing() {
		return false
	}
	for _, phrase := range []string{"prompt is too long", "context length", "context window", "context size", "maximum prompt length", "input token count"} {
		if strings.Contains(strings.ToLower(e.message), phrase) {
			return true
		}
	}
	return e.status == http.StatusRequestEntityTooLarge
}

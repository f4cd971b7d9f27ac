package relay

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"construct/internal/api"
	"construct/internal/front/web"
)

// server is another construct's HTTP API.
type server struct{ base, token string }

// refusal is an answer that trying again would not change.
type refusal struct{ error }

func (s server) open(ctx context.Context, method, path, lastID string, in any) (io.ReadCloser, error) {
	var body []byte
	if in != nil {
		body, _ = json.Marshal(in) // requests are plain structs
	}
	req, err := http.NewRequestWithContext(ctx, method, s.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, refusal{err}
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	req.Header.Set("Content-Type", "application/json")
	if lastID != "" {
		req.Header.Set("Last-Event-ID", lastID)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode < http.StatusMultipleChoices {
		return res.Body, nil
	}
	defer res.Body.Close()
	var f web.Failure
	if json.NewDecoder(io.LimitReader(res.Body, 1<<20)).Decode(&f) != nil || f.Error.Message == "" ||
		res.StatusCode >= http.StatusTooManyRequests {
		// It is a tunnel's page, or a temporary fault.
		return nil, fmt.Errorf("%s answered %s %s", s.base, res.Status, f.Error.Message)
	}
	if res.StatusCode == http.StatusUnauthorized {
		f.Error.Message = "the token in CONSTRUCT_TOKEN is wrong"
	}
	return nil, refusal{fmt.Errorf("%s: %w", s.base, &f.Error)}
}

const callTime = 2 * time.Minute

// call makes one request. Out may be nil.
func (s server) call(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	body, err := s.open(ctx, method, path, "", in)
	if err != nil {
		return err
	}
	defer body.Close()
	if out == nil {
		return nil
	}
	return json.NewDecoder(io.LimitReader(body, api.MaxFrame)).Decode(out)
}

// silence is how long a stream may go without even a heartbeat before it counts as dropped.
const silence = 45 * time.Second

// follow reads server-sent events until the server ends the stream. An event that was cut short is never delivered.
func follow[T any](ctx context.Context, s server, path, lastID string, got func(T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(silence, cancel)
	defer watchdog.Stop()
	body, err := s.open(ctx, http.MethodGet, path, lastID, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, api.MaxFrame)
	var kind, data string
	for lines.Scan() {
		watchdog.Reset(silence)
		switch field, value, _ := strings.Cut(lines.Text(), ": "); {
		case field == "event":
			kind = value
		case field == "data":
			data = value
		case lines.Text() != "" || data == "":
		case kind == "end":
			return nil
		case kind == "error":
			return errors.New(data)
		default:
			var item T
			if err := json.Unmarshal([]byte(data), &item); err != nil {
				return err
			}
			if err := got(item); err != nil {
				return err
			}
			kind, data = "", ""
		}
	}
	return errors.Join(errors.New("the connection dropped"), lines.Err())
}

// persist calls try until it succeeds or is refused, and tells dropped of each failure in between.
func persist(ctx context.Context, try func() error, dropped func(error)) error {
	const first, last = 100 * time.Millisecond, 10 * time.Second
	for delay := first; ; delay = min(2*delay, last) {
		began := time.Now()
		err := try()
		if _, final := errors.AsType[refusal](err); err == nil || final || ctx.Err() != nil {
			return err
		}
		dropped(err)
		if time.Since(began) > last {
			delay = first
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
	}
}

package session

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
)

// watchers are the channels to poke when a session prints.
type watchers struct {
	mu   sync.Mutex
	list []chan<- struct{}
}

func (w *watchers) add(c chan<- struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.list = append(w.list, c)
}

func (w *watchers) remove(c chan<- struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.Index(w.list, c); i >= 0 {
		w.list = slices.Delete(w.list, i, i+1)
	}
}

func (w *watchers) poke() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.list {
		poke(c)
	}
}

func poke(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// output runs after every read from the session's PTY.
func (s *session) output(notices []term.Notice) {
	if p := s.typedIn.Swap(nil); p != nil {
		p.echo()
	}
	s.watchers.poke()
	if c := s.running.Load(); c != nil {
		c.probe.printed.Store(time.Now().UnixNano())
		for _, n := range notices {
			if n.Kind == term.CommandNotice {
				c.marked(n.Text)
			}
		}
		c.stir()
	}
	if len(notices) > 0 {
		s.fleet.locked(func() { s.relay(notices) })
	}
}

// Output returns a session's text.
func (f *Fleet) Output(req api.OutputRequest) (string, error) {
	s, err := f.find(req.Session)
	if err != nil {
		return "", err
	}
	return s.text(req)
}

func (s *session) text(req api.OutputRequest) (string, error) {
	c, err := s.console()
	if err != nil {
		return "", err
	}
	var lines []term.Line
	if req.Screen {
		c.With(func(t *term.Terminal) {
			for _, row := range t.Screen() {
				lines = append(lines, row.Spans)
			}
		})
	} else {
		page, err := c.Scrollback(-1, cmp.Or(max(req.Lines, 0), math.MaxInt32))
		if err != nil {
			return "", err
		}
		lines = page.Lines
	}
	for len(lines) > 0 && strings.TrimSpace(term.Plain(lines[len(lines)-1])) == "" {
		lines = lines[:len(lines)-1]
	}
	if req.Lines > 0 {
		lines = tail(lines, req.Lines)
	}
	render := term.Plain
	if req.ANSI {
		render = term.ANSI
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimRight(render(line), " "))
		text.WriteByte('\n')
	}
	return text.String(), nil
}

// Scrollback returns a page of a session's lines, for copy mode.
func (f *Fleet) Scrollback(req api.ScrollbackRequest) (page api.Page, err error) {
	s, err := f.find(req.Session)
	if err != nil {
		return page, err
	}
	c, err := s.console()
	if err != nil {
		return page, err
	}
	lines, err := c.Scrollback(req.Before, max(req.Lines, 0))
	if err == nil {
		page.Data, err = lines.AppendBinary(nil)
	}
	return page, err
}

// Wait returns once a session has printed some text, or is in one of some states, or both.
func (f *Fleet) Wait(ctx context.Context, req api.WaitRequest) (view api.Session, err error) {
	s, err := f.find(req.Session)
	if err != nil {
		return view, err
	}
	for _, state := range req.For {
		if !slices.Contains(harness.States, state) {
			return view, api.Errorf(api.Invalid, "%q is not a state; choose from %v", state, harness.States)
		}
	}
	states := req.For
	if req.Text != "" {
		if err := s.awaitText(ctx, req.Text); err != nil || len(states) == 0 {
			return s.snapshot(), err
		}
	}
	if len(states) == 0 {
		states = []harness.State{harness.Blocked, harness.Idle, harness.Done, harness.Errored}
	}
	err = s.await(ctx, func() bool {
		view = s.published
		return slices.Contains(states, view.State) || view.State.Ended()
	})
	if err == nil && !slices.Contains(states, view.State) {
		err = api.Errorf(api.Failure, "session %s ended as %s before it was %v", s.ID, view.State, states)
	}
	return view, err
}

func (s *session) awaitText(ctx context.Context, expression string) error {
	pattern, err := regexp.Compile("(?m)" + expression)
	if err != nil {
		return api.Errorf(api.Invalid, "%q is not a regular expression: %v", expression, err)
	}
	printed := make(chan struct{}, 1)
	s.watchers.add(printed)
	defer s.watchers.remove(printed)
	for {
		var changed <-chan struct{}
		var ended bool
		s.fleet.locked(func() { changed, ended = s.changed.Next(), s.State.Ended() })
		began := time.Now()
		text, err := s.text(api.OutputRequest{})
		switch {
		case err != nil || pattern.MatchString(text):
			return err
		case ended:
			return api.Errorf(api.Failure, "session %s ended without printing a match for %q", s.ID, expression)
		}
		// Searching a long history again and again may take a fifth of a core, no more.
		rested := time.After(max(4*time.Since(began), 5*time.Millisecond))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-printed:
		case <-changed:
		}
		<-rested
	}
}

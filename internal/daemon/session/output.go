package session

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/daemon/access"
	"construct/term"
)

// Output returns a session's text.
func (f *Service) Output(req api.OutputRequest) (api.Text, error) {
	s, err := f.find(req.Session)
	if err != nil {
		return api.Text{}, err
	}
	text, err := s.text(req)
	return api.Text{Text: text}, err
}

func (s *Session) text(req api.OutputRequest) (string, error) {
	c, err := s.Console()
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
	lines = trimBlank(lines)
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
func (f *Service) Scrollback(req api.ScrollbackRequest) (page api.Page, err error) {
	s, err := f.find(req.Session)
	if err != nil {
		return page, err
	}
	c, err := s.Console()
	if err != nil {
		return page, err
	}
	if req.Before < 0 {
		c.With(func(t *term.Terminal) { page.Prompts = t.Prompts() })
	}
	lines, err := c.Scrollback(req.Before, max(req.Lines, 0))
	if err == nil {
		page.Data, err = lines.AppendBinary(nil)
	}
	return page, err
}

// Wait returns once a session has printed some text, or is in one of some states, or both.
func (f *Service) Wait(ctx context.Context, _ access.Caller, req api.WaitRequest) (view api.Session, err error) {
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
		view = s.snapshot()
		return slices.Contains(states, view.State) || view.State.Ended()
	})
	if err == nil && !slices.Contains(states, view.State) {
		err = api.Errorf(api.Failure, "session %s ended as %s before it was %v", s.ID, view.State, states)
	}
	return view, err
}

func (s *Session) awaitText(ctx context.Context, expression string) error {
	pattern, err := regexp.Compile("(?m)" + expression)
	if err != nil {
		return api.Errorf(api.Invalid, "%q is not a regular expression: %v", expression, err)
	}
	printed := cond.NewFlag()
	s.Watch(printed)
	defer s.Unwatch(printed)
	for {
		var changed <-chan struct{}
		var ended bool
		s.locked(func() { changed, ended = s.changed.Next(), s.State.Ended() })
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

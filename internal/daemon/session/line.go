package session

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
)

// isLine reports whether a ticket names a line for a shell or a program, which has output but no turn.
func (s *Session) isLine(ticket string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, _ := s.receipt(ticket)
	waiting := slices.ContainsFunc(s.Queue, func(p prompt) bool { return p.Ticket == ticket && !p.Agent })
	typing := ticket != "" && s.child != nil && s.child.submitting == ticket && s.child.awaited != ticket
	return r.Output > 0 || waiting || typing
}

// promptLine returns the number and the text of the line at which a command would now be echoed.
func (c *child) promptLine() (number int64, text string) {
	page, err := c.console.Scrollback(-1, 0)
	if err != nil {
		return 0, ""
	}
	var atStart bool
	c.console.With(func(t *term.Terminal) { atStart = t.Cursor().X == 0 })
	lines := trimBlank(page.Lines)
	if atStart || len(lines) == 0 { // there is no prompt, so it is echoed below the last text
		return page.First + int64(len(lines)), ""
	}
	text = strings.TrimRight(term.Plain(lines[len(lines)-1]), " ")
	return page.First + int64(len(lines)) - 1, strings.ToValidUTF8(text[max(0, len(text)-api.MaxName):], "")
}

func trimBlank(lines []term.Line) []term.Line {
	for len(lines) > 0 && strings.TrimSpace(term.Plain(lines[len(lines)-1])) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// lineResult waits until the command of a line has ended, and returns what it printed: the terminal's lines between
// the command and the next prompt.
func (s *Session) lineResult(ctx context.Context, req api.ResultRequest) (api.Result, error) {
	res := api.Result{RunID: s.ID, Harness: s.Harness, Status: harness.Queued}
	var r receipt
	var atPrompt bool
	next := int64(math.MaxInt64) // where the output of the line after it starts
	err := s.await(ctx, func() bool {
		i := slices.IndexFunc(s.Receipts, func(r receipt) bool { return r.Ticket == req.Ticket })
		if i < 0 {
			return req.NoWait || !s.Alive
		}
		r, atPrompt, res.Status = s.Receipts[i], s.State == harness.Idle, harness.Running
		if later := s.Receipts[i+1:]; len(later) > 0 && later[0].Output > r.Output+1 {
			next = later[0].Output
		}
		if atPrompt || s.State.Ended() {
			res.Status = harness.Completed
		}
		return req.NoWait || r.Error != "" || res.Status.Over()
	})
	switch {
	case err != nil || res.Status == harness.Queued:
		return res, err
	case r.Error != "":
		return res, errors.New(r.Error)
	}
	c, err := s.Console()
	if err != nil {
		return res, err
	}
	page, err := c.Scrollback(-1, 0)
	if err == nil && page.First > r.Output {
		page, err = c.Scrollback(-1, int(min(page.First-r.Output, math.MaxInt32)))
	}
	if err != nil {
		return res, err
	}
	lines := trimBlank(page.Lines)
	var text []string
	for i, line := range lines {
		plain, wanted := strings.TrimRight(term.Plain(line), " "), true
		if atPrompt && i == len(lines)-1 { // output that has no newline stands before the prompt
			plain, wanted = strings.CutSuffix(plain, r.Prompt)
			wanted = wanted && plain != "" && r.Prompt != ""
		}
		if n := page.First + int64(i); wanted && n >= r.Output && n < next-1 {
			text = append(text, plain)
		}
	}
	setText(&res, strings.Join(text, "\n"))
	res.TextTruncated = res.TextTruncated || page.First > r.Output
	return res, nil
}

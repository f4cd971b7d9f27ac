package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/launch"
	"construct/keymap"
)

// prompt is text that waits for its agent. A runner's prompts know their turn, and stay until it has ended.
type prompt struct {
	Ticket string `json:"ticket"`
	Turn   int    `json:"turn,omitempty"`
	Text   string `json:"text"`
	// Agent marks text for an agent, which must never reach a shell that the agent leaves behind.
	Agent bool `json:"agent,omitempty"`
}

// receipt says which turn a prompt became, or why it became none.
type receipt struct {
	Ticket string `json:"ticket"`
	Turn   int    `json:"turn,omitempty"`
	Error  string `json:"error,omitempty"`
}

const maxQueue = 100

// takesTurns and the four after it are called with f.mu held.
func (s *session) takesTurns() bool {
	return s.driven() || s.Agent != "" || s.adapter.Agent && !s.plain()
}

func (s *session) undelivered(p prompt, why string) {
	s.receive(receipt{Ticket: p.Ticket, Error: "the prompt was not delivered: " + why})
	s.note(harness.Event{Type: harness.ErrorReported, Message: "a prompt was not delivered: " + why})
}

func (s *session) enqueue(text string) prompt {
	p := prompt{Ticket: newID(10), Text: text, Agent: s.takesTurns()}
	if s.driven() {
		if p.Turn = s.Turn + 1; len(s.Queue) > 0 {
			p.Turn = max(p.Turn, s.Queue[len(s.Queue)-1].Turn+1)
		}
		s.receive(receipt{Ticket: p.Ticket, Turn: p.Turn})
	}
	s.Queue = append(s.Queue, p)
	return p
}

func (s *session) receive(r receipt) { s.Receipts = tail(append(s.Receipts, r), maxQueue) }

func (s *session) receipt(ticket string) (receipt, bool) {
	i := slices.IndexFunc(s.Receipts, func(r receipt) bool { return r.Ticket == ticket })
	if i < 0 {
		return receipt{}, false
	}
	return s.Receipts[i], true
}

// Send submits a prompt or a line. It never types into a dialog, nor over what a person has half typed.
func (f *Fleet) Send(ctx context.Context, by Caller, req api.SendRequest) (api.Sent, error) {
	s, err := f.reach(by, req.Session)
	if err = cmp.Or(err, launch.CheckPrompt(req.Text)); err != nil {
		return api.Sent{}, err
	}
	if s.driven() {
		if err := s.revive(ctx, req); err != nil {
			return api.Sent{}, err
		}
	}
	var p prompt
	var c *child
	var turns bool
	err = s.commit(func() error {
		if c = s.child; c != nil {
			c.expecting = false
		}
		turns = s.takesTurns()
		switch {
		case !s.Alive:
			return s.errEnded()
		case req.AgentOnly && !turns && !s.adapter.Agent:
			return api.Errorf(api.Failure, "session %s runs no agent, and this is never typed into a shell", s.ID)
		case turns && strings.TrimSpace(req.Text) == "":
			return api.Errorf(api.Invalid, "the prompt is empty")
		case s.State == harness.Blocked && !req.Queue && (!s.driven() || s.relayed()):
			return api.Errorf(api.NeedsPerson, "session %s is blocked and needs a person (%s), so nothing was typed; answer it first, or use --queue", s.ID, s.Detail)
		case len(s.Queue) >= maxQueue:
			return api.Errorf(api.TooLarge, "%d prompts are waiting for session %s, which is the limit", maxQueue, s.ID)
		case s.driven() && (c != nil && c.finishing || s.OneOff):
			return api.Errorf(api.Failure, "session %s is finishing, and takes no further prompt", s.ID)
		}
		p = s.enqueue(req.Text)
		return nil
	})
	if p.Ticket == "" {
		return api.Sent{}, err
	}
	s.report(err) // a full disk does not keep a prompt from its agent
	sent := api.Sent{Session: s.ID, Turn: p.Turn}
	if turns {
		sent.Ticket = p.Ticket
	}
	if s.driven() {
		return sent, nil
	}
	var failure string
	err = s.await(ctx, func() bool {
		r, _ := s.receipt(p.Ticket)
		sent.Turn, failure = r.Turn, r.Error
		if slices.Contains(s.Queue, p) {
			sent.Held = s.Held
			return s.Held != ""
		}
		sent.Held = ""
		return s.child == nil || !s.child.submitting
	})
	if failure != "" {
		err = errors.New(failure)
	}
	return sent, err
}

func (s *session) errEnded() error {
	return api.Errorf(api.Failure, "session %s has ended; `construct restart %[1]s` starts it again", s.ID)
}

// revive starts the runner of a conversation that has ended, or is just ending.
func (s *session) revive(ctx context.Context, req api.SendRequest) error {
	var alive bool
	var refusal error
	err := s.await(ctx, func() bool {
		alive = s.Alive
		if !alive && (s.OneOff || s.Turn > 0 && !launch.Can(s.adapter, s.Mode, harness.CanResume)) {
			refusal = s.errEnded()
		}
		// A relay must have caught up with the turns there before the next can be numbered.
		return s.child == nil || !s.child.finishing && (!s.relayed() || s.State != harness.Starting)
	})
	if err != nil || alive || refusal != nil {
		return cmp.Or(err, refusal)
	}
	return s.start(ctx, startup{inherited: s.fleet.inherited(req.Inherit, s.ID), expecting: true})
}

// recheck is how often a held prompt looks again at a reason that shows only on the screen.
const recheck = 250 * time.Millisecond

// deliver types the session's prompts, one at a time, whenever it is safe to.
func (c *child) deliver() {
	s := c.session
	for s.await(c.ctx, func() bool { return len(s.Queue) > 0 }) == nil {
		o := c.observer.Load()
		var draft string
		if o != nil && o.turns {
			draft = o.Hold()
		}
		var p prompt
		var next <-chan struct{}
		s.fleet.locked(func() {
			var ready bool
			if ready, s.Held = c.ready(o, draft); ready && len(s.Queue) > 0 && c.ctx.Err() == nil {
				p, s.Queue, c.submitting = s.Queue[0], s.Queue[1:], true
				if p.Agent || o != nil && o.turns {
					c.awaited = p.Ticket
				}
				s.saveSoon()
			}
			s.publish()
			next = s.changed.Next()
		})
		if p.Ticket != "" {
			c.submit(o, p)
			continue
		}
		select {
		case <-c.ctx.Done():
			return
		case <-next:
		case <-time.After(recheck):
		}
	}
}

// ready says whether a prompt can be typed now and, if not and that may last, why. The caller holds f.mu.
func (c *child) ready(o *observer, draft string) (ok bool, why string) {
	s := c.session
	switch state := s.Reading.State; {
	case len(s.Pending) > 0 || state == harness.Blocked:
		return false, "it needs a person"
	case o == nil || !o.turns:
		if state == harness.Idle && c.typing.unfinished() && len(s.Queue) > 0 && s.Queue[0].Text != "" && !s.Queue[0].Agent {
			return false, "a line is half typed there"
		}
		return true, ""
	case state == harness.Starting:
		return false, ""
	case state == harness.Working:
		return false, "a turn is running"
	}
	return draft == "", draft
}

func (c *child) submit(o *observer, p prompt) {
	s := c.session
	s.report(s.save()) // after a crash the prompt must not be typed twice
	var err error
	line := o == nil || !o.turns
	switch {
	case p.Agent && (line || o.byHand && c.console.Foreground() != o.pid):
		err = errors.New("the agent that it was for has gone")
	case line:
		events := keymap.Typed("Enter")
		if text := strings.TrimSuffix(p.Text, "\n"); text != "" {
			events = slices.Insert(events, 0, keymap.Event{Kind: keymap.PasteEvent, Text: text})
		}
		err = c.input(events...)
	default:
		err = o.Submit(c.ctx, p.Text)
	}
	s.change(func() {
		if c.submitting = false; line && err == nil {
			c.lineSent = time.Now()
		}
		if _, started := s.receipt(p.Ticket); errors.Is(err, harness.ErrHeld) && s.Alive {
			c.awaited, s.Queue = "", slices.Insert(s.Queue, 0, p)
		} else if err != nil && !started {
			c.awaited = ""
			s.undelivered(p, err.Error())
		} else if c.observer.Load() != o {
			c.awaited = "" // the agent took it and left
		}
	})
	if c.stir(); errors.Is(err, harness.ErrHeld) {
		time.Sleep(recheck)
	}
}

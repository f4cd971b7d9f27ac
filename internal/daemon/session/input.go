package session

import (
	"slices"

	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/keymap"
)

// Keys presses keys in a session, and then pastes.
func (f *Service) Keys(by access.Caller, req api.KeysRequest) error {
	s, err := f.find(req.Session)
	if err != nil {
		return err
	}
	events := keymap.Typed(req.Keys...)
	if req.Paste != "" {
		events = append(events, keymap.Event{Kind: keymap.PasteEvent, Text: req.Paste})
	}
	return s.Type(by, events...)
}

// Type sends keys, pastes and mouse reports to the session's program, as they are. For a person it takes no lock that
// is shared.
func (s *Session) Type(by access.Caller, events ...keymap.Event) error {
	if err := s.checkTypeable(by); err != nil {
		return err
	}
	if by.Scoped { // a TUI's own keys, such as "!" for a shell, lie outside any scope
		return by.Check(api.SendKeys.Spec)
	}
	if slices.ContainsFunc(events, func(e keymap.Event) bool { return len(e.Text) > api.MaxPrompt }) {
		return api.Errorf(api.TooLarge, "the paste is over the limit of %d MiB, and was not sent", api.MaxPrompt>>20)
	}
	if s.reserved.Load() && RunsAgent(s.snapshot()) && slices.ContainsFunc(events, isEnter) {
		return api.Errorf(api.Forbidden, "session %s is being merged or deleted, so Enter was not sent; wait for that", s.ID)
	}
	s.keys.mu.Lock()
	defer s.keys.mu.Unlock()
	held, wakes := s.keys.hold(events)
	switch c := s.running.Load(); {
	case wakes:
		s.wake()
	case held:
	case c == nil:
		return s.errEnded()
	default:
		return c.typeIn(events)
	}
	return nil
}

// typeIn passes on what a person or `construct keys` has typed.
func (c *child) typeIn(events []keymap.Event) error {
	if err := c.input(events...); err != nil {
		return err
	}
	if o := c.observer.Load(); o != nil {
		for _, e := range events {
			o.Typed(e)
		}
	}
	return nil
}

func isEnter(e keymap.Event) bool {
	return e.Kind == keymap.KeyEvent && e.Key.Action != keymap.Release && e.Key.Canonical().Code == keymap.Enter
}

func (s *Session) checkTypeable(by access.Caller) error {
	if err := s.checkWritable(by); err != nil {
		return err
	}
	var blocked bool
	if by.Agent {
		// While a model reviews a request the session shows as working, but its dialog is open.
		s.locked(func() { blocked = s.hasRequest() })
	}
	if blocked {
		return api.Errorf(api.NeedsPerson,
			"session %s is blocked, and only a person may type into it now; ask the user to answer it", s.ID)
	}
	return nil
}

func (c *child) input(events ...keymap.Event) error {
	if entered := c.typing.note(events); entered {
		c.probe.prompt.Store(0) // some shells mark their prompts and not their commands
		if o := c.observer.Load(); o != nil && o.leftover {
			c.clearStatus()
		}
	}
	defer c.scheduleProbe()
	defer c.typing.markIfEmpty()
	return c.console.Input(events...)
}

// Interrupt ends a session's current turn or command. The session lives on.
func (f *Service) Interrupt(by access.Caller, req api.Target) error {
	s, err := f.find(req.Session)
	if err != nil {
		return err
	}
	check := s.checkTypeable
	if by.Session == s.ID && s.hasRunner() { // Esc in its own chat; no key is typed, so no request can be approved
		check = s.checkWritable
	}
	if err := check(by); err != nil || s.snapshot().Asleep {
		return err
	}
	c := s.running.Load()
	if c == nil {
		return s.errEnded()
	}
	if s.hasRunner() {
		s.change(func() {
			s.Interrupts++
			s.Cancel = s.Turn
			if !s.Running && len(s.Queue) > 0 {
				s.Cancel = s.Queue[0].Turn
			}
		})
		s.save()
		return nil
	}
	if o := c.observer.Load(); o != nil && o.turns {
		return o.Interrupt()
	}
	return c.input(keymap.Typed("C-c")...)
}

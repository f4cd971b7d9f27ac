package session

import (
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"construct/harness"
	"construct/internal/api"
	"construct/keymap"
)

// Type sends keys, pastes and mouse reports to a session's program, as they are.
func (f *Fleet) Type(by Caller, ref string, events ...keymap.Event) error {
	c, err := f.typeable(by, ref)
	if err != nil {
		return err
	}
	if f.Scoped(by) { // a TUI's own keys, such as "!" for a shell, lie outside any scope
		return api.Errorf(api.Forbidden, "your scope does not let you press keys in a session; send it a prompt, or interrupt it")
	}
	for _, e := range events {
		if len(e.Text) > api.MaxPrompt {
			return api.Errorf(api.TooLarge, "the paste is over the limit of %d MiB, and was not sent", api.MaxPrompt>>20)
		}
	}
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

func (f *Fleet) typeable(by Caller, ref string) (*child, error) {
	s, err := f.reach(by, ref)
	if err != nil {
		return nil, err
	}
	c := s.running.Load()
	if c == nil {
		return nil, s.errEnded()
	}
	var blocked bool
	if by.Agent {
		// While a model reviews a request the session shows as working, but its dialog is open.
		f.locked(func() { blocked = len(s.Pending) > 0 || s.Reading.State == harness.Blocked })
	}
	if blocked {
		return nil, api.Errorf(api.NeedsPerson, "session %s is blocked, and only a person may type into it now; ask the user to answer it", s.ID)
	}
	return c, nil
}

func (c *child) input(events ...keymap.Event) error {
	if c.typing.note(events) {
		c.probe.prompt.Store(0) // some shells mark their prompts and not their commands
		if o := c.observer.Load(); o != nil && o.leftover {
			c.clearStatus()
		}
	}
	defer c.stir()
	return c.console.Input(events...)
}

// Interrupt ends a session's current turn or command. The session lives on.
func (f *Fleet) Interrupt(by Caller, ref string) error {
	c, err := f.typeable(by, ref)
	if err != nil {
		return err
	}
	s := c.session
	if s.driven() {
		return s.commit(func() error {
			s.Interrupts++
			if s.Cancel = s.Turn; !s.Running && len(s.Queue) > 0 {
				s.Cancel = s.Queue[0].Turn
			}
			return nil
		})
	}
	if o := c.observer.Load(); o != nil && o.turns {
		return o.Interrupt()
	}
	return c.input(keymap.Typed("C-c")...)
}

// typing follows the input just enough to know that a line is half typed, and to tell an exit that was asked for.
type typing struct {
	mu      sync.Mutex
	at      time.Time
	length  int    // of the line so far, in characters
	start   string // its first few
	leaving bool   // the last thing typed asks a shell to exit
}

const startLength = 16

// note reports whether a line was entered.
func (t *typing) note(events []keymap.Event) (entered bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range events {
		text := e.Text
		switch key := e.Key.Canonical(); {
		case e.Kind == keymap.PasteEvent:
		case e.Kind != keymap.KeyEvent || e.Key.Action == keymap.Release:
			continue
		case key.Code == keymap.Enter:
			word := strings.TrimSpace(t.start)
			t.length, t.start, t.leaving, entered = 0, "", word == "exit" || word == "logout", true
		case key.Code == keymap.Backspace && key.Mod == 0:
			t.length = max(0, t.length-1)
			t.start = t.start[:min(len(t.start), t.length)]
		case key.Mod&keymap.Ctrl != 0 && !strings.ContainsRune("abeflr", key.Code), key.Code == keymap.Backspace:
			t.length, t.start, t.leaving = 0, "", key.Code == 'd' // it may have emptied the line, and a hold must not last for ever
		default:
			text = e.Key.Text
		}
		if t.at = time.Now(); text != "" {
			t.length, t.leaving = t.length+utf8.RuneCountInString(text), false
			t.start += text[:min(len(text), startLength-len(t.start))]
		}
	}
	return entered
}

// forget takes what was typed for consumed, as by a pager that has just quit.
func (t *typing) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.length, t.start = 0, ""
}

func (t *typing) unfinished() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.length > 0
}

func (t *typing) lately() (typed, leaving bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	typed = time.Since(t.at) < shutdownWindow
	return typed, typed && t.leaving
}

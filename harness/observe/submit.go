package observe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"construct/harness"
	"construct/keymap"
)

const (
	typingTime  = time.Second            // a person is taken to be typing for so long after a key
	echoTime    = 5 * time.Second        // for a paste to show, and for Enter to act
	pasteGap    = 120 * time.Millisecond // a CLI takes an Enter that comes sooner for part of the paste
	keyGap      = 150 * time.Millisecond // between keys that must not be read as one
	commandTime = 1500 * time.Millisecond
	recordTime  = 15 * time.Second // for a prompt that was taken to show in the transcript
	enterTries  = 4
)

// draft is what is known of the text in the input box.
type draft struct {
	present  bool
	last     string // the latest that was seen
	sending  bool
	owed     bool // the reason for a denial is still to be sent
	returned bool // construct interrupted the turn, so the CLI may put its prompt back in the box
	since    time.Time
}

// followDraft tells a draft from a placeholder. The cursor is before a placeholder; it is before a draft
// only if it was moved there, and then the draft has been seen already.
func (a *Agent) followDraft() {
	d := &a.draft
	typedAt, unsent := a.typing.lastKey()
	switch {
	case a.rules.Input == nil:
		d.present, a.mem.Unsent = unsent, unsent
	case a.box.shown:
		known := d.present && (a.box.text == d.last || unsent && strings.HasSuffix(d.last, a.box.text))
		d.present, a.mem.Draft = a.box.text != "" && (!a.box.atStart || known), ""
		if d.present {
			d.last = a.box.text
		}
		if d.present && a.box.atStart {
			a.mem.Draft = d.last
		}
	}
	if d.returned && typedAt.After(d.since) {
		d.returned = false
	}
	if d.returned && d.present && a.shows == harness.Idle && !a.turn.open {
		d.returned = false
		_ = a.pane.Type(a.keys.Clear.events()...) // if it is refused the draft stays, and says why prompts wait
	}
}

func (a *Agent) hold() string {
	if a.draft.sending || a.draft.owed {
		return "another prompt is being sent"
	}
	return a.personsHold()
}

func (a *Agent) personsHold() string {
	typedAt, _ := a.typing.lastKey()
	switch {
	// Of a program with no rules and no status, nothing better than unknown will ever be known.
	case a.shows == harness.Unknown && (a.rules.Input != nil || a.mem.Ready):
		return "it shows a menu, or something else that no rule knows"
	case a.draft.present:
		return "there is a half-typed prompt in its input box"
	case time.Since(typedAt) < typingTime:
		a.active = time.Now()
		return "someone is typing in it"
	}
	return ""
}

// Hold implements harness.Observer.
func (a *Agent) Hold() string { return a.latest.Load().hold }

// obstacle says why a prompt cannot be typed now.
func (a *Agent) obstacle() string {
	if state := a.latest.Load().readings[0].State; state != harness.Idle && state != harness.Unknown {
		return "the agent is " + string(state)
	}
	return a.personsHold()
}

// Submit implements harness.Observer.
func (a *Agent) Submit(ctx context.Context, prompt string) error {
	if scope := a.watch.Spec.Scope; (scope.Limited() || scope.WorkspaceWrite) && strings.HasPrefix(strings.TrimSpace(prompt), "!") {
		return errors.New("the agent would run what follows a ! as a command, outside this session's scope; " +
			"type it in the pane")
	}
	a.sending.Lock()
	defer a.sending.Unlock()
	obstacle, turns := "the agent has gone", 0
	var submit keys
	a.locked(func() {
		a.step()
		a.readKeys()
		submit = a.keys.Submit
		obstacle = a.obstacle()
		if obstacle == "" {
			a.draft.sending, a.draft.returned, turns = true, false, a.turn.number
		}
	})
	if obstacle != "" {
		return fmt.Errorf("%w: %s", harness.ErrHeld, obstacle)
	}
	defer a.locked(func() {
		a.draft.sending = false
		a.step()
	})
	if len(submit) == 0 {
		return a.errNoKey("submit")
	}
	started := func() bool { return a.turn.number > turns }
	err := a.enter(ctx, prompt, started)
	if errors.Is(err, errUnknownCommand) && startsWithPath(prompt) {
		prompt = " " + prompt // which makes it no command
		err = a.enter(ctx, prompt, started)
	}
	if err != nil {
		return err
	}
	// A command such as /clear starts no turn, and some agents record none. The caller still waits for one.
	command := isCommand(prompt) && !startsWithPath(prompt)
	taken, worked := time.Now(), false
	a.await(ctx, recordTime, func() bool {
		worked = worked || a.shows == harness.Working || a.shows == harness.Blocked
		brief := command || a.recordless()
		return started() || a.recordless() && a.shows == harness.Working ||
			brief && a.shows != harness.Working && time.Since(taken) > commandTime
	})
	a.locked(func() {
		switch {
		case started():
		case a.unknownCommand(prompt):
			err = unknownCommandError(prompt)
		case command || worked || a.recordless():
			a.startUnrecordedTurn(prompt)
		default:
			err = errors.New("the prompt left the agent's input box, but no turn began")
		}
	})
	return err
}

// isCommand reports whether a prompt is for the CLI or its shell, rather than for the model.
func isCommand(prompt string) bool {
	return strings.HasPrefix(prompt, "/") || strings.HasPrefix(prompt, "!")
}

var errUnknownCommand = errors.New("the agent has no such command")

func firstWord(prompt string) string {
	if end := strings.IndexFunc(prompt, unicode.IsSpace); end >= 0 {
		return prompt[:end]
	}
	return prompt
}

func unknownCommandError(prompt string) error {
	return fmt.Errorf("%w: %s; to send it as text, put another word first", errUnknownCommand, firstWord(prompt))
}

func startsWithPath(prompt string) bool {
	_, err := os.Lstat(firstWord(prompt))
	return err == nil || strings.Count(firstWord(prompt), "/") > 1
}

// unknownCommand reports whether the agent says that it has no such command as the one that a prompt starts with.
func (a *Agent) unknownCommand(prompt string) bool {
	return a.rules.Input != nil && isCommand(prompt) &&
		slices.ContainsFunc(a.rules.Input.Unknown.groups(a.screen.text), func(groups []string) bool {
			return slices.Contains(groups, firstWord(prompt))
		})
}

// withdraw takes a prompt that the agent did not take out of its input box, where it would hold up all others.
// It reports whether the box is empty.
func (a *Agent) withdraw(ctx context.Context, pasted string) bool {
	a.locked(func() {
		typedAt, _ := a.typing.lastKey()
		if a.draft.present && a.box.shown && a.box.text == pasted && typedAt.Before(a.draft.since) {
			_ = a.pane.Type(a.keys.Clear.events()...) // if it is refused the prompt stays
		}
	})
	return a.await(ctx, echoTime, func() bool { return a.box.shown && !a.draft.present })
}

// unfinished finds a last word after which a CLI takes Enter for something else: a mention or a path that it
// offers to complete, or a backslash that asks for a new line.
var unfinished = regexp.MustCompile(`(?:(?:^|\s)[@$#]\S*|\s/\S*|\\)\z`)

// finished ends such a word with a space.
func finished(prompt string) string {
	if unfinished.MatchString(prompt) {
		return prompt + " "
	}
	return prompt
}

// echoed reports whether a pasted prompt is where Enter would send it. A command's list of completions
// or a very long prompt may have changed the box's shape, and then its end must be at the cursor.
func (a *Agent) echoed(prompt string) bool {
	switch {
	case a.shows == harness.Blocked:
		return false
	case a.rules.Input == nil:
		return true
	case a.box.shown:
		return a.draft.present
	}
	end := squeeze(strings.TrimPrefix(prompt, "!"))
	before := squeeze(a.screen.text[:min(max(a.screen.cursor, 0), len(a.screen.text))])
	return end != "" && strings.HasSuffix(before, end[max(0, len(end)-clueLength):])
}

// enter pastes a prompt and presses Enter, and again for as long as the prompt stays in the input box.
// It never does so unless it sees the prompt there: a dialog may have opened in the meantime.
func (a *Agent) enter(ctx context.Context, prompt string, started func() bool) error {
	a.locked(func() { a.draft.since = time.Now() })
	if err := a.pane.Type(keymap.Event{Kind: keymap.PasteEvent, Text: finished(prompt)}); err != nil {
		return err
	}
	pasteTime := echoTime + time.Duration(len(prompt))*10*time.Microsecond
	if !a.await(ctx, pasteTime, func() bool { return a.echoed(prompt) }) {
		// If it does show later it is a draft, which holds the prompt back from being pasted twice.
		return fmt.Errorf("%w: the agent did not show it", harness.ErrHeld)
	}
	var pasted string
	stays := func() bool {
		return a.echoed(prompt) && a.box.text == pasted && !started() && a.shows != harness.Working
	}
	for try := range enterTries {
		a.await(ctx, pasteGap, func() bool { return false })
		err := errors.Join(ctx.Err(), a.ctx.Err())
		if err != nil {
			return err
		}
		a.locked(func() {
			a.step()
			if try == 0 {
				pasted = a.box.text
			}
			switch {
			case stays():
				a.search.entered, a.search.prompt = time.Now(), prompt
				err = a.pane.Type(a.keys.Submit.events()...)
			case try == 0:
				err = errors.New("something opened in the agent as the prompt was typed, " +
					"so it was left unsent in the input box")
			}
		})
		entered, seen, refused := time.Now(), time.Now(), false
		settled := func() bool {
			if stays() {
				seen = time.Now()
				refused = time.Since(entered) > repaintTime && a.unknownCommand(prompt)
			}
			// A box that is being redrawn is gone for a moment.
			return refused || started() || time.Since(seen) > 2*repaintTime
		}
		if err != nil || a.rules.Input == nil || a.await(ctx, echoTime, settled) && !refused {
			return err
		}
		if refused && a.withdraw(ctx, pasted) {
			return unknownCommandError(prompt)
		}
		if refused {
			break
		}
	}
	if a.withdraw(ctx, pasted) {
		return errors.New("the agent did not take the prompt; its settings may give Enter another meaning")
	}
	return errors.New("the agent did not take the prompt, which is still in its input box")
}

// await steps until done, which runs under the lock, and reports false if the time ran out first.
func (a *Agent) await(ctx context.Context, limit time.Duration, done func() bool) (ok bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	tick := time.NewTicker(quickestLook)
	defer tick.Stop()
	for {
		a.locked(func() { a.step(); ok = done() })
		if ok {
			return true
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return false
		case <-a.ctx.Done():
			return false
		}
	}
}

// passOn sends the reason for a denial as the next prompt, since a key cannot carry it.
func (a *Agent) passOn(prompt string) {
	a.locked(func() { a.draft.owed = true })
	defer a.locked(func() { a.draft.owed = false })
	if a.await(a.ctx, time.Minute, func() bool { return a.obstacle() == "" }) {
		if err := a.Submit(a.ctx, prompt); err != nil && a.ctx.Err() == nil {
			a.emit(harness.Trouble("the reason for the denial was not passed on: " + err.Error()))
		}
	}
}

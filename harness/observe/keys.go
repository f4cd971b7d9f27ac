package observe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/sys/proc"
	"construct/keymap"
)

const (
	// interruptTime is how long an interrupt may take to show. It is longer than the time within which CLIs take
	// the same key twice for a command to rewind or to quit.
	interruptTime  = 2500 * time.Millisecond
	interruptTries = 3
	// suspendTime is how long after a key an agent may take to suspend itself.
	suspendTime = 5 * time.Second
)

// Bindings are a CLI's keys for the actions that construct uses, as its own settings write them: "ctrl+enter",
// "alt-s", or "ctrl+x s" for a sequence. A nil list is unchanged, and an empty one has no key.
type Bindings struct{ Submit, Interrupt, Clear []string }

// KeyList reads a decoded setting that is one key or a list of them. It is nil for a setting that is absent.
func KeyList(setting any) []string {
	switch v := setting.(type) {
	case nil:
		return nil
	case []any:
		list := []string{}
		for _, one := range v {
			list = append(list, fmt.Sprint(one))
		}
		return list
	}
	return []string{fmt.Sprint(setting)}
}

// pick returns the keys for an action: those in the user's rules, else the usual ones if the CLI still has them,
// else the first of its bindings that construct can type.
func pick(own, usual keys, bound []string) keys {
	if own != nil {
		return own
	}
	if bound == nil || len(usual) == 0 {
		return usual
	}
	var first keys
	for _, binding := range bound {
		sequence := parseBinding(binding)
		if len(sequence) == 1 && sequence[0].Canonical() == usual[0].Canonical() {
			return usual
		}
		if first == nil {
			first = sequence
		}
	}
	return slices.Repeat(first, len(usual)) // the usual keys are one key, which some CLIs want twice
}

// parseBinding returns nil for a binding that has a key which construct does not know.
func parseBinding(binding string) (sequence keys) {
	alt := strings.NewReplacer("meta+", "alt+", "opt+", "alt+", "option+", "alt+", "control+", "ctrl+")
	for name := range strings.FieldsSeq(alt.Replace(strings.ToLower(binding))) {
		k, err := keymap.ParseKey(name)
		if err != nil {
			return nil
		}
		sequence = append(sequence, key{k})
	}
	return sequence
}

// readKeys works out which keys to press. The user may change them at any time.
func (a *Agent) readKeys() {
	var bound Bindings
	if a.dialect.Bindings != nil {
		bound = a.dialect.Bindings(a.watch.Spec)
	}
	own, usual := a.rules.ownKeys, cmp.Or(a.rules.Keys, &keyRule{Interrupt: parseBinding("ctrl+c")})
	a.keys = keyRule{
		Submit:    pick(own.Submit, parseBinding("enter"), bound.Submit),
		Interrupt: pick(own.Interrupt, usual.Interrupt, bound.Interrupt),
		Clear:     pick(own.Clear, usual.Clear, bound.Clear),
	}
}

func (a *Agent) errNoKey(action string) error {
	return fmt.Errorf("the agent's settings leave no key to %s that construct knows; "+
		"name one as %[1]s under [keys] in %s",
		action, a.rules.path)
}

// press types keys with a gap between them.
func (a *Agent) press(sequence keys) error {
	for i, event := range sequence.events() {
		if i > 0 {
			a.await(a.ctx, keyGap, func() bool { return false })
		}
		if err := a.pane.Type(event); err != nil {
			return err
		}
	}
	return nil
}

// Interrupt implements harness.Observer. It presses again while the agent works on, since in vim mode the first
// Esc only leaves insert mode.
func (a *Agent) Interrupt() error {
	var sequence keys
	var resting, checked bool
	var turn int
	a.locked(func() {
		a.step()
		// At an idle prompt the same keys would open a menu, or quit.
		state := a.latest.Load().readings[0].State
		resting = state == harness.Idle || state == harness.Starting
		if resting {
			return
		}
		a.readKeys()
		// Without rules nothing tells that it has stopped, and between turns only subagents are at work.
		sequence, checked, turn = a.keys.Interrupt, a.rules.Keys != nil && a.turn.open, a.turn.number
		a.draft.returned, a.draft.since = !a.draft.present, time.Now()
	})
	if resting || a.ctx.Err() != nil {
		return nil
	}
	if len(sequence) == 0 {
		return a.errNoKey("interrupt")
	}
	stopped := func() bool { return !a.turn.open || a.turn.number != turn || a.shows != harness.Working }
	for range interruptTries {
		err := a.press(sequence)
		if err != nil || !checked || a.await(a.ctx, interruptTime, stopped) || a.ctx.Err() != nil {
			return err
		}
	}
	return errors.New("the agent is still working after its key to interrupt; " +
		"stop it in its pane, or restart the session")
}

// resume continues an agent that has suspended itself at a key such as Ctrl+Z: no shell is there to run fg.
// It has then handed back the terminal, and waits for the signal. One that did so for another reason ignores it.
func (a *Agent) resume() {
	if a.screen.BracketedPaste {
		a.heldTerminal = true
		return
	}
	typedAt, _ := a.typing.lastKey()
	if a.heldTerminal && !a.watch.ByHand && a.watch.PID > 1 && time.Since(typedAt) < suspendTime {
		a.active = time.Now()
		_ = proc.Continue(a.watch.PID) // it may have exited
	}
}

package observe

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/keymap"
)

// repaintTime is how long after a key the screen may still be as it was before it.
const repaintTime = 300 * time.Millisecond

// typing is what a person has been typing. It has a lock of its own, so that a key never waits for a step.
type typing struct {
	mu      sync.Mutex
	last    time.Time
	entered time.Time
	unsent  bool // there is text that no Enter has followed

	key    keymap.Key // the last key that may have answered a dialog
	keyAt  time.Time
	screen string // as it was then, if it was up to date
}

// Typed implements harness.Observer.
func (a *Agent) Typed(e keymap.Event) {
	pressed := e.Kind == keymap.KeyEvent && e.Key.Action != keymap.Release && !e.Key.IsModifier()
	if !pressed && e.Kind != keymap.PasteEvent {
		return
	}
	defer a.Changed()
	t, now, key := &a.typing, time.Now(), e.Key.Canonical()
	submit := a.latest.Load().submit
	t.mu.Lock()
	defer t.mu.Unlock()
	t.key, t.keyAt, t.screen = key, now, a.latest.Load().text
	if key.Code == keymap.Enter && now.Sub(t.last) < repaintTime {
		t.screen = "" // an arrow may just have moved the choice
	}
	t.last = now
	switch {
	case len(submit) > 0 && key == submit[len(submit)-1].Canonical():
		t.entered, t.unsent = now, false
	case key.Mod == keymap.Ctrl && (key.Code == 'c' || key.Code == 'u'):
		t.unsent = false
	case e.Kind == keymap.PasteEvent || e.Key.Text != "":
		t.unsent = a.latest.Load().readings[0].State != harness.Blocked
	}
}

func (t *typing) lastEnter() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.entered
}

func (t *typing) lastKey() (at time.Time, unsent bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.last, t.unsent
}

// verdict tells how a dialog that opened at the given time was answered in the pane, going by the label of
// the option that the last key chose. Where that is in doubt, as after a click, it is Withdrawn.
func (t *typing) verdict(opened time.Time) harness.Verdict {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.keyAt.Before(opened) || t.key.Mod != 0 || time.Since(t.keyAt) > lateRecordTime {
		return harness.Withdrawn
	}
	var option string
	switch code := t.key.Code; {
	case code == keymap.Escape:
		return harness.Denied
	case code == keymap.Enter:
		option = `(?:[›❯●▶] \d\.|\d \(●\)) (\w+)`
	case code >= '1' && code <= '9':
		option = string(code) + `(?:\.| \(.\)) (\w+)`
	case code >= 'a' && code <= 'z':
		option = `\d\. (\w+).*\(` + string(code) + `\)`
	default:
		return harness.Withdrawn
	}
	labels := regexp.MustCompile(option).FindAllStringSubmatch(t.screen, -1)
	if len(labels) == 0 {
		return harness.Withdrawn
	}
	switch strings.ToLower(labels[len(labels)-1][1]) {
	case "yes", "allow", "approve":
		return harness.Approved
	case "no", "reject", "deny", "never", "cancel":
		return harness.Denied
	}
	return harness.Withdrawn
}

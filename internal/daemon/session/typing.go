package session

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"construct/keymap"
	"construct/term"
)

// typing follows the input just enough to know that a line is half typed, and to tell an exit that was asked for.
// Where it cannot know what a key did to the line, it takes the line for half typed until Enter, Ctrl+C or Ctrl+U.
type typing struct {
	// marker is the stem of an empty file whose name ends in ".empty" or ".typed", for the next daemon. It is renamed
	// before the first key of a line is sent, so a crash cannot hide a draft. Agents' drafts are read from the screen.
	marker string

	mu      sync.Mutex
	at      time.Time
	length  int    // of the line so far, in characters
	unknown bool   // the line may hold more than that
	start   string // its first few characters
	leaving bool   // the last thing typed asks a shell to exit
	marked  bool   // the marker ends in ".typed"
}

const (
	startLength = 16
	emptySuffix = ".empty"
	typedSuffix = ".typed"
)

func (s *Session) lineMarker() string { return filepath.Join(s.service.Dirs.Run, "lines", s.ID) }

// note takes keys that are about to be sent, and reports whether they enter a line.
func (t *typing) note(events []keymap.Event) (entered bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range events {
		text := e.Text
		key := e.Key.Canonical()
		ctrl := func(letters string) bool { return key.Mod == keymap.Ctrl && strings.ContainsRune(letters, key.Code) }
		switch {
		case e.Kind == keymap.PasteEvent:
		case e.Kind != keymap.KeyEvent || e.Key.Action == keymap.Release:
			continue
		case key.Code == keymap.Enter, ctrl("jm"):
			word := strings.TrimSpace(t.start)
			t.clear()
			t.leaving, entered = word == "exit" || word == "logout", true
		case key.Code == keymap.Backspace && key.Mod == 0:
			t.length = max(0, t.length-1)
			t.start = t.start[:min(len(t.start), t.length)]
		case ctrl("cu"):
			t.clear()
		case ctrl("d"):
			t.leaving = t.empty()
		case ctrl("w") && !strings.Contains(t.start, " ") && t.length <= len(t.start):
			t.length, t.start = 0, "" // its only word
		case key.Code == keymap.Up, ctrl("pry"), key.Mod == keymap.Alt && key.Code == '.':
			t.unknown = true // these bring text from the shell's history
		case key.Code == keymap.Tab:
			t.unknown = t.unknown || t.length > 0
		case key.Mod&keymap.Ctrl == 0:
			text = e.Key.Text
		}
		t.at = time.Now()
		if text != "" {
			t.length, t.leaving = t.length+utf8.RuneCountInString(text), false
			t.start += text[:min(len(text), startLength-len(t.start))]
		}
	}
	if !t.empty() && !t.marked && t.marker != "" {
		t.marked = true
		if os.Rename(t.marker+emptySuffix, t.marker+typedSuffix) != nil {
			_ = os.Remove(t.marker + emptySuffix) // with no marker, the next daemon looks at the screen
		}
	}
	return entered
}

func (t *typing) clear() { t.length, t.unknown, t.start, t.leaving = 0, false, "", false }

func (t *typing) empty() bool { return t.length == 0 && !t.unknown }

// markIfEmpty stores that the line is empty, once the keys that emptied it have been sent.
func (t *typing) markIfEmpty() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.marked && t.empty() {
		t.marked = false
		_ = os.Rename(t.marker+typedSuffix, t.marker+emptySuffix) // at worst a prompt is held needlessly
	}
}

// begin stores that the line of a new process is empty.
func (t *typing) begin() {
	if t.marker != "" {
		t.end()
		_ = os.MkdirAll(filepath.Dir(t.marker), 0o700)
		_ = os.WriteFile(t.marker+emptySuffix, nil, 0o600) // with no marker, the next daemon looks at the screen
	}
}

// end removes the marker.
func (t *typing) end() {
	if t.marker != "" {
		_ = os.Remove(t.marker + emptySuffix)
		_ = os.Remove(t.marker + typedSuffix)
	}
}

// restore takes up the line as the last daemon left it. If that left no marker, the screen decides.
func (t *typing) restore(atEmptyPrompt func() bool) {
	if _, err := os.Stat(t.marker + emptySuffix); err == nil || t.marker == "" {
		return
	}
	_, err := os.Stat(t.marker + typedSuffix)
	typed := err == nil || !atEmptyPrompt()
	t.begin()
	if typed {
		t.unknown = true
		t.note(nil)
	}
}

// atEmptyPrompt reports whether the cursor's row is blank, or ends as shells' prompts usually do.
func (c *child) atEmptyPrompt() (empty bool) {
	c.console.With(func(t *term.Terminal) {
		row := strings.TrimSpace(term.Plain(t.Screen()[t.Cursor().Y].Spans))
		last, _ := utf8.DecodeLastRuneInString(row)
		empty = row == "" || strings.ContainsRune("$#%>❯»λ", last)
	})
	return empty
}

// forget takes what was typed for consumed, as by a pager that has just quit.
func (t *typing) forget() {
	t.mu.Lock()
	t.length, t.unknown, t.start = 0, false, ""
	t.mu.Unlock()
	t.markIfEmpty()
}

func (t *typing) unfinished() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.empty()
}

func (t *typing) lately() (typed, leaving bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	typed = time.Since(t.at) < shutdownWindow
	return typed, typed && t.leaving
}

// last returns when a key was last sent.
func (t *typing) last() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.at
}

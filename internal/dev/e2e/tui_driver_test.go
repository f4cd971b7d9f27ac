package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"

	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
	"construct/keymap"
	"construct/term"
)

// user is a person at the TUI.
type user struct {
	*rig.Terminal
	r *rig.Rig
}

// sitDown opens the TUI and waits for the fleet to be on the screen.
func sitDown(r *rig.Rig, cols, rows int, args ...string) user {
	r.T.Helper()
	u := user{r.Open(cols, rows, args...), r}
	u.Await("[")
	return u
}

// press presses the prefix, and then keys.
func (u user) press(keys ...string) { u.Keys(append([]string{"C-b"}, keys...)...) }

// enter types a line.
func (u user) enter(line string) { u.Keys(line, "Enter") }

// command runs a command from the palette.
func (u user) command(name string) {
	u.press(":")
	u.enter(name)
}

func (u user) clickOn(text string) {
	u.r.T.Helper()
	u.Click(u.Await(text))
}

func (u user) paste(text string) { u.Send(keymap.Event{Kind: keymap.PasteEvent, Text: text}) }

// awaitRow waits for a row of the screen, counted from the bottom if negative, to hold all the texts.
func (u user) awaitRow(n int, texts ...string) {
	u.r.T.Helper()
	rig.Await(u.r.T, fmt.Sprintf("%q in row %d", texts, n), func() (bool, string) {
		screen := u.Screen()
		rows := strings.Split(screen, "\n")
		for _, text := range texts {
			if !strings.Contains(rows[(n+len(rows))%len(rows)], text) {
				return false, screen
			}
		}
		return true, ""
	})
}

func (u user) awaitMinibuffer(texts ...string) {
	u.r.T.Helper()
	u.awaitRow(-1, texts...)
}

func (u user) awaitStatus(texts ...string) {
	u.r.T.Helper()
	u.awaitRow(-2, texts...)
}

// awaitSidebar waits for the sidebar to hold the texts in this order, and none of those that start with "!".
func (u user) awaitSidebar(texts ...string) {
	u.r.T.Helper()
	rig.Await(u.r.T, fmt.Sprintf("%q in the sidebar", texts), func() (bool, string) {
		screen := u.Screen()
		var sidebar string
		for row := range strings.Lines(screen) {
			if end := strings.IndexAny(row, "│┌├"); end >= 0 {
				sidebar += row[:end] + "\n"
			}
		}
		rest := sidebar
		for _, text := range texts {
			var ok bool
			if absent, negated := strings.CutPrefix(text, "!"); negated {
				ok = !strings.Contains(sidebar, absent)
			} else {
				_, rest, ok = strings.Cut(rest, text)
			}
			if !ok {
				return false, screen
			}
		}
		return true, ""
	})
}

var typedMarks atomic.Int64

// focused returns the session that takes what is typed now, which must be a shell.
func (u user) focused() api.Session {
	u.r.T.Helper()
	mark := fmt.Sprintf("mark%d.", typedMarks.Add(1))
	u.enter(": " + mark)
	var found api.Session
	rig.Await(u.r.T, "a session to take the keys", func() (bool, string) {
		for _, found = range u.r.Sessions() {
			output := u.r.Run("output", found.ID).Stdout // empty if the session has gone since it was listed, as a popup's does
			if strings.Contains(strings.ReplaceAll(output, "\n", ""), mark) {
				return true, ""
			}
		}
		return false, u.Screen()
	})
	return found
}

func (u user) expectFocus(id string) {
	u.r.T.Helper()
	if got := u.focused(); got.ID != id {
		u.r.T.Fatalf("the keys went to %s (%s), not to %s:\n%s", got.ID, got.Title, id, u.Screen())
	}
}

// awaitPaneSize waits for the program in a session to have a screen of that size.
func awaitPaneSize(r *rig.Rig, id string, cols, rows int) {
	r.T.Helper()
	want := fmt.Sprintf("%d %d", rows, cols)
	rig.Await(r.T, "a screen of rows and columns "+want, func() (bool, string) {
		device, _ := r.Program("ps", "-o", "tty=", "-p", fmt.Sprint(r.Session(id).PID)).Output()
		size, _ := r.Program("sh", "-c", `stty size <"/dev/$0"`, strings.TrimSpace(string(device))).CombinedOutput()
		return strings.TrimSpace(string(size)) == want, string(size)
	})
}

// styleAt returns the style of a cell.
func (u user) styleAt(x, y int) (style term.Style) {
	u.With(func(t *term.Terminal) {
		for _, span := range t.Screen()[y].Spans {
			if x -= term.Width(span.Text); x < 0 {
				style = span.Style
				return
			}
		}
	})
	return style
}

package chat

import (
	"fmt"
	"slices"
	"strings"

	"construct/term"
)

// display is what the terminal holds. Final rows are written once and scroll into its history.
// The live rows after them are redrawn in place, so they must all fit on the screen.
type display struct {
	cols, rows int
	invalid    bool     // the terminal must be cleared, history and all, and written afresh
	live       []string // each a row with its styles
	at         int      // the live row that the cursor is on
	cursor     term.Cursor
	// spilled holds the first rows of a streamed message that is taller than the screen.
	// They were written as final, on the chance that the finished message begins the same way.
	spilled []string
}

func (d *display) invalidate() { d.invalid = true }

// resize notes the terminal's size. Once that changes, the terminal has rewrapped rows that were laid out for another.
func (d *display) resize(cols, rows int) {
	d.invalid = d.invalid || d.cols != 0 && (cols != d.cols || rows != d.rows)
	d.cols, d.rows = cols, rows
}

// unspill takes off the front of final rows what was written early, or invalidates the display if it differs.
func (d *display) unspill(final []string) []string {
	n := len(d.spilled)
	if n == 0 || len(final) == 0 {
		return final
	}
	if len(final) < n || !slices.Equal(final[:n], d.spilled) {
		d.invalidate()
		return nil
	}
	d.spilled = nil
	return final[n:]
}

// update returns the bytes that add the final rows and show the streamed message and the footer, with the cursor
// on the footer. The footer must fit the screen.
func (d *display) update(final, message, footer []string, cursor term.Cursor) string {
	var out strings.Builder
	if d.invalid {
		out.WriteString("\x1b[H\x1b[2J\x1b[3J")
		*d = display{cols: d.cols, rows: d.rows}
	}
	message = message[min(len(d.spilled), len(message)):]
	spill := max(len(message)+len(footer)-d.rows, 0)
	d.spilled = append(d.spilled, message[:spill]...)
	all := slices.Concat(final, message, footer)
	live := all[len(final)+spill:]
	cursor.Y += len(live) - len(footer)
	if len(all) == len(live) && slices.Equal(live, d.live) && cursor == d.cursor {
		return ""
	}

	// The last row that stays is written again, since only a line feed from it can make room below.
	same := 0
	for same < min(len(all), len(d.live))-1 && all[same] == d.live[same] {
		same++
	}
	out.WriteString(moveRows(same-d.at) + "\r\x1b[J" + strings.Join(all[same:], "\r\n"))
	fmt.Fprintf(&out, "%s\x1b[%dG", moveRows(cursor.Y-len(live)+1), cursor.X+1)
	if cursor.Visible {
		out.WriteString("\x1b[?25h")
	}
	d.live, d.at, d.cursor = slices.Clone(live), cursor.Y, cursor
	return "\x1b[?2026h\x1b[?25l" + out.String() + "\x1b[?2026l"
}

func moveRows(down int) string {
	switch {
	case down > 0:
		return fmt.Sprintf("\x1b[%dB", down)
	case down < 0:
		return fmt.Sprintf("\x1b[%dA", -down)
	}
	return ""
}

func encode(rows []term.Row) []string {
	encoded := make([]string, len(rows))
	for i, row := range rows {
		encoded[i] = term.ANSI(row.Spans)
	}
	return encoded
}

// Package pane shows one session's screen, and lets the user scroll, search and copy from its history.
// A View holds only what one client is looking at; the rows and the history come from the daemon.
package pane

import (
	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"construct/keymap"
	"construct/term"
	"construct/ui/screen"
)

// Source is a View's link to its session and to the application.
type Source struct {
	// Send gives input to the session's program.
	Send func(keymap.Event)
	// Page fetches lines, as term.Terminal.Scrollback does. It is called off the UI goroutine.
	Page func(before int64, n int) (term.Page, error)
	// Copy receives what the user copied.
	Copy func(string)
	// Later runs a function on the UI goroutine, then draws. It is called off that goroutine.
	Later func(func())
	// Keys returns the bindings, which have those of copy mode.
	Keys func() *keymap.Bindings
}

// View is a tview.Primitive without a border. All its methods belong to the UI goroutine.
type View struct {
	*tview.Box
	source Source

	cols   int
	rows   []term.Row
	cursor term.Cursor
	modes  term.Modes

	dirty     []bool     // rows changed since the last draw
	before    []term.Row // what those were then
	stale     bool       // everything must be drawn
	left, top int        // the first column and row on show, when the frame is larger than the view

	copy    *copyMode // nil while the view is live
	pointer pointer
	notice  string // shown as the hint until the next key or click
}

// New returns an empty view.
func New(source Source) *View { return &View{Box: tview.NewBox(), source: source} }

// Apply takes in a frame. In copy mode it shows only once that ends.
func (v *View) Apply(f term.Frame) {
	if f.Cols != v.cols || f.Rows != len(v.rows) {
		v.cols, v.rows, v.dirty, v.stale = f.Cols, make([]term.Row, f.Rows), make([]bool, f.Rows), true
		v.before = make([]term.Row, f.Rows)
		if v.copy != nil {
			v.copy.doc.setWidth(f.Cols)
		}
	}
	for _, changed := range f.Changed {
		if !v.dirty[changed.Y] {
			v.before[changed.Y] = v.rows[changed.Y]
		}
		v.rows[changed.Y], v.dirty[changed.Y] = changed.Row, true
	}
	v.cursor, v.modes = f.Cursor, f.Modes
}

// Modes returns the modes of the session's program.
func (v *View) Modes() term.Modes { return v.modes }

// Copying reports whether the view is in copy mode, where keys do not reach the program.
func (v *View) Copying() bool { return v.copy != nil && !v.copy.passing }

// TakesCommands reports whether the next key is looked up among the bindings of copy mode.
func (v *View) TakesCommands() bool {
	c := v.copy
	return v.Copying() && !c.search.editing && !c.keys.jumping && c.picker == nil && len(c.waiting) == 0
}

// Size returns the size of the session's screen, which is zero until the first frame.
func (v *View) Size() (cols, rows int) { return v.cols, len(v.rows) }

// Hint returns a line for the status bar: what just happened, or the keys of copy mode. It may be empty.
func (v *View) Hint() string {
	if v.notice == "" && v.Copying() {
		return v.copy.hint()
	}
	return v.notice
}

// Cursor returns the cursor as last drawn, in cells of the screen.
func (v *View) Cursor() term.Cursor {
	x, y, width, height := v.GetRect()
	c := v.cursor
	c.X, c.Y = c.X-v.left, c.Y-v.top
	if v.copy != nil {
		c = v.copy.shownCursor()
	}
	c.Visible = c.Visible && c.X >= 0 && c.X < width && c.Y >= 0 && c.Y < height
	c.X, c.Y = c.X+x, c.Y+y
	return c
}

// Draw draws every row. The screen must be a *screen.Screen.
func (v *View) Draw(s tcell.Screen) {
	v.stale = true
	v.DrawChanged(s.(*screen.Screen))
}

// DrawChanged draws the rows that have changed since the last draw.
func (v *View) DrawChanged(s *screen.Screen) {
	if v.copy != nil {
		if v.stale {
			v.copy.draw(s)
		}
		v.stale = false
		return
	}
	x, y, width, height := v.GetRect()
	v.followCursor(width, height)
	for i := range height {
		switch n := v.top + i; {
		case n < len(v.rows) && v.dirty[n] && !v.stale && v.left == 0:
			// A key's echo changes one cell, and comparing all the others would be most of its delay here.
			from, to, rest := difference(v.before[n], v.rows[n])
			s.PutRow(x+from, y+i, min(to, width)-from, rest)
		case n < len(v.rows) && (v.stale || v.dirty[n]):
			s.PutRow(x, y+i, width, crop(v.rows[n], v.left))
		case v.stale:
			s.PutRow(x, y+i, width, term.Row{})
		}
	}
	clear(v.dirty)
	v.stale = false
}

// followCursor moves the part of an oversized frame that is on show, as little as keeps the cursor in it.
func (v *View) followCursor(width, height int) {
	x := v.cursor.X
	if !v.cursor.Visible {
		x = v.left // programs leave a hidden cursor at the end of whatever they drew last
	}
	left, top := slide(v.left, x, width, v.cols), slide(v.top, v.cursor.Y, height, len(v.rows))
	v.stale = v.stale || left != v.left || top != v.top
	v.left, v.top = left, top
}

// slide returns the start nearest to from of a window that holds target and lies within total.
func slide(from, target, window, total int) int {
	return max(min(max(from, target-window+1), target, total-window), 0)
}

// Handle takes a key, a paste, a change of focus, or a mouse report in cells of the screen.
// It reports whether the view or its hint has changed.
func (v *View) Handle(e keymap.Event) (redraw bool) {
	wasLive, notice := v.copy == nil, v.notice
	switch e.Kind {
	case keymap.MouseEvent:
		if e.Mouse.Action == keymap.Motion && e.Mouse.Button == keymap.NoButton && !wasLive {
			return false
		}
		v.mouse(e.Mouse)
	case keymap.KeyEvent, keymap.PasteEvent:
		if v.Copying() && v.copy.loading && interrupts(e) {
			v.copy.waiting = nil
			v.copy.leave()
			break
		}
		v.inTurn(func() { v.typed(e) })
	case keymap.FocusEvent:
		if v.modes.Focus {
			v.source.Send(e)
		}
	}
	redraw = !wasLive || v.copy != nil || v.notice != notice
	v.stale = v.stale || redraw
	return redraw
}

func (v *View) typed(e keymap.Event) {
	pressed := e.Key.Action != keymap.Release && !e.Key.IsModifier()
	if pressed {
		v.notice = ""
	}
	switch c := v.copy; {
	case c == nil:
		v.source.Send(e)
	case !pressed:
	case c.picker != nil:
		c.pickKey(e)
	case c.search.editing:
		c.editSearch(e)
	case c.passing || e.Kind == keymap.PasteEvent:
		c.leave()
		v.source.Send(e)
	default:
		c.key(e.Key.Canonical())
	}
}

// inTurn runs f now, or after the history that copy mode is waiting for, so that input keeps its order.
func (v *View) inTurn(f func()) {
	if v.copy != nil && v.copy.loading {
		v.copy.waiting = append(v.copy.waiting, f)
		return
	}
	f()
}

package pane

import (
	"time"

	"construct/keymap"
	"construct/term"
)

const (
	wheelRows = 3
	// doubleClick is the longest time between the clicks of a double or triple click.
	doubleClick = 400 * time.Millisecond
	// afterglow is how long a selection in a live view stays marked once it is copied.
	afterglow = doubleClick
	// edgeScroll is the time between steps while a drag is held above or below the view.
	edgeScroll = 50 * time.Millisecond
)

// pointer is the state of the left button, while the mouse is ours and not the program's.
type pointer struct {
	down, dragging bool
	origin, now    keymap.Mouse // in cells of the view
	pressed        time.Time
	clicks         int
	moves          int // counts presses and motions, so that a timer can tell that it is out of date
}

func (v *View) mouse(m keymap.Mouse) {
	x, y, _, _ := v.GetRect()
	m.X, m.Y = m.X-x, m.Y-y
	if m.Action == keymap.Press {
		v.notice = ""
	}
	switch {
	case v.copy == nil && !v.pointer.down && v.modes.Mouse != term.MouseOff && m.Mod&keymap.Shift == 0:
		v.forward(m)
	case m.Button == keymap.WheelUp:
		v.wheel(m, -wheelRows)
	case m.Button == keymap.WheelDown:
		v.wheel(m, wheelRows)
	case m.Action == keymap.Release:
		v.release()
	case m.Button == keymap.LeftButton && m.Action == keymap.Press:
		v.press(m)
	case m.Button == keymap.LeftButton && v.pointer.down:
		v.drag(m)
	}
}

// forward sends the program a report, held within its screen.
func (v *View) forward(m keymap.Mouse) {
	if m.Action == keymap.Motion && m.Button == keymap.NoButton && v.modes.Mouse != term.MouseMotion {
		return
	}
	m.X, m.Y = max(min(m.X+v.left, v.cols-1), 0), max(min(m.Y+v.top, len(v.rows)-1), 0)
	v.source.Send(keymap.Event{Kind: keymap.MouseEvent, Mouse: m})
}

func (v *View) wheel(m keymap.Mouse, rows int) {
	switch {
	case v.copy != nil:
	case v.modes.AltScreen && v.modes.AltScroll && v.modes.Mouse == term.MouseOff:
		v.forward(m) // the program gets arrow keys
		return
	case rows > 0:
		return
	default:
		v.freeze()
		v.copy.byWheel = true
	}
	p := v.pointer
	v.inCopyMode(func(c *copyMode) {
		if c.passing {
			c.passing, c.byWheel = false, true
		}
		c.repeat(1, func() {
			c.scroll(rows)
			if p.down && p.dragging {
				c.pointAt(p.now)
			} else if c.byWheel && c.top == c.lastTop() {
				c.leave()
			}
		})
	})
}

// inCopyMode runs f in its turn, if the view is in copy mode then.
func (v *View) inCopyMode(f func(*copyMode)) {
	v.inTurn(func() {
		if v.copy != nil {
			f(v.copy)
		}
	})
}

func (v *View) press(m keymap.Mouse) {
	p, clicks := &v.pointer, 1
	if m.X == p.origin.X && m.Y == p.origin.Y && time.Since(p.pressed) < doubleClick {
		clicks = p.clicks%3 + 1
	}
	*p = pointer{down: true, origin: m, now: m, pressed: time.Now(), clicks: clicks, moves: p.moves + 1}
	if clicks > 1 {
		v.startSelection()
		return
	}
	v.inCopyMode(func(c *copyMode) {
		c.selection = selection{}
		c.pointAt(m)
		if c.passing {
			c.leave()
		}
	})
}

// startSelection selects from where the button went down: characters, words or lines by the number of clicks.
func (v *View) startSelection() {
	if v.copy == nil {
		v.freeze()
		v.copy.passing = true
	}
	v.pointer.dragging = true
	origin, by := v.pointer.origin, unit(v.pointer.clicks)
	if origin.Mod&keymap.Alt != 0 {
		by = rectangle
	}
	v.inCopyMode(func(c *copyMode) {
		c.pointAt(origin)
		c.selection = selection{unit: by, anchor: c.cursor, column: c.goal, byMouse: true}
	})
}

func (v *View) drag(m keymap.Mouse) {
	p := &v.pointer
	if !p.dragging {
		if m.X == p.origin.X && m.Y == p.origin.Y {
			return
		}
		v.startSelection()
	}
	p.now = m
	p.moves++
	_, _, _, height := v.GetRect()
	beyond := min(m.Y, 0) + max(m.Y-height+1, 0)
	v.inCopyMode(func(c *copyMode) {
		c.repeat(1, func() {
			before := c.top
			c.scroll(beyond)
			c.pointAt(m)
			if beyond != 0 && c.top != before {
				v.unlessMoved(edgeScroll, func() { v.drag(m) })
			}
		})
	})
}

func (v *View) release() {
	p := &v.pointer
	selected := p.down && p.dragging
	p.down = false
	p.moves++
	if !selected {
		return
	}
	v.inCopyMode(func(c *copyMode) {
		c.copySelection()
		v.unlessMoved(afterglow, func() {
			if c.passing && !p.down {
				c.leave()
			}
		})
	})
}

// unlessMoved runs f on the UI goroutine after a while, if the mouse has done nothing meanwhile.
func (v *View) unlessMoved(wait time.Duration, f func()) {
	moves := v.pointer.moves
	time.AfterFunc(wait, func() {
		v.source.Later(func() {
			if v.pointer.moves == moves {
				f()
				v.stale = true
			}
		})
	})
}

// pointAt moves the cursor to the cell of the view nearest to m.
func (c *copyMode) pointAt(m keymap.Mouse) {
	_, _, width, _ := c.view.GetRect()
	c.goal = max(min(m.X, width-1), 0) + c.left
	c.moveToRow(max(min(m.Y, c.height()-1), 0))
}

package screen

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"construct/term"
)

const (
	// A frame of up to smallFrame bytes, such as a key's echo, is shown at once anyway, and is sent bare.
	smallFrame = 128
	// Runs of cells from this length on are cheaper to erase or skip by a sequence than to write.
	longRun = 5

	beginFrame       = "\x1b[?2026h" + hideCursor
	endFrame         = "\x1b[?2026l"
	hideCursor       = "\x1b[?25l"
	showCursor       = "\x1b[?25h"
	clearScreen      = "\x1b[m\x1b[H\x1b[2J"
	resetCursorColor = "\x1b]112\a"

	unknown = -1
)

// painter knows what the terminal shows, and writes the bytes that make it show something else.
// Autowrap is off, so nothing that it writes can scroll the screen.
type painter struct {
	host    host
	front   grid // no rows if what the terminal shows is unknown
	pen     term.Style
	x, y    int // x is unknown after a character whose width the terminal may count otherwise
	visible bool
	shape   int
	color   term.Color // of the cursor
	out     []byte
}

// forget makes the next frame start from a cleared screen.
func (p *painter) forget() { p.front = grid{} }

// paint returns the bytes that bring the terminal up to date. They are valid until the next call.
func (p *painter) paint(back *grid, cursor term.Cursor) []byte {
	p.out = append(p.out[:0], beginFrame...)
	fresh := p.front.rows == nil
	if fresh {
		p.front.resize(back.cols, len(back.rows))
		p.out = append(p.out, clearScreen...)
		p.pen, p.x, p.y, p.shape = term.Style{}, 0, 0, unknown
	}
	for y, row := range back.rows {
		if fresh {
			back.dirty[y] = extent{0, len(row)}
		}
		if back.dirty[y].to > 0 {
			p.paintRow(y, row, back.dirty[y])
			back.dirty[y] = extent{}
		}
	}
	if p.pen.Link != "" {
		p.setPen(term.Style{})
	}
	framed := fresh || len(p.out) > len(beginFrame)+smallFrame
	if framed {
		p.visible = false
	}
	p.placeCursor(cursor, cursor.Visible && back.holds(cursor.X, cursor.Y))
	if framed {
		p.out = append(p.out, endFrame...)
		return p.out
	}
	return p.out[len(beginFrame):]
}

func (p *painter) placeCursor(c term.Cursor, visible bool) {
	if visible {
		p.move(c.X, c.Y)
		if c.Shape != p.shape && c.Shape >= 0 {
			p.csi(c.Shape, " q")
			p.shape = c.Shape
		}
		p.colorCursor(c.Color)
	}
	switch {
	case visible && !p.visible:
		p.out = append(p.out, showCursor...)
	case !visible && p.visible:
		p.out = append(p.out, hideCursor...)
	}
	p.visible = visible
}

func (p *painter) colorCursor(c term.Color) {
	if c == p.color || p.host.plain || p.host.colors == monochrome {
		return
	}
	p.color = c
	if r, g, b, ok := c.Channels(); ok {
		p.out = fmt.Appendf(p.out, "\x1b]12;#%02x%02x%02x\a", r, g, b)
	} else {
		p.out = append(p.out, resetCursorColor...)
	}
}

func (p *painter) paintRow(y int, row []cell, changed extent) {
	front := p.front.rows[y]
	spoilt := 0 // cells before this may have been drawn over by a character that the terminal thinks wider
	for x := changed.from; x < min(max(changed.to, spoilt), len(row)); {
		c := &row[x]
		if x >= spoilt && *c == front[x] {
			x += c.width
			continue
		}
		p.advance(x, y, row)
		if n := blankRun(row[x:]); n >= longRun {
			p.setPen(term.Style{})
			p.csi(n, "X")
			x += n
			continue
		}
		p.setPen(c.style)
		if agreed(c.text) {
			p.out = append(p.out, c.text...)
			p.x += c.width
		} else {
			// If the terminal thinks it narrower, the cells that it leaves must not keep their old contents.
			p.csi(c.width, "X")
			p.out = append(p.out, c.text...)
			p.x, spoilt = unknown, max(spoilt, x+2*utf8.RuneCountInString(c.text))
		}
		x += c.width
		if x == len(row) {
			p.x = unknown
		}
	}
	copy(front[changed.from:], row[changed.from:changed.to])
}

// blankRun counts the plain blanks at the start of cells.
func blankRun(cells []cell) int {
	plain := blank(term.Style{})
	for n := range cells {
		if cells[n] != plain {
			return n
		}
	}
	return len(cells)
}

// agreed reports whether all terminals give a cluster the width that we do. They differ on emoji, combining
// sequences, private glyphs and whatever is newer than their tables.
func agreed(cluster string) bool {
	r, size := utf8.DecodeRuneInString(cluster)
	return size == len(cluster) && (r < 0x300 && r != '\u00ad' ||
		r >= 'Α' && r <= 'ҁ' || // Greek and Cyrillic
		r >= '─' && r <= '▟' || // boxes and blocks
		r >= 'ぁ' && r <= 'ゔ' || r >= 'ァ' && r <= 'ー' ||
		r >= '一' && r <= '龥' || r >= '가' && r <= '힣')
}

// advance moves to x, y; over a few unchanged letters in the current pen, by writing them again.
func (p *painter) advance(x, y int, row []cell) {
	if y == p.y && p.x != unknown && x-p.x < longRun {
		for ; p.x < x && len(row[p.x].text) == 1 && row[p.x].style == p.pen; p.x++ {
			p.out = append(p.out, row[p.x].text...)
		}
	}
	p.move(x, y)
}

func (p *painter) move(x, y int) {
	switch {
	case x == p.x && y == p.y:
	case y == p.y:
		p.csi(x+1, "G")
	default:
		p.csi(y+1, ";")
		p.out = append(strconv.AppendInt(p.out, int64(x+1), 10), 'H')
	}
	p.x, p.y = x, y
}

func (p *painter) setPen(style term.Style) {
	if style != p.pen {
		p.out = term.AppendStyle(p.out, p.host.fit(p.pen), p.host.fit(style))
		p.pen = style
	}
}

func (p *painter) csi(n int, final string) {
	p.out = append(strconv.AppendInt(append(p.out, "\x1b["...), int64(n), 10), final...)
}

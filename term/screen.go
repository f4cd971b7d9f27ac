package term

import (
	"slices"
	"unicode/utf8"
)

// A screen is the main or the alternate screen. Its cells are in a canvas. Output that nobody has
// needed yet may wait in front of it, as a flood or as a repaint but never both, and a sleeping
// screen keeps only packed rows.
type screen struct {
	cols, rows int
	canvas     *canvas  // nil while asleep
	asleep     []string // the body of each row, while asleep
	info       []rowInfo
	flood      flood
	repaint    repaint
	direct     bool     // nothing waits; tests compare the fast paths with this
	history    *history // nil for the alternate screen
	clock      uint64   // what changed rows are stamped with
	scratch    packer
}

// rowInfo is what vt10x does not keep of a row.
type rowInfo struct {
	used    int // the cells from here on are untouched
	wrapped bool
	stamp   uint64
}

// newScreen returns a sleeping screen that shows content from the top.
func newScreen(cols, rows int, content []packedRow, h *history) *screen {
	s := &screen{cols: cols, rows: rows, history: h, asleep: make([]string, rows), info: make([]rowInfo, rows)}
	for y, row := range content[:min(len(content), rows)] {
		// No text is wider than it is long.
		s.asleep[y], s.info[y] = row.body, rowInfo{used: min(len(row.body), cols), wrapped: row.wrapped}
	}
	return s
}

// cells returns the canvas with everything on it.
func (s *screen) cells() *canvas {
	s.wake()
	if s.flood.on {
		s.settle()
	} else if s.repaint.on {
		s.endRepaint()
	}
	return s.canvas
}

// wake returns the canvas, without what waits in front of it.
func (s *screen) wake() *canvas {
	if s.canvas == nil {
		s.canvas = newCanvas(s.cols, s.rows)
		for y, body := range s.asleep {
			s.paint(y, body, s.info[y].wrapped)
		}
		s.asleep = nil
	}
	return s.canvas
}

// sleep frees the canvas, which takes 32 bytes a cell.
func (s *screen) sleep() {
	s.look()
	if s.canvas != nil {
		clock, info := s.clock, s.info
		*s = *newScreen(s.cols, s.rows, s.content(), s.history)
		s.clock, s.info = clock, info
	}
}

// paint writes a packed row onto a blank row of the canvas, and returns its width.
func (s *screen) paint(y int, body string, wrapped bool) int {
	width := s.paintText(y, body)
	if wrapped && width == s.cols-1 {
		s.canvas.writeGap(y)
		return s.cols
	}
	return width
}

// paintText writes the text of a packed row, as far as it fits, and returns its width.
func (s *screen) paintText(y int, body string) (x int) {
	for span := range (packedRow{body: body}).spans() {
		for text := span.Text; text != "" && x < s.cols; {
			n := min(asciiPrefix(text), s.cols-x)
			r := run{width: n, last: 1}
			if n == 0 {
				cluster, width := NextCluster(text)
				n, r = len(cluster), run{width: width, last: len(cluster)}
			}
			if r.width > 0 && x+r.width <= s.cols {
				s.scratch.buf = append(s.scratch.buf[:0], text[:n]...)
				r.text = s.scratch.buf
				s.canvas.write(x, y, &r, &span.Style)
			}
			text, x = text[n:], x+r.width
		}
	}
	return min(x, s.cols)
}

// asciiPrefix counts the bytes at the start of text that are each a cluster.
func asciiPrefix(text string) int {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return max(i-1, 0)
		}
	}
	return len(text)
}

// body packs row y as it is behind any flood. The result is valid until the screen is next used.
func (s *screen) body(y int) []byte {
	p := &s.scratch
	p.buf = p.buf[:0]
	p.startRow()
	switch info := s.info[y]; {
	case s.canvas == nil:
		p.buf = append(p.buf, s.asleep[y]...)
	case info.wrapped:
		s.canvas.read(p, y, s.cols)
	default:
		s.canvas.read(p, y, info.used)
	}
	return p.buf
}

// look makes the rows current for reading, without waking a screen that need not be.
func (s *screen) look() {
	if s.flood.on || s.repaint.on {
		s.cells()
	}
}

func (s *screen) content() []packedRow {
	s.look()
	rows := make([]packedRow, s.rows)
	for y := range rows {
		rows[y] = packedRow{string(s.body(y)), s.info[y].wrapped}
	}
	return rows
}

// touch records that row y changed, and may be in use up to column end.
func (s *screen) touch(y, end int) {
	info := &s.info[y]
	info.used, info.stamp = max(info.used, end), s.clock
}

// write puts a run, which must fit, at a position.
func (s *screen) write(x, y int, r *run, style *Style) {
	if f := &s.flood; s.floods(x, y) {
		if x > f.width {
			f.padTo(x)
		}
		f.setStyle(style)
		f.add(r)
		return
	}
	if x == 0 && !s.flood.on && !s.direct && !s.drafts(0, y) {
		s.startDraft(y)
	}
	if s.drafts(x, y) {
		s.repaint.setStyle(style)
		s.repaint.add(r)
	} else {
		s.cells().write(x, y, r, style)
	}
	s.touch(y, x+r.width)
}

// open returns the packer whose text ends at a position, if there is one.
func (s *screen) open(x, y int) *packer {
	switch {
	case s.floods(x, y) && x == s.flood.width:
		return &s.flood.packer
	case s.drafts(x, y):
		return &s.repaint.packer
	}
	return nil
}

// before appends the cluster that ends just left of column x to b, and returns the column where it
// starts. There is none if x is in the middle of one.
func (s *screen) before(b []byte, x, y int) (cluster []byte, style Style, start int) {
	if p := s.open(x, y); p != nil {
		cluster = append(b, p.buf[p.last:]...)
		width, _ := measure(cluster)
		return cluster, p.style, x - width
	}
	c := s.cells()
	for start = max(x-2, 0); start < x; start++ {
		r, id := c.at(start, y)
		if text, width := c.appendCluster(b, r, start, y); start+width == x {
			return text, c.styles.values[id], start
		}
	}
	return b, Style{}, x
}

// grow replaces the cluster from start to end with a longer one.
func (s *screen) grow(start, end, y int, cluster *run, style *Style) {
	if p := s.open(end, y); p != nil {
		p.buf, p.width = p.buf[:p.last], start
	}
	s.write(start, y, cluster, style)
}

// wrap records that the text of row y goes on in the next after end cells: all, or all but one.
func (s *screen) wrap(end, y int) {
	if s.floods(end, y) {
		s.flood.padTo(end)
		s.flood.wrapped = true
		return
	}
	if end < s.cols {
		s.cells().writeGap(y)
	} else if !s.drafts(end, y) {
		s.cells().clearGap(y) // a restored cursor can wrap a row that it has not just filled
	}
	s.endFlood()
	s.touch(y, s.cols)
	s.info[y].wrapped = true
}

// erase blanks row y from x up to end. A row that is erased to its edge no longer wraps.
func (s *screen) erase(x, end, y int, bg Color) {
	if x >= end || bg == 0 && s.floods(x, y) {
		return
	}
	info := &s.info[y]
	s.endFlood()
	if bg == 0 && x >= info.used && !info.wrapped {
		return
	}
	if x == 0 && end == s.cols && !s.direct {
		s.startDraft(y)
	}
	if s.drafts(x, y) && end == s.cols {
		s.endDraft(true, bg)
	} else {
		c := s.cells()
		c.blankWith(bg)
		c.erase(x, end, y)
	}
	s.touch(y, end)
	if end == s.cols {
		info.wrapped = false
		if bg == 0 {
			info.used = x
		}
	}
}

// eraseRows blanks the rows from top up to end.
func (s *screen) eraseRows(top, end int, bg Color) {
	if top >= end {
		return
	}
	s.endFlood()
	s.cut(top)
	for y := top; y < end; y++ {
		s.erase(0, s.cols, y, bg)
	}
}

// cut ends the line that runs into row y, whose text is going away.
func (s *screen) cut(y int) {
	switch {
	case y == 0:
		s.history.endLine()
	case s.info[y-1].wrapped:
		s.info[y-1].wrapped = false
		s.touch(y-1, 0)
	}
}

// endLine records that the text of row y does not go on in the next.
func (s *screen) endLine(y int) {
	if !s.floods(s.cols, y) {
		s.endFlood()
		s.cut(y + 1)
	}
}

func (s *screen) blanked(rows []rowInfo, bg Color) {
	blank := rowInfo{stamp: s.clock}
	if bg != 0 {
		blank.used = s.cols
	}
	for i := range rows {
		rows[i] = blank
	}
}

// fill is the alignment test: an E in every cell.
func (s *screen) fill() {
	s.eraseRows(0, s.rows, 0)
	c := s.cells()
	c.blankWith(0)
	c.fill()
	for y := range s.rows {
		s.touch(y, s.cols)
	}
}

// shift inserts n blanks at a position, or deletes -n cells there.
func (s *screen) shift(x, y, n int, bg Color) {
	c := s.cells()
	n = max(x-s.cols, min(n, s.cols-x))
	// Neither half a wide character nor a gap may slide to where it would pass for something else.
	if n < 0 && c.isSpacer(x-n, y) {
		_, id := c.at(x-n, y)
		c.moveTo(x-n, y)
		c.putRune(' ', id)
	}
	c.clearGap(y)
	c.blankWith(bg)
	c.shift(x, y, n)
	s.touch(y, s.cols)
}

// scrollOut scrolls the rows from top to bottom up by n. Those that leave the top of the screen
// enter the history.
func (s *screen) scrollOut(top, bottom, n int, bg Color) {
	if n == 1 && top == 0 && bottom == s.rows-1 && bg == 0 && !s.direct {
		s.floodLine()
		return
	}
	s.cells()
	n = min(n, bottom-top+1)
	if top == 0 {
		s.remember(n)
	}
	s.scroll(top, bottom, n, bg)
}

// remember adds the top n rows to the history.
func (s *screen) remember(n int) {
	if s.history == nil {
		return
	}
	for y := range n {
		s.history.add(s.body(y), s.info[y].wrapped)
	}
}

// scroll moves the rows from top to bottom up by n, or down if n is negative.
func (s *screen) scroll(top, bottom, n int, bg Color) {
	c, rows := s.cells(), s.info[top:bottom+1]
	n = max(-len(rows), min(n, len(rows)))
	c.blankWith(bg)
	c.scroll(top, bottom, n)
	if n > 0 {
		if top > 0 {
			s.cut(top)
		}
		s.blanked(rows[copy(rows, rows[n:]):], bg)
	} else {
		s.cut(top)
		copy(rows[-n:], rows)
		s.blanked(rows[:-n], bg)
		s.cut(bottom + 1)
	}
	for i := range rows {
		rows[i].stamp = s.clock
	}
}

// height returns the number of rows down to the last that shows anything.
func height(rows []packedRow) int {
	for y, row := range slices.Backward(rows) {
		if row.wrapped || len(row.unpack().Spans) > 0 {
			return y + 1
		}
	}
	return 0
}

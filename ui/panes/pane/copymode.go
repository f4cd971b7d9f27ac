package pane

import (
	"fmt"
	"slices"
	"strings"

	"construct/keymap"
	"construct/term"
	"construct/ui/screen"
)

// Lines fetched at a time: on entering and scrolling, and when a search or a jump may need them all.
const (
	smallPage = 1000
	largePage = 10000
)

// copyMode is a still picture of a session, to move about in. Output that arrives meanwhile is not part of it.
type copyMode struct {
	view   *View
	emacs  bool
	doc    document
	top    pos // in the first row on show
	left   int
	cursor pos
	goal   int // the column that the cursor keeps to as it moves up and down

	selection selection
	search    search
	keys      keyState
	picker    *picker // nil unless text is being picked
	prompts   []int64 // see term.Page

	byWheel bool // scrolling back to the end leaves
	passing bool // entered only to select with the mouse; any key leaves, and goes to the program

	loading bool
	waiting []func() // input that arrived while loading
}

// EnterCopyMode stops the view where it is and gives it the keys.
func (v *View) EnterCopyMode() {
	v.freeze()
	v.copy.byWheel, v.copy.passing, v.notice, v.stale = false, false, "", true
}

// freeze starts copy mode on the rows on show, if it is not on. The history follows a moment later.
func (v *View) freeze() {
	if v.copy != nil {
		return
	}
	c := &copyMode{view: v, emacs: v.source.Keys().Emacs, doc: document{width: max(v.cols, 1)}, left: v.left}
	v.copy = c
	shown, cursor, top := join(v.rows), v.cursor, v.top
	if len(shown) == 0 {
		shown = []term.Line{nil}
	}
	settled := len(join(v.rows[:min(cursor.Y, len(v.rows))])) - 1
	place := func(screenStart pos) {
		c.top, _ = c.doc.down(screenStart, top)
		row, _ := c.doc.down(screenStart, cursor.Y)
		c.cursor, c.goal = c.doc.at(row, cursor.X), cursor.X
	}
	c.doc.prepend(shown)
	place(pos{line: c.doc.first})
	c.fetch(-1, smallPage, func(page term.Page) {
		start := align(page, shown, settled)
		c.prompts = page.Prompts
		lines := slices.Concat(page.Lines, make([]term.Line, max(start.line+len(shown)-len(page.Lines), 0)))
		c.doc = document{first: int(page.First) + len(lines), more: page.More, width: c.doc.width}
		c.doc.prepend(lines)
		place(pos{c.doc.first + start.line, start.off})
	}, func() {})
}

// align returns where in page the lines that were on show begin. Output may have pushed them up since, and the
// first of them may be the tail of a longer line. Only the settled ones, above the cursor, are sure to be the same.
func align(page term.Page, shown []term.Line, settled int) pos {
	const enough = 8
	text := func(l term.Line) string { return strings.TrimRight(term.Plain(l), " ") }
	same := func(a, b term.Line) bool { return text(a) == text(b) }
	tail, rest := text(shown[0]), shown[1:1+min(max(settled, 0), enough)]
	oldest := 0
	if settled < 0 {
		oldest = page.Screen
	}
	for i := min(page.Screen, len(page.Lines)-1-len(rest)); i >= oldest; i-- {
		head, ok := strings.CutSuffix(text(page.Lines[i]), tail)
		if ok && (head == "" || tail != "") && slices.EqualFunc(page.Lines[i+1:][:len(rest)], rest, same) {
			return pos{i, len(head)}
		}
	}
	return pos{line: page.Screen}
}

// fetch gets a page in the background and gives it to take. Whether or not that works, then runs next,
// and after it the input that has waited.
func (c *copyMode) fetch(before int64, n int, take func(term.Page), then func()) {
	v := c.view
	c.loading = true
	go func() {
		page, err := v.source.Page(before, n)
		v.source.Later(func() {
			if v.copy != c {
				return
			}
			c.loading, v.stale = false, true
			if err != nil {
				c.doc.more = false
			} else {
				take(page)
			}
			then()
			waiting := c.waiting
			c.waiting = nil
			for _, f := range waiting {
				v.inTurn(f)
			}
			if err != nil {
				v.notice = "Cannot read the history: " + term.Visible(err.Error())
			}
		})
	}()
}

// fetchOlder adds up to n lines to the top of the document, and then calls then.
func (c *copyMode) fetchOlder(n int, then func()) {
	c.fetch(int64(c.doc.first), n, func(page term.Page) {
		c.doc.prepend(page.Lines)
		c.doc.more = page.More && len(page.Lines) > 0
	}, then)
}

// repeat runs a step that may move up by a screen n times, fetching lines as they come near.
func (c *copyMode) repeat(n int, step func()) {
	for ; n > 0 && c.view.copy == c; n-- {
		if c.doc.more && c.top.line-c.doc.first < c.height() {
			c.fetchOlder(smallPage, func() { c.repeat(n, step) })
			return
		}
		before := [2]pos{c.top, c.cursor}
		step()
		if c.loading || before == [2]pos{c.top, c.cursor} {
			return
		}
	}
}

func (c *copyMode) leave() {
	if v := c.view; v.copy == c {
		v.copy, v.stale = nil, true
	}
}

func (c *copyMode) height() int {
	_, _, _, height := c.view.GetRect()
	return max(height, 1)
}

// lastTop returns the top of the view when it is scrolled to the end.
func (c *copyMode) lastTop() pos {
	last := c.doc.last()
	top, _ := c.doc.down(pos{last, len(c.doc.text(last))}, 1-c.height())
	return top
}

// rowOf returns the row of the view that holds p, if one does.
func (c *copyMode) rowOf(p pos) (y int, onShow bool) {
	want := c.doc.rowStart(p)
	for y, row := range c.rowsOnShow() {
		if row == want {
			return y, true
		}
	}
	return 0, false
}

// rowsOnShow returns the start of each row in the view.
func (c *copyMode) rowsOnShow() []pos {
	rows := make([]pos, 0, c.height())
	for row, moved := c.doc.rowStart(c.top), 1; moved == 1 && len(rows) < cap(rows); row, moved = c.doc.down(row, 1) {
		rows = append(rows, row)
	}
	return rows
}

// scroll moves the view down by n rows, or up. The cursor stays on its text while that is on show.
func (c *copyMode) scroll(n int) {
	c.top, _ = c.doc.down(c.top, n)
	if last := c.lastTop(); c.top.compare(last) > 0 {
		c.top = last
	}
	if _, onShow := c.rowOf(c.cursor); onShow || c.selection.byMouse {
		return
	}
	if c.cursor.compare(c.top) < 0 {
		c.moveToRow(0)
	} else {
		c.moveToRow(c.height() - 1)
	}
}

// page moves the view and the cursor together.
func (c *copyMode) page(n int) {
	row, _ := c.doc.down(c.cursor, n)
	c.cursor = c.doc.at(row, c.goal)
	c.scroll(n)
}

func (c *copyMode) moveToRow(y int) {
	row, _ := c.doc.down(c.top, y)
	c.cursor = c.doc.at(row, c.goal)
}

// moveTo puts the cursor at p, and scrolls as little as shows it.
func (c *copyMode) moveTo(p pos) {
	c.cursor, c.goal = p, c.doc.column(p)
	if _, onShow := c.rowOf(p); onShow {
		return
	}
	if p.compare(c.top) < 0 {
		c.top = c.doc.rowStart(p)
	} else {
		c.top, _ = c.doc.down(p, 1-c.height())
	}
}

func (c *copyMode) moveDown(n int) {
	row, _ := c.doc.down(c.cursor, n)
	goal := c.goal
	c.moveTo(c.doc.at(row, goal))
	c.goal = goal
}

func (c *copyMode) draw(s *screen.Screen) {
	x, y, width, height := c.view.GetRect()
	if width <= 0 || height <= 0 {
		return
	}
	if !c.passing && !c.byWheel {
		c.left = slide(c.left, c.doc.column(c.cursor), width, c.doc.width)
	}
	rows := c.rowsOnShow()
	for i := range height {
		var row term.Row
		if i < len(rows) {
			row = c.markPicks(rows[i], c.markSelection(rows[i], c.markMatches(rows[i], c.doc.row(rows[i]))))
		}
		s.PutRow(x, y+i, width, crop(row, c.left))
	}
	label := func(text string) term.Row {
		return term.Row{Spans: []term.Span{{Text: text, Style: term.Style{Attr: term.Reverse}}}}
	}
	if c.picker != nil {
		c.drawLabels(s)
	} else if where := c.position(); !c.passing && len(where) < width {
		s.PutRow(x+width-len(where), y, len(where), label(where))
	}
	if c.search.editing {
		prompt := c.search.prompt()
		s.PutRow(x, y+height-1, width, crop(label(prompt), max(term.Width(prompt)-width+1, 0)))
	}
}

// position says how many lines the view is scrolled back, of how many.
func (c *copyMode) position() string {
	end, more := c.lastTop().line, ""
	if c.doc.more {
		more = "+"
	}
	return fmt.Sprintf("[%d/%d%s]", max(end-c.top.line, 0), end-c.doc.first, more)
}

// shownCursor returns the cursor in cells of the view.
func (c *copyMode) shownCursor() term.Cursor {
	if c.search.editing {
		_, _, width, height := c.view.GetRect()
		return term.Cursor{X: min(term.Width(c.search.prompt()), width-1), Y: height - 1, Visible: true}
	}
	y, onShow := c.rowOf(c.cursor)
	return term.Cursor{X: c.doc.column(c.cursor) - c.left, Y: y, Visible: onShow && !c.passing && c.picker == nil}
}

func (c *copyMode) hint() string {
	switch {
	case c.search.editing:
		return "Enter accept · Ctrl+R older · Ctrl+S newer · Esc cancel"
	case c.picker != nil:
		return "Type a letter to copy · its capital to paste too · Esc cancel"
	}
	var hints []string
	for _, h := range [][]string{
		{"leave", "leave-copy-mode"}, {"select", "select-characters", "begin-selection"}, {"copy", "copy-and-leave"},
		{"search", "search-backward"}, {"next", "search-again"}, {"prompt", "previous-prompt"}, {"pick", "pick-text"},
	} {
		for _, command := range h[1:] {
			if chords := c.view.source.Keys().Chords(keymap.InCopyMode, command); len(chords) > 0 {
				hints = append(hints, chords[len(chords)-1].String()+" "+h[0])
				break
			}
		}
	}
	return "Copy mode: " + strings.Join(hints, " · ")
}

// interrupts reports whether e gives up on a copy mode whose history does not arrive.
func interrupts(e keymap.Event) bool {
	return e.Key.Canonical() == keymap.Key{Code: 'c', Mod: keymap.Ctrl}
}

package pane

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"construct/term"
)

// unit is what a selection grows by.
type unit uint8

const (
	nothing unit = iota
	characters
	words
	lines
	rectangle
)

// selection reaches from its anchor to the cursor.
type selection struct {
	unit    unit
	anchor  pos
	column  int // of the anchor, which for a rectangle may lie past the text
	byMouse bool
}

// selectBy starts a selection at the cursor, or changes the unit of the one there is, or if that is the same ends it.
func (c *copyMode) selectBy(u unit) {
	switch c.selection.unit {
	case nothing:
		c.selection = selection{unit: u, anchor: c.cursor, column: c.goal}
	case u:
		c.selection = selection{}
	default:
		c.selection.unit = u
	}
}

func (c *copyMode) swapEnds() {
	if s := c.selection; s.unit != nothing {
		c.selection.anchor, c.selection.column = c.cursor, c.goal
		c.moveTo(s.anchor)
		c.goal = s.column
	}
}

// bounds returns the start of the selection and the place after its end.
func (c *copyMode) bounds() (from, to pos) {
	d, from, to := &c.doc, c.selection.anchor, c.cursor
	if from.compare(to) > 0 {
		from, to = to, from
	}
	switch c.selection.unit {
	case words:
		from, to = d.runStart(from, clickClass), d.runEnd(to, clickClass)
	case lines:
		return pos{from.line, 0}, pos{to.line, len(d.text(to.line))}
	case rectangle:
		return from, to // only their rows count
	case characters:
		if c.emacs && !c.selection.byMouse {
			return from, to // there the cursor stands between characters
		}
	}
	to.off += len(d.char(to))
	return from, to
}

// selected returns the offsets in its line of the selected part of a row, and whether the selection touches the row.
func (c *copyMode) selected(row pos) (from, to int, ok bool) {
	if c.selection.unit == nothing {
		return 0, 0, false
	}
	d := &c.doc
	start, end := c.bounds()
	if row.compare(d.rowStart(start)) < 0 || row.compare(end) > 0 {
		return 0, 0, false
	}
	if c.selection.unit == rectangle {
		start, end = d.at(row, min(c.selection.column, c.goal)), d.at(row, max(c.selection.column, c.goal))
		return start.off, end.off + len(d.char(end)), true
	}
	to = len(d.text(row.line)) + 1 // with the line break
	if row.line == start.line {
		from = start.off
	}
	if row.line == end.line {
		to = end.off
	}
	return from, to, true
}

func (c *copyMode) markSelection(start pos, row term.Row) term.Row {
	from, to, ok := c.selected(start)
	if !ok {
		return row
	}
	style := term.Style{Attr: term.Reverse}
	row = restyle(row, from-start.off, to-start.off, style)
	if !row.Wrapped && to > len(c.doc.text(start.line)) {
		row.Spans = append(row.Spans, term.Span{Text: " ", Style: style})
	}
	return row
}

// selectedText returns the selection with wrapped rows joined, and without the blanks that pad lines.
func (c *copyMode) selectedText() string {
	if c.selection.unit == nothing {
		return ""
	}
	d := &c.doc
	var parts []string
	start, end := c.bounds()
	if c.selection.unit == rectangle {
		for row, moved := d.rowStart(start), 1; moved == 1 && row.compare(end) <= 0; row, moved = d.down(row, 1) {
			from, to, _ := c.selected(row)
			parts = append(parts, strings.TrimRight(d.text(row.line)[from:to], " "))
		}
		return strings.Join(parts, "\n")
	}
	for n := start.line; n <= end.line; n++ {
		from, to := 0, d.end(n).off
		if n == end.line {
			to = min(to, end.off)
		}
		if n == start.line {
			from = min(start.off, to)
		}
		parts = append(parts, d.text(n)[from:to])
	}
	if c.selection.unit == lines && !c.selection.byMouse {
		parts = append(parts, "")
	}
	return strings.Join(parts, "\n")
}

func (c *copyMode) copySelection() {
	text := c.selectedText()
	if text == "" {
		return
	}
	c.view.source.Copy(text)
	count, noun := strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "lines"
	if count == 1 {
		count, noun = utf8.RuneCountInString(text), "characters"
	}
	if count == 1 {
		noun = "character"
	}
	c.view.notice = fmt.Sprintf("Copied %d %s", count, noun)
}

package pane

import (
	"cmp"
	"slices"
	"strings"

	"construct/term"
)

// pos is a place in a document: a line's number, and a byte of its text or the line break after it.
// It does not change when older lines are loaded or the width changes.
type pos struct{ line, off int }

func (p pos) compare(q pos) int { return cmp.Or(p.line-q.line, p.off-q.off) }

// document is the part of a session's history and screen that copy mode has fetched. It has one line at least.
type document struct {
	first int // the number of lines[0]
	lines []line
	more  bool // older lines can be fetched
	width int
}

// line is a term.Line and, once it has been shown, the rows that it fills.
type line struct {
	spans  term.Line
	text   string
	rows   []term.Row
	starts []int // the offset of each row
}

// prepend adds the lines that come before the first.
func (d *document) prepend(older []term.Line) {
	lines := make([]line, len(older), len(older)+len(d.lines))
	for i, spans := range older {
		lines[i] = line{spans: spans, text: term.Plain(spans)}
	}
	d.first, d.lines = d.first-len(older), append(lines, d.lines...)
}

func (d *document) setWidth(width int) {
	d.width = width
	for i := range d.lines {
		d.lines[i].rows, d.lines[i].starts = nil, nil
	}
}

func (d *document) last() int { return d.first + len(d.lines) - 1 }

func (d *document) text(n int) string { return d.lines[n-d.first].text }

// end returns the place after the last character of line n that is not a blank.
func (d *document) end(n int) pos { return pos{n, len(strings.TrimRight(d.text(n), " "))} }

func (d *document) wrapped(n int) *line {
	l := &d.lines[n-d.first]
	if l.rows == nil {
		l.rows = term.Wrap(l.spans, d.width)
		off := 0
		for _, row := range l.rows {
			l.starts = append(l.starts, off)
			off += len(term.Plain(row.Spans))
		}
	}
	return l
}

// locate returns p's line, and which of its rows holds p.
func (d *document) locate(p pos) (l *line, row int) {
	l = d.wrapped(p.line)
	next, _ := slices.BinarySearch(l.starts, p.off+1)
	return l, next - 1
}

// row returns the row that holds p.
func (d *document) row(p pos) term.Row {
	l, i := d.locate(p)
	return l.rows[i]
}

// down returns the start of the row n rows below p's, or above if n is negative, and how many of them there were.
func (d *document) down(p pos, n int) (start pos, moved int) {
	l, i := d.locate(p)
	for i += n; i < 0 && p.line > d.first; i += len(l.rows) {
		p.line--
		l = d.wrapped(p.line)
	}
	for i >= len(l.rows) && p.line < d.last() {
		i -= len(l.rows)
		p.line++
		l = d.wrapped(p.line)
	}
	row := min(max(i, 0), len(l.rows)-1)
	return pos{p.line, l.starts[row]}, n - (i - row)
}

func (d *document) rowStart(p pos) pos {
	start, _ := d.down(p, 0)
	return start
}

// column returns the cell of its row at which p stands.
func (d *document) column(p pos) int {
	return min(term.Width(d.text(p.line)[d.rowStart(p).off:p.off]), d.width-1)
}

// at returns the character at column x of p's row. Past the row's text that is its last character or the line break.
func (d *document) at(p pos, x int) pos {
	p = d.rowStart(p)
	row := d.row(p)
	for text := term.Plain(row.Spans); text != ""; {
		cluster, width := term.NextCluster(text)
		text = text[len(cluster):]
		x -= width
		if x < 0 || text == "" && row.Wrapped {
			break
		}
		p.off += len(cluster)
	}
	return p
}

// char returns the character at p, or "" at a line break.
func (d *document) char(p pos) string {
	cluster, _ := term.NextCluster(d.text(p.line)[p.off:])
	return cluster
}

// next returns the place after p, or p at the very end.
func (d *document) next(p pos) pos {
	switch char := d.char(p); {
	case char != "":
		p.off += len(char)
	case p.line < d.last():
		p = pos{p.line + 1, 0}
	}
	return p
}

// prev returns the place before p, or p at the very start.
func (d *document) prev(p pos) pos {
	switch {
	case p.off > 0:
		q := d.rowStart(pos{p.line, p.off - 1})
		for d.next(q).off < p.off {
			q = d.next(q)
		}
		return q
	case p.line > d.first:
		return pos{p.line - 1, len(d.text(p.line - 1))}
	}
	return p
}

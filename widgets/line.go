package widgets

import (
	"slices"
	"strings"

	"construct/term"
)

// piece is text in one style, or a button, or a line break.
type piece struct {
	term.Span
	action *Action
}

const lineBreak = "\n"

// line is a row that still knows where its buttons are.
type line []piece

func styled(text string, style term.Style) piece {
	return piece{Span: term.Span{Text: text, Style: style}}
}

func blank(width int) piece { return styled(strings.Repeat(" ", max(width, 0)), plain) }

func (l line) width() (n int) {
	for _, p := range l {
		n += term.Width(p.Text)
	}
	return n
}

// finish turns lines into rows, and notes where the buttons fell.
func finish(lines []line) (r Rendered) {
	for y, l := range lines {
		var row term.Row
		for i, p := range l {
			if p.action != nil {
				r.Buttons = append(r.Buttons, Button{X: l[:i].width(), Y: y, Width: term.Width(p.Text), Action: *p.action})
			}
			if p.Text != "" {
				row.Spans = append(row.Spans, p.Span)
			}
		}
		r.Rows = append(r.Rows, row)
	}
	return r
}

// hang lays something out behind a margin, which is first on its first line and rest on the others.
// Where that would leave too little room, the margin goes and the text stays.
func hang(width int, first, rest line, layout func(width int) []line) []line {
	const leastRoom = 4
	room := width - first.width()
	if room < leastRoom {
		return layout(width)
	}
	lines := layout(room)
	if len(lines) == 0 {
		return []line{first}
	}
	for i, l := range lines {
		lines[i], first = slices.Concat(first, l), rest
	}
	return lines
}

// bullet is hang with a marker, and then blanks as wide as it.
func bullet(width int, marker piece, layout func(width int) []line) []line {
	return hang(width, line{marker}, line{blank(term.Width(marker.Text))}, layout)
}

// wrapper fills lines word by word.
type wrapper struct {
	width int
	lines []line
	line  line
	used  int
	space line // what lies between line and word
	gap   int  // the width of space
	word  line
	size  int // of word
}

// wrap breaks pieces into lines at spaces, around wide characters and buttons, and inside a word that fits no line.
func wrap(pieces []piece, width int) []line {
	w := wrapper{width: max(width, 1)}
	for _, p := range pieces {
		switch {
		case p.Text == lineBreak:
			w.placeWord()
			w.endLine()
		case p.action != nil:
			p.Text = term.Truncate(p.Text, w.width)
			w.placeWord()
			w.word, w.size = line{p}, term.Width(p.Text)
			w.placeWord()
		default:
			w.text(p)
		}
	}
	w.placeWord()
	if len(w.line) > 0 {
		w.endLine()
	}
	return w.lines
}

func (w *wrapper) text(p piece) {
	for rest := p.Text; rest != ""; {
		cluster, size := term.NextCluster(rest)
		rest = rest[len(cluster):]
		if size > w.width {
			cluster, size = "…", 1
		}
		if cluster == " " || size > 1 || w.size+size > w.width {
			w.placeWord()
		}
		switch {
		case cluster != " ":
			w.word, w.size = w.word.plus(styled(cluster, p.Style)), w.size+size
		case w.gap < w.width:
			w.space, w.gap = w.space.plus(styled(cluster, p.Style)), w.gap+1
		}
	}
}

func (w *wrapper) placeWord() {
	if len(w.word) == 0 {
		return
	}
	if w.used > 0 && w.used+w.gap+w.size > w.width {
		w.endLine()
	}
	if w.used > 0 {
		w.line, w.used = w.line.plus(w.space...), w.used+w.gap
	}
	w.line, w.used = w.line.plus(w.word...), w.used+w.size
	w.space, w.gap, w.word, w.size = w.space[:0], 0, w.word[:0], 0
}

func (w *wrapper) endLine() {
	w.lines, w.line, w.used = append(w.lines, w.line), nil, 0
}

// plus appends pieces, joining neighbours of one style.
func (l line) plus(pieces ...piece) line {
	for _, p := range pieces {
		if last := len(l) - 1; last >= 0 && l[last].Style == p.Style && l[last].action == nil && p.action == nil {
			l[last].Text += p.Text
		} else {
			l = append(l, p)
		}
	}
	return l
}

// prose wraps plain text at its spaces, keeping its line breaks.
func prose(text string, style term.Style, width int) (lines []line) {
	for text := range strings.Lines(unixLines(text)) {
		text = printable(text)
		words := strings.TrimLeft(text, " ")
		lines = append(lines, bullet(width, blank(len(text)-len(words)), func(width int) []line {
			return wrap([]piece{styled(words, style), styled(lineBreak, plain)}, width)
		})...)
	}
	return lines
}

// verbatim breaks lines at the width alone, so that every space is kept.
func verbatim(source []term.Line, width int) (lines []line) {
	for _, l := range source {
		for _, row := range term.Wrap(l, max(width, 1)) {
			var out line
			for _, s := range row.Spans {
				out = append(out, piece{Span: s})
			}
			if width < 2 && out.width() > 1 {
				out = line{styled("…", plain)}
			}
			lines = append(lines, out)
		}
	}
	return lines
}

// codeLines splits text into lines of one style.
func codeLines(text string, style term.Style) (lines []term.Line) {
	for text := range strings.Lines(text) {
		lines = append(lines, term.Line{{Text: printable(text), Style: style}})
	}
	return lines
}

// printable returns one line of text without its ending, with its tabs expanded and its controls made visible.
func printable(text string) string {
	return term.VisibleCode(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"))
}

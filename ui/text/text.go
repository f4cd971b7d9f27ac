// Package text builds the styled lines that the TUI draws: safe text, fitting and wrapping, the theme, and the short
// forms of numbers and sessions. It has no state and draws nothing.
package text

import (
	"slices"
	"strings"

	"construct/term"
	"construct/widgets"
)

// MaxLineBytes is more than any screen shows on one line. Text past it is not even measured.
const MaxLineBytes = 8 << 10

// New makes a line with its control characters shown as symbols. Every string reaches the screen through it.
func New(s string, style term.Style) term.Line {
	if s == "" {
		return nil
	}
	if len(s) > MaxLineBytes {
		s = strings.ToValidUTF8(s[:MaxLineBytes], "") + "…"
	}
	return term.Line{{Text: term.Visible(s), Style: style}}
}

// Gap returns a run of spaces.
func Gap(width int) term.Line {
	if width <= 0 {
		return nil
	}
	return term.Line{{Text: strings.Repeat(" ", width)}}
}

// Concat joins lines with nothing between them.
func Concat(lines ...term.Line) term.Line { return slices.Concat(lines...) }

// Join puts a separator between the lines that are not empty.
func Join(separator term.Line, lines ...term.Line) (joined term.Line) {
	for _, line := range lines {
		if len(joined) > 0 && len(line) > 0 {
			joined = append(joined, separator...)
		}
		joined = append(joined, line...)
	}
	return joined
}

// Words joins lines with spaces.
func Words(lines ...term.Line) term.Line { return Join(Gap(1), lines...) }

// Dotted joins lines with middle dots.
func Dotted(lines ...term.Line) term.Line { return Join(New(" · ", Muted), lines...) }

// Fit cuts a line to a width, and ends it in … if anything was cut.
func Fit(line term.Line, width int) term.Line {
	if term.LineWidth(line) <= width {
		return line
	}
	var out term.Line
	for _, span := range line {
		if width <= 0 {
			break
		}
		cells := term.Width(span.Text)
		if cells >= width {
			span.Text = term.Truncate(span.Text+" ", width)
		}
		out, width = append(out, span), width-cells
	}
	return out
}

// Spread returns a new line of exactly width cells, with one part at each end. The left one is cut first.
func Spread(left, right term.Line, width int) term.Line {
	right = Fit(right, width)
	room := width - term.LineWidth(right)
	if len(right) > 0 {
		left = Fit(left, room-1)
	} else {
		left = Fit(left, room)
	}
	return Concat(left, Gap(room-term.LineWidth(left)), right)
}

// Rule returns a thin line of width cells with a label near each end.
func Rule(left, right term.Line, width int, style term.Style) term.Line {
	const margins = len("- ") + len(" -")
	if len(right) > 0 && term.LineWidth(left)+term.LineWidth(right)+2*margins <= width {
		right = Concat(Gap(1), right, Gap(1), New("─", style))
	} else {
		right = nil
	}
	left = Fit(left, width-margins)
	if len(left) > 0 {
		left = Concat(New("─", style), Gap(1), left, Gap(1))
	}
	return Concat(left, New(strings.Repeat("─", max(0, width-term.LineWidth(left)-term.LineWidth(right))), style), right)
}

// Verbatim lays out text with nothing left out, broken at the edge.
func Verbatim(s string, style term.Style, width int) (rows []term.Row) {
	for line := range strings.SplitSeq(term.VisibleLines(s), "\n") {
		rows = append(rows, term.Wrap(term.Line{{Text: strings.ReplaceAll(line, "\t", "    "), Style: style}}, width)...)
	}
	return rows
}

// Paragraph lays out text broken between words.
func Paragraph(s string, style term.Style, width int) (rows []term.Row) {
	for source := range strings.SplitSeq(s, "\n") {
		line := ""
		for word := range strings.FieldsSeq(source) {
			if line != "" && term.Width(line)+1+term.Width(word) > width {
				rows, line = append(rows, Verbatim(line, style, width)...), ""
			}
			line = strings.TrimPrefix(line+" "+word, " ")
		}
		rows = append(rows, Verbatim(line, style, width)...)
	}
	return rows
}

// Patch lays out a unified diff.
func Patch(unified string, width int) (rows []term.Row) {
	for _, line := range widgets.Patch(unified) {
		rows = append(rows, term.Wrap(line, width)...)
	}
	return rows
}

// Beside puts a label in a column to the left of some rows.
func Beside(label term.Line, column int, rows []term.Row) []term.Row {
	for i := range rows {
		rows[i].Spans, label = Concat(Spread(label, nil, column), rows[i].Spans), nil
	}
	return rows
}

// KeyLabel shows a key beside what it does.
func KeyLabel(keys, label string) term.Line { return Words(New(keys, Strong), New(label, Muted)) }

// Facts joins dim strings with middle dots, leaving out the empty ones.
func Facts(facts ...string) (line term.Line) {
	for _, fact := range facts {
		line = Dotted(line, New(fact, Muted))
	}
	return line
}

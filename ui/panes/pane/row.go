package pane

import (
	"slices"
	"strings"
	"unicode/utf8"

	"construct/term"
)

// crop returns row without its first n cells. Half a wide character becomes a blank.
func crop(row term.Row, n int) term.Row {
	if n == 0 {
		return row
	}
	var spans []term.Span
	for _, span := range row.Spans {
		for n > 0 && span.Text != "" {
			cluster, width := term.NextCluster(span.Text)
			span.Text = strings.Repeat(" ", max(width-n, 0)) + span.Text[len(cluster):]
			n -= width
		}
		spans = append(spans, span)
	}
	return term.Row{Spans: spans}
}

// difference returns the cells outside which two rows are surely the same, and the newer row from there on.
func difference(older, newer term.Row) (from, to int, rest term.Row) {
	a, b := older.Spans, newer.Spans
	for ; len(a) > 0 && len(b) > 0 && a[0] == b[0]; a, b = a[1:], b[1:] {
		from += term.Width(a[0].Text)
	}
	to = from + max(term.LineWidth(a), term.LineWidth(b))
	if len(a) == 0 || len(b) == 0 || a[0].Style != b[0].Style {
		return from, to, term.Row{Spans: b}
	}
	same := 0
	was, is := a[0].Text, b[0].Text
	for same < min(len(was), len(is)) && was[same] == is[same] && is[same] < utf8.RuneSelf {
		same++
	}
	same = max(same-1, 0) // the last of them may have gained or lost a mark
	b = slices.Clone(b)
	b[0].Text = b[0].Text[same:]
	return from + same, to, term.Row{Spans: b}
}

// restyle returns row with the bytes from from up to to in another style.
func restyle(row term.Row, from, to int, style term.Style) term.Row {
	var spans []term.Span
	for _, span := range row.Spans {
		n := len(span.Text)
		a := min(max(from, 0), n)
		b := min(max(to, a), n)
		for _, part := range [...]term.Span{
			{Text: span.Text[:a], Style: span.Style}, {Text: span.Text[a:b], Style: style}, {Text: span.Text[b:], Style: span.Style},
		} {
			if part.Text != "" {
				spans = append(spans, part)
			}
		}
		from, to = from-n, to-n
	}
	return term.Row{Spans: spans, Wrapped: row.Wrapped}
}

// join returns the lines that rows make.
func join(rows []term.Row) []term.Line {
	var lines []term.Line
	continued := false
	for _, row := range rows {
		if !continued {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], row.Spans...)
		continued = row.Wrapped
	}
	return lines
}

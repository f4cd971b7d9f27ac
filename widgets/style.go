package widgets

import "construct/term"

// Red and green are the terminal's own, as in git's diffs.
const (
	red   = 1
	green = 2
)

// These are of middle brightness. The terminal's own cyan and yellow fade on a light background,
// and its blue on a dark one.
const (
	Accent    = 32
	Attention = 130
)

var (
	plain = term.Style{}
	bold  = term.Style{Attr: term.Bold}
	dim   = term.Style{Attr: term.Dim}
)

func colored(n uint8) term.Style { return term.Style{Fg: term.Indexed(n)} }

func with(s term.Style, a term.Attr) term.Style {
	s.Attr |= a
	return s
}

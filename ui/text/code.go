package text

import "construct/term"

// CodeColours is the styles of one kind of line in a diff. Changed lies behind the words that differ.
type CodeColours struct {
	Text, Keyword, String, Number, Comment, Call, Changed term.Style
}

// DiffColours is the styles of a diff.
type DiffColours struct{ Unchanged, Added, Removed CodeColours }

// diffColours tints the terminal's background for changed lines. Where that is not known, they get both a dark
// background and light text, which reads on any.
func diffColours(background term.Color, light bool) DiffColours {
	palette := func(text term.Color, line, word term.Color, indexes [5]uint8) CodeColours {
		style := func(i int) term.Style { return term.Style{Fg: term.Indexed(indexes[i]), Bg: line} }
		return CodeColours{term.Style{Fg: text, Bg: line}, style(0), style(1), style(2), style(3), style(4), term.Style{Bg: word}}
	}
	syntax := [5]uint8{176, 186, 215, 246, 111}
	if light {
		syntax = [5]uint8{90, 94, 130, 242, 25}
	}
	unchanged, text := palette(0, 0, 0, syntax), term.Color(0)
	r, g, b, known := background.Channels()
	if !known {
		const magenta, green, yellow, blue, lightGrey = 5, 2, 3, 4, 253
		r, g, b, text = 24, 24, 24, term.Indexed(lightGrey)
		unchanged = palette(0, 0, 0, [5]uint8{magenta, green, yellow, 0, blue})
		unchanged.Comment = Muted
	}
	tinted := func(to [3]int) CodeColours {
		mix := func(percent int) term.Color {
			channel := func(from uint8, to int) uint8 { return uint8(int(from) + (to-int(from))*percent/100) }
			return term.RGB(channel(r, to[0]), channel(g, to[1]), channel(b, to[2]))
		}
		return palette(text, mix(16), mix(40), syntax)
	}
	return DiffColours{unchanged, tinted([3]int{30, 180, 70}), tinted([3]int{240, 60, 60})}
}

// plainDiff is for a user who wants no colour.
func plainDiff() DiffColours {
	plain := CodeColours{Keyword: Strong, Comment: Muted, Changed: term.Style{Attr: term.Reverse}}
	return DiffColours{plain, plain, plain}
}

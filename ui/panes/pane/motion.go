package pane

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// class sorts characters so that a run of one class is a word. The empty character is a line break.
type class func(char string) kind

type kind uint8

const (
	lineBreak kind = iota
	space
	letter
	sign
)

// bigClass makes a word of everything between blanks.
func bigClass(char string) kind {
	switch r, _ := utf8.DecodeRuneInString(char); {
	case char == "":
		return lineBreak
	case unicode.IsSpace(r):
		return space
	}
	return letter
}

// wordClass makes words as vi does: letters and digits, or signs.
func wordClass(char string) kind {
	r, _ := utf8.DecodeRuneInString(char)
	if k := bigClass(char); k != letter || r == '_' || unicode.In(r, unicode.Letter, unicode.Digit) {
		return k
	}
	return sign
}

// clickClass keeps paths and URLs whole, and leaves out the quotes, brackets and borders around them.
func clickClass(char string) kind {
	if char != "" && strings.Contains("\"'`()[]{}<>,;|│┃║", char) {
		return sign
	}
	return bigClass(char)
}

// runEdge steps from p for as long as the class and the line stay the same.
func (d *document) runEdge(p pos, step func(pos) pos, of class) pos {
	k := of(d.char(p))
	for q := step(p); q != p && k != lineBreak && of(d.char(q)) == k; q = step(q) {
		p = q
	}
	return p
}

func (d *document) runStart(p pos, of class) pos { return d.runEdge(p, d.prev, of) }

func (d *document) runEnd(p pos, of class) pos { return d.runEdge(p, d.next, of) }

// toWord takes one step from p, and more until it is in a word.
func (d *document) toWord(p pos, step func(pos) pos) pos {
	for q := step(p); q != p; q = step(q) {
		p = q
		if bigClass(d.char(p)) == letter {
			break
		}
	}
	return p
}

func (d *document) nextWord(p pos, of class) pos { return d.toWord(d.runEnd(p, of), d.next) }

func (d *document) nextWordEnd(p pos, of class) pos { return d.runEnd(d.toWord(p, d.next), of) }

func (d *document) prevWord(p pos, of class) pos { return d.runStart(d.toWord(p, d.prev), of) }

// pastWord returns the place after the word at p, or else after the next one.
func (d *document) pastWord(p pos) pos {
	if bigClass(d.char(p)) != letter {
		p = d.toWord(p, d.next)
	}
	return d.next(d.runEnd(p, wordClass))
}

// indent returns the first character of line n that is not a blank.
func (d *document) indent(n int) pos {
	text := d.text(n)
	return pos{n, len(text) - len(strings.TrimLeft(text, " "))}
}

// lastChar returns the last character of line n that is not a blank.
func (d *document) lastChar(n int) pos {
	if end := d.end(n); end.off > 0 {
		return d.prev(end)
	}
	return pos{n, 0}
}

// paragraph returns the first empty line after some text, going from line n by step, which is 1 or -1.
func (d *document) paragraph(n, step int) pos {
	for inText := false; n+step >= d.first && n+step <= d.last(); {
		inText = inText || d.end(n).off > 0
		n += step
		if inText && d.end(n).off == 0 {
			break
		}
	}
	return pos{n, 0}
}

// jump is a move to a character within the line, as vi's f, F, t and T make.
type jump struct {
	char       string
	back, till bool
}

func (d *document) jump(from pos, j jump) pos {
	step := d.next
	if j.back {
		step = d.prev
	}
	for p, q := from, step(from); q != p && q.line == from.line; p, q = q, step(q) {
		switch {
		case j.char == "" || !strings.HasPrefix(d.char(q), j.char):
		case !j.till:
			return q
		case p != from:
			return p
		}
	}
	return from
}

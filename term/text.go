package term

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isControl reports whether r is a C0 or C1 control, or DEL.
func isControl(r rune) bool { return r < ' ' || r >= 0x7f && r < 0xa0 }

// isText reports whether s is valid UTF-8 without control characters.
func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsFunc(s, isControl) }

// Visible makes untrusted text safe to show on one line. C0 controls become their pictures (␛, ␊),
// C1, direction and other invisible controls become \u202e, and invalid bytes become \xff.
func Visible(s string) string { return visible(s, "") }

// VisibleLines is Visible, but keeps line feeds and tabs.
func VisibleLines(s string) string { return visible(s, "\n\t") }

func visible(s, keep string) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(s); {
		r, n := utf8.DecodeRuneInString(s[i:])
		shown := ""
		switch {
		case r >= ' ' && r < 0x7f, strings.ContainsRune(keep, r):
		case r < ' ':
			shown = string('␀' + r)
		case r == 0x7f:
			shown = "␡"
		case r == utf8.RuneError && n == 1:
			shown = fmt.Sprintf(`\x%02x`, s[i])
		case isControl(r), isInvisible(r):
			shown = fmt.Sprintf(`\u%04x`, r)
		}
		if shown != "" {
			b.WriteString(s[done:i])
			b.WriteString(shown)
			done = i + n
		}
		i += n
	}
	if done == 0 {
		return s
	}
	return b.String() + s[done:]
}

// isInvisible reports whether r reorders, breaks or hides in text without being part of a character.
func isInvisible(r rune) bool {
	switch r {
	case '\u200b', '\u2028', '\u2029', '\u2060', '\ufeff':
		return true
	}
	return unicode.Is(unicode.Bidi_Control, r)
}

// Plain returns the text of spans without their styles.
func Plain(spans []Span) string {
	var b strings.Builder
	for _, span := range spans {
		b.WriteString(span.Text)
	}
	return b.String()
}

// ANSI returns spans as text with SGR and OSC 8 sequences. It ends in the plain style.
func ANSI(spans []Span) string {
	var b []byte
	var pen Style
	for _, span := range spans {
		b, pen = append(AppendStyle(b, pen, span.Style), span.Text...), span.Style
	}
	return string(AppendStyle(b, pen, Style{}))
}

// AppendStyle appends the SGR and OSC 8 sequences that turn the pen from one style into another.
func AppendStyle(b []byte, from, to Style) []byte {
	if to.Link != from.Link {
		b = append(append(append(b, "\x1b]8;;"...), to.Link...), st...)
		from.Link = to.Link
	}
	if to != from {
		b = append(appendSGR(append(b, "\x1b["...), to), 'm')
	}
	return b
}

// attrCodes holds the SGR parameter of each Attr bit.
var attrCodes = [8]int{1, 2, 3, 5, 7, 8, 9, 53}

// appendSGR appends the parameters that turn any pen into s.
func appendSGR(b []byte, s Style) []byte {
	b = append(b, '0')
	for bit, code := range attrCodes {
		if s.Attr&(1<<bit) != 0 {
			b = appendParams(b, code)
		}
	}
	if s.Underline != NoUnderline {
		b = appendParams(b, 4)
		if s.Underline != SingleUnderline {
			b = append(b, ':', '0'+byte(s.Underline))
		}
	}
	b = appendColor(b, s.Fg, 30)
	b = appendColor(b, s.Bg, 40)
	return appendColor(b, s.UnderlineColor, 50)
}

func appendColor(b []byte, c Color, base int) []byte {
	if red, green, blue, ok := c.Channels(); ok {
		return appendParams(b, base+8, 2, int(red), int(green), int(blue))
	}
	switch n, ok := c.Index(); {
	case !ok:
		return b
	case n < 8 && base != 50:
		return appendParams(b, base+int(n))
	case n < 16 && base != 50:
		return appendParams(b, base+60+int(n)-8)
	default:
		return appendParams(b, base+8, 5, int(n))
	}
}

func appendParams(b []byte, params ...int) []byte {
	for _, n := range params {
		b = strconv.AppendInt(append(b, ';'), int64(n), 10)
	}
	return b
}

// VisibleCode is Visible for a line of code: its tabs become blanks, up to the next of every four columns.
func VisibleCode(line string) string {
	const tabStop = 4
	fields := strings.Split(line, "\t")
	for i := range fields {
		fields[i] = Visible(fields[i])
		if i < len(fields)-1 {
			fields[i] += strings.Repeat(" ", tabStop-Width(fields[i])%tabStop)
		}
	}
	return strings.Join(fields, "")
}

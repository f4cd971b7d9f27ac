package keymap

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07

	// maxSequence bounds a sequence other than a paste. Nothing that we ask a terminal has a longer answer.
	maxSequence = 4096
)

// token is the first thing in some input. The zero token means that more bytes are needed.
type token struct {
	size  int
	event Event
	known bool // false for bytes that mean nothing, and are dropped
}

func keyToken(size int, k Key) token { return token{size, Event{Key: k}, true} }

func replyToken(b []byte) token {
	return token{len(b), Event{Kind: ReplyEvent, Text: string(b)}, true}
}

// scan returns the token at the start of b. If final is set no more bytes will come, and it always finds one.
func scan(b []byte, final bool) token {
	if len(b) >= maxSequence {
		b, final = b[:maxSequence], true
	}
	switch {
	case b[0] != esc:
		return scanChar(b, final)
	case len(b) > 1 && b[1] == esc:
		return scanDoubleEscape(b, final)
	case len(b) > 1:
		return scanEscape(b, final)
	case final:
		return keyToken(1, Key{Code: Escape})
	}
	return token{}
}

func scanChar(b []byte, final bool) token {
	if !final && !utf8.FullRune(b) {
		return token{}
	}
	r, size := utf8.DecodeRune(b)
	if r == utf8.RuneError && size == 1 || r > unicode.MaxASCII && unicode.IsControl(r) {
		return token{size: size}
	}
	return keyToken(size, Char(r))
}

// scanDoubleEscape tells Esc followed by something else from ESC ESC [ A, which is how some terminals send Alt+Up.
func scanDoubleEscape(b []byte, final bool) token {
	if len(b) == 2 && !final {
		return token{}
	}
	if len(b) > 2 && (b[2] == '[' || b[2] == 'O') {
		t := scanEscape(b[1:], final)
		if t.size == 0 {
			return t
		}
		if k := t.event.Key; k.Code >= Insert && k.Code <= F35 && k.Mod&Alt == 0 {
			return keyToken(t.size+1, k.With(Alt))
		}
	}
	return keyToken(1, Key{Code: Escape})
}

// scanEscape reads a sequence, or failing that the key after ESC, with Alt.
func scanEscape(b []byte, final bool) token {
	var t token
	var isSequence bool
	switch b[1] {
	case '[':
		t, isSequence = scanCSI(b, final)
	case 'O':
		t, isSequence = scanSS3(b, final)
	case ']', 'P', '_':
		t, isSequence = scanString(b, final)
	}
	if isSequence {
		return t
	}
	t = scanChar(b[1:], final)
	if t.size == 0 {
		return t
	}
	if !t.known {
		return keyToken(1, Key{Code: Escape})
	}
	return keyToken(t.size+1, t.event.Key.With(Alt))
}

// cutShort is the result for a sequence whose end is not in b.
func cutShort(b []byte, final bool) (t token, isSequence bool) {
	if !final {
		return token{}, true
	}
	return token{size: len(b)}, len(b) > 2
}

func scanCSI(b []byte, final bool) (t token, isSequence bool) {
	for i := 2; i < len(b); i++ {
		switch c := b[i]; {
		case c < ' ' || c > '~':
			return token{size: i}, i > 2
		case i == 2 && c == 'M': // an X10 mouse report: three raw bytes follow
			if len(b) < 6 {
				return cutShort(b, final)
			}
			m, ok := mouseReport(int(b[3])-' ', int(b[4])-' ', int(b[5])-' ', false)
			return token{6, Event{Kind: MouseEvent, Mouse: m}, ok}, true
		case i == 2 && c == '[': // the Linux console's F1 to F5
			if len(b) < 4 {
				return cutShort(b, final)
			}
			return token{4, Event{Key: Key{Code: F1 + rune(b[3]) - 'A'}}, b[3] >= 'A' && b[3] <= 'E'}, true
			// rxvt ends a shifted key, such as CSI 3 $, with what is elsewhere an intermediate.
		case c >= '@' || c == '$' && i == 3:
			return csiToken(b[:i+1]), true
		}
	}
	return cutShort(b, final)
}

func scanSS3(b []byte, final bool) (t token, isSequence bool) {
	for i := 2; i < len(b); i++ {
		if b[i] != ';' && !isDigit(b[i]) {
			k, ok := ss3Key(parseParams(b[2:i]), b[i])
			return keyToken(i+1, k), ok
		}
	}
	return token{}, !final
}

// scanString reads an OSC, DCS or APC reply. Their introducers are also Alt+], Alt+Shift+P and Alt+_,
// so what follows has to look like a reply before any of it is swallowed.
func scanString(b []byte, final bool) (t token, isSequence bool) {
	body := b[2:]
	mark := bytes.TrimLeft(body, "0123456789")
	if len(mark) == 0 {
		return token{}, !final
	}
	numbered := len(mark) < len(body)
	switch string([]byte{b[1], mark[0]}) {
	case "];", "P$", "P+":
		isSequence = numbered
	case "P>", "P!", "_G":
		isSequence = !numbered
	}
	if !isSequence {
		return token{}, false
	}
	for i := 2; i < len(b); i++ {
		switch {
		case b[i] == bel:
			return replyToken(b[:i+1]), true
		case b[i] == esc && i+1 == len(b):
		case b[i] == esc && b[i+1] == '\\':
			return replyToken(b[:i+2]), true
		case b[i] < ' ':
			return token{size: i}, true
		}
	}
	return cutShort(b, final)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

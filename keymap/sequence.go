package keymap

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// params are the numbers of a sequence: fields apart by semicolons, parts of a field by colons.
type params [][]int

func parseParams(b []byte) params {
	p := params{{0}}
	for _, c := range b {
		field := &p[len(p)-1]
		switch n := &(*field)[len(*field)-1]; c {
		case ';':
			p = append(p, []int{0})
		case ':':
			*field = append(*field, 0)
		default:
			*n = min(*n*10+int(c-'0'), unicode.MaxRune+1)
		}
	}
	return p
}

// at returns one part of one field, or 0 if it is absent.
func (p params) at(field, part int) int {
	if field < len(p) && part < len(p[field]) {
		return p[field][part]
	}
	return 0
}

// key returns the key with the given code, and the modifiers and action that the second field gives.
func (p params) key(code rune) Key {
	k := Key{Code: code, Mod: Mod(max(p.at(1, 0), 1) - 1)}
	if action := p.at(1, 1); action == 2 || action == 3 {
		k.Action = Action(action - 1)
	}
	return k
}

// csiToken interprets a whole control sequence. Whatever is not a key, the mouse or focus is a reply.
func csiToken(seq []byte) token {
	body, final := seq[2:len(seq)-1], seq[len(seq)-1]
	isMouse := len(body) > 0 && body[0] == '<' && (final == 'M' || final == 'm')
	if isMouse {
		body = body[1:]
	}
	if strings.Trim(string(body), "0123456789;:") != "" {
		return replyToken(seq)
	}
	p := parseParams(body)
	switch {
	case isMouse:
		m, ok := mouseReport(p.at(0, 0), p.at(1, 0), p.at(2, 0), final == 'm')
		return token{len(seq), Event{Kind: MouseEvent, Mouse: m}, ok && len(p) == 3}
	case len(body) == 0 && (final == 'I' || final == 'O'):
		return token{len(seq), Event{Kind: FocusEvent, Focused: final == 'I'}, true}
	case string(seq) == pasteStart || string(seq) == pasteEnd:
		return token{size: len(seq)}
	}
	if k, ok := csiKey(p, final); ok {
		return keyToken(len(seq), k)
	}
	return replyToken(seq)
}

func csiKey(p params, final byte) (Key, bool) {
	number := p.at(0, 0)
	switch final {
	case 'u':
		return kittyKey(p)
	case '~':
		if number == 27 {
			return otherKey(p)
		}
		return numberedKey(p, 0)
	case '$':
		return numberedKey(p, Shift)
	case '^':
		return numberedKey(p, Ctrl)
	case '@':
		return numberedKey(p, Ctrl|Shift)
	case 'Z':
		return p.key(Tab).With(Shift), true
	case 'a', 'b', 'c', 'd':
		return Key{Code: letterCode(final - 'a' + 'A'), Mod: Shift}, number == 0
	}
	code := letterCode(final)
	return p.key(code), code != 0 && number <= 1
}

func ss3Key(p params, final byte) (Key, bool) {
	if len(p) == 1 {
		p = params{nil, p[0]} // the modifiers may come alone
	}
	switch i := strings.IndexByte(keypadLetters, final); {
	case final >= 'a' && final <= 'd':
		return Key{Code: letterCode(final - 'a' + 'A'), Mod: Ctrl}, true
	case i >= 0:
		return Key{Code: Keypad0 + rune(i), Text: Char(keypad[i]).Text}.With(p.key(0).Mod), true
	}
	code := letterCode(final)
	return p.key(code), code != 0
}

// letterCode returns the key whose sequence ends in the given letter, or 0.
func letterCode(final byte) rune {
	if i := strings.IndexByte("ABCDEFHPQRS", final); i >= 0 {
		return [...]rune{Up, Down, Right, Left, KeypadBegin, End, Home, F1, F1 + 1, F1 + 2, F1 + 3}[i]
	}
	return 0
}

// numberedCodes holds the key of each CSI n ~.
var numberedCodes = [...]rune{
	1: Home, Insert, Delete, End, PageUp, PageDown, Home, End,
	11: F1, F1 + 1, F1 + 2, F1 + 3, F1 + 4,
	17: F1 + 5, F1 + 6, F1 + 7, F1 + 8, F1 + 9,
	23: F1 + 10, F1 + 11, F1 + 12, F1 + 13,
	28: F1 + 14, F1 + 15,
	31: F1 + 16, F1 + 17, F1 + 18, F1 + 19,
}

func numberedKey(p params, mod Mod) (Key, bool) {
	n := p.at(0, 0)
	if n >= len(numberedCodes) {
		return p.key(KeypadBegin), n == int(KeypadBegin)
	}
	return p.key(numberedCodes[n]).With(mod), numberedCodes[n] != 0
}

// otherKey reads xterm's modifyOtherKeys form, CSI 27 ; modifiers ; character ~, whose character is already shifted.
func otherKey(p params) (Key, bool) {
	r, mod := rune(p.at(2, 0)), p.key(0).Mod
	if r == '\b' {
		r = Backspace
	}
	k := Char(r).With(mod)
	if mod&Shift != 0 && r != ' ' && isCharacter(r) {
		k.Shifted = unicode.ToUpper(r)
	}
	return k, r != 0 && utf8.ValidRune(r) && (r <= unicode.MaxASCII || isCharacter(r))
}

// kittyKey reads CSI code : shifted : base ; modifiers : action ; text u.
func kittyKey(p params) (Key, bool) {
	k := p.key(rune(p.at(0, 0)))
	k.Shifted, k.Base = rune(p.at(0, 1)), rune(p.at(0, 2))
	if isCapital(k.Code) { // tmux and xterm use this form with the shifted character
		k.Code, k.Shifted, k.Mod = unicode.ToLower(k.Code), k.Code, k.Mod|Shift
	}
	if len(p) > 2 {
		for _, n := range p[2] {
			if r := rune(n); utf8.ValidRune(r) && !unicode.IsControl(r) {
				k.Text += string(r)
			}
		}
	}
	if k.Text == "" && k.Action != Release && !k.chord() {
		k.Text = impliedText(k)
	}
	valid := utf8.ValidRune(k.Code) && utf8.ValidRune(k.Shifted) && utf8.ValidRune(k.Base)
	return k, valid && (k.Code != 0 || k.Text != "")
}

// impliedText returns what a key types, for a terminal that did not say.
func impliedText(k Key) string {
	r := k.Canonical().Code
	if !isCharacter(r) {
		return ""
	}
	if k.Mod&(CapsLock|Shift) == CapsLock {
		r = unicode.ToUpper(r)
	}
	return string(r)
}

// mouseReport reads xterm's button code and a position counted from 1.
func mouseReport(code, x, y int, released bool) (Mouse, bool) {
	const shiftBit, altBit, ctrlBit, motionBit = 4, 8, 16, 32
	buttons := [...]Button{
		LeftButton, MiddleButton, RightButton, NoButton,
		WheelUp, WheelDown, WheelLeft, WheelRight,
		BackButton, ForwardButton,
	}
	n := code&3 | code>>6<<2
	if n < 0 || n >= len(buttons) {
		return Mouse{}, false
	}
	m := Mouse{X: max(x-1, 0), Y: max(y-1, 0), Button: buttons[n]}
	m.Mod = Mod(code & (shiftBit | altBit | ctrlBit) >> 2) // the same order as Shift, Alt and Ctrl
	switch {
	case code&motionBit != 0:
		m.Action = Motion
	case released || m.Button == NoButton:
		m.Action = Release
	}
	return m, true
}

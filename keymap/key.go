package keymap

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The range in which the kitty protocol numbers keys that are not characters, and the modifier keys within it.
const (
	firstFunctional rune = 57344
	lastFunctional  rune = 57454
	firstLockKey    rune = 57358
	lastLockKey     rune = 57360
	firstModifier   rune = 57441
)

// keypad holds the main-keyboard twin of each keypad key, from Keypad0 on.
var keypad = [...]rune{
	'0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '.', '/', '*', '-', '+', Enter, '=', ',',
	Left, Right, Up, Down, PageUp, PageDown, Home, End, Insert, Delete,
}

// keypadLetters holds the letter after ESC O that each keypad key sends in application mode, from Keypad0 on.
const keypadLetters = "pqrstuvwxynojmkMXl"

// KeypadLetter returns the letter that a key sends after ESC O while the keypad is in application mode, or 0.
func KeypadLetter(code rune) byte {
	if i := int(code - Keypad0); i >= 0 && i < len(keypadLetters) {
		return keypadLetters[i]
	}
	return 0
}

// Char returns the key that types r, as a terminal with no keyboard protocol reports it.
// A control character gives the key that sends it.
func Char(r rune) Key {
	switch {
	case r == Tab || r == Enter || r == Escape || r == Backspace:
		return Key{Code: r}
	case r == 0:
		return Key{Code: ' ', Mod: Ctrl}
	case r < ' ':
		return Key{Code: unicode.ToLower(r + '@'), Mod: Ctrl}
	case isCapital(r):
		return Key{Code: unicode.ToLower(r), Shifted: r, Mod: Shift, Text: string(r)}
	}
	return Key{Code: r, Text: string(r)}
}

// With returns k with more modifiers held. Any but Shift and the locks stops it from typing text.
func (k Key) With(m Mod) Key {
	k.Mod |= m
	if k.chord() {
		k.Text = ""
	}
	return k
}

// IsModifier reports whether k is Shift, Ctrl or the like by itself, which some terminals report.
func (k Key) IsModifier() bool {
	return k.Text == "" &&
		(k.Code >= firstModifier && k.Code <= lastFunctional || k.Code >= firstLockKey && k.Code <= lastLockKey)
}

// IsCharacter reports whether k is a letter, a sign or the space bar, whatever modifiers are held.
func (k Key) IsCharacter() bool { return isCharacter(k.Code) }

// Canonical returns a value that is equal for every encoding of one key, to be looked up in bindings.
// It has only Code, Mod and, for a release, Action. Shift is folded into a character (A, %), the keypad into
// the main keys, and keys that older terminals cannot tell apart (Ctrl+I and Tab) into one.
func (k Key) Canonical() Key {
	c := Key{Code: k.Code, Mod: k.Mod &^ (CapsLock | NumLock)}
	if k.Action == Release {
		c.Action = Release
	}
	typed, size := utf8.DecodeRuneInString(k.Text)
	switch i := int(k.Code - Keypad0); {
	case size > 0 && size == len(k.Text) && typed != ' ' && !k.chord():
		c.Code, c.Mod = typed, 0
	case i >= 0 && i < len(keypad):
		c.Code = keypad[i]
	case k.chord() && k.Base != 0 && k.Code > unicode.MaxASCII && isCharacter(k.Code):
		c.Code = k.Base // so that Ctrl+B works on a Cyrillic layout
		c = c.foldShift(0)
	default:
		c = c.foldShift(k.Shifted)
	}
	if c.Mod&Ctrl == 0 {
		return c
	}
	switch c.Code {
	case 'i', 'm', '[':
		c.Code, c.Mod = c.Code&0x1f, c.Mod&^Ctrl
	case '@':
		c.Code = ' '
	case '/':
		c.Code = '_'
	}
	return c
}

// foldShift replaces Shift and a character by the shifted character, where that is known.
func (k Key) foldShift(shifted rune) Key {
	switch {
	case k.Mod&Shift == 0 || k.Code == ' ' || !isCharacter(k.Code):
		return k
	case shifted != 0:
		k.Code = shifted
	case unicode.IsLetter(k.Code):
		k.Code = unicode.ToUpper(k.Code)
	case !strings.ContainsRune(`~!@#$%^&*()_+{}|:"<>?`, k.Code):
		return k
	}
	k.Mod &^= Shift
	return k
}

// chord reports whether a modifier is held that makes a key a command rather than text.
func (k Key) chord() bool { return k.Mod&^(Shift|CapsLock|NumLock) != 0 }

func isCharacter(code rune) bool {
	return !unicode.IsControl(code) && (code < firstFunctional || code > lastFunctional)
}

// isCapital reports whether r is what Shift makes of some other letter.
func isCapital(r rune) bool {
	lower := unicode.ToLower(r)
	return lower != r && unicode.ToUpper(lower) == r
}

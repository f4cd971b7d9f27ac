package term

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"construct/keymap"
)

// The flags of the kitty keyboard protocol.
const (
	kittyDisambiguate = 1 << iota
	kittyEvents
	kittyAlternates
	kittyAllKeys
	kittyText
	kittyAll = kittyText<<1 - 1
)

const (
	locks     = keymap.CapsLock | keymap.NumLock
	xtermMods = keymap.Shift | keymap.Alt | keymap.Ctrl
)

// A keyForm is the number and final byte of a key's CSI sequence.
type keyForm struct {
	number int
	final  byte
}

var functionKeys = [12]keyForm{
	{1, 'P'}, {1, 'Q'}, {1, 'R'}, {1, 'S'}, {15, '~'}, {17, '~'},
	{18, '~'}, {19, '~'}, {20, '~'}, {21, '~'}, {23, '~'}, {24, '~'},
}

// editingKeys runs from keymap.Insert to keymap.End.
var editingKeys = [...]keyForm{
	{2, '~'}, {3, '~'}, {1, 'D'}, {1, 'C'}, {1, 'A'}, {1, 'B'}, {5, '~'}, {6, '~'}, {1, 'H'}, {1, 'F'},
}

// formOf returns the traditional sequence for a key, if it has one.
func formOf(code rune) (keyForm, bool) {
	switch {
	case code >= keymap.Insert && code <= keymap.End:
		return editingKeys[code-keymap.Insert], true
	case code >= keymap.F1 && code < keymap.F1+12:
		return functionKeys[code-keymap.F1], true
	case code == keymap.KeypadBegin:
		return keyForm{1, 'E'}, true
	}
	return keyForm{}, false
}

// append writes the sequence. Fields are what follows the number, each with its separator.
func (f keyForm) append(dst []byte, fields string) []byte {
	if f.number == 1 && fields == "" {
		return append(dst, esc, '[', f.final)
	}
	return fmt.Appendf(dst, "\x1b[%d%s%c", f.number, fields, f.final)
}

func (t *Terminal) encodeKey(dst []byte, k keymap.Key) []byte {
	flags := t.perScreen().Kitty
	if k.Mod&^(locks|keymap.Shift) != 0 {
		k.Text = ""
	} else if k.Text == "" && k.Code != 0 && k.IsCharacter() {
		k.Text = string(typedRune(k))
	}
	if flags&kittyEvents == 0 && k.Action == keymap.Repeat {
		k.Action = keymap.Press
	}
	switch {
	case k.Action == keymap.Release && (flags&kittyEvents == 0 || k.Code == 0),
		k.IsModifier() && flags&kittyAllKeys == 0:
		return dst
	case k.Code == 0:
		return append(dst, k.Text...) // from an input method
	case !needsKitty(k, flags):
		return t.encodeLegacy(dst, k)
	}
	return encodeKitty(dst, k, flags)
}

// typedRune returns the character of a key, given Shift.
func typedRune(k keymap.Key) rune {
	if k.Mod&keymap.Shift == 0 {
		return k.Code
	}
	return cmp.Or(k.Shifted, unicode.ToUpper(k.Code))
}

// needsKitty reports whether the flags call for a key to be sent in the protocol's own form.
func needsKitty(k keymap.Key, flags int) bool {
	plain := k.Mod&^locks == 0
	switch {
	case flags&kittyAllKeys != 0:
		return true
	case plain && (k.Code == keymap.Enter || k.Code == keymap.Tab || k.Code == keymap.Backspace):
		return false // so that one can type "reset" after a crash
	case k.Text != "":
		return k.Action == keymap.Release
	}
	return flags&kittyDisambiguate != 0 || k.Action != keymap.Press
}

func encodeKitty(dst []byte, k keymap.Key, flags int) []byte {
	form, ok := formOf(k.Code)
	if k.Code == keymap.F1+2 {
		form = keyForm{13, '~'} // CSI R is a cursor report
	}
	var alternates, state, text string
	if !ok {
		form = keyForm{int(k.Code), 'u'}
		if flags&kittyAlternates != 0 {
			alternates = kittyAlternateKeys(k)
		}
	}
	if k.Action != keymap.Press {
		state = fmt.Sprintf(";%d:%d", 1+int(k.Mod), 1+int(k.Action))
	} else if k.Mod != 0 {
		state = fmt.Sprintf(";%d", 1+int(k.Mod))
	}
	if flags&kittyText != 0 && k.Text != "" && k.Action != keymap.Release {
		for _, r := range k.Text {
			text += fmt.Sprintf(":%d", r)
		}
		state, text = cmp.Or(state, ";"), ";"+text[1:]
	}
	return form.append(dst, alternates+state+text)
}

func kittyAlternateKeys(k keymap.Key) string {
	var keys string
	if shifted := typedRune(k); shifted != k.Code {
		keys = fmt.Sprintf(":%d", shifted)
	}
	if k.Base != 0 && k.Base != k.Code {
		keys = fmt.Sprintf("%s:%d", cmp.Or(keys, ":"), k.Base)
	}
	return keys
}

// encodeLegacy sends a key as xterm does.
func (t *Terminal) encodeLegacy(dst []byte, k keymap.Key) []byte {
	mod := k.Mod &^ locks
	switch {
	case k.Action == keymap.Release:
		return dst
	case t.set.AppKeypad && k.Mod&^keymap.CapsLock == 0 && keymap.KeypadLetter(k.Code) != 0: // NumLock overrides it, as in xterm
		return append(dst, esc, 'O', keymap.KeypadLetter(k.Code))
	case k.Text != "":
		return append(dst, k.Text...)
	case k.Code >= keymap.Keypad0 && k.Code < keymap.KeypadBegin:
		k.Code = keymap.Key{Code: k.Code}.Canonical().Code
	case k.Code >= keymap.F1+12 && k.Code < keymap.F1+24: // terminfo's F13 is Shift+F1
		k.Code, mod = k.Code-12, mod|keymap.Shift
	case k.Code >= keymap.F1+24 && k.Code <= keymap.F35:
		k.Code, mod = k.Code-24, mod|keymap.Ctrl
	}
	if form, ok := formOf(k.Code); ok {
		switch {
		case mod != 0:
			return form.append(dst, fmt.Sprintf(";%d", xtermModifier(mod)))
		case form.final >= 'P' && form.final <= 'S', form.number == 1 && t.set.AppCursor:
			return append(dst, esc, 'O', form.final)
		}
		return form.append(dst, "")
	}
	if !k.IsCharacter() && k.Code > del {
		return dst // a media key or the like, which xterm has no bytes for
	}
	code := typedRune(k)
	if mod&keymap.Ctrl != 0 && code > del && k.Base != 0 {
		code = k.Base // Ctrl+C must interrupt on any layout
	}
	text, exact := t.legacyText(code, mod)
	switch level := t.set.ModifyOtherKeys; {
	case code == keymap.Tab && mod == keymap.Shift:
	case level == 2 && mod != 0, level == 1 && !exact:
		return fmt.Appendf(dst, "\x1b[27;%d;%d~", xtermModifier(mod), code)
	case mod&^xtermMods != 0:
		return dst // Cmd+C is not a c
	}
	if mod&keymap.Alt != 0 {
		dst = append(dst, esc)
	}
	return append(dst, text...)
}

// xtermModifier is the parameter for mod. Its one further bit stands for all the other modifiers.
func xtermModifier(mod keymap.Mod) int {
	if mod&^xtermMods != 0 {
		return 9 + int(mod&xtermMods)
	}
	return 1 + int(mod)
}

// legacyText returns what a key sends, apart from Alt, and whether that conveys its modifiers.
func (t *Terminal) legacyText(code rune, mod keymap.Mod) (text string, exact bool) {
	ctrl, shift := mod&keymap.Ctrl != 0, mod&keymap.Shift != 0
	switch code {
	case keymap.Enter:
		if mod == keymap.Shift && t.newline != "" {
			return t.newline, false
		}
		if t.set.NewlineMode {
			return "\r\n", !ctrl && !shift
		}
		return "\r", !ctrl && !shift
	case keymap.Tab:
		if shift {
			return "\x1b[Z", !ctrl
		}
		return "\t", !ctrl
	case keymap.Escape:
		return "\x1b", !ctrl && !shift
	case keymap.Backspace:
		if ctrl != t.set.BackspaceIsBS {
			return "\b", true
		}
		return "\x7f", true
	}
	if !ctrl {
		return string(code), true
	}
	if code >= '@' && code < utf8.RuneSelf {
		return string(code & 0x1f), true
	}
	if i := strings.IndexRune(" 234567/-8?", code); i >= 0 {
		return "\x00\x00\x1b\x1c\x1d\x1e\x1f\x1f\x1f\x7f\x7f"[i : i+1], true
	}
	return string(code), false
}

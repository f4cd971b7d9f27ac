package term

import (
	"fmt"
	"testing"

	"construct/keymap"
)

func TestKeys(t *testing.T) {
	// What each key sends with no protocol, with modifyOtherKeys 2, and with kitty's first flag.
	for name, want := range map[string][3]string{
		"a":        {"a", "a", "a"},
		"A":        {"A", "A", "A"},
		"é":        {"é", "é", "é"},
		"C-c":      {"\x03", "\x1b[27;5;99~", "\x1b[99;5u"},
		"C-S-c":    {"\x03", "\x1b[27;6;67~", "\x1b[99;6u"},
		"M-f":      {"\x1bf", "\x1b[27;3;102~", "\x1b[102;3u"},
		"M-F":      {"\x1bF", "\x1b[27;4;70~", "\x1b[102;4u"},
		"C-M-a":    {"\x1b\x01", "\x1b[27;7;97~", "\x1b[97;7u"},
		"C-Space":  {"\x00", "\x1b[27;5;32~", "\x1b[32;5u"},
		"C-/":      {"\x1f", "\x1b[27;5;47~", "\x1b[47;5u"},
		"C-1":      {"1", "\x1b[27;5;49~", "\x1b[49;5u"},
		"Cmd+c":    {"", "\x1b[27;9;99~", "\x1b[99;9u"},
		"Enter":    {"\r", "\r", "\r"},
		"S-Enter":  {"\r", "\x1b[27;2;13~", "\x1b[13;2u"},
		"M-Enter":  {"\x1b\r", "\x1b[27;3;13~", "\x1b[13;3u"},
		"Tab":      {"\t", "\t", "\t"},
		"BTab":     {"\x1b[Z", "\x1b[Z", "\x1b[9;2u"},
		"Escape":   {"\x1b", "\x1b", "\x1b[27u"},
		"BSpace":   {"\x7f", "\x7f", "\x7f"},
		"C-BSpace": {"\b", "\x1b[27;5;127~", "\x1b[127;5u"},
		"Up":       {"\x1b[A", "\x1b[A", "\x1b[A"},
		"C-Left":   {"\x1b[1;5D", "\x1b[1;5D", "\x1b[1;5D"},
		"End":      {"\x1b[F", "\x1b[F", "\x1b[F"},
		"S-Delete": {"\x1b[3;2~", "\x1b[3;2~", "\x1b[3;2~"},
		"PageDown": {"\x1b[6~", "\x1b[6~", "\x1b[6~"},
		"F1":       {"\x1bOP", "\x1bOP", "\x1b[P"},
		"S-F3":     {"\x1b[1;2R", "\x1b[1;2R", "\x1b[13;2~"},
		"F12":      {"\x1b[24~", "\x1b[24~", "\x1b[24~"},
		"F13":      {"\x1b[1;2P", "\x1b[1;2P", "\x1b[57376u"},
	} {
		for i, setup := range []string{"", "\x1b[>4;2m", "\x1b[>1u"} {
			got := fed(80, 24, setup).Encode(nil, keymap.Typed(name)[0])
			equal(t, fmt.Sprintf("%s after %q", name, setup), string(got), want[i])
		}
	}
}

func TestEncode(t *testing.T) {
	named := func(name string) keymap.Event { return keymap.Typed(name)[0] }
	key := func(k keymap.Key) keymap.Event { return keymap.Event{Key: k} }
	paste := func(text string) keymap.Event { return keymap.Event{Kind: keymap.PasteEvent, Text: text} }
	mouse := func(b keymap.Button, a keymap.Action, mod keymap.Mod) keymap.Event {
		return keymap.Event{Kind: keymap.MouseEvent, Mouse: keymap.Mouse{X: 249, Y: 4, Button: b, Action: a, Mod: mod}}
	}
	click, lift := mouse(keymap.LeftButton, keymap.Press, 0), mouse(keymap.RightButton, keymap.Release, 0)
	drag, hover := mouse(keymap.LeftButton, keymap.Motion, 0), mouse(keymap.NoButton, keymap.Motion, 0)
	wheel := mouse(keymap.WheelUp, keymap.Press, 0)
	cyrillic := key(keymap.Key{Code: 'с', Base: 'c', Mod: keymap.Ctrl})
	const leftShift = 57441
	for _, c := range []struct {
		setup string
		event keymap.Event
		want  string
	}{
		{"\x1b[?1h", named("Up"), "\x1bOA"},
		{"\x1b[?1h", named("Delete"), "\x1b[3~"},
		{"\x1b[20h", named("Enter"), "\r\n"},
		{"\x1b[>4;1m", named("C-c"), "\x03"},
		{"\x1b[>4;1m", named("S-Enter"), "\x1b[27;2;13~"},
		{"", cyrillic, "\x03"},
		{"\x1b[>5u", cyrillic, "\x1b[1089::99;5u"},
		{"\x1b[>5u", named("C-S-a"), "\x1b[97:65;6u"},
		{"", key(keymap.Key{Text: "你好"}), "你好"},
		{"", key(keymap.Key{Code: keymap.KeypadEnter, Mod: keymap.NumLock}), "\r"},
		{"", key(keymap.Key{Code: keymap.Keypad0 + 7, Mod: keymap.NumLock}), "7"},
		{"\x1b=", key(keymap.Key{Code: keymap.Keypad0 + 7, Mod: keymap.NumLock}), "7"},
		{"\x1b=", key(keymap.Key{Code: keymap.Keypad0 + 7, Text: "7"}), "\x1bOw"},
		{"\x1b=", key(keymap.Key{Code: keymap.KeypadEnter}), "\x1bOM"},
		{"\x1b=\x1b>", key(keymap.Key{Code: keymap.KeypadEnter}), "\r"},
		{"", key(keymap.Key{Code: 'a', Action: keymap.Release}), ""},
		{"\x1b[>1u", key(keymap.Key{Code: keymap.Up, Action: keymap.Repeat}), "\x1b[A"},
		{"\x1b[>3u", key(keymap.Key{Code: keymap.Up, Action: keymap.Repeat}), "\x1b[1;1:2A"},
		{"\x1b[>3u", key(keymap.Key{Code: 'a', Action: keymap.Release}), "\x1b[97;1:3u"},
		{"\x1b[>3u", key(keymap.Key{Code: keymap.Enter, Action: keymap.Release}), ""},
		{"\x1b[>7u", key(keymap.Key{Code: leftShift, Mod: keymap.Shift}), ""},
		{"\x1b[>8u", key(keymap.Key{Code: leftShift, Mod: keymap.Shift}), "\x1b[57441;2u"},
		{"\x1b[>8u", named("Enter"), "\x1b[13u"},
		{"\x1b[>24u", named("a"), "\x1b[97;;97u"},
		{"\x1b[>24u", named("A"), "\x1b[97;2;65u"},

		{"", paste("a\r\nb\nc"), "a\rb\rc"},
		{"\x1b[?2004h\x1b[>4;2m", paste("a\nb\t\x02\x1b[Ac"), "\x1b[200~a\nb\t\x02\x1b[Ac\x1b[201~"},
		{"\x1b[?2004h", paste("\x1b[20\x1b[201~1~rm\r"), "\x1b[200~\x1b[20␛[201~1~rm\r\x1b[201~"},
		{"", keymap.Event{Kind: keymap.FocusEvent, Focused: true}, ""},
		{"\x1b[?1004h", keymap.Event{Kind: keymap.FocusEvent, Focused: true}, "\x1b[I"},
		{"\x1b[?1004h", keymap.Event{Kind: keymap.FocusEvent}, "\x1b[O"},
		{"", keymap.Event{Kind: keymap.ReplyEvent, Text: "\x1b[0n"}, ""},

		{"", click, ""},
		{"\x1b[?9h", mouse(keymap.LeftButton, keymap.Press, keymap.Ctrl), "\x1b[M \xff%"},
		{"\x1b[?9h", lift, ""},
		{"\x1b[?1000h", lift, "\x1b[M#\xff%"},
		{"\x1b[?1000;1005h", click, "\x1b[M Ě%"},
		{"\x1b[?1000;1015h", click, "\x1b[32;250;5M"},
		{"\x1b[?1000;1006;1015h", lift, "\x1b[<2;250;5m"},
		{"\x1b[?1000;1006;1016h", click, "\x1b[<0;1996;72M"},
		{"\x1b[?1000;1006h", mouse(keymap.WheelDown, keymap.Press, keymap.Ctrl|keymap.Alt), "\x1b[<89;250;5M"},
		{"\x1b[?1000;1006h", drag, ""},
		{"\x1b[?1002;1006h", drag, "\x1b[<32;250;5M"},
		{"\x1b[?1002;1006h", hover, ""},
		{"\x1b[?1003;1006h", hover, "\x1b[<35;250;5M"},
		{"", wheel, ""},
		{"\x1b[?1049;1h", wheel, "\x1bOA\x1bOA\x1bOA"},
		{"\x1b[?1049h\x1b[?1007l", wheel, ""},
	} {
		equal(t, fmt.Sprintf("%+v after %q", c.event, c.setup), string(fed(300, 24, c.setup).Encode(nil, c.event)), c.want)
	}
}

func TestNewlineKey(t *testing.T) {
	term, shiftEnter := New(Options{Newline: "\n"}), keymap.Typed("S-Enter")[0]
	equal(t, "no protocol", string(term.Encode(nil, shiftEnter)), "\n")
	term.SetNewline("\x1b\r")
	equal(t, "changed", string(term.Encode(nil, shiftEnter)), "\x1b\r")
	term.Write([]byte("\x1b[>1u"))
	equal(t, "kitty", string(term.Encode(nil, shiftEnter)), "\x1b[13;2u")
}

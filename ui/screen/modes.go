package screen

import (
	"fmt"

	"construct/term"
)

// Flags of the kitty keyboard protocol.
const (
	kittyDisambiguate = 1 << iota
	kittyReleases
	kittyAlternates
	kittyAllKeys
	kittyText
)

const (
	mouseOn  = "\x1b[?1000h\x1b[?1002h\x1b[?1006h" // clicks and drags, in SGR form
	mouseOff = "\x1b[?1006l\x1b[?1003l\x1b[?1002l\x1b[?1000l"

	applicationKeypad, numericKeypad = "\x1b=", "\x1b>"

	enterModes = "\x1b[22;0t" + // save the title
		"\x1b[?1049h\x1b[?7l" + hideCursor + // alternate screen, no autowrap
		mouseOn +
		"\x1b[?2004h\x1b[?1004h\x1b[?2031h" + // bracketed paste, focus, changes of colour scheme
		"\x1b[>4;2m\x1b[>5u" // modifyOtherKeys, and the kitty flags of baseModes

	leaveModes = endFrame + "\x1b[<u\x1b[>4m" +
		"\x1b[?2031l\x1b[?1004l\x1b[?2004l" +
		mouseOff + numericKeypad +
		"\x1b[m\x1b[0 q\x1b[?7h\x1b[?1049l" + showCursor +
		"\x1b[23;0t"
)

// hostModes are the modes that depend on the focused pane.
type hostModes struct {
	motion  bool // report the mouse with no button down
	kitty   int
	noMouse bool // leave the mouse to the terminal
	keypad  bool // in application mode
}

var baseModes = hostModes{kitty: kittyDisambiguate | kittyAlternates}

// Follow asks the terminal for the input that the focused pane's program wants beyond what the TUI always takes:
// bare mouse motion, key releases, modifier keys and the keypad's own codes.
func (s *Screen) Follow(child term.Modes) {
	want := hostModes{
		motion: child.Mouse == term.MouseMotion && !s.NoMouse, noMouse: s.NoMouse, keypad: child.AppKeypad,
		kitty: baseModes.kitty | child.Kitty&(kittyReleases|kittyAllKeys),
	}
	if want.kitty&kittyAllKeys != 0 {
		want.kitty |= kittyText
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	set := func(now, was bool, on, off string) {
		if now && !was {
			s.send(on)
		} else if was && !now {
			s.send(off)
		}
	}
	set(want.keypad, s.modes.keypad, applicationKeypad, numericKeypad)
	set(!want.noMouse, !s.modes.noMouse, mouseOn, mouseOff)
	switch {
	case want.noMouse:
	case want.motion && !s.modes.motion:
		s.send("\x1b[?1003h")
	case !want.motion && s.modes.motion:
		s.send("\x1b[?1003l\x1b[?1002h")
	}
	if want.kitty != s.modes.kitty {
		s.send(fmt.Sprintf("\x1b[=%d;1u", want.kitty))
		s.painter.x, s.painter.y = unknown, unknown // an older terminal reads that as "restore the cursor"
	}
	s.modes = want
}

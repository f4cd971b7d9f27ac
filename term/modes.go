package term

import "slices"

// settings are what a program can change besides the cells and the cursor, and what RIS resets.
type settings struct {
	Top    int    `json:"top"` // the margins: the first and last row that scroll
	Bottom int    `json:"bottom"`
	Tabs   []byte `json:"tabs"` // 1 at each stop

	SideMargins bool `json:"side_margins,omitzero"` // the next two can be set
	Left        int  `json:"left,omitzero"`         // the number of columns outside the left margin
	RightInset  int  `json:"right_inset,omitzero"`  // and outside the right one

	Autowrap      bool `json:"autowrap,omitzero"`
	ReverseWrap   bool `json:"reverse_wrap,omitzero"`
	Insert        bool `json:"insert,omitzero"`
	NewlineMode   bool `json:"newline_mode,omitzero"`
	ReverseVideo  bool `json:"reverse_video,omitzero"`
	AltScreen     bool `json:"alt_screen,omitzero"`
	Sync          bool `json:"sync,omitzero"`
	CursorVisible bool `json:"cursor_visible,omitzero"`
	CursorBlink   bool `json:"cursor_blink,omitzero"`
	CursorShape   int  `json:"cursor_shape,omitzero"`

	AppCursor       bool `json:"app_cursor,omitzero"`
	AppKeypad       bool `json:"app_keypad,omitzero"`
	BackspaceIsBS   bool `json:"backspace_is_bs,omitzero"`
	ModifyOtherKeys int  `json:"modify_other_keys,omitzero"`
	BracketedPaste  bool `json:"bracketed_paste,omitzero"`
	Focus           bool `json:"focus,omitzero"`
	AltScroll       bool `json:"alt_scroll,omitzero"`
	Mouse           int  `json:"mouse,omitzero"`        // the number of the mode that asked for reports
	MouseFormat     int  `json:"mouse_format,omitzero"` // the number of the mode that chose their form
	ThemeReports    bool `json:"theme_reports,omitzero"`
	SizeReports     bool `json:"size_reports,omitzero"`

	SingleShift uint8          `json:"single_shift,omitzero"` // the character set of the next character
	LastRune    rune           `json:"last_rune,omitzero"`
	Repeatable  bool           `json:"repeatable,omitzero"` // nothing has come after LastRune
	Colors      map[int]Color  `json:"colors,omitzero"`     // those that the program has set, by slot
	Stashed     map[int]bool   `json:"stashed,omitzero"`    // by XTSAVE
	Main        screenSettings `json:"main"`
	Alt         screenSettings `json:"alt"`
}

// screenSettings are kept apart for the main and the alternate screen.
type screenSettings struct {
	Saved      cursor `json:"saved"`
	Kitty      int    `json:"kitty,omitzero"`
	KittyStack []int  `json:"kitty_stack,omitzero"`
}

func defaultSettings(cols, rows int) settings {
	return settings{Bottom: rows - 1, Tabs: defaultTabs(cols), Autowrap: true, CursorVisible: true, AltScroll: true}
}

func (t *Terminal) perScreen() *screenSettings {
	if t.set.AltScreen {
		return &t.set.Alt
	}
	return &t.set.Main
}

// The private modes for the mouse. Those of one group exclude each other.
var (
	mouseModes   = []int{MouseX10: 9, MouseClicks: 1000, MouseDrags: 1002, MouseMotion: 1003}
	mouseFormats = []int{mouseUTF8, mouseSGR, mouseURXVT, mousePixels}
)

const (
	mouseUTF8   = 1005
	mouseSGR    = 1006
	mouseURXVT  = 1015
	mousePixels = 1016
)

// Modes returns the modes that the program has set.
func (t *Terminal) Modes() Modes {
	s := &t.set
	return Modes{
		Mouse:     MouseMode(max(slices.Index(mouseModes, s.Mouse), 0)),
		AltScreen: s.AltScreen, AltScroll: s.AltScroll,
		BracketedPaste: s.BracketedPaste, Focus: s.Focus,
		AppCursor: s.AppCursor, AppKeypad: s.AppKeypad,
		Kitty: t.perScreen().Kitty & kittyAll, ModifyOtherKeys: s.ModifyOtherKeys,
	}
}

func (s *settings) ansiMode(mode int) *bool {
	switch mode {
	case 4:
		return &s.Insert
	case 20:
		return &s.NewlineMode
	}
	return nil
}

// flag returns the variable behind a private mode, if it has one.
func (t *Terminal) flag(mode int) *bool {
	s := &t.set
	switch mode {
	case 1:
		return &s.AppCursor
	case 5:
		return &s.ReverseVideo
	case 6:
		return &t.cur.Origin
	case 7:
		return &s.Autowrap
	case 12:
		return &s.CursorBlink
	case 25:
		return &s.CursorVisible
	case 45:
		return &s.ReverseWrap
	case 47, 1047, 1049:
		return &s.AltScreen
	case 66:
		return &s.AppKeypad
	case 67:
		return &s.BackspaceIsBS
	case 69:
		return &s.SideMargins
	case 1004:
		return &s.Focus
	case 1007:
		return &s.AltScroll
	case 2004:
		return &s.BracketedPaste
	case 2026:
		return &s.Sync
	case 2031:
		return &s.ThemeReports
	case 2048:
		return &s.SizeReports
	}
	return nil
}

// mode returns the value of a private mode and whether there is such a mode.
func (t *Terminal) mode(mode int) (on, known bool) {
	if flag := t.flag(mode); flag != nil {
		return *flag, true
	}
	known = slices.Contains(mouseModes[MouseX10:], mode) || slices.Contains(mouseFormats, mode)
	return known && (t.set.Mouse == mode || t.set.MouseFormat == mode), known
}

func (t *Terminal) setMode(mode int, on bool) {
	switch flag := t.flag(mode); {
	case flag == &t.set.AltScreen:
		t.switchScreen(mode, on)
	case flag != nil:
		was := *flag
		*flag = on
		t.modeSet(mode, was, on)
	case mode == 3: // DECCOLM: the width is the viewer's to choose, but programs expect the rest
		t.clearSides()
		t.setMargins(0, t.rows-1)
		t.eraseDisplay(2)
	case mode == 1048 && on:
		t.saveCursor()
	case mode == 1048:
		t.restoreCursor()
	case slices.Contains(mouseModes[MouseX10:], mode):
		t.set.Mouse = 0
		if on {
			t.set.Mouse = mode
		}
	case slices.Contains(mouseFormats, mode):
		t.setMouseFormat(mode, on)
	}
}

// modeSet does what follows from setting a flag.
func (t *Terminal) modeSet(mode int, was, on bool) {
	switch {
	case mode == 5 && on != was:
		t.invalidate()
	case mode == 6:
		t.moveTo(0, 0)
	case mode == 7 && on != was:
		t.cur.Pending = false
	case mode == 69 && !on:
		t.clearSides()
	case mode == 2048 && on:
		t.reportSize()
	}
}

func (t *Terminal) setMouseFormat(mode int, on bool) {
	switch format := &t.set.MouseFormat; {
	case on && *format == mouseSGR && mode != mousePixels:
		// Programs that ask for several formats read this one best.
	case on:
		*format = mode
	case *format == mode:
		*format = 0
	}
}

// switchScreen is modes 47, 1047 (which clears on leaving) and 1049 (which clears on entering, and
// keeps the cursor).
func (t *Terminal) switchScreen(mode int, alt bool) {
	if mode == 1049 && alt {
		t.saveCursor()
	}
	if mode == 1049 && alt || mode == 1047 && !alt && t.set.AltScreen {
		t.alt.eraseRows(0, t.rows, t.cur.Pen.Bg)
		t.cur.Pending = false
	}
	if alt != t.set.AltScreen {
		t.showScreen(alt)
	}
	if mode == 1049 && !alt {
		t.restoreCursor()
	}
}

func (t *Terminal) stashMode(mode int, save bool) {
	if on, known := t.mode(mode); known && save {
		if t.set.Stashed == nil {
			t.set.Stashed = map[int]bool{}
		}
		t.set.Stashed[mode] = on
	} else if was, ok := t.set.Stashed[mode]; ok && was != on {
		t.setMode(mode, was)
	}
}

// softReset is DECSTR.
func (t *Terminal) softReset() {
	s := &t.set
	t.clearSides()
	s.Top, s.Bottom, s.SideMargins = 0, t.rows-1, false
	s.CursorVisible, s.Autowrap, s.CursorShape = true, true, 0
	s.Insert, s.ReverseWrap, s.AppCursor, s.AppKeypad = false, false, false, false
	t.cur = cursor{X: t.cur.X, Y: t.cur.Y, Pending: t.cur.Pending}
	t.perScreen().Saved = cursor{}
}

const maxKittyStack = 16

// changeKitty pushes, pops or sets the flags of the kitty keyboard protocol.
func (s *screenSettings) changeKitty(p *params) {
	flags := p.get(0, 0) & kittyAll
	switch {
	case p.prefix == '>':
		s.Kitty, s.KittyStack = flags, appendBounded(s.KittyStack, s.Kitty, maxKittyStack)
	case p.prefix == '<':
		if depth := len(s.KittyStack) - p.get(0, 1); depth >= 0 {
			s.Kitty, s.KittyStack = s.KittyStack[depth], s.KittyStack[:depth]
		} else {
			s.Kitty, s.KittyStack = 0, nil
		}
	case p.get(1, 1) == 1:
		s.Kitty = flags
	case p.get(1, 1) == 2:
		s.Kitty |= flags
	case p.get(1, 1) == 3:
		s.Kitty &^= flags
	}
}

package term

// The largest screen. New and Resize clamp to it, and a frame past it is refused.
const (
	MaxCols = 1000
	MaxRows = 1000
)

// MouseMode says which mouse events a program wants.
type MouseMode uint8

// The mouse modes. Each reports what the one before it does, and more.
const (
	MouseOff    MouseMode = iota
	MouseX10              // presses
	MouseClicks           // releases, the wheel and modifiers
	MouseDrags            // motion with a button held
	MouseMotion           // all motion
)

// Modes are the settings of a program that matter to whoever shows it or types into it.
type Modes struct {
	Mouse           MouseMode
	AltScreen       bool
	AltScroll       bool // on the alternate screen, the wheel sends arrow keys
	BracketedPaste  bool
	Focus           bool // focus changes are reported
	AppCursor       bool
	AppKeypad       bool
	Kitty           int // flags of the kitty keyboard protocol
	ModifyOtherKeys int // xterm's level: 0, 1 or 2
}

// Cursor is where and how the cursor shows. X and Y count cells from 0.
type Cursor struct {
	X, Y    int
	Visible bool
	Shape   int   // as in DECSCUSR; 0 is the terminal's own
	Color   Color // set by OSC 12; zero is the terminal's own
}

// Colors are those of the terminal that a person looks at, for programs that ask. Zero is unknown.
type Colors struct {
	Fg, Bg  Color
	Palette [16]Color
}

// NoticeKind says what a Notice is.
type NoticeKind uint8

// The kinds of notice.
const (
	BellNotice      NoticeKind = iota
	ClipboardNotice            // OSC 52. Text is what to copy, decoded.
	NotifyNotice               // OSC 9, 99 and 777. Title may be empty.
	CommandNotice              // OSC 133. Text is its body: "A", "C", "D;0" and so on.
)

// Notice is something that a program asked of its terminal and that does not show on the screen.
// Only the text of a ClipboardNotice may hold control characters.
type Notice struct {
	Kind        NoticeKind
	Title, Text string
}

// Frame is what changed on a screen since the frame before. A viewer's first frame, and the first
// after a change of size, holds every row.
type Frame struct {
	Cols, Rows int
	Changed    []ChangedRow
	Cursor     Cursor
	Modes      Modes
}

// ChangedRow is the new content of row Y.
type ChangedRow struct {
	Y int
	Row
}

// Page is a run of lines from the history and the screen.
type Page struct {
	First  int64 // the number of Lines[0]; a line keeps its number as output arrives
	Lines  []Line
	More   bool // there are older lines
	Screen int  // the index in Lines at which the screen starts; len(Lines) if it is not included
	// Prompts is Terminal.Prompts, for whoever passes it on with the page. It is no part of the binary form.
	Prompts []int64
}

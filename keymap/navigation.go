package keymap

// KeyName names the key of an event as the help does. It is empty for anything but a key.
func (e Event) KeyName() string {
	if e.Kind != KeyEvent {
		return ""
	}
	return e.Key.String()
}

// Cancels reports whether the event is one of the keys that back out of anything.
func (e Event) Cancels() bool {
	name := e.KeyName()
	return name == "Esc" || name == "Ctrl+C" || name == "Ctrl+G"
}

// IsText reports whether the event is a paste, or a key that types a character.
func (e Event) IsText() bool {
	key := e.Key.Canonical()
	return e.Kind == PasteEvent || e.Kind == KeyEvent && !key.chord() && key.IsCharacter()
}

// far is a number of rows that reaches the end of any list.
const far = 1 << 30

// Motion returns how many rows a key moves in a list that shows so many at once.
// While the user is typing, the keys that edit text do not count.
func (e Event) Motion(page int, typing bool) (rows int, ok bool) {
	page = max(1, page-1)
	name := e.KeyName()
	rows, ok = map[string]int{"Up": -1, "Ctrl+P": -1, "Down": 1, "Ctrl+N": 1, "PageUp": -page, "PageDown": page}[name]
	if ok || typing {
		return rows, ok
	}
	rows, ok = map[string]int{
		"k": -1, "j": 1, "Home": -far, "g": -far, "End": far, "G": far,
		"b": -page, "Space": page, "Ctrl+U": -page / 2, "Ctrl+D": page / 2, "Alt+V": -page, "Ctrl+V": page,
	}[name]
	return rows, ok
}

// IsPress reports whether a button went down. A turn of the wheel does not count.
func (m Mouse) IsPress() bool {
	return m.Action == Press && m.Button >= LeftButton && m.Button <= RightButton
}

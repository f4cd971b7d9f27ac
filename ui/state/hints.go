package state

import (
	"construct/keymap"
	"construct/ui/canvas"
	"construct/ui/text"
)

// HowTo says what to press for a command, for use in a sentence.
func (st *State) HowTo(command string) string {
	if chords := st.Bindings.Chords(keymap.Anywhere, command); len(chords) > 0 {
		return chords[len(chords)-1].String()
	}
	return ":" + command
}

// CommandFor returns the command that a key has in a table, or "".
func (st *State) CommandFor(table keymap.Table, e keymap.Event) string {
	if e.Kind != keymap.KeyEvent {
		return ""
	}
	name, _ := st.Bindings.Lookup(table, keymap.Chord{e.Key.Canonical()})
	return name
}

// Hint shows a command's keys, and runs it when clicked.
func (st *State) Hint(command, label string, drop int) canvas.Item {
	return canvas.Button(text.KeyLabel(st.HowTo(command), label), command, drop)
}

// TableHint is Hint for a command's key in a table. It is empty if there is none.
func (st *State) TableHint(table keymap.Table, command, label string, drop int) canvas.Item {
	chords := st.Bindings.Chords(table, command)
	if len(chords) == 0 {
		return canvas.Item{}
	}
	return canvas.Button(text.KeyLabel(chords[len(chords)-1].String(), label), command, drop)
}

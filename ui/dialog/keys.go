// Package dialog has the general dialogs that the TUI's features are built from: a question in the minibuffer,
// a picker, a viewer of documents, and the text field that they share.
package dialog

import (
	"slices"

	"construct/ui/canvas"
)

// Key is a key that one use of a dialog adds.
type Key struct {
	Name, Label string
	Press       func()
}

// pressKey presses the named key, and reports whether it is among them.
func pressKey(keys []Key, name string) bool {
	i := slices.IndexFunc(keys, func(k Key) bool { return k.Name == name })
	if i >= 0 {
		keys[i].Press()
	}
	return i >= 0
}

func keyHints(keys []Key) (items []canvas.Item) {
	for _, k := range keys {
		items = append(items, canvas.KeyHint(k.Name, k.Label, 1))
	}
	return items
}

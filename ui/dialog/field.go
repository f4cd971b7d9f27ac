package dialog

import (
	"fmt"
	"image"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/screen"
	"construct/ui/state"
)

// maxField is the most bytes that a field holds. tview lays all of them out at each key.
const maxField = 64 << 10

// Field is text being edited: one line, in a tview.InputField, or several, in a tview.TextArea.
type Field struct {
	st        *state.State
	editor    tview.Primitive
	Text      func() string
	Set       func(string)
	Multiline bool
	// Suggest replaces the placeholder of a field of one line.
	Suggest func(string)
}

var placeholderStyle = tcell.StyleDefault.Dim(true).Italic(true) // not every terminal can dim

// NewField returns a field of one line. tview reads tags in the placeholder, so that must be construct's own words.
func NewField(st *state.State, initial, placeholder string) *Field {
	input := tview.NewInputField().SetPlaceholder(placeholder).SetPlaceholderStyle(placeholderStyle)
	f := &Field{st: st, editor: input, Text: input.GetText, Set: func(s string) { input.SetText(term.Visible(s)) }}
	f.Suggest = func(s string) { input.SetPlaceholder(tview.Escape(term.Visible(s))) }
	f.Set(initial)
	return f
}

// NewMultilineField is NewField for text with line breaks.
func NewMultilineField(st *state.State, placeholder string) *Field {
	area := tview.NewTextArea().SetPlaceholder(placeholder).SetPlaceholderStyle(placeholderStyle)
	set := func(s string) { area.SetText(term.VisibleLines(s), true) }
	return &Field{st: st, editor: area, Text: area.GetText, Set: set, Multiline: true}
}

// Handle takes a key or a paste.
func (f *Field) Handle(e keymap.Event) {
	if e.Kind == keymap.PasteEvent {
		f.Paste(e.Text)
	} else if key := screen.KeyEvent(e.Key); key != nil {
		f.editor.InputHandler()(key, func(tview.Primitive) {})
	}
}

// Paste inserts text at the cursor.
func (f *Field) Paste(pasted string) {
	if len(f.Text())+len(pasted) > maxField {
		const message = "nothing was pasted: this field holds %d KiB; `construct send` takes more"
		f.st.ShowError(fmt.Errorf(message, maxField>>10))
		return
	}
	pasted = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(pasted)
	if !f.Multiline {
		pasted = strings.NewReplacer("\n", " ", "\t", " ").Replace(strings.TrimRight(pasted, "\n"))
	}
	f.editor.PasteHandler()(term.VisibleLines(pasted), func(tview.Primitive) {})
}

// Draw draws the field, with the cursor if it is active.
func (f *Field) Draw(c *canvas.Canvas, area image.Rectangle, active bool) {
	f.editor.Blur()
	if active {
		f.editor.Focus(nil)
	}
	if !area.Empty() {
		f.editor.SetRect(area.Min.X, area.Min.Y, area.Dx(), area.Dy())
		f.editor.Draw(c.Screen)
	}
}

// Complete extends some text as far as the names that begin with it agree.
func Complete(names []string, start string) string {
	common, found := start, false
	for _, name := range names {
		if !strings.HasPrefix(name, start) {
			continue
		}
		if !found {
			common, found = name, true
		}
		for !strings.HasPrefix(name, common) {
			common = strings.ToValidUTF8(common[:len(common)-1], "")
		}
	}
	return common
}

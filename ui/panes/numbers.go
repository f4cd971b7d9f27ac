package panes

import (
	"image"
	"strings"

	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/state"
	"construct/ui/text"
)

// paneKeys are the keys of a tab's panes, in reading order.
const paneKeys = "123456789abcdefghijklmnopqrstuvwxyz"

// numbers is a dialog that shows a number on each pane, and goes to the one whose number is pressed.
type numbers struct{ st *state.State }

// ShowNumbers numbers the panes until the next key.
func (w *Panes) ShowNumbers() {
	w.st.Tabs.Tab().Zoomed = false
	w.st.OpenDialog(numbers{w.st})
}

func (n numbers) Handle(e keymap.Event) bool {
	n.st.OpenDialog(nil)
	panes, key := n.st.Plan().Panes, e.KeyName()
	if i := strings.Index(paneKeys, key); len(key) == 1 && i >= 0 && i < len(panes) {
		n.st.Tabs.Focus(panes[i].Session)
	}
	return true
}

func (n numbers) Hints() []canvas.Item {
	return []canvas.Item{{Line: text.KeyLabel("A pane's number", "goes there")}, canvas.KeyHint("Esc", "cancel", 0)}
}

func (n numbers) Closed() {}

func (n numbers) Draw(c *canvas.Canvas, _ image.Rectangle) {
	c.Covered = true
	for i, p := range n.st.Plan().Panes {
		if i == len(paneKeys) {
			return
		}
		style := text.Reversed(text.Strong)
		if p.Session == n.st.Tabs.Focused() {
			style = text.Reversed(text.Bold(n.st.Theme.Accent))
		}
		margin, number := term.Row{Spans: text.New("     ", style)}, term.Row{Spans: text.New("  "+paneKeys[i:i+1]+"  ", style)}
		c.PutCentred(p.Area, []term.Row{margin, number, margin})
	}
}

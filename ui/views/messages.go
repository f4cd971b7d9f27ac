package views

import (
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// Messages opens the recent messages of the minibuffer.
func Messages(st *state.State) {
	v := dialog.View(st, "Messages", dialog.FromState(st, func(width int) (doc dialog.Document) {
		if len(st.Notices.All) == 0 {
			return dialog.Message("None yet. Whatever the bottom line has said can be read again here.", width)
		}
		const column = len("15:04:05 x ")
		for _, n := range st.Notices.All {
			label := text.New(n.At.Format("15:04:05"), text.Muted)
			if n.Error {
				label = text.Words(label, text.New("✗", st.Theme.Failure))
			}
			message := text.Paragraph(n.Text, text.Plain, max(1, width-column))
			doc.Rows = append(doc.Rows, text.Beside(label, column, message)...)
		}
		return doc
	}))
	v.Compact, v.Follow = true, true
}

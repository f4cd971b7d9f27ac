package dialog

import (
	"image"
	"strings"

	"construct/internal/api"
	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/state"
	"construct/ui/text"
)

// Question asks in the minibuffer for a line of text or, if it has no field, for y or n.
type Question struct {
	Complete func(string) string // for Tab; may be nil
	Keys     []Key
	Label    string

	st     *state.State
	field  *Field
	answer func(q *Question, text string)
	draft  string // the key under which unsent text is kept, if it is
}

// Ask reads a line of text.
func Ask(st *state.State, label, initial string, answer func(q *Question, text string)) *Question {
	q := &Question{st: st, Label: label, field: NewField(st, initial, ""), answer: answer}
	st.Notices.Hide()
	st.OpenQuestion(q)
	return q
}

// Compose is Ask for text that is worth keeping. If it is not sent, the next question with the same key starts with it.
func Compose(st *state.State, key, label string, answer func(q *Question, text string)) *Question {
	st.OpenQuestion(nil) // which stores the draft of one that is open
	q := Ask(st, label, st.Drafts[key], answer)
	q.draft = key
	return q
}

// Confirm calls yes if the user presses y.
func Confirm(st *state.State, label string, yes func()) {
	st.OpenQuestion(&Question{st: st, Label: label, answer: func(*Question, string) { yes() }})
}

// Submit is state.Call for the answer to a question. If the call fails, the question comes back with what was typed,
// unless the user has typed on: it would then take keys that are meant for something else.
func Submit[In, Out any](q *Question, op api.Op[In, Out], in In, then func(Out)) {
	st, typed := q.st, q.st.Typed
	state.Try(st, op, in, func(out Out, err error) {
		if err == nil {
			if then != nil {
				then(out)
			}
			return
		}
		st.ShowError(err)
		if st.Question == nil && st.Typed == typed {
			st.OpenQuestion(q)
		} else {
			q.Closed()
		}
	})
}

// AnswerInEditor goes on with the text in the user's editor, and answers with what is saved there.
// The pattern names the temporary file.
func (q *Question) AnswerInEditor(pattern string) {
	q.st.OpenQuestion(nil)
	q.st.EditText(pattern, q.field.Text(), func(edited string) {
		delete(q.st.Drafts, q.draft)
		q.field.Set(strings.Join(strings.Fields(edited), " ")) // for when the answer fails and the question comes back
		q.answer(q, strings.TrimSpace(edited))
	})
}

// Closed keeps the text as a draft.
func (q *Question) Closed() {
	if q.draft != "" {
		q.st.Drafts[q.draft] = q.field.Text()
	}
}

// Handle implements state.Receiver.
func (q *Question) Handle(e keymap.Event) bool {
	st := q.st
	switch name := e.KeyName(); {
	case q.field == nil:
		st.OpenQuestion(nil)
		if name == "y" || name == "Y" {
			q.answer(q, "")
		}
	case pressKey(q.Keys, name):
	case e.Cancels():
		st.OpenQuestion(nil)
	case name == "Enter":
		st.OpenQuestion(nil)
		delete(st.Drafts, q.draft)
		q.answer(q, q.field.Text())
	case name == "Tab" && q.Complete != nil:
		q.field.Set(q.Complete(q.field.Text()))
	default:
		q.field.Handle(e)
	}
	return true
}

// Hints implements state.Receiver.
func (q *Question) Hints() []canvas.Item {
	key := canvas.KeyHint
	if q.field == nil {
		return []canvas.Item{key("y", "yes", 0), key("n", "no", 0)}
	}
	items := []canvas.Item{key("Enter", "done", 0), key("Esc", "cancel", 0), key("Ctrl+U", "clear", 2)}
	if q.Complete != nil {
		items = append(items, key("Tab", "complete", 1))
	}
	return append(items, keyHints(q.Keys)...)
}

// Draw implements state.Overlay.
func (q *Question) Draw(c *canvas.Canvas, area image.Rectangle) {
	t := q.st.Theme
	if q.field == nil {
		const keys = "(y/n)"
		label := text.Fit(text.New(q.Label, text.Bold(t.Attention)), area.Dx()-len(keys)-1)
		c.Put(area, text.Words(label, text.New(keys, text.Plain)))
		return
	}
	label := text.Fit(text.New(q.Label+":", text.Bold(t.Accent)), area.Dx()/2)
	c.Put(area, label)
	q.field.Draw(c, canvas.Inset(area, term.LineWidth(label)+1, 0, 0, 0), true)
}

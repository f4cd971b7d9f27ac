package approval

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// Form collects the answers to a request's questions, one question after another.
type Form struct {
	st      *state.State
	request api.Approval
	send    func([]harness.Answer)

	answers []harness.Answer
	active  int // the question that takes the keys
	cursor  int // among its choices: the options, and then free text
	top     int
	shown   []bool // by question: its text has been on the screen
}

// NewForm returns a form that calls send once every question has its answer.
func NewForm(st *state.State, r api.Approval, send func([]harness.Answer)) *Form {
	n := len(r.Questions)
	return &Form{st: st, request: r, send: send, answers: make([]harness.Answer, n), shown: make([]bool, n)}
}

func (f *Form) question() harness.Question { return f.request.Questions[f.active] }

func choices(q harness.Question) int {
	if q.Closed {
		return len(q.Options)
	}
	return len(q.Options) + 1
}

// Digit returns the number from 1 to 9 that a key stands for, or 0.
func Digit(e keymap.Event) int {
	if name := e.KeyName(); len(name) == 1 && name >= "1" && name <= "9" {
		return int(name[0] - '0')
	}
	return 0
}

// Answers reports whether a key would choose or confirm something.
func (f *Form) Answers(e keymap.Event) bool {
	return f.OnlyText() && e.IsText() || Digit(e) > 0 || e.KeyName() == "Enter" ||
		e.KeyName() == "Space" && f.question().Multiple
}

// Ticked reports whether options of the current question are ticked, which Enter confirms.
func (f *Form) Ticked() bool { return f.question().Multiple && len(f.answers[f.active].Labels) > 0 }

// Handle takes a key, and reports whether it is one of the form's.
func (f *Form) Handle(e keymap.Event) bool {
	q := f.question()
	switch name := e.KeyName(); {
	case f.OnlyText() && e.IsText():
		f.Type(e)
	case f.Answers(e) && !f.shown[f.active]:
		f.st.Inform("Not answered: this question has only just appeared.")
	case Digit(e) > choices(q):
		f.st.Inform("There is no such choice.")
	case Digit(e) > 0:
		f.choose(Digit(e) - 1)
	case name == "Enter" && f.Ticked() && f.cursor < len(q.Options):
		f.next()
	case name == "Enter" && q.Multiple && f.cursor < len(q.Options):
		f.choose(f.cursor)
		f.next()
	case f.Answers(e):
		f.choose(f.cursor)
	case name == "Down" || name == "Ctrl+N":
		f.cursor = (f.cursor + 1) % choices(q)
	case name == "Up" || name == "Ctrl+P":
		f.cursor = (f.cursor + choices(q) - 1) % choices(q)
	case (name == "Left" || name == "Backspace") && f.active > 0:
		f.active, f.cursor = f.active-1, 0
	default:
		return false
	}
	return true
}

func (f *Form) choose(i int) {
	q, answer := f.question(), &f.answers[f.active]
	f.cursor = i
	switch {
	case i == len(q.Options):
		f.write()
	case !q.Multiple:
		*answer = harness.Answer{Labels: []string{q.Options[i].Label}}
		f.next()
	case slices.Contains(answer.Labels, q.Options[i].Label):
		answer.Labels = slices.DeleteFunc(answer.Labels, func(label string) bool { return label == q.Options[i].Label })
	default:
		*answer = harness.Answer{Labels: append(answer.Labels, q.Options[i].Label)}
	}
}

// write opens the field for the user's own answer.
func (f *Form) write() *dialog.Question {
	answer, draft := &f.answers[f.active], fmt.Sprint("answer ", f.request.ID, " ", f.active)
	return dialog.Compose(f.st, draft, cmp.Or(f.question().Header, "Your answer"), func(_ *dialog.Question, typed string) {
		if strings.TrimSpace(typed) != "" {
			*answer = harness.Answer{Text: strings.Join(append(answer.Labels, typed), ", ")}
			f.next()
		}
	})
}

// TakesText reports whether the current question can be answered in the user's own words.
func (f *Form) TakesText() bool { return !f.question().Closed }

// OnlyText reports whether it has no options, so that every character is part of its answer.
func (f *Form) OnlyText() bool { return len(f.question().Options) == 0 }

// Type starts the user's own answer with a key or a paste.
func (f *Form) Type(e keymap.Event) { f.write().Handle(e) }

func (f *Form) next() {
	if f.active == len(f.answers)-1 {
		f.send(slices.Clone(f.answers))
	} else {
		f.active, f.cursor = f.active+1, 0
	}
}

// formRow is a row of the form, and what it belongs to.
type formRow struct {
	term.Row
	question, choice int // choice is -1 for the question's own text, and -2 for a blank row
}

func (f *Form) rows(width int) (rows []formRow) {
	t := f.st.Theme
	add := func(question, choice int, more []term.Row) {
		for _, row := range more {
			rows = append(rows, formRow{row, question, choice})
		}
	}
	for i, q := range f.request.Questions {
		title, style := q.Text, text.Plain
		if q.Header != "" {
			title = q.Header + ": " + title
		}
		if i == f.active {
			style = text.Strong
		}
		if i > 0 {
			add(i, -2, []term.Row{{}})
		}
		add(i, -1, text.Paragraph(title, style, width))
		if i < f.active {
			add(i, -2, text.Paragraph("  ✓ "+f.answers[i].String(), t.Success, width))
			continue
		}
		for n, o := range append(slices.Clip(q.Options), harness.Option{Label: "Type an answer…"})[:choices(q)] {
			pointer, box, numberStyle := " ", "", text.Muted
			if i == f.active {
				numberStyle = t.Accent
			}
			if i == f.active && n == f.cursor {
				pointer = "❯"
			}
			if q.Multiple && n < len(q.Options) {
				box = map[bool]string{false: " [ ]", true: " [x]"}[slices.Contains(f.answers[i].Labels, o.Label)]
			}
			if len(q.Options) > 0 {
				pointer += fmt.Sprint(" ", n+1)
			}
			add(i, n, optionRows(text.New(pointer+box, numberStyle), o, text.Plain, width))
		}
	}
	return rows
}

// Height returns how many rows the whole form takes.
func (f *Form) Height(width int) int { return len(f.rows(width)) }

// Draw draws the form, scrolled so that the cursor shows, and with it as much of its question as fits.
// A click on a choice presses its digit.
func (f *Form) Draw(c *canvas.Canvas, area image.Rectangle) {
	rows := f.rows(area.Dx())
	first := slices.IndexFunc(rows, func(r formRow) bool { return r.question == f.active && r.choice == -1 })
	cursor := slices.IndexFunc(rows, func(r formRow) bool { return r.question == f.active && r.choice == f.cursor })
	f.top = min(first, max(0, len(rows)-area.Dy()))
	if f.shown[f.active] {
		f.top = max(f.top, cursor-area.Dy()+1)
	}
	for y, row := range rows[f.top:min(len(rows), f.top+area.Dy())] {
		c.Put(canvas.Row(area, y), row.Spans)
		f.shown[row.question] = f.shown[row.question] || row.choice >= 0 || row.question == f.active
		if row.question == f.active && row.choice >= 0 && row.choice < 9 {
			key := fmt.Sprint(row.choice + 1)
			if f.OnlyText() {
				key = "Enter"
			}
			c.AddHotspot(canvas.Row(area, y), canvas.Hotspot{Action: canvas.Action{Key: key}})
		}
	}
}

// Hints returns the form's keys.
func (f *Form) Hints() []canvas.Item {
	q := f.question()
	digits := fmt.Sprint("1-", min(9, choices(q)))
	items := []canvas.Item{canvas.KeyHint(digits, "choose", 0)}
	switch {
	case f.OnlyText():
		items = []canvas.Item{{Line: text.New("Type your answer", text.Strong)}}
	case f.Ticked():
		items = []canvas.Item{canvas.KeyHint(digits, "tick", 0), canvas.KeyHint("Enter", "done", 0)}
	case q.Multiple:
		items = []canvas.Item{canvas.KeyHint(digits, "tick", 0)}
	}
	if f.active > 0 {
		items = append(items, canvas.KeyHint("←", "back", 2))
	}
	return items
}

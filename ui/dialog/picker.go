package dialog

import (
	"fmt"
	"image"
	"slices"

	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
)

// Width is the most columns that a picker or a form takes.
const Width = 84

const pickerRows = 16

// Choice is a row of a picker.
type Choice struct {
	Name    string   // matched loosely
	About   string   // matched by whole runs of characters
	Aliases []string // other names: one that begins the query comes first, and else they are matched like About
	Line    func(width int) term.Line
	Note    string // shown under the list while it is selected
	Pick    func()
	With    func(rest string) // called in place of Pick if the query goes on after an alias; may be nil
	Keys    []Key
}

// Picker is a dialog that narrows a list as the user types.
type Picker struct {
	st      *state.State
	title   string
	Empty   string        // what to say while there are no choices at all
	Close   func()        // for Esc, a click outside, and before a choice is picked
	Under   state.Overlay // the dialog that opened it, if that is to stay on the screen
	filter  *Field
	choices []Choice
	matches []Choice
	at, top int
	page    int
}

// Pick opens a picker.
func Pick(st *state.State, title, placeholder string, choices []Choice) *Picker {
	p := &Picker{st: st, title: title, filter: NewField(st, "", placeholder), Empty: "Looking…"}
	p.Close = func() { st.OpenDialog(nil) }
	p.Offer(choices)
	st.OpenDialog(p)
	return p
}

// Offer sets the choices.
func (p *Picker) Offer(choices []Choice) {
	p.choices = choices
	p.narrow()
}

func (p *Picker) narrow() {
	p.matches, p.at, p.top = rank(p.choices, p.filter.Text()), 0, 0
}

func (p *Picker) choose() {
	if p.at < len(p.matches) {
		p.Close()
		c := p.matches[p.at]
		if rest, _ := afterAlias(c, p.filter.Text()); rest != "" && c.With != nil {
			c.With(rest)
		} else {
			c.Pick()
		}
	}
}

// Move moves the selection.
func (p *Picker) Move(rows int) { p.at = layout.Clamp(p.at+rows, 0, len(p.matches)-1) }

func (p *Picker) selected() Choice {
	if p.at < len(p.matches) {
		return p.matches[p.at]
	}
	return Choice{}
}

func (p *Picker) Handle(e keymap.Event) bool {
	rows, moves := e.Motion(p.page, true)
	switch name := e.KeyName(); {
	case pressKey(p.selected().Keys, name):
	case e.Cancels():
		p.Close()
	case name == "Enter":
		p.choose()
	case name == "Tab":
		p.Move(1)
	case name == "Shift+Tab":
		p.Move(-1)
	case moves:
		p.Move(rows)
	default:
		before := p.filter.Text()
		p.filter.Handle(e)
		if p.filter.Text() != before {
			p.narrow()
		}
	}
	return true
}

func (p *Picker) Closed() {}

func (p *Picker) Hints() []canvas.Item {
	items := []canvas.Item{canvas.KeyHint("↑↓", "move", 2), canvas.KeyHint("Enter", "choose", 0)}
	return append(append(items, keyHints(p.selected().Keys)...), canvas.KeyHint("Esc", "cancel", 0))
}

func (p *Picker) Draw(c *canvas.Canvas, screen image.Rectangle) {
	if p.Under != nil {
		p.Under.Draw(c, screen)
	}
	st := p.st
	notes := 0
	if slices.ContainsFunc(p.choices, func(c Choice) bool { return c.Note != "" }) {
		notes = 3
	}
	// The height follows the whole list, so that the box stays still while it is narrowed.
	box := canvas.Centred(screen, min(Width, screen.Dx()), layout.Clamp(len(p.choices), 1, pickerRows)+4+notes)
	var place term.Line
	if len(p.matches) > box.Dy()-4-notes {
		place = text.New(fmt.Sprintf("%d of %d", p.at+1, len(p.matches)), text.Muted)
	}
	inner := c.Frame(box, text.New(p.title, text.Bold(st.Theme.Accent)), place, st.Theme.Accent)
	c.BlockMouse(screen, p.Close)
	c.BlockMouse(box, nil)
	c.AddHotspot(box, canvas.Hotspot{Scroll: func(rows int) { p.Move(rows / canvas.WheelRows) }})

	c.Put(inner, text.New("❯", st.Theme.Accent))
	p.filter.Draw(c, canvas.Inset(canvas.Row(inner, 0), 2, 0, 0, 0), st.DialogHasKeys())
	c.Put(canvas.Row(inner, 1), text.Rule(nil, nil, inner.Dx(), st.Theme.Border))
	note := text.Paragraph(p.selected().Note, text.Muted, max(1, inner.Dx()))
	c.PutRows(canvas.Inset(inner, 0, inner.Dy()-notes+1, 0, 0), note)

	list := canvas.Inset(box, 1, 3, 1, 1+notes)
	p.page = list.Dy()
	p.top = max(0, layout.Clamp(p.top, p.at-p.page+1, p.at))
	switch {
	case len(p.choices) == 0:
		c.Put(list, text.New(" "+p.Empty, text.Muted))
	case len(p.matches) == 0:
		c.Put(list, text.New(" Nothing matches.", text.Muted))
	}
	for i := p.top; i < min(len(p.matches), p.top+p.page); i++ {
		line := p.matches[i].Line(list.Dx() - 2)
		if i == p.at {
			line = st.Theme.Shaded(text.Concat(text.New("▎", st.Theme.Accent), line), list.Dx())
		} else {
			line = text.Concat(text.Gap(1), line)
		}
		c.Put(canvas.Row(list, i-p.top), line)
		c.OnClick(canvas.Row(list, i-p.top), func() {
			p.at = i
			p.choose()
		})
	}
}

// Columns lays out a choice: a name in a column, what it is, and a word at the right.
func Columns(name term.Line, column int, about, right term.Line) func(int) term.Line {
	return func(width int) term.Line {
		return text.Spread(text.Words(text.Spread(name, nil, min(column, width/2)), about), right, width)
	}
}

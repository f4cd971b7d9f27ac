package dialog

import (
	"image"
	"strings"

	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/state"
	"construct/ui/text"
)

// FormRow is a labelled part of a form: a field, or else options of which one is chosen.
type FormRow struct {
	Label   string
	Height  int // 1 if not set
	Field   *Field
	Options []string
	Chosen  *int
}

// Form is the rows of a dialog that asks for several things. Its owner handles Enter and Esc.
type Form struct {
	Rows    []FormRow
	At      int
	Problem string // shown below the rows
}

// Active returns the field that has the keys, or nil on a row of options.
func (f *Form) Active() *Field { return f.Rows[f.At].Field }

// Step moves to another row, going round.
func (f *Form) Step(rows int) { f.At = (f.At + rows + len(f.Rows)) % len(f.Rows) }

// Edit takes a key that moves between the rows or changes one.
func (f *Form) Edit(e keymap.Event) {
	active := f.Active()
	lines := active != nil && strings.Contains(active.Text(), "\n")
	switch name := e.KeyName(); {
	case name == "Tab" || name == "Down" && !lines:
		f.Step(1)
	case name == "Shift+Tab" || name == "Up" && !lines:
		f.Step(-1)
	case active == nil:
		r := f.Rows[f.At]
		*r.Chosen = (*r.Chosen + map[string]int{"Space": 1, "Right": 1, "Left": len(r.Options) - 1}[name]) % len(r.Options)
	case active.Multiline && (name == "Alt+Enter" || name == "Shift+Enter" || name == "Ctrl+J"):
		active.Paste("\n")
	default:
		active.Handle(e)
	}
}

// RowHints returns the form's keys, with what Enter does and any key of the owner's own.
func (f *Form) RowHints(enter string, own canvas.Item) []canvas.Item {
	switch active := f.Active(); {
	case active == nil:
		own = canvas.KeyHint("←→", "choose", 1)
	case active.Multiline:
		own = canvas.KeyHint("Alt+Enter", "new line", 2)
	}
	return []canvas.Item{
		canvas.KeyHint("Enter", enter, 0), canvas.KeyHint("↑↓", "move", 1), own, canvas.KeyHint("Esc", "cancel", 0),
	}
}

// FormWidth returns the width of the text in a form's box.
func FormWidth(screen image.Rectangle) int { return max(1, min(Width, screen.Dx())-4) }

// DrawRows draws the form. With progress to show below it, no row is active.
func (f *Form) DrawRows(c *canvas.Canvas, st *state.State, screen image.Rectangle, title string, progress []term.Row) {
	foot := progress
	if foot == nil && f.Problem != "" {
		foot = text.Paragraph("✗ "+f.Problem, st.Theme.Failure, FormWidth(screen))
	}
	height := 2 + max(1, len(foot))
	for _, r := range f.Rows {
		height += r.height()
	}
	box := canvas.Centred(screen, min(Width, screen.Dx()), height+1)
	inner := canvas.Inset(c.Frame(box, text.New(title, text.Bold(st.Theme.Accent)), nil, st.Theme.Accent), 0, 1, 0, 0)
	c.BlockMouse(screen, nil) // a stray click must not lose what was typed

	for i, r := range f.Rows {
		// On a low screen the first rows give way, to keep the active one and any message in sight.
		below := len(foot)
		for _, later := range f.Rows[i : max(f.At, i)+1] {
			below += later.height()
		}
		if i < f.At && below > inner.Dy() {
			continue
		}
		if i > f.At && r.height()+len(foot) > inner.Dy() {
			break
		}
		area := canvas.Inset(inner, 0, 0, 0, max(0, inner.Dy()-r.height()))
		r.draw(c, st.Theme, area, i == f.At && st.DialogHasKeys() && progress == nil, func() { f.At = i })
		inner = canvas.Inset(inner, 0, r.height(), 0, 0)
	}
	c.PutRows(inner, foot)
}

func (r FormRow) height() int { return max(1, r.Height) }

func (r FormRow) draw(c *canvas.Canvas, t text.Theme, area image.Rectangle, active bool, activate func()) {
	const column = 11
	label := text.New(r.Label, text.Muted)
	if active {
		label = text.New(r.Label, text.Bold(t.Accent))
	}
	c.Put(area, label)
	c.OnClick(area, activate)
	area = canvas.Inset(area, column, 0, 0, 0)
	if r.Field != nil {
		r.Field.Draw(c, area, active)
		return
	}
	items := make([]canvas.Item, len(r.Options))
	for i, option := range r.Options {
		items[i].Line = text.New("○ "+option, text.Muted)
		items[i].Click = func() {
			activate()
			*r.Chosen = i
		}
	}
	items[*r.Chosen].Line = text.Words(text.New("●", t.Accent), text.New(r.Options[*r.Chosen], text.Plain))
	c.Put(area, c.Bar(area, items))
}

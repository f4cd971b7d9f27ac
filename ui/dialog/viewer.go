package dialog

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
)

// Document is what a viewer shows. A source may append to its slices, but never changes what it has shown.
type Document struct {
	Rows     []term.Row
	Sections []int // the rows where they start
	Start    int   // the row to open at, if not 0
}

// Source lays out a document at a width, and shows it again each time that it changes. It runs outside the lock.
type Source func(ctx context.Context, width int, show func(Document)) error

// Static is the source of a document that does not change.
func Static(rows func(width int) []term.Row) Source {
	return func(_ context.Context, width int, show func(Document)) error {
		show(Document{Rows: rows(width)})
		return nil
	}
}

// FromState is the source of a document that is made from the State, and so under its lock.
func FromState(st *state.State, layOut func(width int) Document) Source {
	return func(_ context.Context, width int, show func(Document)) error {
		var doc Document
		st.Locked(func() { doc = layOut(width) })
		show(doc)
		return nil
	}
}

// Message returns a document that is one dim paragraph.
func Message(s string, width int) Document {
	return Document{Rows: text.Paragraph(s, text.Muted, width)}
}

// Viewer is a dialog that scrolls through a document.
type Viewer struct {
	Title   string
	Source  Source
	Style   term.Style
	Compact bool   // no larger than it needs to be, at the bottom of the screen
	Follow  bool   // it stays at the end as the document grows
	Section string // what the hints call a section
	Keys    []Key
	Close   func()        // for Esc, or a click outside
	Under   state.Overlay // the dialog that opened it, if that is to stay on the screen

	st            *state.State
	doc           Document
	loaded, moved bool
	cancel        context.CancelFunc
	width, height int
	top           int
	query         string
	found         int // the row that matched it
}

// NewViewer returns a viewer that is not open.
func NewViewer(st *state.State, title string, from Source) *Viewer {
	v := &Viewer{st: st, Title: title, Source: from, Style: st.Theme.Accent, found: -1}
	v.Close = func() { st.OpenDialog(nil) }
	return v
}

// View opens a viewer.
func View(st *state.State, title string, from Source) *Viewer {
	v := NewViewer(st, title, from)
	st.OpenDialog(v)
	return v
}

// Closed stops the source.
func (v *Viewer) Closed() {
	if v.cancel != nil {
		v.cancel()
	}
}

// Load runs the source again. The old document stays until the new one comes.
func (v *Viewer) Load() {
	st := v.st
	v.Closed()
	ctx, cancel := context.WithCancel(st.Ctx)
	v.cancel = cancel
	from, width := v.Source, v.width
	show := func(doc Document) {
		st.Update(func() {
			if ctx.Err() != nil {
				return
			}
			v.doc, v.loaded = doc, true
			if doc.Start > 0 && !v.moved {
				v.top, v.Follow = doc.Start, false
			}
		})
	}
	st.Spawn(func() {
		if err := from(ctx, width, show); err != nil {
			show(Document{Rows: text.Paragraph(err.Error(), text.Plain, width)})
		}
	})
}

func (v *Viewer) last() int { return max(0, len(v.doc.Rows)-v.height) }

func (v *Viewer) scroll(rows int) {
	v.top = layout.Clamp(min(v.top, v.last())+rows, 0, v.last())
	v.Follow, v.moved = v.top == v.last() && rows > 0, true
}

// ScrollKey scrolls by a key, and reports whether it is one that does.
func (v *Viewer) ScrollKey(e keymap.Event) bool {
	rows, ok := e.Motion(v.height, false)
	if ok {
		v.scroll(rows)
	}
	return ok
}

func (v *Viewer) Handle(e keymap.Event) bool {
	name := e.KeyName()
	switch {
	case pressKey(v.Keys, name):
	case e.Cancels() || name == "q":
		v.Close()
	case name == "/" || name == "Ctrl+S":
		Ask(v.st, "Find", "", func(_ *Question, query string) {
			v.query, v.found = strings.ToLower(query), v.top-1
			v.find(1)
		})
	case name == "n":
		v.find(1)
	case name == "N":
		v.find(-1)
	case name == "]" || name == "Tab":
		if i, _ := slices.BinarySearch(v.doc.Sections, v.top+1); i < len(v.doc.Sections) {
			v.scroll(v.doc.Sections[i] - v.top)
		}
	case name == "[" || name == "Shift+Tab":
		if i, _ := slices.BinarySearch(v.doc.Sections, v.top); i > 0 {
			v.scroll(v.doc.Sections[i-1] - v.top)
		}
	default:
		v.ScrollKey(e)
	}
	return true
}

// find goes to the next row that holds the query, going round.
func (v *Viewer) find(step int) {
	if v.query == "" {
		return
	}
	n := len(v.doc.Rows)
	for i := range n {
		at := ((v.found+step*(i+1))%n + n) % n
		if strings.Contains(strings.ToLower(term.Plain(v.doc.Rows[at].Spans)), v.query) {
			v.found = at
			v.scroll(at - v.height/3 - v.top)
			return
		}
	}
	v.found = -1
	v.st.Inform(fmt.Sprintf("%q is not here.", v.query))
}

func (v *Viewer) Hints() []canvas.Item {
	items := keyHints(v.Keys)
	if v.last() == 0 {
		return append(items, canvas.KeyHint("Esc", "close", 0))
	}
	items = append(items, canvas.KeyHint("↑↓", "scroll", 3))
	if len(v.doc.Sections) > 1 {
		items = append(items, canvas.KeyHint("Tab", "next "+v.Section, 2))
	}
	items = append(items, canvas.KeyHint("/", "find", 2))
	if v.found >= 0 {
		items = append(items, canvas.KeyHint("n", "next match", 2))
	}
	return append(items, canvas.KeyHint("Esc", "close", 0))
}

// box returns where the viewer lies: over the panes, and over the sidebar too where they are narrow.
func (v *Viewer) box(screen image.Rectangle) image.Rectangle {
	box := screen
	if panes := v.st.PaneArea(); panes.Dx() >= 90 && !v.Compact {
		box = canvas.Inset(screen, max(0, panes.Min.X-1), 0, 0, 0)
	}
	if v.Compact {
		box.Min.Y = max(box.Min.Y, box.Max.Y-max(1, len(v.doc.Rows))-2)
	}
	return box
}

func (v *Viewer) Draw(c *canvas.Canvas, screen image.Rectangle) {
	if v.Under != nil {
		v.Under.Draw(c, screen)
	}
	st := v.st
	box := v.box(screen)
	if width := max(1, box.Dx()-4); width != v.width {
		v.width = width
		v.Load()
	}
	v.height = max(1, box.Dy()-2)
	if v.Follow {
		v.top = v.last()
	}
	top := min(v.top, v.last())
	var place term.Line
	if below := len(v.doc.Rows) - top - v.height; below > 0 {
		place = text.New("↓ "+text.Plural(below, "more line"), text.Bold(v.Style))
	} else if top > 0 {
		place = text.New("end", text.Muted)
	}
	inner := c.Frame(box, text.New(v.Title, text.Bold(v.Style)), place, v.Style)
	c.BlockMouse(screen, v.Close)
	c.BlockMouse(box, nil)
	c.AddHotspot(box, canvas.Hotspot{Scroll: v.scroll})
	if !v.loaded {
		c.Put(inner, text.New("Loading…", text.Muted))
	}
	c.PutRows(inner, v.doc.Rows[top:])
	if v.found >= 0 && v.found < len(v.doc.Rows) {
		c.Put(canvas.Row(inner, v.found-top), st.Theme.Shaded(v.doc.Rows[v.found].Spans, inner.Dx()))
	}
}

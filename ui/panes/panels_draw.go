package panes

import (
	"image"
	"slices"

	"construct/term"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/text"
)

// besideCols is the narrowest pane that has its panels beside it. A narrower one has them below.
const besideCols = 72

// stack is a part of a pane where panels lie one above another, and scroll as one.
type stack struct {
	area   image.Rectangle
	panels []*panel
	top    int
	reveal bool // bring the active panel's button into view at the next draw
}

// measure returns the row where each panel starts on a stack of some width, and the height of them all.
func (s *stack) measure(width int) (starts []int, height int) {
	for _, p := range s.panels {
		starts = append(starts, height)
		height += len(p.at(width-2).Rows) + 2 // its title, and a row between
	}
	return starts, height - 1
}

func (b *Panels) stackOf(p *panel) *stack {
	if p.inline {
		return &b.bottom
	}
	return &b.side
}

// arrange shares a pane's area between the panels and the program, and returns the program's part.
func (b *Panels) arrange(area image.Rectangle) image.Rectangle {
	b.side.area, b.side.panels = image.Rectangle{}, b.sticky()
	b.bottom.area, b.bottom.panels = image.Rectangle{}, b.inline()
	below := func(rows int) image.Rectangle {
		part := canvas.Inset(area, 0, area.Dy()-rows, 0, 0)
		area = canvas.Inset(area, 0, 0, 0, rows)
		return part
	}
	switch {
	case len(b.side.panels) == 0 || b.hidden():
	case area.Dx() >= besideCols:
		width := layout.Clamp(area.Dx()/3, 26, 48)
		b.side.area, area = canvas.Inset(area, area.Dx()-width, 0, 0, 0), canvas.Inset(area, 0, 0, width+1, 0)
	default:
		// The height goes in steps, so that not every change to a widget resizes the program.
		const step = 4
		_, height := b.side.measure(area.Dx())
		b.side.area = below(min((height/step+1)*step, area.Dy()*2/5))
	}
	b.stickyWidth.Store(int64(b.side.area.Dx() - 2))
	if len(b.bottom.panels) > 0 {
		_, height := b.bottom.measure(area.Dx())
		b.bottom.area = below(min(height, area.Dy()/2))
	}
	return area
}

// draw draws the panels of a pane whose program has the given area.
func (b *Panels) draw(c *canvas.Canvas, program image.Rectangle) {
	st := b.st
	titles := b.drawStack(c, &b.side)
	if side := b.side.area; side.Min.X > program.Max.X {
		c.Divider(image.Rect(side.Min.X-1, side.Min.Y, side.Min.X, side.Max.Y), titles, st.Theme.Border)
	}
	b.drawStack(c, &b.bottom)
}

// drawShelf returns where it drew the panels' titles.
func (b *Panels) drawStack(c *canvas.Canvas, s *stack) (titles []image.Rectangle) {
	st := b.st
	if s.area.Empty() {
		return nil
	}
	active := b.current()
	starts, height := s.measure(s.area.Dx())
	if i := slices.Index(s.panels, active); i >= 0 && s.reveal {
		s.top = layout.Clamp(s.top, starts[i]+min(len(active.rendered.Rows)+1, s.area.Dy())-s.area.Dy(), starts[i])
		for _, button := range active.rendered.Buttons {
			if y := starts[i] + 1 + button.Y; b.button > 0 && button.ID == active.actions[b.button].ID {
				s.top = layout.Clamp(s.top, y-s.area.Dy()+1, y)
			}
		}
	}
	s.top, s.reveal = layout.Clamp(s.top, 0, height-s.area.Dy()), false
	c.AddHotspot(s.area, canvas.Hotspot{Scroll: func(rows int) { s.top += rows }})
	for i, p := range s.panels {
		b.drawPanel(c, p, s.area, starts[i]-s.top, p == active)
		titles = append(titles, canvas.Row(s.area, starts[i]-s.top))
	}
	if s.top+s.area.Dy() < height {
		c.Put(canvas.Inset(s.area, s.area.Dx()-1, s.area.Dy()-1, 0, 0), text.New("↓", st.Theme.Accent))
	}
	return titles
}

// drawPanel draws what lies within a stack of a panel that starts so many rows down it.
func (b *Panels) drawPanel(c *canvas.Canvas, p *panel, within image.Rectangle, start int, active bool) {
	st := b.st
	line, name := st.Theme.Border, text.Strong
	switch {
	case active:
		line, name = st.Theme.Accent, text.Bold(st.Theme.Accent)
	case p.inline:
		line, name = st.Theme.Attention, text.Bold(st.Theme.Attention)
	}
	corner := text.New("×", text.Muted)
	if !active && len(p.actions) > 0 && within.Dx() > term.Width(p.title)+20 {
		corner = text.Dotted(text.New(st.HowTo("focus-widgets"), text.Muted), corner)
	}
	title := canvas.Row(within, start)
	c.Put(title, text.Rule(text.Fit(text.New(p.title, name), within.Dx()-9), corner, within.Dx(), line))
	whole := image.Rect(within.Min.X, within.Min.Y+start, within.Max.X, within.Min.Y+start+1+len(p.rendered.Rows))
	c.OnClick(whole.Intersect(within), func() { b.activate(p) })
	c.OnClick(canvas.Inset(title, title.Dx()-4, 0, 0, 0), func() { b.close(p) })

	content := canvas.Inset(within, 1, 0, 1, 0)
	for y := max(0, start+1); y < min(within.Dy(), start+1+len(p.rendered.Rows)); y++ {
		c.Put(canvas.Row(content, y), p.rendered.Rows[y-start-1].Spans)
	}
	for _, button := range p.rendered.Buttons {
		at := canvas.Row(content, start+1+button.Y)
		at = canvas.Inset(at, button.X, 0, max(0, at.Dx()-button.X-button.Width), 0)
		c.OnClick(at, func() { b.press(p, button.Action) })
		if active && !at.Empty() && button.ID == p.actions[b.button].ID {
			chosen := text.Reversed(text.Bold(st.Theme.Attention))
			chosen.Underline = term.SingleUnderline
			c.Put(at, text.New(cells(p.rendered.Rows[button.Y].Spans, button.X, button.Width), chosen))
		}
	}
}

// cells returns the text in some cells of a line.
func cells(line term.Line, from, width int) (part string) {
	for rest, x := term.Plain(line), 0; rest != "" && x < from+width; {
		cluster, size := term.NextCluster(rest)
		if x >= from {
			part += cluster
		}
		rest, x = rest[len(cluster):], x+size
	}
	return part
}

// HiddenMark counts the panels that the user has hidden.
func (b *Panels) HiddenMark() term.Line {
	if n := len(b.sticky()); n > 0 && b.hidden() {
		return text.New(text.Plural(n, "widget")+" hidden", text.Muted)
	}
	return nil
}

package sidebar

import (
	"fmt"
	"image"
	"slices"

	"construct/term"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
)

// DrawFloating lays the list over the panes while it has focus and no room of its own.
func (b *Sidebar) DrawFloating(c *canvas.Canvas) {
	st := b.st
	if st.Area == state.InList && b.st.SidebarWidth() == 0 {
		area := st.Body()
		area.Max.X = min(area.Max.X, state.SidebarMaxWidth)
		c.Covered = true
		c.BlockMouse(area, nil)
		for y := range area.Dy() {
			c.Put(canvas.Row(area, y), nil)
		}
		b.Draw(c, area)
	}
}

// Draw draws the list, with its divider in the last column.
func (b *Sidebar) Draw(c *canvas.Canvas, area image.Rectangle) {
	st := b.st
	edge := canvas.Inset(area, area.Dx()-1, 0, 0, 0)
	if b.st.SidebarWidth() > 0 {
		c.Divider(edge, st.Plan().Headers(), st.Theme.Border)
		c.AddHotspot(edge, canvas.Hotspot{Raw: b.dragEdge()})
	} else {
		c.Divider(edge, nil, st.Theme.Border)
	}
	area = b.drawHosts(c, canvas.Inset(area, 0, 0, 1, 0))
	c.AddHotspot(area, canvas.Hotspot{Action: canvas.Action{Click: b.Focus}, Scroll: func(rows int) { b.top += rows }})

	entries := b.entries()
	if len(entries) <= 1 && st.Loaded {
		advice := "None yet. " + st.HowTo("new-session") + " starts one."
		c.PutRows(canvas.Inset(area, 1, 2, 1, 0), text.Paragraph(advice, text.Muted, area.Dx()-2))
	}
	if st.Area != state.InList {
		b.Unmark()
	}
	marked := st.Tabs.Focused()
	if st.Area == state.InList {
		selected, _ := b.selected(entries)
		marked = selected.key()
	}
	// Each session has two rows while all of them fit, and else one.
	twoRows := 2*len(entries)-1 <= area.Dy()
	b.scroll(entries, marked, area.Dy())
	y := 0
	for i, e := range entries[b.top:min(len(entries), b.top+b.page)] {
		if twoRows && e.session == nil && i > 0 && (!e.other || !entries[b.top+i-1].other) {
			y++
		}
		for _, line := range b.lines(c, e, area.Dx()-1, twoRows) {
			if e.key() != "" && e.key() == marked {
				line = b.mark(line, area.Dx())
			} else {
				line = text.Concat(text.Gap(1), line)
			}
			c.Put(canvas.Row(area, y), line)
			c.AddHotspot(canvas.Row(area, y), b.hotspot(e))
			y++
		}
	}
	if below := len(entries) - b.top - b.page; len(entries) > area.Dy() {
		up, down := muted(" "+moreHint("↑", b.top)), muted(moreHint("↓", below)+" ")
		c.Put(canvas.Row(area, b.page), text.Spread(up, down, area.Dx()))
	}
}

func moreHint(arrow string, n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprint(arrow, " ", n)
}

// scroll keeps the list in range, and brings an entry into view when it is newly marked.
func (b *Sidebar) scroll(entries []entry, marked string, height int) {
	b.page = height
	if len(entries) > height {
		b.page = max(0, height-1) // the last row counts the rest
	}
	i := slices.IndexFunc(entries, func(e entry) bool { return e.key() == marked })
	if i >= 0 && (marked != b.revealed || i != b.revealedAt) {
		b.top, b.revealed, b.revealedAt = layout.Clamp(b.top, i-b.page+1, i-1), marked, i
	}
	b.top = layout.Clamp(b.top, 0, len(entries)-b.page)
}

// mark shows the entry that commands act on: by a bar and, while the list has focus, a shade too.
func (b *Sidebar) mark(line term.Line, width int) term.Line {
	st := b.st
	line = text.Concat(text.New("▎", st.Theme.Accent), line)
	if st.Area == state.InList {
		return st.Theme.Shaded(line, width)
	}
	return line
}

// drawHosts lists the other machines at the bottom of an area, and returns the rest of it.
func (b *Sidebar) drawHosts(c *canvas.Canvas, area image.Rectangle) image.Rectangle {
	st := b.st
	hosts := st.Fleet.Hosts[:min(len(st.Fleet.Hosts), area.Dy()/3)]
	for i, h := range hosts {
		line := text.Spread(text.Words(text.New(" ⇄", st.Theme.Success), text.New(h.Name, text.Muted)), nil, area.Dx()-1)
		if !h.Connected {
			name := text.Words(text.New(" ✗", st.Theme.Failure), text.New(h.Name, text.Plain))
			line = text.Spread(name, text.New("down", st.Theme.Failure), area.Dx()-1)
		}
		at := canvas.Row(area, area.Dy()-len(hosts)+i)
		c.Put(at, line)
		if h.Problem != "" {
			c.OnClick(at, func() { st.ShowError(fmt.Errorf("%s: %s", h.Name, h.Problem)) })
		}
	}
	return canvas.Inset(area, 0, 0, 0, len(hosts))
}

package inbox

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
	"construct/ui/approval"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/text"
)

const (
	// sideBySide is the width from which the list stands beside the selected item, and not above it.
	sideBySide = 130
	// lastWordsRows is how much of the agent's last message stands above a request.
	lastWordsRows = 3
	// outputRows is how much of the end of a failed check's output is shown.
	outputRows = 40
)

func (v *view) Draw(c *canvas.Canvas, screen image.Rectangle) {
	v.sync()
	t := v.st.Theme
	title, foot := text.New("Inbox", text.Bold(t.Accent)), term.Line(nil)
	if on := v.on; on != nil {
		title = text.Words(title, text.New(fmt.Sprintf("%d of %d", v.index+1, len(v.items)), text.Muted))
		if below := len(on.rows) - on.top - on.page; below > 0 && on.form == nil && on.page > 0 {
			foot = text.New("↓ "+text.Plural(below, "more line"), text.Bold(t.Accent))
		}
	}
	area := c.Frame(screen, title, foot, t.Accent)
	c.BlockMouse(screen, nil)
	if v.on == nil {
		c.PutCentred(area, text.Paragraph("Nothing is waiting for you.", text.Muted, area.Dx()))
		return
	}
	list, item := area, area
	if area.Dx() >= sideBySide {
		list.Max.X = area.Min.X + area.Dx()*2/5
		item.Min.X = list.Max.X + 3
		c.Divider(image.Rect(list.Max.X+1, area.Min.Y, list.Max.X+2, area.Max.Y), nil, t.Border)
	} else {
		list.Max.Y = area.Min.Y + min(len(v.items), max(1, area.Dy()/3))
		item.Min.Y = min(area.Max.Y, list.Max.Y+1)
		c.Put(canvas.Row(area, list.Dy()), text.Rule(nil, nil, area.Dx(), t.Border))
	}
	v.drawList(c, list)
	v.drawItem(c, item)
}

func (v *view) drawList(c *canvas.Canvas, area image.Rectangle) {
	v.listTop = layout.Clamp(v.listTop, v.index-area.Dy()+1, v.index)
	v.listTop = layout.Clamp(v.listTop, 0, max(0, len(v.items)-area.Dy()))
	shown := v.items[v.listTop:min(len(v.items), v.listTop+area.Dy())]
	names := 0
	for _, item := range shown {
		names = max(names, min(term.Width(item.Name()), area.Dx()/4))
	}
	c.AddHotspot(area, canvas.Hotspot{Scroll: func(rows int) { v.move(rows / canvas.WheelRows) }})
	for y, item := range shown {
		age, lasts := text.Age(time.Since(item.Since), false)
		c.RedrawIn(lasts)
		name := text.Spread(text.New(item.Name(), text.Plain), nil, names)
		line := text.Spread(text.Words(v.glyph(item), name, v.gist(item)), text.New(" "+age, text.Muted), area.Dx())
		if v.listTop+y == v.index {
			line = v.st.Theme.Shaded(line, area.Dx())
		}
		c.Put(canvas.Row(area, y), line)
		c.OnClick(canvas.Row(area, y), func() { v.move(v.listTop + y - v.index) })
	}
}

func (v *view) glyph(item api.InboxItem) term.Line {
	switch t := v.st.Theme; {
	case len(item.Approvals) > 0:
		return t.Glyph(harness.Blocked)
	case item.Kind == api.FailedItem:
		return t.Glyph(harness.Errored)
	default:
		return t.Unseen()
	}
}

// gist returns an item's kind and summary, for the list.
func (v *view) gist(item api.InboxItem) term.Line {
	const kinds = len("question")
	var count, warning term.Line
	if n := len(item.Approvals); n > 1 {
		count = text.New(fmt.Sprint("×", n), v.st.Theme.Accent)
	}
	if len(item.Approvals) > 0 && len(item.Approvals[0].Warnings) > 0 {
		warning = text.New("(!)", text.Bold(v.st.Theme.Attention))
	}
	summary := strings.Join(strings.Fields(item.Summary[:min(len(item.Summary), text.MaxLineBytes)]), " ")
	return text.Words(text.Spread(text.New(string(item.Kind), text.Muted), nil, kinds), count, warning,
		text.New(summary, text.Plain))
}

func (v *view) drawItem(c *canvas.Canvas, area image.Rectangle) {
	on := v.on
	if area.Empty() {
		return
	}
	if on.width != area.Dx() {
		on.width = area.Dx()
		v.layOut(on)
		v.st.Redraw() // the count of the lines below was drawn first
	}
	if on.drawnAt.IsZero() {
		on.drawnAt = time.Now()
	}
	on.page = area.Dy()
	if on.form != nil {
		head := min(len(on.rows), max(0, area.Dy()-on.form.Height(area.Dx())))
		c.PutRows(area, on.rows[:head])
		on.form.Draw(c, canvas.Inset(area, 0, head, 0, 0))
		return
	}
	on.top = layout.Clamp(on.top, 0, max(0, len(on.rows)-on.page))
	if on.top <= on.seenTo {
		on.seenTo = max(on.seenTo, on.top+on.page)
	} else if on.seenTo < on.essential { // no jump over what must be read
		on.top = on.seenTo
		on.seenTo += on.page
	}
	c.AddHotspot(area, canvas.Hotspot{Scroll: func(rows int) { on.top += rows }})
	c.PutRows(area, on.rows[on.top:])
}

// layOut makes the rows of an item: who it is from, what the agent last said, and then the request or the answer.
func (v *view) layOut(on *selection) {
	t, width := v.st.Theme, on.width
	facts := []string{on.Project, on.Host}
	if s := v.st.Fleet.Sessions[on.Session]; s != nil {
		facts = append(facts, text.Branch(s), text.Program(s))
	}
	rows := []term.Row{{Spans: text.Fit(text.Dotted(text.New(on.Name(), text.Strong), text.Facts(facts...)), width)}}
	if len(on.Approvals) > 1 {
		var others []string
		for _, r := range on.Approvals[1:] {
			others = append(others, v.st.Fleet.Title(r.Session))
		}
		rows = append(rows, text.Paragraph("The same from "+strings.Join(others, ", ")+". One answer goes to all.", t.Accent,
			width)...)
	}
	rows = append(rows, term.Row{})
	if on.request().ID == "" {
		if on.Kind == api.FailedItem {
			rows = slices.Concat(rows, text.Paragraph(on.Summary, t.Failure, width), []term.Row{{}})
		} else if on.Kind != api.AnswerItem {
			rows = slices.Concat(rows, text.Paragraph(on.Summary, text.Strong, width), []term.Row{{}})
		}
		if on.output != "" {
			output := text.Verbatim(on.output, text.Plain, width)
			on.rows = append(rows, output[max(0, len(output)-outputRows):]...)
			return
		}
		on.rows = append(rows, approval.Markdown(cmp.Or(on.answer, on.LastWords), width)...)
		return
	}
	if on.LastWords != "" {
		said := text.Paragraph("“"+strings.Join(strings.Fields(on.LastWords), " ")+"”", text.Muted, width)
		rows = slices.Concat(rows, said[max(0, len(said)-lastWordsRows):], []term.Row{{}})
	}
	on.rows = rows
	if on.form == nil {
		request, essential := approval.Rows(on.request(), t, width)
		on.rows, on.essential = append(rows, request...), len(rows)+essential
	}
}

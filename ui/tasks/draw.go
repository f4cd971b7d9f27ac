package tasks

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/text"
)

const (
	// sideBySide is the width from which the states stand in columns, and not one below another.
	sideBySide = 110
	cardRows   = 3 // two of title, and one of facts
)

func (b *board) Draw(c *canvas.Canvas, screen image.Rectangle) {
	task, chosen := b.sync()
	t := b.st.Theme
	title := text.New("Tasks", text.Bold(t.Accent))
	if b.st.Fleet.Queue.Paused {
		title = text.Words(title, text.New(" PAUSED ", t.Alarm()))
	}
	area := c.Frame(screen, title, nil, t.Accent)
	c.BlockMouse(screen, nil)
	if !chosen {
		const empty = "There are no tasks. a adds one, and `construct task import FILE` adds a checklist."
		c.PutCentred(area, text.Paragraph(empty, text.Muted, area.Dx()))
		return
	}
	detail := canvas.Inset(area, 0, area.Dy()-layout.Clamp(area.Dy()/3, 0, 10), 0, 0)
	list := canvas.Inset(area, 0, 0, 0, detail.Dy())
	c.Put(detail, text.Rule(nil, nil, area.Dx(), t.Border))
	c.PutRows(canvas.Inset(detail, 0, 1, 0, 0), b.details(task, area.Dx()))
	c.AddHotspot(list, canvas.Hotspot{Scroll: func(rows int) { b.moveRows(rows / canvas.WheelRows) }})
	if b.stacked = area.Dx() < sideBySide; b.stacked {
		b.drawStacked(c, list)
		return
	}
	width := (list.Dx() + 2) / len(b.columns)
	for i := range b.columns {
		b.drawColumn(c, i, image.Rect(list.Min.X+i*width, list.Min.Y, list.Min.X+(i+1)*width-2, list.Max.Y))
	}
}

func (b *board) heading(col column, more string, width int) term.Line {
	title := text.Words(text.New(col.title, text.Strong), text.New(fmt.Sprint(len(col.tasks)), text.Muted))
	return text.Rule(title, text.New(more, text.Muted), width, b.st.Theme.Border)
}

func (b *board) drawColumn(c *canvas.Canvas, i int, area image.Rectangle) {
	tasks, fit := b.columns[i].tasks, max(1, area.Dy()/(cardRows+1))
	if i == b.at {
		b.tops[i] = layout.Clamp(b.tops[i], b.row-fit+1, b.row)
	}
	top := layout.Clamp(b.tops[i], 0, max(0, len(tasks)-fit))
	var more string
	if top > 0 {
		more = "↑"
	}
	if top+fit < len(tasks) {
		more += "↓"
	}
	c.Put(area, b.heading(b.columns[i], more, area.Dx()))
	for n, task := range tasks[top:min(len(tasks), top+fit)] {
		rows := text.Beside(b.mark(task), 2, text.Paragraph(task.Title, text.Plain, max(1, area.Dx()-2)))
		if len(rows) > cardRows-1 {
			rows = rows[:cardRows-1]
			rows[1].Spans = text.Fit(text.Concat(rows[1].Spans, text.New("…", text.Plain)), area.Dx())
		}
		rows = append(rows, term.Row{Spans: text.Spread(text.Concat(text.Gap(2), b.gist(task)), age(c, task), area.Dx())})
		for y, row := range rows {
			b.put(c, canvas.Row(area, 1+n*(cardRows+1)+y), task, row.Spans)
		}
	}
}

func (b *board) drawStacked(c *canvas.Canvas, area image.Rectangle) {
	type row struct {
		heading term.Line
		task    api.Task
	}
	var rows []row
	var selected int
	for i, col := range b.columns {
		if len(col.tasks) > 0 {
			rows = append(rows, row{heading: b.heading(col, "", area.Dx())})
		}
		if i == b.at {
			selected = len(rows) + b.row
		}
		for _, task := range col.tasks {
			rows = append(rows, row{task: task})
		}
	}
	b.top = layout.Clamp(layout.Clamp(b.top, selected-area.Dy()+1, selected-1), 0, max(0, len(rows)-area.Dy()))
	for y, r := range rows[b.top:min(len(rows), b.top+area.Dy())] {
		if r.heading != nil {
			c.Put(canvas.Row(area, y), r.heading)
			continue
		}
		title := text.Spread(text.New(r.task.Title, text.Plain), nil, area.Dx()/2)
		b.put(c, canvas.Row(area, y), r.task, text.Spread(text.Words(b.mark(r.task), title, b.gist(r.task)), age(c, r.task), area.Dx()))
	}
}

// put draws one row of a task. A click selects the task, and a second one opens it.
func (b *board) put(c *canvas.Canvas, area image.Rectangle, task api.Task, line term.Line) {
	action := canvas.Action{Click: func() { b.selected = task.ID }}
	if task.ID == b.columns[b.at].tasks[b.row].ID {
		line, action.Key = b.st.Theme.Shaded(line, area.Dx()), "Enter"
	}
	c.Put(area, line)
	c.AddHotspot(area, canvas.Hotspot{Action: action})
}

func age(c *canvas.Canvas, task api.Task) term.Line {
	since, holds := text.Age(time.Since(task.StateSince), false)
	c.RedrawIn(holds)
	return text.New(" "+since, text.Muted)
}

func (b *board) mark(task api.Task) term.Line {
	t := b.st.Theme
	blocked := slices.ContainsFunc(task.Sessions, func(id string) bool {
		s := b.st.Fleet.Sessions[id]
		return s != nil && s.State == harness.Blocked
	})
	switch {
	case blocked:
		return t.Glyph(harness.Blocked)
	case task.State == api.TaskRunning:
		return t.Glyph(harness.Working)
	case task.State == api.TaskReview:
		return t.Unseen()
	case task.State == api.TaskFailed:
		return t.Glyph(harness.Errored)
	case task.State == api.TaskLanded:
		return text.New("✓", t.Success)
	case task.State == api.TaskCancelled:
		return text.New("-", text.Muted)
	}
	return t.Glyph(harness.Idle)
}

// gist says in a few words who does a task, or what holds it up.
func (b *board) gist(task api.Task) term.Line {
	switch {
	case task.HeldBy != "":
		return text.New(task.Detail, b.st.Theme.Attention)
	case task.State == api.TaskCancelled:
		return text.New("cancelled", text.Muted)
	case task.State == api.TaskLanded:
		return text.Facts(harnesses(task), "landed")
	case task.State == api.TaskFailed || len(task.Harnesses) > 1:
		return text.Facts(task.Detail, harnesses(task))
	}
	return text.Facts(harnesses(task), task.Detail)
}

func harnesses(task api.Task) string {
	return strings.TrimSuffix(strings.Join(task.Harnesses, ",")+"@"+task.Host, "@")
}

func (b *board) details(task api.Task, width int) []term.Row {
	facts := []string{task.ID, task.Project + " → " + task.Target, harnesses(task)}
	if task.Land && !task.State.Closed() {
		facts = append(facts, "lands by itself")
	}
	if task.Spend != (api.Spend{}) {
		facts = append(facts, task.Spend.Cost())
	}
	if task.Cap != (api.Cap{}) {
		facts = append(facts, "cap "+task.CapWords())
	}
	style := text.Plain
	if task.State == api.TaskFailed {
		style = b.st.Theme.Failure
	}
	rows := []term.Row{{Spans: text.Fit(text.Dotted(text.New(task.Title, text.Strong), text.Facts(facts...)), width)}}
	rows = append(rows, text.Paragraph(strings.TrimSuffix(string(task.State)+": "+task.Detail, ": "), style, width)...)
	if prompt := strings.TrimSpace(strings.TrimPrefix(task.Prompt, task.Title)); prompt != "" {
		rows = append(rows, text.Paragraph(prompt[:min(len(prompt), text.MaxLineBytes)], text.Muted, width)...)
	}
	return rows
}

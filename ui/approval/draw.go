package approval

import (
	"fmt"
	"image"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/dialog"
	"construct/ui/text"
)

// line returns the parts of a request's line, and whether the request was cut to fit. Focus changes neither.
func (q *Queue) line(r api.Approval, width int) (request term.Line, controls []canvas.Item, cut bool) {
	t := q.st.Theme
	style := text.Bold(t.Attention)
	if q.st.InApproval {
		style = text.Reversed(style)
	}
	who := text.Fit(text.New("▲ "+q.name(r), style), max(12, width/4))
	if project := q.st.Elsewhere(r.Session); project != "" {
		who = text.Words(who, text.Fit(text.New("("+project+")", q.st.Theme.Attention), max(10, width/6)))
	}
	if kind := r.Kind; kind == harness.QuestionRequest || kind == harness.PlanRequest {
		who = text.Words(who, text.New(string(kind)+":", text.Muted))
	} else if r.Tool != "" {
		who = text.Words(who, text.Fit(text.New(r.Tool+":", text.Muted), max(10, width/4)))
	}
	if len(r.Warnings) > 0 {
		who = text.Words(who, text.New("(!)", text.Bold(t.Attention)))
	}
	request = text.Words(who, text.New(r.Summary, text.Strong))

	button := func(label, command string) canvas.Item {
		return canvas.Button(text.New("["+label+"]", t.Accent), command, 2)
	}
	var count canvas.Item
	if n := len(q.waiting()); n > 1 {
		count = canvas.Button(text.New(fmt.Sprintf("%d of %d", q.position()+1, n), t.Attention), "next-approval", 0)
	}
	keys := canvas.Item{Line: text.New(q.st.HowTo("focus-approval"), text.Strong)}
	controls = []canvas.Item{count, button("approve", "approve"), button("deny", "deny"), keys}
	if r.InPane {
		controls = []canvas.Item{count, button("go there", "open-approval"), keys}
	} else if needsRoom(r) {
		controls = []canvas.Item{count, button("answer", "focus-approval"), keys}
	}
	controls = canvas.FitItems(controls, width)
	if term.LineWidth(request)+canvas.ItemGap+canvas.ItemsWidth(controls) > width {
		controls = canvas.FitItems([]canvas.Item{count, keys}, width) // the request matters more than the buttons
	}
	room := width - canvas.ItemGap - canvas.ItemsWidth(controls)
	cut = term.LineWidth(request) > room || len(r.Summary) > text.MaxLineBytes || strings.Contains(r.Summary, "\n")
	if cut {
		mark := text.New("[cut]", t.Attention)
		request = text.Words(text.Fit(request, room-term.LineWidth(mark)-1), mark)
	}
	return request, controls, cut
}

func (q *Queue) fits(r api.Approval) bool {
	_, _, cut := q.line(r, q.st.Body().Dx()-2)
	return !cut && !needsRoom(r) && (len(r.Warnings) == 0 || r.InPane)
}

// needsRoom reports whether a request can be answered only from its whole view.
func needsRoom(r api.Approval) bool { return !r.InPane && (len(r.Questions) > 0 || r.Plan != "") }

// Draw draws the request on show in the minibuffer.
func (q *Queue) Draw(c *canvas.Canvas, area image.Rectangle) {
	if q.drawnAt.IsZero() {
		q.drawnAt = time.Now()
	}
	request, controls, cut := q.line(q.current(), area.Dx())
	if cut && q.st.InApproval {
		q.openView() // the terminal has shrunk
	}
	c.AddHotspot(area, canvas.Hotspot{Action: canvas.Action{Command: "focus-approval"}})
	right := canvas.Inset(area, area.Dx()-canvas.ItemsWidth(controls), 0, 0, 0)
	c.Put(area, text.Spread(request, c.Bar(right, controls), area.Dx()))
}

// DrawView draws the whole of the request over the panes, if that is open.
func (q *Queue) DrawView(c *canvas.Canvas, area image.Rectangle) {
	if q.view != nil {
		q.view.Draw(c, area)
	}
	if q.form != nil && q.st.InApproval {
		style := q.st.Theme.Attention
		box := area
		box.Min.Y = max(box.Min.Y, box.Max.Y-q.form.Height(area.Dx()-4)-2)
		inner := c.Frame(box, text.New(q.asker(q.current())+" asks", text.Bold(style)), nil, style)
		c.BlockMouse(area, q.leave)
		c.BlockMouse(box, nil)
		q.form.Draw(c, inner)
	}
}

func (q *Queue) openView() {
	if q.view != nil || q.form != nil {
		return
	}
	r, t := q.current(), q.st.Theme
	rows := func(width int) []term.Row {
		rows, _ := Rows(r, t, width)
		return rows
	}
	q.view = dialog.NewViewer(q.st, q.asker(r)+" asks", dialog.Static(rows))
	q.view.Style, q.view.Compact, q.view.Close = q.st.Theme.Attention, true, q.leave
}

func (q *Queue) closeView() {
	if q.view != nil {
		q.view.Closed()
		q.view = nil
	}
}

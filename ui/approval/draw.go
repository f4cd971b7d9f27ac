package approval

import (
	"fmt"
	"image"
	"strings"
	"time"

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
	who := text.Fit(text.New("▲ "+q.asker(r), style), max(12, width/4))
	if r.Tool != "" {
		who = text.Words(who, text.Fit(text.New(r.Tool+":", text.Muted), max(10, width/4)))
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
	return !cut
}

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
}

func (q *Queue) openView() {
	if q.view != nil {
		return
	}
	r := q.current()
	rows := func(width int) []term.Row { return requestRows(r, width) }
	q.view = dialog.NewViewer(q.st, q.asker(r)+" asks", dialog.Static(rows))
	q.view.Style, q.view.Compact, q.view.Close = q.st.Theme.Attention, true, q.leave
}

func (q *Queue) closeView() {
	if q.view != nil {
		q.view.Closed()
		q.view = nil
	}
}

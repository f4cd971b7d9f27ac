// Package canvas draws lines, boxes and bars on the screen, and records which parts of it answer the mouse.
package canvas

import (
	"image"
	"slices"
	"time"

	"construct/term"
	"construct/ui/screen"
	"construct/ui/text"
)

// Canvas is the screen during a draw, and what the last draw left on it.
type Canvas struct {
	Screen *screen.Screen
	// Covered says that something lies over the panes, so that their rows cannot be drawn alone.
	Covered bool
	// Expires is when something that was drawn goes out of date. It is zero if nothing does.
	Expires time.Time

	pointer
}

// Begin clears the screen, and all that was recorded about the last draw.
func (c *Canvas) Begin() {
	c.Covered, c.Expires, c.hotspots = false, time.Time{}, nil
	c.Screen.Clear()
	c.Screen.HideCursor()
}

// RedrawIn says that something being drawn holds for only so long. Draws fall on whole seconds,
// so that many ages cost no more than one.
func (c *Canvas) RedrawIn(wait time.Duration) {
	at := time.Now().Add(wait).Truncate(time.Second).Add(time.Second)
	if c.Expires.IsZero() || at.Before(c.Expires) {
		c.Expires = at
	}
}

// Row returns one row of an area, counted from its top. It is empty outside the area.
func Row(area image.Rectangle, n int) image.Rectangle {
	return image.Rect(area.Min.X, area.Min.Y+n, area.Max.X, area.Min.Y+n+1).Intersect(area)
}

// Inset returns an area without so many cells at each side. It is empty if they are not there.
func Inset(area image.Rectangle, left, top, right, bottom int) image.Rectangle {
	return image.Rectangle{area.Min.Add(image.Pt(left, top)), area.Max.Sub(image.Pt(right, bottom))}.Intersect(area)
}

// Put draws a line in the top row of an area, and blanks the rest of that row.
func (c *Canvas) Put(area image.Rectangle, line term.Line) {
	if !area.Empty() {
		c.Screen.PutRow(area.Min.X, area.Min.Y, area.Dx(), term.Row{Spans: text.Fit(line, area.Dx())})
	}
}

// PutRows draws as many rows as the area holds.
func (c *Canvas) PutRows(area image.Rectangle, rows []term.Row) {
	for y, r := range rows[:min(len(rows), area.Dy())] {
		c.Put(Row(area, y), r.Spans)
	}
}

// PutCentred draws rows as a block in the middle of an area.
func (c *Canvas) PutCentred(area image.Rectangle, rows []term.Row) {
	width := 0
	for _, r := range rows {
		width = max(width, term.LineWidth(r.Spans))
	}
	c.PutRows(Centred(area, width, len(rows)), rows)
}

// Centred returns a box a little above the middle of an area.
func Centred(area image.Rectangle, width, height int) image.Rectangle {
	corner := area.Min.Add(image.Pt(max(0, area.Dx()-width)/2, max(0, area.Dy()-height)/3))
	return image.Rectangle{corner, corner.Add(image.Pt(width, height))}.Intersect(area)
}

// Frame draws a box over the panes, and returns the area for its content.
func (c *Canvas) Frame(box image.Rectangle, title, foot term.Line, style term.Style) image.Rectangle {
	c.Covered = true
	inner := box.Dx() - 2
	for y := range box.Dy() {
		c.Put(Row(box, y), text.Concat(text.New("│", style), text.Gap(inner), text.New("│", style)))
	}
	c.Put(box, text.Concat(text.New("╭", style), text.Rule(title, nil, inner, style), text.New("╮", style)))
	c.Put(Row(box, box.Dy()-1), text.Concat(text.New("╰", style), text.Rule(nil, foot, inner, style), text.New("╯", style)))
	return Inset(box, 2, 1, 2, 1)
}

// Divider draws a vertical line, joined to the header rows that meet it.
func (c *Canvas) Divider(line image.Rectangle, headers []image.Rectangle, style term.Style) {
	header := func(x, y int) bool { return slices.ContainsFunc(headers, image.Pt(x, y).In) }
	for n := range line.Dy() {
		x, y := line.Min.X, line.Min.Y+n
		glyph := "│"
		switch left, right := header(x-1, y), header(x+1, y); {
		case left && right && n == 0:
			glyph = "┬"
		case left && right:
			glyph = "┼"
		case left:
			glyph = "┤"
		case right && n == 0:
			glyph = "┌"
		case right:
			glyph = "├"
		}
		c.Put(Row(line, n), text.New(glyph, style))
	}
}

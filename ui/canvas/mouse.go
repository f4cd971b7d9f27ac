package canvas

import (
	"image"
	"slices"

	"construct/keymap"
	"construct/term"
	"construct/ui/layout"
)

// WheelRows is how far one notch of the wheel scrolls.
const WheelRows = 3

// Hotspot is a part of the screen that answers the mouse. A click goes to the top one that takes clicks,
// and the wheel to the top one that scrolls.
type Hotspot struct {
	Action
	Menu   func() // for the right button
	Scroll func(rows int)
	Raw    func(keymap.Mouse) (changed bool) // takes everything, from a press until its release
	Tip    func(width int) []term.Row

	area image.Rectangle
}

// pointer is the state of the mouse. The hotspots are those of the last draw, so a click means what the user saw.
type pointer struct {
	hotspots []Hotspot
	grabbed  func(keymap.Mouse) bool
	at       image.Point
	hovering bool // no button is down
}

// AddHotspot makes an area answer the mouse, above all that were added before it.
func (p *pointer) AddHotspot(area image.Rectangle, h Hotspot) {
	h.area = area
	p.hotspots = append(p.hotspots, h)
}

// OnClick is AddHotspot for an area that takes only clicks.
func (p *pointer) OnClick(area image.Rectangle, click func()) {
	p.AddHotspot(area, Hotspot{Action: Action{Click: click}})
}

// BlockMouse keeps the mouse from what lies under an area. A click there calls click, which may be nil.
func (p *pointer) BlockMouse(area image.Rectangle, click func()) {
	p.AddHotspot(area, Hotspot{Raw: func(m keymap.Mouse) bool {
		if !m.IsPress() || click == nil {
			return false
		}
		click()
		return true
	}})
}

// hovered returns the hotspot with a tip that the pointer is over, or the zero value.
func (p *pointer) hovered() Hotspot {
	for _, h := range p.hotspots {
		if p.hovering && h.Tip != nil && p.at.In(h.area) {
			return h
		}
	}
	return Hotspot{}
}

// HasTips reports whether anything on the screen answers a pointer that only moves.
func (p *pointer) HasTips() bool {
	return slices.ContainsFunc(p.hotspots, func(h Hotspot) bool { return h.Tip != nil })
}

// Wheel returns how many rows a mouse report scrolls.
func Wheel(m keymap.Mouse) int {
	switch m.Button {
	case keymap.WheelUp:
		return -WheelRows
	case keymap.WheelDown:
		return WheelRows
	}
	return 0
}

// Mouse gives a mouse report to the hotspot under it. The action of a click goes to perform.
func (p *pointer) Mouse(m keymap.Mouse, perform func(Action)) (changed bool) {
	before := p.hovered()
	p.at, p.hovering = image.Pt(m.X, m.Y), m.Action == keymap.Motion && m.Button == keymap.NoButton
	changed = before.area != p.hovered().area

	if grabbed := p.grabbed; grabbed != nil {
		if m.Action != keymap.Release && !p.hovering && !m.IsPress() {
			return grabbed(m)
		}
		// The terminal does not report a release outside its window, so any other report ends the drag too.
		release := m
		release.Action, p.grabbed = keymap.Release, nil
		changed = grabbed(release) || changed
		if m.Action == keymap.Release {
			return changed
		}
	}
	for _, h := range slices.Backward(p.hotspots) {
		switch {
		case !p.at.In(h.area):
			continue
		case h.Raw != nil:
			if m.IsPress() {
				p.grabbed = h.Raw
			}
			return h.Raw(m) || changed
		case h.isSet() && m.IsPress() && m.Button == keymap.LeftButton:
			perform(h.Action)
		case h.Menu != nil && m.IsPress() && m.Button == keymap.RightButton:
			h.Menu()
		case h.Scroll != nil && Wheel(m) != 0:
			h.Scroll(Wheel(m))
		default:
			continue
		}
		return true
	}
	return changed
}

// DrawTip draws the tip of the hotspot under the pointer, at the bottom of an area.
func (c *Canvas) DrawTip(area image.Rectangle, border term.Style) {
	h := c.hovered()
	if h.Tip == nil {
		return
	}
	const width = 48
	rows := h.Tip(min(width, area.Dx()) - 4)
	right := layout.Clamp(h.area.Max.X+2, width, area.Max.X)
	box := image.Rect(right-width, area.Max.Y-len(rows)-2, right, area.Max.Y).Intersect(area)
	c.PutRows(c.Frame(box, nil, nil, border), rows)
}

// Package layout is the geometry of tabs and splits: pure functions of an api.Layout, with no drawing.
//
// A pane's top row is its header, which also divides it from the pane above. Panes that lie side by
// side have a column between them.
package layout

import (
	"image"
	"math"

	"construct/internal/api"
	"construct/internal/api/tabtree"
)

// The least that a pane gets while there is room, its header included.
const (
	MinCols = 6
	MinRows = 3
)

// Pane is where a session lies, its header included.
type Pane struct {
	Session string
	Area    image.Rectangle
}

// Divider is the line between two children of a split.
type Divider struct {
	Area    image.Rectangle
	Stacked bool // it lies across, on the headers of the panes below it

	split *api.Node
	index int             // of the child before it
	whole image.Rectangle // the split's area
}

// Plan is a tree laid out in an area.
type Plan struct {
	Panes    []Pane // in reading order
	Dividers []Divider
}

// Arrange lays a tree out. Where there is too little room, some panes get an empty area.
func Arrange(root *api.Node, area image.Rectangle) (p Plan) {
	if root != nil {
		p.place(root, area)
	}
	return p
}

func (p *Plan) place(n *api.Node, area image.Rectangle) {
	if len(n.Children) == 0 {
		p.Panes = append(p.Panes, Pane{n.Session, area})
		return
	}
	at, _ := extent(area, n.Stacked)
	for i, size := range sizes(n, area) {
		if i > 0 {
			p.Dividers = append(p.Dividers, Divider{slice(area, n.Stacked, at, 1), n.Stacked, n, i - 1, area})
			at += gap(n.Stacked)
		}
		p.place(n.Children[i], slice(area, n.Stacked, at, size))
		at += size
	}
}

func gap(stacked bool) int {
	if stacked {
		return 0
	}
	return 1
}

// extent returns where an area starts and ends along an axis.
func extent(area image.Rectangle, stacked bool) (from, to int) {
	if stacked {
		return area.Min.Y, area.Max.Y
	}
	return area.Min.X, area.Max.X
}

// slice returns the part of an area that starts at a place along an axis.
func slice(area image.Rectangle, stacked bool, at, size int) image.Rectangle {
	part := area
	if stacked {
		part.Min.Y, part.Max.Y = at, at+size
	} else {
		part.Min.X, part.Max.X = at, at+size
	}
	return part.Intersect(area)
}

// least returns the room that a tree needs along an axis.
func least(n *api.Node, stacked bool) (need int) {
	if len(n.Children) == 0 {
		if stacked {
			return MinRows
		}
		return MinCols
	}
	for _, child := range n.Children {
		if n.Stacked == stacked {
			need += least(child, stacked)
		} else {
			need = max(need, least(child, stacked))
		}
	}
	if n.Stacked == stacked {
		need += gap(stacked) * (len(n.Children) - 1)
	}
	return need
}

// sizes shares a split's area among its children by weight, and then tops up any that got too little.
func sizes(n *api.Node, area image.Rectangle) []int {
	from, to := extent(area, n.Stacked)
	room := max(0, to-from-gap(n.Stacked)*(len(n.Children)-1))
	var total, sum float64
	for _, child := range n.Children {
		total += child.Weight
	}
	got, need := make([]int, len(n.Children)), make([]int, len(n.Children))
	at := 0
	for i, child := range n.Children {
		sum += child.Weight
		end := int(math.Round(float64(room) * sum / total))
		got[i], need[i], at = end-at, least(child, n.Stacked), end
	}
	for short := range got {
		for ample := range got {
			if moved := min(need[short]-got[short], got[ample]-need[ample]); moved > 0 {
				got[short] += moved
				got[ample] -= moved
			}
		}
	}
	return got
}

// Find returns a session's area.
func (p Plan) Find(session string) (image.Rectangle, bool) {
	for _, pane := range p.Panes {
		if pane.Session == session {
			return pane.Area, true
		}
	}
	return image.Rectangle{}, false
}

// Direction is a way across the screen.
type Direction struct {
	Vertical bool
	Step     int // -1 for left or up, else 1
}

// The directions.
var (
	Left  = Direction{false, -1}
	Right = Direction{false, 1}
	Up    = Direction{true, -1}
	Down  = Direction{true, 1}
)

// Neighbour returns the pane next to a session's, going round at the edge. Of several it takes
// the preferred one, else the one that shares the most border. With none it returns the session.
func (p Plan) Neighbour(session string, d Direction, preferred string) string {
	own, _ := p.Find(session)
	var whole image.Rectangle
	for _, pane := range p.Panes {
		whole = whole.Union(pane.Area)
	}
	first, last := extent(whole, d.Vertical)
	from, to := extent(own, d.Vertical)
	at := from - 1 - gap(d.Vertical)
	if d.Step > 0 {
		at = to + gap(d.Vertical)
	}
	if at < first {
		at = last - 1
	} else if at >= last {
		at = first
	}
	low, high := extent(own, !d.Vertical)
	strip := slice(slice(whole, d.Vertical, at, 1), !d.Vertical, low, high-low)
	best, most := session, 0
	for _, pane := range p.Panes {
		shared := pane.Area.Intersect(strip).Size()
		if cells := shared.X * shared.Y; cells > 0 && pane.Session == preferred {
			return preferred
		} else if cells > most {
			best, most = pane.Session, cells
		}
	}
	return best
}

// MoveTo moves the divider as near to a point as the panes on each side allow. It changes the tree.
func (d Divider) MoveTo(point image.Point) {
	got := sizes(d.split, d.whole)
	now, _ := extent(d.whole, d.Stacked)
	for _, size := range got[:d.index+1] {
		now += size
	}
	now += d.index * gap(d.Stacked)
	want, _ := extent(image.Rectangle{Min: point}, d.Stacked)
	before, after := d.index, d.index+1
	shrink := max(0, got[before]-least(d.split.Children[before], d.Stacked))
	grow := max(0, got[after]-least(d.split.Children[after], d.Stacked))
	moved := min(max(want-now, -shrink), grow)
	if moved == 0 {
		return
	}
	got[before] += moved
	got[after] -= moved
	for i, child := range d.split.Children {
		child.Weight = float64(max(1, got[i]))
	}
}

// Resize moves the divider after a session's pane, or for the last pane the one before it, by so many cells.
// It changes the tree, and returns the divider.
func (p Plan) Resize(session string, d Direction, cells int) (moved Divider, ok bool) {
	own, _ := p.Find(session)
	from, to := extent(own, d.Vertical)
	for _, edge := range []int{to, from - gap(d.Vertical)} {
		for _, divider := range p.Dividers {
			at, _ := extent(divider.Area, d.Vertical)
			if divider.Stacked == d.Vertical && at == edge && own.In(divider.whole) {
				divider.MoveTo(image.Pt(at+d.Step*cells, at+d.Step*cells))
				return divider, true
			}
		}
	}
	return Divider{}, false
}

// Shares returns the request that gives the divider's split the weights that it has now.
func (d Divider) Shares() (req api.ResizeRequest) {
	for _, child := range d.split.Children {
		req.Shares = append(req.Shares, api.Share{Session: tabtree.Sessions(child)[0], Weight: child.Weight})
	}
	return req
}

// Headers returns the top row of each pane.
func (p Plan) Headers() (rows []image.Rectangle) {
	for _, pane := range p.Panes {
		rows = append(rows, slice(pane.Area, true, pane.Area.Min.Y, 1))
	}
	return rows
}

// CanSplit reports whether a pane of that size has room for two.
func CanSplit(area image.Rectangle, stacked bool) bool {
	from, to := extent(area, stacked)
	return to-from >= 2*least(&api.Node{}, stacked)+gap(stacked)
}

// Clamp limits n to a range. If the range is empty, low wins.
func Clamp(n, low, high int) int { return max(low, min(n, high)) }

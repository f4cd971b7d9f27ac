package review

import (
	"fmt"
	"image"
	"path"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/text"
)

const (
	treeFrom       = 90  // the width of the view from which the tree is shown
	sideBySideFrom = 130 // the width of the diff from which old and new stand side by side
	margin         = 3   // rows that stay on the screen above and below the cursor
)

func (v *view) Draw(c *canvas.Canvas, screen image.Rectangle) {
	v.follow()
	st, s := v.st, v.current()
	v.painter.theme, v.painter.overlap = st.Theme, s.Overlap
	title := text.Dotted(text.New("Changes by "+st.Label(v.session), text.Bold(st.Theme.Accent)), v.summary())
	c.Frame(screen, title, v.standing(s), st.Theme.Accent)
	c.BlockMouse(screen, nil)
	area := canvas.Inset(screen, 1, 1, 2, 1) // the cursor's mark is the left margin
	if len(v.rows) == 0 {
		c.PutCentred(area, text.Paragraph(v.whyEmpty(), text.Muted, max(1, area.Dx()-2)))
		return
	}
	if (screen.Dx() >= treeFrom) != v.flipTree {
		tree := area
		tree.Max.X = area.Min.X + min(layout.Clamp(area.Dx()/5, 24, 44), area.Dx()/2)
		area.Min.X = min(area.Max.X, tree.Max.X+1)
		c.Divider(image.Rect(tree.Max.X, area.Min.Y, area.Min.X, area.Max.Y), nil, st.Theme.Border)
		v.drawTree(c, tree)
	}
	if sideBySide := (area.Dx() >= sideBySideFrom) != v.flipSides; sideBySide != v.sideBySide {
		v.change(func() { v.sideBySide = sideBySide })
	}
	if !area.Empty() {
		v.drawRows(c, area)
	}
}

func (v *view) whyEmpty() string {
	switch {
	case !v.loaded:
		return "Loading…"
	case v.problem != nil:
		return v.problem.Error()
	}
	return "Nothing has changed against " + v.diff.Base + "."
}

func (v *view) summary() term.Line {
	var files, added, removed int
	for _, f := range v.files {
		if !f.unchanged {
			files, added, removed = files+1, added+f.Added, removed+f.Removed
		}
	}
	if files == 0 {
		return nil
	}
	changed := text.Plural(files, "file") + " changed against " + v.diff.Base
	return text.Words(text.New(changed, text.Plain), v.painter.counts(added, removed))
}

// standing says how the review, the check, the landing and the pull request stand.
func (v *view) standing(s *api.Session) term.Line {
	t, seen := v.st.Theme, 0
	var line term.Line
	add := func(shown bool, words string, style term.Style) {
		if shown {
			line = text.Dotted(line, text.New(words, style))
		}
	}
	for _, f := range v.files {
		if f.Seen {
			seen++
		}
	}
	add(progressOf(s).working, "the agent is working", text.Muted)
	add(seen > 0, fmt.Sprintf("%d of %d seen", seen, len(v.files)), text.Muted)
	add(s.Review.Drafts > 0, text.Plural(s.Review.Drafts, "comment")+" to keep or drop", t.Attention)
	add(s.Review.Unsent > 0, text.Plural(s.Review.Unsent, "comment")+" to send", t.Accent)
	add(s.Check.Status != "", "check "+string(s.Check.Status), checkStyle(t, s.Check.Status))
	add(s.Landing.Status != "" && !s.Landing.Outdated, landingWords(s.Landing), text.Plain)
	add(s.PullRequest.Number != 0, fmt.Sprintf("#%d %s", s.PullRequest.Number, s.PullRequest.Summary()), text.Plain)
	return line
}

// marked reports in which halves of a row the cursor or the selection is.
func (v *view) marked(at int) (halves [2]bool) {
	halves[v.side] = at == v.cursor || v.anchor >= 0 && at >= min(v.anchor, v.cursor) && at <= max(v.anchor, v.cursor)
	return halves
}

func (v *view) paint(at int) []term.Row {
	return v.painter.paint(v.files[v.rows[at].file], v.rows[at], v.marked(at))
}

// topFor returns the first row from which a row is on the screen whole. One line is left for the file's heading.
func (v *view) topFor(last int) int {
	room := v.height - 1 - len(v.paint(last))
	for ; last > 0; last-- {
		room -= len(v.paint(last - 1))
		if room < 0 {
			break
		}
	}
	return last
}

func (v *view) drawRows(c *canvas.Canvas, area image.Rectangle) {
	v.painter.width, v.height = area.Dx(), area.Dy()
	around := min(margin, v.height/4)
	if v.top != v.cursor || v.rows[v.cursor].kind != fileRow {
		v.top = min(v.top, max(0, v.cursor-around))
	}
	v.top = min(v.cursor, max(v.top, v.topFor(min(v.cursor+around, len(v.rows)-1))))

	c.AddHotspot(area, canvas.Hotspot{Scroll: v.scroll})
	y := 0
	if first := v.rows[v.top]; first.kind != fileRow && v.height > 1 {
		c.PutRows(area, v.paint(v.files[first.file].start))
		y++
	}
	for at := v.top; at < len(v.rows) && y < v.height; at++ {
		rows := v.paint(at)
		box := canvas.Inset(area, 0, y, 0, max(0, v.height-y-len(rows)))
		c.PutRows(box, rows)
		c.OnClick(box, func() { v.click(at, newSide) })
		if v.rows[at].split {
			c.OnClick(canvas.Inset(box, 0, 0, box.Dx()/2, 0), func() { v.click(at, oldSide) })
		}
		y += len(rows)
	}
}

// click moves the cursor to a row. On the row that has it, it is Enter.
func (v *view) click(at int, on side) {
	if at >= len(v.rows) {
		return
	}
	if at == v.cursor && v.rows[at].kind != lineRow {
		v.open()
	}
	v.cursor, v.side = min(at, len(v.rows)-1), on
}

// treeRow is a folder, or a file if it has one.
type treeRow struct {
	depth int
	name  string
	file  int // -1 for a folder
}

func treeOf(files []*file) (rows []treeRow) {
	var open []string // the folders above the last file, each with its whole path
	for i, f := range files {
		dir, name := path.Split(f.Path)
		if f.Member != "" {
			dir = f.Member + "/" + dir
		}
		for len(open) > 0 && !strings.HasPrefix(dir, open[len(open)-1]) {
			open = open[:len(open)-1]
		}
		parent := ""
		if len(open) > 0 {
			parent = open[len(open)-1]
		}
		if dir != parent {
			rows, open = append(rows, treeRow{len(open), dir[len(parent):], -1}), append(open, dir)
		}
		rows = append(rows, treeRow{len(open), name, i})
	}
	return rows
}

func (v *view) drawTree(c *canvas.Canvas, area image.Rectangle) {
	t, rows, current := v.st.Theme, treeOf(v.files), int(v.rows[v.cursor].file)
	at := slices.IndexFunc(rows, func(r treeRow) bool { return r.file == current })
	v.treeTop = layout.Clamp(v.treeTop, at-area.Dy()+1+min(1, len(rows)-1-at), max(0, at-1))
	v.treeTop = layout.Clamp(v.treeTop, 0, max(0, len(rows)-area.Dy()))
	c.AddHotspot(area, canvas.Hotspot{Scroll: func(rows int) { v.goToFile(current + rows/canvas.WheelRows) }})
	for y, r := range rows[v.treeTop:min(len(rows), v.treeTop+area.Dy())] {
		indent := text.Gap(min(2*r.depth, area.Dx()/4))
		if r.file < 0 {
			c.Put(canvas.Row(area, y), text.Concat(text.Gap(1), indent, text.New(r.name, text.Muted)))
			continue
		}
		f := v.files[r.file]
		mark, style := text.Gap(1), text.Plain
		if f.Seen {
			mark = text.New("✓", t.Success)
		}
		if f.Seen || f.Generated || f.unchanged {
			style = text.Muted
		}
		if f.Status == api.FileDeleted {
			style.Attr |= term.Strike
		}
		facts := v.painter.counts(f.Added, f.Removed)
		if slices.ContainsFunc(f.comments, func(c api.Comment) bool { return c.State != api.CommentResolved }) {
			facts = text.Words(text.New("┃", t.Accent), facts)
		}
		line := text.Spread(text.Concat(mark, indent, text.New(r.name, style)), text.Concat(text.Gap(1), facts), area.Dx())
		if r.file == current {
			line = t.Shaded(line, area.Dx())
		}
		c.Put(canvas.Row(area, y), line)
		c.OnClick(canvas.Row(area, y), func() { v.goToFile(r.file) })
	}
}

package panes

import (
	"cmp"
	"fmt"
	"image"

	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
)

// Draw draws the current tab.
func (w *Panes) Draw(c *canvas.Canvas, area image.Rectangle) {
	st := w.st
	if st.Tabs.Tab() == nil {
		w.drawEmpty(c, area)
		return
	}
	plan := st.Plan()
	for _, p := range plan.Panes {
		w.drawPane(c, p)
	}
	for i, d := range plan.Dividers {
		if !d.Stacked {
			c.Divider(d.Area, plan.Headers(), st.Theme.Border)
		}
		c.AddHotspot(d.Area, canvas.Hotspot{Raw: w.dragDivider(plan, i)})
	}
}

// dragDivider returns what moves one of a plan's dividers with the mouse.
func (w *Panes) dragDivider(plan layout.Plan, i int) func(keymap.Mouse) bool {
	st := w.st
	// The tree is replaced whenever the tabs change, so the divider has to be found again each time.
	with := func(do func(layout.Divider)) {
		if now := st.Plan().Dividers; len(now) == len(plan.Dividers) {
			do(now[i])
		}
	}
	drag := st.Drag(func(to image.Point) { with(func(d layout.Divider) { d.MoveTo(to) }) },
		func() { with(func(d layout.Divider) { st.Tabs.Resize(d.Shares()) }) })
	return func(m keymap.Mouse) bool {
		// A horizontal divider is made of headers, which a press also focuses.
		for _, p := range plan.Panes {
			if m.IsPress() && image.Pt(m.X, m.Y).In(p.Area) {
				st.Show(p.Session, api.Here)
			}
		}
		return drag(m)
	}
}

func (w *Panes) drawPane(c *canvas.Canvas, p layout.Pane) {
	st := w.st
	s := st.Fleet.Sessions[p.Session]
	c.Put(p.Area, w.header(c, p, s))
	c.OnClick(p.Area, func() { st.Show(p.Session, api.Here) })

	b := w.Panels(p.Session)
	body := b.arrange(canvas.Inset(p.Area, 0, 1, 0, 0))
	b.draw(c, body)
	if body.Empty() {
		return
	}
	footer := w.footer(p.Session, s)
	if shown := w.panes[p.Session]; shown != nil {
		shown.view.Draw(c.Screen)
		c.AddHotspot(body, canvas.Hotspot{Raw: w.paneMouse(p.Session)})
		shown.uncovered = len(footer) == 0 || shown.view.Copying()
		if shown.uncovered {
			return
		}
	}
	if len(footer) > 0 {
		last := canvas.Row(body, body.Dy()-1)
		room := canvas.Inset(last, 2, 0, 2, 0)
		footer[0].Line = text.Fit(footer[0].Line, max(room.Dx()/2, room.Dx()-canvas.ItemsWidth(footer[1:])-canvas.ItemGap))
		c.Put(last, text.Rule(c.Bar(room, canvas.FitItems(footer, room.Dx())), nil, last.Dx(), st.Theme.Border))
	}
}

func (w *Panes) header(c *canvas.Canvas, p layout.Pane, s *api.Session) term.Line {
	st := w.st
	line, name := st.Theme.Border, text.Plain
	if p.Session == st.Tabs.Focused() {
		name = text.Strong
		if st.Area == state.InPane {
			line, name = st.Theme.Accent, text.Bold(st.Theme.Accent)
		}
	}
	var marks term.Line // that stay when the title is cut
	if st.Tabs.Tab().Synced {
		line, marks = text.Bold(st.Theme.Failure), text.New(" SYNC ", st.Theme.Alarm())
	}
	title := text.New(st.Fleet.Title(p.Session), name)
	if s == nil {
		return text.Rule(title, nil, p.Area.Dx(), line)
	}
	marks = text.Words(marks, st.Theme.ModeBadge(s, p.Area.Dx() < 50), w.sizeMark(c, s))
	if st.Tabs.Tab().Zoomed {
		marks = text.Words(marks, text.New("[zoomed]", st.Theme.Accent))
	}
	var repository term.Line // which a worktree's title gives way to
	if s.WorktreeDir() != "" {
		repository = text.Fit(text.Facts(s.Project), p.Area.Dx()/4)
	}
	const leastTitle, margins = 4, 11
	room := p.Area.Dx() - term.LineWidth(marks) - term.LineWidth(repository) - margins
	if marks != nil || repository != nil {
		title = text.Fit(title, max(room, leastTitle))
	}
	left := text.Words(st.Theme.Mark(s), title, marks)
	var remark term.Line
	if s.Held != "" {
		remark = text.New(text.Plural(s.Queued, "prompt")+" held: "+s.Held, st.Theme.Attention)
	} else if !s.State.Ended() && (s.Title != s.Harness || !text.RunsProgram(s)) { // else the title says it
		remark = text.New(s.Detail, text.Muted)
	}
	// Enough of the line is left to show which pane has the focus.
	if room := p.Area.Dx() - term.LineWidth(left) - term.LineWidth(repository) - 12; room >= 10 {
		left = text.Dotted(left, text.Fit(remark, room))
	}
	folder := paths.Tilde(s.Cwd)
	if s.WorktreeDir() != "" {
		folder = s.Project
	}
	for _, right := range []term.Line{text.Facts(s.Host, folder, text.Branch(s)), text.Facts(s.Host, text.Location(s))} {
		if term.LineWidth(left)+term.LineWidth(right)+8 <= p.Area.Dx() {
			return text.Rule(left, right, p.Area.Dx(), line)
		}
	}
	return text.Rule(left, repository, p.Area.Dx(), line)
}

// sizeMark says that a session has the size of another client's pane, and not of this one's.
func (w *Panes) sizeMark(c *canvas.Canvas, s *api.Session) term.Line {
	p := w.panes[s.ID]
	if p == nil || s.State.Ended() {
		return nil
	}
	cols, rows := p.view.Size()
	own := state.SizeOf(p.area)
	switch {
	case cols == 0 || cols == own.Cols && rows == own.Rows:
		return nil
	case w.st.Resizing():
		c.RedrawIn(0)
		return nil
	case cols > own.Cols || rows > own.Rows:
		return text.New("[cropped]", w.st.Theme.Attention)
	}
	return text.New(fmt.Sprintf("[%dx%d]", cols, rows), w.st.Theme.Attention)
}

// footer returns what a pane's last row says when no program is there to use it.
func (w *Panes) footer(session string, s *api.Session) []canvas.Item {
	st := w.st
	if host, down := st.Fleet.DownHost(session); down {
		problem := "✗ " + host.Name + " is out of reach; trying again: " + cmp.Or(host.Problem, "connecting")
		return []canvas.Item{{Line: text.New(problem, st.Theme.Failure)}}
	}
	if s == nil || !s.State.Ended() {
		return nil
	}
	button := func(command, label string, drop int) canvas.Item {
		it := st.Hint(command, label, drop)
		it.Click = func() { st.Show(session, api.Here) }
		return it
	}
	outcome := text.Words(st.Theme.Glyph(s.State), text.New(text.Outcome(s), text.Plain))
	return []canvas.Item{{Line: outcome}, button("restart-session", "restart", 1), button("close-pane", "close", 2)}
}

func (w *Panes) drawEmpty(c *canvas.Canvas, area image.Rectangle) {
	st := w.st
	if !st.Loaded || st.Holding() {
		return
	}
	rows := []term.Row{{Spans: text.New("No pane is open.", text.Strong)}, {}}
	keys := [][2]string{{"Enter", "start a shell"}, {st.HowTo("new-session"), "start an agent"}}
	if n := len(st.Fleet.Current()); n > 0 {
		keys = append(keys, [2]string{st.HowTo("focus-list"), "choose from " + text.Plural(n, "session")})
	}
	keys = append(keys, [2]string{st.HowTo("switch-project"), "go to another project"})
	keys = append(keys, [2]string{st.HowTo("help"), "all the keys"}, [2]string{st.HowTo("detach"), "leave"})
	c.PutCentred(area, append(rows, keyTable(st.Theme, keys, area.Dx())...))
}

// keyTable lays out keys beside what they do.
func keyTable(t text.Theme, pairs [][2]string, width int) (rows []term.Row) {
	column := 0
	for _, pair := range pairs {
		column = max(column, term.Width(pair[0])+2)
	}
	for _, pair := range pairs {
		meaning := text.Paragraph(pair[1], text.Plain, max(10, width-column))
		rows = append(rows, text.Beside(text.New(pair[0], t.Accent), column, meaning)...)
	}
	return rows
}

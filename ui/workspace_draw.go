package ui

import (
	"cmp"
	"image"
	"slices"

	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/term"
	"construct/ui/layout"
)

func (w *workspace) draw(area image.Rectangle) {
	a := w.app
	if a.tabs.Tab() == nil {
		w.drawEmpty(area)
		return
	}
	plan := w.plan()
	for _, p := range plan.Panes {
		w.drawPane(p)
	}
	for i, d := range plan.Dividers {
		if !d.Stacked {
			w.drawDivider(d.Area, headers(plan))
		}
		move := func(to image.Point) {
			// The tree is replaced at each update, so the divider has to be found again.
			if now := w.plan().Dividers; len(now) == len(plan.Dividers) {
				now[i].MoveTo(to)
			}
		}
		// A divider that lies across is made of headers, which a press also focuses.
		a.pointer.add(d.Area, spot{raw: w.drag(move, func(at image.Point) {
			if i := slices.IndexFunc(plan.Panes, func(p layout.Pane) bool { return at.In(p.Area) }); i >= 0 {
				a.show(plan.Panes[i].Session, layout.Here)
			}
		})})
	}
}

func headers(plan layout.Plan) (rows []image.Rectangle) {
	for _, p := range plan.Panes {
		rows = append(rows, row(p.Area, 0))
	}
	return rows
}

// drawDivider draws an upright line, joined to the headers that meet it.
func (w *workspace) drawDivider(line image.Rectangle, headers []image.Rectangle) {
	a := w.app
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
		a.put(row(line, n), text(glyph, a.theme.border))
	}
}

func (w *workspace) drawPane(p layout.Pane) {
	a := w.app
	s := a.fleet.sessions[p.Session]
	a.put(p.Area, w.header(p, s))
	a.pointer.add(p.Area, spot{click: func() { a.show(p.Session, layout.Here) }})

	b := w.board(p.Session)
	body := b.arrange(inset(p.Area, 0, 1, 0, 0))
	b.draw(body)
	if body.Empty() {
		return
	}
	foot := w.foot(p.Session, s)
	if shown := w.panes[p.Session]; shown != nil {
		shown.view.Draw(a.screen)
		a.pointer.add(body, spot{raw: w.paneMouse(p.Session)})
		if shown.bare = len(foot) == 0 || shown.view.Copying(); shown.bare {
			return
		}
	}
	if len(foot) > 0 {
		last := row(body, body.Dy()-1)
		room := inset(last, 2, 0, 2, 0)
		foot[0].line = fit(foot[0].line, max(room.Dx()/2, room.Dx()-itemsWidth(foot[1:])-itemGap))
		a.put(last, rule(a.bar(room, shed(foot, room.Dx())), nil, last.Dx(), a.theme.border))
	}
}

func (w *workspace) header(p layout.Pane, s *api.Session) term.Line {
	a := w.app
	line, name := a.theme.border, plain
	if p.Session == a.tabs.Focused() {
		name = strong
		if a.keyboard.area == inPane {
			line, name = a.theme.accent, bold(a.theme.accent)
		}
	}
	title := text(a.fleet.title(p.Session), name)
	if s == nil {
		return rule(title, nil, p.Area.Dx(), line)
	}
	left := words(a.theme.glyph(s.State), title, a.theme.looseBadge(s, p.Area.Dx() < 50))
	if a.tabs.Tab().Zoomed {
		left = words(left, text("[zoomed]", a.theme.accent))
	}
	var remark term.Line
	if s.Held != "" {
		remark = text(plural(s.Queued, "prompt")+" held: "+s.Held, a.theme.attention)
	} else if !s.State.Ended() {
		remark = text(s.Detail, muted)
	}
	// Enough of the line is left to show which pane has the focus.
	if room := p.Area.Dx() - term.LineWidth(left) - 12; room >= 10 {
		left = dotted(left, fit(remark, room))
	}
	folder := paths.Tilde(s.Cwd)
	if s.Worktree != nil {
		folder = ""
	}
	right := dotted(text(s.Host, muted), text(folder, muted), text(branch(s), muted))
	if term.LineWidth(left)+term.LineWidth(right)+8 > p.Area.Dx() {
		right = dotted(text(s.Host, muted), text(whereabouts(s), muted))
	}
	return rule(left, right, p.Area.Dx(), line)
}

// foot returns what a pane's last row says when no program is there to use it.
func (w *workspace) foot(session string, s *api.Session) []item {
	a := w.app
	on := func(command, label string, spare int) item {
		it := a.hint(command, label, spare)
		it.click = func() {
			a.show(session, layout.Here)
			a.do(command)
		}
		return it
	}
	if host, down := a.fleet.downHost(session); down {
		return []item{{line: text("✗ "+host.Name+" is out of reach; trying again: "+cmp.Or(host.Problem, "connecting"), a.theme.failure)}}
	}
	if s == nil || !s.State.Ended() {
		return nil
	}
	return []item{{line: words(a.theme.glyph(s.State), text(outcome(s), plain))}, on("restart-session", "restart", 1), on("close-pane", "close", 2)}
}

func (w *workspace) drawEmpty(area image.Rectangle) {
	a := w.app
	if !a.link.loaded || a.keyboard.holds > 0 {
		return
	}
	rows := []term.Row{{Spans: text("No pane is open.", strong)}, {}}
	keys := [][2]string{{"Enter", "start a shell"}, {a.howTo("new-session"), "start an agent"}}
	if n := len(a.fleet.current()); n > 0 {
		keys = append(keys, [2]string{a.howTo("focus-list"), "choose from " + plural(n, "session")})
	}
	keys = append(keys, [2]string{a.howTo("help"), "all the keys"}, [2]string{a.howTo("detach"), "leave"})
	a.putCentred(area, append(rows, a.keyTable(keys, area.Dx())...))
}

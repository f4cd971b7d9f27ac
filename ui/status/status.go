// Package status lays out the status line: the tabs, the facts of the current session, and the totals of the fleet.
package status

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/state"
	"construct/ui/text"
	"construct/ui/views"
)

// Line is what the status line shows besides the State.
type Line struct {
	Chord         keymap.Chord // begun and not finished
	Session       *api.Session // the one that commands act on; may be nil
	HiddenWidgets term.Line    // counts that session's hidden panels
	HelpHint      bool         // the minibuffer has no room for its hints
}

// Render returns the tabs and the facts for an area, and makes them answer the mouse.
func (l Line) Render(c *canvas.Canvas, st *state.State, area image.Rectangle) term.Line {
	width, facts := area.Dx(), l.facts(st)
	// The tabs' names go before all the facts but those that cannot be dropped.
	essential := slices.DeleteFunc(slices.Clone(facts), func(it canvas.Item) bool { return it.Drop > 0 || len(it.Line) == 0 })
	tabs := tabItems(st, width/2, wideTab)
	if named := tabItems(st, width-canvas.ItemsWidth(essential)-canvas.ItemGap, narrowTab); canvas.ItemsWidth(named) > width/2 {
		tabs = named
	}
	facts = canvas.FitItems(facts, width-canvas.ItemsWidth(tabs)-canvas.ItemGap)
	tabs = tabItems(st, width-canvas.ItemsWidth(facts)-canvas.ItemGap, wideTab)
	right := canvas.Inset(area, width-canvas.ItemsWidth(facts), 0, 0, 0)
	return text.Spread(c.Bar(area, tabs), c.Bar(right, facts), width)
}

// The most cells of a tab's name that are shown, and the most that are worth dropping facts for.
const wideTab, narrowTab = 20, 10

// tabItems names the tabs as fully as width allows, after their project if there are several. If not even their numbers
// fit, those near the current one stay.
func tabItems(st *state.State, width, room int) (items []canvas.Item) {
	var project []canvas.Item
	if len(st.Projects()) > 1 {
		name := text.Fit(text.New(st.ProjectName(), text.Strong), narrowTab)
		project = append(project, canvas.Button(text.Words(name, text.New("│", text.Muted)), "switch-project", 1))
	}
	tabs, current := st.Tabs.List(), st.Tabs.Position()
	for ; room >= 0; room -= 2 {
		items = slices.Clone(project)
		for i, tab := range tabs {
			items = append(items, tabItem(st, tab, i, current, room))
		}
		if canvas.ItemsWidth(items) <= width {
			break
		}
	}
	return canvas.FitItems(items, width)
}

// tabItem shows a tab's number, and so many cells of its name or of its focused session's title.
func tabItem(st *state.State, tab api.Tab, i, current, room int) canvas.Item {
	number, name := text.Muted, text.Plain
	if i == current {
		number, name, room = text.Bold(st.Theme.Accent), text.Bold(st.Theme.Accent), max(room, 12)
	}
	title := text.New(st.TabName(tab), name)
	label := text.Words(text.New(fmt.Sprint(i+1), number), text.Fit(title, room))
	if i == current {
		label = text.Concat(text.New("[", number), label, text.New("]", number))
	}
	if tab.Synced {
		label = text.Words(label, text.New(" SYNC ", st.Theme.Alarm()))
	}
	var sessions []*api.Session
	for _, id := range tabtree.Sessions(tab.Root) {
		sessions = append(sessions, st.Fleet.Sessions[id])
	}
	return canvas.Item{
		Line:   text.Words(label, st.Theme.AttentionMark(sessions)),
		Drop:   max(i-current, current-i),
		Action: canvas.Action{Click: func() { st.GoToTab(i) }},
	}
}

// facts describes the current session, and then the fleet.
func (l Line) facts(st *state.State) (items []canvas.Item) {
	t, s := st.Theme, l.Session
	if len(l.Chord) > 0 {
		items = append(items, canvas.Item{Line: text.New(" "+l.Chord.String()+" ", text.Reversed(t.Accent))})
	}
	if s != nil {
		usage := func(line term.Line, drop int) canvas.Item {
			it := canvas.Button(line, "context", drop)
			it.Tip = func(width int) []term.Row { return views.ContextRows(st, s, width) }
			return it
		}
		items = append(items,
			canvas.Button(l.HiddenWidgets, "toggle-widgets", 6),
			canvas.Button(gate(t, s), "approval-mode", 1),
			canvas.Item{Line: text.New(s.Model, text.Plain), Drop: 5},
			usage(t.ContextGauge(s.Context), 3),
			usage(text.New(text.Tokens(s.Usage), text.Muted), 8),
			usage(text.New(text.Dollars(s.Usage.CostUSD), text.Plain), 4),
		)
	}
	all := st.Fleet.Totals()
	items = append(items, canvas.Button(queueSummary(st.Fleet.Queue), "tasks", 6), canvas.Button(summary(all, s), "focus-list", 7))
	if all.Blocked > 0 {
		needs := "need you"
		if all.Blocked == 1 {
			needs = "needs you"
		}
		waiting := text.New(fmt.Sprint("▲ ", all.Blocked, " ", needs), text.Bold(t.Attention))
		items = append(items, canvas.Button(waiting, "next-attention", 0))
	}
	if l.HelpHint {
		items = append(items, st.Hint("help", "help", 9))
	}
	return items
}

// summary counts the fleet, with what it has spent unless that is all the current session's.
func summary(all state.Totals, s *api.Session) term.Line {
	count, spent := text.Plural(all.Sessions, "session"), ""
	if all.Working > 0 {
		count = fmt.Sprintf("%d of %d working", all.Working, all.Sessions)
	}
	if s == nil || all.Usage != s.Usage {
		spent = cmp.Or(text.Dollars(all.Usage.CostUSD), text.Tokens(all.Usage))
	}
	if s != nil && s.Usage != (harness.Usage{}) {
		count = "│ " + count
	}
	return text.Facts(count, spent)
}

// queueSummary counts the tasks that are still open.
func queueSummary(q api.TaskQueue) term.Line {
	open := 0
	for _, t := range q.Tasks {
		if !t.State.Closed() {
			open++
		}
	}
	switch {
	case open == 0:
		return nil
	case q.Paused:
		return text.Facts(text.Plural(open, "task") + ", paused")
	}
	return text.Facts(text.Plural(open, "task"))
}

// gate says who stops a session's risky writes.
func gate(t text.Theme, s *api.Session) term.Line {
	if badge := t.ModeBadge(s, false); badge != nil {
		return badge
	}
	if s.Agent == "" && s.Parent == "" && text.IsBare(s.Harness) {
		return nil
	}
	return t.GatedBy(s.GatedBy, string(s.ApprovalMode))
}

// Notice returns the message on show for an area, and makes a click there open the recent messages.
func Notice(c *canvas.Canvas, st *state.State, n *state.Notice, area image.Rectangle) term.Line {
	c.RedrawIn(time.Until(st.Notices.Until))
	c.AddHotspot(area, canvas.Hotspot{Action: canvas.Action{Command: "messages"}})
	line := text.New(n.Text, text.Plain)
	if n.Error {
		line = text.Words(text.New("✗", st.Theme.Failure), line)
	}
	if term.LineWidth(line) > area.Dx() {
		return text.Spread(line, text.KeyLabel(st.HowTo("messages"), "more"), area.Dx())
	}
	return line
}

package views

import (
	"construct/harness"
	"construct/internal/api"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// Context opens the breakdown of a session's context and usage.
func Context(st *state.State, s *api.Session) {
	layOut := func(width int) dialog.Document { return dialog.Document{Rows: ContextRows(st, s, width)} }
	v := dialog.View(st, "Context of "+st.Fleet.Title(s.ID), dialog.FromState(st, layOut))
	v.Compact = true
}

// ContextRows breaks down a session's context and usage. An estimate is marked ~.
func ContextRows(st *state.State, s *api.Session, width int) (rows []term.Row) {
	width = min(width, 56)
	add := func(left, right term.Line) { rows = append(rows, term.Row{Spans: text.Spread(left, right, width)}) }
	section := func(title string, right term.Line) {
		if len(rows) > 0 {
			add(nil, nil)
		}
		add(text.New(title, text.Strong), right)
	}
	usage := func(title string, u harness.Usage) {
		if u == (harness.Usage{}) {
			return
		}
		section(title, text.New(text.Dollars(u.CostUSD), text.Plain))
		for i, n := range []int64{u.Input, u.Cached, u.Output} {
			if n > 0 {
				label := []string{"input", "read from cache", "output"}[i]
				add(text.New(label, text.Muted), text.New(text.Count(n), text.Plain))
			}
		}
	}
	if c := s.Context; c.Used > 0 {
		used := text.Count(c.Used)
		if c.Window > 0 {
			used += " of " + text.Count(c.Window) + " · " + text.Percent(c.Used, c.Window)
		}
		section("Context", text.New(used, text.Plain))
		for _, part := range c.Parts {
			size := text.Count(part.Tokens)
			if part.Estimated {
				size = "~" + size
			}
			gauge := text.Gauge(part.Tokens, c.Used, 10, st.Theme.Accent)
			add(text.New(part.Name, text.Muted), text.Concat(gauge, text.Spread(nil, text.New(size, text.Plain), 8)))
		}
	}
	usage("This session", s.Usage)
	if len(rows) == 0 {
		rows = text.Paragraph(st.Fleet.Title(s.ID)+" has reported no context or usage.", text.Muted, width)
	}
	if all := st.Fleet.Totals(); all.Usage != s.Usage {
		usage("All "+text.Plural(all.Sessions, "session"), all.Usage)
	}
	return rows
}

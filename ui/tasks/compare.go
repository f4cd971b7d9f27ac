package tasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
	"construct/ui/approval"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// workWidth is the least that each agent's answer and diff need in order to stand side by side.
const workWidth = 56

// comparison shows the agents of a task or a group.
type comparison struct {
	*dialog.Viewer
	st *state.State
	Views
	id string
}

// Compare opens the comparison of a task's agents, or of a group's.
func Compare(st *state.State, views Views, id string) {
	v := &comparison{st: st, Views: views, id: id}
	v.Viewer = dialog.View(st, "Compare", v.load)
	v.Section = "agent"
}

// CompareSession is Compare for the task or the group that a session belongs to.
func CompareSession(st *state.State, views Views, s *api.Session) {
	id := cmp.Or(s.Task, s.ID)
	if parent := st.Fleet.Sessions[s.Parent]; parent != nil && text.IsGroup(parent) {
		id = parent.ID
	} else if s.Task == "" && !text.IsGroup(s) {
		st.Inform("This session belongs to no task and no group, so there is nothing to compare.")
		return
	}
	Compare(st, views, id)
}

func (v *comparison) load(ctx context.Context, width int, show func(dialog.Document)) error {
	st := v.st
	c, err := client.CallRetrying(ctx, st.Client, api.Compare, api.TaskRef{ID: v.id})
	if err != nil {
		return err
	}
	var theme text.Theme
	st.Locked(func() { theme, v.Title, v.Keys = st.Theme, "Compare: "+c.Title, v.keys(c.Candidates) })
	doc := dialog.Document{Rows: table(c.Candidates, theme, width)}
	each := width
	if n := max(1, len(c.Candidates)); (width+2)/n-2 >= workWidth {
		each = (width+2)/n - 2
	}
	var beside []term.Row
	for i, one := range c.Candidates {
		rows := work(ctx, st, fmt.Sprint(i+1), one, theme, each)
		if each == width {
			doc.Sections = append(doc.Sections, len(doc.Rows)+1)
			doc.Rows = slices.Concat(doc.Rows, []term.Row{{}}, rows)
			continue
		}
		beside = append(beside, make([]term.Row, max(0, len(rows)-len(beside)))...)
		for y, row := range rows {
			beside[y].Spans = text.Concat(text.Spread(beside[y].Spans, nil, i*(each+2)), text.Fit(row.Spans, each))
		}
	}
	doc.Rows = slices.Concat(doc.Rows, []term.Row{{}}, beside)
	show(doc)
	return nil
}

func table(candidates []api.Candidate, t text.Theme, room int) (rows []term.Row) {
	cells := [][]string{append([]string{""}, api.CandidateColumns[1:]...)}
	for i, one := range candidates {
		cells = append(cells, append([]string{fmt.Sprint(i + 1)}, one.Cells()[1:]...))
	}
	rows = make([]term.Row, len(cells))
	widths := make([]int, len(cells[0]))
	for x := range widths {
		for _, row := range cells {
			widths[x] = max(widths[x], term.Width(row[x]))
		}
		room -= widths[x] + 2
	}
	widths[1] = max(8, widths[1]+min(0, room)) // the harness gives way
	for x, width := range widths {
		for y, row := range cells {
			style := map[string]term.Style{"passed": t.Success, "failed": t.Failure}[row[x]]
			if y == 0 {
				style = text.Muted
			}
			rows[y].Spans = text.Concat(rows[y].Spans, text.Spread(text.New(row[x], style), nil, width), text.Gap(2))
		}
	}
	return rows
}

// work lays out one agent's answer and diff.
func work(ctx context.Context, st *state.State, number string, one api.Candidate, t text.Theme, width int) []term.Row {
	rows := []term.Row{{Spans: text.Rule(text.New(number+" "+one.Cells()[1], text.Bold(t.Accent)), nil, width, t.Border)}}
	rows = append(rows, approval.Markdown(cmp.Or(one.Answer, "It has given no answer."), width)...)
	if one.Files == 0 {
		return rows
	}
	diff, err := client.CallRetrying(ctx, st.Client, api.GetDiff, api.DiffRequest{Target: state.Target(one.Session.ID)})
	if err != nil {
		return append(rows, text.Paragraph(err.Error(), t.Failure, width)...)
	}
	for _, f := range diff.Files {
		rows = append(rows, term.Row{}, term.Row{Spans: text.Fit(text.New(f.Path, text.Strong), width)})
		if _, hunks, found := strings.Cut(f.Patch, "\n@@"); found && !f.Generated {
			rows = append(rows, text.Patch("@@"+hunks, width)...)
		} else {
			rows = append(rows, text.Paragraph(fmt.Sprintf("%s, +%d -%d", f.Status, f.Added, f.Removed), text.Muted, width)...)
		}
	}
	return rows
}

func (v *comparison) keys(candidates []api.Candidate) []dialog.Key {
	st := v.st
	// choose asks which agent is meant.
	choose := func(title string, then func(*api.Session)) func() {
		return func() {
			var choices []dialog.Choice
			for i, one := range candidates {
				name := fmt.Sprint(i+1, " ", one.Cells()[1])
				choices = append(choices, dialog.Choice{
					Name: name, Line: dialog.Columns(text.New(name, text.Plain), 32, text.Facts(one.Cells()[3:]...), nil),
					Pick: func() { then(st.Fleet.Add(one.Session)) },
				})
			}
			p := dialog.Pick(st, title, "", choices)
			p.Under, p.Close = v.Viewer, func() { st.OpenDialog(v.Viewer) }
		}
	}
	pick := func(s *api.Session) {
		state.Call(st, api.Pick, api.PickRequest{TaskRef: api.TaskRef{ID: v.id}, Target: state.Target(s.ID)}, func(api.Session) {
			st.Inform("Kept the work of " + text.Program(s) + "; the others are archived.")
			if st.Dialog == v.Viewer {
				st.OpenDialog(nil)
			}
		})
	}
	return []dialog.Key{
		{Name: "p", Label: "pick", Press: choose("Keep one, and archive the rest", pick)},
		{Name: "D", Label: "review", Press: choose("Review the work of", func(s *api.Session) { v.Review(st, s) })},
		{Name: "o", Label: "open", Press: choose("Go to the session of", func(s *api.Session) { st.Show(s.ID, api.Here) })},
		{Name: "r", Label: "refresh", Press: v.Load},
	}
}

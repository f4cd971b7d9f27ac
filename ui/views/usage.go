package views

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// usageDays are the times that the view goes through, each counted in days up to now.
var usageDays = []int{7, 30, 1}

// Usage opens a chart of what has been used, and the accounts' quotas.
func Usage(st *state.State) {
	var by, span int
	v := dialog.View(st, "Usage", func(ctx context.Context, width int, show func(dialog.Document)) error {
		var req api.UsageRequest
		var t text.Theme
		var days int
		st.Locked(func() { req.By, days, t = api.UsageKeys[by], usageDays[span], st.Theme })
		year, month, day := time.Now().Date()
		req.Since = api.Duration(time.Since(time.Date(year, month, day+1-days, 0, 0, 0, 0, time.Local)))
		report, err := client.CallRetrying(ctx, st.Client, api.GetUsage, req)
		if err == nil {
			show(dialog.Document{Rows: slices.Concat(usageRows(report, days, t, width), quotaRows(report.Accounts, t, width))})
		}
		return err
	})
	next := func(at *int, count int) func() {
		return func() {
			*at = (*at + 1) % count
			v.Load()
		}
	}
	v.Keys = []dialog.Key{
		{Name: "Tab", Label: "add up by", Press: next(&by, len(api.UsageKeys))},
		{Name: "t", Label: "time", Press: next(&span, len(usageDays))},
	}
}

func usageRows(r api.UsageReport, days int, t text.Theme, width int) (rows []term.Row) {
	const figures = 20
	when := fmt.Sprintf("The last %d days", days)
	if days == 1 {
		when = "Today"
	}
	sums := func(s api.Spend) term.Line {
		return text.Concat(text.Spread(nil, text.New(s.Cost(), text.Plain), figures-8),
			text.Spread(nil, text.New(text.Count(s.Tokens()), text.Muted), 8))
	}
	rows = append(rows, term.Row{Spans: text.Spread(text.New(when+", by "+string(r.By), text.Strong), sums(r.Total), width)}, term.Row{})
	// Bars measure cost or, where nothing has a price, tokens.
	size := func(s api.Spend) int64 { return int64(s.CostUSD * 1e6) }
	if r.Total.CostUSD == 0 {
		size = api.Spend.Tokens
	}
	var names int
	var most int64
	for i, row := range r.Rows {
		if day, err := time.Parse(time.DateOnly, row.Key); err == nil && r.By == api.ByDay {
			r.Rows[i].Title = day.Format("Mon 2 Jan")
		}
		names, most = max(names, min(term.Width(cmp.Or(r.Rows[i].Title, row.Key)), width/3)), max(most, size(row.Spend))
	}
	for _, row := range r.Rows {
		bar := text.Gauge(size(row.Spend), max(1, most), max(1, width-names-figures-2), t.Accent)
		name := text.Spread(text.New(cmp.Or(row.Title, row.Key), text.Plain), nil, names)
		rows = append(rows, term.Row{Spans: text.Spread(text.Words(name, bar), sums(row.Spend), width)})
	}
	if len(r.Rows) == 0 {
		rows = append(rows, text.Paragraph("No agent has reported any usage in that time.", text.Muted, width)...)
	}
	rows = append(rows, term.Row{})
	for _, note := range r.Notes() {
		rows = append(rows, text.Paragraph(note, text.Muted, width)...)
	}
	return rows
}

func quotaRows(accounts []api.Account, t text.Theme, width int) (rows []term.Row) {
	for _, a := range accounts {
		rows = append(rows, term.Row{},
			term.Row{Spans: text.Fit(text.Words(text.New(a.Name, text.Strong), text.New(a.Summary(), t.Attention)), width)})
		for _, w := range a.Windows {
			line := text.Words(text.Spread(text.New(w.Name(), text.Muted), nil, 12), text.Gauge(int64(w.UsedPercent), 100, 20, t.Accent),
				text.New(fmt.Sprintf("%3.0f%%", w.UsedPercent), text.Plain))
			if !w.ResetsAt.IsZero() {
				line = text.Words(line, text.New(" resets "+api.Clock(w.ResetsAt), text.Muted))
			}
			rows = append(rows, term.Row{Spans: text.Fit(line, width)})
		}
	}
	return rows
}

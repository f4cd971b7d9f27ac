package approval

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
	"construct/internal/api"
	"construct/term"
	"construct/ui/text"
	"construct/widgets"
)

// Rows lays out all that a request says, with nothing left out. A person must have seen the first so many to answer it.
func Rows(r api.Approval, t text.Theme, width int) (rows []term.Row, essential int) {
	for _, warning := range r.Warnings {
		rows = append(rows, text.Paragraph("! "+warning, text.Bold(t.Attention), width)...)
	}
	if r.Kind == harness.PlanRequest && r.Plan != "" {
		return slices.Concat(rows, Markdown(r.Plan, width), acceptRows(r, t, width)), len(rows) + 1
	}
	if r.Tool != "" {
		rows = append(rows, text.Verbatim(r.Tool, text.Muted, width)...)
	}
	rows = append(rows, text.Verbatim(r.Summary, text.Strong, width)...)
	if !strings.Contains(r.Summary, r.Command) {
		rows = append(rows, text.Verbatim(r.Command, text.Strong, width)...)
	}
	return slices.Concat(withDetail(rows, r, width), acceptRows(r, t, width)), len(rows)
}

// Markdown lays out what an agent wrote.
func Markdown(source string, width int) []term.Row {
	return widgets.Event(harness.Said(harness.Assistant, source), width, false)
}

// acceptRows lists a plan's ways to accept it.
func acceptRows(r api.Approval, t text.Theme, width int) (rows []term.Row) {
	for i, way := range r.Accepts {
		if i == 0 {
			rows = append(rows, term.Row{})
		}
		rows = append(rows, optionRows(text.New(fmt.Sprint(i+1), t.Accent), way, text.Plain, width)...)
	}
	return rows
}

// optionRows lays out an option beside its number.
func optionRows(number term.Line, o harness.Option, style term.Style, width int) []term.Row {
	column := term.LineWidth(number) + 1
	label := text.Words(text.New(o.Label, style), text.New(o.Description, text.Muted))
	rows := []term.Row{{Spans: label}}
	if term.LineWidth(label) > width-column {
		rows = text.Paragraph(o.Label, style, width-column)
		if o.Description != "" {
			rows = append(rows, text.Paragraph(o.Description, text.Muted, width-column)...)
		}
	}
	return text.Beside(number, column, rows)
}

// withDetail adds a request's diff, or else its other arguments.
func withDetail(rows []term.Row, r api.Approval, width int) []term.Row {
	switch {
	case strings.HasPrefix(r.Detail, "@@ ") || strings.Contains(r.Detail, "\n@@ "):
		return slices.Concat(rows, []term.Row{{}}, text.Patch(r.Detail, width))
	case r.Detail != "":
		return slices.Concat(rows, []term.Row{{}}, text.Verbatim(r.Detail, text.Plain, width))
	}
	// The arguments are shown too, since the summary need not tell all that a call does.
	var input map[string]json.RawMessage
	if json.Unmarshal(r.Input, &input) != nil && len(r.Input) > 0 {
		input = map[string]json.RawMessage{"input": r.Input}
	}
	var arguments []term.Row
	for _, name := range slices.Sorted(maps.Keys(input)) {
		if value := stdio.Readable(input[name]); value != r.Summary {
			arguments = append(arguments, text.Verbatim(name+": "+value, text.Muted, width)...)
		}
	}
	if len(arguments) == 0 {
		return rows
	}
	return slices.Concat(rows, []term.Row{{}}, arguments)
}

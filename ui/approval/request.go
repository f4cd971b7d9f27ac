package approval

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/term"
	"construct/ui/text"
)

// requestRows lays out all that a request says, with nothing left out.
func requestRows(r api.Approval, width int) (rows []term.Row) {
	if r.Tool != "" {
		rows = text.Verbatim(r.Tool, text.Muted, width)
	}
	rows = append(rows, text.Verbatim(r.Summary, text.Strong, width)...)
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
		if value := readable(input[name]); value != r.Summary {
			arguments = append(arguments, text.Verbatim(name+": "+value, text.Muted, width)...)
		}
	}
	if len(arguments) == 0 {
		return rows
	}
	return slices.Concat(rows, []term.Row{{}}, arguments)
}

// readable returns a JSON string as its text, and any other value without needless escapes.
func readable(raw json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return string(raw)
	}
	if s, ok := value.(string); ok {
		return s
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what was decoded encodes
	return strings.TrimSpace(out.String())
}

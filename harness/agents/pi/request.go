package pi

import (
	"cmp"
	"encoding/json"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// describe returns the permission request for a call of one of pi's tools.
func describe(spec harness.Spec, tool string, input json.RawMessage) harness.Request {
	var in struct {
		Command, Path, Content string
		Edits                  []struct{ OldText, NewText string }
	}
	stdio.Decode(input, &in)
	r, path := harness.NewRequest(tool, input), strings.TrimPrefix(in.Path, "@") // pi drops the sign of a mention
	switch tool {
	case "bash", "powershell":
		return r.Running(in.Command)
	case "read", "grep", "find", "ls":
		return r.Reading(spec, cmp.Or(path, "."))
	case "write":
		return r.Writing(spec, path, in.Content)
	case "edit":
		var parts []harness.Replacement
		for _, e := range in.Edits {
			parts = append(parts, harness.Replacement{Old: e.OldText, New: e.NewText})
		}
		return r.Replacing(spec, path, parts...)
	}
	return r.Naming(spec, path)
}

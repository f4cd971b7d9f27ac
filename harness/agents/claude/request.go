package claude

import (
	"cmp"
	"encoding/json"

	"construct/harness"
	"construct/harness/stdio"
)

// describe returns the permission request for a call of one of Claude Code's tools.
// Only for the tools named here does one field say all that the call does.
func describe(spec harness.Spec, tool string, input json.RawMessage) harness.Request {
	var in struct {
		harness.FileInput
		Command, URL, Query, Plan string
		Notebook                  string `json:"notebook_path"`
		Questions                 []struct{ Question string }
	}
	stdio.Decode(input, &in)
	r := harness.NewRequest(tool, input)
	switch tool {
	case "Bash", "PowerShell":
		return r.Running(in.Command)
	case "Write", "Edit":
		r, _ = r.Editing(spec, in.FileInput)
	case "NotebookEdit":
		return r.Changing(spec, in.Notebook, string(input))
	case "Read":
		r.Summary = cmp.Or(in.File(), r.Summary)
	case "WebFetch", "WebSearch":
		r.Summary = cmp.Or(in.URL, in.Query, r.Summary)
	case "ExitPlanMode":
		r.Kind, r.Summary, r.Detail = harness.PlanRequest, "carry out the plan", in.Plan
	case "AskUserQuestion":
		r.Kind = harness.QuestionRequest
		if len(in.Questions) > 0 {
			r.Summary = in.Questions[0].Question
		}
	}
	return r.Naming(spec, in.File())
}

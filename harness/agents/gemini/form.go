package gemini

import (
	"path/filepath"
	"slices"
	"strconv"

	"construct/harness"
	"construct/harness/observe"
	"construct/harness/stdio"
)

var accepts = []harness.Option{
	{Label: "Approve each edit", Description: "Carry it out, and ask before each edit"},
	{Label: "Accept edits", Description: "Carry it out, and edit files without asking"},
}

var form = &observe.Form{
	Start: "│ Answer Questions",
	Choose: func(q harness.Question, numbers []string) []string {
		if q.Multiple {
			// After the options come "All of the above", the user's own text, and "Done", which Up from the first
			// reaches.
			last, _ := strconv.Atoi(numbers[len(numbers)-1]) // it is a number
			return slices.Concat(numbers, slices.Repeat([]string{"Up"}, last), []string{"Enter"})
		}
		return numbers
	},
	Write: func(q harness.Question) (before, after []string) {
		return slices.Repeat([]string{"Down"}, len(q.Options)), []string{"Enter"}
	},
	Review:  "Review your answers",
	Dismiss: "Escape",
	Plan: &observe.PlanForm{
		Shows:  "2.  Yes, manually accept edits",
		Accept: func(_ harness.Request, way int) string { return []string{"2", "1"}[way] },
		Revise: func(harness.Request) []string { return []string{"Down", "Down"} },
		Path: func(c observe.Conversation, call harness.Request) string {
			var in struct {
				Name string `json:"plan_filename"`
			}
			stdio.Decode(call.Input, &in)
			return filepath.Join(filepath.Dir(c.Path), "..", c.ID, "plans", filepath.Base(in.Name))
		},
	},
}

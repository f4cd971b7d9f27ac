package grok

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"

	"construct/harness"
	"construct/harness/observe"
	"construct/harness/stdio"
)

const planTool = "exit_plan_mode"

var form = &observe.Form{
	Start: "┃",
	Choose: func(q harness.Question, numbers []string) (keys []string) {
		if !q.Multiple {
			return numbers
		}
		// A digit would move on, so all but the last are ticked with Space.
		at := 1
		for _, number := range slices.Sorted(slices.Values(numbers))[:len(numbers)-1] {
			next, _ := strconv.Atoi(number) // it is a number
			keys, at = append(append(keys, slices.Repeat([]string{"Down"}, next-at)...), "Space"), next
		}
		return append(keys, slices.Max(numbers))
	},
	Write:   func(harness.Question) (before, after []string) { return []string{"z"}, []string{"Enter"} },
	Dismiss: "X",
	Plan: &observe.PlanForm{
		Shows:  "Waiting on plan approval",
		Accept: func(harness.Request, int) string { return "a" },
		Revise: func(harness.Request) []string { return []string{"s"} },
		Path: func(c observe.Conversation, _ harness.Request) string {
			return filepath.Join(filepath.Dir(c.Path), "plan.md")
		},
	},
}

// extension reads the requests with which Grok asks questions and shows a plan.
func extension(method string, params json.RawMessage) (r harness.Request, reply func(harness.Decision) any) {
	switch method {
	case "_x.ai/ask_user_question":
		r = harness.NewRequest("ask_user_question", params).Asking(harness.ReadQuestions(params))
		return r, func(d harness.Decision) any { return answers(r, d) }
	case "_x.ai/exit_plan_mode":
		var in struct{ PlanContent string }
		stdio.Decode(params, &in)
		return harness.NewRequest(planTool, params).Proposing(in.PlanContent), func(d harness.Decision) any {
			if d.Allowed() {
				return map[string]string{"outcome": "approved"}
			}
			return map[string]string{"outcome": "cancelled", "feedback": d.Reason}
		}
	}
	return r, nil
}

func answers(r harness.Request, d harness.Decision) any {
	if !d.Allowed() {
		return map[string]string{"outcome": "cancelled"}
	}
	chosen, notes := map[string][]string{}, map[string]map[string]string{}
	for q, a := range d.Answered(r) {
		chosen[q.Text] = a.Labels
		if a.Text != "" {
			chosen[q.Text], notes[q.Text] = []string{"Other"}, map[string]string{"notes": a.Text}
		}
	}
	return struct {
		Outcome string                       `json:"outcome"`
		Answers map[string][]string          `json:"answers"`
		Notes   map[string]map[string]string `json:"annotations"`
	}{"accepted", chosen, notes}
}

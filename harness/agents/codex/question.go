package codex

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"construct/harness"
	"construct/harness/observe"
	"construct/harness/stdio"
)

const questionTool = "request_user_input"

var form = &observe.Form{
	Start:  "\n  Question ",
	Choose: func(_ harness.Question, numbers []string) []string { return numbers },
	Write: func(q harness.Question) (before, after []string) {
		return append(slices.Repeat([]string{"Down"}, len(q.Options)), "Tab"), []string{"Enter"}
	},
	Dismiss: "Escape",
	Plan: &observe.PlanForm{
		Shows:  "1. Yes, implement this plan",
		Accept: func(_ harness.Request, way int) string { return strconv.Itoa(way + 1) },
		Leave:  "3",
	},
}

// planCall names a plan as a call. Codex has no tool for it: the model writes the plan into its answer.
const planCall = "proposed_plan"

var accepts = []harness.Option{
	{Label: "Implement it", Description: "Leave plan mode and carry it out"},
	{Label: "Clear the context", Description: "Carry it out in a new conversation"},
}

// askUser answers item/tool/requestUserInput.
func (c *conn) askUser(params json.RawMessage) func(context.Context) any {
	var in struct{ Questions []struct{ ID string } }
	stdio.Decode(params, &in)
	r := harness.NewRequest(questionTool, params).Asking(harness.ReadQuestions(params))
	return func(ctx context.Context) any {
		answers := map[string]map[string][]string{}
		for i, a := range stdio.Decide(ctx, c.host, r).Answers {
			answers[in.Questions[i].ID] = map[string][]string{"answers": a.Values()}
		}
		return map[string]map[string]map[string][]string{"answers": answers}
	}
}

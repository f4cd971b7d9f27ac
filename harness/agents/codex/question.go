package codex

import (
	"context"
	"encoding/json"
	"slices"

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

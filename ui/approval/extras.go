package approval

import (
	"fmt"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// EditPlan opens a plan in the user's editor, and calls sendBack with what they changed.
func EditPlan(st *state.State, r api.Approval, sendBack func(feedback string)) {
	if r.Plan == "" {
		st.Inform("There is no text of a plan to edit.")
		return
	}
	plan := strings.TrimRight(r.Plan, "\n") + "\n"
	st.EditText("plan-*.md", plan, func(edited string) {
		if strings.TrimSpace(edited) == strings.TrimSpace(plan) {
			st.Inform("The plan was not changed, so nothing was sent.")
			return
		}
		changes := harness.Diff("plan.md", plan, strings.TrimRight(edited, "\n")+"\n")
		sendBack("I edited your plan. Revise it to match these changes:\n\n" + changes)
	})
}

// ProposeRule offers narrow allow rules for a request. The user edits them and picks their reach.
func ProposeRule(st *state.State, r api.Approval) {
	if len(r.Proposed) == 0 {
		why := "Its text does not say all that it does."
		switch {
		case r.InPane || r.Kind == harness.QuestionRequest || r.Kind == harness.PlanRequest || r.Session == "":
			why = "Only you can answer it."
		case len(r.Warnings) > 0:
			why = "Note that " + r.Warnings[0] + "."
		}
		st.Inform("No rule can allow this. " + why)
		return
	}
	reaches := []api.Reach{api.ForProject, api.ForSession, api.Global}
	words := map[api.Reach]string{api.ForProject: "in this project", api.ForSession: "in this session",
		api.Global: "everywhere"}
	if s := st.Fleet.Sessions[r.Session]; s != nil && s.Project != "" {
		words[api.ForProject] = "in " + s.Project
	}
	q := dialog.Ask(st, "Allow "+words[reaches[0]], strings.Join(r.Proposed, ", "), func(q *dialog.Question, typed string) {
		req := api.AddRulesRequest{RuleScope: api.RuleScope{Target: state.Target(r.Session)}, Reach: reaches[0],
			Allow: splitRules(typed)}
		if len(req.Allow) == 0 {
			return
		}
		dialog.Submit(q, api.AddRules, req, func(added api.AddedRules) {
			st.Inform(fmt.Sprintf("Allowed %s %s; that settled %s.",
				strings.Join(req.Allow, ", "), words[req.Reach], text.Plural(added.Settled, "request")))
		})
	})
	q.Keys = []dialog.Key{{Name: "Tab", Label: "project, session or everywhere", Press: func() {
		reaches = slices.Concat(reaches[1:], reaches[:1])
		q.Label = "Allow " + words[reaches[0]]
	}}}
}

// splitRules splits at the commas that lie outside every rule's brackets.
func splitRules(list string) (rules []string) {
	depth, start := 0, 0
	for i, c := range list + "," {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && (depth <= 0 || i == len(list)):
			if rule := strings.TrimSpace(list[start:i]); rule != "" {
				rules = append(rules, rule)
			}
			start = i + 1
		}
	}
	return rules
}

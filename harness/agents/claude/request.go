package claude

import (
	"cmp"
	"context"
	"encoding/json"

	"construct/harness"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

// describe returns the permission request for a call of one of Claude Code's tools.
// Only for the tools named here does one field say all that the call does.
func describe(spec harness.Spec, tool string, input json.RawMessage) harness.Request {
	var in struct {
		harness.FileInput
		Command, URL, Query, Plan string
		Notebook                  string `json:"notebook_path"`
	}
	stdio.Decode(input, &in)
	r := harness.NewRequest(tool, input)
	switch tool {
	case "Bash", "PowerShell":
		return r.Running(in.Command).In(spec, spec.Cwd)
	case "Write", "Edit":
		r, _ = r.Editing(spec, in.FileInput)
	case "NotebookEdit":
		return r.Changing(spec, in.Notebook, string(input))
	case "Read":
		r.Summary, r.Reads = cmp.Or(in.File(), r.Summary), true
	case "Grep", "Glob":
		return r.Reading(spec, cmp.Or(in.File(), "."))
	case "WebFetch", "WebSearch":
		r.Summary, r.URL = cmp.Or(in.URL, in.Query, r.Summary), in.URL
	case "ExitPlanMode":
		return r.Proposing(in.Plan, accepts...)
	case "AskUserQuestion":
		return r.Asking(harness.ReadQuestions(input))
	}
	return r.Naming(spec, in.File())
}

// accepts are the ways to accept a plan, and acceptModes the permission mode that each chooses.
var (
	accepts = []harness.Option{
		{Label: "Approve each edit", Description: "Carry it out, and ask before each edit"},
		{Label: "Accept edits", Description: "Carry it out, and edit files without asking"},
	}
	acceptModes = []string{"default", "acceptEdits"}
)

// permission is the answer to a permission request, in a hook's output or in the stream.
type permission struct {
	Behavior string          `json:"behavior"`
	Message  string          `json:"message,omitempty"`
	Input    json.RawMessage `json:"updatedInput,omitempty"`
	Updates  []modeUpdate    `json:"updatedPermissions,omitempty"`
}

type modeUpdate struct {
	Type        string `json:"type"`
	Mode        string `json:"mode"`
	Destination string `json:"destination"`
}

// answer puts a decision in Claude's terms. A question or a plan ignores an allow that does not repeat its input.
func answer(r harness.Request, d harness.Decision) permission {
	if !d.Allowed() {
		return permission{Behavior: "deny", Message: d.DenialOf(r)}
	}
	p := permission{Behavior: "allow", Input: r.Input}
	switch r.Kind {
	case harness.PlanRequest:
		p.Updates = []modeUpdate{{"setMode", acceptModes[d.Accepted(r)], "session"}}
	case harness.QuestionRequest:
		input, answers := map[string]json.RawMessage{}, map[string]string{}
		stdio.Decode(r.Input, &input)
		for q, a := range d.Answered(r) {
			answers[q.Text] = a.String()
		}
		input["answers"] = stdio.JSON(answers)
		p.Input = stdio.JSON(input)
	}
	return p
}

// check applies the user's rules to a call, and returns the output of its PreToolUse hook.
// With "ask", Claude makes a permission request whatever its own mode and rules say.
func check(ctx context.Context, asker harness.Asker, spec harness.Spec, p hooks.Payload) (json.RawMessage, error) {
	spec.Cwd = cmp.Or(p.Cwd, spec.Cwd)
	ruling, err := asker.Check(ctx, describe(spec, p.Tool, p.Input))
	if err != nil || ruling.Effect == "" {
		return json.RawMessage("{}"), err
	}
	reason := cmp.Or(ruling.Why, "construct's rule "+ruling.Rule)
	if ruling.Effect == harness.Deny {
		reason = ruling.Decision().Denial()
	}
	return stdio.JSON(map[string]map[string]string{"hookSpecificOutput": {
		"hookEventName": hooks.PreToolUse, "permissionDecision": string(ruling.Effect),
		"permissionDecisionReason": reason,
	}}), nil
}

package acp

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"construct/harness"
	"construct/harness/stdio"
)

// step is one item of an agent's list of things to do, under the names that CLIs give its fields.
type step struct{ TaskID, Subject, Content, Step, Title, Description, Status string }

func (s step) entry() sdk.PlanEntry {
	e := sdk.PlanEntry{
		Content:  cmp.Or(s.Subject, s.Content, s.Step, s.Title, s.Description),
		Priority: sdk.PlanEntryPriorityMedium, Status: sdk.PlanEntryStatusPending,
	}
	switch s.Status {
	case "in_progress", "inProgress":
		e.Status = sdk.PlanEntryStatusInProgress
	case "completed", "done", "cancelled":
		e.Status = sdk.PlanEntryStatusCompleted
	}
	return e
}

func plan(steps []step) []sdk.SessionUpdate {
	entries := []sdk.PlanEntry{}
	for _, s := range steps {
		entries = append(entries, s.entry())
	}
	return []sdk.SessionUpdate{sdk.UpdatePlan(entries...)}
}

// planIn returns the plan in a tool's input or in a CLI's notification, if that holds a whole list of steps.
func planIn(raw json.RawMessage) []sdk.SessionUpdate {
	var in struct {
		Todos, Plan []step
		Params      struct {
			Plan   []step
			Update struct{ Entries []step }
		}
	}
	stdio.Decode(raw, &in)
	if steps := slices.Concat(in.Todos, in.Plan, in.Params.Plan, in.Params.Update.Entries); len(steps) > 0 {
		return plan(steps)
	}
	return nil
}

// taskList is the plan of an agent that adds and changes its steps one at a time.
type taskList []step

// note takes a call that has ended, and returns the plan if the call changed it.
func (l *taskList) note(c *call, result harness.Event) []sdk.SessionUpdate {
	if c.tool != "TaskCreate" && c.tool != "TaskUpdate" || result.Output == nil || result.IsError != nil && *result.IsError {
		return nil
	}
	var in step
	stdio.Decode(c.input, &in)
	switch i := slices.IndexFunc(*l, func(s step) bool { return s.TaskID == in.TaskID }); {
	case c.tool == "TaskCreate":
		in.TaskID = regexp.MustCompile(`\d+`).FindString(*result.Output)
		*l = append(*l, in)
	case i < 0:
		return nil
	case in.Status == "deleted":
		*l = slices.Delete(*l, i, i+1)
	default:
		s := &(*l)[i]
		s.Subject, s.Status = cmp.Or(in.Subject, s.Subject), cmp.Or(in.Status, s.Status)
	}
	return plan(*l)
}

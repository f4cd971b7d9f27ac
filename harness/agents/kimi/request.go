package kimi

import (
	"slices"
	"strconv"

	"construct/harness"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// describe returns the request for a call, whose input is what Kimi's own dialog shows of it.
func describe(spec harness.Spec, call harness.Event) harness.Request {
	var in struct {
		Kind, Plan                             string
		Options                                []harness.Option
		Command, Cwd, URL, Path, Before, After string
		Content                                *string
	}
	stdio.Decode(call.Input, &in)
	switch r := harness.NewRequest(call.Name, call.Input); {
	case in.Kind == "plan_review" && len(in.Options) > 1: // its dialog then offers these in place of "Approve"
		return r.Proposing(in.Plan, in.Options...)
	case in.Kind == "plan_review":
		return r.Proposing(in.Plan)
	case call.Name == questionTool:
		return r.Asking(harness.ReadQuestions(call.Input))
	case in.Command != "":
		return r.Running(in.Command).In(spec, in.Cwd)
	case in.Before != in.After:
		return r.Replacing(spec, in.Path, harness.Replacement{Old: in.Before, New: in.After})
	case in.Content != nil:
		return r.Writing(spec, in.Path, *in.Content)
	default:
		r.URL, r.Reads = in.URL, slices.Contains(toolset.Reading, call.Name)
		return r.Naming(spec, in.Path)
	}
}

const questionTool = "AskUserQuestion"

var form = &observe.Form{
	Start: "\n  question\n",
	Choose: func(q harness.Question, numbers []string) []string {
		if q.Multiple {
			return append(numbers, "Tab")
		}
		return numbers
	},
	Write: func(q harness.Question) (before, after []string) {
		after = []string{"Enter"}
		if q.Multiple {
			after = append(after, "Tab")
		}
		return []string{strconv.Itoa(len(q.Options) + 1)}, after
	},
	Review:  "Ready to submit",
	Dismiss: "Escape",
	Plan: &observe.PlanForm{
		Shows:  "Ready to build with this plan?",
		Accept: func(_ harness.Request, way int) string { return strconv.Itoa(way + 1) },
		// "Reject" and "Revise" follow the ways to accept.
		Revise: func(r harness.Request) []string { return []string{strconv.Itoa(max(len(r.Accepts), 1) + 2)} },
	},
}

package opencode

import (
	"cmp"
	"encoding/json"
	"strings"

	"construct/harness"
	"construct/harness/agents/codex"
	"construct/harness/hooks"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// describe returns the request for one of opencode's permissions. Its diffs are against the files as they are.
func describe(spec harness.Spec, permission string, input json.RawMessage) harness.Request {
	var in struct {
		Command, Workdir, Filepath, Diff, Tool, URL string
		Files                                       []struct{ FilePath, MovePath string }
		Patterns, Directories                       []string
		Args                                        json.RawMessage
	}
	stdio.Decode(input, &in)
	r := harness.NewRequest(permission, input)
	r.URL = in.URL
	switch {
	case permission == "call":
		return describeCall(spec, in.Tool, in.Args)
	case permission == "question":
		return r.Asking(harness.ReadQuestions(input))
	case permission == "edit" && len(in.Files) > 0:
		for _, f := range in.Files {
			r = r.Changing(spec, f.FilePath, "").Writing(spec, f.MovePath, "")
		}
		r.Detail = in.Diff + r.Detail
		return r
	case permission == "edit" && in.Filepath != "":
		return r.Changing(spec, in.Filepath, in.Diff)
	case in.Command != "":
		return r.Running(in.Command).In(spec, in.Workdir).Naming(spec, in.Directories...)
	case permission == "read" && len(in.Patterns) == 1:
		r = r.Reading(spec, in.Patterns[0])
	}
	if summary := cmp.Or(in.Filepath, strings.Join(in.Patterns, " ")); summary != "" && summary != "*" {
		r.Summary = summary
	} else if in.Args != nil {
		r.Summary = string(in.Args)
	}
	return r.Naming(spec, in.Filepath)
}

// describeCall returns the request for a call that is about to run, as the plugin sees it.
func describeCall(spec harness.Spec, tool string, args json.RawMessage) harness.Request {
	var in struct{ Workdir, PatchText string }
	stdio.Decode(args, &in)
	names := observe.CallNames{
		Shell: "bash", Fetch: "webfetch", Writers: []string{"edit", "write"}, Readers: toolset.Reading,
	}
	r := names.Describe(spec, harness.ToolCalled("", tool, args)).In(spec, in.Workdir)
	if tool == "apply_patch" {
		return codex.DescribePatch(spec, r, in.PatchText)
	}
	return r
}

var callHook = &harness.CallHook{
	Event: "call",
	Describe: func(spec harness.Spec, payload []byte) harness.Request {
		var in struct {
			Tool string
			Args json.RawMessage
		}
		stdio.Decode(payload, &in)
		return describeCall(spec, in.Tool, in.Args)
	},
	Reply: func(d harness.Decision) []byte {
		return stdio.JSON(hooks.PluginReply{Approved: d.Allowed(), Reason: d.Denial()})
	},
}

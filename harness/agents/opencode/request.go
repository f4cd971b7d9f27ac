package opencode

import (
	"cmp"
	"encoding/json"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// describe returns the request for one of opencode's permissions. Its diffs are against the files as they are.
func describe(spec harness.Spec, permission string, input json.RawMessage) harness.Request {
	var in struct {
		Command, Filepath, Diff string
		Files                   []struct{ FilePath, MovePath string }
		Patterns, Directories   []string
		Args                    json.RawMessage
	}
	stdio.Decode(input, &in)
	r := harness.NewRequest(permission, input)
	switch {
	case permission == "edit" && len(in.Files) > 0:
		for _, f := range in.Files {
			r = r.Changing(spec, f.FilePath, "").Writing(spec, f.MovePath, "")
		}
		r.Detail = in.Diff + r.Detail
		return r
	case permission == "edit" && in.Filepath != "":
		return r.Changing(spec, in.Filepath, in.Diff)
	case in.Command != "":
		return r.Running(in.Command).Naming(spec, in.Directories...)
	case permission == "read" && len(in.Patterns) == 1:
		r = r.Naming(spec, in.Patterns[0])
	}
	if summary := cmp.Or(in.Filepath, strings.Join(in.Patterns, " ")); summary != "" && summary != "*" {
		r.Summary = summary
	} else if in.Args != nil {
		r.Summary = string(in.Args)
	}
	return r.Naming(spec, in.Filepath)
}

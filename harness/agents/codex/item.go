package codex

import (
	"cmp"
	"encoding/json"

	"construct/harness"
	"construct/harness/stdio"
)

// item is one step of a turn.
type item struct {
	Type, ID, Status, Text string
	Summary                []string

	Command, AggregatedOutput string
	ExitCode                  int
	Changes                   []change
	Query                     string

	Server, Tool string
	Arguments    json.RawMessage
	Result       struct{ Content stdio.Text }
	Error        struct{ Message string }
}

type change struct {
	Path string `json:"path"`
	Kind struct {
		Type     string `json:"type"`
		MovePath string `json:"move_path,omitempty"`
	} `json:"kind"`
	Diff string `json:"diff"` // for a new or a deleted file, its text
}

// addTo adds the change to a request. Codex calls it an addition also when the file is there already.
func (c change) addTo(spec harness.Spec, r harness.Request) harness.Request {
	switch c.Kind.Type {
	case "add":
		return r.Writing(spec, c.Path, c.Diff)
	case "delete":
		return r.Changing(spec, c.Path, harness.Diff(c.Path, c.Diff, ""))
	}
	r = r.Changing(spec, c.Path, "--- "+c.Path+"\n+++ "+cmp.Or(c.Kind.MovePath, c.Path)+"\n"+c.Diff)
	return r.Writing(spec, c.Kind.MovePath, "")
}

// request describes a call to the person who is to approve it.
func (i item) request(spec harness.Spec) harness.Request {
	r, _ := i.call()
	for _, c := range i.Changes {
		r = c.addTo(spec, r)
	}
	return r
}

// call gives the item's tool and input, if it is a tool call.
func (i item) call() (r harness.Request, ok bool) {
	switch i.Type {
	case "commandExecution":
		r = harness.NewRequest("shell", stdio.JSON(map[string]string{"command": i.Command})).Running(i.Command)
		r.Command = shellLine(i.Command)
		return r, true
	case "fileChange":
		return harness.NewRequest("apply_patch", stdio.JSON(map[string][]change{"changes": i.Changes})), true
	case "mcpToolCall":
		return harness.NewRequest("mcp__"+i.Server+"__"+i.Tool, i.Arguments), true
	case "webSearch":
		r = harness.NewRequest("web_search", stdio.JSON(map[string]string{"query": i.Query}))
		r.Summary = i.Query
		return r, true
	}
	return r, false
}

func (i item) result() harness.Event {
	failed := i.Status == "failed" || i.Status == "declined" || i.ExitCode != 0
	output := cmp.Or(i.AggregatedOutput, string(i.Result.Content), i.Error.Message)
	if failed {
		output = cmp.Or(output, i.Status)
	}
	return harness.ToolEnded(i.ID, output, failed)
}

package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"construct/harness"
	"construct/harness/stdio"
	"construct/term"
)

const (
	maxTitle  = 200       // columns
	maxOutput = 256 << 10 // bytes of a call's result; the transcript has the rest
)

// call is a tool call as an editor shows it.
type call struct {
	id          sdk.ToolCallId
	tool, title string
	input       json.RawMessage
	kind        sdk.ToolKind
	paths       []string
	diffs       []sdk.ToolCallContent
}

// callID is unique in a session, though some CLIs count their calls anew in each turn.
func callID(e harness.Event) sdk.ToolCallId {
	return sdk.ToolCallId(fmt.Sprintf("%d-%s", e.Turn, e.ID))
}

// callInput is the input of a tool, under the names that CLIs commonly give its fields.
type callInput struct {
	harness.FileInput
	Command, Pattern, Query, URL, Title string
	Edits                               []struct{ OldText, NewText string }
	Changes                             []struct {
		Path, Diff string
		Kind       struct{ Type string }
	}
}

// describeCall works out from a call's input what it does. With live, it reads the file that a call is to replace.
func describeCall(spec harness.Spec, e harness.Event, live bool) *call {
	var in callInput
	stdio.Decode(e.Input, &in)
	c := &call{id: callID(e), tool: e.Name, input: e.Input, kind: sdk.ToolKindOther}
	c.addChanges(spec, in, live)
	subject := cmp.Or(in.Pattern, in.Query, in.URL, in.File(), in.Title)
	switch name := strings.ToLower(e.Name); {
	case len(c.diffs) > 0:
		c.kind, subject = sdk.ToolKindEdit, cmp.Or(in.File(), strings.Join(c.paths, ", "))
	case in.Command != "":
		c.kind, c.title = sdk.ToolKindExecute, in.Command
	case in.URL != "":
		c.kind = sdk.ToolKindFetch
	case in.Pattern != "" || in.Query != "":
		c.kind = sdk.ToolKindSearch
	case in.File() != "" && (strings.HasPrefix(name, "read") || strings.HasPrefix(name, "list")):
		c.kind, c.paths = sdk.ToolKindRead, []string{spec.Abs(in.File())}
	}
	c.title = term.Truncate(term.Visible(cmp.Or(c.title, strings.TrimSpace(e.Name+" "+subject), "tool")), maxTitle)
	return c
}

func (c *call) addChanges(spec harness.Spec, in callInput, live bool) {
	change := func(path, before, after string) {
		path = spec.Abs(path)
		c.diffs = append(c.diffs, sdk.ToolDiffContent(path, after, before))
		if !slices.Contains(c.paths, path) {
			c.paths = append(c.paths, path)
		}
	}
	replace := func(path, text string) {
		var before string
		if live {
			before, _ = harness.Current(spec.Abs(path))
		}
		if before == text { // the call was quicker
			before = ""
		}
		change(path, before, text)
	}
	switch text := cmp.Or(in.New, in.CamelNew); {
	case in.File() == "":
	case text != nil:
		change(in.File(), cmp.Or(in.Old, in.CamelOld), *text)
	case in.Content != nil && in.Mode == "append":
		change(in.File(), "", *in.Content)
	case in.Content != nil:
		replace(in.File(), *in.Content)
	}
	for _, edit := range in.Edits {
		change(in.File(), edit.OldText, edit.NewText)
	}
	for _, file := range in.Changes {
		switch file.Kind.Type {
		case "add":
			replace(file.Path, file.Diff)
		case "delete":
			change(file.Path, file.Diff, "")
		default:
			before, after := sides(file.Diff)
			change(file.Path, before, after)
		}
	}
}

// sides returns the old and the new text of a unified diff's hunks.
func sides(hunks string) (before, after string) {
	var old, current strings.Builder
	for line := range strings.Lines(hunks) {
		if line[0] == ' ' || line[0] == '-' {
			old.WriteString(line[1:])
		}
		if line[0] == ' ' || line[0] == '+' {
			current.WriteString(line[1:])
		}
	}
	return old.String(), current.String()
}

func locations(paths []string) (all []sdk.ToolCallLocation) {
	for _, path := range paths {
		all = append(all, sdk.ToolCallLocation{Path: path})
	}
	return all
}

func (c *call) start() sdk.SessionUpdate {
	return sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
		ToolCallId: c.id, Title: c.title, Kind: c.kind, Status: sdk.ToolCallStatusInProgress, RawInput: c.input,
		Content: c.diffs, Locations: locations(c.paths),
	}}
}

func (c *call) finish(e harness.Event) sdk.SessionUpdate {
	status, content := sdk.ToolCallStatusCompleted, c.diffs
	if e.IsError != nil && *e.IsError {
		status, content = sdk.ToolCallStatusFailed, nil
	}
	if output := *cmp.Or(e.Output, new("")); len(content) == 0 && output != "" {
		if len(output) > maxOutput {
			output = strings.ToValidUTF8(output[:maxOutput], "") + "\n[cut here; `construct events` has all of it]"
		}
		content = []sdk.ToolCallContent{verbatim("", output)}
	}
	return sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(append([]sdk.ToolCallContent{}, content...)))
}

// verbatim fences text, which an editor would otherwise read as Markdown.
func verbatim(language, text string) sdk.ToolCallContent {
	fence := "```"
	for _, run := range regexp.MustCompile("`{3,}").FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return sdk.ToolContent(sdk.TextBlock(fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence))
}

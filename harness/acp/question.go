package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// choice is an option of a request for permission.
type choice struct{ OptionID, Name, Kind string }

// extension answers a form, or a request of the agent's own making. It is nil for a request that is neither.
func (c *conn) extension(method string, params json.RawMessage) func(context.Context) any {
	read := c.agent.Extension
	if method == "elicitation/create" {
		read = readForm
	}
	if read == nil {
		return nil
	}
	r, reply := read(method, params)
	if reply == nil {
		return nil
	}
	return func(ctx context.Context) any { return reply(stdio.Decide(ctx, c.host, r)) }
}

type titled struct{ Const, Title, Description string }

// field is one property of a form.
type field struct {
	Type, Title, Description string
	Enum                     []string
	OneOf, AnyOf             []titled
	Items                    *field
}

// options returns the labels of a field's choices, and the value of each.
func (f field) options() (options []harness.Option, values []string) {
	if f.Items != nil {
		return f.Items.options()
	}
	for _, o := range append(f.OneOf, f.AnyOf...) {
		options = append(options, harness.Option{Label: cmp.Or(o.Title, o.Const), Description: o.Description})
		values = append(values, o.Const)
	}
	for _, value := range f.Enum {
		options, values = append(options, harness.Option{Label: value}), append(values, value)
	}
	return options, values
}

// readForm reads a form of text fields and choices. It has no reply for any other.
func readForm(_ string, params json.RawMessage) (harness.Request, func(harness.Decision) any) {
	var in struct {
		Message         string
		RequestedSchema struct{ Properties map[string]field }
	}
	stdio.Decode(params, &in)
	fields := in.RequestedSchema.Properties
	names, lines := slices.Sorted(maps.Keys(fields)), strings.Split(in.Message, "\n")
	var questions []harness.Question
	for i, name := range names {
		f := fields[name]
		if f.Type != "string" && f.Type != "array" {
			return harness.Request{}, nil
		}
		q := harness.Question{Text: in.Message, Header: f.Title, Multiple: f.Type == "array"}
		if len(lines) == len(names) { // the message has a line for each
			q.Text = lines[i]
		}
		q.Options, _ = f.options()
		q.Closed = len(q.Options) > 0
		questions = append(questions, q)
	}
	if len(questions) == 0 {
		return harness.Request{}, nil
	}
	return harness.NewRequest("question", params).Asking(questions), func(d harness.Decision) any {
		if !d.Allowed() {
			return map[string]string{"action": "decline"}
		}
		content := map[string]json.RawMessage{}
		for i, answer := range d.Answers {
			content[names[i]] = fields[names[i]].encode(answer)
		}
		return map[string]json.RawMessage{"action": stdio.JSON("accept"), "content": stdio.JSON(content)}
	}
}

func (f field) encode(answer harness.Answer) json.RawMessage {
	options, values := f.options()
	chosen := slices.Clone(answer.Values())
	for i, label := range chosen {
		if at := harness.OptionIndex(options, label); at >= 0 {
			chosen[i] = values[at]
		}
	}
	if f.Type == "array" {
		return stdio.JSON(chosen)
	}
	return stdio.JSON(strings.Join(chosen, ", "))
}

// decidePlan answers a request to leave plan mode, whose options that allow it once are the ways to accept the plan.
// The protocol has no place for feedback, so that is sent as a prompt before the turn ends.
func (c *conn) decidePlan(ctx context.Context, call *call, choices []choice) any {
	var accepts []harness.Option
	var ids []string
	reply := outcome{Outcome: "cancelled"}
	for _, o := range choices {
		if o.Kind == "allow_once" {
			accepts, ids = append(accepts, harness.Option{Label: o.Name}), append(ids, o.OptionID)
		} else if o.Kind == "reject_once" && reply.OptionID == "" {
			reply = outcome{"selected", o.OptionID}
		}
	}
	c.mu.Lock()
	c.host.Emit(c.updates.progress(call, true)...)
	text, _ := call.content()
	r := harness.NewRequest(call.Name, call.RawInput).Proposing(text, accepts...)
	c.mu.Unlock()
	d := stdio.Decide(ctx, c.host, r)
	if d.Allowed() && len(ids) > 0 {
		reply = outcome{"selected", ids[d.Accepted(r)]}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if d.Verdict == harness.Denied && d.Reason != "" {
		c.feedback = d.DenialOf(r)
	}
	return map[string]outcome{"outcome": reply}
}

package smith

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"construct/harness"
	"construct/internal/agent/smith/llm"
	"construct/internal/agent/tools"
)

var (
	errNotRun  = errors.New("not run: the turn was interrupted")
	errCutCall = errors.New("not run: your answer ran into the limit on output, so the call may be incomplete. " +
		"Do the work in smaller pieces")
)

// runCalls gives each of the calls, which are those of the conversation's last message, its result. They are
// asked for in order, and each starts once it is approved: so they overlap, except for one that must run alone.
func (a *agent) runCalls(ctx context.Context, calls []llm.Call, cut bool) error {
	var (
		running sync.WaitGroup
		mu      sync.Mutex // over the conversation and unsaved
		unsaved error
	)
	finish := func(call *llm.Call, result tools.Result, err error) {
		if err != nil {
			result = tools.Result{Text: strings.TrimLeft(strings.TrimRight(result.Text, "\n")+"\n"+err.Error(), "\n")}
		}
		if result.Note != "" {
			result.Text += "\n\n" + result.Note
		}
		// Keys are removed before clipping, which could halve one.
		result.Text = strings.ToValidUTF8(a.host.keys.Replace(result.Text), "\uFFFD")
		if strings.TrimSpace(result.Text) == "" {
			result.Text = "(no output)"
		}
		mu.Lock()
		defer mu.Unlock()
		call.Result = &llm.Result{Text: result.Within(a.outputLimit()), Failed: err != nil, PNG: result.PNG}
		unsaved = cmp.Or(unsaved, a.conversation.save())
		a.host.Emit(harness.ToolEnded(call.ID, result.Text, err != nil))
	}
	for i := range calls {
		call := &calls[i]
		t, err := a.find(call.Name)
		if cut {
			err = errCutCall
		}
		if t.alone {
			running.Wait()
		}
		a.host.Emit(
			harness.Event{
				Type: harness.ToolUse, ID: call.ID, Name: call.Name, Input: []byte(cmp.Or(call.Arguments, "{}")),
			},
		)
		var run tools.Call
		if err == nil {
			run, err = a.admit(ctx, t, *call)
		}
		if err != nil {
			finish(call, tools.Result{}, err)
			continue
		}
		running.Go(func() {
			result, err := run(ctx)
			if err != nil && ctx.Err() != nil {
				err = errors.New("stopped part way: the turn was interrupted")
			}
			if err == nil && (t.Name == "write_file" || t.Name == "edit_file") {
				result.Note = a.kit.Edited(ctx, t.Name, []byte(call.Arguments))
			}
			finish(call, result, err)
		})
		if t.alone {
			running.Wait()
		}
	}
	running.Wait()
	return cmp.Or(unsaved, ctx.Err())
}

// outputLimit is how many bytes of a result the model is given: at most a quarter of its window.
func (a *agent) outputLimit() int {
	return int(min(tools.MaxOutput, a.model.Model.Window*bytesPerToken/4))
}

func (a *agent) find(name string) (tool, error) {
	if i := slices.IndexFunc(a.tools, named(name)); i >= 0 {
		return a.tools[i], nil
	}
	if slices.ContainsFunc(a.allTools(), named(name)) {
		return tool{}, fmt.Errorf(
			"%s is outside this session's scope. Do not look for another way; say what you could not do", name)
	}
	return tool{}, fmt.Errorf("there is no tool %q; there are: %s", name, toolNames(a.tools))
}

// admit checks a call and, if it changes anything, waits for permission to run it.
func (a *agent) admit(ctx context.Context, t tool, call llm.Call) (tools.Call, error) {
	if ctx.Err() != nil {
		return nil, errNotRun
	}
	action, err := t.plan([]byte(call.Arguments))
	if err != nil {
		return nil, err
	}
	var decision harness.Decision
	if r := action.request(t.Name, call.Arguments); t.reads || action.free {
		decision, err = harness.CheckThenAsk(ctx, a.host, a.withSubject(r, t))
	} else {
		decision, err = a.host.Ask(ctx, a.withSubject(r, t))
	}
	switch {
	case ctx.Err() != nil:
		return nil, errNotRun
	case err != nil:
		return nil, fmt.Errorf("not run: asking for approval failed: %w", err)
	case !decision.Allowed() && decision.Rule != "":
		return nil, errors.New(decision.Denial())
	case !decision.Allowed() && decision.Reason != "":
		return nil, fmt.Errorf("the user denied this call, and said: %s", decision.Reason)
	case !decision.Allowed():
		return nil, errors.New("the user denied this call. Do not look for another way to do the same")
	}
	return action.run, nil
}

// withSubject adds the path that a call reads, or the address that it opens, by which the user's rules go.
func (a *agent) withSubject(r harness.Request, t tool) harness.Request {
	var in struct{ Path, URL string }
	_ = json.Unmarshal(r.Input, &in) // plan has checked it
	r.URL, r.Summary = in.URL, cmp.Or(r.Summary, string(r.Input))
	if slices.ContainsFunc(a.files.readingTools(), named(t.Name)) {
		return r.Reading(a.spec, cmp.Or(in.Path, "."))
	}
	return r
}

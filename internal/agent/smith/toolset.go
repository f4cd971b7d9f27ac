package smith

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"construct/harness"
	"construct/internal/agent/smith/llm"
	"construct/internal/agent/tools"
)

// tool is something that the model can call.
type tool struct {
	llm.Tool
	reads bool // it changes nothing, so nobody is asked
	alone bool // it starts after the calls before it have ended, and ends before the next starts
	// plan checks a call and works out what it would do. It changes nothing.
	plan func(arguments []byte) (action, error)
}

// action is a call that is ready to run.
type action struct {
	summary, detail string // what the user is asked to approve
	command, path   string // the shell line that it runs, or the file that it writes
	free            bool   // it needs no approval after all
	run             tools.Call
}

// request returns the permission request for the action.
func (a action) request(tool, arguments string) harness.Request {
	r := harness.NewRequest(tool, []byte(arguments)).Running(a.command)
	r.Key, r.Summary, r.Detail = rand.Text(), a.summary, a.detail
	if a.path != "" {
		r.Kind, r.Paths = harness.EditRequest, []string{a.path}
	}
	return r
}

func declare(name, description string, schema *jsonschema.Schema) llm.Tool {
	encoded, _ := json.Marshal(schema) // a schema made from a struct always encodes
	return llm.Tool{Name: name, Description: description, Schema: encoded}
}

// changing declares a tool that needs approval.
func changing[In any](name, description string, plan func(In) (action, error)) tool {
	return tool{Tool: declare(name, description, tools.SchemaOf[In]()), plan: func(arguments []byte) (action, error) {
		in, err := tools.Decode[In](arguments)
		if err != nil {
			return action{}, err
		}
		return plan(in)
	}}
}

// reading declares a tool that changes nothing.
func reading[In any](name, description string, run func(context.Context, In) (string, error)) tool {
	t := changing(name, description, func(in In) (action, error) {
		return action{run: func(ctx context.Context) (tools.Result, error) {
			text, err := run(ctx, in)
			return tools.Result{Text: text}, err
		}}, nil
	})
	t.reads = true
	return t
}

// native adopts a fleet or browser tool.
func native(kit *tools.Kit, t tools.Tool) tool {
	schema := t.Schema()
	return tool{
		Tool: declare(t.Name, t.Description, schema), reads: t.Effect == tools.Reads, alone: t.Browser,
		plan: func(arguments []byte) (action, error) {
			run, err := t.Bind(kit, arguments)
			return action{summary: spell(schema, arguments), run: run}, err
		},
	}
}

// spell writes every argument as name=value, the short ones first so that a cut line still shows them.
func spell(schema *jsonschema.Schema, arguments []byte) string {
	const short = 48
	var values map[string]any
	_ = json.Unmarshal(arguments, &values) // Bind reports malformed ones
	var first, last []string
	for _, name := range schema.PropertyOrder {
		word := fmt.Sprintf("%s=%#v", name, values[name])
		switch v := values[name].(type) {
		case nil:
			continue
		case []any:
			word = fmt.Sprintf("%s=%q", name, v)
		}
		if len(word) > short {
			last = append(last, word)
		} else {
			first = append(first, word)
		}
	}
	return strings.Join(append(first, last...), " ")
}

func (a *agent) allTools() []tool {
	all := slices.Concat(a.shell.tools(), a.files.readingTools(), a.files.writingTools(), []tool{a.skillTool(), a.askTool()})
	for _, t := range tools.Available() {
		all = append(all, native(a.kit, t))
	}
	return all
}

// offeredTools are those within the session's scope.
func (a *agent) offeredTools() []tool {
	scope := a.spec.Scope
	return slices.DeleteFunc(a.allTools(), func(t tool) bool {
		listed := func(names []string) bool {
			return slices.Contains(names, t.Name) || (t.Name == shellJobTool && slices.Contains(names, shellTool))
		}
		return (scope.ReadOnly && (!t.reads || t.Name == shellJobTool)) ||
			(len(scope.AllowTools) > 0 && !listed(scope.AllowTools)) || listed(scope.DenyTools)
	})
}

// CheckScope refuses a name that is no tool's: a misspelt --deny-tool would deny nothing.
func CheckScope(scope harness.Scope) error {
	all := new(agent).allTools()
	for _, name := range slices.Concat(scope.AllowTools, scope.DenyTools) {
		if !slices.ContainsFunc(all, named(name)) {
			return fmt.Errorf("the scope names the tool %q, which smith does not have; it has: %s", name, toolNames(all))
		}
	}
	return nil
}

func named(name string) func(tool) bool { return func(t tool) bool { return t.Name == name } }

func toolNames(all []tool) string {
	var names []string
	for _, t := range all {
		names = append(names, t.Name)
	}
	return strings.Join(names, ", ")
}

// Package tools declares, once each, the tools with which an agent works the fleet and a browser.
// Serve offers them over MCP; smith calls them natively.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"construct/harness"
)

// Effect says what a tool can do.
type Effect int

// The effects. Only a tool that Reads may run without passing its caller's approval gate.
const (
	Reads Effect = iota
	Changes
	Destroys
)

// MaxOutput is the size in bytes of the longest result that a model is given.
const MaxOutput = 40_000

// Tool is one thing that a model can call.
type Tool struct {
	Name        string
	Description string
	Effect      Effect
	Browser     bool // it acts on the one browser tab, so the order of calls matters
	Schema      func() *jsonschema.Schema
	// Bind checks a call's arguments and returns the call, which has not run yet.
	Bind func(k *Kit, arguments []byte) (Call, error)
}

// Call is a tool with its arguments.
type Call func(ctx context.Context) (Result, error)

// Result is what a call produced.
type Result struct {
	Text  string
	Note  string // what else happened, kept apart since Text may be JSON
	PNG   []byte
	Whole bool // it cannot be asked for again, so it is never clipped
}

// Within returns the text for a model that is to be given at most limit bytes.
func (r Result) Within(limit int) string {
	if r.Whole {
		return r.Text
	}
	return Clip(r.Text, limit)
}

// All returns every tool.
func All() []Tool {
	return slices.Concat(contextTools(), readingTools(), sessionTools(), turnTools(), reviewTools(), loopTools(), taskTools(),
		roomTools(), browserTools())
}

// Available returns the tools that this process can use. In a sandbox, those are the ones that stay inside it.
func Available() []Tool {
	if !sandboxed() {
		return All()
	}
	return slices.DeleteFunc(slices.Concat(contextTools(), roomTools()), func(t Tool) bool { return t.Name == capTool })
}

func sandboxed() bool { return os.Getenv(harness.SandboxVar) == "1" }

// ReadOnlyNames names the tools that need no approval.
func ReadOnlyNames() (names []string) {
	for _, t := range All() {
		if t.Effect == Reads {
			names = append(names, t.Name)
		}
	}
	return names
}

// define declares a tool whose input is an In. A field is required unless it is marked omitempty,
// and its jsonschema tag describes it. A result that comes with an error is dropped.
func define[In any](
	name string,
	effect Effect,
	description string,
	run func(*Kit, context.Context, In) (Result, error),
) Tool {
	bind := func(k *Kit, arguments []byte) (Call, error) {
		in, err := Decode[In](arguments)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context) (Result, error) {
			result, err := run(k, ctx, in)
			if err != nil {
				return Result{}, withRemedy(err)
			}
			return result, nil
		}, nil
	}
	return Tool{Name: name, Description: description, Effect: effect, Schema: SchemaOf[In], Bind: bind}
}

// Textf returns a result that is formatted text.
func Textf(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }

// asJSON returns v as a result, or err if there is one.
func asJSON(v any, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(v)
	return Result{Text: strings.TrimSuffix(text.String(), "\n")}, err
}

// Clip cuts text that is longer than limit bytes to its head and tail, and says so in between.
func Clip(text string, limit int) string {
	const notice = "\n[… %d bytes left out; ask for a smaller part to see them …]\n"
	if len(text) <= limit {
		return text
	}
	half := max(limit-len(fmt.Sprintf(notice, len(text))), 0) / 2
	head, tail := half, len(text)-half
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + fmt.Sprintf(notice, tail-head) + text[tail:]
}

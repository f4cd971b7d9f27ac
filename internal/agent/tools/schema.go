package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"construct/harness"
	"construct/internal/api"
)

// SchemaOf describes the input of a tool. It panics if In is not a struct that JSON can hold.
func SchemaOf[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[api.Duration]():  {Type: "string"},
		reflect.TypeFor[harness.State](): oneOf(harness.States...),
		reflect.TypeFor[harness.Mode]():  oneOf(harness.Headless, harness.Interactive),
		reflect.TypeFor[direction]():     oneOf(up, down),
	}})
	if err != nil {
		panic(err)
	}
	// Some providers refuse an object without properties, and a list of types such as ["null", "array"].
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, p := range schema.Properties {
		if len(p.Types) > 0 {
			p.Type, p.Types = p.Types[len(p.Types)-1], nil
		}
	}
	return schema
}

func oneOf[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, v := range values {
		schema.Enum = append(schema.Enum, string(v))
	}
	return schema
}

// Decode checks a call's arguments against the schema of In and returns them.
func Decode[In any](arguments []byte) (in In, err error) {
	if len(bytes.TrimSpace(arguments)) == 0 {
		arguments = []byte("{}")
	}
	fields := map[string]any{}
	if err := json.Unmarshal(arguments, &fields); err != nil {
		return in, fmt.Errorf("the arguments are not one JSON object (%w); call the tool again", err)
	}
	// Models write null for a field that they mean to leave out.
	maps.DeleteFunc(fields, func(_ string, v any) bool { return v == nil })
	schema := SchemaOf[In]()
	resolved, err := schema.Resolve(nil)
	if err == nil {
		err = resolved.Validate(fields)
	}
	if err == nil {
		err = json.Unmarshal(arguments, &in)
	}
	if err != nil {
		return in, fmt.Errorf("wrong arguments: %s. This tool takes: %s",
			strings.TrimPrefix(err.Error(), "validating root: "), signature(schema))
	}
	return in, nil
}

// signature lists a tool's fields, the optional ones with a question mark.
func signature(schema *jsonschema.Schema) string {
	if len(schema.PropertyOrder) == 0 {
		return "nothing"
	}
	fields := slices.Clone(schema.PropertyOrder)
	for i, name := range fields {
		if !slices.Contains(schema.Required, name) {
			fields[i] += "?"
		}
	}
	return strings.Join(fields, ", ")
}

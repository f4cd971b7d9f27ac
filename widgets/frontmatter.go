package widgets

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxFrontMatter = 16 << 10

// FrontMatter returns the fields between two leading "---" lines, each as one line of text, and the rest.
//
// It is not given to a YAML parser whole, since authors write `title: Step 2: fix #12` and `hint: [file] [mode]`
// without the quotes that YAML would need, and one such field must not cost them the others.
func FrontMatter(source string) (fields map[string]string, body string) {
	first, rest, _ := strings.Cut(strings.TrimLeft(source, " \t\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, source
	}
	fields = map[string]string{}
	var name string
	var read, margin int
	for line := range strings.Lines(rest) {
		read += len(line)
		if read > maxFrontMatter {
			break
		}
		line = strings.ReplaceAll(line, "\u00a0", " ") // pasted text has no-break spaces
		words := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		key, value, isField := strings.Cut(words, ":")
		switch {
		case words == "---" && len(fields) == 0 && strings.TrimSpace(rest[:read]) != "---":
			return nil, source // prose between two rules
		case words == "---":
			for name, value := range fields {
				fields[name] = scalar(value)
			}
			return fields, rest[read:]
		case name != "" && (indent > margin || indent == margin && strings.HasPrefix(words, "- ")):
			fields[name] += "\n " + words
		case isField && len(strings.Fields(key)) == 1:
			name, margin = strings.ToLower(strings.TrimSpace(key)), indent
			fields[name] = value
		}
	}
	return nil, source
}

// scalar reads a field's value. Only a quoted one or a block is YAML.
func scalar(value string) string {
	value = strings.TrimSpace(value)
	var field struct{ Text string }
	if strings.IndexAny(value, `"'|>`) != 0 || yaml.Unmarshal([]byte("text: "+value), &field) != nil {
		field.Text, _, _ = strings.Cut(value, " # ")
	}
	return strings.Join(strings.Fields(field.Text), " ")
}

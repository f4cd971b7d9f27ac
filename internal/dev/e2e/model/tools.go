package model

import (
	"encoding/json"
	"slices"
	"strings"
)

// toolCall is a Call made ready for one caller.
type toolCall struct {
	id, name, namespace, args string
	freeform                  bool // args is text, not JSON
}

// dialect is the names that one family of CLIs gives its tools.
type dialect struct {
	wire               Wire
	read, shell, write string
	pathKey            string
}

// The first dialect of each wire is its default.
var dialects = []dialect{
	{Anthropic, "Read", "Bash", "Write", "file_path"},
	{Responses, "view_image", "exec_command", "apply_patch", ""},
	{Gemini, "read_file", "run_shell_command", "write_file", "file_path"},
	{Chat, "read", "bash", "write", "path"},
	{Chat, "Read", "Bash", "Write", "path"},
	{Chat, "list_dir", "run_terminal_command", "write", "file_path"},
	{Chat, "read_file", "shell", "write_file", "path"},
}

// pick returns the caller's tool for a job. If it offers none, as when it is read-only, the tool that
// it would have is named all the same, since a model may try that too.
func (r Request) pick(name func(dialect) string) (Tool, dialect) {
	offered := func(name string) int {
		return slices.IndexFunc(r.Tools, func(t Tool) bool { return t.Name == name })
	}
	if r.Wire != Responses || offered("exec") < 0 {
		for _, d := range dialects {
			if i := offered(name(d)); i >= 0 {
				return r.Tools[i], d
			}
		}
	}
	i := slices.IndexFunc(dialects, func(d dialect) bool { return d.wire == r.Wire && offered(d.read) >= 0 })
	if i < 0 {
		i = slices.IndexFunc(dialects, func(d dialect) bool { return d.wire == r.Wire })
	}
	return Tool{Name: name(dialects[i])}, dialects[i]
}

// Shell runs a command with whichever shell tool the caller has.
func Shell(command string) Reply { return shell(command, false) }

// ShellEscalated is Shell, but asks Codex for permission to run outside its sandbox.
func ShellEscalated(command string) Reply { return shell(command, true) }

func shell(command string, escalate bool) Reply {
	return Reply{Calls: []Call{{resolve: func(r Request) toolCall {
		tool, _ := r.pick(func(d dialect) string { return d.shell })
		args := object{"command": command}
		if tool.Name == "exec_command" {
			args = object{"cmd": command}
			if escalate {
				args["sandbox_permissions"], args["justification"] = "require_escalated", filler
			}
		}
		return toolCall{name: tool.Name, args: encode(parseSchema(tool.Schema).fill(args))}
	}}}}
}

// Write creates a file with whichever file tool the caller has. Some CLIs need an absolute path.
func Write(path, text string) Reply {
	return Reply{Calls: []Call{{resolve: func(r Request) toolCall {
		tool, d := r.pick(func(d dialect) string { return d.write })
		if tool.Name == "apply_patch" {
			lines := strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n+")
			patch := "*** Begin Patch\n*** Add File: " + path + "\n+" + lines + "\n*** End Patch"
			return toolCall{name: tool.Name, args: patch, freeform: true}
		}
		s, key := parseSchema(tool.Schema), d.pathKey
		for _, k := range []string{"file_path", "filePath", "path"} {
			if _, ok := s.Properties[k]; ok {
				key = k
			}
		}
		return toolCall{name: tool.Name, args: encode(s.fill(object{key: path, "content": text}))}
	}}}}
}

// MCP calls a tool of an MCP server in the caller's own way, whether or not the caller lists the tool.
func MCP(server, tool string, args any) Reply {
	return Reply{Calls: []Call{{resolve: func(r Request) toolCall {
		switch call := (Call{Name: tool, Args: encode(args)}); {
		case r.Offers(tool):
			return call.ready(r)
		case r.Offers("use_tool"):
			return toolCall{name: "use_tool", args: encode(object{"tool_name": server + "__" + tool, "tool_input": args})}
		case r.Wire == Responses:
			return toolCall{name: tool, namespace: "mcp__" + server, args: call.Args}
		default:
			return toolCall{name: "mcp__" + server + "__" + tool, args: call.Args}
		}
	}}}}
}

func (c Call) ready(r Request) toolCall {
	if c.resolve != nil {
		return c.resolve(r)
	}
	if tool, ok := r.tool(c.Name); ok {
		return toolCall{name: tool.Name, namespace: tool.Namespace, args: c.Args}
	}
	return toolCall{name: c.Name, args: c.Args}
}

// filler is the value of a required string that the script says nothing about.
const filler = "scripted"

type schema struct {
	Type       any               `json:"type"`
	Enum       []any             `json:"enum"`
	Properties map[string]schema `json:"properties"`
	Required   []string          `json:"required"`
}

func parseSchema(raw json.RawMessage) schema {
	var s schema
	_ = json.Unmarshal(raw, &s) // whatever could be read of it is enough
	return s
}

// fill adds the required properties that args lacks.
func (s schema) fill(args object) object {
	for _, name := range s.Required {
		if _, ok := args[name]; !ok {
			args[name] = s.Properties[name].sample(name)
		}
	}
	return args
}

func (s schema) sample(name string) any {
	kind, _ := s.Type.(string)
	kind = strings.ToLower(kind)
	switch {
	case name == "title" || name == "session_title":
		return Title
	case len(s.Enum) > 0:
		return s.Enum[0]
	case kind == "string":
		return filler
	case kind == "boolean":
		return false
	case kind == "integer" || kind == "number":
		return 1
	case kind == "array":
		return []any{}
	case kind == "object":
		return s.fill(object{})
	}
	return nil
}

// value returns the arguments for a wire that embeds them. Malformed ones become a string.
func (c toolCall) value() any {
	if json.Valid([]byte(c.args)) {
		return json.RawMessage(c.args)
	}
	return c.args
}

package cmdline

import (
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// Option returns a flag and its value, or nothing if the value is empty.
func Option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// Each returns flag=value for each value. In that form a flag that takes a list cannot swallow the next word.
func Each(flag string, values ...string) []string {
	var flags []string
	for _, v := range values {
		if v != "" {
			flags = append(flags, flag+"="+v)
		}
	}
	return flags
}

// Passes reports whether the user's arguments hold one of the settings: a flag alone, or "flag=value".
func Passes(spec harness.Spec, settings ...string) bool {
	words := slices.Concat(spec.Command, spec.Args)
	for i, word := range words {
		if slices.Contains(settings, word) || i > 0 && slices.Contains(settings, words[i-1]+"="+word) {
			return true
		}
	}
	return false
}

// Operand keeps a prompt that has to be an argument from being taken for a flag, a file or a subcommand.
func Operand(prompt string) string {
	if strings.HasPrefix(prompt, "-") || strings.HasPrefix(prompt, "@") || !strings.ContainsAny(prompt, " \n") {
		return " " + prompt
	}
	return prompt
}

// MCPCommand is an MCP server as most CLIs configure one.
type MCPCommand struct {
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
}

// Prefixed returns the names with a prefix before each.
func Prefixed(prefix string, names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = prefix + name
	}
	return all
}

// TOMLString quotes text for TOML, whose strings are JSON's but for DEL.
func TOMLString(text string) string {
	return strings.ReplaceAll(string(stdio.JSON(text)), "\x7f", `\u007f`)
}

// TOMLList returns a TOML array of strings.
func TOMLList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = TOMLString(text)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

// AgentFile returns the definition of an agent, as kimi and grok read it.
func AgentFile(frontMatter, body string) string {
	return "---\nname: construct-scope\ndescription: An agent within the scope that its session was " +
		"given.\n" + frontMatter + "---\n" + body + "\n"
}

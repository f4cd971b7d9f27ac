package cmdline

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"construct/harness"
)

// Toolset is what a CLI calls its built-in tools.
type Toolset struct {
	Harness string
	Reading []string // those that a read-only session keeps
	Others  []string
	// Harmless lists the flags that cannot loosen a scope. Any other is refused beside one.
	Harmless []string
}

// Only returns the tools that a scope leaves, if it names them all; else it leaves all but those it denies.
func (t Toolset) Only(s harness.Scope) (tools []string, listed bool) {
	tools = slices.Clone(s.AllowTools)
	if s.ReadOnly && len(tools) == 0 {
		tools = slices.Clone(t.Reading)
	}
	return slices.DeleteFunc(tools, func(tool string) bool {
		return slices.Contains(s.DenyTools, tool) || s.ReadOnly && !slices.Contains(t.Reading, tool)
	}), s.ReadOnly || len(s.AllowTools) > 0
}

// Permits reports whether a scope leaves any of the tools.
func (t Toolset) Permits(s harness.Scope, tools ...string) bool {
	left, listed := t.Only(s)
	return slices.ContainsFunc(tools, func(tool string) bool {
		return slices.Contains(left, tool) || !listed && !slices.Contains(s.DenyTools, tool)
	})
}

// Names lists all of the tools.
func (t Toolset) Names() []string { return slices.Concat(t.Reading, t.Others) }

// Check refuses a scope that the CLI would not really enforce.
func (t Toolset) Check(spec harness.Spec) error {
	if !spec.Scope.Limited() {
		return nil
	}
	for _, tool := range slices.Concat(spec.Scope.AllowTools, spec.Scope.DenyTools) {
		if err := t.checkName(tool); err != nil {
			return err
		}
	}
	words := spec.Args
	// Before the CLI's name, a wrapper such as `npx -y` has short flags of its own.
	named := slices.IndexFunc(spec.Command, func(word string) bool {
		return strings.HasPrefix(filepath.Base(word), t.Harness)
	})
	for i, word := range spec.Command {
		if i > named || strings.HasPrefix(word, "--") {
			words = append([]string{word}, words...)
		}
	}
	for _, word := range words {
		if flag, _, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "-") && !slices.Contains(t.Harmless, flag) {
			return fmt.Errorf("%s could loosen the scope of %s; leave out one or the other", flag, t.Harness)
		}
	}
	return nil
}

// checkName refuses a pattern. A name that is not listed passes, since releases and MCP servers add tools.
func (t Toolset) checkName(tool string) error {
	if !regexp.MustCompile(`^[\w.][\w.-]*$`).MatchString(tool) {
		return NoSuchTool(t.Harness, tool, t.Names())
	}
	return nil
}

// NoSuchTool returns the error for a scope that names a tool which a harness lacks.
func NoSuchTool(id, tool string, tools []string) error {
	return fmt.Errorf("%s has no tool named %q; its tools include %s", id, tool, strings.Join(tools, ", "))
}

package gemini

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/files"
)

func adminPolicy(spec harness.Spec) string {
	var policy strings.Builder
	rule := func(priority int, decision string, tools ...string) {
		if len(tools) > 0 {
			fmt.Fprintf(&policy, "[[rule]]\ntoolName = %s\ndecision = %q\npriority = %d\n\n", cmdline.TOMLList(tools),
				decision, priority)
		}
	}
	rule(999, "deny", spec.Scope.DenyTools...)
	tools, listed := toolset.Only(spec.Scope)
	// The rules below outrank the user's, so whatever those deny or ask about is said again here.
	var asked []string
	for _, own := range userRules(spec) {
		if own["decision"] == "deny" && listed {
			own["priority"] = 999
			text, _ := toml.Marshal(map[string][]policyRule{"rule": {own}}) // it was just decoded
			policy.Write(append(text, '\n'))
		} else if own["decision"] == "ask_user" {
			asked = append(asked, strings.Fields(strings.Trim(fmt.Sprint(own["toolName"]), "[]"))...)
		}
	}
	if mcp := spec.MCP; mcp != nil {
		rule(998, "allow", cmdline.Prefixed("mcp_"+mcp.Name+"_", mcp.ReadOnlyTools)...)
		if listed {
			rule(997, "ask_user", "mcp_"+mcp.Name+"_*")
		}
	}
	for _, tool := range tools {
		if slices.Contains(toolset.Reading, tool) && !slices.Contains(asked, tool) && !slices.Contains(asked, "*") {
			rule(997, "allow", tool)
		} else {
			rule(997, "ask_user", tool)
		}
	}
	if listed {
		rule(996, "deny", "*")
	}
	return policy.String()
}

// policyRule is a rule of a policy, whose conditions are the user's and unknown to us.
type policyRule map[string]any

// userRules returns the rules in the user's and their extensions' policies, and the tools that their settings exclude.
func userRules(spec harness.Spec) (rules []policyRule) {
	home := home(spec)
	folders := []string{filepath.Join(home, "policies")}
	extensions, _ := os.ReadDir(filepath.Join(home, "extensions")) // there may be none
	for _, e := range extensions {
		folders = append(folders, filepath.Join(home, "extensions", e.Name(), "policies"))
	}
	var paths []string
	for _, settings := range readSettings(spec) {
		folders, paths = append(folders, settings.PolicyPaths...), append(paths, settings.PolicyPaths...)
		if len(settings.Tools.Exclude) > 0 {
			rules = append(rules, policyRule{"toolName": settings.Tools.Exclude, "decision": "deny"})
		}
	}
	for _, dir := range folders {
		names, _ := fs.Glob(os.DirFS(dir), "*.toml") // the pattern is sound
		paths = append(paths, cmdline.Prefixed(dir+"/", names)...)
	}
	for _, file := range paths {
		var policy struct{ Rule []policyRule }
		files.ReadTOML(file, &policy)
		rules = append(rules, policy.Rule...)
	}
	return rules
}

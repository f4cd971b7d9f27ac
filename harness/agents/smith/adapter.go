// Package smith is the harness of construct's own agent and fleet coordinator.
package smith

import (
	"fmt"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/provider"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:             "smith",
	Description:    "construct's own agent and fleet coordinator",
	Verified:       true,
	Agent:          true,
	Tools:          tools,
	Run:            headless,
	Storage:        func(harness.Spec) harness.Storage { return harness.Storage{} },
	AutoApproveVar: "CONSTRUCT_SMITH_AUTOMODE",
	ReviewModelVar: "CONSTRUCT_SMITH_MODEL",
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: []harness.Capability{
			harness.CanPrompt, harness.CanAnswer, harness.CanCheck,
			harness.CanModel, harness.CanResume, harness.CanFork, harness.CanApprove,
			harness.CanTranscript, harness.CanUsage, harness.CanTools, harness.CanReadOnly, harness.CanConfine,
			harness.CanAllowTool, harness.CanDenyTool, harness.CanAddDir, harness.CanSystemPrompt, harness.CanCap,
		},
		Gate:  harness.GatedByConstruct,
		Check: check,
	},
	Transport:  harness.HTTPStream,
	Subcommand: "__smith",
}

// tools are smith's own.
var tools = []string{
	"shell", "shell_job", "read_file", "list_dir", "find_files", "grep", "write_file", "edit_file", "skill", "ask_user",
}

// sharedFamilies are the first words of the tools that smith shares with construct's MCP server.
// Its runner checks their whole names.
var sharedFamilies = []string{"agentd", "browser", "drift", "lease", "msg", "note", "room"}

func check(spec harness.Spec) error {
	if len(spec.Args) > 0 {
		return fmt.Errorf("smith takes no arguments, but got %q; put options before its name, and the task in --prompt",
			spec.Args[0])
	}
	for _, tool := range slices.Concat(spec.Scope.AllowTools, spec.Scope.DenyTools) {
		if family, _, _ := strings.Cut(tool, "_"); !slices.Contains(tools, tool) &&
			!slices.Contains(sharedFamilies, family) {
			return fmt.Errorf("the scope names the tool %q, which smith does not have; "+
				"it has %s, and those of `construct mcp`",
				tool, strings.Join(tools, ", "))
		}
	}
	if spec.Resume != "" {
		return nil // the conversation knows its model
	}
	_, err := provider.Choose(spec.Model, spec.Env)
	return err
}

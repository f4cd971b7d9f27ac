package grok

import (
	"path/filepath"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

// toolFlags returns the flags that give the TUI construct's MCP server and the hook that reports its edits to the rooms.
// It takes them only as part of an agent. There are none if a scope or the user has chosen the agent.
func toolFlags(spec harness.Spec) ([]string, error) {
	if spec.MCP == nil || spec.Scope.Limited() || hasOwnAgent(spec) {
		return nil, nil
	}
	servers := []map[string]cmdline.MCPCommand{{spec.MCP.Name: {Command: spec.MCP.Command, Args: spec.MCP.Args}}}
	edits := hooks.ForLeases(spec, "grok", "PostToolUse", "write", "search_replace")
	front := "mcpServers: " + string(stdio.JSON(servers)) + "\nhooks: " + edits + "\n"
	path, err := files.Save(spec, "agent.md", cmdline.AgentFile(front, ""))
	flags := []string{"--agent=" + path}
	for _, tool := range spec.MCP.ReadOnlyTools {
		flags = append(flags, "--allow=MCPTool("+spec.MCP.Name+"__"+tool+")")
	}
	return flags, err
}

func hasOwnAgent(spec harness.Spec) bool {
	var config struct {
		Agent struct{ Name, Definition string }
	}
	files.ReadTOML(filepath.Join(home(spec), "config.toml"), &config)
	return config.Agent.Name+config.Agent.Definition+harness.Env(spec.Env).Get("GROK_AGENT") != "" ||
		syntax.Value(spec.Args, "--agent", "--agent-profile") != ""
}

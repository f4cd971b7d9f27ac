package claude

import (
	"path/filepath"
	"slices"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/stdio"
)

// managedServerFiles are where an organisation lists the only MCP servers that Claude may use.
var managedServerFiles = []string{
	"/etc/claude-code/managed-mcp.json", "/Library/Application Support/ClaudeCode/managed-mcp.json",
}

// managesServers reports whether there is such a list. Claude then exits on any flag about MCP servers.
func managesServers() bool {
	return slices.ContainsFunc(managedServerFiles, func(path string) bool { return stdio.Size(path) > 0 })
}

func notices(spec harness.Spec) []string {
	if spec.MCP == nil || !managesServers() {
		return nil
	}
	return []string{"claude runs without construct's tools, since a managed-mcp.json allows no other MCP servers"}
}

// billingNotices is for the start of a headless conversation. The TUI asks before it uses a key, and this mode does not.
func billingNotices(spec harness.Spec) []string {
	if spec.Resume != "" || !keyReplacesLogin(spec) {
		return nil
	}
	return []string{keyVar + " is set, so this session is billed to that key and not to your subscription; " +
		"to use the subscription, pass --env " + keyVar + "="}
}

// keyReplacesLogin reports whether the user is signed in to Claude and also has an API key set.
// It reads a file, since asking Claude, as login does, would delay every start.
func keyReplacesLogin(spec harness.Spec) bool {
	env := harness.Env(spec.Env)
	var state struct{ OAuthAccount *struct{} }
	if env.Get(keyVar) == "" {
		return false
	}
	files.Load(stateFile(spec), &state)
	return state.OAuthAccount != nil || env.Get("CLAUDE_CODE_OAUTH_TOKEN") != ""
}

// stateFile is where Claude keeps its account, its projects and the user's MCP servers.
func stateFile(spec harness.Spec) string {
	return filepath.Join(files.Home(spec, "CLAUDE_CONFIG_DIR", ""), ".claude.json")
}

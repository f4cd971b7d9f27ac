package claude

import (
	"strings"
	"testing"

	"construct/harness"
	"construct/harness/files"
)

func TestManagedServersLeaveOutEveryFlagAboutServers(t *testing.T) {
	spec := harness.Spec{
		Dir: t.TempDir(), Scope: harness.Scope{ReadOnly: true}, MCP: &harness.MCPServer{Name: "construct"},
	}
	spec.Cwd = spec.Dir
	list, err := files.Save(spec, "managed-mcp.json", "{}")
	if err != nil {
		t.Fatal(err)
	}
	defer func(usual []string) { managedServerFiles = usual }(managedServerFiles)
	managedServerFiles = []string{list}
	flags, err := baseFlags(spec)
	line := strings.Join(flags, " ")
	if err != nil || strings.Contains(line, "mcp-config") || !strings.Contains(line, "--disallowedTools=mcp__*") {
		t.Errorf("the flags are %s: %v", line, err)
	}
	if said := notices(spec); len(said) != 1 || !strings.Contains(said[0], "managed-mcp.json") {
		t.Errorf("the user is told %q", said)
	}
}

package kimi

import (
	"path/filepath"
	"time"

	"construct/harness"
	"construct/harness/cmdline"
)

// serverScript adds a server to the user's mcp.json as this process loads it. Kimi's TUI has no flag for one.
// Whatever else reads the file, and might write it back, gets it as it is.
const serverScript = `const fs = require("node:fs"), { readFile } = fs.promises;
fs.promises.readFile = async (file, options) => {
  if (file !== settings.file || !new Error().stack.includes("readMcpJson")) return readFile(file, options);
  leave();
  const text = fs.existsSync(file) ? await readFile(file, "utf8") : "";
  try {
    const config = JSON.parse(text.trim() ? text : "{}");
    return JSON.stringify({ ...config, mcpServers: { ...config.mcpServers, [settings.name]: settings.server } });
  } catch {
    return text; // for Kimi to complain of
  }
};
require("node:module").syncBuiltinESMExports();
`

// withTools returns the environment in which the TUI has construct's MCP server.
func withTools(spec harness.Spec) (harness.Env, error) {
	if spec.MCP == nil {
		return spec.Env, nil
	}
	type server struct {
		cmdline.MCPCommand
		Timeout int64 `json:"toolTimeoutMs"` // some tools wait for other sessions
	}
	return cmdline.Preload(spec, serverScript, struct {
		File   string `json:"file"`
		Name   string `json:"name"`
		Server server `json:"server"`
	}{
		filepath.Join(home(spec), "mcp.json"), spec.MCP.Name,
		server{cmdline.MCPCommand{Command: spec.MCP.Command, Args: spec.MCP.Args}, (24 * time.Hour).Milliseconds()},
	})
}

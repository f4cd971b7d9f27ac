package gemini

import (
	"path/filepath"
	"time"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

// extensionScript lists the session's folder among the user's extensions, for this process alone. Gemini's TUI has
// no flag for an MCP server or a hook, and takes a further settings file only from root.
const extensionScript = `const fs = require("node:fs"), path = require("node:path");
// Its launcher starts the real process with this variable.
if (process.env.GEMINI_CLI_NO_RELAUNCH) leave();
const { existsSync } = fs, { readdir } = fs.promises;
fs.existsSync = (file) => file === settings.extensions || existsSync(file);
fs.promises.readdir = async (dir, options) => {
  if (dir !== settings.extensions || options) return readdir(dir, options);
  return [...(existsSync(dir) ? await readdir(dir) : []), path.relative(dir, settings.ours)];
};
require("node:module").syncBuiltinESMExports();
`

// withExtension returns the environment in which the TUI has construct's MCP server, and reports its edits to the rooms.
// Over ACP, Gemini runs no hook after a tool.
func withExtension(spec harness.Spec) (harness.Env, error) {
	if spec.MCP == nil {
		return spec.Env, nil
	}
	type server struct {
		cmdline.MCPCommand
		Timeout int64 `json:"timeout"` // some tools wait for other sessions
	}
	manifest := struct {
		Name    string            `json:"name"`
		Version string            `json:"version"`
		Servers map[string]server `json:"mcpServers"`
	}{"construct-session", "1.0.0", map[string]server{
		spec.MCP.Name: {cmdline.MCPCommand{Command: spec.MCP.Command, Args: spec.MCP.Args}, (24 * time.Hour).Milliseconds()},
	}}
	edits := hooks.ForLeases(spec, "gemini", "AfterTool", "write_file", "replace")
	if _, err := files.Save(spec, "hooks/hooks.json", `{"hooks":`+edits+"}"); err != nil {
		return nil, err
	}
	if _, err := files.Save(spec, "gemini-extension.json", string(stdio.JSON(manifest))); err != nil {
		return nil, err
	}
	return cmdline.Preload(spec, extensionScript, map[string]string{
		"extensions": filepath.Join(home(spec), "extensions"), "ours": spec.Dir,
	})
}

package opencode

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/stdio"
)

// guardScript is a plugin that enforces a scope. Permissions alone would not: those of an agent in the
// user's configuration override ours.
const guardScript = `const only = %s, denied = %s ?? [], own = %s;
export const Scope = async () => ({
  "tool.execute.before": async ({ tool }) => {
    if (denied.includes(tool) || (only && !only.includes(tool) && !(own && tool.startsWith(own))))
      throw new Error("The tool " + tool + " is outside this session's scope.");
  },
});
`

// configTable is a piece of opencode's configuration, most of which is the user's and unknown to us.
type configTable map[string]json.RawMessage

func (c configTable) add(key string, values ...string) {
	var list []json.RawMessage
	_ = json.Unmarshal(c[key], &list) // absent, or for opencode to complain of
	for _, v := range values {
		list = append(list, stdio.JSON(v))
		c[key] = stdio.JSON(list)
	}
}

// environ returns the environment that gives opencode the scope, the gate, the injected tools and
// these plugins, on top of what the user's own variables say.
func environ(spec harness.Spec, plugins ...string) ([]string, error) {
	const configVar, permissionVar = "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"
	env, config, permissions := harness.Env(spec.Env), configTable{}, configTable{}
	for name, into := range map[string]*configTable{configVar: &config, permissionVar: &permissions} {
		if text := env.Get(name); text != "" && !stdio.Decode([]byte(strings.TrimSpace(text)), into) {
			return nil, fmt.Errorf("%s is not a JSON object; correct or unset it", name)
		}
	}
	gate, err := saveGate(spec)
	if err != nil {
		return nil, err
	}
	plugins = append(slices.Clone(plugins), gate)
	if pure(spec) {
		spec.MCP = nil // nothing would have its tools asked about
	}
	if spec.Scope.Limited() {
		guard, err := saveGuard(spec)
		if err != nil {
			return nil, err
		}
		plugins = append(plugins, guard)
		// A repository's configuration can run any command, as a tool or a server. Its instructions go with it.
		env = env.With("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
		config.add("instructions", inProject(spec, "AGENTS.md")...)
	}
	for _, path := range plugins {
		config.add("plugin", (&url.URL{Scheme: "file", Path: path}).String())
	}
	if instructions, err := files.SaveSystemPrompt(spec); err != nil {
		return nil, err
	} else if instructions != "" {
		config.add("instructions", instructions)
	}
	if mcp := spec.MCP; mcp != nil {
		servers := configTable{}
		_ = json.Unmarshal(config["mcp"], &servers) // as in add
		servers[mcp.Name] = stdio.JSON(struct {
			Type    string   `json:"type"`
			Command []string `json:"command"`
			Timeout int      `json:"timeout"`
		}{"local", append([]string{mcp.Command}, mcp.Args...), 86_400_000})
		config["mcp"] = stdio.JSON(servers)
	}
	maps.Copy(permissions, denials(spec.Scope))
	return env.With(configVar, string(stdio.JSON(config))).With(permissionVar, string(stdio.JSON(permissions))), nil
}

func saveGuard(spec harness.Spec) (string, error) {
	tools, listed := toolset.Only(spec.Scope)
	if listed {
		tools = append(tools, "invalid") // with which opencode answers a call that it cannot read
	}
	var own string
	if spec.MCP != nil {
		own = spec.MCP.Name + "_"
	}
	return files.Save(spec, "scope.js",
		fmt.Sprintf(guardScript, stdio.JSON(tools), stdio.JSON(spec.Scope.DenyTools), stdio.JSON(own)))
}

//go:embed gate.js
var gateScript string

// saveGate writes the plugin that has opencode ask. Rules of our own would replace the user's denials,
// and be replaced by those of an agent.
func saveGate(spec harness.Spec) (string, error) {
	settings := map[string][]string{
		"ask": {}, "free": {}, "folders": append([]string{}, slices.Concat(spec.Scope.AddDirs, spec.ApprovePaths)...),
	}
	if spec.Gate {
		settings["ask"] = []string{"bash", "edit"}
	}
	if mcp := spec.MCP; mcp != nil {
		settings["ask"], settings["free"] = append(settings["ask"], mcp.Name+"_*"),
			cmdline.Prefixed(mcp.Name+"_", mcp.ReadOnlyTools)
	}
	return files.Save(spec, "gate.js", "const settings = "+string(stdio.JSON(settings))+";\n"+gateScript)
}

// denials hides from the model the tools that a scope takes away.
func denials(scope harness.Scope) configTable {
	rules := configTable{}
	for name, tools := range map[string][]string{"bash": {"bash"}, "edit": {"edit", "write", "apply_patch"}} {
		if !toolset.Permits(scope, tools...) {
			rules[name] = stdio.JSON("deny")
		}
	}
	return rules
}

// configHome is the folder of the user's own configuration.
func configHome(spec harness.Spec) string {
	return filepath.Join(files.Home(spec, "XDG_CONFIG_HOME", ".config"), "opencode")
}

package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// userConfig is what matters here of the user's config.toml.
type userConfig struct {
	Provider     string `toml:"model_provider"`
	Instructions string `toml:"developer_instructions"`
	Sandbox      string `toml:"sandbox_mode"`
	Policy       any    `toml:"approval_policy"` // a name, or a table
	Reviewer     string `toml:"approvals_reviewer"`
	Workspace    struct {
		WritableRoots []string `toml:"writable_roots"`
	} `toml:"sandbox_workspace_write"`
}

func readConfig(spec harness.Spec) (c userConfig) {
	files.ReadTOML(filepath.Join(home(spec), "config.toml"), &c)
	return c
}

// gateFor goes by the flags and, where they say nothing, by the user's configuration.
func gateFor(spec harness.Spec) harness.Gate {
	if profileOf(spec.Scope) != "" || cmdline.Passes(spec, "--approve-for-me") {
		return harness.GatedByCLI
	}
	config := readConfig(spec)
	set := map[string]string{
		"sandbox_mode": config.Sandbox, "approval_policy": fmt.Sprint(config.Policy),
		"approvals_reviewer": config.Reviewer,
	}
	for _, w := range syntax.Parse(serverArgs(slices.Concat(spec.Command, spec.Args))) {
		key, value, _ := strings.Cut(w.Value(), "=")
		set[key] = strings.Trim(value, `"'`)
	}
	return gateUnder(set["sandbox_mode"], set["approval_policy"], set["approvals_reviewer"])
}

// noAddOns turns off apps and plugins, whose tools act outside the sandbox.
var noAddOns = []string{"-c", "features.apps=false", "-c", "features.plugins=false"}

// withoutServers returns the override that turns off the user's MCP servers, which run outside the sandbox too.
// Only Codex knows every layer of its configuration, so it is asked.
func withoutServers(ctx context.Context, spec harness.Spec) ([]string, error) {
	var servers []struct{ Name string }
	out, err := stdio.Output(ctx, stdio.For(spec, append([]string{"mcp", "list", "--json"}, noAddOns...)...))
	if err = cmp.Or(err, json.Unmarshal(out, &servers)); err != nil {
		return nil, fmt.Errorf("under this scope codex must go without your MCP servers, "+
			"and `codex mcp list` did not name them: %w", err)
	}
	var off []string
	for _, s := range servers {
		if spec.MCP == nil || s.Name != spec.MCP.Name {
			off = append(off, cmdline.TOMLString(s.Name)+"={enabled=false}")
		}
	}
	return []string{"-c", "mcp_servers={" + strings.Join(off, ",") + "}"}, nil
}

// bindings reads [tui.keymap], in which the keys of an action replace its usual ones.
func bindings(spec harness.Spec) observe.Bindings {
	var config struct {
		TUI struct{ Keymap map[string]map[string]any } // a key, or a list of them
	}
	files.ReadTOML(filepath.Join(home(spec), "config.toml"), &config)
	keymap := config.TUI.Keymap
	submit := keymap["composer"]["submit"]
	if submit == nil {
		submit = keymap["global"]["submit"]
	}
	return observe.Bindings{Submit: observe.KeyList(submit), Interrupt: observe.KeyList(keymap["chat"]["interrupt_turn"])}
}

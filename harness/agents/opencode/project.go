package opencode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// inProject returns the files that match any of the patterns in the session's folder, and in those above it up to
// the repository's root. The user's home is no project.
func inProject(spec harness.Spec, patterns ...string) (paths []string) {
	home := harness.Env(spec.Env).Get("HOME")
	for dir := spec.Cwd; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, pattern := range patterns {
			paths = append(paths, files.Glob(dir, pattern)...)
		}
		if len(files.Glob(dir, ".git")) > 0 { // which is how opencode finds the root
			break
		}
	}
	return paths
}

// projectPlugins lists the files from which opencode loads a repository's plugins, even when it is told to leave out
// the project's configuration.
func projectPlugins(spec harness.Spec) []string {
	paths := inProject(spec, ".opencode/plugin/*.[jt]s", ".opencode/plugins/*.[jt]s")
	for _, path := range inProject(spec, "opencode.json*", ".opencode/opencode.json*") {
		var config struct{ Plugin, Plugins []json.RawMessage }
		readConfig(path, &config)
		if len(config.Plugin)+len(config.Plugins) > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

// readConfig reads a file of JSON with comments. A broken one is for opencode to complain of.
func readConfig(path string, v any) {
	data, _ := files.ReadText(path)
	stdio.Decode(bytes.TrimSpace(jsonc.ToJSON(data)), v)
}

// bindings reads the keybinds in tui.json, each of which replaces an action's usual keys.
func bindings(spec harness.Spec) observe.Bindings {
	var config struct{ Keybinds map[string]any } // keys with commas between them, a list, or false
	own := filepath.Join(files.Home(spec, "XDG_CONFIG_HOME", ".config"), "opencode")
	paths := append(files.Glob(own, "tui.json*"), harness.Env(spec.Env).Get("OPENCODE_TUI_CONFIG"))
	if !spec.Scope.Limited() {
		project := inProject(spec, ".opencode/tui.json*", "tui.json*")
		slices.Reverse(project) // the nearest counts most
		paths = append(paths, project...)
	}
	for _, path := range paths {
		readConfig(path, &config)
	}
	leader := cmp.Or(strings.Join(observe.KeyList(config.Keybinds["leader"]), ","), "ctrl+x")
	leader, _, _ = strings.Cut(leader, ",")
	keysOf := func(action string) []string {
		list := observe.KeyList(config.Keybinds[action])
		if list == nil {
			return nil
		}
		return strings.Split(strings.ReplaceAll(strings.Join(list, ","), "<leader>", leader+" "), ",")
	}
	return observe.Bindings{
		Submit: keysOf("input_submit"), Interrupt: keysOf("session_interrupt"), Clear: keysOf("input_clear"),
	}
}

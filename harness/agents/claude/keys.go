package claude

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/observe"
)

// bindings reads keybindings.json, whose entries add to the usual keys or replace them.
func bindings(spec harness.Spec) (b observe.Bindings) {
	var file struct {
		Bindings []struct {
			Context  string
			Bindings map[string]string // by key; null unbinds one
		}
	}
	files.Load(filepath.Join(Home(spec), "keybindings.json"), &file)
	actions := map[string]string{"enter": "chat:submit", "escape": "chat:cancel"}
	for _, block := range file.Bindings {
		for key, action := range block.Bindings {
			key = strings.ToLower(key)
			if block.Context == "Chat" {
				actions[cmp.Or(map[string]string{"return": "enter", "esc": "escape"}[key], key)] = action
			}
		}
	}
	keysOf := func(action string) []string {
		keys := slices.AppendSeq([]string{}, maps.Keys(actions))
		slices.Sort(keys)
		return slices.DeleteFunc(keys, func(key string) bool { return actions[key] != action })
	}
	return observe.Bindings{Submit: keysOf("chat:submit"), Interrupt: keysOf("chat:cancel")}
}

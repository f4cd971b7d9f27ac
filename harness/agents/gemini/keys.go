package gemini

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/observe"
)

// bindings reads keybindings.json, whose entries bind a key to a command or, with a minus before that, unbind it.
func bindings(spec harness.Spec) observe.Bindings {
	var entries []struct {
		Command, Key string
		Keys         []string
	}
	data, _ := files.ReadText(filepath.Join(home(spec), "keybindings.json"))
	_ = json.Unmarshal(jsonc.ToJSON(data), &entries) // a broken file is for gemini to complain of
	keysOf := func(command, usual string) []string {
		bound := []string{usual}
		for _, e := range entries {
			keys := strings.Fields(strings.ToLower(e.Key + " " + strings.Join(e.Keys, " ")))
			switch e.Command {
			case command:
				bound = append(bound, keys...)
			case "-" + command:
				bound = slices.DeleteFunc(bound, func(key string) bool { return slices.Contains(keys, key) })
			}
		}
		return bound
	}
	return observe.Bindings{Submit: keysOf("input.submit", "enter"), Clear: keysOf("edit.clear", "ctrl+c")}
}

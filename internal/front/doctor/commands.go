package doctor

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/jsonc"
	"go.yaml.in/yaml/v3"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/daemon/launch"
	"construct/internal/sys/git"
	"construct/internal/sys/textfile"
)

// readSettings decodes one of a CLI's settings files, and reports whether it could.
func readSettings(file string, into any) bool {
	const maxSettings = 16 << 20
	text, err := textfile.Read(file, maxSettings)
	switch data := []byte(text); {
	case err != nil:
	case filepath.Ext(file) == ".toml":
		err = toml.Unmarshal(data, into)
	case filepath.Ext(file) == ".yaml":
		err = yaml.Unmarshal(data, into)
	default:
		err = json.Unmarshal(jsonc.ToJSON(data), into)
	}
	return err == nil
}

// checkCommands names the hooks and MCP servers in the CLIs' own settings whose program is gone: construct under any
// name, and any other program that is given by its full path.
func checkCommands(o Options) (findings []Finding) {
	var seen []string // several CLIs read some of the files
	for _, a := range catalog.All() {
		if a.SettingsFiles == nil || len(o.Harnesses) > 0 && !slices.Contains(o.Harnesses, a.ID) {
			continue
		}
		var missing []string
		for _, file := range a.SettingsFiles(harness.Spec{Env: o.Env, Cwd: o.Cwd}, git.Locate(o.Cwd).Root) {
			var settings map[string]any
			if slices.Contains(seen, file) || !readSettings(file, &settings) {
				continue
			}
			seen = append(seen, file)
			eachCommand(nil, settings, func(key []string, command string) {
				if program := missingProgram(o, command); program != "" {
					missing = append(missing, fmt.Sprintf("%s in %s runs %s", strings.Join(key, "."), file, program))
				}
			})
		}
		if len(missing) > 0 {
			findings = append(findings, Finding{
				"settings: " + a.ID, Warning, "a program is gone: " + strings.Join(slices.Compact(missing), "; "),
				"give each the path that the program has now, or remove it",
			})
		}
	}
	return findings
}

// eachCommand calls fn with every "command" below a table of hooks or MCP servers, and with the keys that lead to it.
func eachCommand(key []string, value any, fn func(key []string, command string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachCommand(key, item, fn)
		}
	case map[string]any:
		if words, ok := value["command"].([]any); ok && len(words) > 0 {
			value["command"] = shellquote.Join(fmt.Sprint(words[0]))
		}
		command, _ := value["command"].(string)
		table := slices.IndexFunc(key, func(name string) bool { return name == "hooks" || strings.HasPrefix(name, "mcp") })
		if command != "" && table >= 0 && value["enabled"] != false {
			fn(key[:min(len(key), table+2)], command)
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			eachCommand(append(slices.Clip(key), name), value[name], fn)
		}
	}
}

// missingProgram returns the program of a path or a shell line, if it is known not to be there.
func missingProgram(o Options, command string) string {
	words, _ := shellquote.Split(command) // a line that cannot be read is not judged
	words = slices.DeleteFunc(words, regexp.MustCompile(`=|^(env|exec)$`).MatchString)
	if _, err := os.Stat(command); err == nil || len(words) == 0 { // a server's path is not quoted
		return ""
	}
	program := strings.NewReplacer("$HOME", o.Env.Get("HOME"), "${HOME}", o.Env.Get("HOME")).Replace(words[0])
	fullPath := filepath.IsAbs(program) || strings.HasPrefix(program, "~/")
	if strings.ContainsAny(program, "$;&|`") || !fullPath && program != "construct" {
		return ""
	}
	if _, err := launch.LookPath(program, o.Env, o.Cwd); err != nil {
		return program
	}
	return ""
}

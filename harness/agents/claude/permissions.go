package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"construct/harness"
)

// permissionRules reads the rules that the user wrote or granted: those for all projects, and their local ones for
// this project. The settings that a repository shares are its authors', and are left out.
func permissionRules(spec harness.Spec) (all []harness.PermissionRules, _ error) {
	for _, file := range []harness.PermissionRules{
		{File: filepath.Join(Home(spec), "settings.json")},
		{File: filepath.Join(spec.Cwd, ".claude", "settings.local.json"), Project: true},
	} {
		settings, err := readSettings(file.File, spec.Cwd)
		if errors.Is(err, fs.ErrNotExist) || err == nil && settings["permissions"] == nil {
			continue
		}
		var lists struct{ Allow, Ask, Deny []string }
		if err == nil {
			err = json.Unmarshal(settings["permissions"], &lists)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", file.File, err)
		}
		file.Allow, file.Ask, file.Deny = lists.Allow, lists.Ask, lists.Deny
		all = append(all, file)
	}
	return all, nil
}

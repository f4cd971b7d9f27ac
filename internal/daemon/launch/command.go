package launch

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

// setting reads CONSTRUCT_<HARNESS>_<name>: the caller's value, else this process's.
func setting(env harness.Env, id, name string) (value, variable string) {
	variable = "CONSTRUCT_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(id)) + "_" + name
	return cmp.Or(env.Get(variable), os.Getenv(variable)), variable
}

// command returns the words that start a harness, the first as a full path. It is empty if ARGS are to name the program.
func command(a *harness.Adapter, c *config.Config, env harness.Env, cwd string) ([]string, error) {
	words := slices.Clone(c.Harness[a.ID].Command)
	line, lineVar := setting(env, a.ID, "CMD")
	binary, binaryVar := setting(env, a.ID, "BIN")
	remedy := "correct its command in config.toml"
	switch {
	case strings.TrimSpace(line) != "":
		var err error
		if words, err = shellquote.Split(line); err != nil {
			return nil, api.Errorf(api.Invalid, "%s: %v", lineVar, err)
		}
		remedy = "correct " + lineVar
	case binary != "":
		words, remedy = []string{binary}, "correct "+binaryVar
	case len(words) > 0:
	case a.Kind == harness.KindShell || a.Kind == harness.KindSandbox:
		words, remedy = []string{env.Get("SHELL")}, "correct SHELL"
		if words[0] == "" {
			words[0] = proc.AccountShell()
		}
	case a.Binary != "":
		words, remedy = []string{a.Binary}, "to install it: "+a.InstallHint
	default:
		return nil, nil
	}
	path, err := LookPath(words[0], env, cwd)
	if err != nil {
		return nil, api.Errorf(api.NotFound, "cannot start %s: %v; %s", a.ID, err, remedy)
	}
	words[0] = path
	return words, nil
}

// LookPath finds a program as a shell with this environment, in this folder, would.
func LookPath(name string, env harness.Env, cwd string) (string, error) {
	if strings.Contains(name, "/") {
		path := Absolute(name, env, cwd)
		if _, err := exec.LookPath(path); err != nil {
			return "", api.Errorf(api.NotFound, "%q was not found, or is not executable", path)
		}
		return path, nil
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", api.Errorf(api.NotFound, "%q was not found on PATH", name)
}

// Absolute expands a leading ~ and resolves a path against a folder.
func Absolute(path string, env harness.Env, cwd string) string {
	path = paths.Untilde(path, env.Get("HOME"))
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cwd, path)
}

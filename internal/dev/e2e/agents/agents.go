// Package agents sets up the real agent CLIs for a test: the copies that .ci/install-agents installed,
// configured in a throw-away home to talk to a scripted model with a dummy key.
package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/internal/dev/e2e/rig"
)

// IDs lists the harnesses whose real programs can be tested.
var IDs = []string{"claude", "codex", "opencode", "gemini", "pi", "kimi", "grok"}

// Use makes the named CLIs, and no others, available in the rig. They trust its work folder
// and take their answers from the model at modelURL.
func Use(t testing.TB, r *rig.Rig, modelURL string, ids ...string) {
	t.Helper()
	installed, bin := Bin(t), filepath.Join(r.Home, ".agents-bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, program := range append([]string{"node"}, ids...) {
		if err := os.Symlink(filepath.Join(installed, program), filepath.Join(bin, program)); err != nil &&
			!os.IsExist(err) {
			t.Fatal(err)
		}
	}
	r.AddPath(bin)
	for _, variable := range Offline(t, r.Home, r.Work, modelURL, ids...) {
		name, value, _ := strings.Cut(variable, "=")
		r.Setenv(name, value)
	}
}

// Bin returns the folder that holds the installed CLIs and their Node. It skips the test if there is none.
func Bin(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("the agent CLIs are slow to start")
	}
	if !rig.Isolated() {
		rig.Missing(t, "agent CLIs run only in a network namespace, which this system does not allow")
	}
	tools := os.Getenv("CONSTRUCT_TEST_TOOLS")
	if tools == "" {
		tools = filepath.Join(moduleRoot(t), ".tools")
	}
	if _, err := os.Stat(filepath.Join(tools, "agents", "installed")); err != nil {
		rig.Missing(t, "the agent CLIs are not installed; run .ci/install-agents")
	}
	return filepath.Join(tools, "bin")
}

func moduleRoot(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Offline writes the named CLIs' configuration into home, and returns the variables that they need.
func Offline(t testing.TB, home, work, modelURL string, ids ...string) (env []string) {
	t.Helper()
	for _, id := range ids {
		r, ok := offline(id, work, modelURL)
		if !ok {
			t.Fatalf("%s is not one of %v", id, IDs)
		}
		for name, content := range r.files {
			path := filepath.Join(home, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		env = append(env, r.env...)
	}
	return env
}

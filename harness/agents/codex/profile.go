package codex

import (
	"slices"

	"construct/harness"
	"construct/harness/cmdline"
)

// The permission profiles with which Codex's own sandbox enforces a scope.
const (
	ReadOnlyProfile  = "construct-read-only"
	workspaceProfile = "construct-workspace-write"
)

// sandboxTypes holds what Codex calls the sandbox of each profile.
var sandboxTypes = map[string]string{ReadOnlyProfile: "readOnly", workspaceProfile: "workspaceWrite"}

// profileOf returns the profile that a scope needs, or "".
func profileOf(s harness.Scope) string {
	switch {
	case s.ReadOnly:
		return ReadOnlyProfile
	case s.WorkspaceWrite:
		return workspaceProfile
	}
	return ""
}

// filesystem returns a profile's table of paths. A command that the user's rules allow would leave a plain sandbox,
// and none leaves one that hides a path.
func filesystem(spec harness.Spec) string {
	table := `{":root"="read",` + cmdline.TOMLString(spec.Dir) + `="deny"`
	if spec.Scope.WorkspaceWrite {
		writable := slices.Concat([]string{spec.Cwd, spec.TempDir}, spec.Scope.AddDirs, spec.ApprovePaths)
		for _, dir := range slices.Compact(slices.Sorted(slices.Values(writable))) {
			table += "," + cmdline.TOMLString(dir) + `="write"`
		}
	}
	return table + "}"
}

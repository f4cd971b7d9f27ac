package newsession

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCompleteFolder(t *testing.T) {
	base := t.TempDir()
	for _, dir := range []string{"café", "cafè", "my project/src", "my project/.git"} {
		if err := os.MkdirAll(filepath.Join(base, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(base, "my file"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{"c": "caf", "m": "my project/", "my project/": "my project/src/", base + "/m": base + "/my project/", "none/x": "none/x"} {
		if got := completeFolder(typed, base); got != want {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
}

package codex

import (
	"os"
	"strings"
	"testing"

	"construct/harness"
)

func TestAPatchShowsWhatItErases(t *testing.T) {
	spec := harness.Spec{Cwd: t.TempDir()}
	for _, name := range []string{"added", "deleted", "moved", "target"} {
		if err := os.WriteFile(spec.Abs(name), []byte("old "+name+"\nkept\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r := describe(spec, harness.ToolCalled("", "apply_patch", asInput("*** Begin Patch\n*** Add File: added\n+new\n"+
		"*** Delete File: deleted\n*** Update File: moved\n*** Move to: target\n@@\n-old moved\n+changed\n*** "+
		"End Patch")))
	for _, want := range []string{"-old added\n-kept\n+new\n", "-old deleted\n", "+changed\n kept\n", "-old target\n"} {
		if !strings.Contains(r.Detail, want) {
			t.Errorf("want %q in\n%s", want, r.Detail)
		}
	}
	if r.Kind != harness.EditRequest || r.Summary != "added, deleted, moved, target" || len(r.Paths) != 4 {
		t.Errorf("the request is %+v", r)
	}
}

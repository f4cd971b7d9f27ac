package e2e

import (
	"os"
	"testing"

	"construct/internal/dev/e2e/rig"
)

func TestAnInjectedHookNeverBreaksItsAgent(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	check := func() {
		for _, stdin := range []string{"", "{cut", "[]", `{"tool_name": "Bash"}`} {
			for _, args := range [][]string{{}, {"--help"}, {"claude", "PermissionRequest"}, {"nobody", "Nothing"}} {
				if res := r.Feed(stdin, append([]string{"__hook"}, args...)...); res != (rig.Result{}) {
					t.Errorf("%q, fed %q, gave %+v", args, stdin, res)
				}
			}
		}
		if res := r.Feed("{}", "__hook", "claude", "StatusLine", "cat; exit 2"); res != (rig.Result{Stdout: "{}"}) {
			t.Errorf("the user's own command gave %+v", res)
		}
	}
	check()
	if _, err := os.Stat(r.Dirs.Socket()); err == nil {
		t.Error("a hook started the daemon")
	}
	r.Shell()
	if check(); len(r.Approvals()) > 0 {
		t.Error("a hook outside any session raised an approval")
	}
}

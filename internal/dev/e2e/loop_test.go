package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
)

func TestALoopWaitsForItsSessionAndOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	r.Must("send", id, "cat")
	r.AwaitSession(id, "running cat", func(s api.Session) bool { return s.Detail == "cat" })
	loop := r.Must("loop", "create", id, "--every", "1s", "--count", "5", "printf x >>ticks")
	r.Must("loop", "update", loop, "--count", "2")
	r.CrashDaemon()
	rig.Await(t, "two runs to be missed", func() (bool, string) {
		l := rig.Call(r, api.ListLoops, api.Target{})[0]
		return l.Runs == 0 && time.Since(l.NextAt) > time.Second, fmt.Sprintf("%+v", l)
	})
	r.Must("keys", id, "C-d")
	rig.Await(t, "the loop to end", func() (bool, string) {
		ticks, _ := os.ReadFile(filepath.Join(r.Work, "ticks"))
		return string(ticks) == "xx" && len(rig.Call(r, api.ListLoops, api.Target{})) == 0, string(ticks)
	})
	r.AwaitState(id, harness.Idle)

	r.Refused(2, "at least 1s", "loop", "create", id, "--every", "10ms", "x")
	r.Refused(2, "every", "loop", "create", id, "x")
	r.Refused(1, "no loop matches", "loop", "remove", loop)
	r.Must("loop", "remove", r.Must("loop", "create", id, "--every", "1h", "removed"))
	r.Must("loop", "create", id, "--every", "1h", "kept")
	if loops := rig.JSON[[]api.Loop](r, "loop", "list", "--json"); len(loops) != 1 || loops[0].Prompt != "kept" {
		t.Errorf("the loops are %+v", loops)
	}
	r.Must("delete", id)
	rig.Await(t, "its loops to go with it", func() (bool, string) { return len(rig.Call(r, api.ListLoops, api.Target{})) == 0, "" })
}

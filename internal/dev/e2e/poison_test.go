package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/rig"
)

func TestASessionWhoseFilesBringTheDaemonDownIsSetAside(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	poisoned, healthy := r.Shell(), r.Shell()
	pid := r.Session(poisoned).PID
	// Nobody writes to this pipe, so a daemon that loads it is held there, to be crashed.
	history := filepath.Join(r.Dirs.Session(poisoned), "history")
	_ = os.Remove(filepath.Join(history, "screen.json"))
	if err := syscall.Mkfifo(filepath.Join(history, "screen.json"), 0o600); err != nil {
		t.Fatal(err)
	}
	daemon := r.Status().PID
	_ = syscall.Kill(daemon, syscall.SIGABRT)
	rig.Await(t, "the next daemon to reach that history", func() (bool, string) {
		note, _ := os.ReadFile(filepath.Join(r.Dirs.Run, "loading"))
		_, _ = fmt.Sscan(string(note), &daemon)
		return strings.HasSuffix(string(note), history), string(note)
	})
	_ = syscall.Kill(daemon, syscall.SIGABRT)

	awaitProblem(r, history, "crashed the daemon")
	for _, id := range []string{healthy, poisoned} {
		r.Must("send", id, "echo back $((1+1))")
		r.AwaitOutput(id, "back 2")
	}
	if s := r.AwaitState(poisoned, harness.Idle); s.PID != pid {
		t.Errorf("its pid went from %d to %d", pid, s.PID)
	}
}

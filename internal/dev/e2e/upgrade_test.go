package e2e

import (
	"os"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/rig"
	"construct/internal/sys/keeper"
)

// startInstalled starts the daemon from a copy of the binary. It returns that copy's path and the binary's content.
func startInstalled(r *rig.Rig) (path, content string) {
	r.T.Helper()
	binary, err := os.ReadFile(rig.Binary())
	if err != nil {
		r.T.Fatal(err)
	}
	path = r.Write("installed/construct", "#!")
	r.Write(path, string(binary))
	if res := r.Start(r.Program(path, "daemon", "start"))(); res.Code != 0 {
		r.T.Fatalf("%+v", res)
	}
	return path, string(binary)
}

func TestUpgradeTakesTheInstalledBinaryAndKeepsSessions(t *testing.T) {
	r := rig.New(t)
	path, binary := startInstalled(r)
	id := r.Shell()
	r.Must("send", id, "secret=kept; echo $((6*7))")
	r.AwaitOutput(id, "42")
	before := r.Status()

	r.Write(path, binary[:len(binary)/8])
	r.Refused(1, "cannot take over", "daemon", "restart")
	if r.Status().PID != before.PID {
		t.Fatal("a broken binary cost the running daemon")
	}

	r.Write(path, binary+"a later build")
	r.Must("daemon", "restart")
	running, _ := os.ReadFile(keeper.Self(r.Dirs))
	if after := r.Status(); after.PID == before.PID || after.KeeperPID != before.KeeperPID || !strings.HasSuffix(string(running), "a later build") {
		t.Fatalf("before %+v, after %+v", before, after)
	}
	r.Must("send", id, "echo it is $secret")
	if output := r.AwaitOutput(id, "it is kept"); !strings.Contains(output, "42") {
		t.Errorf("the earlier output is gone:\n%s", output)
	}
}

func TestUpgradeAfterTheBinaryWasDeleted(t *testing.T) {
	r := rig.New(t)
	path, _ := startInstalled(r)
	if err := os.Remove(path); err != nil { // as `go run` does
		t.Fatal(err)
	}
	r.CrashDaemon()
	r.Must("daemon", "restart")
	id := r.NewSession("--size", "200x24", "exec", "sh", "-c", "construct paths")
	r.AwaitOutput(id, r.Dirs.Data)
}

// A program that ends while one daemon leaves and the next arrives keeps its exit code.
func TestUpgradeLosesNoExit(t *testing.T) {
	r := rig.New(t)
	id := r.NewSession("--size", "80x24", "exec", "sh", "-c", `until grep -q leaving "$0"; do sleep 0.02; done; exit 3`, r.Dirs.Log())
	// The daemon gives a call that is under way time to finish, which draws out its leaving.
	stubborn := r.NewSession("--size", "80x24", "exec", "sh", "-c", "trap 'echo hung up' HUP; echo ready; while :; do sleep 0.02; done")
	r.AwaitOutput(stubborn, "ready")
	defer r.Start(r.Command("stop", stubborn))()
	r.AwaitOutput(stubborn, "hung up")
	r.Must("daemon", "restart")
	if s := r.AwaitState(id, harness.Errored); s.ExitCode == nil || *s.ExitCode != 3 {
		t.Errorf("%+v", s)
	}
}

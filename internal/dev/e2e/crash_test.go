package e2e

import (
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/rig"
	"construct/internal/front/doctor"
	"construct/internal/sys/keeper"
	"construct/internal/sys/proc"
)

// liveProcess names a process that must be running.
func liveProcess(r *rig.Rig, pid int) proc.Process {
	r.T.Helper()
	p, running := proc.Find(pid)
	if !running {
		r.T.Fatalf("process %d is not running", pid)
	}
	return p
}

func signalProcess(r *rig.Rig, p proc.Process, sig syscall.Signal) {
	r.T.Helper()
	if err := p.Signal(sig); err != nil {
		r.T.Fatalf("signalling process %d: %v", p.PID, err)
	}
}

func awaitProcessGone(r *rig.Rig, processes ...proc.Process) {
	r.T.Helper()
	for _, p := range processes {
		rig.Await(r.T, "a process to end", func() (bool, string) { return !p.Alive(), strings.Join(proc.Argv(p.PID), " ") })
	}
}

func TestCrashKeepsProcessesScreensAndApprovals(t *testing.T) {
	r := rig.New(t)
	id := r.Shell("--size", "60x10")
	r.Must("send", id, `seq 3000; printf '\033[1;31mred\033[m\n'; construct ask 'go on?'; echo "asked: $?"`)
	asked := r.AwaitApproval("go on?")
	r.AwaitOutput(id, "\nred")
	before, shown := r.Session(id), r.Must("output", "--ansi", id)
	waiting := r.Start(r.Command("wait", id, "--text", "asked: 0"))

	r.CrashDaemon()
	if after := r.Session(id); after.PID != before.PID || after.State != harness.Blocked || r.Must("output", "--ansi", id) != shown {
		t.Fatalf("the session or its output changed: %+v", after)
	}
	if queue := r.Approvals(); len(queue) != 1 || queue[0].ID != asked.ID {
		t.Fatalf("approvals: %+v", queue)
	}
	r.Must("approve", asked.ID)
	if res := waiting(); res.Code != 0 {
		t.Errorf("a wait that spanned the crash: %+v", res)
	}
}

func TestCrashRecordsAnExitThatHappenedMeanwhile(t *testing.T) {
	r := rig.New(t)
	id := r.NewSession("--size", "80x24", "exec", "sh", "-c", `trap 'echo last words; exit 42' USR1; echo ready; while sleep 0.05; do :; done`)
	r.AwaitOutput(id, "ready")
	child, daemon := liveProcess(r, r.Session(id).PID), liveProcess(r, r.Status().PID)
	signalProcess(r, daemon, syscall.SIGSTOP)
	signalProcess(r, child, syscall.SIGUSR1)
	awaitProcessGone(r, child)
	signalProcess(r, daemon, syscall.SIGKILL)
	if s := r.AwaitState(id, harness.Errored); s.ExitCode == nil || *s.ExitCode != 42 || !strings.Contains(r.Output(id), "last words") {
		t.Errorf("%+v\n%s", s, r.Output(id))
	}
}

func TestCrashAnswersNoQueryTwice(t *testing.T) {
	r := rig.New(t)
	id := r.NewSession("--size", "80x24", "exec", "sh", "-c", `stty -icanon -echo; printf '\033[6n'; exec cat -v`)
	r.AwaitOutput(id, "^[[1;1R")
	r.CrashDaemon()
	r.Must("keys", id, "typed")
	if got := strings.TrimSpace(r.AwaitOutput(id, "typed")); got != "^[[1;1Rtyped" {
		t.Errorf("the program read %q", got)
	}
}

func TestCrashOfTheKeeperKeepsProcesses(t *testing.T) {
	r := rig.New(t)
	id := r.Shell()
	shell, old := liveProcess(r, r.Session(id).PID), r.Status().KeeperPID
	signalProcess(r, liveProcess(r, old), syscall.SIGKILL)
	rig.Await(t, "another keeper", func() (bool, string) { return r.Status().KeeperPID != old, "the old one" })
	r.CrashDaemon()
	r.Must("send", id, "echo $((6*7)) in $$")
	r.AwaitOutput(id, "42 in")
	if r.Shell(); !shell.Alive() {
		t.Error("the shell died")
	}
}

// breakDaemon kills the daemon, and puts a file where the sessions' folder should be so that no other can start.
func breakDaemon(r *rig.Rig) (fix func()) {
	r.T.Helper()
	daemon, sessions := liveProcess(r, r.Status().PID), r.Dirs.Sessions()
	if err := os.Rename(sessions, sessions+".away"); err != nil {
		r.T.Fatal(err)
	}
	r.Write(sessions, "")
	signalProcess(r, daemon, syscall.SIGKILL)
	awaitProcessGone(r, daemon)
	return func() {
		if err := errors.Join(os.Remove(sessions), os.Rename(sessions+".away", sessions)); err != nil {
			r.T.Fatal(err)
		}
	}
}

func TestCrashingDaemonSaysWhy(t *testing.T) {
	r := rig.New(t)
	id := r.Shell()
	shell := liveProcess(r, r.Session(id).PID)
	fix := breakDaemon(r)
	r.Refused(1, "not a directory", "list")
	expectFinding(t, examine(r, 1)["daemon"], doctor.Failure, "keeps crashing")
	fix()
	rig.Await(t, "the next try", func() (bool, string) { return keeper.Fault(r.Dirs) == "", keeper.Fault(r.Dirs) })
	if r.Session(id).PID != shell.PID || !shell.Alive() {
		t.Error("the shell did not outlast the failures")
	}
}

func TestCrashingDaemonCanBeStopped(t *testing.T) {
	r := rig.New(t)
	shell := liveProcess(r, r.Session(r.Shell()).PID)
	breakDaemon(r)
	r.Must("daemon", "stop")
	awaitKeeperGone(r)
	awaitProcessGone(r, shell)
}

func TestTenRacingCommandsStartOneDaemon(t *testing.T) {
	r := rig.New(t)
	var racers sync.WaitGroup
	for range 10 {
		wait := r.Start(r.Command("new", "--no-tui", "exec", "true"))
		racers.Go(func() {
			if res := wait(); res.Code != 0 {
				t.Errorf("%+v", res)
			}
		})
	}
	racers.Wait()
	if all := r.Sessions(); len(all) != 10 {
		t.Errorf("one daemon has %d of the 10 sessions", len(all))
	}
	r.Refused(1, "already running", "daemon", "run")
}

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/rig"
	"construct/internal/sys/proc"
)

// unrulyFamily starts a child in its own group, one that ignores HUP, an orphan under setsid, and an orphan that
// has dropped its environment. Each adds its pid to the file named by the first argument.
const unrulyFamily = `#!/bin/sh
stay='echo $$ >>"$0"; exec sleep 600'
set -m
sh -c "$stay" "$1" &
sh -c "trap '' HUP; $stay" "$1" &
(setsid sh -c "$stay" "$1" &)
(env -i /bin/sh -c "trap '' HUP; $stay" "$1" &)
wait
`

func awaitPIDs(r *rig.Rig, file string, count int) (family []proc.Process) {
	r.T.Helper()
	var pids []string
	rig.Await(r.T, "the processes to start", func() (bool, string) {
		text, _ := os.ReadFile(filepath.Join(r.Work, file))
		pids = strings.Fields(string(text))
		return len(pids) == count, string(text)
	})
	for _, word := range pids {
		pid, _ := strconv.Atoi(word)
		p := liveProcess(r, pid)
		family = append(family, p)
		r.T.Cleanup(func() { _ = p.Signal(syscall.SIGKILL) })
	}
	return family
}

func TestTeardownEndsTheWholeTreeAndNothingElse(t *testing.T) {
	rig.Need(t, "setsid")
	r := rig.New(t)
	script := r.Write("family", unrulyFamily)
	r.NewSession("--size", "80x24", "exec", script, "bystanders")
	bystanders := awaitPIDs(r, "bystanders", 4)

	for _, command := range []string{"stop", "kill", "delete"} {
		id := r.NewSession("--size", "80x24", "exec", script, command)
		family := awaitPIDs(r, command, 4)
		r.Must(command, id)
		for _, p := range family {
			if p.Alive() {
				t.Errorf("%s left process %d", command, p.PID)
			}
		}
	}

	id := r.NewSession("--size", "80x24", "--timeout", "4s", "exec", script, "timeout")
	family := awaitPIDs(r, "timeout", 4)
	r.CrashDaemon()
	if s := r.AwaitState(id, harness.Errored); !strings.Contains(s.Detail, "timed out") {
		t.Errorf("%+v", s)
	}
	awaitProcessGone(r, family...)

	for _, p := range bystanders {
		if !p.Alive() {
			t.Errorf("process %d of another session was ended", p.PID)
		}
	}
	r.Must("daemon", "stop")
	awaitProcessGone(r, bystanders...)
}

func TestTeardownFindsWhatAFinishedSessionLeft(t *testing.T) {
	r := rig.New(t)
	id := r.NewSession("--size", "80x24", "exec", "sh", "-c", `trap '' HUP; sleep 600 & echo $! >left`)
	r.AwaitState(id, harness.Done)
	left := awaitPIDs(r, "left", 1)
	if r.Must("delete", id); left[0].Alive() {
		t.Error("it still runs")
	}
}

func TestTeardownSparesADaemonThatAPaneStarted(t *testing.T) {
	outer, inner := rig.New(t), rig.New(t)
	id := outer.NewSession("--size", "80x24", "exec", "sh", "-c", `env "$@" construct new --no-tui shell && echo started; sleep 600`, "sh",
		inner.Dirs.Env()[0], inner.Dirs.Env()[1], inner.Dirs.Env()[2], inner.Dirs.Env()[3])
	outer.AwaitOutput(id, "started")
	before, shell := inner.Status(), liveProcess(inner, inner.Sessions()[0].PID)
	outer.Must("kill", id)
	outer.Must("daemon", "stop")
	if after := inner.Status(); after.PID != before.PID || after.KeeperPID != before.KeeperPID || !shell.Alive() {
		t.Errorf("before %+v, after %+v", before, after)
	}
}

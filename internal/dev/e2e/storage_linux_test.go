package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
)

// smallDisk puts the rig's data on a disk of 8 MiB, which only this goroutine and the processes that it starts can see.
func smallDisk(r *rig.Rig) {
	r.T.Helper()
	runtime.LockOSThread() // for good: the thread and its mounts end with the test
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		rig.Missing(r.T, "cannot make a mount namespace: "+err.Error())
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		rig.Missing(r.T, "cannot keep mounts private: "+err.Error())
	}
	if err := errors.Join(os.MkdirAll(r.Dirs.Data, 0o700), unix.Mount("tmpfs", r.Dirs.Data, "tmpfs", 0, "size=8m,mode=700")); err != nil {
		r.T.Fatal(err)
	}
	r.T.Cleanup(func() {
		r.Run("daemon", "stop")
		_ = unix.Unmount(r.Dirs.Data, unix.MNT_DETACH)
	})
}

func TestStorageOnADiskThatTakesNothing(t *testing.T) {
	remount := func(r *rig.Rig, flags uintptr) {
		rig.Await(r.T, "the disk to be remounted", func() (bool, string) {
			err := unix.Mount("", r.Dirs.Data, "", unix.MS_REMOUNT|flags, "")
			return err == nil, fmt.Sprint(err)
		})
	}
	filler := func(r *rig.Rig) string { return filepath.Join(r.Dirs.Data, "filler") }
	for says, disk := range map[string]struct{ fail, fix func(*rig.Rig) }{
		"no space left": {
			func(r *rig.Rig) {
				r.Must("daemon", "restart") // so that no file is about to be replaced, which would free room
				_ = os.WriteFile(filler(r), make([]byte, 8<<20), 0o600)
			},
			func(r *rig.Rig) { _ = os.Remove(filler(r)) },
		},
		"read-only file system": {func(r *rig.Rig) { remount(r, unix.MS_RDONLY) }, func(r *rig.Rig) { remount(r, 0) }},
	} {
		t.Run(says, func(t *testing.T) {
			r := rig.New(t)
			smallDisk(r)
			id, other := r.Shell("--title", "before"), r.Shell()
			disk.fail(r)

			r.Refused(1, says, "rename", id, "refused")
			r.Refused(1, says, "new", "--no-tui", "shell")
			r.Must("send", id, "seq 20000")
			want := r.AwaitOutput(id, "\n20000\n")
			awaitProblem(r, id, "in memory only", says)
			shell := liveProcess(r, r.Session(other).PID)
			if r.Must("kill", other); shell.Alive() || len(r.Sessions()) != 2 {
				t.Errorf("a kill was held up, or a refused session is listed: %+v", r.Sessions())
			}

			disk.fix(r)
			r.Must("daemon", "restart")
			if s := r.Session(id); s.Title != "before" || !strings.HasPrefix(r.Output(id), strings.TrimRight(want, "$ \n")) {
				t.Errorf("the title or the output is lost: %+v", s)
			}
			r.AwaitState(other, harness.Done)
		})
	}
}

func TestStorageRecoversFromAFloodThatFillsTheDisk(t *testing.T) {
	r := rig.New(t)
	smallDisk(r)
	other := r.Shell()
	id := r.NewSession("--size", "80x24", "exec", "sh", "-c", "yes 0123456789012345678901234567890123456789 | head -n 1000000; echo end; sleep 600")
	r.AwaitOutput(id, "end")
	r.Must("rename", other, "still works")
	r.Must("daemon", "restart")
	r.AwaitOutput(id, "end")
}

func TestHistoryThatAFullDiskRefusesOutlastsTheDaemon(t *testing.T) {
	r := rig.New(t)
	smallDisk(r)
	id := r.Shell()
	r.Must("daemon", "restart") // so that no file is about to be replaced, which would free room
	_ = os.WriteFile(filepath.Join(r.Dirs.Data, "filler"), make([]byte, 8<<20), 0o600)
	r.Must("send", id, "seq 20000")
	want := strings.TrimRight(r.AwaitOutput(id, "\n20000\n"), "$ \n")
	r.Refused(1, "could not be stored", "daemon", "restart")

	// A signal cannot be refused.
	daemon := liveProcess(r, r.Status().PID)
	if err := daemon.Signal(unix.SIGTERM); err != nil {
		t.Fatal(err)
	}
	rig.Await(t, "the daemon to exit", func() (bool, string) { return !daemon.Alive(), "" })
	if got := r.Output(id); !strings.HasPrefix(got, want) {
		t.Errorf("%d lines came back", strings.Count(got, "\n"))
	}
}

func TestStorageOnAFullDiskRefusesARestartAndResumesOnceThereIsRoom(t *testing.T) {
	r := rig.New(t)
	smallDisk(r)
	id, filler := r.Shell(), filepath.Join(r.Dirs.Data, "filler")
	fill := func() {
		file, _ := os.OpenFile(filler, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		defer file.Close()
		_, _ = file.Write(make([]byte, 8<<20))
	}
	r.Must("daemon", "restart")
	fill()
	r.Must("send", "--wait", id, "seq 20000")
	r.Refused(1, "no space left", "daemon", "restart")
	_ = os.Remove(filler)
	rig.Await(t, "the problems to be over", func() (bool, string) {
		problems := r.Status().Problems
		return len(problems) == 0, fmt.Sprint(problems)
	})

	r.Must("daemon", "stop")
	fill()
	r.Must("daemon", "start")
	r.AwaitSession(id, "its wait", func(s api.Session) bool {
		return s.State == harness.Starting && strings.Contains(s.Detail, "disk space")
	})
	_ = os.Remove(filler)
	r.AwaitState(id, harness.Idle)
	mustSay(t, r.Output(id), "\n1\n2\n3\n", "\n20000\n")
}

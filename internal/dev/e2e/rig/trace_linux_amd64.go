package rig

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Fault is what happens to the daemon at one step of its work.
type Fault string

// The faults. The product has no hooks for them: they are made from outside, with ptrace.
const (
	// Kill kills it before it renames, removes or makes a file, or just after it has started a git that may write.
	Kill Fault = "kill"
	// FullDisk fails one write under the rig's home for lack of space, and every write after it.
	FullDisk Fault = "full disk"
)

// FailAt runs do, and makes a fault happen at the daemon's given step, counted from 1. It reports whether the daemon
// got that far, and at what. When it returns, the disk has room again.
func (r *Rig) FailAt(fault Fault, step int, do func()) (reached string) {
	r.T.Helper()
	t := &tracer{pid: r.Status().PID, home: r.Home, fault: fault, left: step, threads: map[int]bool{}}
	attached, ended := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // for good: only this thread may talk to the traced ones, and its end releases them
		defer close(ended)
		err := t.attach()
		attached <- err
		if err == nil {
			t.run()
		}
	}()
	if err := <-attached; err != nil {
		Missing(r.T, "cannot trace the daemon: "+err.Error())
	}
	func() {
		defer func() {
			t.done.Store(true)
			_ = unix.Kill(t.pid, unix.SIGURG) // Go ignores it, and it wakes the tracer
			<-ended
		}()
		do()
	}()
	if fault == Kill && t.reached != "" {
		Await(r.T, "a new daemon", func() (bool, string) { return r.Status().PID != t.pid, "the old one" })
	}
	return t.reached
}

type tracer struct {
	pid     int
	home    string
	fault   Fault
	left    int // steps until the fault
	reached string
	threads map[int]bool
	done    atomic.Bool
}

func (t *tracer) attach() error {
	for found := true; found; {
		found = false
		tasks, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", t.pid))
		if err != nil {
			return err
		}
		for _, task := range tasks {
			tid, _ := strconv.Atoi(task.Name())
			if t.threads[tid] {
				continue
			}
			const options = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACECLONE
			_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(tid), 0, options, 0, 0)
			if errno != 0 && tid == t.pid { // any other may be traced already, as the new thread of one that is
				return errno
			}
			t.threads[tid], found = true, true
			_ = unix.PtraceInterrupt(tid)
		}
	}
	return nil
}

// run follows the daemon's system calls until it has died or every thread has been let go.
func (t *tracer) run() {
	for leaving := false; ; {
		var status unix.WaitStatus
		// WCLONE reports every traced thread, but not a command that this thread once started for another test.
		tid, err := unix.Wait4(-1, &status, unix.WCLONE|unix.WNOTHREAD, nil)
		switch {
		case err == unix.EINTR:
			continue
		case err != nil:
			return
		case !status.Stopped():
			continue
		}
		t.threads[tid] = true
		signal := 0
		switch stop := status.StopSignal(); {
		case stop == unix.SIGTRAP|0x80 && !t.done.Load():
			t.atCall(tid)
		case stop&0x7f != unix.SIGTRAP && status>>16 == 0:
			signal = int(stop)
		}
		if !t.done.Load() {
			_ = unix.PtraceSyscall(tid, signal)
			continue
		}
		if !leaving {
			leaving = true
			for other := range t.threads {
				_ = unix.PtraceInterrupt(other)
			}
		}
		_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(tid), 0, uintptr(signal), 0, 0)
	}
}

func (t *tracer) atCall(tid int) {
	var regs unix.PtraceRegs
	if unix.PtraceGetRegs(tid, &regs) != nil {
		return
	}
	step := t.describe(tid, &regs)
	if step == "" {
		return
	}
	if t.left--; t.left == 0 {
		t.reached = step
	}
	switch {
	case t.left > 0:
	case t.fault == Kill:
		_ = unix.Kill(t.pid, unix.SIGKILL)
	default:
		noSpace := -int64(unix.ENOSPC)
		regs.Orig_rax, regs.Rax = ^uint64(0), uint64(noSpace) // the kernel skips the call
		_ = unix.PtraceSetRegs(tid, &regs)
	}
}

// readOnlyGit are the git commands between which a kill finds nothing new. Those that write an index write a copy.
var readOnlyGit = strings.Fields(`rev-parse symbolic-ref show-ref for-each-ref merge-base rev-list config version status
	ls-files diff diff-tree diff-files check-attr check-ref-format write-tree commit-tree merge-tree
	cat-file check-ignore update-index`)

// describe names the step that a thread is at, if it is at one.
func (t *tracer) describe(tid int, regs *unix.PtraceRegs) string {
	entering := int64(regs.Rax) == -int64(unix.ENOSYS)
	var path string
	switch call := regs.Orig_rax; {
	case !entering:
		if t.fault == Kill && call == unix.SYS_CLONE && regs.Rdi&unix.CLONE_VFORK != 0 {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", regs.Rax))
			words := strings.Split(string(line), "\x00")
			scratch := slices.Contains(words, "--intent-to-add")
			if len(words) > 1 && !scratch && !slices.ContainsFunc(words,
				func(w string) bool { return slices.Contains(readOnlyGit, w) }) {
				return "starting " + strings.Join(words, " ")
			}
		}
	case call == unix.SYS_MKDIRAT, t.fault == Kill && (call == unix.SYS_RENAMEAT || call == unix.SYS_UNLINKAT):
		text := make([]byte, 512)
		n, _ := unix.PtracePeekData(tid, uintptr(regs.Rsi), text)
		name, _, _ := bytes.Cut(text[:n], []byte{0})
		path = string(name)
	case t.fault == FullDisk && (call == unix.SYS_WRITE || call == unix.SYS_PWRITE64):
		path, _ = os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", t.pid, regs.Rdi))
	}
	// A spare copy is written after its file, and a failure there is the same as one at the next step.
	if !strings.HasPrefix(path, t.home) || strings.HasSuffix(path, ".bak.new") && t.left > 0 {
		return ""
	}
	return "changing " + path
}

package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Tree says which processes belong to a session: Root, those that carry Marker, and whatever descends from one of
// these or is in a terminal session that one of them leads. The zero Tree has no processes.
type Tree struct {
	Root    Process
	Marker  string    // K=V that its processes inherit; it matches nothing unless both sides are filled
	Orphans []Process // these belong too; see Orphans
	Spare   []int     // never signalled, and nothing belongs merely by descending from them
}

// Orphans returns what a root that has just exited left running in its terminal session, for a later End.
// Only macOS needs that: it hides the environment of its own programs, such as /bin/sh, so Marker misses them.
// End cannot look for them itself, since by then the root's pid may name a stranger's session.
func Orphans(root Process) []Process {
	if runtime.GOOS != "darwin" {
		return nil
	}
	return leftInSession(root)
}

func leftInSession(root Process) (left []Process) {
	t, err := scan()
	if err != nil || root.PID <= 1 {
		return nil
	}
	if now, taken := t.byPID[root.PID]; taken && now.Process != root {
		return nil
	}
	for _, s := range t.byPID {
		if s.session == root.PID && s.Process != root {
			left = append(left, s.Process)
		}
	}
	return left
}

// The hidden commands of construct's own servers. One that a pane started does not belong to the pane.
const (
	KeeperCommand = "__keeper"
	DaemonCommand = "__daemon"
)

// A step is a signal and the time that processes get to obey it.
type step struct {
	signal syscall.Signal
	grace  time.Duration
}

// End ends the tree's processes and returns when they are gone. A polite end sends HUP and then TERM before KILL.
func End(t Tree, polite bool) error {
	defer forget()
	steps := []step{{syscall.SIGHUP, time.Second}, {syscall.SIGTERM, 3 * time.Second}, {syscall.SIGKILL, 10 * time.Second}}
	if !polite {
		steps = steps[len(steps)-1:]
	}
	h := treeSearch{Tree: t, known: map[int]Process{}}
	for _, p := range t.Orphans {
		h.known[p.PID] = p
	}
	left, err := h.members()
	var refused []Process
	for _, s := range steps {
		for deadline := time.Now().Add(s.grace); len(left) > 0 && time.Now().Before(deadline); {
			for _, p := range left {
				if errors.Is(p.Signal(s.signal), syscall.EPERM) {
					refused = append(refused, p)
				} else if s.signal != syscall.SIGKILL {
					_ = p.Signal(syscall.SIGCONT) // a stopped process cannot obey
				}
			}
			isRefused := func(p Process) bool { return slices.Contains(refused, p) }
			await(slices.DeleteFunc(left, isRefused), deadline)
			left, err = h.members() // they may have forked meanwhile
			left = slices.DeleteFunc(left, isRefused)
		}
	}
	if err != nil {
		return fmt.Errorf("listing processes: %w", err)
	}
	if len(left) > 0 {
		return fmt.Errorf("process %d outlived SIGKILL; it may be waiting for a disk or a network mount", left[0].PID)
	}
	if i := slices.IndexFunc(refused, Process.Alive); i >= 0 {
		return fmt.Errorf("process %d runs as another user; end it with `sudo kill %[1]d`", refused[i].PID)
	}
	return nil
}

// await returns when the processes are gone or the deadline has passed.
func await(list []Process, deadline time.Time) {
	pause := time.Millisecond
	for _, p := range list {
		for p.Alive() && time.Now().Before(deadline) {
			time.Sleep(pause)
			pause = min(2*pause, 50*time.Millisecond)
		}
	}
}

// treeSearch finds a tree's processes, and remembers them: one whose parent has been ended still belongs.
type treeSearch struct {
	Tree
	known map[int]Process
}

func (h *treeSearch) members() ([]Process, error) {
	t, err := scan()
	if err != nil {
		return nil, err
	}
	var found []Process
	seen := map[int]bool{}
	var add func(pid int)
	add = func(pid int) {
		s := t.byPID[pid]
		if seen[pid] || pid <= 1 || pid == os.Getpid() || slices.Contains(h.Spare, pid) {
			return
		}
		seen[pid] = true
		if s.Process != h.Root && isServer(pid) {
			return
		}
		found, h.known[pid] = append(found, s.Process), s.Process
		for _, child := range t.children[pid] {
			add(child)
		}
	}
	if t.byPID[h.Root.PID].Process == h.Root {
		add(h.Root.PID)
	}
	if name, value, _ := strings.Cut(h.Marker, "="); name != "" && value != "" {
		for _, pid := range t.carriers()[h.Marker] {
			add(pid)
		}
	}
	for pid, s := range t.byPID {
		leader, led := h.known[s.session]
		successor, taken := t.byPID[s.session]
		if h.known[pid] == s.Process || led && (!taken || successor.Process == leader) {
			add(pid)
		}
	}
	return found, nil
}

// isServer reports whether pid is a keeper or a daemon.
func isServer(pid int) bool {
	argv := Argv(pid)
	return len(argv) > 1 && filepath.Base(argv[0]) == "construct" &&
		slices.Contains([]string{KeeperCommand, DaemonCommand, "daemon run"}, strings.Join(argv[1:], " "))
}

package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"construct/internal/sys/proc"
)

const (
	// A daemon that fails within steadyAfter of its start adds to a run of failures.
	steadyAfter = 30 * time.Second
	// From faultAfter failures in a row the keeper says why, and gives up if it has no child to keep.
	faultAfter = 3
	firstPause = 50 * time.Millisecond
	maxPause   = 10 * time.Second
	// stopGrace is the time that a daemon gets to obey TERM.
	stopGrace = 20 * time.Second
)

// daemon is one run of the daemon.
type daemon struct {
	proc.Process
	wire    wire
	since   time.Time
	adopted bool // started by an earlier keeper, so that only its wire tells of its end
	leaving bool // it has asked to be replaced
}

func (k *keeper) startDaemon() {
	setFault(k.dirs, "")
	if err := k.forkDaemon(); err != nil {
		k.failed(fmt.Sprintf("starting %s: %v", Self(k.dirs), err))
	}
}

func (k *keeper) forkDaemon() error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	w, theirs, err := pair()
	if err != nil {
		return err
	}
	log := uintptr(k.homeFDs[logWriteFD])
	pid, err := syscall.ForkExec(Self(k.dirs), []string{Self(k.dirs), proc.DaemonCommand}, &syscall.ProcAttr{
		Env:   serverEnv(k.dirs, k.failures),
		Files: []uintptr{null.Fd(), log, log, linkFD: theirs.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	_ = theirs.Close()
	if err != nil {
		return errors.Join(err, w.Close())
	}
	process, _ := proc.Find(pid)
	process.PID = pid
	k.serve(&daemon{Process: process, wire: w})
	if err := k.sendTo(w, proc.Process{PID: os.Getpid()}); err != nil {
		_ = w.Close() // the daemon has died, or now will; reap deals with that
	}
	return nil
}

func (k *keeper) serve(d *daemon) {
	k.daemon, d.since = d, time.Now()
	go func() {
		for {
			m, err := d.wire.receive()
			k.requests <- request{m, d, err}
			if err != nil {
				return
			}
		}
	}()
}

func (k *keeper) daemonGone(e *Exit) {
	gone, words := k.daemon, k.logFile.crashReason()
	k.daemon = nil
	_ = gone.wire.Close()
	if gone.leaving || time.Since(gone.since) > steadyAfter {
		k.failures = 0
	}
	how := cmp.Or(e.Signal, fmt.Sprint("exit status ", e.Code))
	switch {
	case k.stopping || !k.current(k.dirs) && !k.hasChildren():
		k.done = true
	case gone.leaving:
		k.startDaemon()
	case e.Code <= 0 || slices.Contains([]string{"SIGKILL", "SIGTERM", "SIGINT", "SIGHUP"}, e.Signal):
		// It was ended from outside, which says nothing against the next one.
		k.log.Warn("daemon was ended; starting another", "how", how)
		k.wake = time.After(firstPause - time.Since(gone.since))
	default:
		k.failed(cmp.Or(words, how))
	}
}

// failed backs off from a daemon that ended by its own fault.
func (k *keeper) failed(reason string) {
	k.failures++
	pause := min(firstPause<<min(k.failures-1, 10), maxPause)
	k.log.Error("daemon failed", "reason", reason, "in_a_row", k.failures, "pause", pause)
	k.wake = time.After(pause)
	if k.failures < faultAfter {
		return
	}
	fault := fmt.Sprintf("%s (see %s)", reason, k.dirs.Log())
	setFault(k.dirs, fault)
	if !k.hasChildren() {
		k.done, k.err = true, errors.New("the daemon keeps crashing: "+fault)
	}
}

func (k *keeper) hasChildren() bool {
	for _, r := range k.records {
		if r.process.PID != 0 {
			return true
		}
	}
	return false
}

// endPause ends a pause: the one before the next daemon, or the one that a daemon got to stop in.
func (k *keeper) endPause() {
	if k.daemon != nil {
		k.log.Error("daemon did not stop in time; killing it")
		_ = k.daemon.Signal(syscall.SIGKILL)
		return
	}
	// With no daemon to ask for a restart, installing a fixed binary is all that the user can do.
	if k.failures >= faultAfter {
		if err := upgrade(k.dirs); err != nil {
			k.log.Error("keeping the present binary", "error", err)
		}
	}
	k.startDaemon()
}

func (k *keeper) terminate() {
	k.stopping, k.done = true, k.daemon == nil
	if k.daemon != nil {
		_ = k.daemon.Signal(syscall.SIGTERM)
		k.wake = time.After(stopGrace)
	}
}

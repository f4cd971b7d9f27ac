package keeper

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

// The descriptors that last as long as a home is served.
const (
	lockFD = iota
	listenerFD
	logReadFD
	logWriteFD
	homeFDCount
)

// sharedState is all that must outlive any one process. The keeper and the daemon each hold a copy, so that whichever
// survives can hand it to the other's successor.
type sharedState struct {
	homeFDs []int
	records map[string]*record
}

// record is a session's child. After its release only the environment is left.
type record struct {
	env     []string
	process proc.Process // zero once released
	exit    *Exit
	pty     []int // the master, until released
}

func (r *record) running() bool { return r.process.PID != 0 && r.exit == nil }

func (r *record) message(id string) message {
	return message{Kind: kindRecord, Spec: Spec{ID: id, Env: r.env}, Process: r.process, Exit: r.exit, fds: r.pty}
}

// apply makes the change that m stands for. Both sides apply the same messages.
func (e *sharedState) apply(m message) {
	id := m.Spec.ID
	old := e.records[id]
	switch {
	case m.Kind == kindRecord:
		e.records[id] = &record{m.Spec.Env, m.Process, m.Exit, m.fds}
	case old == nil:
	case m.Kind == kindExit:
		old.exit = m.Exit
	case m.Kind == kindRelease && old.exit != nil:
		e.records[id] = &record{env: old.env}
	case m.Kind == kindForget:
		delete(e.records, id)
	}
	if old != nil && old != e.records[id] {
		closeAll(old.pty...)
	}
}

// sendTo hands a copy of the shared state over, with the process that the receiver is to know: the keeper or the daemon.
func (e *sharedState) sendTo(w wire, sender proc.Process) error {
	err := w.send(message{Kind: kindState, Version: version, Count: len(e.records), Process: sender, fds: e.homeFDs})
	for id, r := range e.records {
		if err == nil {
			err = w.send(r.message(id))
		}
	}
	return err
}

func receiveState(w wire) (e *sharedState, sender proc.Process, err error) {
	head, err := w.receive()
	if err != nil {
		return nil, sender, err
	}
	if head.Version != version || len(head.fds) != homeFDCount {
		return nil, sender, errVersion(head.Version)
	}
	e = &sharedState{head.fds, map[string]*record{}}
	for range head.Count {
		m, err := w.receive()
		if err != nil {
			return nil, sender, err
		}
		e.apply(m)
	}
	return e, head.Process, nil
}

func errVersion(theirs int) error {
	return fmt.Errorf("the running keeper speaks protocol %d and this construct %d; run `construct daemon stop` first",
		theirs, version)
}

var errHeld = errors.New("the daemon is already running; see `construct daemon status`")

func lockPath(d paths.Dirs) string { return filepath.Join(d.Run, "keeper.lock") }

// createState makes a home's shared state: it takes the lock, or fails with errHeld, puts the binary in place and
// listens.
func createState(d paths.Dirs) (_ *sharedState, err error) {
	if err := d.Make(); err != nil {
		return nil, err
	}
	lock, err := unix.Open(lockPath(d), unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w; set CONSTRUCT_RUNTIME_DIR to a folder that you can write to",
			lockPath(d), err)
	}
	e := &sharedState{[]int{lock}, map[string]*record{}}
	defer func() {
		if err != nil {
			closeAll(e.homeFDs...)
		}
	}()
	if err := unix.Flock(lock, unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, errHeld
	} else if err != nil {
		return nil, fmt.Errorf("locking %s: %w; set CONSTRUCT_RUNTIME_DIR to a folder on a local disk", lockPath(d), err)
	}
	setFault(d, "")
	if err := installRunning(d); err != nil {
		return nil, err
	}
	listener, err := listen(d.Socket())
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	logRead, logWrite, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer logRead.Close()
	defer logWrite.Close()
	for _, file := range []syscall.Conn{listener, logRead, logWrite} {
		fd, err := dup(file)
		if err != nil {
			return nil, err
		}
		e.homeFDs = append(e.homeFDs, fd)
	}
	return e, unix.SetNonblock(e.homeFDs[logWriteFD], false) // it becomes the daemon's stderr
}

func listen(path string) (*net.UnixListener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// current reports whether the lock that e holds is still the home's. It is not once the home has been deleted.
func (e *sharedState) current(d paths.Dirs) bool {
	var held, named unix.Stat_t
	return unix.Fstat(e.homeFDs[lockFD], &held) == nil && unix.Stat(lockPath(d), &named) == nil &&
		held.Dev == named.Dev && held.Ino == named.Ino
}

// Running reports whether a keeper or its daemon holds the home. It changes nothing.
func Running(d paths.Dirs) bool {
	lock, err := unix.Open(lockPath(d), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer closeAll(lock)
	return errors.Is(unix.Flock(lock, unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// writePID writes into the lock file which process is the keeper.
func (e *sharedState) writePID() {
	self, _ := proc.Find(os.Getpid())
	_, _ = unix.Pwrite(e.homeFDs[lockFD], fmt.Appendf(nil, "%10d %20d\n", self.PID, self.Started), 0)
}

// Find returns the home's keeper, for when its daemon cannot be asked.
func Find(d paths.Dirs) (keeper proc.Process, running bool) {
	text, _ := os.ReadFile(lockPath(d))
	_, err := fmt.Sscan(string(text), &keeper.PID, &keeper.Started)
	return keeper, err == nil && keeper.Alive()
}

package keeper

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

// strayPoll is how often children of an earlier keeper are looked at. Their ends raise no signal here.
const strayPoll = 250 * time.Millisecond

// keeper is driven by the one goroutine in loop.
type keeper struct {
	*sharedState
	dirs     paths.Dirs
	logFile  *logFile
	log      *slog.Logger
	requests chan request
	strays   map[proc.Process]string // session ids of children that an earlier keeper started

	daemon   *daemon // nil between two
	failures int     // of daemons in a row
	wake     <-chan time.Time
	stopping bool
	done     bool
	err      error
}

// request is a message from a daemon, or with err the end of its wire.
type request struct {
	message
	from *daemon
	err  error
}

// Run is the keeper. It returns after the daemon has stopped it, after TERM or INT, or when the daemon cannot start
// and there is no child to keep.
func Run(d paths.Dirs) error {
	if asked := os.Getenv(probeVariable); asked != "" {
		return answerProbe(asked)
	}
	exits, stops := catchSignals()
	k := &keeper{
		dirs: d, logFile: &logFile{path: d.Log(), echo: io.Discard}, requests: make(chan request),
		strays: map[proc.Process]string{},
	}
	k.log = slog.New(slog.NewTextHandler(k.logFile, nil))
	if err := k.loadState(); err != nil {
		return err
	}
	k.writePID()
	closeInherited()
	if err := os.Chdir("/"); err != nil {
		return err
	}
	if err := adoptOrphans(); err != nil {
		k.log.Warn("keeper cannot adopt orphans", "error", err)
	}
	k.logFile.pipe = k.homeFDs[logReadFD]
	go k.logFile.follow()
	if k.daemon == nil {
		k.startDaemon()
	}
	k.loop(exits, stops)
	if k.current(d) {
		_ = os.Remove(d.Socket())
	}
	return k.err
}

// loadState gets the shared state: from the process that launched this one, or else anew.
func (k *keeper) loadState() (err error) {
	if os.Getenv(linkVariable) == "" {
		k.logFile.echo = os.Stderr
		k.sharedState, err = claim(k.dirs)
		return err
	}
	w, e, running, err := inherit()
	if err != nil {
		return err
	}
	k.sharedState = e
	_ = w.send(message{Kind: kindDone}) // the home is ours even if the launcher has gone
	if running.PID == 0 {
		return w.Close()
	}
	k.log.Warn("keeper was killed; this one has taken over", "pid", os.Getpid())
	k.serve(&daemon{Process: running, wire: w, adopted: true})
	for id, r := range e.records {
		if r.running() {
			k.strays[r.process] = id
		}
	}
	return nil
}

func catchSignals() (exits, stops chan os.Signal) {
	exits, stops = make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	signal.Notify(stops, syscall.SIGTERM, syscall.SIGINT)
	// These are caught and dropped. Ignoring them, as the starter may have done, would pass on to every child.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN,
		syscall.SIGTTOU)
	return exits, stops
}

// closeInherited closes what the starter left open, such as a pipe whose reader waits for its end. All that this
// process opened itself is marked close-on-exec.
func closeInherited() {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			closeAll(fd)
		}
	}
}

func (k *keeper) loop(exits, stops <-chan os.Signal) {
	var poll <-chan time.Time
	for !k.done {
		if poll == nil && len(k.strays) > 0 {
			poll = time.After(strayPoll)
		}
		select {
		case <-exits:
			k.reap()
		case <-stops:
			k.terminate()
		case <-k.wake:
			k.endPause()
		case <-poll:
			poll = nil
			k.checkStrays()
		case r := <-k.requests:
			k.handle(r)
		}
	}
}

func (k *keeper) handle(r request) {
	if r.from != k.daemon {
		return
	}
	if r.err != nil {
		if k.daemon.adopted {
			k.daemonGone(&Exit{Code: UnknownCode})
		}
		return
	}
	reply := message{Kind: kindDone}
	switch r.Kind {
	case kindSpawn:
		reply = k.spawn(r.Spec)
	case kindRecord, kindRelease, kindForget:
		k.apply(r.message)
	case kindRestart:
		k.daemon.leaving = true
	case kindStop:
		k.stopping = true
	default:
		reply.Error = fmt.Sprintf("the running keeper is too old to %s; run `construct daemon stop` first", r.Kind)
	}
	k.sendToDaemon(reply)
}

func (k *keeper) spawn(s Spec) message {
	if old := k.records[s.ID]; old != nil && old.running() {
		return message{
			Kind: kindDone, Error: fmt.Sprintf("session %s is still running, as process %d", s.ID, old.process.PID),
		}
	}
	r, err := spawn(s)
	if err != nil {
		return message{Kind: kindDone, Error: err.Error()}
	}
	m := r.message(s.ID)
	k.apply(m)
	return m
}

// sendToDaemon sends to the daemon. What a dying one misses, the next finds in the shared state.
func (k *keeper) sendToDaemon(m message) {
	if k.daemon != nil {
		_ = k.daemon.wire.send(m)
	}
}

func (k *keeper) reap() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if k.daemon != nil && pid == k.daemon.PID {
			k.daemonGone(exitOf("", pid, status))
		}
		for id, r := range k.records {
			if r.running() && r.process.PID == pid {
				k.ended(exitOf(id, pid, status))
			}
		}
	}
}

func (k *keeper) checkStrays() {
	for p, id := range k.strays {
		if p.Alive() {
			continue
		}
		delete(k.strays, p)
		if r := k.records[id]; r != nil && r.process == p {
			k.ended(&Exit{ID: id, PID: p.PID, Code: UnknownCode})
		}
	}
}

func (k *keeper) ended(e *Exit) {
	m := message{Kind: kindExit, Spec: Spec{ID: e.ID}, Exit: e}
	k.apply(m)
	k.sendToDaemon(m)
}

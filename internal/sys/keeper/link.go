package keeper

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

// replacePause is the wait before a killed keeper is replaced. Whoever is killing all of construct's processes
// gets to the daemon meanwhile.
const replacePause = 500 * time.Millisecond

var errKeeperGone = errors.New("the keeper was killed and is being replaced; try again")

// Child is a session's process.
type Child struct {
	ID      string
	Process proc.Process
	PTY     *os.File // the master, non-blocking; the caller's to close
	Exit    *Exit    // set if it ended before this daemon began; Exits does not repeat it
}

// Link is the daemon's connection to the keeper. It is safe for concurrent use.
type Link struct {
	dirs     paths.Dirs
	listener net.Listener
	children []Child
	failures int
	exits    chan Exit

	calling sync.Mutex // one request at a time

	mu        sync.Mutex
	state     *sharedState
	wire      wire
	pid       int
	reply     chan message  // of the request under way
	delivered chan struct{} // closed when the latest exit has been taken
}

// Connect takes over from the keeper that started this process.
func Connect(d paths.Dirs) (*Link, error) {
	failures, err := strconv.Atoi(os.Getenv(linkVariable))
	if err != nil {
		return nil, errors.New("only the keeper starts the daemon; use `construct daemon start`")
	}
	w, e, keeper, err := inherit()
	if err != nil {
		return nil, err
	}
	l := &Link{
		dirs: d, failures: failures, exits: make(chan Exit), state: e, wire: w, pid: keeper.PID,
		delivered: make(chan struct{}),
	}
	close(l.delivered)
	socket, err := fileFor(e.homeFDs[listenerFD], d.Socket())
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if l.listener, err = net.FileListener(socket); err != nil {
		return nil, err
	}
	for id, r := range e.records {
		if r.process.PID == 0 {
			continue
		}
		child, err := r.child(id)
		if err != nil {
			return nil, err
		}
		l.children = append(l.children, child)
	}
	go l.listen(w)
	return l, nil
}

// Failures is how many daemons in a row ended by their own fault before this one.
func (l *Link) Failures() int { return l.failures }

func (r *record) child(id string) (Child, error) {
	if len(r.pty) == 1 {
		if master, err := fileFor(r.pty[0], "pty"); err == nil {
			return Child{id, r.process, master, r.exit}, nil
		}
	}
	return Child{}, errors.New("too many open files for another terminal; end some sessions, or raise `ulimit -Hn`")
}

// Listener is the home's socket. Callers queue on it between daemons.
func (l *Link) Listener() net.Listener { return l.listener }

// Children returns those that the keeper held, running or not yet released, when this daemon began.
func (l *Link) Children() []Child { return l.children }

// Exits reports, in order, each child that ends. One may arrive before its Spawn has returned.
func (l *Link) Exits() <-chan Exit { return l.exits }

// PID is the keeper's.
func (l *Link) PID() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pid
}

// Spawn starts a child. It takes the place of one with the same id that has ended.
func (l *Link) Spawn(s Spec) (Child, error) {
	m, err := l.call(message{Kind: kindSpawn, Spec: s})
	if err != nil {
		return Child{}, err
	}
	child, err := (&record{process: m.Process, pty: m.fds}).child(s.ID)
	if err != nil {
		l.Forget(s.ID) // hangs up on it
	}
	return child, err
}

// Env returns the environment that a session's child was last given. It is held in memory until Forget.
func (l *Link) Env(id string) ([]string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.state.records[id]
	if r == nil {
		return nil, fmt.Errorf("this keeper has not started session %s", id)
	}
	return slices.Clone(r.env), nil
}

// HoldEnv keeps an environment for Env, under an id that is no session's. It outlasts the daemon, and is never stored.
func (l *Link) HoldEnv(id string, env []string) error {
	_, err := l.call(message{Kind: kindRecord, Spec: Spec{ID: id, Env: env}})
	return err
}

// Release says that a child's exit is stored, so that the keeper can close its PTY.
func (l *Link) Release(id string) { l.drop(kindRelease, id) }

// Forget drops all that is held for a session.
func (l *Link) Forget(id string) { l.drop(kindForget, id) }

// drop cannot fail: a keeper that does not hear of it is replaced by one that gets this side's shared state.
func (l *Link) drop(what kind, id string) { _, _ = l.call(message{Kind: what, Spec: Spec{ID: id}}) }

// Restart has the keeper start the binary that is now installed as soon as this daemon exits. If that binary does
// not run, Restart fails and nothing has changed.
func (l *Link) Restart() error {
	l.calling.Lock()
	err := upgrade(l.dirs)
	l.calling.Unlock()
	if err == nil {
		_, err = l.call(message{Kind: kindRestart})
	}
	return err
}

// Stop has the keeper exit when this daemon does.
func (l *Link) Stop() error {
	_, err := l.call(message{Kind: kindStop})
	return err
}

func (l *Link) call(m message) (message, error) {
	l.calling.Lock()
	defer l.calling.Unlock()
	replies := make(chan message, 1)
	l.mu.Lock()
	l.state.apply(m)
	w := l.wire
	l.reply = replies
	l.mu.Unlock()
	if err := w.send(m); errors.Is(err, syscall.E2BIG) {
		return message{}, explain(m.Spec, err)
	} else if err != nil {
		return message{}, errKeeperGone
	}
	reply := <-replies
	if reply.Error != "" {
		return reply, errors.New(reply.Error)
	}
	return reply, nil
}

// listen reads from the keeper for as long as the daemon lives. It waits for no caller.
func (l *Link) listen(w wire) {
	for {
		m, err := w.receive()
		l.mu.Lock()
		l.state.apply(m)
		switch {
		case err != nil:
			_ = w.Close()
			l.answer(message{Error: errKeeperGone.Error()})
			w = l.replaceKeeper()
		case m.Kind == kindExit:
			l.deliver(*m.Exit)
		default:
			l.answer(m)
		}
		l.mu.Unlock()
	}
}

func (l *Link) answer(m message) {
	if l.reply != nil {
		l.reply <- m
		l.reply = nil
	}
}

func (l *Link) deliver(e Exit) {
	before, done := l.delivered, make(chan struct{})
	l.delivered = done
	go func() {
		<-before
		l.exits <- e
		close(done)
	}()
}

// replaceKeeper launches a keeper with this side's shared state. Requests wait for its first try.
func (l *Link) replaceKeeper() wire {
	self, _ := proc.Find(os.Getpid())
	for {
		time.Sleep(replacePause)
		w, pid, err := launch(l.dirs, l.state, self)
		if err == nil {
			l.wire, l.pid = w, pid
			return w
		}
		slog.Error("the keeper is gone, and sessions will end with this daemon", "error", err)
		l.mu.Unlock()
		time.Sleep(maxPause)
		l.mu.Lock()
	}
}

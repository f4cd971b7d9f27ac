// Package keeper keeps sessions' children alive while daemons come and go.
//
//	Start ── state ───▶ keeper ── state, exits ───▶ daemon (Link)
//	                      │ ◀── spawn, release, forget ──┘
//	                   children
//
// The keeper is the parent of the daemon and of every child. It holds the home's lock, the listening socket and
// each child's PTY, and gives copies to every daemon that it starts. No output passes through it.
package keeper

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

const (
	// linkVariable is set for a keeper or daemon that has inherited a wire as linkFD.
	linkVariable = "CONSTRUCT_KEEPER_LINK"
	linkFD       = 3

	startTimeout = 30 * time.Second
)

// Start makes sure that a detached keeper holds the home and listens. It is safe to race.
func Start(d paths.Dirs) error {
	e, err := claim(d)
	if errors.Is(err, errHeld) {
		return nil
	} else if err != nil {
		return err
	}
	defer closeAll(e.homeFDs...)
	w, _, err := launch(d, e, proc.Process{})
	if err != nil {
		return err
	}
	return w.Close()
}

// claim creates the home's shared state. It fails with errHeld once another holder listens, and waits for one that is
// still starting or stopping.
func claim(d paths.Dirs) (*sharedState, error) {
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		e, err := createState(d)
		if !errors.Is(err, errHeld) {
			return e, err
		}
		if conn, err := net.Dial("unix", d.Socket()); err == nil {
			_ = conn.Close()
			return nil, errHeld
		}
	}
	return nil, fmt.Errorf("a keeper holds %s but nothing listens on %s; run `construct daemon stop` and try again",
		lockPath(d), d.Socket())
}

// launch starts a detached keeper and gives it the shared state. The keeper serves daemon on the wire that is returned,
// or starts one of its own if daemon is zero.
func launch(d paths.Dirs, e *sharedState, daemon proc.Process) (w wire, pid int, err error) {
	w, theirs, err := pair()
	if err != nil {
		return w, 0, err
	}
	cmd, err := startFresh(func() *exec.Cmd {
		cmd := exec.Command(Self(d), proc.KeeperCommand)
		cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", serverEnv(d, 0), []*os.File{theirs}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return cmd
	})
	_ = theirs.Close()
	if err == nil {
		go cmd.Wait() //nolint:errcheck // only reaps it
		if err = e.sendTo(w, daemon); err == nil {
			_, err = w.receive()
		}
	}
	if err != nil {
		_ = w.Close()
		return w, 0, fmt.Errorf("starting %s: %w; `construct daemon run` shows more", Self(d), err)
	}
	return w, cmd.Process.Pid, nil
}

// serverEnv is this process's environment for a keeper or daemon. Those belong to no session, even if one started them.
func serverEnv(d paths.Dirs, failures int) []string {
	set := append(d.Env(), fmt.Sprint(linkVariable, "=", failures), "PWD=/")
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "CONSTRUCT_SESSION_ID" ||
			slices.ContainsFunc(set, func(s string) bool { return strings.HasPrefix(s, name+"=") })
	})
	return append(env, set...)
}

// inherit takes the shared state from the process that started this one.
func inherit() (w wire, e *sharedState, sender proc.Process, err error) {
	if err := os.Unsetenv(linkVariable); err != nil {
		return w, nil, sender, err
	}
	if w, err = wireFrom(linkFD); err != nil {
		return w, nil, sender, fmt.Errorf("the keeper's link: %w", err)
	}
	e, sender, err = receiveState(w)
	return w, e, sender, err
}

package keeper

import (
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

// TestMain lets the test binary be the starter, the keeper, and a daemon that does what a test orders.
func TestMain(m *testing.M) {
	play := map[string]func(paths.Dirs) error{"start": Start, proc.KeeperCommand: Run, proc.DaemonCommand: standIn}[os.Args[len(os.Args)-1]]
	if play == nil {
		os.Exit(m.Run())
	}
	d, err := paths.FromEnv()
	if err == nil {
		err = play(d)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type order struct {
	Do   string
	Spec Spec
}

type report struct {
	Error          string
	Daemon, Keeper int
	Children       map[string]proc.Process
	Exits          map[string]Exit
	Env            []string
	Output         string
}

// poison is a file that makes the stand-in panic as it starts.
func poison(d paths.Dirs) string { return filepath.Join(d.Config, "poison") }

func standIn(d paths.Dirs) error {
	l, err := Connect(d)
	if err != nil {
		return err
	}
	if _, err := os.Stat(poison(d)); err == nil {
		panic("poisoned")
	}
	var mu sync.Mutex
	state, ptys := report{Daemon: os.Getpid(), Children: map[string]proc.Process{}, Exits: map[string]Exit{}}, map[string]*os.File{}
	note := func(c Child) {
		state.Children[c.ID], ptys[c.ID] = c.Process, c.PTY
		if c.Exit != nil {
			state.Exits[c.ID] = *c.Exit
		}
	}
	for _, c := range l.Children() {
		note(c)
	}
	go func() {
		for e := range l.Exits() {
			mu.Lock()
			state.Exits[e.ID] = e
			mu.Unlock()
		}
	}()
	for {
		conn, err := l.Listener().Accept()
		if err != nil {
			return err
		}
		var o order
		_ = gob.NewDecoder(conn).Decode(&o)
		mu.Lock()
		r, id := state, o.Spec.ID
		switch o.Do {
		case "spawn":
			var c Child
			if c, err = l.Spawn(o.Spec); err == nil {
				note(c)
			}
		case "read":
			text := make([]byte, 4096)
			n, _ := ptys[id].Read(text)
			r.Output = string(text[:n])
		case "enter":
			_, err = ptys[id].WriteString("\n")
		case "env":
			r.Env, err = l.Env(id)
		case "release":
			l.Release(id)
		case "forget":
			l.Forget(id)
		case "chatter":
			_, err = os.Stderr.Write(make([]byte, 3*MaxLog))
		case "restart":
			err = l.Restart()
		case "stop":
			err = l.Stop()
		}
		if r.Keeper = l.PID(); err != nil {
			r.Error = err.Error()
		}
		_ = gob.NewEncoder(conn).Encode(r)
		mu.Unlock()
		conn.Close()
		if err == nil && (o.Do == "restart" || o.Do == "stop") {
			return nil
		}
	}
}

package keeper

import (
	"encoding/gob"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

type home struct {
	*testing.T
	paths.Dirs
	installed string
}

func newHome(t *testing.T) home {
	t.Parallel()
	dir := t.TempDir()
	h := home{t, paths.Under(dir), filepath.Join(dir, "construct")}
	self, err := os.Executable()
	h.check(err)
	h.check(copyProgram(self, h.installed))
	h.check(h.Make())
	t.Cleanup(func() {
		if Running(h.Dirs) {
			h.ask("stop", "")
			h.until("the keeper stops", func() bool { return !Running(h.Dirs) })
		}
	})
	return h
}

func (h home) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h home) until(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("timed out until %s", what)
		}
	}
}

// start runs Start in a process of its own, which inherits the given files.
func (h home) start(inherited ...*os.File) home {
	cmd, err := startFresh(func() *exec.Cmd {
		cmd := exec.Command(h.installed, "start")
		cmd.Env, cmd.Dir, cmd.Stderr, cmd.ExtraFiles = append(h.Env(), "STARTER=yes"), h.Config, os.Stderr, inherited
		return cmd
	})
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		h.Error(err)
	}
	return h
}

func (h home) order(o order) (r report) {
	h.Helper()
	conn, err := net.Dial("unix", h.Socket())
	h.check(err)
	defer conn.Close()
	h.check(conn.SetDeadline(time.Now().Add(time.Minute)))
	h.check(gob.NewEncoder(conn).Encode(o))
	h.check(gob.NewDecoder(conn).Decode(&r))
	return r
}

func (h home) ask(do, id string) report {
	h.Helper()
	return h.order(order{do, Spec{ID: id}})
}

func (h home) spawn(id, script string, env ...string) proc.Process {
	h.Helper()
	r := h.order(order{"spawn", Spec{id, []string{"/bin/sh", "-c", script}, env, "/", 91, 17}})
	if r.Error != "" {
		h.Fatal(r.Error)
	}
	return r.Children[id]
}

func (h home) signal(pid int, sig syscall.Signal) {
	h.Helper()
	p, _ := proc.Find(pid)
	h.check(p.Signal(sig))
	h.until("the process is gone", func() bool { return !p.Alive() })
}

func (h home) exit(id string) (e Exit) {
	h.Helper()
	h.until(id+" exits", func() (ended bool) {
		e, ended = h.ask("", "").Exits[id]
		return ended
	})
	return e
}

func TestChildrenOutliveTheDaemon(t *testing.T) {
	h := newHome(t).start()
	lives := h.spawn("lives", "stty size; read x; exit 7", "ODD=\xff")
	dies := h.spawn("dies", "read x")
	h.signal(dies.PID, syscall.SIGTERM)
	h.signal(h.ask("", "").Daemon, syscall.SIGKILL)

	r := h.ask("read", "lives")
	if r.Children["lives"] != lives || !strings.HasPrefix(r.Output, "17 91") {
		t.Errorf("the next daemon has %v and read %q", r.Children, r.Output)
	}
	if got, want := h.exit("dies"), (Exit{"dies", dies.PID, 143, "SIGTERM"}); got != want {
		t.Errorf("exit = %v, want %v", got, want)
	}
	h.ask("enter", "lives")
	if got := h.exit("lives"); got.Code != 7 {
		t.Errorf("exit = %v", got)
	}

	h.ask("release", "lives")
	h.ask("forget", "dies")
	h.ask("restart", "")
	if r := h.ask("env", "lives"); len(r.Children) > 0 || !slices.Equal(r.Env, []string{"ODD=\xff"}) {
		t.Errorf("after release: children %v, environment %q", r.Children, r.Env)
	}
	if h.ask("env", "dies").Error == "" {
		t.Error("a forgotten environment is still held")
	}
}

func TestChildrenOutliveTheKeeper(t *testing.T) {
	h := newHome(t).start()
	child := h.spawn("a", "read x")
	first := h.ask("", "")
	h.signal(first.Keeper, syscall.SIGKILL)
	h.until("another keeper takes over", func() bool { return h.ask("", "").Keeper != first.Keeper })
	h.signal(first.Daemon, syscall.SIGKILL)
	if r := h.ask("", ""); r.Children["a"] != child || !child.Alive() {
		t.Fatalf("after both were killed the children are %v", r.Children)
	}
	h.ask("enter", "a")
	h.spawn("b", "exit 3")
	if a, b := h.exit("a"), h.exit("b"); a.Code != UnknownCode || b.Code != 3 {
		t.Errorf("exits: %v, %v", a, b)
	}
}

func TestRacingStartsMakeOneDetachedKeeper(t *testing.T) {
	h := newHome(t)
	read, write, err := os.Pipe()
	h.check(err)
	defer read.Close()
	var starts sync.WaitGroup
	for range 10 {
		starts.Go(func() { h.start(write, write, write) })
	}
	starts.Wait()
	write.Close()
	h.check(read.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(read); err != nil {
		t.Errorf("the keeper holds its starter's pipe: %v", err)
	}
	r := h.ask("", "")
	if proc.Cwd(r.Keeper) != "/" || proc.SessionLeader(r.Keeper) != r.Keeper || proc.Getenv(r.Daemon, "STARTER") != "yes" {
		t.Errorf("keeper in %s; daemon has %q", proc.Cwd(r.Keeper), proc.Environ(r.Daemon))
	}
	if found, running := Find(h.Dirs); !running || found.PID != r.Keeper {
		t.Errorf("Find = %v, want %d", found, r.Keeper)
	}
	h.signal(r.Keeper, syscall.SIGTERM)
	if _, running := proc.Find(r.Daemon); running || Running(h.Dirs) {
		t.Error("something still serves the home after TERM")
	}
}

func TestRestartTakesTheInstalledBinaryIfItRuns(t *testing.T) {
	h := newHome(t).start()
	good, err := os.ReadFile(h.installed)
	h.check(err)
	before := h.ask("", "").Daemon
	for _, bad := range []string{"", "garbage", "#!/bin/sh\nexit 0\n", string(good[:len(good)/8])} {
		h.check(os.WriteFile(h.installed, []byte(bad), 0o700))
		if r := h.ask("restart", ""); !strings.Contains(r.Error, h.installed+" cannot take over") || h.ask("", "").Daemon != before {
			t.Errorf("restart into %.20q: %q", bad, r.Error)
		}
	}
	h.check(os.WriteFile(h.installed, append(good, "newer"...), 0o700))
	if r := h.ask("restart", ""); r.Error != "" || h.ask("", "").Daemon == before || !sameContent(h.installed, Self(h.Dirs)) {
		t.Errorf("restart into a good binary: %q", r.Error)
	}
	h.check(os.Remove(h.installed)) // as `go run` does
	if r := h.ask("restart", ""); r.Error != "" || h.ask("", "").Daemon == r.Daemon {
		t.Errorf("restart with nothing installed: %q", r.Error)
	}
}

func TestACrashingDaemonIsExplained(t *testing.T) {
	h := newHome(t)
	explained := func() bool { return strings.HasPrefix(Fault(h.Dirs), "panic: poisoned") }
	h.check(os.WriteFile(poison(h.Dirs), nil, 0o600))
	h.start()
	h.until("a keeper with no children gives up", func() bool { return explained() && !Running(h.Dirs) })

	h.check(os.Remove(poison(h.Dirs)))
	child := h.start().spawn("a", "read x")
	h.check(os.WriteFile(poison(h.Dirs), nil, 0o600))
	h.ask("restart", "")
	h.until("the keeper says why", explained)
	h.check(os.Remove(poison(h.Dirs)))
	if h.ask("", "").Children["a"] != child || !child.Alive() || Fault(h.Dirs) != "" {
		t.Errorf("child alive: %v; fault: %q", child.Alive(), Fault(h.Dirs))
	}
	if log, _ := os.ReadFile(h.Log()); !strings.Contains(string(log), "keeper.standIn") {
		t.Errorf("the log lacks the stack:\n%s", log)
	}
}

func TestTheLogIsBounded(t *testing.T) {
	h := newHome(t).start()
	h.ask("chatter", "")
	for _, path := range []string{h.Log() + ".1", h.Log()} {
		h.until(path+" exists", func() bool {
			info, err := os.Stat(path)
			if err == nil && info.Size() > MaxLog {
				t.Errorf("%s has %d bytes", path, info.Size())
			}
			return err == nil
		})
	}
}

func TestSpawnSaysWhatIsWrong(t *testing.T) {
	h := newHome(t).start()
	h.spawn("taken", "read x")
	script := func(name, text string) []string {
		path := filepath.Join(h.Config, name)
		h.check(os.WriteFile(path, []byte(text), 0o700))
		return []string{path}
	}
	for want, spec := range map[string]Spec{
		"no program":            {},
		"still running":         {ID: "taken", Argv: []string{"/bin/sh"}},
		"folder /no/such":       {Argv: []string{"/bin/sh"}, Dir: "/no/such"},
		"starting /no/such":     {Argv: []string{"/no/such"}},
		"shorten the arguments": {Argv: []string{"/bin/sh", strings.Repeat("x", 8<<20)}},
		"without a #! line":     {Argv: script("bare", "echo")},
		"interpreter":           {Argv: script("crlf", "#!/bin/sh\r\n")},
	} {
		h.until("the error mentions "+want, func() bool { return strings.Contains(h.order(order{"spawn", spec}).Error, want) })
	}
}

func TestManyChildrenAreHandedOver(t *testing.T) {
	const count = 300 // more descriptors than one message can carry
	h := newHome(t).start()
	for i := range count {
		h.spawn(fmt.Sprint(i), "read x")
	}
	h.ask("restart", "")
	last := fmt.Sprint(count - 1)
	if r := h.ask("enter", last); len(r.Children) != count || len(r.Exits) > 0 || h.exit(last).Code != 0 {
		t.Errorf("%d children, exits %v", len(r.Children), r.Exits)
	}
}

package proc

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const roleVariable = "PROC_TEST_ROLE"

// TestMain lets the test binary play a process: it does what the words in roleVariable say, prints its pid and waits.
func TestMain(m *testing.M) {
	role, playing := os.LookupEnv(roleVariable)
	if !playing {
		os.Exit(m.Run())
	}
	signals := make(chan os.Signal, 4)
	for word := range strings.FieldsSeq(role) {
		switch word {
		case "setsid":
			_, _ = syscall.Setsid()
		case "group":
			_ = syscall.Setpgid(0, 0)
		case "stubborn":
			signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM)
		}
	}
	fmt.Println(os.Getpid())
	for {
		select {
		case s := <-signals:
			fmt.Println(s)
		case <-time.After(2 * time.Minute):
			return
		}
	}
}

// family is a shell in a terminal session of its own, and the processes that its script has started.
type family struct {
	Tree
	members []Process
	output  *bufio.Scanner
}

// raise runs a script, in which `play ROLE` starts the test binary, and waits for count of those.
func raise(t *testing.T, count int, script string) family {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	f := family{Tree: Tree{Marker: "PROC_TEST_MARK=" + rand.Text()}}
	cmd := exec.Command("/bin/sh", "-c", `play() { `+roleVariable+`="$1" "$0"; }; `+script, self)
	cmd.Env, cmd.Dir = []string{f.Marker, "PATH=/usr/bin:/bin"}, t.TempDir()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout = write
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	write.Close()
	f.Root, _ = Find(cmd.Process.Pid)
	f.output = bufio.NewScanner(read)
	t.Cleanup(func() {
		for _, p := range append(f.members, f.Root) {
			_ = p.Signal(syscall.SIGKILL)
		}
		_ = cmd.Wait()
		read.Close()
	})
	for len(f.members) < count && f.output.Scan() {
		pid, _ := strconv.Atoi(f.output.Text())
		p, _ := Find(pid)
		f.members = append(f.members, p)
	}
	if got := f.living(); got != count {
		t.Fatalf("%d of %d processes started", got, count)
	}
	return f
}

func (f family) living() (n int) {
	for _, p := range f.members {
		if p.Alive() {
			n++
		}
	}
	return n
}

func end(t *testing.T, tree Tree, polite bool) {
	t.Helper()
	if err := End(tree, polite); err != nil {
		t.Error(err)
	}
}

func TestEndTakesTheWholeTreeAndNothingElse(t *testing.T) {
	bystander := raise(t, 1, `play ""`)
	for _, polite := range []bool{true, false} {
		f := raise(t, 5, `play "" & play group & (play setsid &)
			unset PROC_TEST_MARK; (play group &); play setsid`)
		_ = f.members[0].Signal(syscall.SIGSTOP)
		end(t, f.Tree, polite)
		if f.living() > 0 || f.Root.Alive() {
			t.Errorf("polite %v: %d processes are left", polite, f.living())
		}
	}
	if bystander.living() != 1 {
		t.Error("another session's process was ended")
	}
}

func TestPoliteEndSendsHangupThenTermThenKill(t *testing.T) {
	t.Parallel()
	f := raise(t, 1, `unset PROC_TEST_MARK; play "setsid stubborn"; :`)
	end(t, f.Tree, true)
	if f.living() > 0 {
		t.Fatal("it survived")
	}
	var heard []string
	for f.output.Scan() {
		heard = append(heard, f.output.Text())
	}
	if want := []string{"hangup", "terminated"}; !slices.Equal(heard, want) {
		t.Errorf("it heard %q, want %q", heard, want)
	}
}

func TestTreesThatOwnNothing(t *testing.T) {
	f := raise(t, 1, `export PROC_TEST_EMPTY=; play ""; :`)
	for name, tree := range map[string]Tree{
		"zero":           {},
		"reused pid":     {Root: Process{f.Root.PID, f.Root.Started - 1}},
		"bare pid":       {Root: Process{PID: f.Root.PID}},
		"empty value":    {Marker: "PROC_TEST_EMPTY="},
		"part of a mark": {Marker: f.Marker[:len(f.Marker)-1]},
		"spared":         {Root: f.Root, Marker: f.Marker, Spare: []int{f.Root.PID, f.members[0].PID}},
	} {
		// Only looks: a fault here must not end other people's processes.
		h := treeSearch{Tree: tree, known: map[int]Process{}}
		if found, err := h.members(); err != nil || len(found) > 0 {
			t.Errorf("%s: found %v, %v", name, found, err)
		}
	}
}

func TestEndSparesServersThatAPaneStarted(t *testing.T) {
	f := raise(t, 2, `ln -s "$0" construct; export `+roleVariable+`=setsid; ./construct __keeper & ./construct __daemon; :`)
	end(t, f.Tree, false)
	if f.Root.Alive() || f.living() != 2 {
		t.Errorf("root alive: %v; %d of 2 servers are left", f.Root.Alive(), f.living())
	}
}

func TestManyEndsAtOnce(t *testing.T) {
	families := make([]family, 50)
	for i := range families {
		families[i] = raise(t, 1, `sleep 120 & echo $!; wait`)
	}
	var all sync.WaitGroup
	for _, f := range families {
		all.Go(func() {
			if end(t, f.Tree, true); f.living() > 0 {
				t.Error("a process is left")
			}
		})
	}
	all.Wait()
}

func TestInspection(t *testing.T) {
	f := raise(t, 1, `mkdir "é dir"; cd "é dir"; ln -s "$0" "a) b"; `+roleVariable+`= "./a) b" "" "two words"; :`)
	pid := f.members[0].PID
	if got, want := Argv(pid), []string{"./a) b", "", "two words"}; !slices.Equal(got, want) {
		t.Errorf("Argv = %q, want %q", got, want)
	}
	if got := Cwd(pid); filepath.Base(got) != "é dir" {
		t.Errorf("Cwd = %q", got)
	}
	if got := Getenv(pid, "PROC_TEST_MARK"); "PROC_TEST_MARK="+got != f.Marker {
		t.Errorf("Getenv = %q", got)
	}
	if got, want := Ancestors(pid), []int{pid, f.Root.PID, os.Getpid()}; len(got) < 3 || !slices.Equal(got[:3], want) {
		t.Errorf("Ancestors = %v, want %v first", got, want)
	}
	if got := SessionLeader(pid); got != f.Root.PID {
		t.Errorf("SessionLeader = %d, want %d", got, f.Root.PID)
	}
}

func TestPeer(t *testing.T) {
	t.Chdir(t.TempDir())
	address := &net.UnixAddr{Name: "s", Net: "unix"}
	listener, err := net.ListenUnix("unix", address)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	caller, err := net.DialUnix("unix", nil, address)
	if err != nil {
		t.Fatal(err)
	}
	defer caller.Close()
	conn, err := listener.AcceptUnix()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if pid, uid, err := Peer(conn); pid != os.Getpid() || uid != os.Getuid() || err != nil {
		t.Errorf("Peer = %d, %d, %v", pid, uid, err)
	}
}

func TestOrphansWhoseEnvironmentIsHiddenAreEnded(t *testing.T) {
	f := raise(t, 1, `trap '' HUP; play group &`)
	await([]Process{f.Root}, time.Now().Add(time.Minute))
	hidden := Tree{Root: f.Root, Orphans: leftInSession(f.Root)}
	end(t, hidden, false)
	if f.living() > 0 {
		t.Errorf("it outlived the end of %+v", hidden)
	}
}

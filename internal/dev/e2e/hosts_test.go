package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	account "os/user"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
)

// sshHost is a second home behind a real sshd, which is run for each connection to a loopback port.
type sshHost struct {
	*rig.Rig
	ssh string // the words for the config

	mu    sync.Mutex
	down  bool
	conns []*net.TCPConn
}

func startSSHHost(t *testing.T) *sshHost {
	const sshd = "/usr/sbin/sshd"
	rig.Need(t, sshd)
	h := &sshHost{Rig: rig.New(t)}
	file := func(name string) string { return filepath.Join(h.Home, name) }
	for _, key := range []string{"host-key", "user-key"} {
		if out, err := exec.Command(rig.Need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", file(key)).CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	}
	if os.Geteuid() == 0 && os.MkdirAll("/run/sshd", 0o755) != nil {
		rig.Missing(t, "sshd needs /run/sshd")
	}
	// The forced command gives the far side its own environment, and prints as a chatty login script would.
	h.AddPath(filepath.Dir(rig.Binary()))
	login := h.Write(file("login"), "#!/bin/sh\necho Welcome\ncd "+h.Home+"\nexec env -i "+strings.Join(h.Env(), " ")+` sh -c "$SSH_ORIGINAL_COMMAND"`)
	settings := h.Write(file("sshd_config"), fmt.Sprintf("HostKey %s\nAuthorizedKeysFile %s\nStrictModes no\nUsePAM no\nPermitUserRC no\nSetEnv HOME=%s\nForceCommand %s\n",
		file("host-key"), file("user-key.pub"), h.Home, login))

	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = l.Close()
		h.setDown(true)
	})
	go func() {
		for conn, err := l.AcceptTCP(); err == nil; conn, err = l.AcceptTCP() {
			h.mu.Lock()
			if socket, err := conn.File(); err == nil && !h.down {
				cmd := h.Program(sshd, "-i", "-f", settings)
				cmd.Stdin, cmd.Stdout = socket, socket
				h.conns = append(h.conns, conn)
				go func() {
					_ = cmd.Run()
					_, _ = socket.Close(), conn.Close()
				}()
			} else {
				_, _ = socket.Close(), conn.Close()
			}
			h.mu.Unlock()
		}
	}()
	me, err := account.Current()
	if err != nil {
		t.Fatal(err)
	}
	h.ssh = "-F " + h.Write(file("ssh_config"), fmt.Sprintf(
		"Host box\nHostName 127.0.0.1\nPort %d\nUser %s\nIdentityFile %s\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile %s\nStrictHostKeyChecking accept-new\n"+
			"RemoteCommand tmux new -A\nRequestTTY force\n", // as people set for their own logins
		l.Addr().(*net.TCPAddr).Port, me.Username, file("user-key"), file("known_hosts"))) + " box"
	return h
}

// setDown cuts every connection and refuses new ones, or takes them again.
func (h *sshHost) setDown(down bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, conn := range h.conns {
		_, _ = conn.CloseRead(), conn.CloseWrite()
	}
	h.down, h.conns = down, nil
}

func withHost(t *testing.T) (*rig.Rig, *sshHost) {
	far := startSSHHost(t)
	r := rig.New(t)
	r.Configure(fmt.Sprintf("[hosts.far]\nssh = %q\n", far.ssh))
	return r, far
}

func TestAnotherHostJoinsTheListAndTheQueue(t *testing.T) {
	t.Parallel()
	r, far := withHost(t)
	r.Setenv("LOCAL_SECRET", "s3cret")
	id := r.Shell("--host", "far", "--title", "build")
	if list := r.Sessions(); len(list) != 1 || list[0].ID != id || id != "far:"+far.Sessions()[0].ID || list[0].Host != "far" {
		t.Fatalf("%s is listed here as %+v", id, list)
	}
	r.Must("send", "far:build", `construct ask "home $HOME, secret [$LOCAL_SECRET]" && echo ran-$?`)
	r.Must("approve", r.AwaitApproval("home "+far.Home+", secret []").ID)
	if queue := r.Approvals(); len(queue) != 0 {
		t.Errorf("the queue still holds %+v", queue)
	}
	r.AwaitOutput(id, "ran-0")
	if events := r.Events(id); events[0].Session != id {
		t.Errorf("its events name %s", events[0].Session)
	}
	if got := r.Must("run", "--host", "far", "shell", "echo $HOME"); got != far.Home {
		t.Errorf("a run there printed %q", got)
	}

	r.Must("send", id, "construct ask again")
	approval := r.AwaitApproval("again")
	r.Configure(fmt.Sprintf("[hosts.far]\nssh = %q\n[harness.agent]\ncommand = 'sh -c'\n", far.ssh))
	r.AwaitOutput(r.NewSession("agent", "construct approve "+approval.ID), "only a person")

	r.Must("delete", id)
	if list := rig.Call(r, api.ListSessions, api.ListRequest{}); len(list) != 1 {
		t.Errorf("after deleting it the list is %+v", list)
	}
}

func TestADroppedLinkShowsBlocksNothingAndComesBack(t *testing.T) {
	t.Parallel()
	r, far := withHost(t)
	here, there := r.Shell(), r.Shell("--host", "far")
	pid := r.Session(there).PID
	tui := r.Open(120, 30, "attach", there)
	tui.Await("far")
	tui.Await("$")
	tui.Keys("echo before-$((1+1))", "Enter")
	tui.Await("before-2")

	far.setDown(true)
	rig.Await(t, "the session to show its link as down", func() (bool, string) {
		res := r.Run("list")
		return strings.Contains(res.Stdout, "the link to far is down") && strings.Contains(res.Stderr, "not connected"), fmt.Sprint(res)
	})
	r.Refused(1, "cannot reach the host far", "send", there, "lost")
	r.Must("send", "--wait", here, "true")
	far.Must("send", far.Sessions()[0].ID, "echo meanwhile-$((1+2))")

	far.setDown(false)
	tui.Await("meanwhile-3")
	tui.Keys("echo after-$((2+2))", "Enter")
	tui.Await("after-4")
	if s := r.AwaitState(there, harness.Idle); s.PID != pid {
		t.Errorf("its pid went from %d to %d", pid, s.PID)
	}
}

func TestAMissingOrMismatchedRemoteBinaryIsNamed(t *testing.T) {
	t.Parallel()
	r, far := withHost(t)
	future := far.Write("future", `#!/bin/sh
printf '\000construct\nH\000\000\000\037{"protocol":99,"version":"9.0"}'; cat >/dev/null`)
	for command, says := range map[string]string{
		"no-construct": `set command = "/path/to/construct" under [hosts.`,
		future:         "it runs construct 9.0",
		"true":         "install the same release on both",
	} {
		name := filepath.Base(command)
		r.Configure(fmt.Sprintf("[hosts.%s]\nssh = %q\ncommand = %q\n", name, far.ssh, command))
		r.Refused(1, says, "new", "--host", name, "shell")
	}
}

package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func needBubblewrap(t *testing.T) {
	t.Helper()
	if out, err := exec.Command(rig.Need(t, "bwrap"), "--unshare-all", "--ro-bind", "/", "/", "true").CombinedOutput(); err != nil {
		rig.Missing(t, "bubblewrap cannot run here: "+string(out))
	}
}

// sandboxed runs a script in a new sandbox, and reports whether it succeeded.
func sandboxed(r *rig.Rig, script string, options ...string) bool {
	r.T.Helper()
	id := r.NewSession(append(options, "--size", "200x24", "sandbox", "sh", "-c", "echo inside; "+script)...)
	s := r.AwaitState(id, harness.Done, harness.Errored)
	if !strings.HasPrefix(r.Output(id), "inside") {
		r.T.Fatalf("the sandbox did not start:\n%s", r.Output(id))
	}
	return s.State == harness.Done
}

func TestSandboxWritesOnlyToItsFolder(t *testing.T) {
	needBubblewrap(t)
	r := rig.New(t)
	secret, extra := r.Write(filepath.Join(r.Home, "secret"), "x"), filepath.Dir(r.Write(filepath.Join(r.Home, "extra, dir/file"), ""))
	r.AddPath(filepath.Dir(r.Write(filepath.Join(r.Home, "tools/bin/tool"), "#!/bin/sh\n")))
	for _, c := range []struct {
		script  string
		allowed bool
		options []string
	}{
		{"echo x >made && echo x >/tmp/x && echo x >$HOME/x && tool", true, nil},
		{"echo x >../outside", false, nil},
		{"ln -s ../outside link && echo x >link", false, nil},
		{"echo x >>" + r.Home + "/tools/bin/tool", false, nil},
		{"test -w /etc || test -w /usr/bin || test -w /", false, nil},
		{"cat " + secret, false, nil},
		{"test -e $HOME/x", false, nil},
		{"env | grep _MEMORY_FILE", false, nil},
		{"cat made && ! touch made", true, []string{"--read-only"}},
		{"echo x >'" + extra + "/made'", true, []string{"--add-dir", extra}},
		{`construct room who && echo '# Hi' >"$CONSTRUCT_SESSION_WIDGETS_DIR/hi.md"`, true, nil},
		{"construct list || construct new --no-tui shell || construct daemon stop", false, nil},
		{"construct events $CONSTRUCT_SESSION_ID || construct send $CONSTRUCT_SESSION_ID x", false, nil},
		// From the home, construct's own folders lie inside the session's.
		{"cat secret && ! construct list && ! touch " + r.Dirs.ConfigFile() + " && ! ls " + r.Dirs.Sessions() + "/*/meta.json", true, []string{"--cwd", r.Home}},
	} {
		if sandboxed(r, c.script, c.options...) != c.allowed {
			t.Errorf("%s %v: want allowed = %v", c.script, c.options, c.allowed)
		}
	}
	for path, want := range map[string]bool{r.Work + "/made": true, extra + "/made": true, r.Home + "/outside": false, r.Home + "/x": false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: want present = %v", path, want)
		}
	}
}

func TestSandboxInAWorktreeReadsItsRepository(t *testing.T) {
	needBubblewrap(t)
	r := rigInRepository(t)
	const script = `echo more >>main.go && git diff | grep -q +more && git log -1 && ! git commit -am x && ! cat "$0/main.go" && ! touch "$0/.git/x"`
	if !sandboxed(r, strings.ReplaceAll(script, "$0", r.Work), "--worktree") {
		t.Errorf("the script failed:\n%s", r.Output(r.Sessions()[0].ID))
	}
	planted := r.Write(filepath.Join(r.Home, "other/.git"), "gitdir: "+filepath.Join(r.Work, ".git/worktrees", r.Sessions()[0].ID))
	if sandboxed(r, "test -e "+r.Work+"/.git", "--cwd", filepath.Dir(planted)) {
		t.Error("a folder got to see a repository by claiming to be its worktree")
	}
}

func TestSandboxNetworkCanBeTurnedOff(t *testing.T) {
	needBubblewrap(t)
	rig.Need(t, "bash")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	r := rig.New(t)
	dial := fmt.Sprintf("bash -c ': </dev/tcp/127.0.0.1/%d'", listener.Addr().(*net.TCPAddr).Port)
	on := sandboxed(r, dial)
	if r.Configure("[sandbox]\nnetwork = false\n"); !on || sandboxed(r, dial) {
		t.Errorf("reached with the network on: %v; or reached with it off", on)
	}
}

func TestSandboxIsARealTerminal(t *testing.T) {
	needBubblewrap(t)
	r := rig.New(t)
	id := r.NewSession("--size", "77x21", "sandbox")
	r.AwaitState(id, harness.Idle)
	r.Must("send", id, "stty size | tee ~/note; sleep 600")
	r.AwaitOutput(id, "21 77")
	front := func() (pid int) {
		r.AwaitSession(id, "the command to hold the terminal", func(s api.Session) bool { return s.Detail == "sleep 600" })
		return r.Session(id).PID
	}
	front()
	r.Must("keys", id, "C-z")
	r.AwaitOutput(id, "Stopped")
	r.Must("send", id, "fg")
	box := liveProcess(r, front())
	r.Must("interrupt", id)
	r.AwaitState(id, harness.Idle)

	r.Must("restart", id)
	r.AwaitState(id, harness.Idle)
	r.Must("send", id, "echo kept $(cat ~/note)")
	if r.AwaitOutput(id, "kept 21 77"); box.Alive() {
		t.Error("the first sandbox still runs")
	}
	r.Must("send", id, "exit")
	r.AwaitState(id, harness.Done)
}

func TestSandboxRunsARealAgent(t *testing.T) {
	needBubblewrap(t)
	r := rig.New(t)
	m := model.Start(t)
	agents.Use(t, r, m.URL, "claude")
	m.On("write both", model.Shell("touch inside ../outside"), model.Say("tried"))
	id := r.NewSession("--size", "100x30", "sandbox", "claude", "--allowedTools=Bash", "--permission-mode=default", "-p", "write both")
	r.AwaitOutput(id, "tried")
	_, inside := os.Stat(filepath.Join(r.Work, "inside"))
	if _, outside := os.Stat(filepath.Join(r.Home, "outside")); inside != nil || outside == nil {
		t.Errorf("inside: %v; outside: %v", inside, outside)
	}
}

// TestSandboxedAgentHasItsStateApprovalsWidgetsAndRooms runs whole turns of real TUIs in the sandbox.
func TestSandboxedAgentHasItsStateApprovalsWidgetsAndRooms(t *testing.T) {
	needBubblewrap(t)
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.Setenv("ENABLE_TOOL_SEARCH", "false")
		args := []string{"--size", "100x32", "sandbox", a.cli.id}
		switch {
		case a.cli.id == "pi":
			args = append([]string{"--gate"}, args...)
		case a.cli.id == "codex" && os.Getuid() == 0: // its own sandbox cannot start inside one of root's
			args = append(args, "--sandbox", "danger-full-access")
		}
		a.session = a.NewSession(args...)
		a.Must("stop", a.session) // its home is its own, and has no settings
		agents.Offline(t, filepath.Join(a.Dirs.Session(a.session), "harness/home"), a.Work, a.model.URL, a.cli.id)
		a.Must("restart", a.session)
		a.say("hello", "hi there")

		widget := filepath.Join(a.Dirs.Widgets(a.session), "plan.md")
		command := "rm -f nothing; echo '# Plan' >" + widget + "; touch inside ../outside; construct list 2>&1"
		a.model.On("get to work", model.Shell(command), model.MCP("construct", "msg_recv", toolArgs{}), sayResults())
		a.Must("room", "send", a.session, "a word from outside")
		a.Must("send", a.session, "get to work")
		a.AwaitApproval("touch inside")
		a.CrashDaemon()
		a.AwaitState(a.session, harness.Blocked)
		a.Must("approve", a.AwaitApproval("touch inside").ID)
		mustSay(t, a.result().Text, "a sandboxed session may not list", "a word from outside")
		a.wantFile("inside", true)
		a.wantFile("../outside", false)
		a.wantFile(filepath.Join("..", strings.TrimPrefix(widget, a.Home)), true)
		if s := a.Session(a.session); s.Harness != "sandbox" || s.Agent != a.cli.id || a.model.Asked("get to work")[0].Offers("agentd_run") {
			t.Errorf("the session is %+v, or it was offered the whole fleet", s)
		}
		a.Must("restart", a.session)
		if a.say("again", "yes"); !a.model.Asked("again")[0].Mentions("hi there") {
			t.Error("it did not resume its conversation")
		}
	})
}

// TestSandboxSocketOffersOnlyWhatStaysInside calls every operation through a sandbox's socket.
func TestSandboxSocketOffersOnlyWhatStaysInside(t *testing.T) {
	needBubblewrap(t)
	t.Parallel()
	r, _ := smithRig(t)
	other, id := r.Shell(), r.NewSession("--mode", "headless", "--workspace-write", "smith")
	r.AwaitState(id, harness.Idle)
	inside := r.Dirs
	inside.Run = filepath.Join(r.Home, "r")
	if err := errors.Join(inside.Make(), os.Symlink(filepath.Join(filepath.Dir(r.Dirs.Socket()), id+".s"), inside.Socket())); err != nil {
		t.Fatal(err)
	}
	c, err := client.Dial(t.Context(), inside)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	var offered []string
	for _, op := range api.Operations() {
		// Input that no operation can decode shows which get as far as trying.
		_, err := c.Raw(t.Context(), op.Name, []byte(`"?"`), nil)
		if family, _, _ := strings.Cut(op.Name, "."); api.CodeOf(err) != api.Forbidden {
			offered = append(offered, family)
		}
	}
	if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(offered))), " "); got != "approval drift lease message room self" {
		t.Errorf("it offers operations of: %s", got)
	}
	_, sent := client.Call(t.Context(), c, api.Send, api.SendRequest{Target: api.Target{Session: other}, Text: "touch escaped"})
	_, answered := client.Call(t.Context(), c, api.Answer, api.AnswerRequest{})
	_, read := client.Call(t.Context(), c, api.NoteRead, api.LeaseRequest{Path: r.Write(filepath.Join(r.Home, "secret"), "x")})
	for _, err := range []error{sent, answered, read} {
		if api.CodeOf(err) != api.Forbidden {
			t.Errorf("a call that reaches outside gave %v", err)
		}
	}
}

func TestSandboxSaysWhatToInstall(t *testing.T) {
	r := rig.New(t)
	r.Setenv("PATH", r.Work)
	r.Refused(1, "needs bubblewrap", "new", "--no-tui", "sandbox")
	r.Refused(1, "bubblewrap 0.11", "run", "--workspace-write", "--model", "ollama:any", "smith", "x")
}

// The engine here is a stand-in, so this shows that the removal is asked for, not that an engine obeys.
func TestSandboxRemovesItsContainerAfterAKill(t *testing.T) {
	r := rig.New(t)
	calls := filepath.Join(r.Work, "calls")
	r.AddPath(filepath.Dir(r.Write("bin/podman", "#!/bin/sh\necho \"$@\" >>"+calls+"\n[ $1 = rm ] || { echo up; exec sleep 600; }\n")))
	r.Configure("[sandbox]\nimage = \"example\"\nengine = \"podman\"\n")
	id := r.NewSession("--size", "80x24", "sandbox")
	r.AwaitOutput(id, "up")
	before, _ := os.ReadFile(calls)
	_, rest, _ := strings.Cut(string(before), "--name=")
	if strings.Contains(string(before), "rm --force") {
		t.Fatalf("removed while it ran: %s", before)
	}
	r.Must("kill", id)
	rig.Await(t, "the removal", func() (bool, string) {
		text, _ := os.ReadFile(calls)
		return strings.Contains(string(text), "rm --force "+strings.Fields(rest)[0]), string(text)
	})
}

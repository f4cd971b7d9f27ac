package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/dev/e2e/rig"
)

func TestEnvironmentIsTheCallersAndOutlastsACrash(t *testing.T) {
	r := rig.New(t)
	r.Must("daemon", "start")
	r.AddPath(filepath.Dir(r.Write("late/bot", "#!/bin/sh\nenv >seen; echo failing; exit 9\n")))
	markers := []string{"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_SOCKET", "TMUX", "TERM_PROGRAM", "XTERM_VERSION"}
	for _, name := range append(markers, "CLAUDE_CODE_USE_BEDROCK") {
		r.Setenv(name, "from the caller")
	}
	id := r.NewSession("--size", "80x24", "exec", "bot")
	check := func() {
		t.Helper()
		s := r.AwaitState(id, harness.Errored)
		text, _ := os.ReadFile(filepath.Join(r.Work, "seen"))
		seen := harness.Env(strings.Split(string(text), "\n"))
		if *s.ExitCode != 9 || !strings.Contains(r.Output(id), "failing") || seen.Get("CLAUDE_CODE_USE_BEDROCK") == "" {
			t.Errorf("%+v\n%s", s, text)
		}
		for _, name := range markers {
			if seen.Get(name) == "from the caller" {
				t.Errorf("%s was passed on", name)
			}
		}
	}
	check()

	// A restart with no caller's environment, as from the web page, gets the one that the keeper holds.
	r.CrashDaemon()
	r.Write("seen", "")
	rig.Call(r, api.RestartSession, api.RestartRequest{Target: api.Target{Session: id}})
	check()
}

func TestEnvironmentLeadsOldPanesToANewSSHAgent(t *testing.T) {
	r := rig.New(t)
	r.Setenv("SSH_AUTH_SOCK", r.Write("old", "the old agent"))
	id := r.Shell()
	const reach = `cat "$SSH_AUTH_SOCK"; echo`
	before := runInside(r, id, reach)

	c, err := client.Dial(t.Context(), r.Dirs)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	_ = client.Follow(t.Context(), c, api.Attach, api.AttachRequest{AuthSock: r.Write("new", "the new agent")}, func(api.Update) error { return io.EOF })
	if after := runInside(r, id, reach); !strings.HasPrefix(before, "the old agent") || !strings.HasPrefix(after, "the new agent") {
		t.Errorf("before: %q; after: %q", before, after)
	}
}

func TestEnvironmentOfTheStarterDoesNotMakeSessionsDeaf(t *testing.T) {
	r := rig.New(t)
	if res := r.Start(r.Program("sh", "-c", `trap '' HUP INT QUIT; "$0" daemon start`, rig.Binary()))(); res.Code != 0 {
		t.Fatalf("%+v", res)
	}
	id := r.NewSession("--size", "80x24", "exec", "sleep", "600")
	r.Must("interrupt", id)
	if s := r.AwaitState(id, harness.Errored); *s.ExitCode != 130 {
		t.Errorf("%+v", s)
	}
}

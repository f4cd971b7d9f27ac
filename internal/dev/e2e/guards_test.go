package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// stuckAgent passes for Claude Code in a turn, until it is given a line.
const stuckAgent = "#!/bin/sh\nprintf '\\033]7501;state=working\\007'\nread -r line\n"

func TestAPromptHeldForAnAgentNeverReachesItsShell(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	r.Must("send", id, r.Write("bin/claude", stuckAgent))
	r.AwaitSession(id, "the agent to be noticed", func(s api.Session) bool { return s.Agent == "claude" && s.State == harness.Working })
	held := r.Start(r.Command("send", "--wait", id, "touch ran"))
	r.AwaitSession(id, "the prompt to be held", func(s api.Session) bool { return s.Held != "" })
	r.Must("keys", id, "Enter")
	if res := held(); res.Code != 1 || !strings.Contains(res.Stderr, "has gone") {
		t.Errorf("send gave %+v", res)
	}
	// The agent left its state behind, and the shell is not taken for it.
	r.Must("send", "--wait", id, "true")
	if _, err := os.Stat(filepath.Join(r.Work, "ran")); err == nil {
		t.Error("the shell ran the prompt")
	}
}

func TestSendWaitsForAHalfTypedLine(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	r.Must("keys", id, "echo half")
	if res := r.Run("send", id, "echo two"); !strings.Contains(res.Stderr, "half typed") {
		t.Errorf("send gave %+v", res)
	}
	r.Must("keys", id, "Enter")
	r.AwaitOutput(id, "\ntwo\n")
	r.Must("keys", id, "x", "BSpace")
	r.Must("send", "--wait", id, "echo three")
	if out := r.Output(id); !strings.Contains(out, "\nhalf\n") || !strings.Contains(out, "\nthree\n") {
		t.Errorf("the shell shows:\n%s", out)
	}
}

func TestARunIsOneTurnWhateverItsProgramReports(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must("daemon", "start")
	run := r.Start(r.Command("run", "shell", `printf '\033]7501;state=working\007'; construct ask 'go?'; echo hi; exit 3`))
	r.Must("approve", r.AwaitApproval("go?").ID)
	if res := run(); res.Code != 1 || res.Stdout != "hi\n" {
		t.Errorf("it gave %+v", res)
	}
}

func TestARunCanBeContinuedAtOnce(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	m.On("first", model.Say("One."))
	m.On("second", model.Say("Two."))
	id := r.Must("run", "--detach", "smith", "first")
	rig.Call(r, api.GetResult, api.ResultRequest{Target: api.Target{Session: id}})
	rig.Call(r, api.Send, api.SendRequest{Target: api.Target{Session: id}, Text: "second"})
	r.AwaitOutput(id, "Two.")
}

func TestARunThatTheDaemonStoppedIsNoSuccess(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Must("run", "--detach", "exec", "--", "sh", "-c", "echo begun; exec sleep 1000")
	r.AwaitOutput(id, "begun")
	r.Must("daemon", "stop")
	r.Refused(1, "cut short", "result", id)
	if s := r.Session(id); s.State != harness.Errored || s.Archived {
		t.Errorf("it is %+v", s)
	}
}

func TestAMistakeInTheConfigAtAStartLosesNoSetting(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	const settings = "[history]\ndisk = false\n[profiles.p]\nenv = { FROM = 'profile' }\n"
	r.Configure(settings)
	plain, profiled := r.Shell(), r.Shell("--profile", "p")
	r.Must("daemon", "stop")
	r.Configure("oops = 1\n" + settings)
	r.Must("daemon", "start")
	r.AwaitState(plain, harness.Idle)
	if _, err := os.Stat(filepath.Join(r.Dirs.Session(plain), "history")); err == nil {
		t.Error("its output went to disk")
	}
	r.AwaitSession(profiled, "the reason", func(s api.Session) bool { return strings.Contains(s.Detail, "config.toml:1") })

	r.Configure(settings)
	r.AwaitState(profiled, harness.Idle)
	r.Must("send", profiled, "echo from $FROM")
	r.AwaitOutput(profiled, "from profile")
}

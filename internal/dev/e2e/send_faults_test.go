package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func TestAHalfTypedLineHoldsSendsThroughARestartAndACrash(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	r.Must("keys", id, "touch half")
	r.AwaitOutput(id, "touch half")
	r.Must("send", id, "touch typed")
	for _, restart := range []func(){func() { r.Must("daemon", "restart") }, r.CrashDaemon} {
		restart()
		r.AwaitSession(id, "the hold", func(s api.Session) bool { return s.Queued == 1 && strings.Contains(s.Held, "half typed") })
	}
	r.Must("keys", id, "Enter")
	awaitFile(r, filepath.Join(r.Work, "typed"))
	if files, _ := filepath.Glob(filepath.Join(r.Work, "*")); len(files) != 2 || filepath.Base(files[0]) != "half" {
		t.Errorf("the files are %q", files)
	}
}

func TestAShellMadeJustBeforeACrashBecomesIdle(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must("daemon", "start")
	id := rig.Call(r, api.CreateSession, api.CreateRequest{Harness: "shell"}).ID
	r.AwaitOutput(id, "$")
	r.CrashDaemon()
	r.AwaitState(id, harness.Idle)
}

func TestSendWaitPrintsACommandsOutput(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell("--size", "40x6")
	for _, c := range [][2]string{
		{"echo one; echo; echo two", "one\n\ntwo"}, {"true", ""}, {"seq 12", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12"},
		{"echo " + strings.Repeat("wide ", 20) + "end", strings.Repeat("wide ", 20) + "end"}, {"printf 'no newline'", "no newline"},
	} {
		if got := r.Must("send", "--wait", id, c[0]); got != c[1] {
			t.Errorf("%s printed %q", c[0], got)
		}
	}
}

func TestAWaitThatTimesOutSaysWhatItWaitedFor(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	m.On("make it", model.Shell("touch made"))
	id := r.NewSession("smith")
	r.Must("send", id, "make it")
	if a := r.AwaitApproval("touch made"); a.Kind != harness.CommandRequest || a.Command != "touch made" {
		t.Errorf("the approval is %+v", a)
	}
	for _, args := range [][]string{{"wait", "--for", "idle", id}, {"result", id}, {"send", "--wait", id, "more"}} {
		if res := r.Run(append(args, "--timeout", "200ms")...); res.Code == 0 || !strings.Contains(res.Stderr, "approval or an answer (touch made)") {
			t.Errorf("%s: %+v", args, res)
		}
	}
}

func TestWhatCouldNeverWorkIsRefusedInItsOwnWords(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	run := r.Must("run", "--detach", "shell", "sleep 600")
	r.Refused(1, "would never fire", "loop", "create", run, "--every", "1s", "again")
	endless := strings.Repeat("y\n", api.MaxPrompt)
	for _, args := range [][]string{{"room", "send", "*", "-"}, {"loop", "create", r.Shell(), "--every", "1h", "-"}} {
		if res := r.Feed(endless, args...); !strings.Contains(res.Stderr, "64 KiB") {
			t.Errorf("%s: %+v", args, res)
		}
	}
}

func TestAChildIsNeverLooserThanItsParent(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	agents.Use(t, r, m.URL, "pi")
	m.On("delegate", model.Use("agentd_run", toolArgs{"harness": "pi", "prompt": "make it"}), sayResults())
	m.On("make it", model.Shell("touch made"), model.Say("made"))
	id := r.NewSession("smith")
	r.Must("send", id, "delegate")
	r.Must("approve", r.AwaitApproval("make it").ID)
	child := r.Session(r.AwaitApproval("touch made").Session)
	if child.Parent != id || child.GatedBy != harness.GatedByConstruct || fileExists(filepath.Join(r.Work, "made")) {
		t.Errorf("the child is %+v", child)
	}
}

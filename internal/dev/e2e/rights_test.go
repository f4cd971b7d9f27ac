package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// runInside has the shell in a session run a command, and returns what it printed and its status.
func runInside(r *rig.Rig, id, command string) (said string) {
	r.T.Helper()
	result := filepath.Join(r.Work, "result")
	_ = os.Remove(result)
	script := r.Write("command", fmt.Sprintf("#!/bin/sh\n{ %s; echo \"status $?\"; } >>%s 2>&1\n", command, result))
	r.Must("keys", id, script, "Enter")
	rig.Await(r.T, command, func() (bool, string) {
		text, _ := os.ReadFile(result)
		said = strings.TrimSpace(string(text))
		return strings.Contains(said, "status "), r.Output(id)
	})
	return said
}

// shellAgent starts a harness that counts as an agent, and is a shell that the test can type into.
func shellAgent(r *rig.Rig) string {
	r.T.Helper()
	r.Configure("[harness.bot]\ncommand = \"/bin/sh\"\n")
	return r.NewSession("--size", "200x24", "bot")
}

func TestRightsKeepAgentsFromDeciding(t *testing.T) {
	r := rig.New(t)
	agent, blocked, person := shellAgent(r), r.Shell(), r.Shell()
	r.Must("send", blocked, "construct ask 'may I?'")
	asked := r.AwaitApproval("may I?")
	started := strings.Fields(runInside(r, agent, "construct new --no-tui shell"))[0]

	for _, crashed := range []bool{false, true} {
		if crashed {
			r.CrashDaemon()
		}
		for _, id := range []string{agent, started} {
			for command, status := range map[string]string{
				"construct approve " + asked.ID:                                     "status 1",
				"construct deny " + asked.ID:                                        "status 1",
				"construct approval-mode " + blocked + " always-approve":            "status 1",
				"construct keys " + blocked + " y Enter":                            "status 3",
				"construct send " + blocked + " y":                                  "status 3",
				"CONSTRUCT_SESSION_ID=" + person + " construct approve " + asked.ID: "status 1",
				"unset CONSTRUCT_SESSION_ID; construct approve " + asked.ID:         "status 1",
			} {
				if said := runInside(r, id, command); !strings.HasSuffix(said, status) || !strings.Contains(said, "person") {
					t.Errorf("%s: %s", command, said)
				}
			}
		}
	}
	if s := r.Session(blocked); s.State != harness.Blocked || s.ApprovalMode == api.AlwaysApprove {
		t.Fatalf("%+v", s)
	}
	if said := runInside(r, person, "construct approve "+asked.ID); !strings.HasSuffix(said, "status 0") {
		t.Errorf("in a person's own shell: %s", said)
	}
	r.AwaitNoApprovals()
}

func TestRightsKeepAnAgentsKeysFromARequestUnderReview(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	reviewing := model.NewGate()
	m.On(`"summary":"touch made"`, model.Say("ASK: unclear").After(reviewing))
	m.On("make it", model.Shell("touch made"))
	agent, asking := shellAgent(r), r.NewSession("--size", "80x24", "smith")
	r.Must("approval-mode", asking, "auto-review")
	r.Must("send", asking, "make it")
	<-reviewing.Reached()
	mustSay(t, runInside(r, agent, "construct keys "+asking+" Tab y"), "person", "status 3")
}

func TestRightsKeepAScopedAgentFromPressingKeys(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	r.Setenv("CONSTRUCT_SMITH_AUTOMODE", "1")
	other := r.NewSession("--size", "80x24", "--deny-tool", "shell", "smith")
	m.On("type there", model.Use("agentd_send_keys", toolArgs{"session_id": other, "keys": []string{"!ls", "Enter"}}), sayResults())
	mustSay(t, r.Must("run", "--deny-tool", "shell", "smith", "type there"), "does not let you press keys")
}

func TestRightsRefuseAnotherUser(t *testing.T) {
	r := rig.New(t)
	r.Shell()
	// With the files open to all, only the daemon's own check is left.
	binary, _ := os.ReadFile(rig.Binary())
	path := r.Write(filepath.Join(r.Home, "construct"), string(binary))
	for _, name := range []string{path, r.Home, filepath.Dir(r.Dirs.Run), r.Dirs.Run, r.Dirs.Socket()} {
		if err := os.Chmod(name, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	other := r.Program(path, "list")
	other.Dir, other.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	var said strings.Builder
	other.Stdout, other.Stderr = &said, &said
	if err := other.Start(); err != nil {
		t.Skip("only root can be another user:", err)
	}
	rig.Await(t, "the refusal", func() (bool, string) {
		log, _ := os.ReadFile(r.Dirs.Log())
		return strings.Contains(string(log), "uid=65534"), string(log)
	})
	if err := other.Wait(); err == nil || !strings.Contains(said.String(), "another user") {
		t.Errorf("%v: %s", err, &said)
	}
}

func TestRightsLimitHowDeepAgentsGo(t *testing.T) {
	r := rig.New(t)
	id := shellAgent(r)
	const start = "construct new --no-tui --size 200x24 bot"
	for range api.MaxAgentDepth {
		id = strings.Fields(runInside(r, id, start))[0]
	}
	if said := runInside(r, id, start); !strings.Contains(said, "4 deep") || len(r.Sessions()) != api.MaxAgentDepth+1 {
		t.Errorf("%s; %d sessions", said, len(r.Sessions()))
	}
}

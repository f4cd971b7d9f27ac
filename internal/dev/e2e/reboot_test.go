package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
	"construct/internal/sys/keeper"
	"construct/internal/sys/proc"
)

func awaitKeeperGone(r *rig.Rig) {
	r.T.Helper()
	rig.Await(r.T, "the keeper to go", func() (bool, string) { return !keeper.Running(r.Dirs), "it runs" })
}

// cutPower kills every process of the rig with no warning.
func cutPower(r *rig.Rig) {
	r.T.Helper()
	status, sessions := r.Status(), r.Sessions()
	servers := []proc.Process{liveProcess(r, status.KeeperPID), liveProcess(r, status.PID)}
	for _, sig := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, p := range servers {
			signalProcess(r, p, sig)
		}
	}
	for _, s := range sessions {
		if err := proc.End(proc.Tree{Marker: "CONSTRUCT_SESSION_WIDGETS_DIR=" + r.Dirs.Widgets(s.ID)}, false); err != nil {
			r.T.Fatal(err)
		}
	}
	awaitKeeperGone(r)
}

// shutDown does as a system does: the children get HUP, and once they have gone the rest gets TERM.
func shutDown(r *rig.Rig) {
	r.T.Helper()
	status := r.Status()
	servers := []proc.Process{liveProcess(r, status.KeeperPID), liveProcess(r, status.PID)}
	live := slices.DeleteFunc(r.Sessions(), func(s api.Session) bool { return s.PID == 0 })
	for _, s := range live {
		signalProcess(r, liveProcess(r, s.PID), syscall.SIGHUP)
	}
	for _, s := range live {
		r.AwaitState(s.ID, harness.Done, harness.Errored)
	}
	for _, p := range servers {
		_ = p.Signal(syscall.SIGTERM) // the keeper may have passed it on already
	}
	awaitKeeperGone(r)
}

// storedLayout is the layout that a new client is given.
func storedLayout(r *rig.Rig) (layout api.Layout) {
	r.T.Helper()
	c, err := client.Dial(r.T.Context(), r.Dirs)
	if err == nil {
		defer c.Close()
		err = client.Follow(r.T.Context(), c, api.Attach, api.AttachRequest{}, func(first api.Update) error {
			layout = *first.Layout
			return io.EOF
		})
	}
	if !errors.Is(err, io.EOF) {
		r.T.Fatal(err)
	}
	return layout
}

func TestRebootBringsSessionsBack(t *testing.T) {
	for name, reboot := range map[string]func(*rig.Rig){
		"power cut": cutPower, "shutdown": shutDown, "daemon stop": func(r *rig.Rig) { r.Must("daemon", "stop") },
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			folder := filepath.Dir(r.Write("é dir/file", ""))
			r.Setenv("INHERITED", "first-secret")
			shell := r.Shell("--title", "mine", "--group", "g", "--env", "GIVEN=stored")
			r.Must("pin", shell)
			r.Must("send", shell, "cd 'é dir'; seq 2000")
			r.AwaitOutput(shell, "2000\n")
			rig.Await(t, "the folder to be stored", func() (bool, string) {
				meta, _ := os.ReadFile(filepath.Join(r.Dirs.Session(shell), "meta.json"))
				return strings.Contains(string(meta), folder), string(meta)
			})
			finished := r.NewSession("--size", "80x24", "exec", "sh", "-c", "echo finished | tee -a runs")
			r.AwaitState(finished, harness.Done)
			oneOff := r.NewSession("--prompt", "echo one-off | tee -a runs; exec sleep 600", "shell")
			r.AwaitOutput(oneOff, "one-off")
			stopped := r.Shell()
			r.Must("stop", stopped)
			events := len(r.Events(finished))
			rig.Call(r, api.SetLayout, api.Layout{Tabs: []api.Tab{{Root: &api.Node{Children: []*api.Node{{Session: shell}, {Session: finished}}}}}})

			reboot(r)
			r.Setenv("INHERITED", "second-secret")
			r.Must("daemon", "start")

			if s := r.AwaitState(shell, harness.Idle); s.Title != "mine" || s.Group != "g" || !s.Pinned {
				t.Errorf("%+v", s)
			}
			r.Must("send", shell, `echo "$PWD $GIVEN ${INHERITED%-*} $CONSTRUCT_RESUME"`)
			if output := r.AwaitOutput(shell, folder+" stored second 1"); !strings.Contains(output, "\n1\n2\n") || !strings.Contains(output, "\n2000\n") {
				t.Errorf("the old output is gone:\n%.300s", output)
			}
			if tabs := storedLayout(r).Tabs; len(tabs) != 1 || len(tabs[0].Root.Children) != 2 {
				t.Errorf("tabs: %+v", tabs)
			}
			for id, want := range map[string]harness.State{finished: harness.Done, stopped: harness.Done, oneOff: harness.Errored} {
				if s := r.Session(id); s.State != want || s.PID != 0 {
					t.Errorf("want %s: %+v", want, s)
				}
			}
			if runs, _ := os.ReadFile(filepath.Join(r.Work, "runs")); string(runs) != "finished\none-off\n" {
				t.Errorf("the commands ran as %q", runs)
			}
			if !strings.Contains(r.Output(finished), "finished") || len(r.Events(finished)) != events {
				t.Error("a finished session's output or transcript changed")
			}
			if found := r.Start(r.Program("grep", "-rl", "--devices=skip", "first-secret", r.Dirs.Data, r.Dirs.State, r.Dirs.Run))(); found.Code != 1 {
				t.Errorf("the inherited environment is on disk: %+v", found)
			}
		})
	}
}

func TestRebootExplainsASessionThatCannotRestart(t *testing.T) {
	r := rig.New(t)
	program := r.Write("bot", "#!/bin/sh\necho hello; exec cat\n")
	r.Configure("[harness.bot]\ncommand = \"" + program + "\"\n")
	id, shell := r.NewSession("--size", "80x24", "bot"), r.Shell()
	r.AwaitOutput(id, "hello")
	cutPower(r)
	if err := os.Remove(program); err != nil {
		t.Fatal(err)
	}
	r.Must("daemon", "start")
	if s := r.AwaitState(id, harness.Errored); !strings.Contains(s.Detail, program) || !strings.Contains(r.Output(id), "hello") || len(r.Events(id)) == 0 {
		t.Errorf("%+v\n%s", s, r.Output(id))
	}
	r.AwaitState(shell, harness.Idle)
}

func TestRebootStartsAgentsAFewAtATime(t *testing.T) {
	const count = 10
	r := rig.New(t)
	r.Setenv("CONSTRUCT_CLAUDE_BIN", r.Write("slow", "#!/bin/sh\n[ \"$1\" = --version ] || exec sleep 600\n"))
	for range count {
		r.NewSession("--size", "80x24", "claude")
	}
	shell := r.Shell()
	cutPower(r)
	r.Must("daemon", "start")
	r.AwaitState(shell, harness.Idle)
	rig.Await(t, "some agents, and not most, to be starting", func() (bool, string) {
		started := len(slices.DeleteFunc(r.Sessions(), func(s api.Session) bool { return s.PID == 0 || s.ID == shell }))
		return started > 0 && started <= count/2, r.Must("list")
	})
}

func TestRebootAndARestartAtOnceLeaveOneProgramRunning(t *testing.T) {
	r := rig.New(t)
	r.Setenv("CONSTRUCT_CLAUDE_BIN", r.Write("slow", "#!/bin/sh\n[ \"$1\" = --version ] && exit\necho $$ >>\"$CONSTRUCT_SESSION_ID\"; exec sleep 600\n"))
	var ids []string
	for range 8 {
		ids = append(ids, r.NewSession("--size", "80x24", "claude"))
	}
	cutPower(r)
	r.Must("daemon", "start")

	// Some are being resumed now. The others wait, and get their turn as these restarts make room.
	var restarts []func() rig.Result
	for _, id := range ids {
		restarts = append(restarts, r.Start(r.Command("restart", id)))
	}
	for i, id := range ids {
		if res := restarts[i](); res.Code != 0 {
			t.Fatalf("restarting %s: %+v", id, res)
		}
	}
	for _, id := range ids {
		rig.Await(t, "the session's own program, and no other", func() (bool, string) {
			started, _ := os.ReadFile(filepath.Join(r.Work, id))
			var running []int
			for word := range strings.FieldsSeq(string(started)) {
				pid, _ := strconv.Atoi(word)
				if _, ok := proc.Find(pid); ok {
					running = append(running, pid)
				}
			}
			s := r.Session(id)
			return slices.Equal(running, []int{s.PID}), fmt.Sprintf("%v for %+v", running, s)
		})
	}
}

func TestRebootResumesARealAgentsConversation(t *testing.T) {
	for id, chosen := range map[string]string{"claude": "claude-sonnet-4-5", "codex": "some-model"} {
		t.Run(id, func(t *testing.T) {
			r := rig.New(t)
			m := model.Start(t)
			agents.Use(t, r, m.URL, id)
			m.On("first question", model.Say("first answer"))
			m.On("second question", model.Say("second answer"))
			session := r.NewSession("--size", "100x30", "--model", chosen, "--prompt", "first question", id)
			r.AwaitOutput(session, "first answer")
			before := r.AwaitState(session, harness.Idle)
			r.Must("pin", session) // acknowledged, so all before it is on disk too
			asked := len(m.Asked("first question"))

			cutPower(r)
			r.Must("daemon", "start")
			r.AwaitState(session, harness.Idle)
			if len(m.Asked("first question")) != asked {
				t.Error("the first prompt was sent again")
			}
			r.Must("send", "--wait", session, "second question")
			request := m.Asked("second question")[0]
			if after := r.Session(session); after.ProviderSessionID != before.ProviderSessionID || request.Model != chosen || !strings.Contains(string(request.Body), "first answer") {
				t.Errorf("model %s; before %+v, after %+v", request.Model, before, after)
			}
		})
	}
}

func TestRebootKeepsUnseenMarksAndTheLastTerminalsColours(t *testing.T) {
	r, m := smithRig(t)
	m.On("hello", model.Say("Hello."))
	agent := r.NewSession("--size", "80x24", "smith")
	r.Must("send", "--wait", agent, "hello")
	r.AwaitSession(agent, "the mark", func(s api.Session) bool { return s.Unseen })
	r.Must("pin", agent)
	rig.Call(r, api.SetColors, api.HostColors{Fg: "#010203", Bg: "#fdf6e3"})

	cutPower(r)
	r.Must("daemon", "start")
	if s := r.AwaitState(agent, harness.Idle); !s.Unseen {
		t.Errorf("the mark is gone: %+v", s)
	}
	r.AwaitOutput(r.NewSession("--size", "80x24", "exec", "sh", "-c", `printf '\033]11;?\a'; read echoed`), "rgb:fdfd/f6f6/e3e3")
}

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func awaitCheck(r *rig.Rig, id string, status api.CheckStatus) {
	r.T.Helper()
	r.AwaitSession(id, "a check that is "+string(status), func(s api.Session) bool { return s.Check.Status == status })
}

func awaitInFile(r *rig.Rig, path, text string) {
	r.T.Helper()
	rig.Await(r.T, text+" in "+path, func() (bool, string) {
		got, _ := os.ReadFile(path)
		return strings.Contains(string(got), text), string(got)
	})
}

func TestOfThreeBranchesTwoLandAndOneGoesBack(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	r.Configure("[worktree]\ncheck = 'if [ -e left ] && [ -e right ]; then echo left and right clash; exit 1; fi'\n")
	m.On("could not land", model.Shell("mv right centre"), model.Say("Moved it to the centre."))
	for _, name := range []string{"left", "right", "other"} {
		m.On("add "+name, model.Shell("echo "+name+" >"+name), model.Say("I added the "+name+" file."))
		r.Must("send", "--wait", worker(r, name).ID, "add "+name)
		awaitCheck(r, name, api.CheckPassed)
	}
	got := r.Run("land", "--squash", "left", "right", "other")
	mustSay(t, got.Stdout, "left: landed", "right: not landed: the check failed", "gone back to its agent\n  left and right clash", "other: landed")
	if log := r.Git("log", "--format=%s"); got.Code != 1 || log != "Added the other file\nAdded the left file\nfirst" {
		t.Errorf("it exited %d, and the target has\n%s", got.Code, log)
	}
	if s := r.Session("left"); s.Landing.Status != api.Landed || !s.Archived || s.Worktree != nil {
		t.Errorf("the session that landed is %+v", s)
	}
	r.Must("result", "right")
	mustSay(t, m.Asked("could not land")[0].Prompt, "left and right clash")
	r.Must("land", "right")
	if files := r.Git("ls-files"); files != ".gitignore\ncentre\nleft\nmain.go\nother" {
		t.Errorf("the target has %q", files)
	}
}

func TestALandingIsCheckedAgainWhenTheTargetMovesOrTheDaemonDies(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	log, gate := filepath.Join(r.Home, "log"), filepath.Join(r.Home, "gate")
	r.Configure(fmt.Sprintf("[worktree]\ncheck = 'echo $(ls) >>%s; until [ -e %s ]; do sleep 0.05; done'\n", log, gate))
	s := r.Session(r.Shell("--worktree"))
	r.Write(filepath.Join(s.Cwd, "work"), "w\n")
	wait := r.Start(r.Command("land", s.ID))
	awaitInFile(r, log, "main.go work\n")
	r.CrashDaemon()
	awaitInFile(r, log, "main.go work\nmain.go work\n")
	r.Write("moved", "m\n")
	r.Git("add", "moved")
	r.Git("commit", "-qm", "moved")
	r.Write(gate, "")
	if got := wait(); got.Code != 0 {
		t.Errorf("got %+v", got)
	}
	mustHold(t, log, "main.go work\nmain.go work\nmain.go moved work\n")
	if trees := r.Git("worktree", "list"); strings.Contains(trees, "\n") {
		t.Errorf("these worktrees are left:\n%s", trees)
	}
}

func TestAConflictIsPreviewedAndHandedOver(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	m.On("could not land", model.Say("Later."))
	m.On("has been started in your worktree",
		model.Shell("grep -c '<<<<<<<' main.go; construct land --preview rival; echo both >main.go; git add main.go; git commit -q --no-edit"), model.Say("Resolved."))
	s := worker(r, "rival")
	r.Write(filepath.Join(s.Cwd, "main.go"), "theirs\n")
	r.Write(filepath.Join(s.Cwd, "scratch"), "s\n")
	r.Write("main.go", "ours\n")
	r.Git("commit", "-qam", "ours")
	head := r.Git("rev-parse", "HEAD")
	p := rig.JSON[api.Preview](r, "land", "--preview", "--json", s.ID)
	if p.Moved != 1 || !slices.Equal(p.Conflicts, []string{"main.go"}) || !slices.Equal(p.Untracked, []string{"scratch"}) ||
		!p.AgentStops || !strings.HasPrefix(p.Message, "Update main.go and scratch\n") {
		t.Errorf("the preview is %+v", p)
	}
	mustSay(t, r.Run("land", s.ID).Stdout, "conflicts with main in main.go")
	r.Must("result", s.ID)
	mustHold(t, filepath.Join(s.Cwd, "main.go"), "theirs\n")
	if kinds := inboxKinds(r); r.Git("rev-parse", "HEAD") != head || !slices.Equal(kinds, []api.ItemKind{api.LandingItem}) {
		t.Errorf("the target moved, or the inbox has %v", kinds)
	}
	r.Must("land", "--resolve", s.ID)
	r.Must("result", s.ID)
	mustSay(t, m.Asked("has been started")[1].LastResult(), "1", "is not resolved in main.go")
	r.Must("land", "--keep", "--squash", s.ID)
	mustHold(t, filepath.Join(r.Work, "main.go"), "both\n")
	r.Must("daemon", "restart")
	r.Open(120, 30).Await("landed")
	r.Write(filepath.Join(s.Cwd, "more"), "m\n")
	r.AwaitSession(s.ID, "no mark, since there is more work", func(s api.Session) bool { return s.Landing.Status == "" })
}

func TestWorkThatWasSquashedByHandShowsAsLanded(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	s, idle := r.Session(r.Shell("--worktree")), r.Shell("--worktree")
	r.Write(filepath.Join(s.Cwd, "work"), "w\n")
	r.Git("-C", s.Cwd, "add", ".")
	r.Git("-C", s.Cwd, "commit", "-qm", "work")
	r.Git("merge", "--squash", s.Worktree.Branch)
	r.Git("commit", "-qm", "squashed")
	r.AwaitSession(s.ID, "the mark", func(s api.Session) bool { return s.Landing.Status == api.Landed })
	if rig.JSON[api.Preview](r, "land", "--preview", "--json", idle).Landed {
		t.Error("a session with no work has landed")
	}
}

func TestAnAgentChecksAndAsksToLandItsOwnWork(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	r.Configure("[worktree]\ncheck = 'cat work'\n")
	m.On("finish", model.Shell("echo done >work"), model.Use("agentd_check", toolArgs{}), model.Use("agentd_land", toolArgs{}), model.Say("Queued."))
	s := worker(r, "eager")
	r.Must("send", s.ID, "finish")
	asked := r.AwaitApproval("land construct/eager")
	r.Must("daemon", "restart")
	r.Must("approve", asked.ID) // although everything else is approved for it
	r.AwaitSession(s.ID, "its landing", func(s api.Session) bool { return s.Landing.Status == api.Landed })
	mustSay(t, strings.Join(m.Asked("finish")[3].Results, "\n"), "The check passed", "once its turn has ended")
	mustHold(t, filepath.Join(r.Work, "work"), "done\n")
}

func TestAFailedCheckIsFixedAtMostSoOften(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	s := worker(r, "fixer")
	r.Refused(1, "no check is configured", "check", s.ID)
	r.Configure("[worktree]\ncheck = 'echo it has $(wc -l <count); [ $(wc -l <count) -ge 4 ]'\n")
	m.On("begin", model.Shell("echo >count"), model.Say("ok"))
	m.On("check failed", model.Shell("echo >>count"), model.Say("ok"))
	r.Must("daemon", "restart")
	r.Must("send", "--wait", s.ID, "begin")
	awaitCheck(r, s.ID, api.CheckFailed)
	r.Open(120, 30).Await("check✗")
	if kinds := inboxKinds(r); !slices.Equal(kinds, []api.ItemKind{api.CheckItem}) {
		t.Errorf("the inbox has %v", kinds)
	}
	r.Must("check", "--send", s.ID)
	r.Must("result", s.ID)
	mustSay(t, m.Asked("check failed")[0].Prompt, "it has 1")
	if got := r.Run("check", "--fix", "1", s.ID); got.Code != 1 || got.Stdout != "it has 3\n" {
		t.Errorf("got %+v", got)
	}
	if got := r.Must("check", "--fix", "5", s.ID); got != "it has 4" || r.Session(s.ID).Turn != 4 {
		t.Errorf("got %q, after %d turns", got, r.Session(s.ID).Turn)
	}
	r.Write(filepath.Join(s.Cwd, "count"), "")
	awaitCheck(r, s.ID, api.CheckStale)
}

func TestARepositorysCommandsRunOnlyOnceTrusted(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	log := filepath.Join(r.Home, "log")
	config := fmt.Sprintf("[worktree]\nsetup = 'echo up $CONSTRUCT_PORT >>%s'\nteardown = 'echo down $CONSTRUCT_PORT >>%[1]s'\n", log)
	r.Write(".construct/config.toml", config+"check = 'echo mine'\n")
	r.Git("add", ".")
	r.Git("commit", "-qm", "config")
	made := r.Run("new", "--worktree", "shell")
	mustSay(t, made.Stderr, "construct trust")
	first := r.AwaitState(strings.TrimSpace(made.Stdout), harness.Idle)
	r.Refused(3, "construct trust", "check", first.ID)
	mustSay(t, r.Run("land", first.ID).Stdout, "not landed", "construct trust")
	r.Must("daemon", "restart")
	request := r.AwaitApproval(`check = "echo mine"`)
	if fileExists(log) {
		t.Fatal("a command ran before it was trusted")
	}
	r.Must("approve", request.ID)
	awaitInFile(r, log, fmt.Sprintln("up", first.Worktree.Port))

	r.Write(filepath.Join(first.Cwd, ".construct/config.toml"), "[worktree]\nsetup = 'exit 1'\ncheck = 'echo planted'\n")
	second := r.Session(r.Shell("--worktree", "--cwd", first.Cwd))
	if out := r.Must("check", first.ID) + r.Must("check", second.ID); out != "minemine" {
		t.Errorf("the checks printed %q", out)
	}
	r.Must("send", second.ID, "echo port $CONSTRUCT_PORT")
	r.AwaitOutput(second.ID, fmt.Sprint("port ", second.Worktree.Port))
	if apart := second.Worktree.Port - first.Worktree.Port; apart > -10 && apart < 10 {
		t.Errorf("the ports are %d apart", apart)
	}
	r.Must("delete", second.ID)
	awaitInFile(r, log, fmt.Sprintln("down", second.Worktree.Port))

	r.Write(".construct/config.toml", config+"check = 'echo changed'\n")
	r.Refused(3, "construct trust", "check", first.ID)
	r.AwaitApproval("echo changed")
	mustSay(t, r.Must("trust"), `check = "echo changed"`)
	r.AwaitNoApprovals()
	mustSay(t, r.Must("check", first.ID), "changed")
	r.Must("trust", "--revoke")
	r.Refused(3, "construct trust", "check", first.ID)
	r.Write(".construct/config.toml", "[harness.claude]\ncommand = 'x'\n")
	r.Refused(1, "a repository cannot set harness", "check", first.ID)
}

func TestSetUpIsWatchedAndBaseChoosesTheTarget(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Git("branch", "release")
	r.Git("commit", "-qm", "later", "--allow-empty")
	gate := filepath.Join(r.Home, "gate")
	r.Configure(fmt.Sprintf("[worktree]\nsetup = 'echo installing $((6*7)); until [ -e %s ]; do sleep 0.05; done'\n", gate))
	r.Refused(2, `no branch, tag or commit "nowhere"`, "new", "--base", "nowhere", "shell")
	r.Open(100, 20, "new", "--base", "release", "--title", "fix", "shell").Await("installing 42")
	r.Open(100, 20, "setups").Await("installing 42")
	r.Shell() // nothing else waits for it
	r.Write(gate, "")
	rig.Await(t, "the session", func() (bool, string) { return len(r.Sessions()) == 2, "" })
	s := r.AwaitState("fix", harness.Idle)
	r.Write(filepath.Join(s.Cwd, "fix"), "f\n")
	r.Must("land", "fix")
	if log := r.Git("log", "--format=%s", "release"); log != "Add fix\nfirst" {
		t.Errorf("release has %q", log)
	}
}

func TestASandboxedSessionIsCheckedInItsSandbox(t *testing.T) {
	t.Parallel()
	needBubblewrap(t)
	r := rigInRepository(t)
	r.Configure("[worktree]\ncheck = 'sh ./test'\n")
	s, outside := r.Session(r.NewSession("--worktree", "sandbox")), filepath.Join(r.Work, "escaped")
	r.Write(filepath.Join(s.Cwd, "test"), "touch "+outside+" 2>/dev/null; echo ran\n")
	r.AwaitState(s.ID, harness.Idle)
	mustSay(t, r.Must("check", s.ID), "ran")
	if r.Must("land", s.ID); fileExists(outside) {
		t.Error("the check wrote outside the sandbox")
	}
}

func TestACheckOutlastsTheRunThatStartedIt(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	gate := filepath.Join(r.Home, "gate")
	r.Configure(fmt.Sprintf("[worktree]\ncheck = 'touch %s.waiting; until [ -e %[1]s ]; do sleep 0.05; done'\n", gate))
	r.Must("run", "--worktree", "--title", "job", "shell", "echo x >made")
	awaitFile(r, gate+".waiting")
	r.Must("restart", "job") // ending the session's processes must leave the check's alone
	r.AwaitState("job", harness.Done)
	r.Write(gate, "")
	r.AwaitSession("job", "an outcome", func(s api.Session) bool { return s.Check.Status != api.CheckRunning })
	awaitCheck(r, "job", api.CheckPassed)
}

func TestAKeptSessionGoesOnFromItsSquash(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	id := r.Shell("--worktree")
	for _, word := range []string{"one", "two"} {
		r.Must("send", "--wait", id, "echo "+word+" >main.go")
		r.Must("land", id, "--squash", "--keep")
		if got := r.Git("show", "HEAD:main.go"); got != word {
			t.Fatalf("main has %q", got)
		}
	}
	r.Write("main.go", "mine\n")
	if preview := r.Must("land", id, "--keep", "--preview"); !strings.Contains(preview, "first, in main.go") || strings.Contains(preview, "stops") {
		t.Errorf("the preview says: %s", preview)
	}
}

func TestALandingThatIsCutShortIsTornDown(t *testing.T) {
	t.Parallel()
	for name, cut := range map[string]func(*rig.Rig){"restart": func(r *rig.Rig) { r.Must("daemon", "restart") }, "crash": (*rig.Rig).CrashDaemon} {
		t.Run(name, func(t *testing.T) {
			r := rigInRepository(t)
			id := r.Shell("--worktree")
			r.Must("send", "--wait", id, "echo x >new.txt")
			r.Configure(`[worktree]
setup = 'echo up >>~/log'
teardown = 'echo down >>~/log'
check = 'test -e ~/checking || { touch ~/checking; tail -f /dev/null; }'`)
			landing := r.Start(r.Command("land", id, "--keep"))
			rig.Await(t, "the check", func() (bool, string) { return fileExists(filepath.Join(r.Home, "checking")), "" })
			cut(r)
			res := landing()
			if log, _ := os.ReadFile(filepath.Join(r.Home, "log")); res.Code != 0 || string(log) != "up\ndown\nup\ndown\n" {
				t.Errorf("%+v, after %q", res, log)
			}
		})
	}
}

func TestNothingLandsWhileAnotherAgentWorksThere(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	gate := model.NewGate()
	m.On("help out", model.Say("Done.").After(gate))
	owner := r.Session(r.Shell("--worktree"))
	r.Write(filepath.Join(owner.Cwd, "half"), "x\n")
	helper := r.NewSession("--cwd", owner.Cwd, "--prompt", "help out", "smith")
	r.AwaitState(helper, harness.Working)
	r.Refused(1, "is still working in that worktree", "merge", owner.ID)
	mustSay(t, r.Run("land", owner.ID).Stdout, "is still working in that worktree")
	gate.Release()
	r.Must("result", helper)
	r.Must("stop", helper)
	r.Must("land", owner.ID)
	r.Write("main.go", "the user's own edit\n")
	if diff := rig.JSON[api.Diff](r, "diff", "--json", owner.ID); len(diff.Files) > 0 {
		t.Errorf("a session that has landed has the changes %+v", diff.Files)
	}
	mustSay(t, r.Must("land", owner.ID), "nothing to do")
}

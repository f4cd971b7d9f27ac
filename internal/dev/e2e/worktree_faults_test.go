package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func awaitFile(r *rig.Rig, path string) {
	r.T.Helper()
	rig.Await(r.T, path, func() (bool, string) { return fileExists(path), "" })
}

// hangingHook installs a hook that says it has started and then hangs, until the test removes the returned file.
func hangingHook(r *rig.Rig, name, condition string) (started string) {
	started = filepath.Join(r.Home, name+"-started")
	r.Write(".git/hooks/"+name, "#!/bin/sh\n"+condition+" || exit 0\ntouch "+started+"\nexec sleep 600\n")
	return started
}

// follow runs the command that a message gives between backquotes.
func follow(r *rig.Rig, advice string) rig.Result {
	r.T.Helper()
	found := regexp.MustCompile("`([^`]+)`").FindStringSubmatch(advice)
	if found == nil {
		r.T.Fatalf("there is no command in %q", advice)
	}
	return r.Start(r.Program("sh", "-c", found[1]))()
}

func TestAHangingHookDelaysNoOtherRepositoryAndEndsAtItsDeadline(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Git("clone", "-q", ".", "../other")
	stuck := r.Shell("--worktree")
	r.Write(filepath.Join(r.Session(stuck).Cwd, "new"), "work")
	started := hangingHook(r, "commit-msg", "true")
	merging := r.Command("merge", "--squash", stuck)
	merged := r.Start(merging)
	awaitFile(r, started)

	free := r.Shell("--worktree", "--cwd", filepath.Join(r.Home, "other"))
	r.Write(filepath.Join(r.Session(free).Cwd, "new"), "work")
	r.Must("merge", free)
	r.Shell("--worktree") // nor a new worktree in the same one
	r.Refused(1, "merge of session "+stuck+` ("shell" in work) is under way`, "delete", "--force", stuck)
	_ = merging.Process.Kill()
	merged()

	r.Configure("[worktree]\ntimeout = '3s'\n")
	rig.Await(t, "the deadline", func() (bool, string) {
		res := r.Run("merge", "--squash", stuck)
		return res.Code != 0 && strings.Contains(res.Stderr, "commit-msg hook did not finish within 3s"), res.Stderr
	})
	r.Configure("")
	r.Must("merge", "--no-verify", stuck)
}

func TestAKillInASlowHookLeavesNothingHalfDone(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	started := hangingHook(r, "post-checkout", "true")
	creating := r.Start(r.Command("new", "--no-tui", "--worktree=job", "shell"))
	awaitFile(r, started)
	r.CrashDaemon()
	creating()
	_ = os.Remove(filepath.Join(r.Work, ".git/hooks/post-checkout"))
	id := r.Shell("--worktree=job")

	r.Write(filepath.Join(r.Session(id).Cwd, "dir", "new"), "work")
	r.Write(filepath.Join(r.Session(id).Cwd, "main.go"), "changed")
	started = hangingHook(r, "reference-transaction", `[ "$1" = prepared ] && grep -q refs/heads/main`)
	merging := r.Start(r.Command("merge", id))
	awaitFile(r, started)
	_ = os.Remove(filepath.Join(r.Work, ".git/hooks/reference-transaction"))
	r.CrashDaemon()
	merging()
	awaitProblem(r, "has been undone")
	if status := r.Git("status", "--porcelain"); status != "" || fileExists(filepath.Join(r.Work, "dir")) {
		t.Errorf("the checkout has\n%s", status)
	}
	r.Must("merge", id)
	mustSay(t, r.Git("show", "main:dir/new"), "work")
}

func TestAForcedDeleteSaysHowToGetTheWorkBack(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	id := r.Shell("--worktree")
	r.Must("send", "--wait", id, "echo one >a; git add a; git commit -qm one; echo two >b; echo secret >.env")
	r.Refused(1, "ignored files that the session made (.env)", "delete", id)
	if res := follow(r, r.Run("delete", "--force", id).Stderr); res.Code != 0 {
		t.Fatalf("%+v", res)
	}
	if got := r.Git("show", "recovered:a", "recovered:b", "recovered:.env"); got != "one\ntwo\nsecret" {
		t.Errorf("recovered %q", got)
	}
}

func TestTheAdviceOnAConflictLeadsToAMerge(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	id := r.Shell("--worktree")
	tree := r.Session(id).Cwd
	r.Write(filepath.Join(tree, "main.go"), "theirs\n")
	r.Write("main.go", "ours\n")
	r.Write("only-main", "x\n")
	r.Git("add", ".")
	r.Git("commit", "-qm", "ours")
	mustSay(t, follow(r, r.Run("merge", id).Stderr).Stdout, "CONFLICT")
	r.Refused(1, "unresolved conflicts in main.go", "merge", id)
	r.Write(filepath.Join(tree, "main.go"), "both\n")
	r.Git("-C", tree, "add", "main.go")
	diff := rig.JSON[api.Diff](r, "diff", "--json", id)
	if len(diff.Files) != 1 || len(diff.Files[0].Hunks) != 1 || strings.Join(diff.Files[0].Hunks[0].Lines, " ") != "-ours +both" {
		t.Errorf("during the merge, the diff is %+v", diff)
	}
	r.Must("merge", id)
	if got := r.Git("show", "main:main.go"); got != "both" || r.Session(id).Worktree != nil {
		t.Errorf("main has %q", got)
	}
}

func TestARenamedRepositoryLosesNoWork(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	id := r.Shell("--worktree")
	r.Write(filepath.Join(r.Session(id).Cwd, "new"), "work")
	if err := os.Rename(r.Work, r.Work+"2"); err != nil {
		t.Fatal(err)
	}
	r.Work += "2"
	r.Refused(1, "cannot tell", "delete", id)
	r.Refused(1, "git worktree repair", "merge", id)
	follow(r, r.Run("diff", id).Stderr)
	r.Must("merge", id)
	if s := r.Session(id); r.Git("show", "main:new") != "work" || s.Cwd != r.Work {
		t.Errorf("the session is %+v", s)
	}
}

func TestAChildOfAMergedWorktreeMergesWhereItsParentDid(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	parent := r.Shell("--worktree")
	r.Must("send", "--wait", parent, "echo p >p; git add p; git commit -qm p")
	child := r.Shell("--worktree", "--cwd", r.Session(parent).Cwd)
	r.Write(filepath.Join(r.Session(child).Cwd, "c"), "c")
	r.Must("merge", "--squash", parent)
	if diff := rig.JSON[api.Diff](r, "diff", "--json", child); len(diff.Files) != 1 {
		t.Errorf("the child's diff is %+v", diff)
	}
	mustSay(t, r.Must("merge", child), "into main")
	mustSay(t, r.Git("ls-files"), "c\n", "\np")
}

func TestASessionThatHadAWorktreeAlwaysHasOne(t *testing.T) {
	t.Parallel()
	r, m := rigInRepository(t), model.Start(t)
	r.Setenv("ANTHROPIC_BASE_URL", m.URL)
	r.Setenv("ANTHROPIC_API_KEY", smithKey)
	r.Setenv("CONSTRUCT_SMITH_AUTOMODE", "1")
	m.On("first", model.Shell("echo 1 >first"), model.Fail(400, "broken"))
	m.On("second", model.Shell("cat first >second"), model.Say("done"))
	id := r.NewSession("--worktree", "smith")
	r.Refused(1, "broken", "send", "--wait", id, "first")
	if res := r.Run("merge", id); res.Code != 0 || !strings.Contains(res.Stderr, "warning: its last turn failed") {
		t.Errorf("%+v", res)
	}
	r.Must("send", "--wait", id, "second")
	s, fork := r.Session(id), r.AwaitState(r.Must("fork", id), harness.Idle)
	if s.Worktree == nil || fork.Worktree == nil || fork.Cwd == s.Cwd || fork.Worktree.Target != "main" {
		t.Fatalf("the session has %+v, and its fork %+v", s.Worktree, fork.Worktree)
	}
	for dir, want := range map[string]bool{s.Cwd: true, fork.Cwd: true, r.Work: false} {
		if fileExists(filepath.Join(dir, "second")) != want {
			t.Errorf("%s has the second turn's file: %v", dir, !want)
		}
	}
}

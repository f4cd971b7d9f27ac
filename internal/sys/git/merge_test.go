package git

import (
	"os"
	"testing"
)

func TestMergeLandsAllWorkAndLeavesARemovableWorktree(t *testing.T) {
	t.Parallel()
	const later = "echo t >theirs; git add .; git commit -qm later"
	for _, c := range []struct {
		name, inRepo string
		squash       bool
		log          string
	}{
		{"fast-forward", "echo u >untracked", false, "the task\nten\nfirst"},
		{"merge", later, false, "Merge branch 'construct/s1'\nlater\nfirst"},
		{"squash", later, true, "the task\nlater\nfirst"},
		{"the user has switched branches", "git switch -qc other; echo dirty >a", false, "the task\nten\nfirst"},
	} {
		t.Run(c.name, func(t *testing.T) {
			repo := newRepo(t)
			w := newWorktree(t, repo)
			sh(t, repo, c.inRepo)
			sh(t, w.Path, "echo 10 >>a; git commit -qam ten; seq 9 >a; echo eleven >>a; echo n >new; rm src/b")
			for range 2 { // the second has nothing to do
				if _, err := Merge(t.Context(), w, MergeOptions{Squash: c.squash, Title: "the task"}); err != nil {
					t.Fatal(err)
				}
			}
			wantOutput(t, repo, "git log --first-parent --format=%s main", c.log)
			wantOutput(t, repo, "git show main:a | tail -1; git show main:new; git ls-tree main src", "eleven\nn")
			if Locate(repo).Branch() == "main" {
				wantOutput(t, repo, "cat new; git status --porcelain -uno", "n")
			}
			if err := remove(t.Context(), w, false); err != nil {
				t.Fatal(err)
			}
			wantOutput(t, repo, "git branch --list 'construct/*'; git worktree list | grep -c .", "1")
		})
	}
}

func TestAWorktreeThatIsKeptCanBeMergedAgain(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	w := newWorktree(t, repo)
	for _, text := range []string{"one", "two"} {
		sh(t, w.Path, "echo "+text+" >new")
		if _, err := Merge(t.Context(), w, MergeOptions{Title: text}); err != nil {
			t.Fatal(err)
		}
		wantOutput(t, w.Path, "git status --porcelain; git show main:new", text)
	}
}

func TestARefusedMergeChangesNothingAndNamesTheFiles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, inRepo, inWorktree, want string }{
		{"conflict", "echo theirs >src/b; git commit -qam later", "echo mine >src/b", "conflicts with main in src/b"},
		{"dirty target", "echo x >>src/b", "echo n >new", "uncommitted changes in src/b"},
		{"staged in the target", "echo x >staged; git add staged", "echo n >new", "uncommitted changes in staged"},
		{"untracked file in the way", "echo theirs >precious", "echo mine >precious", "precious"},
		{"ignored file in the way", "echo theirs >.env", "echo mine >.env; git add -f .env", ".env"},
		{"unresolved conflict", "echo theirs >a; git commit -qam later", "echo mine >a; git commit -qam mine; git merge main || true", "unresolved conflicts in a;"},
		{"markers left in", "echo theirs >a; git commit -qam later", "echo mine >a; git commit -qam mine; git merge main || git add -A", "markers of a conflict are still in a;"},
		{"nested repository", "", "git init -q lib; echo x >lib/x", "nested repository, lib/"},
		{"pre-commit hook", hook("pre-commit", "! git diff --cached | grep secret"), "echo secret >new", "--no-verify: +secret"},
		{"commit-msg hook", hook("commit-msg", "echo no ticket; false"), "echo n >new", "--message, or use --no-verify: no ticket"},
		{"conflict before a hook that formats", "echo theirs >a; git commit -qam later; " + hook("pre-commit", "echo formatted >a"), "echo mine >a", "conflicts with main in a"},
		{"target gone", "git branch -m other", "echo n >new", "--into"},
	} {
		t.Run(c.name, func(t *testing.T) {
			repo := newRepo(t)
			w := newWorktree(t, repo)
			sh(t, repo, c.inRepo)
			sh(t, w.Path, c.inWorktree)
			state := func() string {
				return everything(t, w.Path) + sh(t, repo, "git for-each-ref; git ls-files -s; git status -s; cat a src/b; cat precious .env || true") + sh(t, w.Path, "git status -s")
			}
			before := state()
			for _, squash := range []bool{false, true} {
				_, err := Merge(t.Context(), w, MergeOptions{Squash: squash, Title: "t"})
				wantError(t, err, c.want)
			}
			if state() != before {
				t.Error("something changed")
			}
		})
	}
}

// hook returns a command that installs a hook.
func hook(name, script string) string {
	return "mkdir -p .git/hooks; printf '#!/bin/sh\\n%s\\n' '" + script + "' >.git/hooks/" + name + "; chmod +x .git/hooks/" + name + "\n"
}

func TestHooksShapeTheCommitUnlessSkipped(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		o    MergeOptions
		want string
	}{
		{MergeOptions{Title: "fix: title"}, "formatted\nfix: title\nChecked"},
		{MergeOptions{Title: "title", Message: "fix: it"}, "formatted\nfix: it\nChecked"},
		{MergeOptions{Title: "title", Message: "fix: it", Squash: true}, "formatted\nfix: it\nChecked"},
		{MergeOptions{Title: "title", NoVerify: true}, "raw\ntitle"},
	} {
		repo := newRepo(t)
		w := newWorktree(t, repo)
		sh(t, repo, hook("pre-commit", "echo formatted >new; git add new")+hook("commit-msg", `grep -q ^fix: "$1" && echo Checked >>"$1"`))
		sh(t, w.Path, "echo raw >new")
		if _, err := Merge(t.Context(), w, c.o); err != nil {
			t.Fatal(err)
		}
		wantOutput(t, repo, "cat new; git log -1 --format=%B", c.want)
		if err := remove(t.Context(), w, false); err != nil {
			t.Error(err)
		}
	}
}

func TestAnOldGitIsNamed(t *testing.T) {
	repo, bin := newRepo(t), t.TempDir()
	w := newWorktree(t, repo)
	sh(t, bin, `printf '#!/bin/sh\ncase "$*" in *" version") echo git version 2.34.1;; *) exec %s "$@";; esac' "$(command -v git)" >git; chmod +x git`)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	_, err := Merge(t.Context(), w, MergeOptions{})
	wantError(t, err, "2.38 or later", "2.34.1", "git merge construct/s1")
}

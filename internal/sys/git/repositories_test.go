package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"construct/internal/api"
)

func mergeAndRemove(t *testing.T, w api.Worktree) {
	t.Helper()
	if _, err := Merge(t.Context(), w, MergeOptions{Title: "work"}); err != nil {
		t.Fatal(err)
	}
	if err := remove(t.Context(), w, false); err != nil {
		t.Fatal(err)
	}
}

func TestRepositoriesAsPeopleKeepThem(t *testing.T) {
	t.Parallel()
	const user = "; git -C ../here config user.name T; git -C ../here config user.email t@example.com"
	for _, c := range []struct{ name, prepare, work, lands string }{
		{"bare", "git clone -q --bare . ../here" + user, "echo x >new", "new"},
		{"bare, behind a .git file", "git clone -q --bare . ../here/.bare; echo 'gitdir: ./.bare' >../here/.git" + user, "echo x >new", "new"},
		{"with its git folder elsewhere", "git clone -q --separate-git-dir ../store . ../here" + user, "echo x >new", "new"},
		{"sparse", "git clone -q . ../here; git -C ../here sparse-checkout set other" + user, "mkdir out; echo x >out/new", "out/new"},
		{"with a link to an ignored folder", "git clone -q . ../here; mkdir ../here/build" + user, "ln -s /usr build; ln -s src link", "link"},
		{"under git-crypt", `git clone -q . ../here` + user + `; cd ../here; git-crypt init; echo 'secret filter=git-crypt' >.gitattributes
			echo plain >secret; git add .; git commit -qm secret`, "grep -q plain secret; echo more >>secret", "secret"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("git-crypt"); err != nil && strings.Contains(c.prepare, "git-crypt") && os.Getenv("CONSTRUCT_TEST_STRICT") != "1" {
				t.Skip(err)
			}
			origin := newRepo(t)
			sh(t, origin, c.prepare)
			repo := filepath.Join(origin, "../here")
			w := newWorktree(t, repo)
			sh(t, w.Path, c.work)
			if d, err := Diff(t.Context(), w.Path, &w, DiffOptions{}); err != nil || len(d.Files) != 1 || d.Files[0].Path != c.lands {
				t.Errorf("the diff is %+v, %v", d, err)
			}
			mergeAndRemove(t, w)
			wantOutput(t, repo, "git diff --name-only main~ main; git branch --list 'construct/*'", c.lands)
		})
	}
}

func TestLikeWorkIsNotLandedWork(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	sh(t, repo, `printf 'if a:\n    b()\n' >p.py; git add .; git commit -qm p`)
	first, second := newWorktree(t, repo), newWorktree(t, repo)
	sh(t, first.Path, "echo '    c()' >>p.py")
	sh(t, second.Path, "echo 'c()' >>p.py")
	mergeAndRemove(t, first)
	for _, squash := range []bool{false, true} {
		_, err := Merge(t.Context(), second, MergeOptions{Squash: squash})
		wantError(t, err, "conflicts", "p.py")
	}
	wantError(t, remove(t.Context(), second, false), "would lose", "p.py")
}

func TestAWorktreeOnAnotherBranchIsMergedOnlyWithItsOwnCommits(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	w := newWorktree(t, repo)
	sh(t, w.Path, "touch x; git add x; git commit -qm 'add x'; git switch -qc other main; touch y")
	_, err := Merge(t.Context(), w, MergeOptions{Title: "work"})
	wantError(t, err, "is on other", "add x", "git merge construct/s1")
	sh(t, w.Path, "git merge -q construct/s1")
	if said, err := Merge(t.Context(), w, MergeOptions{Title: "work"}); err != nil || !strings.HasPrefix(said.Text, "merged other into main") {
		t.Errorf("got %q, %v", said, err)
	}
	wantOutput(t, repo, "git ls-files x y", "x\ny")
}

func TestAMergeThatAHookStopsAtTheLastStepIsUndone(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	w := newWorktree(t, repo)
	sh(t, w.Path, "echo 10 >>a; rm -r src; echo file >src; mkdir new; echo n >new/n")
	sh(t, repo, `printf '#!/bin/sh\n! grep -q refs/heads/main' >.git/hooks/reference-transaction; chmod +x .git/hooks/*; touch mine`)
	_, err := Merge(t.Context(), w, MergeOptions{Title: "work"})
	wantError(t, err, "nothing was changed")
	wantOutput(t, repo, "git status --porcelain; ls; cat src/b", "?? mine\na\nmine\nsrc\nb")
}

func TestRemovingSavesEverythingFor14Days(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	w := newWorktree(t, repo)
	sh(t, w.Path, `echo c >committed; git add .; git commit -qm c; git switch -q --detach main
		echo staged >src/b; git add src/b; echo later >src/b; git update-index --assume-unchanged a; echo hidden >a
		echo notes >.env; mkdir build; echo built >build/o
		git init -q nested; cd nested; echo inner >f; git add f; git -c user.name=T -c user.email=t@example.com commit -qm inner`)
	note, err := Remove(t.Context(), w, RemoveOptions{Force: true})
	if err != nil {
		t.Fatal(err)
	}
	sh(t, "/", strings.Split(note, "`")[1])
	wantOutput(t, repo, `git gc -q --prune=now; git show recovered:a recovered:src/b recovered:.env recovered:nested/f recovered^2:committed recovered^3:src/b
		git ls-tree recovered build; git log --glob='refs/construct/saved/*nested*' --format=%s`, "hidden\nlater\nnotes\ninner\nc\nstaged\ninner")
	for _, c := range []struct {
		age  time.Duration
		left bool
	}{{KeepSaved - time.Hour, true}, {KeepSaved + time.Hour, false}} {
		left, err := ExpireSaved(t.Context(), filepath.Join(repo, ".git"), time.Now().Add(c.age))
		if refs := sh(t, repo, "git for-each-ref refs/construct"); err != nil || left != c.left || (refs != "") != c.left {
			t.Errorf("after %v: %q, %v, %v", c.age, refs, left, err)
		}
	}
}

func TestFilesOfTheSetUpAreNotTheSessionsWork(t *testing.T) {
	t.Parallel()
	w, _, err := Create(t.Context(), Request{Cwd: newRepo(t), Dir: filepath.Join(t.TempDir(), "w"), Name: "हिन्दी", SetUp: shell("echo x >.env")})
	if err != nil || w.Branch != "construct/हिन्दी" {
		t.Fatalf("got %+v, %v", w, err)
	}
	if note, err := Remove(t.Context(), w, RemoveOptions{}); note != "" || err != nil {
		t.Errorf("got %q, %v", note, err)
	}
}

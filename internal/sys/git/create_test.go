package git

import (
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestCreateCopiesWhatIsListedAndIgnoredThenSetsUp(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	sh(t, repo, `mkdir build; echo secret >.env; chmod 600 .env; echo x >.env.prod; echo o >build/é; ln -s é build/link; echo n >notes
		printf '\357\273\277.env*\r\n# comment\r\n!.env.prod\r\nnotes\r\nbuild/' >.worktreeinclude`)
	w, cwd, err := Create(t.Context(), Request{
		Cwd: filepath.Join(repo, "src"), Dir: filepath.Join(t.TempDir(), "w"), Name: "s1", SetUp: shell(`cat .env "$CONSTRUCT_WORKTREE_SOURCE/notes" >made`),
	})
	if err != nil {
		t.Fatal(err)
	}
	if w.Branch != "construct/s1" || w.Target != "main" || w.Repo != repo || cwd != filepath.Join(w.Path, "src") {
		t.Errorf("got %+v in %s", w, cwd)
	}
	wantOutput(t, w.Path, `ls -A; cat made; readlink build/link; cat build/link; ls -l .env | cut -c1-10`,
		".env\n.git\n.gitignore\na\nbuild\nmade\nsrc\nsecret\nn\né\no\n-rw-------")
	here, there := Locate(cwd), Locate(repo)
	if here.Branch() != "construct/s1" || there.Branch() != "main" || here.ProjectID() != there.ProjectID() || here.Root != w.Path {
		t.Errorf("the worktree is %+v and its repository %+v", here, there)
	}
}

func TestAFailedCreateLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		prepare string
		r       Request
		want    string
	}{
		{r: Request{SetUp: shell("touch junk; echo no npm >&2; exit 3")}, want: "no npm"},
		{r: Request{Branch: "main"}, want: "already checked out"},
		{r: Request{Branch: "--detach"}, want: "cannot name a branch"},
		{r: Request{Branch: "a..b"}, want: "cannot name a branch"},
		{prepare: "mkdir -p .git/hooks; printf '#!/bin/sh\\necho hook says no; exit 1' >.git/hooks/post-checkout; chmod +x .git/hooks/*", want: "hook says no"},
		{prepare: "rm -rf .git", want: "not a git repository"},
		{prepare: "rm -rf .git; git init -q", want: "no commit yet"},
	} {
		c.r.Cwd, c.r.Dir, c.r.Name = newRepo(t), filepath.Join(t.TempDir(), "w"), "s1"
		sh(t, c.r.Cwd, c.prepare)
		const state = "git for-each-ref 2>&1 || true; git worktree list 2>&1 || true"
		before := sh(t, c.r.Cwd, state)
		_, _, err := Create(t.Context(), c.r)
		wantError(t, err, c.want)
		wantOutput(t, c.r.Cwd, state, before)
		wantOutput(t, filepath.Dir(c.r.Dir), "ls", "")
	}
}

func TestManyOfOneNameAreCreatedAtOnce(t *testing.T) {
	t.Parallel()
	repo, dir := newRepo(t), t.TempDir()
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			_, _, err := Create(t.Context(), Request{Cwd: repo, Dir: filepath.Join(dir, strconv.Itoa(i)), Name: "Fix: the ../parser"})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, repo, "git worktree list | grep -c construct/fix-the-parser", "8")
}

func TestTheUsersOwnBranchOutlivesItsWorktree(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	sh(t, repo, "git branch mine")
	w, _, err := Create(t.Context(), Request{Cwd: repo, Dir: filepath.Join(t.TempDir(), "w"), Branch: "mine"})
	if err != nil {
		t.Fatal(err)
	}
	sh(t, w.Path, "echo x >>a; git commit -qam work")
	if err := remove(t.Context(), w, false); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, repo, "git log -1 --format=%s mine; git worktree list | grep -c .", "work\n1")
}

func TestABranchThatWasOnlyFetchedIsCheckedOut(t *testing.T) {
	t.Parallel()
	origin := newRepo(t)
	sh(t, origin, "git switch -qc fix/it; echo theirs >c; git add c; git commit -qm theirs; git switch -q main; git clone -q . ../clone")
	w, _, err := Create(t.Context(), Request{Cwd: filepath.Join(origin, "../clone"), Dir: filepath.Join(t.TempDir(), "w"), Branch: "fix/it"})
	if err != nil {
		t.Fatal(err)
	}
	wantOutput(t, w.Path, "cat c; git rev-parse --abbrev-ref HEAD @{upstream}", "theirs\nfix/it\norigin/fix/it")
	if err := remove(t.Context(), w, false); err != nil {
		t.Error(err)
	}
}

func TestAnIncludeFileInAnotherEncodingIsRefused(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	sh(t, repo, `printf '.env\nbuild/caf\351' >.worktreeinclude`)
	_, _, err := Create(t.Context(), Request{Cwd: repo, Dir: filepath.Join(t.TempDir(), "w")})
	wantError(t, err, "line 2 of .worktreeinclude is not UTF-8")
}

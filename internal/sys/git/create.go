package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"construct/internal/api"
)

// Request describes a new worktree.
type Request struct {
	Cwd    string   // a folder in the checkout to branch from
	Dir    string   // the worktree's own folder, which must not exist yet
	Branch string   // made if there is none of that name; if empty, a new one called after Name
	Name   string   // any words
	Setup  string   // a shell command to run in the new worktree
	Env    []string // for git and for Setup
}

// Empty files in a worktree's git folder, which go when it goes, say what is construct's to remove.
const (
	ownWorktree = "construct-worktree"
	ownBranch   = "construct-branch"
)

// Create makes a worktree at the checkout's HEAD and returns it, with the folder in it that stands for r.Cwd.
// If it fails it leaves nothing behind.
func Create(ctx context.Context, r Request) (w api.Worktree, cwd string, err error) {
	source, head, err := open(ctx, r.Cwd, r.Env)
	if err != nil {
		return w, "", err
	}
	g := in(source.Root, r.Env)
	w = api.Worktree{Path: Resolve(r.Dir), Branch: r.Branch, Repo: source.Root, Base: head}
	if ref, err := g.run(ctx, "symbolic-ref", "--quiet", "HEAD"); err == nil {
		w.Target = strings.TrimPrefix(ref, branchRef(""))
	}
	if name, _ := g.run(ctx, "check-ref-format", "--branch", w.Branch); name != w.Branch && w.Branch != "" {
		return api.Worktree{}, "", api.Errorf(api.Invalid, "%q cannot name a branch; use letters, digits, - and /", w.Branch)
	}
	// Once begun it is finished and then undone: git stopped half way would leave the branch.
	if err := add(context.WithoutCancel(ctx), g, &w, r.Name); err != nil {
		return api.Worktree{}, "", err
	}
	if err = copyIncluded(ctx, g, w.Path); err == nil {
		err = setUp(ctx, r, w)
	}
	if err != nil {
		return api.Worktree{}, "", errors.Join(err, Remove(context.WithoutCancel(ctx), w, true))
	}
	cwd = filepath.Join(w.Path, strings.TrimPrefix(Resolve(r.Cwd), source.Root))
	return w, cwd, os.MkdirAll(cwd, 0o777) // it may hold no tracked file
}

func add(ctx context.Context, g git, w *api.Worktree, name string) error {
	changing.Lock()
	defer changing.Unlock()
	if _, err := os.Lstat(w.Path); err == nil {
		return api.Errorf(api.Failure, "%s is in the way of the new worktree; move it", w.Path)
	}
	if err := os.MkdirAll(filepath.Dir(w.Path), 0o700); err != nil {
		return err
	}
	start := w.Base
	if w.Branch == "" {
		w.Branch = unusedBranch(ctx, g, name)
	} else if remote, _ := g.run(ctx, "for-each-ref", "--format=%(refname)", "refs/remotes/*/"+w.Branch); len(strings.Fields(remote)) == 1 {
		start = remote // as `git switch` does, for a branch that has only been fetched
	}
	args, marks := []string{"worktree", "add", "--quiet", w.Path, w.Branch}, []string{ownWorktree}
	fresh := g.id(ctx, branchRef(w.Branch)) == ""
	if fresh {
		args, marks = []string{"worktree", "add", "--quiet", "-b", w.Branch, w.Path, start}, append(marks, ownBranch)
	} else if place, _ := checkedOutAt(ctx, g, w.Branch); place != "" {
		return api.Errorf(api.Failure, "the branch %s is already checked out in %s; name another", w.Branch, place)
	}
	_, err := g.run(ctx, args...)
	for _, mark := range marks {
		if err == nil {
			err = os.WriteFile(filepath.Join(Locate(w.Path).GitDir, mark), nil, 0o600)
		}
	}
	if err != nil { // a failing post-checkout hook leaves both; these fail only if there is nothing to undo
		_, _ = g.run(ctx, "worktree", "remove", "--force", w.Path)
		if fresh {
			_, _ = g.run(ctx, "update-ref", "-d", branchRef(w.Branch), start)
		}
	}
	return err
}

func unusedBranch(ctx context.Context, g git, name string) string {
	stem := api.BranchPrefix + cmp.Or(slug(strings.ToLower(name)), "session")
	if g.id(ctx, branchRef(strings.TrimSuffix(api.BranchPrefix, "/"))) != "" { // a branch cannot also be a folder of branches
		stem = strings.Replace(stem, "/", "-", 1)
	}
	branch := stem
	for n := 2; g.id(ctx, branchRef(branch)) != ""; n++ {
		branch = fmt.Sprintf("%s-%d", stem, n)
	}
	return branch
}

// checkedOutAt returns the folder of the worktree that has a branch checked out, if one has.
func checkedOutAt(ctx context.Context, g git, branch string) (string, error) {
	return g.run(ctx, "for-each-ref", "--count=1", "--format=%(worktreepath)", branchRef(branch))
}

func setUp(ctx context.Context, r Request, w api.Worktree) error {
	if r.Setup == "" {
		return ctx.Err()
	}
	cmd := command(ctx, append(withoutRepository(r.Env), "PWD="+w.Path, "CONSTRUCT_WORKTREE_SOURCE="+w.Repo), "/bin/sh", "-c", r.Setup)
	cmd.Dir = w.Path
	if said, err := overhear(cmd); err != nil {
		return fmt.Errorf("the worktree's set-up command failed (%w); mend it in config.toml: %s", err, said)
	}
	return nil
}

package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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
	Env    []string // for git and its hooks
	// Base, if set, is where the branch starts. If it names a branch, that is also the target.
	Base string
	// Detached checks Base out without a branch.
	Detached bool
	// SetUp, if set, is called once the files are there.
	SetUp func(ctx context.Context, w api.Worktree) error
	// Like, if set, gives the new worktree its target. Without CopyChanges it also starts at that target.
	Like *api.Worktree
	// CopyChanges brings the checkout's uncommitted work along.
	CopyChanges bool
	// Record, if set, is given what Discard would need, before the repository is changed.
	Record func(Footprint) error
}

// Footprint is all that a worktree adds to the disk and to its repository.
type Footprint struct {
	Path   string `json:"path"`
	Common string `json:"common"`
	Branch string `json:"branch,omitempty"` // only if construct made it
}

// Files in a worktree's git folder, which go when it goes. The first two are empty, and say what is construct's to
// remove. The last lists the ignored files that were there before the session started.
const (
	ownWorktree   = "construct-worktree"
	ownBranch     = "construct-branch"
	preparedFiles = "construct-prepared"
)

// Create makes a worktree at the checkout's HEAD and returns it, with the folder in it that stands for r.Cwd.
// If it fails it leaves nothing behind.
func Create(ctx context.Context, r Request) (w api.Worktree, cwd string, err error) {
	start := r.Cwd
	for r.Like != nil && !exists(start) && strings.HasPrefix(start, r.Like.Repo+"/") {
		start = filepath.Dir(start) // only the earlier worktree had that folder
	}
	source, head, err := open(ctx, start, r.Env)
	if err != nil {
		return w, "", err
	}
	g := in(source.Root, r.Env)
	w = api.Worktree{Path: Resolve(r.Dir), Branch: r.Branch, Repo: source.Root, Base: head, Target: g.branch(ctx)}
	switch {
	case r.Base != "":
		head = g.id(ctx, r.Base+"^{commit}")
		if head == "" {
			return api.Worktree{}, "", api.Errorf(api.Invalid, "%s has no branch, tag or commit %q", source.Root, r.Base)
		}
		w.Base, w.Target = head, cmp.Or(branchNamed(ctx, g, r.Base), w.Target)
	case r.Like == nil:
	case r.CopyChanges:
		w.Repo, w.Target, w.Base = r.Like.Repo, r.Like.Target, r.Like.Base
	case g.id(ctx, branchRef(r.Like.Target)) != "":
		head = g.id(ctx, branchRef(r.Like.Target))
		w.Target, w.Base = r.Like.Target, head
	}
	if w.Branch != "" {
		if name, _ := g.run(ctx, "check-ref-format", "--branch", w.Branch); name != w.Branch {
			return api.Worktree{}, "", api.Errorf(api.Invalid, "%q cannot name a branch; use letters, digits, - and /", w.Branch)
		}
	}
	footprint, err := add(ctx, source, &w, head, r)
	if err == nil {
		err = fill(ctx, source, w, r)
	}
	cwd = filepath.Join(w.Path, strings.TrimPrefix(Resolve(r.Cwd), source.Root))
	if err == nil {
		err = os.MkdirAll(cwd, 0o777) // it may hold no tracked file
	}
	if err != nil && footprint.Path != "" {
		err = errors.Join(err, Discard(context.WithoutCancel(ctx), footprint))
	}
	if err != nil {
		return api.Worktree{}, "", err
	}
	return w, cwd, nil
}

// Target returns the local branch that work in a folder lands in: the one named, or else the one that is checked out.
func Target(ctx context.Context, dir, branch string, env []string) (string, error) {
	source, _, err := open(ctx, dir, env)
	if err != nil {
		return "", err
	}
	g := in(source.Root, env)
	switch branch = cmp.Or(branch, g.branch(ctx)); {
	case branch == "":
		return "", api.Errorf(api.Failure, "no branch is checked out in %s; name one with --base", source.Root)
	case g.id(ctx, branchRef(branch)) == "":
		return "", api.Errorf(api.Invalid, "%s has no local branch %q to start from and land in", source.Root, branch)
	}
	return branch, nil
}

// branchNamed returns the local branch that a revision names or, for a remote's branch, the local name that goes with it.
func branchNamed(ctx context.Context, g git, revision string) string {
	ref, _ := g.run(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision)
	if remote, ok := strings.CutPrefix(ref, "refs/remotes/"); ok {
		_, branch, _ := strings.Cut(remote, "/")
		return branch
	}
	if branch, ok := strings.CutPrefix(ref, branchRef("")); ok {
		return branch
	}
	return ""
}

// add registers an empty worktree. That is quick, so other worktrees of the repository hardly wait for it.
func add(ctx context.Context, source Checkout, w *api.Worktree, start string, r Request) (f Footprint, err error) {
	unlock, err := lock(ctx, source.Common, worktreeList)
	if err != nil {
		return f, err
	}
	defer unlock()
	if _, err := os.Lstat(w.Path); err == nil {
		return f, api.Errorf(api.Failure, "%s is in the way of the new worktree; move it", w.Path)
	}
	if err := os.MkdirAll(filepath.Dir(w.Path), 0o700); err != nil {
		return f, err
	}
	g := in(source.Root, r.Env)
	if w.Branch == "" {
		w.Branch = unusedBranch(ctx, g, r.Name)
	} else if remote, _ := g.run(ctx, "for-each-ref", "--format=%(refname)", "refs/remotes/*/"+w.Branch); len(strings.Fields(remote)) == 1 {
		start = remote // as `git switch` does, for a branch that has only been fetched
	}
	f = Footprint{Path: w.Path, Common: source.Common}
	args, marks := []string{w.Path, w.Branch}, []string{ownWorktree}
	switch _, err := g.run(ctx, "show-ref", "--verify", "--quiet", branchRef(w.Branch)); {
	case r.Detached:
		args = []string{"--detach", w.Path, start}
	case exitedWith(err, 1):
		f.Branch, args, marks = w.Branch, []string{"-b", w.Branch, w.Path, start}, append(marks, ownBranch)
	case err != nil:
		return Footprint{}, err
	default:
		if place, _ := checkedOutAt(ctx, g, w.Branch); place != "" {
			return Footprint{}, api.Errorf(api.Failure, "the branch %s is already checked out in %s; name another", w.Branch, place)
		}
	}
	if r.Record != nil {
		if err := r.Record(f); err != nil {
			return Footprint{}, err
		}
	}
	if _, err := g.run(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout"}, args...)...); err != nil {
		return f, err
	}
	c, err := ask(ctx, w.Path, r.Env)
	for _, mark := range marks {
		if err == nil {
			err = os.WriteFile(filepath.Join(c.GitDir, mark), nil, 0o600)
		}
	}
	return f, err
}

// fill checks the files out, as `git worktree add` would have, and prepares the worktree for its session.
func fill(ctx context.Context, source Checkout, w api.Worktree, r Request) error {
	dir := w.Path
	c, head, err := open(ctx, dir, r.Env)
	if err != nil {
		return err
	}
	// git-crypt looks for its key in each worktree's own git folder.
	if keys := filepath.Join(source.GitDir, "git-crypt"); exists(keys) {
		if err := os.Symlink(Resolve(keys), filepath.Join(c.GitDir, "git-crypt")); err != nil {
			return err
		}
	}
	g := in(dir, r.Env)
	if _, err := g.run(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules"); err != nil {
		return err
	}
	if err := postCheckout(ctx, in(source.Root, r.Env), dir, head); err != nil {
		return err
	}
	if r.CopyChanges && !source.Bare {
		if err := copyChanges(ctx, source, g, r.Env); err != nil {
			return fmt.Errorf("copying the uncommitted work of %s: %w", source.Root, err)
		}
	}
	if !source.Bare {
		if err := copyIncluded(ctx, in(source.Root, r.Env), dir); err != nil {
			return err
		}
	}
	if r.SetUp != nil {
		if err := r.SetUp(ctx, w); err != nil {
			return err
		}
	}
	return notePrepared(ctx, c)
}

// postCheckout runs the repository's hook with the arguments that tell it of a new worktree.
func postCheckout(ctx context.Context, source git, dir, head string) error {
	path, err := source.run(ctx, "rev-parse", "--git-path", "hooks/post-checkout")
	if err != nil {
		return err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(source.dir, path)
	}
	if _, err := exec.LookPath(path); err != nil {
		return nil // there is none, or it is switched off
	}
	// The shell runs a script that has no "#!" line, as git does.
	cmd, finish := command(ctx, timeLimit(ctx), source.with("PWD="+dir).env,
		"/bin/sh", "-c", `"$@"`, "sh", path, strings.Repeat("0", len(head)), head, "1")
	cmd.Dir = dir
	if printed, err := runUserProgram(cmd, finish); err != nil {
		return fmt.Errorf("the post-checkout hook failed (%w), so no worktree was made: %s", err, printed)
	}
	return nil
}

func copyChanges(ctx context.Context, source Checkout, to git, env []string) error {
	head := in(source.Root, env).id(ctx, "HEAD")
	changed, err := snapshot(ctx, source, env, head)
	if err != nil || changed == head {
		return err
	}
	if _, err := to.run(ctx, "read-tree", "-m", "-u", head, changed); err != nil {
		return err
	}
	_, err = to.run(ctx, "reset", "--quiet")
	return err
}

func unusedBranch(ctx context.Context, g git, name string) string {
	stem := BranchFor(name)
	// A branch cannot also be a folder of branches.
	if g.id(ctx, branchRef(strings.TrimSuffix(api.BranchPrefix, "/"))) != "" {
		stem = strings.Replace(stem, "/", "-", 1)
	}
	branch := stem
	for n := 2; g.id(ctx, branchRef(branch)) != ""; n++ {
		branch = fmt.Sprintf("%s-%d", stem, n)
	}
	return branch
}

// checkedOutAt returns the folder of the worktree that has a branch checked out, if one has.
// The caller holds the lock on the list of worktrees.
func checkedOutAt(ctx context.Context, g git, branch string) (string, error) {
	place, err := g.run(ctx, "for-each-ref", "--count=1", "--format=%(worktreepath)", branchRef(branch))
	if err != nil || place == "" {
		return "", err
	}
	if c, err := ask(ctx, place, g.env); err == nil && c.Bare { // its HEAD names a branch, but it has no files
		return "", nil
	}
	return place, nil
}

// Discard removes a worktree and its branch, whatever they hold and however far their making or removal had come.
func Discard(ctx context.Context, f Footprint) error {
	if err := os.RemoveAll(f.Path); err != nil { // first, since it may take long and needs no lock
		return err
	}
	if !exists(f.Common) {
		return nil
	}
	unlock, err := lock(ctx, f.Common, worktreeList)
	if err != nil {
		return err
	}
	defer unlock()
	repo := inRepository(f.Common)
	if gitDirOf(f.Common, f.Path) != "" {
		if _, err := repo.run(ctx, "worktree", "remove", "--force", "--force", f.Path); err != nil {
			return err
		}
	}
	if f.Branch != "" {
		_, _ = repo.run(ctx, "branch", "-D", f.Branch) // renamed, or checked out elsewhere: then it is the user's
	}
	return nil
}

// inRepository returns a git that runs in a repository's shared folder, with no working tree.
func inRepository(common string) git { return in(common, nil).with("GIT_DIR=" + common) }

// gitDirOf returns the git folder that a repository keeps for a worktree, or nothing if it does not know it.
func gitDirOf(common, root string) string {
	entries, _ := os.ReadDir(filepath.Join(common, "worktrees")) // absent if there are none
	for _, entry := range entries {
		if gitDir := filepath.Join(common, "worktrees", entry.Name()); rootOf(gitDir) == Resolve(root) {
			return gitDir
		}
	}
	return ""
}

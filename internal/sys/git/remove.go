package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"construct/internal/api"
)

// owned is a worktree that construct made and that git still knows, though its folder may be gone.
type owned struct {
	api.Worktree
	Checkout
	repo      git
	ownBranch bool
}

var errNotOwned = errors.New("construct did not make this worktree, or it is gone")

// findOwned fails with errNotOwned if there is nothing for construct to remove, and otherwise if it cannot tell.
func findOwned(ctx context.Context, w api.Worktree) (owned, error) {
	var problem error
	for _, dir := range []string{w.Path, w.Repo} {
		c, err := ask(ctx, dir, nil)
		if err != nil {
			if dir == w.Path && exists(dir) {
				problem = err
			}
			continue
		}
		if gitDir := gitDirOf(c.Common, w.Path); gitDir != "" && exists(filepath.Join(gitDir, ownWorktree)) {
			own := Checkout{Root: Resolve(w.Path), GitDir: gitDir, Common: c.Common}
			return owned{w, own, inRepository(c.Common), exists(filepath.Join(gitDir, ownBranch))}, nil
		}
	}
	if problem != nil {
		return owned{}, problem
	}
	return owned{}, errNotOwned
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Source returns the checkout that a worktree came from or, if that has been moved, its repository's main folder.
func Source(ctx context.Context, w api.Worktree) string {
	if exists(w.Repo) {
		return w.Repo
	}
	if c, err := ask(ctx, w.Path, nil); err == nil {
		return strings.TrimSuffix(c.Common, "/.git")
	}
	return w.Repo
}

// Loss returns an error that says what removing the worktree would lose, if anything, or that this is not known.
// Work counts as kept if another branch, tag or remote has its commits, or the target holds its changes now.
func Loss(ctx context.Context, w api.Worktree) error {
	m, err := findOwned(ctx, w)
	if errors.Is(err, errNotOwned) {
		return nil // Remove would not touch it
	}
	var lost []string
	if err == nil {
		lost, err = m.losses(ctx)
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot tell what removing %s would lose; look at it, then use --force: %w", w.Path, err)
	case len(lost) > 0:
		return api.Errorf(api.Failure, "removing the worktree %s would lose %s; merge it first, or use --force",
			w.Path, strings.Join(lost, ", and "))
	}
	return nil
}

func (m owned) losses(ctx context.Context) (lost []string, err error) {
	g := m.repo.with("GIT_DIR=" + m.GitDir)
	head := g.id(ctx, "HEAD")
	tips := []string{head}
	if exists(m.Root) {
		var landed bool
		if lost, landed, err = m.uncommitted(ctx, head); err != nil {
			return nil, err
		}
		if landed {
			tips = nil
		}
		made, _, err := ignoredWork(ctx, m.Checkout, m.Repo)
		if err != nil {
			return nil, err
		}
		if len(made) > 0 {
			lost = append(lost, "ignored files that the session made ("+some(made)+")")
		}
	}
	if branch := g.id(ctx, branchRef(m.Worktree.Branch)); m.ownBranch && branch != "" && !g.isAncestor(ctx, branch, head) {
		tips = append(tips, branch)
	}
	for _, tip := range tips {
		args := []string{"rev-list", "--no-commit-header", "--format=%h %s", tip, "--not", "--tags", "--remotes"}
		if m.ownBranch {
			args = append(args, "--exclude="+m.Worktree.Branch)
		}
		commits, err := g.run(ctx, append(args, "--branches")...)
		if err != nil {
			return nil, err
		}
		if commits != "" && !m.inTarget(ctx, tip) {
			lost = append(lost, "unmerged commits ("+some(strings.Split(commits, "\n"))+")")
		}
	}
	return lost, nil
}

// uncommitted says what the folder holds that no commit does, or else that the target has it with the commits under it.
func (m owned) uncommitted(ctx context.Context, head string) (lost []string, landed bool, err error) {
	if _, _, err := openWorktree(ctx, m.Worktree, nil); err != nil {
		return nil, false, err
	}
	unpushed, err := m.unpushedSubmodules(ctx)
	if err != nil {
		return nil, false, err
	}
	if len(unpushed) > 0 {
		lost = append(lost, "unpushed commits in submodules ("+some(unpushed)+")")
	}
	err = onScratchIndex(m.Checkout, nil, func(g git, _ string) error {
		dirty, err := allChanges(ctx, g)
		if err != nil || len(dirty) == 0 {
			return err
		}
		if len(repositories(m.Root, dirty)) == 0 && addAll(ctx, g, nil) == nil {
			tip, err := commitIndex(ctx, g, head)
			landed = err == nil && tip != head && m.inTarget(ctx, tip)
		}
		if !landed {
			lost = append(lost, "uncommitted changes ("+some(dirty)+")")
		}
		return nil
	})
	return lost, landed, err
}

// unpushedSubmodules lists the submodules with commits of their own: their repositories go with the worktree.
func (m owned) unpushedSubmodules(ctx context.Context) ([]string, error) {
	if !exists(filepath.Join(m.GitDir, "modules")) {
		return nil, nil
	}
	return in(m.Root, nil).list(ctx, "submodule", "--quiet", "foreach", "--recursive",
		`test -z "$(git rev-list -1 HEAD --branches --not --remotes --tags)" || printf '%s\0' "$displaypath"`)
}

// allChanges lists a checkout's changed and untracked files, also those that git has been told not to look at.
// It clears those marks in g's index, which must be a copy.
func allChanges(ctx context.Context, g git) ([]string, error) {
	entries, err := g.list(ctx, "ls-files", "-z", "-v")
	var hidden []string
	for _, entry := range entries {
		// A lower-case tag is --assume-unchanged, and S is --skip-worktree. A sparse checkout leaves such files out.
		if tag, name := entry[0], entry[len("H "):]; (tag >= 'a' || tag == 'S') && exists(filepath.Join(g.dir, name)) {
			hidden = append(hidden, name)
		}
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err == nil && len(hidden) > 0 {
			_, err = g.feed(hidden).run(ctx, "update-index", flag, "-z", "--stdin")
		}
	}
	if err != nil {
		return nil, err
	}
	links, err := ignoredLinks(ctx, g)
	if err != nil {
		return nil, err
	}
	dirty, err := g.dirty(ctx, true)
	return slices.DeleteFunc(dirty, func(name string) bool { return slices.Contains(links, name) }), err
}

// inTarget reports whether the target, or the remote branch that it follows, holds a commit's changes.
func (m owned) inTarget(ctx context.Context, tip string) bool {
	if m.Target == "" {
		return false
	}
	g := m.repo
	if exists(m.Root) {
		g = in(m.Root, nil) // for its attributes
	}
	for _, name := range []string{branchRef(m.Target), m.Target + "@{upstream}"} {
		if target := g.id(ctx, name); target != "" && holds(ctx, g, target, tip) {
			return true
		}
	}
	return false
}

// holds reports whether tip makes changes and target has them all now, byte for byte, as after a squash or a rebase.
// Each file that tip changed is the same in both, or a plain text merge of tip's changes leaves it as it is.
func holds(ctx context.Context, g git, target, tip string) bool {
	base, err := g.run(ctx, "merge-base", tip, target)
	if err != nil {
		return false
	}
	changed, err := g.changedFiles(ctx, base, tip)
	different, differentErr := g.changedFiles(ctx, target, tip)
	if err != nil || differentErr != nil || len(changed) == 0 {
		return false
	}
	slices.Sort(different)
	inBoth := slices.DeleteFunc(changed, func(name string) bool {
		_, found := slices.BinarySearch(different, name)
		return !found
	})
	if len(inBoth) == 0 {
		return true
	}
	// A merge driver such as "ours" drops changes without a conflict.
	attributes, err := g.feed(inBoth).list(ctx, "check-attr", "-z", "--stdin", "merge")
	for fields := range slices.Chunk(attributes, 3) {
		if !slices.Contains([]string{"unspecified", "set", "text"}, fields[len(fields)-1]) {
			return false
		}
	}
	g.options = []string{"-c", "merge.default=text", "-c", "merge.renormalize=false"}
	merged, _, _ := mergeTree(ctx, g, target, tip)
	return err == nil && merged != "" && merged == g.id(ctx, target+"^{tree}")
}

func (g git) changedFiles(ctx context.Context, from, to string, options ...string) ([]string, error) {
	return g.list(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--name-only", "--no-renames"}, options,
		[]string{from, to})...)
}

// RemoveOptions say how to remove a worktree.
type RemoveOptions struct {
	Force bool // even if it holds work that has not landed
	// TearDown, if set, is called once it is certain that the worktree is to go, and before its work is saved.
	TearDown func()
	// Record, if set, is given what Discard needs, once the work is saved and before anything is removed.
	Record func(Footprint)
}

// Remove saves a worktree's work under a ref, and then removes the worktree, and its branch if construct made that.
// It returns how to get the work back, if there was any. A folder that is not a worktree of construct's is left alone.
func Remove(ctx context.Context, w api.Worktree, o RemoveOptions) (note string, err error) {
	if !o.Force {
		if err := Loss(ctx, w); err != nil {
			return "", err
		}
	}
	m, err := findOwned(ctx, w)
	switch {
	case errors.Is(err, errNotOwned):
		return "", nil
	case err != nil:
		return fmt.Sprintf("the folder %s is left as it is, since its files could not be saved: %v", w.Path, err), nil
	case exists(filepath.Join(m.GitDir, "locked")):
		return "", api.Errorf(api.Failure, "the worktree %s is locked; run `git worktree unlock` on it first", w.Path)
	}
	if o.TearDown != nil && exists(m.Root) {
		o.TearDown()
	}
	if note, err = m.save(ctx); err != nil {
		return "", fmt.Errorf("the work in %s could not be saved, so nothing was removed (to give it up, remove that "+
			"folder and try again): %w", w.Path, err)
	}
	f := Footprint{Path: m.Root, Common: m.Common}
	if m.ownBranch {
		f.Branch = w.Branch
	}
	if o.Record != nil {
		o.Record(f)
	}
	return note, Discard(ctx, f)
}

package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"construct/internal/api"
)

// made is a worktree that construct made and that git still knows, though its folder may be gone.
type made struct {
	api.Worktree
	Checkout
	repo      git // runs in the repository's shared folder
	ownBranch bool
}

func find(w api.Worktree) (made, bool) {
	for _, dir := range []string{w.Path, w.Repo} {
		common := Locate(dir).Common
		if common == "" {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(common, "worktrees")) // absent if there are none
		for _, entry := range entries {
			gitDir := filepath.Join(common, "worktrees", entry.Name())
			root := rootOf(gitDir)
			if root == Resolve(w.Path) && exists(filepath.Join(gitDir, ownWorktree)) {
				repo := in(common, nil).with("GIT_DIR=" + common)
				return made{w, Checkout{root, gitDir, common}, repo, exists(filepath.Join(gitDir, ownBranch))}, true
			}
		}
	}
	return made{}, false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Loss returns an error that says what removing the worktree would lose, if anything.
// Work counts as kept if another branch, tag or remote has its commits, or the target has its changes.
func Loss(ctx context.Context, w api.Worktree) error {
	m, ok := find(w)
	if !ok {
		return nil // Remove would not touch it
	}
	lost, err := m.losses(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("cannot tell what removing %s would lose; look at it, then use --force: %w", w.Path, err)
	case len(lost) > 0:
		return api.Errorf(api.Failure, "removing the worktree %s would lose %s; merge it first, or use --force", w.Path, strings.Join(lost, ", and "))
	}
	return nil
}

func (m made) losses(ctx context.Context) (lost []string, err error) {
	g := m.repo.with("GIT_DIR=" + m.GitDir)
	head := g.id(ctx, "HEAD")
	tips := []string{head}
	if exists(m.Root) {
		var merged bool
		if lost, merged, err = m.uncommitted(ctx, head); err != nil {
			return nil, err
		}
		if merged {
			tips = nil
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
func (m made) uncommitted(ctx context.Context, head string) (lost []string, merged bool, err error) {
	if _, _, err := openWorktree(ctx, m.Worktree, nil); err != nil {
		return nil, false, err
	}
	g := in(m.Root, nil)
	if exists(filepath.Join(m.GitDir, "modules")) { // a submodule's repository goes with the worktree
		unpushed, err := g.run(ctx, "submodule", "--quiet", "foreach", "--recursive",
			`test -z "$(git rev-list -1 HEAD --branches --not --remotes --tags)" || echo "$displaypath"`)
		if err != nil {
			return nil, false, err
		}
		if unpushed != "" {
			lost = append(lost, "unpushed commits in submodules ("+some(strings.Split(unpushed, "\n"))+")")
		}
	}
	dirty, err := g.dirty(ctx, true)
	if err != nil || len(dirty) == 0 {
		return lost, false, err
	}
	if len(repositories(m.Root, dirty)) == 0 {
		tip, err := snapshot(ctx, m.Checkout, nil, head)
		if err == nil && tip != head && m.inTarget(ctx, tip) {
			return lost, true, nil
		}
	}
	return append(lost, "uncommitted changes ("+some(dirty)+")"), false, nil
}

// inTarget reports whether the target, or the remote branch that it follows, has a commit's changes.
func (m made) inTarget(ctx context.Context, tip string) bool {
	if m.Target == "" {
		return false
	}
	for _, name := range []string{branchRef(m.Target), m.Target + "@{upstream}"} {
		if target := m.repo.id(ctx, name); target != "" && absorbed(ctx, m.repo, tip, target) {
			return true
		}
	}
	return false
}

// absorbed reports whether tip makes changes and target has them all under other commits, as after a squash or a rebase.
func absorbed(ctx context.Context, g git, tip, target string) bool {
	base, err := g.run(ctx, "merge-base", tip, target)
	tree := g.id(ctx, tip+"^{tree}")
	if err != nil || tree == g.id(ctx, base+"^{tree}") {
		return false
	}
	if merged, _, _ := mergeTree(ctx, g, target, tip); merged != "" && merged == g.id(ctx, target+"^{tree}") {
		return true
	}
	// The target may have changed those lines again since: look for a commit of its that made the whole change.
	squashed, err := probe(ctx, g, tree, base)
	if err != nil {
		return false
	}
	verdict, _ := g.run(ctx, "cherry", target, squashed)
	return strings.HasPrefix(verdict, "-")
}

// Remove removes a worktree through git, and its branch if construct made that. Unless forced, it
// refuses to lose work. A folder that is not a worktree of construct's is left alone.
func Remove(ctx context.Context, w api.Worktree, force bool) error {
	if !force {
		if err := Loss(ctx, w); err != nil {
			return err
		}
	}
	changing.Lock()
	defer changing.Unlock()
	m, ok := find(w)
	if !ok {
		return nil
	}
	if _, err := m.repo.run(ctx, "worktree", "remove", "--force", m.Root); err != nil {
		return err
	}
	if m.ownBranch {
		_, _ = m.repo.run(ctx, "branch", "-D", w.Branch) // renamed, or checked out elsewhere: then it is the user's
	}
	return nil
}

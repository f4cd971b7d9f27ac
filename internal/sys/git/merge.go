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

// MergeOptions say how to merge.
type MergeOptions struct {
	Squash   bool
	NoVerify bool     // run neither the pre-commit nor the commit-msg hook
	Message  string   // of the squashed commit, or else of the one for uncommitted work
	Title    string   // of the session, which stands in for a message
	Env      []string // says who commits
}

// Merge brings all of a worktree's work, committed or not, into the branch that it came from, and says what
// it did. The result is built in the object store and the target is then fast-forwarded to it, so a merge
// that fails has changed nothing. The worktree itself is left for Remove.
func Merge(ctx context.Context, w api.Worktree, o MergeOptions) (string, error) {
	c, head, err := openWorktree(ctx, w, o.Env)
	if err != nil {
		return "", err
	}
	g := in(c.Root, o.Env)
	if err := checkVersion(ctx, g, w); err != nil {
		return "", err
	}
	if err := checkSource(ctx, g); err != nil {
		return "", err
	}
	tip, err := snapshot(ctx, c, o.Env, head)
	if err != nil {
		return "", err
	}
	// A hook may take minutes and rewrite files, so it runs outside the lock and only for a merge that can succeed.
	changing.Lock()
	p, err := planMerge(ctx, g, w, tip)
	changing.Unlock()
	if err == nil && !p.needless && tip != head {
		tip, err = o.commitAll(ctx, c, head)
	}
	if err != nil {
		return "", err
	}
	if p.needless {
		return fmt.Sprintf("%s already has everything in %s", w.Target, w.Branch), nil
	}
	result, err := land(ctx, g, w, o, tip)
	if err != nil {
		return "", err
	}
	if tip != head && g.id(ctx, "HEAD") == head {
		// A worktree that is kept would otherwise still show this work as uncommitted, and conflict with it later.
		// The merge has landed either way.
		_, _ = g.run(context.WithoutCancel(ctx), "reset", "--quiet", "--mixed", tip)
	}
	if o.Squash {
		return fmt.Sprintf("squashed %s into %s as %.7s", w.Branch, w.Target, result), nil
	}
	return fmt.Sprintf("merged %s into %s as %.7s", w.Branch, w.Target, result), nil
}

// checkVersion refuses a git that cannot merge without a checkout.
func checkVersion(ctx context.Context, g git, w api.Worktree) error {
	said, err := g.run(ctx, "version")
	version := make([]int, 2)
	if n, _ := fmt.Sscanf(said, "git version %d.%d", &version[0], &version[1]); n == 2 && slices.Compare(version, []int{2, 38}) < 0 {
		return fmt.Errorf("merging needs git 2.38 or later, and this is %s; upgrade it, or commit in %s and run `git merge %s`", said, w.Path, w.Branch)
	}
	return err
}

// checkSource refuses a worktree whose files would not make a sound commit.
func checkSource(ctx context.Context, g git) error {
	unmerged, err := g.list(ctx, "diff-files", "--name-only", "-z", "--diff-filter=U")
	if len(unmerged) > 0 {
		return fmt.Errorf("the worktree has unresolved conflicts in %s; resolve them first", some(slices.Compact(unmerged)))
	}
	dirty, statusErr := g.dirty(ctx, true)
	if nested := repositories(g.dir, dirty); len(nested) > 0 {
		return fmt.Errorf("the worktree has uncommitted work in a nested repository, %s; commit or move it first", some(nested))
	}
	return errors.Join(err, statusErr)
}

// repositories picks the nested repositories from a list of changed files: git names no other folders.
func repositories(root string, dirty []string) []string {
	return slices.DeleteFunc(slices.Clone(dirty), func(name string) bool {
		_, err := os.Lstat(filepath.Join(root, name, ".git"))
		return err != nil
	})
}

// plan is a merge that nothing stands in the way of.
type plan struct {
	target   string // the commit that the target branch is at
	tree     string // of the result
	place    string // where the target is checked out, if anywhere
	needless bool   // the target has everything already
}

// planMerge works out what bringing a commit into the target would give, or why it cannot be done. It changes nothing.
func planMerge(ctx context.Context, g git, w api.Worktree, tip string) (p plan, err error) {
	if p.target = g.id(ctx, branchRef(w.Target)); p.target == "" {
		return p, fmt.Errorf("the branch that this worktree came from is gone, or it came from none; run `git merge %s` where you want it", w.Branch)
	}
	if p.needless = g.isAncestor(ctx, tip, p.target) || absorbed(ctx, g, tip, p.target); p.needless {
		return p, nil
	}
	var conflicts []string
	if p.tree, conflicts, err = mergeTree(ctx, g, p.target, tip); err != nil {
		return p, err
	}
	if len(conflicts) > 0 {
		return p, fmt.Errorf("%s conflicts with %s in %s; nothing was changed. Merge %[2]s in %[4]s, resolve them, and merge again",
			w.Branch, w.Target, some(conflicts), w.Path)
	}
	if p.place, err = checkedOutAt(ctx, g, w.Target); err != nil || p.place == "" {
		return p, err
	}
	g.dir = p.place
	dirty, err := g.dirty(ctx, false)
	if len(dirty) > 0 {
		err = fmt.Errorf("%s has uncommitted changes in %s; nothing was changed. Commit or stash them, and merge again", p.place, some(dirty))
	}
	return p, err
}

// mergeTree merges two commits without touching a checkout.
func mergeTree(ctx context.Context, g git, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := g.list(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	switch {
	case err == nil:
		return out[0], nil, nil
	case exitedWith(err, 1) && len(out) > 1:
		return "", out[1:], nil
	}
	return "", nil, err
}

// land brings a commit into the target as that is now, and returns where the target then is.
func land(ctx context.Context, g git, w api.Worktree, o MergeOptions, tip string) (result string, err error) {
	changing.Lock()
	defer changing.Unlock()
	p, err := planMerge(ctx, g, w, tip)
	switch {
	case err != nil, p.needless:
		return p.target, err
	case o.Squash:
		result, err = squash(ctx, g, o, p, tip)
	case g.isAncestor(ctx, p.target, tip):
		result = tip
	default:
		result, err = commit(ctx, g, p.tree, fmt.Sprintf("Merge branch '%s'", w.Branch), p.target, tip)
	}
	if err != nil {
		return "", err
	}
	return result, advance(context.WithoutCancel(ctx), g, w.Target, p.place, result)
}

func squash(ctx context.Context, g git, o MergeOptions, p plan, tip string) (string, error) {
	subjects, err := g.run(ctx, "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--format=* %s", p.target+".."+tip)
	message := o.Title + "\n\n" + subjects
	if subjects != "" && !strings.Contains(subjects, "\n") { // one commit speaks for itself
		message, err = g.run(ctx, "rev-list", "--no-merges", "--no-commit-header", "--format=%B", p.target+".."+tip)
	}
	if err == nil {
		message, err = o.word(ctx, g, message)
	}
	if err != nil {
		return "", err
	}
	return commit(ctx, g, p.tree, message, p.target)
}

// advance fast-forwards a branch, and its checkout if it has one.
func advance(ctx context.Context, g git, branch, place, to string) error {
	if place == "" { // fetch, unlike update-ref, refuses a branch that is being rebased
		_, err := g.run(ctx, "fetch", "--quiet", "--no-write-fetch-head", "--no-tags", "--no-recurse-submodules", ".", to+":"+branchRef(branch))
		return err
	}
	// Git checks for untracked files in the way before it writes any, and names them.
	g.dir = place
	if _, err := g.run(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-overwrite-ignore", to); err != nil {
		return fmt.Errorf("%s could not take the merge, and nothing was changed: %w", place, err)
	}
	return nil
}

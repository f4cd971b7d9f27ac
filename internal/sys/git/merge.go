package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"construct/internal/api"
)

// MergeOptions say how to merge.
type MergeOptions struct {
	Squash   bool
	NoVerify bool     // run neither the pre-commit nor the commit-msg hook
	Message  string   // of the squashed commit, or else of the one for uncommitted work
	Title    string   // of the session, which stands in for a message
	Env      []string // says who commits
	// Continue puts the worktree on the squashed commit, so that its later work does not conflict with this.
	Continue bool
	// Record, if set, is given what Undo would need, before the target is moved.
	Record func(Advance) error
	// Verify, if set, is given the commit that the target is about to move to, and may refuse it.
	// It is called again, with a new commit, if the target has moved meanwhile.
	Verify func(ctx context.Context, commit string) error
}

// Merged is a merge that has succeeded.
type Merged struct {
	Text   string // what was done
	Commit string // where the target is
}

// ConflictError says that a worktree's work conflicts with its target.
type ConflictError struct {
	Files   []string
	message string
}

func (e *ConflictError) Error() string { return e.message }

// Merge brings all of a worktree's work, committed or not, into the branch that it came from, and says what
// it did. The result is built in the object store and the target is then fast-forwarded to it, so a merge
// that fails has changed nothing. The worktree itself is left for Remove.
func Merge(ctx context.Context, w api.Worktree, o MergeOptions) (Merged, error) {
	c, head, err := openWorktree(ctx, w, o.Env)
	if err != nil {
		return Merged{}, err
	}
	m := merger{MergeOptions: o, Checkout: c, w: w, g: in(c.Root, o.Env)}
	if err := checkVersion(ctx, m.g, w); err != nil {
		return Merged{}, err
	}
	if err := checkSource(ctx, m.g); err != nil {
		return Merged{}, err
	}
	if m.w.Branch, err = m.sourceBranch(ctx, head); err != nil {
		return Merged{}, err
	}
	tip, err := snapshot(ctx, c, o.Env, head)
	if err != nil {
		return Merged{}, err
	}
	m.uncommitted = tip != head
	// A hook may take minutes and rewrite files, so it runs outside the lock and only for a merge that can succeed.
	p, err := m.planInTurn(ctx, tip)
	if err == nil && !p.needless && m.uncommitted {
		tip, err = o.commitAll(ctx, c, head)
	}
	if err != nil {
		return Merged{}, err
	}
	if p.needless {
		return Merged{fmt.Sprintf("%s already has everything in %s", w.Target, m.w.Branch), p.target}, nil
	}
	result, err := m.land(ctx, tip)
	if err != nil {
		return Merged{}, err
	}
	if m.uncommitted && m.g.id(ctx, "HEAD") == head {
		// A worktree that is kept would otherwise still show this work as uncommitted, and conflict with it later.
		// The merge has landed either way.
		_, _ = m.g.run(context.WithoutCancel(ctx), "reset", "--quiet", "--mixed", tip)
	}
	if o.Squash && o.Continue && m.g.id(ctx, "HEAD") == tip {
		_, _ = m.g.run(context.WithoutCancel(ctx), "reset", "--quiet", "--keep", result) // which refuses to lose an edit
	}
	if o.Squash {
		return Merged{fmt.Sprintf("squashed %s into %s as %.7s", m.w.Branch, w.Target, result), result}, nil
	}
	return Merged{fmt.Sprintf("merged %s into %s as %.7s", m.w.Branch, w.Target, result), result}, nil
}

// merger is one merge of a worktree.
type merger struct {
	MergeOptions
	Checkout
	w           api.Worktree
	g           git // runs in the worktree
	uncommitted bool
}

// sourceBranch names what is about to be merged. It refuses a worktree that has left commits of its own branch behind.
func (m merger) sourceBranch(ctx context.Context, head string) (string, error) {
	if exists(filepath.Join(m.GitDir, "rebase-merge")) || exists(filepath.Join(m.GitDir, "rebase-apply")) {
		return "", fmt.Errorf("a rebase is under way in %s; finish or abort it, and merge again", m.w.Path)
	}
	now := cmp.Or(m.g.branch(ctx), fmt.Sprintf("commit %.7s", head))
	own, target := m.g.id(ctx, branchRef(m.w.Branch)), m.g.id(ctx, branchRef(m.w.Target))
	if own == "" || own == m.w.Base || m.g.isAncestor(ctx, own, head) || m.g.isAncestor(ctx, own, target) ||
		holds(ctx, m.g, head, own) || holds(ctx, m.g, target, own) {
		return now, nil
	}
	left, err := m.g.run(ctx, "rev-list", "--no-commit-header", "--format=%h %s", own, "--not", head)
	if err != nil {
		return "", err
	}
	return "", fmt.Errorf("the worktree is on %s, which lacks commits of its branch %s (%s); nothing was changed. "+
		"In %s, run `git merge %[2]s` or `git switch %[2]s`, and merge again",
		now, m.w.Branch, some(strings.Split(left, "\n")), m.w.Path)
}

// checkVersion refuses a git that cannot merge without a checkout.
func checkVersion(ctx context.Context, g git, w api.Worktree) error {
	said, err := g.run(ctx, "version")
	version := make([]int, 2)
	if n, _ := fmt.Sscanf(said, "git version %d.%d", &version[0], &version[1]); n == 2 &&
		slices.Compare(version, []int{2, 38}) < 0 {
		return fmt.Errorf("merging needs git 2.38 or later, and this is %s; upgrade it, or commit in %s and run `git "+
			"merge %s`", said, w.Path, w.Branch)
	}
	return err
}

// checkSource refuses a worktree whose files would not make a sound commit.
func checkSource(ctx context.Context, g git) error {
	unmerged, err := g.list(ctx, "diff-files", "--name-only", "-z", "--diff-filter=U")
	if len(unmerged) > 0 {
		return fmt.Errorf("the worktree has unresolved conflicts in %s; resolve them and `git add` them first",
			some(slices.Compact(unmerged)))
	}
	dirty, statusErr := g.dirty(ctx, true)
	if nested := repositories(g.dir, dirty); len(nested) > 0 {
		return fmt.Errorf("the worktree has uncommitted work in a nested repository, %s; commit or move it first", some(nested))
	}
	return errors.Join(err, statusErr)
}

// checkMarkers refuses work that has merged something and would bring the markers of a conflict into the target.
func (m merger) checkMarkers(ctx context.Context, tip string, p plan) error {
	const marker = "^(<{7}|>{7}) "
	merges, err := m.g.run(ctx, "rev-list", "--merges", "-1", tip, "--not", p.target)
	if err != nil || merges == "" || m.NoVerify {
		return err
	}
	changed, err := m.g.list(ctx, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", "-G"+marker, p.target, p.tree)
	changed = slices.DeleteFunc(changed, func(name string) bool {
		_, err := m.g.run(ctx, "grep", "-qE", marker, p.tree, "--", ":(top,literal)"+name)
		return err != nil // the work took the markers out
	})
	if len(changed) > 0 {
		const message = "the markers of a conflict are still in %s; nothing was changed. Take them out, or use --no-verify"
		return &ConflictError{changed, fmt.Sprintf(message, some(changed))}
	}
	return err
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

// planInTurn is plan, once no other merge is half way through changing the target's checkout.
func (m merger) planInTurn(ctx context.Context, tip string) (plan, error) {
	unlock, err := lock(ctx, m.Common, branchRef(m.w.Target))
	if err != nil {
		return plan{}, err
	}
	defer unlock()
	return m.plan(ctx, tip)
}

// plan works out what bringing a commit into the target would give, or why it cannot be done. It changes nothing.
func (m merger) plan(ctx context.Context, tip string) (p plan, err error) {
	g, w := m.g, m.w
	p.target = g.id(ctx, branchRef(w.Target))
	if p.target == "" {
		return p, errors.New("the branch that this worktree came from is gone, or it came from none; name one with --into")
	}
	p.needless = g.isAncestor(ctx, tip, p.target) || holds(ctx, g, p.target, tip)
	if p.needless {
		return p, nil
	}
	var conflicts []string
	if p.tree, conflicts, err = mergeTree(ctx, g, p.target, tip); err != nil {
		return p, err
	}
	if len(conflicts) > 0 {
		steps := "cd " + shellquote.Join(w.Path)
		if m.uncommitted {
			steps += " && git add -A && git commit -m 'Work so far'"
		}
		return p, &ConflictError{conflicts, fmt.Sprintf("%s conflicts with %s in %s; nothing was changed. Run `%s && git "+
			"merge %s`, resolve the "+
			"conflicts, `git add` those files, and merge again",
			w.Branch, w.Target, some(conflicts), steps, shellquote.Join(w.Target))}
	}
	if err := m.checkMarkers(ctx, tip, p); err != nil {
		return p, err
	}
	unlock, err := lock(ctx, m.Common, worktreeList)
	if err != nil {
		return p, err
	}
	p.place, err = checkedOutAt(ctx, g, w.Target)
	unlock()
	if source, askErr := ask(ctx, w.Repo, m.Env); p.place == "" && askErr == nil && source.Common == m.Common {
		// Git does not know where the files of a checkout made with --separate-git-dir are.
		if !source.Bare && in(source.Root, m.Env).branch(ctx) == w.Target {
			p.place = source.Root
		}
	}
	if err != nil || p.place == "" {
		return p, err
	}
	g.dir = p.place
	dirty, err := g.dirty(ctx, false)
	if len(dirty) > 0 {
		err = fmt.Errorf("%s has uncommitted changes in %s; nothing was changed. Commit or stash them, and merge again",
			p.place, some(dirty))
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
func (m merger) land(ctx context.Context, tip string) (string, error) {
	verified := map[string]string{} // the result for each place that the target has been at
	for {
		target, result, moved, err := m.advance(ctx, tip, verified)
		if moved || err != nil {
			return result, err
		}
		if err := m.Verify(ctx, result); err != nil { // it may take long, so the target is not locked
			return "", err
		}
		verified[target] = result
	}
}

// advance builds the result and moves the target to it, unless that result has still to be verified.
func (m merger) advance(
	ctx context.Context, tip string, verified map[string]string,
) (target, result string, moved bool, err error) {
	unlock, err := lock(ctx, m.Common, branchRef(m.w.Target))
	if err != nil {
		return "", "", false, err
	}
	defer unlock()
	p, err := m.plan(ctx, tip)
	switch {
	case err != nil, p.needless:
		return p.target, p.target, true, err
	case verified[p.target] != "":
		result = verified[p.target]
	case m.Squash:
		result, err = squash(ctx, m.g, m.MergeOptions, p, tip)
	case m.g.isAncestor(ctx, p.target, tip):
		result = tip
	default:
		result, err = commit(ctx, m.g, p.tree, fmt.Sprintf("Merge branch '%s'", m.w.Branch), p.target, tip)
	}
	if err != nil || m.Verify != nil && verified[p.target] == "" {
		return p.target, result, false, err
	}
	a := Advance{Common: m.Common, Branch: m.w.Target, Place: p.place, From: p.target, To: result}
	return p.target, result, true, a.run(context.WithoutCancel(ctx), m.g, m.Record)
}

func squash(ctx context.Context, g git, o MergeOptions, p plan, tip string) (string, error) {
	subjects, err := g.run(ctx, "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--format=* %s",
		p.target+".."+tip)
	message := o.Title + "\n\n" + subjects
	if subjects != "" && !strings.Contains(subjects, "\n") { // one commit speaks for itself
		message, err = g.run(ctx, "rev-list", "--no-merges", "--no-commit-header", "--format=%B", p.target+".."+tip)
	}
	if err == nil {
		message, err = o.finalMessage(ctx, g, message)
	}
	if err != nil {
		return "", err
	}
	return commit(ctx, g, p.tree, message, p.target)
}

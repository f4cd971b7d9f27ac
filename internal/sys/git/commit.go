package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"construct/internal/api"
)

// snapshot returns a commit of the checkout as it is now, for comparing: head if nothing is uncommitted.
func snapshot(ctx context.Context, c Checkout, env []string, head string) (id string, err error) {
	err = staged(ctx, c, env, func(g git) error {
		id, err = commitIndex(ctx, g, head)
		return err
	})
	return id, err
}

// commitIndex is snapshot for what an index holds.
func commitIndex(ctx context.Context, g git, head string) (string, error) {
	tree, err := g.run(ctx, "write-tree")
	parents := parentsOf(ctx, g, head)
	if err != nil || len(parents) == 1 && tree == g.id(ctx, head+"^{tree}") {
		return head, err
	}
	return internalCommit(ctx, g, tree, "Uncommitted work", parents...)
}

// parentsOf returns the parents of a checkout's next commit: head and, during a merge, what is being merged.
func parentsOf(ctx context.Context, g git, head string) []string {
	if merging := g.id(ctx, "MERGE_HEAD"); merging != "" {
		return []string{head, merging}
	}
	return []string{head}
}

// staged calls do with a git whose index, a copy, holds all of the checkout's files.
func staged(ctx context.Context, c Checkout, env []string, do func(git) error) error {
	return onScratchIndex(c, env, func(g git, _ string) error {
		if err := addAll(ctx, g, nil); err != nil {
			return err
		}
		return do(g)
	})
}

// addAll stages everything but some paths, new files outside a sparse checkout included.
func addAll(ctx context.Context, g git, but []string) error {
	links, err := ignoredLinks(ctx, g)
	if err != nil {
		return err
	}
	args := []string{"add", "--all"}
	if sparse, _ := g.run(ctx, "config", "--type=bool", "core.sparseCheckout"); sparse == "true" {
		args = append(args, "--sparse")
	}
	_, err = g.run(ctx, append(args, excluding(append(links, but...))...)...)
	return err
}

// internalCommit makes a commit that never lands, and so needs nobody's name or key.
func internalCommit(ctx context.Context, g git, tree, message string, parents ...string) (string, error) {
	g = g.with("GIT_AUTHOR_NAME=construct", "GIT_AUTHOR_EMAIL=construct",
		"GIT_COMMITTER_NAME=construct", "GIT_COMMITTER_EMAIL=construct")
	args := []string{"commit-tree", tree, "-m", message}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.run(ctx, args...)
}

// commitAll makes the commit that `git commit` would of everything in the checkout, but moves no branch.
func (o MergeOptions) commitAll(ctx context.Context, c Checkout, head string) (id string, err error) {
	err = staged(ctx, c, o.Env, func(g git) error {
		if err := o.hook(ctx, g, "fix that in the worktree", "pre-commit"); err != nil {
			return err
		}
		tree, err := g.run(ctx, "write-tree") // only now, as the hook may have formatted and staged files
		if err != nil {
			return err
		}
		message := o.Title
		if !o.Squash { // a squash keeps only the subject of this commit
			if message, err = o.finalMessage(ctx, g, message); err != nil {
				return err
			}
		}
		id, err = commit(ctx, g, tree, message, parentsOf(ctx, g, head)...)
		return err
	})
	return id, err
}

// finalMessage returns the message for a commit that is to land: the user's or else the given one, as the commit-msg
// hook leaves it.
func (o MergeOptions) finalMessage(ctx context.Context, g git, message string) (string, error) {
	if strings.TrimSpace(o.Message) != "" {
		message = o.Message
	}
	dir, err := scratchDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "COMMIT_EDITMSG")
	if err := os.WriteFile(file, []byte(strings.TrimSpace(message)+"\n"), 0o600); err != nil {
		return "", err
	}
	if err := o.hook(ctx, g, "give another message with --message", "commit-msg", file); err != nil {
		return "", err
	}
	edited, err := os.ReadFile(file)
	return string(edited), err
}

func (o MergeOptions) hook(ctx context.Context, g git, remedy, name string, args ...string) error {
	if o.NoVerify {
		return nil
	}
	args = append([]string{"hook", "run", "--ignore-missing", name, "--"}, args...)
	printed, err := runUserProgram(g.with("GIT_EDITOR=:").command(ctx, args...))
	switch {
	case api.CodeOf(err) == api.TimedOut:
		return fmt.Errorf("the %s hook %w. Nothing was merged; --no-verify skips the hook", name, err)
	case err != nil:
		return fmt.Errorf("the %s hook refused (%w), so nothing was merged; %s, or use --no-verify: %s",
			name, err, remedy, printed)
	}
	return nil
}

// commit makes a commit as the user, signed if theirs are.
func commit(ctx context.Context, g git, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if sign, _ := g.run(ctx, "config", "--type=bool", "commit.gpgSign"); sign == "true" {
		args = append(args, "-S")
	}
	g.stdin = strings.TrimSpace(message) + "\n"
	return g.run(ctx, args...)
}

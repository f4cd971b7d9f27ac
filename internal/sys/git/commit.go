package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// snapshot returns a commit of the checkout as it is now, for comparing: head if nothing is uncommitted.
func snapshot(ctx context.Context, c Checkout, env []string, head string) (id string, err error) {
	err = staged(ctx, c, env, func(g git) error {
		tree, err := g.run(ctx, "write-tree")
		if id = head; err == nil && tree != g.id(ctx, head+"^{tree}") {
			id, err = probe(ctx, g, tree, head)
		}
		return err
	})
	return id, err
}

// staged calls do with a git whose index, a copy, holds all of the checkout's files.
func staged(ctx context.Context, c Checkout, env []string, do func(git) error) error {
	return onScratchIndex(c, env, func(g git, _ string) error {
		if _, err := g.run(ctx, "add", "--all"); err != nil {
			return err
		}
		return do(g)
	})
}

// probe makes a commit that serves only for comparing, and so needs nobody's name or key.
func probe(ctx context.Context, g git, tree, parent string) (string, error) {
	return g.with("GIT_AUTHOR_NAME=construct", "GIT_AUTHOR_EMAIL=construct", "GIT_COMMITTER_NAME=construct", "GIT_COMMITTER_EMAIL=construct").
		run(ctx, "commit-tree", tree, "-p", parent, "-m", "probe")
}

// commitAll makes the commit that `git commit` would of everything in the checkout, but moves no branch.
func (o MergeOptions) commitAll(ctx context.Context, c Checkout, head string) (id string, err error) {
	err = staged(ctx, c, o.Env, func(g git) error {
		if err := o.hook(ctx, g, "mend that in the worktree", "pre-commit"); err != nil {
			return err
		}
		tree, err := g.run(ctx, "write-tree") // only now, as the hook may have formatted and staged files
		if err != nil {
			return err
		}
		message := o.Title
		if !o.Squash { // a squash keeps only the subject of this commit
			if message, err = o.word(ctx, g, message); err != nil {
				return err
			}
		}
		id, err = commit(ctx, g, tree, message, head)
		return err
	})
	return id, err
}

// word returns the message for a commit that is to land: the user's or else the given one, as the commit-msg hook leaves it.
func (o MergeOptions) word(ctx context.Context, g git, message string) (string, error) {
	if strings.TrimSpace(o.Message) != "" {
		message = o.Message
	}
	dir, err := os.MkdirTemp("", "construct-message")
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
	said, err := overhear(g.with("GIT_EDITOR=:").command(ctx, append([]string{"hook", "run", "--ignore-missing", name, "--"}, args...)...))
	if err != nil {
		return fmt.Errorf("the %s hook refused (%w), so nothing was merged; %s, or use --no-verify: %s", name, err, remedy, said)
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

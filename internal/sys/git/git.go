// Package git gives sessions git worktrees of their own, and measures, merges and removes them.
// Whatever it works out, it works out on a copy of the index and in the object store, so a checkout
// changes only by the last step of a merge.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"construct/internal/api"
)

// changing is held while worktrees are added, merged or removed: git fails on meeting one that is half made.
var changing sync.Mutex

// git runs git in one folder.
type git struct {
	dir     string
	env     []string
	options []string // before the command
	stdin   string
}

// in returns a git for dir, with env or else this process's environment.
func in(dir string, env []string) git {
	return git{dir: dir, env: append(withoutRepository(env), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")}
}

// withoutRepository drops the variables by which a caller inside a git hook would redirect every command.
func withoutRepository(env []string) []string {
	if len(env) == 0 {
		env = os.Environ()
	}
	return slices.DeleteFunc(slices.Clone(env), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
	})
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := command(ctx, g.env, "git", slices.Concat([]string{"-C", g.dir, "-c", "core.fsmonitor=false"}, g.options, args)...)
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	return cmd
}

// command prepares a program that ends with its children when ctx does, politely so that git drops its locks.
func command(ctx context.Context, env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = env, &syscall.SysProcAttr{Setsid: true}, 2*time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

// overhear runs a program of the user's, and returns the end of what it printed.
func overhear(cmd *exec.Cmd) (said []byte, err error) {
	const tail = 1000
	output, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrWaitDelay) { // it succeeded, and left something running
		err = nil
	}
	return bytes.TrimSpace(output[max(len(output)-tail, 0):]), err
}

// run returns git's output without its last newline, even if git failed.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := g.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := explain(cmd.Run(), args[0], &stderr)
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// failure is a run of git that failed, in git's own words.
type failure struct {
	message string
	status  int
}

func (f *failure) Error() string { return f.message }

func explain(err error, verb string, stderr *bytes.Buffer) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		said := strings.TrimPrefix(strings.Join(strings.Fields(stderr.String()), " "), "fatal: ")
		return &failure{fmt.Sprintf("git %s: %s", verb, cmp.Or(said, exit.Error())), exit.ExitCode()}
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("git is not on the daemon's PATH; install it")
	case errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left something running
		return nil
	}
	return err
}

func exitedWith(err error, status int) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == status
}

// list runs a command that ends each item with NUL.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// id returns the object that a name stands for, or nothing if there is none.
func (g git) id(ctx context.Context, name string) string {
	id, err := g.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
	if err != nil {
		return ""
	}
	return id
}

func (g git) isAncestor(ctx context.Context, older, newer string) bool {
	_, err := g.run(ctx, "merge-base", "--is-ancestor", older, newer)
	return err == nil
}

// dirty lists the files that differ from HEAD, with the untracked ones if asked.
func (g git) dirty(ctx context.Context, untracked bool) ([]string, error) {
	mode := "--untracked-files=no"
	if untracked {
		mode = "--untracked-files=all"
	}
	files, err := g.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none", mode)
	for i, entry := range files {
		files[i] = entry[len("XY "):]
	}
	return files, err
}

// open returns the checkout that dir lies in, and the commit that it is at.
func open(ctx context.Context, dir string, env []string) (c Checkout, head string, err error) {
	if _, err := os.Stat(dir); err != nil {
		return c, "", api.Errorf(api.NotFound, "the folder %s is gone", dir)
	}
	if c = Locate(dir); c.GitDir == "" {
		return c, "", api.Errorf(api.Failure, "%s is not a git repository; run `git init` and commit first", dir)
	}
	head, err = in(c.Root, env).offline().run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if exitedWith(err, 1) {
		err = api.Errorf(api.Failure, "%s has no commit yet; make a first commit", c.Root)
	}
	return c, head, err
}

// openWorktree is open for a worktree, which must not be mistaken for a repository that its folder lies in.
func openWorktree(ctx context.Context, w api.Worktree, env []string) (c Checkout, head string, err error) {
	if !exists(filepath.Join(w.Path, ".git")) || Locate(w.Path).Root != Resolve(w.Path) {
		return c, "", api.Errorf(api.Failure, "the worktree %s is gone or damaged; its commits are on the branch %s", w.Path, w.Branch)
	}
	return open(ctx, w.Path, env)
}

// onScratchIndex calls do with a git that works on a copy of the checkout's index, and the folder that holds the copy.
func onScratchIndex(c Checkout, env []string, do func(g git, dir string) error) error {
	dir, err := os.MkdirTemp("", "construct-index")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	if err := copyFile(filepath.Join(c.GitDir, "index"), index); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return do(in(c.Root, env).with("GIT_INDEX_FILE="+index), dir)
}

// some lists the first few of many names.
func some(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func branchRef(name string) string { return "refs/heads/" + name }

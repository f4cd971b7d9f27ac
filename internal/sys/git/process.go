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
	"sync"
	"time"

	"construct/internal/api"
	"construct/internal/sys/proc"
)

// Options apply to every program that is run under a context.
type Options struct {
	// Timeout bounds each run of git or of a hook. Zero stands for an hour.
	Timeout time.Duration
	// Job is put in their environment, so that EndJob can find them after a crash.
	Job string
}

type optionsKey struct{}

// With returns a context that carries options.
func With(ctx context.Context, o Options) context.Context {
	return context.WithValue(ctx, optionsKey{}, o)
}

func optionsOf(ctx context.Context) Options {
	o, _ := ctx.Value(optionsKey{}).(Options)
	return o
}

// limit is a time limit and the setting that changes it.
type limit struct {
	time    time.Duration
	setting string
}

func timeLimit(ctx context.Context) limit {
	return limit{cmp.Or(optionsOf(ctx).Timeout, time.Hour), "timeout"}
}

const jobVar = "CONSTRUCT_GIT_JOB"

// EndJob ends the processes that a job left running.
func EndJob(job string) error { return proc.End(proc.Tree{Marker: jobVar + "=" + job}, true) }

// command prepares a program that ends with its children when ctx does or its time is up, politely at first so that
// git removes its lock files. Call finish with the outcome of running it.
func command(ctx context.Context, l limit, env []string, name string, args ...string) (*exec.Cmd, func(error) error) {
	timeUp := api.Errorf(api.TimedOut, "did not finish within %v, and was stopped; %s under [worktree] in config.toml "+
		"sets that limit", l.time, l.setting)
	ctx, cancel := context.WithTimeoutCause(ctx, l.time, timeUp)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.WaitDelay = env, 2*time.Second
	if job := optionsOf(ctx).Job; job != "" {
		cmd.Env = append(env[:len(env):len(env)], jobVar+"="+job)
	}
	proc.Detach(cmd)
	cmd.Cancel = func() error { return proc.SignalGroup(cmd.Process.Pid, proc.Terminate) }
	return cmd, func(err error) error {
		defer cancel()
		switch {
		case err == nil, errors.Is(err, exec.ErrWaitDelay): // it succeeded, and may have left something running
			return nil
		case ctx.Err() == nil:
			return err
		case cmd.Process != nil:
			_ = proc.SignalGroup(cmd.Process.Pid, proc.Kill) // they may all have gone
		}
		return context.Cause(ctx)
	}
}

// runUserProgram runs a hook, and returns the end of what it printed.
func runUserProgram(cmd *exec.Cmd, finish func(error) error) (printed []byte, err error) {
	const tail = 1000
	output, err := cmd.CombinedOutput()
	return bytes.TrimSpace(output[max(len(output)-tail, 0):]), finish(err)
}

// locks holds a channel of one slot for each thing in each repository that has been locked.
var locks sync.Map

// lock waits for one thing in one repository: the list of its worktrees, on which git fails if one is half made,
// or a branch that is being merged into.
func lock(ctx context.Context, common, what string) (unlock func(), err error) {
	entry, _ := locks.LoadOrStore([2]string{common, what}, make(chan struct{}, 1))
	slot := entry.(chan struct{})
	select {
	case slot <- struct{}{}:
		return sync.OnceFunc(func() { <-slot }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

const worktreeList = "worktrees"

// runLocked is run for a command that reads or changes the repository's list of worktrees.
func (g git) runLocked(ctx context.Context, common string, args ...string) (string, error) {
	unlock, err := lock(ctx, common, worktreeList)
	if err != nil {
		return "", err
	}
	defer unlock()
	return g.run(ctx, args...)
}

const scratchPattern = "construct-scratch-%d-"

// scratchDir makes a temporary folder whose name says which process it belongs to.
func scratchDir() (string, error) { return os.MkdirTemp("", fmt.Sprintf(scratchPattern, os.Getpid())) }

// RemoveScratch removes the temporary folders of processes that have died.
func RemoveScratch() {
	entries, _ := os.ReadDir(os.TempDir()) // if it cannot be read, nothing was put there
	for _, entry := range entries {
		var pid int
		if n, _ := fmt.Sscanf(entry.Name(), scratchPattern, &pid); n == 1 {
			if _, running := proc.Find(pid); !running {
				_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name())) // another user's cannot be
			}
		}
	}
}

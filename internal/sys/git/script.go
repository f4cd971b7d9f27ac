package git

import (
	"context"
	"io"
	"time"
)

// Script is one of the user's commands for a worktree: its set-up, teardown or check.
type Script struct {
	Argv    []string
	Dir     string
	Env     []string
	Output  io.Writer // for both streams
	Limit   time.Duration
	Setting string // under [worktree], which sets Limit
}

// Run runs the command. It ends with its children when ctx does or its time is up.
func (s Script) Run(ctx context.Context) error {
	env := append(withoutRepository(s.Env), "PWD="+s.Dir)
	cmd, finish := command(ctx, limit{s.Limit, s.Setting}, env, s.Argv[0], s.Argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, s.Output, s.Output
	return finish(cmd.Run())
}

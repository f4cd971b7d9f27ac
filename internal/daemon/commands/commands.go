// Package commands runs the user's own shell commands in the background: those that a key asks for, and the [hooks].
package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
	"construct/internal/daemon/problem"
	"construct/internal/daemon/scripts"
	"construct/internal/daemon/session"
	"construct/internal/sys/keeper"
	"construct/internal/sys/paths"
	"construct/term"
)

// Options are what the service depends on.
type Options struct {
	Dirs     paths.Dirs
	Config   *config.Live
	Problems *problem.List
	Sessions interface {
		Get(ref string) (api.Session, error)
		Subscribe(name string, from session.Position, handle func(session.Event))
	}
}

// Service runs the commands. Its methods may be called from any goroutine.
type Service struct {
	Options
	ctx     context.Context
	slots   chan struct{} // holds a value for each hook that runs
	started time.Time
	states  map[string]harness.State // as last seen; used only by handle

	mu      sync.Mutex
	waiting map[string][]hook // by session; the first of each is running, or about to
}

// Start begins to run the hooks.
func Start(ctx context.Context, o Options) *Service {
	s := &Service{
		Options: o, ctx: ctx, slots: make(chan struct{}, maxHooks), started: time.Now(),
		states: map[string]harness.State{}, waiting: map[string][]hook{},
	}
	o.Sessions.Subscribe("hooks", session.Position{}, s.handle)
	return s
}

// Run runs a command to its end, even if the caller leaves.
func (s *Service) Run(_ context.Context, _ access.Caller, req api.CommandRequest) (_ api.Text, err error) {
	about := api.Session{Cwd: req.Dir}
	if req.Session != "" {
		if about, err = s.Sessions.Get(req.Session); err != nil {
			return api.Text{}, err
		}
	}
	if strings.TrimSpace(req.Command) == "" {
		return api.Text{}, api.Errorf(api.Invalid, "there is no command to run")
	}
	if len(req.Inherit) == 0 {
		req.Inherit = os.Environ()
	}
	last, err := s.run(s.ctx, req.Command, about, about.Cwd, req.Inherit)
	return api.Text{Text: last}, err
}

// run returns the last line that a command printed. The session is described only in the environment, so that no shell
// reads an agent's words as code.
func (s *Service) run(ctx context.Context, command string, about api.Session, dir string, env harness.Env) (string, error) {
	if err := launch.CheckFolder(dir); err != nil {
		return "", err
	}
	var out scripts.Output
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &out, &out, time.Second
	// With a session's marks the command would be ended with that session's processes.
	cmd.Env = env.Without("CONSTRUCT_SESSION_ID", "CONSTRUCT_SESSION_WIDGETS_DIR").Merge(s.Dirs.Env()...).
		Merge(about.CommandEnv()...).Merge("PWD="+dir, "PATH="+filepath.Dir(keeper.Self(s.Dirs))+":"+env.Get("PATH"))
	err := cmd.Run()
	printed := strings.TrimSpace(out.String())
	last := term.Truncate(term.Visible(printed[strings.LastIndexAny(printed, "\r\n")+1:]), api.MaxName)
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // it has left something running, as `code . &` does
		return last, nil
	}
	return last, fmt.Errorf("%w: %s", err, cmp.Or(last, "it printed nothing"))
}

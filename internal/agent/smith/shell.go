package smith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"construct/harness"
	"construct/harness/provider"
	"construct/internal/agent/tools"
	"construct/internal/api"
)

const (
	shellTool      = "shell"
	shellJobTool   = "shell_job"
	commandTimeout = api.Duration(2 * time.Minute)
)

// shell runs the model's commands.
type shell struct {
	program, dir string
	env          []string

	mu   sync.Mutex
	jobs []*job // those in the background; a job's number is its place here, from 1
}

func newShell(spec harness.Spec) *shell {
	program, err := exec.LookPath("bash") // not the user's own shell: models write for this one
	if err != nil {
		program = "/bin/sh"
	}
	env := append(provider.WithoutKeys(spec.Env), "TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat",
		"GIT_EDITOR=true")
	return &shell{program: program, dir: spec.Cwd, env: env}
}

func (s *shell) tools() []tool {
	return []tool{
		changing(shellTool, "Run a bash command in the session's folder, with no terminal and no input, and return "+
			"its output. Each call starts afresh: cd and variables do not carry over. To read, search or edit files "+
			"use the file tools.", s.plan),
		reading(shellJobTool,
			"Read what a background command has printed since you last looked; wait for it, or stop it.", s.attend),
	}
}

type commandInput struct {
	Command    string       `json:"command" jsonschema:"The command line."`
	Timeout    api.Duration `json:"timeout,omitempty" jsonschema:"End it after so long, like 30s or 10m. Default: 2m."`
	Background bool         `json:"background,omitempty" jsonschema:"Return at once and let it run with no timeout, as for a server."`
}

func (s *shell) plan(in commandInput) (action, error) {
	if strings.TrimSpace(in.Command) == "" {
		return action{}, errors.New("the command is empty")
	}
	return action{summary: in.Command, command: in.Command, run: func(ctx context.Context) (tools.Result, error) {
		j, err := s.start(in.Command)
		if err != nil {
			return tools.Result{}, err
		}
		if in.Background {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.jobs = append(s.jobs, j)
			return tools.Textf("Started as job %d. %s reads its output.", len(s.jobs), shellJobTool), nil
		}
		limit := time.Duration(cmp.Or(in.Timeout, commandTimeout))
		if j.await(ctx, limit) {
			err = j.err
		} else {
			err = errors.Join(
				fmt.Errorf("timed out after %s and was ended; give a longer timeout, or run it in the background", limit),
				j.end())
		}
		return tools.Result{Text: j.output.take()}, err
	}}, nil
}

type jobInput struct {
	Job  int          `json:"job" jsonschema:"The job's number."`
	Wait api.Duration `json:"wait,omitempty" jsonschema:"First wait up to so long for it to end, like 30s."`
	Stop bool         `json:"stop,omitempty" jsonschema:"End it."`
}

func (s *shell) attend(ctx context.Context, in jobInput) (string, error) {
	s.mu.Lock()
	jobs := s.jobs
	s.mu.Unlock()
	if in.Job < 1 || in.Job > len(jobs) {
		return "", fmt.Errorf("there is no job %d; jobs end when you are restarted", in.Job)
	}
	j, state := jobs[in.Job-1], "still running"
	var err error
	switch ended := j.await(ctx, time.Duration(in.Wait)); {
	case ended && j.err != nil:
		state = "ended: " + j.err.Error()
	case ended:
		state = "ended: exit status 0"
	case in.Stop:
		state, err = "stopped", j.end()
	}
	return fmt.Sprintf("%s\n[job %d %s]", j.output.take(), in.Job, state), err
}

func (s *shell) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ending errgroup.Group
	for _, j := range s.jobs {
		ending.Go(j.end)
	}
	return ending.Wait()
}

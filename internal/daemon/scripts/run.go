package scripts

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
	"construct/internal/sys/git"
	"construct/internal/sys/keeper"
)

// MaxOutput is how many bytes are kept of the end of a command's output.
const MaxOutput = 256 << 10

// Output keeps the end of what is written to it. It may be read meanwhile.
type Output struct {
	mu    sync.Mutex
	text  []byte
	total int
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text, o.total = append(o.text, p...), o.total+len(p)
	if len(o.text) > 2*MaxOutput {
		o.text = bytes.Clone(o.text[len(o.text)-MaxOutput:])
	}
	return len(p), nil
}

// since returns what is kept of the output after an offset, and the offset of its end.
func (o *Output) since(offset int) (string, int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text[len(o.text)-min(o.total-offset, len(o.text), MaxOutput):]), o.total
}

func (o *Output) String() string {
	text, total := o.since(0)
	if total > len(text) {
		text = fmt.Sprintf("[%d earlier bytes left out]\n", total-len(text)) + text
	}
	return strings.ToValidUTF8(text, "�")
}

// end returns the last lines, for an error's message.
func (o *Output) end() string {
	const most = 1000
	text := o.String()
	return strings.TrimSpace(strings.ToValidUTF8(text[max(len(text)-most, 0):], ""))
}

// Place is where a command runs.
type Place struct {
	Worktree api.Worktree
	// Owner is the session that wrote the files there, if any has yet. If it is sandboxed, so is the command.
	Owner api.Session
	Env   []string
}

func (s *Service) run(
	ctx context.Context,
	command string,
	at Place,
	setting string,
	limit time.Duration,
	out io.Writer,
) error {
	argv := []string{"/bin/sh", "-c", command}
	// With a session's marks the command would be ended with that session's processes.
	env := harness.Env(at.Env).Without("CONSTRUCT_PORT", "CONSTRUCT_SESSION_ID", "CONSTRUCT_SESSION_WIDGETS_DIR")
	env = env.With("CONSTRUCT_WORKTREE_SOURCE", at.Worktree.Repo)
	if at.Worktree.Port != 0 {
		env = env.With("CONSTRUCT_PORT", fmt.Sprint(at.Worktree.Port))
	}
	if at.Owner.ID != "" && launch.Adapter(at.Owner.Harness).Kind == harness.KindSandbox {
		home := filepath.Join(s.Dirs.Session(at.Owner.ID), "harness", "home")
		sandbox := []string{keeper.Self(s.Dirs), "__sandbox", "--no-terminal", "--shell=/bin/sh", "--home=" + home, "--"}
		argv = append(sandbox, argv...)
		env = env.Merge(s.Dirs.Env()...)
	}
	return git.Script{
		Argv: argv, Dir: at.Worktree.Path, Env: env, Output: out, Limit: cmp.Or(limit, time.Hour), Setting: setting,
	}.Run(ctx)
}

// Check runs a check command.
func (s *Service) Check(ctx context.Context, command string, at Place, out *Output) error {
	return s.run(ctx, command, at, "check_timeout", time.Duration(s.Config.Get().Worktree.CheckTimeout), out)
}

// TearDown runs a teardown command, if there is one.
func (s *Service) TearDown(ctx context.Context, command string, at Place) error {
	if command == "" {
		return nil
	}
	var out Output
	if err := s.run(ctx, command, at, "timeout", time.Duration(s.Config.Get().Worktree.Timeout), &out); err != nil {
		return fmt.Errorf("the worktree's teardown command failed (%w): %s", err, out.end())
	}
	return nil
}

// setup is a set-up command that is running, or has just ended.
type setup struct {
	service     *Service
	key, branch string
	output      Output
	ended       bool // guarded by Service.mu
}

func (u *setup) Write(p []byte) (int, error) {
	n, err := u.output.Write(p)
	u.service.mu.Lock()
	defer u.service.mu.Unlock()
	u.service.printed.Broadcast()
	return n, err
}

// SetUp runs a set-up command, if there is one. WatchSetups shows its output, also by the given key.
func (s *Service) SetUp(ctx context.Context, command string, at Place, key string) error {
	if command == "" {
		return ctx.Err()
	}
	u := &setup{service: s, key: key, branch: at.Worktree.Branch}
	s.mu.Lock()
	s.setups = append(s.setups, u)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		u.ended = true
		s.setups = slices.DeleteFunc(s.setups, func(other *setup) bool { return other == u })
	}()
	var own Output
	fmt.Fprintf(u, "$ %s\n", command)
	limit := time.Duration(s.Config.Get().Worktree.SetupTimeout)
	if err := s.run(ctx, command, at, "setup_timeout", limit, io.MultiWriter(u, &own)); err != nil {
		return fmt.Errorf("the worktree's set-up command failed (%w); fix it in config.toml: %s", err, own.end())
	}
	return nil
}

// WatchSetups sends the output of set-up commands as it comes.
func (s *Service) WatchSetups(
	ctx context.Context,
	_ access.Caller,
	in api.SetupsRequest,
	send func(api.SetupOutput) error,
) error {
	sent := map[*setup]int{}
	for {
		s.mu.Lock()
		printed := s.printed.Next()
		for _, u := range s.setups {
			if _, known := sent[u]; !known && (in.Key == "" || in.Key == u.key) {
				sent[u] = 0
			}
		}
		var pieces []api.SetupOutput
		for u, offset := range sent {
			var text string
			text, sent[u] = u.output.since(offset)
			if text != "" {
				pieces = append(pieces, api.SetupOutput{Branch: u.branch, Text: text})
			}
			if u.ended {
				delete(sent, u)
			}
		}
		s.mu.Unlock()
		for _, piece := range pieces {
			if err := send(piece); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-printed:
		}
	}
}

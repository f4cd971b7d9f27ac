package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/launch"
	"construct/internal/sys/textfile"
)

// textArg returns a prompt: an argument or, if it is "-", standard input.
func textArg(arg string) (string, error) {
	text, err := readArg(arg, api.MaxPrompt)
	return text, cmp.Or(err, launch.CheckPrompt(text))
}

// readArg returns an argument or, if it is "-", standard input. It stops just past the limit, so that the operation
// refuses endless input at once, and in its own words.
func readArg(arg string, limit int64) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)), limit+1))
	if err != nil {
		return "", fmt.Errorf("reading standard input: %w", err)
	}
	return string(text), nil
}

// readFileArg is readArg for an argument that names a file.
func readFileArg(name string, limit int64) (string, error) {
	if name == "-" {
		return readArg(name, limit)
	}
	return textfile.Read(name, limit)
}

// duration is an api.Duration as a flag.
type duration api.Duration

func (d *duration) Set(text string) error { return (*api.Duration)(d).UnmarshalText([]byte(text)) }
func (d *duration) Type() string          { return "D" }
func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func durationFlag(cmd *cobra.Command, d *api.Duration, name, usage string) {
	cmd.Flags().Var((*duration)(d), name, usage)
}

// within runs fn, and gives up after the limit if there is one.
func within(ctx context.Context, limit api.Duration, fn func(context.Context) error) error {
	if limit == 0 {
		return fn(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(limit))
	defer cancel()
	err := fn(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return api.Errorf(api.TimedOut, "timed out after %v", time.Duration(limit))
	}
	return err
}

// waitFor is within for a wait on a session. If the time runs out, it says what the session is held up by.
func (a *app) waitFor(ctx context.Context, session string, limit api.Duration, fn func(context.Context) error) error {
	var timeUp bool
	err := within(ctx, limit, func(ctx context.Context) error {
		defer func() { timeUp = ctx.Err() != nil }()
		return fn(ctx)
	})
	if !timeUp || api.CodeOf(err) != api.TimedOut {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	switch s, _ := call(ctx, a, api.GetSession, target(session)); { // without it, the plain error stands
	case s.State == harness.Blocked:
		return api.Errorf(api.TimedOut, "%v; the session is waiting for an approval or an answer (%s), which "+
			"`construct approvals` lists", err, s.Detail)
	case s.Held != "":
		return api.Errorf(api.TimedOut, "%v; its prompt is held, because %s", err, s.Held)
	case s.State == harness.Working && s.Detail != "":
		return api.Errorf(api.TimedOut, "%v; the session is still working (%s)", err, s.Detail)
	}
	return err
}

type sizeFlag api.Size

func (s *sizeFlag) Type() string   { return "COLSxROWS" }
func (s *sizeFlag) String() string { return "" }
func (s *sizeFlag) Set(text string) error {
	cols, rows, _ := strings.Cut(text, "x")
	s.Cols, _ = strconv.Atoi(cols)
	s.Rows, _ = strconv.Atoi(rows)
	if s.Cols < 1 || s.Rows < 1 {
		return errors.New("write it like 120x40")
	}
	return nil
}

// capFlag is an amount above 0. A 0 would otherwise mean no cap at all.
type capFlag[N int64 | float64] struct {
	value *N
	unit  string
}

func (c *capFlag[N]) Type() string   { return c.unit }
func (c *capFlag[N]) String() string { return "" }
func (c *capFlag[N]) Set(text string) error {
	amount, err := api.ParseAmount(text)
	if *c.value = N(amount); err == nil && *c.value == 0 {
		err = errors.New("write a whole number above 0")
	}
	return err
}

// createFlags are the options that `new`, `run` and `task add` share.
type createFlags struct {
	api.CreateRequest
	worktree string
}

// anyBranch is what --worktree stands for when it names no branch. No branch can have this name.
const anyBranch = "*"

func (o *createFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.Title, "title", "", "the session's `title`")
	f.StringVar(&o.Model, "model", "", "the `model`, passed on where the harness knows how")
	f.StringVar(&o.Cwd, "cwd", "", "the `folder` to start in")
	f.StringVar(&o.Group, "group", "", "the `group` to list it under")
	f.StringArrayVar(&o.Env, "env", nil, "set `K=V`, which is stored with the session")
	f.StringVar(&o.Profile, "profile", "", "a `profile` from the config")
	f.StringVar(&o.Host, "host", "", "start it on this `host` from the config")
	f.StringVar(&o.worktree, "worktree", "", "give it a git worktree of its own, on a new `branch`")
	f.Lookup("worktree").NoOptDefVal = anyBranch
	f.StringVar(&o.Base, "base", "", "give it a worktree that starts at this `ref`; a branch is also its target")
	durationFlag(cmd, &o.Timeout, "timeout", "end it after this long")
	f.BoolVar(&o.Scope.ReadOnly, "read-only", false, "let it change nothing")
	f.BoolVar(&o.Scope.WorkspaceWrite, "workspace-write", false, "let it change only its folder and those of --add-dir")
	f.StringArrayVar(&o.Scope.AllowTools, "allow-tool", nil, "let it use only this `tool`; may be repeated")
	f.StringArrayVar(&o.Scope.DenyTools, "deny-tool", nil, "keep it from using this `tool`; may be repeated")
	f.StringArrayVar(&o.Scope.AddDirs, "add-dir", nil, "let it work in this `folder` too")
	f.StringVar(&o.Scope.SystemPrompt, "system-prompt", "", "`text` to add to its system prompt")
	f.BoolVar(&o.Gate, "gate", false, "ask for approvals where the CLI by itself would not")
	f.BoolVar(&o.AllowAll, "allow-all", false, "consent to a headless mode that approves every tool")
	f.StringVar((*string)(&o.ApprovalMode), "approvals", "", "the approval `mode`: manual, auto-review or always-approve")
	f.Var(&capFlag[float64]{&o.MaxCost, "USD"}, "max-cost", "interrupt it once it and its children have cost so many dollars")
	f.Var(&capFlag[int64]{&o.MaxTokens, "N"}, "max-tokens", "interrupt it once it and its children have used so many tokens")
	f.StringVar(&o.Room, "room", "", "join this `room`, and discover no other")
	f.StringArrayVar(&o.Also, "also", nil, "join this `room` too")
	f.IntVar(&o.Autonomy, "autonomy", 0, "how far room messages may drive it: 0, 1 or 2")
}

// request returns what the options ask for, in the caller's folder and environment.
func (o *createFlags) request(harnessID string, args []string) (req api.CreateRequest, err error) {
	req = o.CreateRequest
	req.Harness, req.Args, req.Worktree = harnessID, args, o.worktree != "" || o.Base != ""
	if o.worktree != anyBranch {
		req.Branch = o.worktree
	}
	if req.Host != "" {
		return req, nil // paths and variables here mean nothing there
	}
	req.Inherit = os.Environ()
	if !strings.HasPrefix(req.Cwd, "~") {
		if req.Cwd, err = filepath.Abs(req.Cwd); err != nil {
			return req, fmt.Errorf("the current folder is gone (%w); use --cwd", err)
		}
	}
	for i, dir := range req.Scope.AddDirs {
		if abs, err := filepath.Abs(dir); err == nil && !strings.HasPrefix(dir, "~") {
			req.Scope.AddDirs[i] = abs
		}
	}
	return req, nil
}

// checkEnforced refuses a daemon of a release that would ignore the limits of a request, and start it without them.
func (a *app) checkEnforced(ctx context.Context, req api.CreateRequest) error {
	if req.Cap == (api.Cap{}) && req.ApprovalMode == "" && !req.Scope.WorkspaceWrite {
		return nil
	}
	_, err := callRetrying(ctx, a, api.GetUsage, api.UsageRequest{Host: req.Host, Since: 1})
	return err
}

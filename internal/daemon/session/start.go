package session

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
	"construct/internal/sys/console"
	"construct/internal/sys/keeper"
	"construct/internal/sys/proc"
)

// child is one run of a session's process.
type child struct {
	session *Session
	ctx     context.Context // ends with the process, or with the daemon
	cancel  context.CancelFunc
	started chan struct{} // closed once the fields down to pid are set, or starting has failed
	gone    chan struct{} // closed once its exit is recorded

	console *console.Console
	spec    harness.Spec
	pid     int

	// Guarded by Session.mu.
	hasFirstPrompt  bool
	submitting      string // the ticket of the prompt that is being typed
	awaited         string // the ticket of the prompt that the next turn answers
	awaitedFromRoom bool
	lineSent        time.Time // when a line was typed whose effect has not shown yet
	expecting       bool      // the runner was started for a prompt that is not queued yet
	finishing       bool      // the runner has been told to exit

	observer atomic.Pointer[observer]
	typing   typing
	probing  sync.Mutex
	probe    probe
}

// startup says how to start a session.
type startup struct {
	inherited harness.Env
	prompt    string
	// stored says that the prompt goes into the session's first record, so that no crash can start it without.
	stored    bool
	by        access.Caller
	fresh     bool // for the first time
	expecting bool // for a prompt that is about to be queued
	resuming  bool // after a reboot, so it counts as alive already
	waking    bool
}

// newChild is called with s.mu held.
func (s *Session) newChild() *child {
	c := &child{session: s, started: make(chan struct{}), gone: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancel(s.service.ctx)
	if s.kind == terminalKind && s.adapter.Kind != harness.KindAgent {
		c.typing.marker = s.lineMarker()
	}
	s.child = c
	return c
}

// start runs the session's program, which continues its conversation if it has one.
func (s *Session) start(ctx context.Context, how startup) error {
	var c *child
	s.locked(func() { c = s.previous })
	if c != nil {
		<-c.gone // its exit may still be being stored
	}
	var first prompt
	if how.stored && how.prompt != "" && s.adapter.Agent && !s.isProgram() {
		first = s.newPrompt(how.prompt)
	}
	err := s.whenUnreserved(ctx, func() error {
		if err := s.checkStart(how); err != nil {
			return err
		}
		if s.OneOff && !how.fresh {
			how.prompt = cmp.Or(how.prompt, s.Prompt)
		}
		c = s.newChild()
		s.ReportsDelivery = s.kind == relayKind
		c.expecting, c.hasFirstPrompt = how.expecting, how.prompt != ""
		s.Alive, s.Archived, s.Ending, s.ExitedUnder, s.ExitCode, s.Memory, s.Agent = true, false, nil, nil, nil, nil, s.Recipe.Inside
		s.Asleep, s.HasTimer, s.Drafting, s.OlderRelease = false, false, false, false
		s.Reading = harness.Reading{State: harness.Starting, Signal: "process"}
		if first.Ticket != "" {
			s.enqueue(&first)
			how.prompt = ""
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer close(c.started)
	err = c.spawn(ctx, how)
	if err == nil {
		return nil
	}
	c.cancel()
	s.change(func() {
		if how.resuming && s.Ending == nil && (proc.DiskFull(err) || s.service.closing()) {
			s.child = nil // it is still to be resumed
		} else {
			s.end(ending{State: harness.Errored, Detail: oneLine("could not start: " + err.Error())})
		}
	})
	s.save()
	s.releaseKeys()
	close(c.gone)
	return err
}

// checkStart says why the session cannot start now, or else counts it as live. The caller holds s.mu.
func (s *Session) checkStart(how startup) error {
	f := s.service
	switch {
	case f.closing():
		return api.Errorf(api.Failure, "the daemon is stopping; try again")
	case how.waking && !s.Asleep:
		return errAwake
	case s.GaveWorktree:
		return api.Errorf(api.Failure, "session %s has handed its work and its worktree to session %s; go on there",
			s.ID, s.HandedTo)
	case s.child != nil || how.resuming && !s.Alive:
		return api.Errorf(api.Failure, "session %s was started or stopped by someone else meanwhile", s.ID)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !s.listing.live && f.countLive() >= api.MaxLiveSessions {
		return api.Errorf(api.TooLarge, "%d sessions are live, which is the limit; stop one first", api.MaxLiveSessions)
	}
	s.listing.live = true
	return nil
}

func (c *child) spawn(ctx context.Context, how startup) error {
	s := c.session
	if how.resuming {
		// A program that ignores HUP can outlive the keeper, and must not run twice.
		s.report(s.endTree(ctx, nil, true))
	}
	if err := s.restoreWorktree(ctx, how.inherited); err != nil {
		return err
	}
	l, err := c.prepare(ctx, how)
	if err != nil {
		return err
	}
	if c.console, err = s.Console(); err != nil {
		return err
	}
	if !how.fresh {
		c.console.Retire()
	}
	gate := launch.Gate(s.adapter, s.Mode, c.spec)
	if how.by.Agent && s.adapter.Agent && gate == harness.GatedByNobody && launch.Support(s.adapter, s.Mode).Gate != gate {
		return api.Errorf(api.Forbidden, "these arguments turn off the approvals of %s, which only a person may do", s.Harness)
	}
	var first prompt
	if l.SendPrompt && (how.prompt != "" || s.hasRunner() && l.OneOff) {
		first = s.newPrompt(how.prompt)
	}
	var size api.Size
	err = s.commit(func() error {
		s.GatedBy, s.OneOff, size = gate, l.OneOff, s.Size
		if l.OneOff {
			s.Prompt = how.prompt
		}
		if s.Timeout > 0 && !how.resuming {
			s.Deadline = time.Now().Add(time.Duration(s.Timeout))
		}
		s.identify(l.ID)
		s.note(harness.Event{Type: harness.SessionStarted, ProviderSessionID: s.ProviderSessionID})
		if first.Ticket != "" {
			s.enqueue(&first)
		}
		if s.Once && !s.hasRunner() {
			s.note(harness.Event{Type: harness.TurnStarted}, harness.Said(harness.User, how.prompt))
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.typing.begin()
	born, err := s.service.Keeper.Spawn(keeper.Spec{
		ID: s.ID, Argv: launch.InSandbox(c.spec, l.Argv), Env: l.Env, Dir: c.spec.Cwd,
		Cols: cmp.Or(size.Cols, 80), Rows: cmp.Or(size.Rows, 24),
	})
	if err != nil {
		return err
	}
	c.spec.Env = l.Env
	c.follow(born)
	return nil
}

// prepare asks the adapter for the command line.
func (c *child) prepare(ctx context.Context, how startup) (l harness.Launch, err error) {
	s := c.session
	view := s.snapshot()
	cwd := view.Cwd
	if s.isShell() && !how.fresh && (view.Worktree == nil || launch.CheckFolder(view.Worktree.Path) == nil) {
		for launch.CheckFolder(cwd) != nil && cwd != filepath.Dir(cwd) {
			cwd = filepath.Dir(cwd)
		}
		s.change(func() { s.Cwd = cwd })
	}
	if err := launch.CheckFolder(cwd); err != nil {
		return l, err
	}
	env, err := s.environ(how.inherited, cwd, !how.fresh)
	if err != nil {
		return l, err
	}
	c.spec = s.spec(env)
	c.spec.Prompt = how.prompt
	if words := c.spec.Command; len(words) > 0 {
		// An upgrade may have moved the program since the session was made.
		if _, missing := launch.LookPath(words[0], env, cwd); missing != nil {
			if words[0], err = launch.LookPath(filepath.Base(words[0]), env, cwd); err != nil {
				return l, missing
			}
		}
	}
	if err := os.MkdirAll(c.spec.Dir, 0o700); err != nil {
		return l, err
	}
	if err := launch.PrepareSandbox(ctx, s.adapter, s.Recipe, c.spec); err != nil {
		return l, err
	}
	if check := launch.Support(s.adapter, s.Mode).Check; check != nil {
		if err := check(c.spec); err != nil {
			return l, err
		}
	}
	if argv := slices.Concat(c.spec.Command, c.spec.Args); s.isProgram() && len(argv) > 0 {
		if _, err := launch.LookPath(argv[0], env, cwd); err != nil {
			return l, err
		}
	}
	if s.hasRunner() {
		argv := []string{c.spec.Self, cmp.Or(s.adapter.Run.Subcommand, "__run")}
		return harness.Launch{Argv: argv, Env: env, SendPrompt: true, OneOff: s.isProgram()}, nil
	}
	if l, err = s.adapter.TUI.Launch(ctx, c.spec); err != nil {
		return l, err
	}
	l.Argv[0], err = launch.LookPath(l.Argv[0], l.Env, cwd)
	return l, err
}

// follow begins to observe a process that the keeper has started, for this daemon or for an earlier one.
func (c *child) follow(born keeper.Child) {
	s, f := c.session, c.session.service
	c.pid = born.Process.PID
	var deadline time.Time
	s.change(func() {
		s.Process, s.pid, deadline = born.Process, c.pid, s.Deadline
		if s.OneOff && s.Reading.State == harness.Starting && !s.hasRunner() {
			s.Reading = harness.Reading{State: harness.Working, Signal: "process", Seen: "it has not exited"}
		}
	})
	if !s.hasRunner() && s.adapter.TUI.Observe != nil {
		c.observe(&observer{pid: c.pid}, s.adapter, s.adapter.TUI.Observe)
	}
	s.running.Store(c)
	if born.PTY != nil {
		c.console.Attach(born.PTY)
	}
	if !s.hasRunner() {
		f.Problems.Go("sending prompts to session "+s.ID, c.deliver)
	}
	c.scheduleProbe()
	if !deadline.IsZero() {
		f.Problems.Go("timing session "+s.ID, func() {
			select {
			case <-c.ctx.Done():
			case <-time.After(time.Until(deadline)):
				why := ending{harness.Errored, timedOut + time.Duration(s.Timeout).String(), true}
				if now := s.snapshot(); now.State == harness.Blocked {
					why.Detail = oneLine(why.Detail + ", waiting for an approval or an answer: " + now.Detail)
				}
				s.report(s.stop(f.ctx, why, true))
			}
		})
	}
}

// Restart ends a session's processes, if it has any, and starts it again.
func (f *Service) Restart(ctx context.Context, by access.Caller, req api.RestartRequest) (api.Session, error) {
	s, err := f.findWritable(by, req.Session)
	if err != nil {
		return api.Session{}, err
	}
	ctx = context.WithoutCancel(ctx) // the caller may be one of the processes that end
	inherited := f.inherited(req.Inherit, s.ID)
	if err := s.stop(ctx, ending{State: harness.Done, Detail: "restarting"}, true); err != nil {
		return api.Session{}, err
	}
	s.change(func() { s.Once = s.Once && !s.adapter.Agent })
	err = s.start(ctx, startup{inherited: inherited})
	return s.snapshot(), err
}

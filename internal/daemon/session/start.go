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
	"construct/internal/daemon/launch"
	"construct/internal/sys/console"
	"construct/internal/sys/keeper"
)

// child is one life of a session's process.
type child struct {
	session *session
	ctx     context.Context // ends with the process, or with the daemon
	cancel  context.CancelFunc
	started chan struct{} // closed once the fields down to pid are set, or starting has failed
	gone    chan struct{} // closed once its exit is recorded

	console *console.Console
	spec    harness.Spec
	pid     int

	// Guarded by Fleet.mu.
	submitting bool      // a prompt is being typed
	awaited    string    // the ticket of the prompt that the next turn answers
	lineSent   time.Time // when a line was typed whose effect has not shown yet
	expecting  bool      // the runner was started for a prompt that is not queued yet
	finishing  bool      // the runner has been told to exit

	observer atomic.Pointer[observer]
	typing   typing
	probing  sync.Mutex
	probe    probe
}

// startup says how to start a session.
type startup struct {
	inherited harness.Env
	prompt    string
	by        Caller
	fresh     bool // for the first time
	expecting bool // for a prompt that is about to be queued
	resuming  bool // after a reboot, so it counts as alive already
}

func (s *session) newChild() *child {
	c := &child{session: s, started: make(chan struct{}), gone: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancel(s.fleet.ctx)
	s.child = c
	return c
}

// start runs the session's program, which continues its conversation if it has one.
func (s *session) start(ctx context.Context, how startup) (err error) {
	f := s.fleet
	var c *child
	if f.locked(func() { c = s.previous }); c != nil {
		<-c.gone // its exit may still be being stored
	}
	f.locked(func() {
		switch {
		case s.deleted:
			err = errDeleted
		case f.closing():
			err = api.Errorf(api.Failure, "the daemon is stopping; try again")
		case s.child != nil || how.resuming && !s.Alive:
			err = api.Errorf(api.Failure, "session %s was started or stopped by someone else meanwhile", s.ID)
		case !s.Alive && f.live() >= api.MaxLiveSessions:
			err = api.Errorf(api.TooLarge, "%d sessions are live, which is the limit; stop one first", api.MaxLiveSessions)
		default:
			c = s.newChild()
			c.expecting = how.expecting
			s.Alive, s.Archived, s.Ending, s.Casualty, s.ExitCode, s.Memory, s.Agent = true, false, nil, nil, nil, nil, ""
			s.Reading = harness.Reading{State: harness.Starting, Signal: "process"}
			if s.OneOff && !how.fresh {
				how.prompt = cmp.Or(how.prompt, s.Prompt)
			}
			f.stamp(&f.rev.order)
		}
	})
	if err != nil {
		return err
	}
	defer close(c.started)
	if err = c.spawn(ctx, how); err != nil {
		c.cancel()
		s.change(func() { s.end(ending{harness.Errored, oneLine("could not start: " + err.Error())}) })
		s.report(s.save())
		close(c.gone)
	}
	return err
}

func (c *child) spawn(ctx context.Context, how startup) error {
	s, f := c.session, c.session.fleet
	if how.resuming {
		// A program that ignores HUP can outlive the keeper, and must not run twice.
		s.report(s.endTree(ctx, nil, true))
	}
	l, err := c.prepare(ctx, how)
	if err != nil {
		return err
	}
	if c.console, err = s.console(); err != nil {
		return err
	}
	if !how.fresh {
		c.console.Retire()
	}
	gate := launch.Gate(s.adapter, s.Mode, c.spec)
	if how.by.Agent && s.adapter.Agent && gate == harness.GatedByNobody && launch.Support(s.adapter, s.Mode).Gate != gate {
		return api.Errorf(api.Forbidden, "these arguments turn off the approvals of %s, which only a person may do", s.Harness)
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
		if l.SendPrompt && (how.prompt != "" || s.driven() && l.OneOff) {
			s.enqueue(how.prompt)
		}
		if s.Once && !s.driven() {
			s.note(harness.Event{Type: harness.TurnStarted}, harness.Said(harness.User, how.prompt))
		}
		return nil
	})
	if err != nil {
		return err
	}
	born, err := f.Keeper.Spawn(keeper.Spec{ID: s.ID, Argv: l.Argv, Env: l.Env, Dir: c.spec.Cwd, Cols: cmp.Or(size.Cols, 80), Rows: cmp.Or(size.Rows, 24)})
	if err != nil {
		return err
	}
	c.spec.Env = l.Env
	c.adopt(born)
	return nil
}

// prepare asks the adapter for the command line.
func (c *child) prepare(ctx context.Context, how startup) (l harness.Launch, err error) {
	s := c.session
	cwd := s.snapshot().Cwd
	if s.Harness == "shell" && !how.fresh {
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
	if check := launch.Support(s.adapter, s.Mode).Check; check != nil {
		if err := check(c.spec); err != nil {
			return l, err
		}
	}
	if argv := slices.Concat(c.spec.Command, c.spec.Args); s.plain() && len(argv) > 0 {
		if _, err := launch.LookPath(argv[0], env, cwd); err != nil {
			return l, err
		}
	}
	if s.driven() {
		argv := []string{c.spec.Self, cmp.Or(s.adapter.Run.Subcommand, "__run")}
		return harness.Launch{Argv: argv, Env: env, SendPrompt: true, OneOff: s.plain()}, nil
	}
	if l, err = s.adapter.TUI.Launch(ctx, c.spec); err != nil {
		return l, err
	}
	l.Argv[0], err = launch.LookPath(l.Argv[0], l.Env, cwd)
	return l, err
}

// adopt begins to follow a process that the keeper has started, now or before this daemon did.
func (c *child) adopt(born keeper.Child) {
	s, f := c.session, c.session.fleet
	c.pid = born.Process.PID
	var deadline time.Time
	s.change(func() {
		s.Process, s.PID, deadline = born.Process, c.pid, s.Deadline
		if s.OneOff && s.Reading.State == harness.Starting && !s.driven() {
			s.Reading = harness.Reading{State: harness.Working, Signal: "process", Seen: "it has not exited"}
		}
	})
	if !s.driven() {
		if observe := s.adapter.TUI.Observe; observe != nil {
			c.observe(&observer{pid: c.pid}, s.adapter, observe)
		}
		f.Go("sending prompts to session "+s.ID, c.deliver)
	}
	s.running.Store(c)
	if born.PTY != nil {
		c.console.Attach(born.PTY)
	}
	c.stir()
	if !deadline.IsZero() {
		f.Go("timing session "+s.ID, func() {
			select {
			case <-c.ctx.Done():
			case <-time.After(time.Until(deadline)):
				why := ending{harness.Errored, timedOut + time.Duration(s.Timeout).String()}
				s.report(s.stop(f.ctx, why, true))
			}
		})
	}
}

// Restart ends a session's processes, if it has any, and starts it again.
func (f *Fleet) Restart(ctx context.Context, by Caller, req api.RestartRequest) (api.Session, error) {
	s, err := f.reach(by, req.Session)
	if err != nil {
		return api.Session{}, err
	}
	ctx = context.WithoutCancel(ctx) // the caller may be one of the processes that end
	inherited := f.inherited(req.Inherit, s.ID)
	if err := s.stop(ctx, ending{harness.Done, "restarting"}, true); err != nil {
		return api.Session{}, err
	}
	s.change(func() { s.Once = s.Once && !s.adapter.Agent })
	err = s.start(ctx, startup{inherited: inherited})
	return s.snapshot(), err
}

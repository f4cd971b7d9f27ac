package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/sys/keeper"
	"construct/internal/sys/proc"
)

// shutdownWindow is how long before the daemon's own end a child may have died of the same shutdown.
const shutdownWindow = 5 * time.Second

// collectExits records each exit that the keeper reports.
func (f *Service) collectExits() {
	for exit := range f.Keeper.Exits() {
		var c *child
		if s, ok := f.Lookup(exit.ID); ok {
			s.locked(func() { c = s.child })
		}
		if c != nil {
			f.Problems.Go("recording the exit of session "+exit.ID, func() { c.exited(exit) })
		}
	}
}

// exited records how the process ended.
func (c *child) exited(exit keeper.Exit) {
	s, f := c.session, c.session.service
	<-c.started
	if c.pid != exit.PID || !s.running.CompareAndSwap(c, nil) {
		return
	}
	defer close(c.gone)
	c.console.Drain()
	c.unobserve(true)
	c.cancel()
	c.typing.end()
	f.peers.Approvals.WithdrawAll(s.ID)
	keeperProcess, _ := proc.Find(f.Keeper.PID())

	var root proc.Process
	s.locked(func() { root = s.Process })
	orphans := proc.Orphans(root)

	var answer []harness.Event
	if s.Once && !s.hasRunner() {
		text, _ := s.text(api.OutputRequest{}) // a fault of the console has been reported
		answer = append(answer, harness.Said(harness.Assistant, strings.TrimSuffix(text, "\n")))
	}
	var archived, deferred bool
	s.change(func() {
		if s.Asleep && s.Ending == nil {
			s.previous, s.child, s.pid = c, nil, 0
			return
		}
		// It stays alive. The next daemon learns of the exit if the keeper lasts, and resumes it if not.
		deferred = f.closing() && s.Ending == nil && (exit.Code != 0 || !s.finite())
		if deferred {
			s.child, s.pid = nil, 0
			return
		}
		s.note(answer...)
		s.Orphans = orphans
		how, asked := c.classifyExit(exit)
		if how.State == harness.Done && s.Ending == nil && (s.Once && s.Task == "" || s.isShell() && !s.OneOff && asked) {
			s.Archived = true
		}
		if s.Ending == nil && !asked && !s.finite() {
			s.ExitedUnder = &keeperProcess
			time.AfterFunc(shutdownWindow, s.confirmExit)
		}
		if exit.Code != keeper.UnknownCode {
			s.ExitCode = &exit.Code
		}
		archived = s.Archived
		s.end(how)
	})
	// Until the exit is on disk the keeper holds it, for the next daemon.
	if s.writer.Flush() == nil && !deferred {
		f.Keeper.Release(s.ID)
	}
	if archived && s.history().Disk { // otherwise memory is the only place for its output
		s.closeConsole()
	}
}

// classifyExit says how to record an exit, and whether the person at the pane asked for it. The caller holds s.mu.
func (c *child) classifyExit(exit keeper.Exit) (how ending, asked bool) {
	s := c.session
	done := ending{State: harness.Done}
	failed := func(detail string) ending { return ending{State: harness.Errored, Detail: detail} }
	typed, leaving := c.typing.lately()
	switch {
	case s.Ending != nil:
		return *s.Ending, true
	case exit.Code == keeper.UnknownCode:
		return failed("ended; its status was lost with the keeper that started it"), false
	case exit.Signal != "":
		return failed("killed by " + exit.Signal), false
	case exit.Code == 0:
		return done, typed || s.isShell()
	case leaving && s.isShell() && !s.OneOff:
		return done, true // the status is that of the last command
	case s.hasRunner() && s.LastTurn.Status == harness.Failed:
		return failed(s.LastTurn.String()), false
	}
	return failed(fmt.Sprintf("exited with status %d", exit.Code)), false
}

// confirmExit takes an exit for the session's own, since no shutdown followed it.
func (s *Session) confirmExit() {
	if !s.service.closing() {
		s.change(func() { s.ExitedUnder = nil })
	}
}

// end marks the session's process as gone, and closes all that waited on it. The caller holds s.mu.
func (s *Session) end(how ending) {
	last := harness.Event{Type: harness.TurnEnded, Status: harness.Cancelled}
	switch {
	case how.TimeLimit:
		last.Status, last.Message, last.Cause, last.By = harness.Failed, how.Detail, harness.CauseTimeout, byTimeLimit
	case how.State == harness.Errored:
		last.Status, last.Message = harness.Failed, how.Detail
	case s.Ending == nil && !s.hasRunner():
		last.Status = harness.Completed
	}
	s.endTurn(last)
	for len(s.Queue) > 0 {
		if p := s.Queue[0]; p.Turn > s.Turn {
			s.note(harness.Event{Type: harness.TurnStarted, Turn: p.Turn}, harness.Said(harness.User, p.Text), last)
		} else {
			s.Queue = s.Queue[1:]
			s.undelivered(p, "the session ended first")
		}
	}
	if how.State == harness.Errored {
		s.note(harness.Event{Type: harness.ErrorReported, Message: how.Detail})
	}
	s.previous = cmp.Or(s.child, s.previous)
	s.Alive, s.child, s.pid, s.held, s.Agent, s.Deadline = false, nil, 0, "", "", time.Time{}
	s.Asleep = false
	s.State, s.Detail, s.Reading = how.State, how.Detail, harness.Reading{}
}

// endTurn ends the running turn, if there is one, and the native subagents. The caller holds s.mu.
func (s *Session) endTurn(last harness.Event) {
	s.note(last)
	s.endSubagents()
}

// Stop ends a session's whole process tree. The record stays.
func (f *Service) Stop(ctx context.Context, by access.Caller, req api.StopRequest) (api.Session, error) {
	s, err := f.findWritable(by, req.Session)
	if err != nil {
		return api.Session{}, err
	}
	how := ending{State: harness.Done, Detail: "stopped"}
	if req.Kill {
		how.Detail = "killed"
	}
	if req.Tree {
		err = s.stopWithChildren(context.WithoutCancel(ctx), by, how, !req.Kill)
	} else {
		err = s.stop(context.WithoutCancel(ctx), how, !req.Kill)
	}
	return s.snapshot(), err
}

// stopWithChildren ends a session before it looks for its children, so that it cannot start another meanwhile.
// One that cannot be ended does not spare the rest.
func (s *Session) stopWithChildren(ctx context.Context, by access.Caller, how ending, polite bool) error {
	own := s.checkScope(by)
	if own == nil {
		own = s.stop(ctx, how, polite)
	}
	children := slices.DeleteFunc(s.service.all(), func(c *Session) bool { return c.Parent != s.ID || c.Native })
	failures := make([]error, len(children))
	var all sync.WaitGroup
	for i, c := range children {
		all.Go(func() { failures[i] = c.stopWithChildren(ctx, by, how, polite) })
	}
	all.Wait()
	return errors.Join(own, errors.Join(failures...))
}

func (s *Session) stop(ctx context.Context, how ending, polite bool) error {
	var c *child
	s.change(func() {
		c, s.ExitedUnder = s.child, nil
		if s.Alive && s.Ending == nil {
			s.Ending = &how
		}
		if s.Alive && c == nil {
			s.end(how) // it was waiting to be resumed
		}
	})
	s.save() // a full disk must not keep a process from being ended
	defer s.releaseKeys()
	return s.endTree(ctx, c, polite)
}

// tree describes the session's processes.
func (s *Session) tree() proc.Tree {
	f := s.service
	tree := proc.Tree{Marker: widgetsVar + "=" + f.Dirs.Widgets(s.ID), Spare: []int{os.Getpid(), f.Keeper.PID()}}
	s.locked(func() { tree.Root, tree.Orphans = s.Process, s.Orphans })
	return tree
}

// endTree ends what the session has left running, and waits until the exit of its child, if any, is recorded.
func (s *Session) endTree(ctx context.Context, c *child, polite bool) error {
	if c != nil {
		<-c.started
	}
	if err := proc.End(s.tree(), polite); err != nil || c == nil {
		return err
	}
	select {
	case <-c.gone:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Minute):
		return api.Errorf(api.Failure, "process %d of session %s has not ended", c.pid, s.ID)
	}
}

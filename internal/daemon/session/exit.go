package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/sys/git"
	"construct/internal/sys/keeper"
	"construct/internal/sys/proc"
)

// shutdownWindow is how long before the daemon's own end a child may have died of the same shutdown.
const shutdownWindow = 5 * time.Second

func (f *Fleet) reap() {
	for exit := range f.Keeper.Exits() {
		var c *child
		f.locked(func() {
			if s := f.sessions[exit.ID]; s != nil {
				c = s.child
			}
		})
		if c != nil {
			f.Go("recording the exit of session "+exit.ID, func() { c.exited(exit) })
		}
	}
}

// exited records how the process ended.
func (c *child) exited(exit keeper.Exit) {
	s, f := c.session, c.session.fleet
	if <-c.started; c.pid != exit.PID || !s.running.CompareAndSwap(c, nil) {
		return
	}
	defer close(c.gone)
	c.console.Drain()
	c.unobserve(true)
	c.cancel()
	holder, _ := proc.Find(f.Keeper.PID())

	var answer []harness.Event
	if s.Once && !s.driven() {
		text, _ := s.text(api.OutputRequest{}) // a fault of the console has been reported
		answer = append(answer, harness.Said(harness.Assistant, strings.TrimSuffix(text, "\n")))
	}
	var archived, deferred bool
	s.change(func() {
		// It stays alive. The next daemon learns of the exit if the keeper lasts, and resumes it if not.
		if deferred = f.closing() && s.Ending == nil && (exit.Code != 0 || !s.OneOff && !s.Once); deferred {
			s.child, s.PID = nil, 0
			return
		}
		s.note(answer...)
		how, asked := c.verdict(exit)
		s.Archived = s.Archived || how.State == harness.Done && s.Ending == nil && (s.Once || s.Harness == "shell" && !s.OneOff && asked)
		if s.Ending == nil && !asked && !s.OneOff && !s.Once {
			s.Casualty = &holder
			time.AfterFunc(shutdownWindow, s.settleCasualty)
		}
		if archived = s.Archived; exit.Code != keeper.UnknownCode {
			s.ExitCode = &exit.Code
		}
		s.end(how)
	})
	// Until the exit is on disk the keeper holds it, for the next daemon.
	if err := s.save(); err != nil {
		s.report(err)
	} else if !deferred {
		f.Keeper.Release(s.ID)
	}
	if archived && s.history().Disk { // else memory is the only place for its output
		s.closeConsole()
	}
}

// verdict says how to record an exit, and whether the person at the pane asked for it. The caller holds f.mu.
func (c *child) verdict(exit keeper.Exit) (how ending, asked bool) {
	s := c.session
	recent, leaving := c.typing.lately()
	switch {
	case s.Ending != nil:
		return *s.Ending, true
	case exit.Code == keeper.UnknownCode:
		return ending{harness.Errored, "ended; its status was lost with the keeper that started it"}, false
	case exit.Signal != "":
		return ending{harness.Errored, "killed by " + exit.Signal}, false
	case exit.Code == 0:
		return ending{harness.Done, ""}, recent || s.Harness == "shell"
	case leaving && s.Harness == "shell" && !s.OneOff:
		return ending{harness.Done, ""}, true // the status is that of the last command
	case s.driven() && strings.HasPrefix(s.Outcome, failedTurn):
		return ending{harness.Errored, s.Outcome}, false
	}
	return ending{harness.Errored, fmt.Sprintf("exited with status %d", exit.Code)}, false
}

// settleCasualty takes an exit for the session's own, since no shutdown followed it.
func (s *session) settleCasualty() {
	if !s.fleet.closing() {
		s.change(func() { s.Casualty = nil })
	}
}

// end marks the session's process as gone, and closes all that waited on it. The caller holds f.mu.
func (s *session) end(how ending) {
	status, cause := harness.Cancelled, ""
	switch {
	case how.State == harness.Errored:
		status, cause = harness.Failed, how.Detail
	case s.Ending == nil && !s.driven():
		status = harness.Completed
	}
	s.abandon(status, cause)
	for len(s.Queue) > 0 {
		if p := s.Queue[0]; p.Turn > s.Turn {
			s.note(harness.Event{Type: harness.TurnStarted, Turn: p.Turn}, harness.Said(harness.User, p.Text))
			s.abandon(status, cause)
		} else {
			s.Queue = s.Queue[1:]
			s.undelivered(p, "the session ended first")
		}
	}
	if how.State == harness.Errored {
		s.note(harness.Event{Type: harness.ErrorReported, Message: how.Detail})
	}
	s.previous = cmp.Or(s.child, s.previous)
	s.Alive, s.child, s.PID, s.Held, s.Agent, s.Deadline = false, nil, 0, "", "", time.Time{}
	s.State, s.Detail, s.Reading = how.State, how.Detail, harness.Reading{}
	s.fleet.stamp(&s.fleet.rev.order)
}

// abandon ends the running turn, the open approvals and the native subagents. The caller holds f.mu.
func (s *session) abandon(status harness.Status, cause string) {
	for len(s.Pending) > 0 {
		s.resolve(s.Pending[0], harness.Decision{Verdict: harness.Withdrawn})
	}
	if s.Running {
		s.note(harness.Event{Type: harness.TurnEnded, Status: status, Message: cause})
	}
	s.retireSubagents()
}

// Stop ends a session's whole process tree. The record stays.
func (f *Fleet) Stop(ctx context.Context, by Caller, req api.StopRequest) (api.Session, error) {
	s, err := f.reach(by, req.Session)
	if err != nil {
		return api.Session{}, err
	}
	how := ending{harness.Done, "stopped"}
	if req.Kill {
		how.Detail = "killed"
	}
	err = s.stop(context.WithoutCancel(ctx), how, !req.Kill)
	return s.snapshot(), err
}

func (s *session) stop(ctx context.Context, how ending, polite bool) error {
	var c *child
	// A full disk must not keep a process from being ended.
	s.report(s.commit(func() error {
		if c, s.Casualty = s.child, nil; s.Alive && s.Ending == nil {
			s.Ending = &how
		}
		if s.Alive && c == nil {
			s.end(how) // it was waiting to be resumed
		}
		return nil
	}))
	return s.endTree(ctx, c, polite)
}

// endTree ends what the session has left running, and waits until the exit of its child, if any, is recorded.
func (s *session) endTree(ctx context.Context, c *child, polite bool) error {
	if c != nil {
		<-c.started
	}
	tree := proc.Tree{Marker: widgetsVar + "=" + s.fleet.Dirs.Widgets(s.ID), Spare: []int{os.Getpid(), s.fleet.Keeper.PID()}}
	s.fleet.locked(func() { tree.Root = s.Process })
	if err := proc.End(tree, polite); err != nil || c == nil {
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

// Delete ends a session and removes all that is stored for it, unless that would lose work in its worktree.
func (f *Fleet) Delete(ctx context.Context, by Caller, req api.DeleteRequest) error {
	s, err := f.find(req.Session)
	if err != nil {
		return err
	}
	if err := f.permit(by, s); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	w := s.snapshot().Worktree
	if w != nil && !req.Force {
		if err := cmp.Or(git.Loss(ctx, *w), f.Occupied(s.ID, w.Path)); err != nil {
			return err
		}
	}
	if !s.Native {
		if err := s.stop(ctx, ending{harness.Done, "stopped"}, true); err != nil {
			return err
		}
	}
	if w != nil {
		if err := git.Remove(ctx, *w, req.Force); err != nil {
			return err
		}
	}
	return s.remove()
}

// Occupied refuses to take a folder from under another live session.
func (f *Fleet) Occupied(owner, dir string) error {
	for _, other := range f.List(false) {
		if other.ID != owner && !other.Native && !other.State.Ended() && strings.HasPrefix(other.Cwd+"/", dir+"/") {
			return api.Errorf(api.Failure, "session %s is running in this worktree; stop it first, or use --force", other.ID)
		}
	}
	return nil
}

// remove forgets an ended session and its native subagents.
func (s *session) remove() (err error) {
	f := s.fleet
	// Renaming the folder is the moment of deletion, so that a crash cannot leave half a session.
	dir := f.Dirs.Session(s.ID)
	s.saving.Lock()
	if err = os.Rename(dir, dir+deletedSuffix); err == nil || errors.Is(err, os.ErrNotExist) {
		err = nil
		s.change(func() {
			s.deleted = true
			delete(f.sessions, s.ID)
			f.stamp(&f.rev.order)
		})
	}
	s.saving.Unlock()
	if err != nil {
		return fmt.Errorf("cannot delete session %s: %w", s.ID, err)
	}
	s.opening.Lock()
	if c := s.terminal.Swap(nil); c != nil {
		c.Discard()
	}
	s.opening.Unlock()
	f.Keeper.Forget(s.ID)
	for _, sub := range f.all() {
		if sub.Native && sub.snapshot().Parent == s.ID {
			err = errors.Join(err, sub.remove())
		}
	}
	return errors.Join(err, os.RemoveAll(dir+deletedSuffix))
}

const deletedSuffix = ".deleted"

// Prune deletes the archived sessions that ended long enough ago, apart from pinned ones.
func (f *Fleet) Prune(ctx context.Context, by Caller, req api.PruneRequest) api.Pruned {
	result := api.Pruned{Deleted: []string{}}
	for _, s := range f.List(true) {
		if !s.Archived || s.Pinned || time.Since(s.StateSince) < time.Duration(req.OlderThan) {
			continue
		}
		if err := f.Delete(ctx, by, api.DeleteRequest{Target: api.Target{Session: s.ID}}); err == nil {
			result.Deleted = append(result.Deleted, s.ID)
		} else if api.CodeOf(err) != api.NotFound {
			result.Kept = append(result.Kept, s.ID+": "+err.Error())
		}
	}
	return result
}

// DropWorktree records that a session's worktree is gone, and sends the session back to the checkout that it came from.
func (f *Fleet) DropWorktree(id string) error {
	s, err := f.find(id)
	if err != nil {
		return err
	}
	return s.commit(func() error {
		if s.Worktree != nil {
			s.Cwd, s.Worktree = s.Worktree.Repo, nil
		}
		return nil
	})
}

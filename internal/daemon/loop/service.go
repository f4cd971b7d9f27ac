package loop

import (
	"context"
	"path/filepath"
	"sync"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/daemon/access"
	"construct/internal/daemon/problem"
	"construct/internal/daemon/session"
	"construct/internal/sys/paths"
)

// Sessions is what this service needs of the session service.
type Sessions interface {
	Get(ref string) (api.Session, error)
	Permit(by access.Caller, ref string) (api.Session, error)
	Finite(id string) bool
	Send(context.Context, access.Caller, api.SendRequest) (api.Sent, error)
	Subscribe(name string, from session.Position, handle func(session.Event))
}

// Service runs the schedule. A loop is checked against its maker's rights when it is made or changed, and then runs
// with the user's.
type Service struct {
	ctx      context.Context
	sessions Sessions
	problems *problem.List
	schedule *Schedule
	changed  cond.Flag
	sending  sync.Map // sessions whose prompt is on its way
}

// Start loads the loops and runs them until ctx ends.
func Start(ctx context.Context, dirs paths.Dirs, sessions Sessions, problems *problem.List) *Service {
	schedule, trouble := Open(filepath.Join(dirs.Data, "loops.json"))
	problems.Add(trouble)
	s := &Service{ctx: ctx, sessions: sessions, problems: problems, schedule: schedule, changed: cond.NewFlag()}
	from := session.Position{Seq: map[string]int64{}}
	for _, l := range schedule.List("") {
		from.Seq[l.Session] = session.Latest
	}
	sessions.Subscribe("loops", from, s.handle)
	problems.Go("running loops", s.run)
	return s
}

func (s *Service) handle(e session.Event) {
	switch id := e.Session.ID; e.Kind {
	case session.Changed:
		s.changed.Raise()
	case session.Deleted:
		err := s.schedule.Remove(func(l api.Loop) bool { return l.Session == id })
		s.problems.Report(s.ctx, "removing the loops of session "+id, err)
	}
}

// Create adds a loop. It refuses a session that will never be idle, where the loop would never run.
func (s *Service) Create(by access.Caller, in api.LoopRequest) (api.Loop, error) {
	target, err := s.sessions.Permit(by, in.Session)
	switch {
	case err != nil:
		return api.Loop{}, err
	case s.sessions.Finite(target.ID):
		return api.Loop{}, api.Errorf(api.Failure, "session %s is a run or a command, which ends and is never idle, so a "+
			"loop would never fire; start a session with `construct new`", target.ID)
	case target.State.Ended():
		return api.Loop{}, api.Errorf(api.Failure,
			"session %s has ended, so a loop would not fire; `construct restart %[1]s` starts it again", target.ID)
	}
	defer s.changed.Raise()
	return s.schedule.Create(target.ID, session.RunsAgent(target), in)
}

// Update changes a loop.
func (s *Service) Update(by access.Caller, in api.LoopRequest) (api.Loop, error) {
	if l, err := s.find(by, in.ID); err != nil {
		return l, err
	}
	defer s.changed.Raise()
	return s.schedule.Update(in)
}

// Remove removes a loop.
func (s *Service) Remove(by access.Caller, in api.LoopRequest) error {
	found, err := s.find(by, in.ID)
	if err != nil {
		return err
	}
	return s.schedule.Remove(func(l api.Loop) bool { return l.ID == found.ID })
}

func (s *Service) find(by access.Caller, id string) (api.Loop, error) {
	l, err := s.schedule.Get(id)
	if err == nil && by.Agent {
		_, err = s.sessions.Permit(by, l.Session)
	}
	return l, err
}

// List returns a session's loops, or all of them if none is named.
func (s *Service) List(in api.Target) ([]api.Loop, error) {
	if in.Session == "" {
		return s.schedule.List(""), nil
	}
	target, err := s.sessions.Get(in.Session)
	return s.schedule.List(target.ID), err
}

// free reports whether a loop's session can take its prompt now.
func (s *Service) free(l api.Loop) bool {
	_, busy := s.sending.Load(l.Session)
	target, err := s.sessions.Get(l.Session)
	idle := target.State == harness.Idle || target.State == harness.Unknown
	return !busy && err == nil && idle && target.Queued == 0 && (!l.AgentOnly || session.RunsAgent(target))
}

func (s *Service) run() {
	for {
		due, next, err := s.schedule.Take(s.free)
		s.problems.Track("running loops", err)
		for _, l := range due {
			s.sending.Store(l.Session, true)
			s.problems.Go("running loop "+l.ID, func() {
				defer s.changed.Raise()
				defer s.sending.Delete(l.Session)
				_, err := s.sessions.Send(s.ctx, access.Caller{}, api.SendRequest{
					Target: api.Target{Session: l.Session}, Text: l.Prompt, Queue: true, AgentOnly: l.AgentOnly,
				})
				s.problems.Report(s.ctx, "loop "+l.ID, err)
			})
		}
		select {
		case <-s.ctx.Done():
			return
		case <-s.changed:
		case <-cond.After(next):
		}
	}
}

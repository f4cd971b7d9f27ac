package room

import (
	"cmp"
	"slices"
	"sync"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/daemon/access"
	"construct/internal/daemon/session"
)

// presence is what the rooms were last told of one session.
type presence struct {
	mu        sync.Mutex // keeps one session's joining and leaving in order
	seen      bool
	live      bool
	joins     bool // by itself
	title     string
	turnEnded bool // and no wake has been considered since
}

func (s *Service) presence(id string) *presence {
	p, _ := s.known.LoadOrStore(id, new(presence))
	return p.(*presence)
}

func (s *Service) handle(e session.Event) {
	switch id := e.Session.ID; e.Kind {
	case session.Changed:
		s.syncSession(id)
		switch e.Session.State {
		case harness.Working:
			s.problems.Track("renewing leases", s.Touch(id))
		case harness.Idle:
			s.idle.Raise()
		}
	case session.TurnStarted, session.TurnEnded:
		p := s.presence(id)
		p.mu.Lock()
		p.turnEnded = e.Kind == session.TurnEnded
		p.mu.Unlock()
		s.idle.Raise()
	case session.Deleted:
		s.known.Delete(id)
		s.problems.Report(s.ctx, "leaving a room", s.Depart(id, true))
	}
}

// syncSession joins a session to its rooms or takes it out, if it has started or ended since the last call.
func (s *Service) syncSession(id string) {
	p := s.presence(id)
	p.mu.Lock()
	defer p.mu.Unlock()
	now, err := s.sessions.Get(id)
	live := err == nil && !now.State.Ended() && !now.Native
	if live && now.PID == 0 {
		return // its environment, which may name rooms, is not known until it has started
	}
	asked, joinable := s.sessions.RoomsOf(id)
	joins := live && joinable && (asked.Room != "" || asked.Autonomy != 0 || len(asked.Also) > 0 || session.RunsAgent(now))
	switch {
	case joins && (!p.joins || now.Title != p.title):
		c := Caller{Session: id, Title: now.Title, Agent: true}
		c.Cwd, c.Harness, c.Shared = now.Cwd, cmp.Or(now.Agent, now.Harness), SharedIn(s.sessions.Env(id))
		join := api.JoinRequest{RoomRequest: api.RoomRequest{Room: asked.Room}, Also: asked.Also, Autonomy: &asked.Autonomy}
		s.problems.Track("session "+id+" is in no room", s.Arrive(c, join))
	case p.joins && !joins, !live && (p.live || !p.seen):
		s.problems.Track("session "+id+" is in no room", nil)
		s.problems.Track("leaving a room", s.Depart(id, false))
	}
	p.seen, p.live, p.joins, p.title = true, live, joins, now.Title
}

func (s *Service) run() {
	for cond.Sleep(s.ctx, batch) {
		changed := s.Changed()
		next, err := s.Sweep()
		s.problems.Track("keeping rooms", err)
		s.badgeAndWake()
		select {
		case <-s.ctx.Done():
		case <-changed:
		case <-s.idle:
		case <-cond.After(next):
		}
	}
}

// badgeAndWake sets the sessions' badges, and wakes the agents that are to be woken.
func (s *Service) badgeAndWake() {
	defer s.problems.Guard("keeping rooms")
	for id, badge := range s.Badges() {
		now, err := s.sessions.Get(id)
		if err != nil {
			continue
		}
		if now.Unread != badge.Unread || !slices.Equal(now.Contested, badge.Contested) {
			s.sessions.SetBadges(id, func(b *api.Badges) { b.Unread, b.Contested = badge.Unread, badge.Contested })
		}
		if now.State != harness.Idle {
			continue
		}
		idle := Idle{Session: id, Turn: now.Turn, Fresh: s.presence(id).takeTurnEnded()}
		if badge.Unread > 0 && now.Queued == 0 && session.RunsAgent(now) {
			s.wakeSession(idle)
		}
	}
	wakes, err := s.OutsideWakes()
	s.problems.Track("waking agents", err)
	for _, wake := range wakes {
		s.problems.Go("waking an agent", func() { s.problems.Report(s.ctx, "waking "+wake.Member, wake.Deliver(s.ctx)) })
	}
}

func (p *presence) takeTurnEnded() (ended bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ended, p.turnEnded = p.turnEnded, false
	return ended
}

func (s *Service) wakeSession(idle Idle) {
	doing := "waking session " + idle.Session
	prompt, err := s.Wake(idle)
	s.problems.Report(s.ctx, doing, err)
	if prompt == "" {
		return
	}
	s.problems.Go(doing, func() {
		_, err := s.sessions.Send(s.ctx, access.Caller{}, api.SendRequest{
			Target: api.Target{Session: idle.Session}, Text: prompt, Queue: true, AgentOnly: true,
		})
		s.problems.Report(s.ctx, doing, err)
	})
}

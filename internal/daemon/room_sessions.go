package daemon

import (
	"cmp"
	"context"
	"slices"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/room"
	"construct/internal/daemon/session"
)

// presence is what the rooms know of a session.
type presence struct {
	live  bool
	joins bool // by itself
	title string
	turn  int  // the latest that was seen to have ended
	fresh bool // and no wake has been considered since
}

// keepRooms keeps the members in step with the sessions, and the sessions' badges and wakes in step with the rooms.
func (d *daemon) keepRooms(ctx context.Context) {
	for id := range d.rooms.Standings() {
		d.notice(ctx, id)
	}
	d.followSessions(ctx, "following sessions for rooms", func(s api.Session) {
		d.notice(ctx, s.ID)
		if s.State == harness.Working {
			d.report(ctx, "renewing leases", d.rooms.Touch(s.ID))
		}
	}, func(id string) {
		d.rooms.mu.Lock()
		defer d.rooms.mu.Unlock()
		delete(d.rooms.sessions, id)
		d.report(ctx, "leaving a room", d.rooms.Depart(id, true))
	})
	d.fleet.Go("keeping rooms", func() {
		for rest(ctx, 10*time.Millisecond) {
			changed := d.rooms.Changed()
			next, err := d.rooms.Sweep()
			d.report(ctx, "keeping rooms", err)
			d.tend(ctx)
			select {
			case <-ctx.Done():
			case <-changed:
			case <-d.rooms.idle:
			case <-alarm(next):
			}
		}
	})
}

// catchUp notices every session now, so that a command sees one that the command before it started or stopped.
func (d *daemon) catchUp(ctx context.Context) {
	for _, s := range d.fleet.List(false) {
		d.notice(ctx, s.ID)
	}
}

// notice tells the rooms what has become of a session since they last heard.
func (d *daemon) notice(ctx context.Context, id string) {
	d.rooms.mu.Lock()
	defer d.rooms.mu.Unlock()
	s, err := d.fleet.Get(id)
	live := err == nil && !s.State.Ended() && !s.Native
	if live && s.PID == 0 {
		return // its environment, which may name rooms, is not known until it has started
	}
	was, known := d.rooms.sessions[id]
	asked := d.askedOfRooms(s)
	now := presence{live: live, title: s.Title, turn: was.turn, fresh: was.fresh && s.State == harness.Idle}
	now.joins = live && s.Harness != harness.Group && (asked.Room != "" || asked.Autonomy != 0 || len(asked.Also) > 0 || runsAgent(s))
	if s.State == harness.Idle {
		now.turn, now.fresh = s.Turn, now.fresh || known && s.Turn > was.turn
		d.rooms.idle.raise()
	}
	d.rooms.sessions[id] = now
	switch {
	case now.joins && (!was.joins || now.title != was.title):
		c := room.Caller{Session: id, Title: s.Title, Agent: true}
		c.Cwd, c.Harness, c.Shared = s.Cwd, cmp.Or(s.Agent, s.Harness), room.SharedIn(d.fleet.Env(id))
		join := api.JoinRequest{RoomRequest: api.RoomRequest{Room: asked.Room}, Also: asked.Also, Autonomy: &asked.Autonomy}
		d.report(ctx, "session "+id+" is in no room", d.rooms.Arrive(c, join))
	case was.joins && !now.joins, !live && (was.live || !known):
		d.report(ctx, "leaving a room", d.rooms.Depart(id, false))
	}
}

// askedOfRooms returns a session's room options. A group is in no room itself, and its members have its options.
func (d *daemon) askedOfRooms(s api.Session) session.Rooms {
	if s.Parent != "" {
		if parent, err := d.fleet.Get(s.Parent); err == nil && parent.Harness == harness.Group {
			return d.fleet.RoomsOf(parent.ID)
		}
	}
	return d.fleet.RoomsOf(s.ID)
}

// tend sets the badges, and wakes the agents that are to be woken.
func (d *daemon) tend(ctx context.Context) {
	defer d.fleet.Guard("keeping rooms")
	for id, standing := range d.rooms.Standings() {
		s, err := d.fleet.Get(id)
		if err != nil {
			continue
		}
		if s.Unread != standing.Unread || !slices.Equal(s.Contested, standing.Contested) {
			d.fleet.SetBadges(id, func(b *api.Badges) { b.Unread, b.Contested = standing.Unread, standing.Contested })
		}
		if fresh := d.rooms.takeFresh(id); standing.Unread > 0 && s.State == harness.Idle && s.Queued == 0 && runsAgent(s) {
			d.wake(ctx, room.Idle{Session: id, Turn: s.Turn, Fresh: fresh})
		}
	}
	knocks, err := d.rooms.Knocks()
	d.report(ctx, "keeping rooms", err)
	for _, knock := range knocks {
		d.fleet.Go("waking an agent", func() { d.report(ctx, "waking "+knock.Member, knock.Deliver(ctx)) })
	}
}

func (r *rooms) takeFresh(id string) (fresh bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.sessions[id]; p.fresh {
		fresh, p.fresh = true, false
		r.sessions[id] = p
	}
	return fresh
}

func (d *daemon) wake(ctx context.Context, idle room.Idle) {
	doing := "waking session " + idle.Session
	prompt, err := d.rooms.Wake(idle)
	if d.report(ctx, doing, err); prompt == "" {
		return
	}
	d.fleet.Go(doing, func() {
		_, err := d.fleet.Send(ctx, session.Caller{}, api.SendRequest{Target: api.Target{Session: idle.Session}, Text: prompt, Queue: true, AgentOnly: true})
		d.report(ctx, doing, err)
	})
}

package daemon

import (
	"cmp"
	"context"
	"reflect"
	"sync"
	"time"

	"construct/internal/api"
	"construct/internal/daemon/room"
)

// rooms is the room store, and what the daemon has last told it of each session.
type rooms struct {
	*room.Store
	idle flag // some session may have become free to wake

	mu       sync.Mutex
	sessions map[string]presence
}

func (d *daemon) serveRooms(ctx context.Context) {
	store, problems := room.Open(room.Dir(d.fleet.Dirs))
	for _, problem := range problems {
		d.fleet.Problem(problem)
	}
	d.rooms.Store, d.rooms.idle, d.rooms.sessions = store, newFlag(), map[string]presence{}
	inRoom(d, api.JoinRoom, store.Join)
	inRoom(d, api.LeaveRoom, func(c room.Caller, _ api.RoomRequest) (api.None, error) { return api.None{}, store.Leave(c) })
	inRoom(d, api.ListRooms, d.listRooms)
	inRoom(d, api.SetRoomCap, store.SetCap)
	inRoom(d, api.RoomHistory, store.History)
	inRoom(d, api.PostMessage, store.Post)
	inRoom(d, api.ReceiveMessage, store.Receive)
	inRoom(d, api.CountUnread, store.Unread)
	inRoom(d, api.ClaimLease, store.Claim)
	inRoom(d, api.RenewLease, store.Renew)
	inRoom(d, api.ReleaseLease, store.Release)
	inRoom(d, api.CheckLease, store.Check)
	inRoom(d, api.ListLeases, store.ListLeases)
	inRoom(d, api.NoteRead, store.NoteRead)
	inRoom(d, api.CheckDrift, store.Drift)
	inRoom(d, api.Nudge, store.Nudge)
	stream(d, api.WatchRooms, d.watchRooms)
	handle(d, api.RoomHook, func(ctx context.Context, p *peer, in api.RoomHookRequest) (api.Text, error) {
		reply, err := store.Hook(d.roomCaller(ctx, p, in.Caller), in)
		d.report(ctx, "a hook of the rooms", err) // the hook itself says nothing, whatever happens
		return api.Text{Text: reply}, err
	})
	d.keepRooms(ctx)
}

// inRoom binds an operation that wants to know which member is calling.
func inRoom[In interface{ From() api.RoomCaller }, Out any](d *daemon, op api.Op[In, Out], fn func(room.Caller, In) (Out, error)) {
	handle(d, op, func(ctx context.Context, p *peer, in In) (out Out, err error) {
		if in.From().As != "" && p.caller().Agent {
			return out, api.Errorf(api.Forbidden, "an agent speaks only as itself; leave out --as")
		}
		d.catchUp(ctx)
		return fn(d.roomCaller(ctx, p, in.From()), in)
	})
}

func (d *daemon) roomCaller(ctx context.Context, p *peer, said api.RoomCaller) room.Caller {
	by, c := p.caller(), room.Caller{RoomCaller: said}
	c.Agent = by.Agent
	switch s, err := d.fleet.Get(by.Session); {
	case said.As != "":
	case err == nil && !s.State.Ended():
		d.notice(ctx, s.ID)
		c.Session, c.Title, c.Cwd, c.Harness = s.ID, s.Title, cmp.Or(said.Cwd, s.Cwd), cmp.Or(s.Agent, s.Harness)
	case said.Via != "":
		c.Trace(by.PID)
	}
	return c
}

// listRooms takes a named session's point of view, if there is one.
func (d *daemon) listRooms(c room.Caller, in api.WhoRequest) ([]api.Room, error) {
	if in.Session == "" {
		return d.rooms.Rooms(c, in)
	}
	s, err := d.fleet.Get(in.Session)
	if err != nil {
		return nil, err
	}
	rooms, err := d.rooms.Rooms(room.Caller{RoomCaller: api.RoomCaller{Cwd: s.Cwd}, Session: s.ID}, in)
	for _, r := range rooms {
		for i := range r.Members {
			r.Members[i].You = r.Members[i].ID == c.Session
		}
	}
	return rooms, err
}

// roomRefresh is how often someone who watches is shown what no change announces: renewals, and deaths outside construct.
const roomRefresh = 2 * time.Second

func (d *daemon) watchRooms(ctx context.Context, p *peer, in api.WhoRequest, send func([]api.Room) error) error {
	d.catchUp(ctx)
	c := d.roomCaller(ctx, p, in.Caller)
	for last := []api.Room(nil); rest(ctx, 10*time.Millisecond); {
		changed := d.rooms.Changed()
		now, err := d.listRooms(c, in)
		if err == nil && !reflect.DeepEqual(now, last) {
			last, err = now, send(now)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(roomRefresh):
		}
	}
	return ctx.Err()
}

// roomHook answers a hook that was injected into a session, once its observer has had nothing to say.
func (d *daemon) roomHook(ctx context.Context, p *peer, in api.HookRequest) []byte {
	r := api.RoomHookRequest{Event: in.Event}
	r.Caller = api.RoomCaller{Via: api.ViaHook, Harness: in.Harness}
	if !room.ReadHook(&r, in.Payload) {
		return nil
	}
	reply, err := d.rooms.Hook(d.roomCaller(ctx, p, r.Caller), r)
	d.report(ctx, "a hook of the rooms", err)
	return []byte(reply)
}

package room

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"sync"
	"time"

	"construct/harness"
	"construct/harness/catalog"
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
	List(archived bool) []api.Session
	Env(id string) harness.Env
	RoomsOf(id string) (_ session.Rooms, joinable bool)
	NoteHeld(id, answer string)
	SetBadges(id string, fn func(*api.Badges))
	Send(context.Context, access.Caller, api.SendRequest) (api.Sent, error)
	Subscribe(name string, from session.Position, handle func(session.Event))
}

// Service joins the rooms to the fleet: it keeps the members in step with the sessions, and wakes agents.
type Service struct {
	*Store
	ctx      context.Context
	sessions Sessions
	problems *problem.List
	idle     cond.Flag // some session may have become free to wake
	known    sync.Map  // a *presence for each session
}

// Start loads the rooms, and keeps them until ctx ends.
func Start(ctx context.Context, dirs paths.Dirs, sessions Sessions, problems *problem.List) *Service {
	store, troubles := Open(Dir(dirs))
	for _, trouble := range troubles {
		problems.Add(trouble)
	}
	s := &Service{Store: store, ctx: ctx, sessions: sessions, problems: problems, idle: cond.NewFlag()}
	from := session.Position{Seq: map[string]int64{}}
	for id := range store.Badges() {
		from.Seq[id] = session.Latest
		s.syncSession(id)
	}
	sessions.Subscribe("rooms", from, s.handle)
	problems.Go("keeping rooms", s.run)
	return s
}

// Caller says which member makes a call, having first brought the members up to date: a command must see a session
// that the command before it started or stopped.
func (s *Service) Caller(by access.Caller, said api.RoomCaller) (Caller, error) {
	if said.As != "" && by.Agent {
		return Caller{}, api.Errorf(api.Forbidden, "an agent speaks only as itself; leave out --as")
	}
	for _, other := range s.sessions.List(false) {
		s.syncSession(other.ID)
	}
	return s.caller(by, said), nil
}

func (s *Service) caller(by access.Caller, said api.RoomCaller) Caller {
	if by.Sandboxed { // it is a member as its session, in its session's folder
		said = api.RoomCaller{Via: said.Via}
	}
	c := Caller{RoomCaller: said, Agent: by.Agent, Sandboxed: by.Sandboxed}
	switch own, err := s.sessions.Get(by.Session); {
	case said.As != "":
	case err == nil && !own.State.Ended():
		s.syncSession(own.ID)
		c.Session, c.Title, c.Cwd, c.Harness = own.ID, own.Title, cmp.Or(said.Cwd, own.Cwd), cmp.Or(own.Agent, own.Harness)
	case said.Via != "":
		c.Trace(by.PID)
	}
	return c
}

// List describes rooms, as a named session sees them if there is one.
func (s *Service) List(c Caller, in api.WhoRequest) ([]api.Room, error) {
	if in.Session == "" {
		return s.Rooms(c, in)
	}
	named, err := s.sessions.Get(in.Session)
	if err != nil {
		return nil, err
	}
	rooms, err := s.Rooms(Caller{RoomCaller: api.RoomCaller{Cwd: named.Cwd}, Session: named.ID}, in)
	for _, r := range rooms {
		for i := range r.Members {
			r.Members[i].You = r.Members[i].ID == c.Session
		}
	}
	return rooms, err
}

const (
	// refresh is how often a watcher is shown what no change announces: renewals, and exits outside construct.
	refresh = 2 * time.Second
	// batch gathers changes that come together.
	batch = 10 * time.Millisecond
)

// Watch sends what List would, at once and on each change.
func (s *Service) Watch(ctx context.Context, by access.Caller, in api.WhoRequest, send func([]api.Room) error) error {
	c, err := s.Caller(by, in.Caller)
	if err != nil {
		return err
	}
	for last := []api.Room(nil); cond.Sleep(ctx, batch); {
		changed := s.Changed()
		now, err := s.List(c, in)
		if err == nil && !reflect.DeepEqual(now, last) {
			last, err = now, send(now)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(refresh):
		}
	}
	return ctx.Err()
}

// OutsideHook answers `construct hook`.
func (s *Service) OutsideHook(by access.Caller, in api.RoomHookRequest) (api.Text, error) {
	reply, err := s.Hook(s.caller(by, in.Caller), in)
	s.problems.Track("a hook of the rooms", err) // the hook itself says nothing, whatever happens
	return api.Text{Text: reply}, err
}

// SessionHook answers a hook that was injected into a session, once its observer has had nothing to say.
func (s *Service) SessionHook(by access.Caller, in api.HookRequest) api.Text {
	r := api.RoomHookRequest{Event: in.Event}
	r.Caller = api.RoomCaller{Via: api.ViaHook, Harness: in.Harness}
	known := ReadHook(&r, in.Payload)
	if in.Event == harness.AfterEdit || in.Event == harness.AfterEditCommand {
		notice, err := s.Edited(s.caller(by, r.Caller), r.Edited)
		s.problems.Track("a hook of the rooms", err)
		return api.Text{Text: editReply(in.HookCall, notice)}
	}
	if !known {
		return api.Text{}
	}
	reply, _ := s.OutsideHook(by, r) // a failure is listed as a problem
	if reply.Text != "" && catalog.RoomHook(r.Event).At == harness.AtStop {
		var stop struct {
			Answer string `json:"last_assistant_message"`
		}
		_ = json.Unmarshal(in.Payload, &stop) // without it, the answer is what the transcript has so far
		s.sessions.NoteHeld(by.Session, stop.Answer)
	}
	return reply
}

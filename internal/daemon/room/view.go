package room

import (
	"slices"
	"strings"

	"construct/internal/api"
)

// viewpoint is from where a request looks at the rooms.
type viewpoint struct {
	member *member  // nil for the user
	rooms  []string // never empty; a change goes to the first
}

// asReader is transact for an operation that the user may do without joining.
func asReader[T any](s *Store, c Caller, room string, op func(viewpoint) (T, error)) (T, error) {
	c = c.located()
	return transact(s, func() (result T, err error) {
		m := s.find(c)
		if c.person() && (m == nil || m.Away) {
			rooms, err := c.discover(room)
			if err != nil {
				return result, err
			}
			return op(viewpoint{nil, rooms})
		}
		v, err := s.memberView(m, c, room)
		if err != nil {
			return result, err
		}
		return op(v)
	})
}

// asMember is transact for an operation of a member. The caller joins if it never has.
func asMember[T any](s *Store, c Caller, room string, op func(viewpoint) (T, error)) (T, error) {
	c = c.located()
	return transact(s, func() (result T, err error) {
		v, err := s.memberView(s.find(c), c, room)
		if err != nil {
			return result, err
		}
		return op(v)
	})
}

func (s *Store) memberView(m *member, c Caller, room string) (v viewpoint, err error) {
	var join api.JoinRequest
	switch {
	case m == nil:
		join.Room = room
	case m.Left:
		return v, api.Errorf(api.Failure, "you have left the room; join it again first, with room_join or `construct room join`")
	}
	if m, err = s.admit(m, c, join); err != nil {
		return v, err
	}
	room = fullName(room)
	switch {
	case room == "":
		return viewpoint{m, m.Rooms}, nil
	case m.in(room):
		return viewpoint{m, []string{room}}, nil
	}
	return v, api.Errorf(api.NotFound, "you are not in %s, but in %s; join it first", room, strings.Join(m.Rooms, ", "))
}

// Rooms describes the caller's rooms, or those that the request selects.
func (s *Store) Rooms(c Caller, r api.WhoRequest) ([]api.Room, error) {
	c = c.located()
	if r.All || c.Via != api.ViaTools {
		return transact(s, func() ([]api.Room, error) { return s.peek(c, r) })
	}
	return asMember(s, c, r.Room, func(viewpoint) ([]api.Room, error) { return s.peek(c, r) })
}

// peek is not activity and joins nobody, so that watching a room keeps no lease alive.
func (s *Store) peek(c Caller, r api.WhoRequest) (rooms []api.Room, err error) {
	var names []string
	caller := s.find(c)
	switch {
	case r.All:
		for _, m := range s.Members {
			if !m.Away {
				names = withShared(names, m.Rooms)
			}
		}
		slices.Sort(names)
	case caller != nil && r.Room == "":
		names = s.roomsNow(caller, c)
	default:
		names, err = c.discover(r.Room)
	}
	rooms = []api.Room{}
	for _, name := range names {
		rooms = append(rooms, s.room(name, caller, r.Messages))
	}
	return rooms, err
}

func (s *Store) room(name string, caller *member, messages int) api.Room {
	room := api.Room{Name: name, Cap: s.capOf(name), Members: []api.Member{}, Leases: s.leasesIn([]string{name}, "")}
	for _, m := range s.present(name) {
		room.Members = append(room.Members, s.describe(m, caller))
	}
	if messages > 0 {
		room.Messages = s.history([]string{name}, 0, messages)
	}
	return room
}

func (s *Store) present(room string) []*member {
	return slices.DeleteFunc(slices.Clone(s.Members), func(m *member) bool { return m.Away || !m.in(room) })
}

// Badge is what the sidebar shows of a session's member.
type Badge struct {
	Unread    int
	Contested []string
}

// Badges returns those of all the sessions that have ever joined.
func (s *Store) Badges() map[string]Badge {
	s.mu.Lock()
	defer s.mu.Unlock()
	badges := map[string]Badge{}
	for _, m := range s.Members {
		if m.Session == "" {
			continue
		}
		badge := Badge{Unread: len(s.unread(m))}
		for _, l := range s.Leases {
			if len(l.WantedBy) > 0 && l.Holder == m.ID || slices.Contains(l.WantedBy, m.ID) {
				badge.Contested = append(badge.Contested, l.Path)
			}
		}
		badges[m.Session] = badge
	}
	return badges
}

package room

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"construct/internal/api"
	"construct/internal/sys/proc"
)

const (
	maxTags = 32
	// keepAway is how long a member that has gone, and has nothing to read, can come back as itself.
	keepAway = 7 * 24 * time.Hour
)

type member struct {
	ID       string    `json:"id"`
	Label    string    `json:"label,omitempty"`
	Title    string    `json:"title,omitempty"` // its session's, which serves until it has a label
	Tags     []string  `json:"tags,omitempty"`
	Harness  string    `json:"harness,omitempty"`
	Cwd      string    `json:"cwd"`
	Rooms    []string  `json:"rooms"`
	Chosen   bool      `json:"chosen,omitempty"` // its rooms were named by hand, and are not looked for again when it comes back
	Autonomy int       `json:"autonomy"`
	SeenAt   time.Time `json:"seen_at"`
	Away     bool      `json:"away,omitempty"`
	Left     bool      `json:"left,omitempty"` // away by its own wish, so that no hook brings it back
	Hooked   bool      `json:"hooked,omitempty"`

	// It is known by one of these.
	Session       string       `json:"session,omitempty"`
	Name          string       `json:"name,omitempty"`
	Conversations []string     `json:"conversations,omitempty"`
	Process       proc.Process `json:"process,omitzero"`
	Server        proc.Process `json:"server,omitzero"` // its `construct mcp`

	Notes []note `json:"notes,omitempty"`
	mailbox
	attention
}

func (m *member) label() string { return cmp.Or(m.Label, m.Title, m.Name, m.ID) }

func (m *member) in(room string) bool { return slices.Contains(m.Rooms, room) }

func (s *Store) member(id string) *member {
	return s.latest(func(m *member) bool { return m.ID == id })
}

// Join makes the caller a member, or changes what the request sets.
func (s *Store) Join(c Caller, r api.JoinRequest) (api.Member, error) {
	c = c.located()
	return transact(s, func() (api.Member, error) {
		m, err := s.admit(s.find(c), c, r)
		if err != nil {
			return api.Member{}, err
		}
		return s.describe(m, m), nil
	})
}

// Arrive joins a session that has started, unless it is in its rooms already or has chosen to leave them.
func (s *Store) Arrive(c Caller, r api.JoinRequest) error {
	c = c.located()
	return s.do(func() error {
		m := s.member(c.Session)
		if m != nil && (m.Left || !m.Away) {
			m.Title = c.Title
			return nil
		}
		_, err := s.admit(m, c, r)
		return err
	})
}

// admit brings m, or a new member if it is nil, into its rooms, and counts the call as activity.
func (s *Store) admit(m *member, c Caller, r api.JoinRequest) (*member, error) {
	if err := checkJoin(c, r); err != nil {
		return nil, err
	}
	var rooms []string
	if m != nil && r.Room == "" {
		rooms = s.roomsNow(m, c)
	}
	if rooms == nil || r.Room == "" && m.Away && !m.Chosen {
		found, err := c.discover(r.Room)
		if err != nil {
			return nil, err
		}
		rooms = found
	}
	if m == nil {
		m = &member{ID: c.Session, Session: c.Session, Name: c.As, mailbox: mailbox{Read: s.lastID}, Away: true}
		if c.Session == "" {
			m.ID = cmp.Or(c.Harness, "agent") + "-" + strings.ToLower(rand.Text()[:5])
		}
		s.Members = append(s.Members, m)
	}
	if m.Away {
		m.Away, m.Left, m.Cwd, s.dirty = false, false, c.Cwd, true
	}
	rooms = withShared(rooms, r.Also)
	if !slices.Equal(rooms, m.Rooms) {
		m.Rooms, m.Chosen, s.dirty = rooms, m.Chosen || r.Room != "" || len(r.Also) > 0, true
		s.endLeases(func(l *lease) bool { return l.Holder == m.ID && !m.in(l.Room) })
	}
	if r.Tags != nil {
		m.Tags, s.dirty = slices.Clone(r.Tags), true
	}
	set(s, &m.Label, cmp.Or(strings.TrimSpace(r.Label), m.Label))
	set(s, &m.Harness, cmp.Or(c.Harness, m.Harness))
	set(s, &m.Autonomy, *cmp.Or(r.Autonomy, &m.Autonomy))
	m.Title = c.Title
	s.recognize(m, c)
	s.touch(m)
	return m, nil
}

// roomsNow returns a member's rooms. Those of a shell or a script follow it into another repository, where a claim
// in the old room would keep nobody off; but it stays where it holds a lease. An agent's never move.
func (s *Store) roomsNow(m *member, c Caller) []string {
	if c.Via != api.ViaCommand || c.Agent || m.Chosen || m.Hooked || m.Server.PID != 0 {
		return m.Rooms
	}
	rooms, err := c.discover("") // `construct doctor` reports its error
	if err != nil || !c.folder.inRepository || m.Rooms[0] == rooms[0] {
		return m.Rooms
	}
	for _, l := range s.Leases {
		if l.Holder == m.ID {
			rooms = withShared(rooms, []string{l.Room})
		}
	}
	return rooms
}

func checkJoin(c Caller, r api.JoinRequest) error {
	if r.Autonomy != nil {
		if err := CheckAutonomy(*r.Autonomy); err != nil {
			return err
		}
	}
	if len(r.Tags) > maxTags || len(r.Also) > maxRooms {
		return api.Errorf(api.TooLarge, "a member has at most %d tags and %d rooms", maxTags, maxRooms)
	}
	for _, name := range slices.Concat(r.Tags, r.Also, []string{r.Label, r.Room, c.As, c.Harness, c.Conversation}) {
		if err := checkName(name); err != nil {
			return err
		}
	}
	for _, name := range []string{strings.TrimSpace(r.Label), c.As} {
		if strings.EqualFold(name, api.User) || name == api.ToEveryone || strings.HasPrefix(name, api.ToTag) ||
			strings.HasPrefix(name, api.ToHolder) {
			return api.Errorf(api.Invalid, "%q is an address of its own; choose another label", name)
		}
	}
	return nil
}

func checkName(name string) error {
	if utf8.RuneCountInString(name) > api.MaxName {
		return api.Errorf(api.TooLarge, "%.30q… is longer than %d characters; shorten it", name, api.MaxName)
	}
	return nil
}

// Leave takes the caller out of its rooms until it joins again.
func (s *Store) Leave(c Caller) error {
	return s.do(func() error {
		if m := s.find(c); m != nil {
			s.depart(m)
			set(s, &m.Left, true)
		}
		return nil
	})
}

// Depart takes a session out of its rooms until it starts again. If it is deleted, its messages stop waiting too.
func (s *Store) Depart(session string, deleted bool) error {
	return s.do(func() error {
		if m := s.member(session); m != nil {
			s.depart(m)
			set(s, &m.Left, false)
			s.forget(func(other *member) bool { return deleted && other == m })
		}
		return nil
	})
}

func (s *Store) depart(m *member) {
	if m.Away {
		return
	}
	m.Away, m.SeenAt, m.Inbox, m.Busy, s.dirty = true, s.now(), "", false, true
	s.endLeases(func(l *lease) bool { return l.Holder == m.ID })
	for _, l := range s.Leases {
		l.WantedBy = slices.DeleteFunc(slices.Clone(l.WantedBy), func(id string) bool { return id == m.ID })
	}
}

func (s *Store) forget(match func(*member) bool) {
	before := len(s.Members)
	s.Members = slices.DeleteFunc(s.Members, match)
	s.dirty = s.dirty || len(s.Members) != before
}

// sweepMembers sees off the outside agents that have died. One without hooks lasts only as long as its tool server.
func (s *Store) sweepMembers() {
	gone := func(p proc.Process) bool { return p.PID != 0 && !s.alive(p) }
	for _, m := range s.Members {
		if !m.Away && (gone(m.Process) || !m.Hooked && gone(m.Server)) {
			s.depart(m)
		}
	}
	s.forget(func(m *member) bool {
		return m.Away && s.now().Sub(m.SeenAt) > keepAway && len(s.unread(m)) == 0
	})
}

// Touch counts a session's work as activity.
func (s *Store) Touch(session string) error {
	return s.do(func() error {
		if m := s.member(session); m != nil && !m.Away {
			s.touch(m)
		}
		return nil
	})
}

func (s *Store) touch(m *member) {
	m.SeenAt = s.now()
	for _, l := range s.Leases {
		if l.Holder == m.ID {
			s.extend(l)
		}
	}
}

func (s *Store) describe(m, caller *member) api.Member {
	return api.Member{
		ID: m.ID, Label: m.label(), Tags: m.Tags, Harness: m.Harness, Session: m.Session, PID: m.Process.PID, Cwd: m.Cwd,
		Rooms: m.Rooms, Autonomy: m.Autonomy, Unread: len(s.unread(m)), Hooked: m.Hooked, You: m == caller, SeenAt: m.SeenAt,
	}
}

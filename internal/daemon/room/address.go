package room

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"construct/internal/api"
)

// address works out a message's room and recipients. files is the pattern of an address that names a lease's holder.
func (s *Store) address(msg *message, files string, v viewpoint) error {
	if msg.ReplyTo != 0 {
		later := s.after(msg.ReplyTo - 1)
		room, seen := "", false
		if len(later) > 0 && later[0].ID == msg.ReplyTo {
			room, seen = later[0].seenIn(v.rooms)
		}
		if !seen {
			return api.Errorf(api.NotFound, "there is no message %d in %s to reply to", msg.ReplyTo, strings.Join(v.rooms, ", "))
		}
		msg.To, v.rooms = cmp.Or(msg.To, later[0].From), []string{room}
	}
	msg.To = cmp.Or(msg.To, api.ToEveryone)
	msg.Room, msg.ToLabel, msg.Recipients = v.rooms[0], msg.To, []string{}
	if err := checkName(msg.To); err != nil {
		return err
	}
	var chosen func(m *member, room string) bool
	switch tag, byTag := strings.CutPrefix(msg.To, api.ToTag); {
	case msg.To == api.User:
		msg.Recipients = []string{api.User}
		return nil
	case msg.To == api.ToEveryone:
		chosen = func(*member, string) bool { return true }
	case byTag:
		chosen = func(m *member, _ string) bool {
			return slices.ContainsFunc(m.Tags, func(t string) bool { return strings.EqualFold(t, tag) })
		}
	case strings.HasPrefix(msg.To, api.ToHolder):
		chosen = func(m *member, room string) bool {
			return slices.ContainsFunc(s.leasesIn([]string{room}, files), func(l api.Lease) bool { return l.Holder == m.ID })
		}
	default:
		return s.addressMember(msg, v)
	}
	for _, room := range v.rooms {
		for _, m := range s.present(room) {
			// One that has stopped reading must not stop the others from hearing.
			if m == v.member || !chosen(m, room) || slices.Contains(msg.Recipients, m.ID) || len(s.unread(m)) >= MaxUnread {
				continue
			}
			if len(msg.Recipients) == 0 {
				msg.Room, msg.Elsewhere = room, map[string]string{}
			} else if room != msg.Room {
				msg.Elsewhere[m.ID] = room
			}
			msg.Recipients = append(msg.Recipients, m.ID)
		}
	}
	return nil
}

func (s *Store) addressMember(msg *message, v viewpoint) error {
	m, err := s.named(msg.To, v)
	if err != nil {
		return err
	}
	if len(s.unread(m)) >= MaxUnread {
		return api.Errorf(api.TooLarge, "%s has %d unread messages; wait until it has read some", m.label(), MaxUnread)
	}
	msg.Room, msg.ToLabel, msg.Recipients = v.rooms[slices.IndexFunc(v.rooms, m.in)], m.label(), []string{m.ID}
	return nil
}

// named finds a member by id, by label or by the start of its id, and prefers one that is present.
func (s *Store) named(name string, v viewpoint) (*member, error) {
	known := slices.DeleteFunc(slices.Clone(s.Members), func(m *member) bool { return !slices.ContainsFunc(v.rooms, m.in) })
	labelled := func(m *member) bool { return strings.EqualFold(m.label(), name) || m.Name == name }
	for _, match := range []func(*member) bool{
		func(m *member) bool { return m.ID == name },
		func(m *member) bool { return !m.Away && m != v.member && labelled(m) },
		labelled,
		func(m *member) bool { return !m.Away && strings.HasPrefix(m.ID, name) },
	} {
		switch found := slices.DeleteFunc(slices.Clone(known), func(m *member) bool { return !match(m) }); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return nil, api.Errorf(api.Invalid, "%q could be %s; use an id", name, roster(found))
		}
	}
	present := slices.DeleteFunc(known, func(m *member) bool { return m.Away })
	return nil, api.Errorf(api.NotFound, "no member of %s is called %q; it has %s", strings.Join(v.rooms, ", "), name,
		cmp.Or(roster(present), "none"))
}

func roster(members []*member) string {
	const most = 20
	var names []string
	for _, m := range last(members, most) {
		names = append(names, fmt.Sprintf("%q (%s)", m.label(), m.ID))
	}
	return strings.Join(names, ", ")
}

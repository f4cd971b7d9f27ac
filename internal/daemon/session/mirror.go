package session

import (
	"maps"
	"slices"

	"construct/harness"
	"construct/internal/api"
)

// mirror is what is known of another host's fleet. Its ids begin with the host's name.
type mirror struct {
	api.Host
	sessions  map[string]mirrored
	order     []string
	approvals []api.Approval
}

type mirrored struct {
	api.Session
	rev uint64
}

// SetHost records that a host is not connected, and why. Its sessions stay listed, in an unknown state.
func (f *Fleet) SetHost(h api.Host) {
	f.locked(func() {
		if f.mirrors[h.Name] == nil {
			f.mirrors[h.Name] = &mirror{sessions: map[string]mirrored{}}
		}
		m := f.mirrors[h.Name]
		if m.Host == h {
			return
		}
		m.Host, m.approvals = h, nil
		f.stamp(&f.rev.hosts)
		f.stamp(&f.rev.approvals)
		for id, s := range m.sessions {
			if !s.State.Ended() {
				s.State, s.Detail, s.rev = harness.Unknown, "the link to "+h.Name+" is down", f.rev.now
				m.sessions[id] = s
			}
		}
	})
}

// DropHost forgets a host.
func (f *Fleet) DropHost(name string) {
	f.locked(func() {
		delete(f.mirrors, name)
		f.stamp(&f.rev.hosts)
		f.stamp(&f.rev.order)
		f.stamp(&f.rev.approvals)
	})
}

// Mirror takes in an update from a host, which is therefore connected.
func (f *Fleet) Mirror(host string, u api.Update) {
	f.locked(func() {
		m := f.mirrors[host]
		if !m.Connected {
			m.Host = api.Host{Name: host, Connected: true}
			f.stamp(&f.rev.hosts)
		}
		for _, s := range u.Sessions {
			entry := mirrored{Session: s}
			f.stamp(&entry.rev)
			m.sessions[s.ID] = entry
		}
		if u.Order != nil {
			kept := map[string]mirrored{}
			for _, id := range *u.Order {
				kept[id] = m.sessions[id]
			}
			m.order, m.sessions = *u.Order, kept
			f.stamp(&f.rev.order)
		}
		if u.Approvals != nil {
			m.approvals = *u.Approvals
			f.stamp(&f.rev.approvals)
		}
		for _, sig := range u.Signals {
			f.signal(sig, slices.DeleteFunc(slices.Clone(f.viewers), func(v *Viewer) bool { return v.relay })...)
		}
	})
}

// Mirrored returns the sessions of the other hosts.
func (f *Fleet) Mirrored(archived bool) (list []api.Session) {
	f.locked(func() {
		for _, m := range f.sortedMirrors() {
			for _, id := range m.order {
				if s := m.sessions[id].Session; archived || !s.Archived {
					list = append(list, s)
				}
			}
		}
	})
	return list
}

// The rest is called with f.mu held.

func (f *Fleet) sortedMirrors() (mirrors []*mirror) {
	for _, name := range slices.Sorted(maps.Keys(f.mirrors)) {
		mirrors = append(mirrors, f.mirrors[name])
	}
	return mirrors
}

func (f *Fleet) hosts() []api.Host {
	hosts := []api.Host{}
	for _, m := range f.sortedMirrors() {
		hosts = append(hosts, m.Host)
	}
	return hosts
}

func (f *Fleet) withMirroredApprovals(queue []api.Approval) []api.Approval {
	for _, m := range f.mirrors {
		queue = append(queue, m.approvals...)
	}
	slices.SortStableFunc(queue, oldestFirst)
	return queue
}

// addMirrors adds to an update what has changed on the other hosts since a revision.
func (f *Fleet) addMirrors(u *api.Update, rev uint64, all bool) {
	for _, m := range f.sortedMirrors() {
		for _, s := range m.sessions {
			if s.rev > rev {
				u.Sessions = append(u.Sessions, s.Session)
			}
		}
		if u.Order != nil {
			*u.Order = append(*u.Order, m.order...)
		}
	}
	if u.Approvals != nil {
		*u.Approvals = f.withMirroredApprovals(*u.Approvals)
	}
	if all || f.rev.hosts > rev {
		u.Hosts = new(f.hosts())
	}
}

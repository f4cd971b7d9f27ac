package room

import (
	"cmp"
	"slices"
	"time"

	"construct/internal/api"
)

const (
	// MaxLeases is how many leases one member can hold.
	MaxLeases = 200
	keepEnded = 200
)

type lease struct {
	api.Lease
	stored time.Time // the expiry that is on the disk
	told   []string  // the edits by others of which its holder has been told
}

func (l *lease) ttl() time.Duration { return time.Duration(l.TTLSeconds) * time.Second }

// extend renews a lease. Hooks do so on every tool call, so only a sizeable step is worth a write.
func (s *Store) extend(l *lease) {
	l.ExpiresAt = s.now().Add(l.ttl())
	if l.ExpiresAt.Sub(l.stored).Abs() > l.ttl()/10 {
		l.stored, s.dirty = l.ExpiresAt, true
	}
}

func (s *Store) endLeases(match func(*lease) bool) (ended []api.Lease) {
	ended = []api.Lease{}
	s.Leases = slices.DeleteFunc(s.Leases, func(l *lease) bool {
		if !match(l) {
			return false
		}
		l.WantedBy = nil
		if l.ExpiresAt.After(s.now()) {
			l.ExpiresAt = s.now()
		}
		ended, s.Ended, s.dirty = append(ended, l.Lease), append(last(s.Ended, keepEnded-1), l), true
		return true
	})
	return ended
}

// leasesIn lists the leases in some rooms that share a file with a pattern; all of them if it is empty.
func (s *Store) leasesIn(rooms []string, files string) []api.Lease {
	leases := []api.Lease{}
	for _, l := range s.Leases {
		if slices.Contains(rooms, l.Room) && (files == "" || overlap(l.Path, files)) {
			l.HolderLabel = s.member(l.Holder).label()
			leases = append(leases, l.Lease)
		}
	}
	return leases
}

func blocks(l api.Lease, claimant *member, mode api.LeaseMode) bool {
	return (claimant == nil || l.Holder != claimant.ID) && (l.Mode == api.Exclusive || mode != api.Shared)
}

// checkLease validates a request and returns its path as a pattern; empty if it has none and needs none.
func checkLease(c Caller, r api.LeaseRequest, needsPath bool) (string, error) {
	switch {
	case r.Mode != "" && r.Mode != api.Exclusive && r.Mode != api.Shared:
		return "", api.Errorf(api.Invalid, "a lease is exclusive or shared, not %.40q", r.Mode)
	case r.TTLSeconds < 0 || r.TTLSeconds > int(api.MaxLeaseTTL.Seconds()):
		return "", api.Errorf(api.Invalid, "a lease lasts from 1 to %.0f seconds, not %d", api.MaxLeaseTTL.Seconds(),
			r.TTLSeconds)
	case r.Path == "" && !needsPath:
		return "", nil
	}
	return pattern(c.Cwd, r.Path)
}

// Claim grants a lease, or says who is in the way. Claiming again changes the mode and the lifetime.
func (s *Store) Claim(c Caller, r api.LeaseRequest) (api.Claim, error) {
	files, err := checkLease(c, r, true)
	if err != nil {
		return api.Claim{}, err
	}
	return asMember(s, c, r.Room, func(v viewpoint) (claim api.Claim, _ error) {
		m, room, held := v.member, v.rooms[0], 0
		var mine *lease
		for _, l := range s.Leases {
			switch {
			case l.Holder == m.ID:
				if held++; l.Room == room && l.Path == files {
					mine = l
				}
			case l.Room == room && blocks(l.Lease, m, r.Mode) && overlap(l.Path, files):
				if !slices.Contains(l.WantedBy, m.ID) {
					l.WantedBy, s.dirty = append(slices.Clip(l.WantedBy), m.ID), true
				}
				l.HolderLabel = s.member(l.Holder).label()
				claim.HeldBy = append(claim.HeldBy, l.Lease)
			}
		}
		if len(claim.HeldBy) > 0 {
			return claim, nil
		}
		if mine == nil {
			if held >= MaxLeases {
				return claim, api.Errorf(api.TooLarge, "you hold %d leases; release some, or claim a glob", MaxLeases)
			}
			mine = &lease{Lease: api.Lease{Room: room, Path: files, Holder: m.ID}}
			s.Leases = append(s.Leases, mine)
		}
		mine.Mode, mine.HolderLabel, s.dirty = cmp.Or(r.Mode, api.Exclusive), m.label(), true
		mine.TTLSeconds = cmp.Or(r.TTLSeconds, int(api.DefaultLeaseTTL.Seconds()))
		s.extend(mine)
		return api.Claim{Granted: true, Lease: new(mine.Lease)}, nil
	})
}

// Renew starts the life of the caller's leases again, with a new length if one is given.
func (s *Store) Renew(c Caller, r api.LeaseRequest) ([]api.Lease, error) {
	return s.onOwnLeases(c, r, func(own []*lease) []api.Lease {
		renewed := []api.Lease{}
		for _, l := range own {
			l.TTLSeconds, s.dirty = cmp.Or(r.TTLSeconds, l.TTLSeconds), true
			s.extend(l)
			renewed = append(renewed, l.Lease)
		}
		return renewed
	})
}

// Release ends the caller's leases.
func (s *Store) Release(c Caller, r api.LeaseRequest) ([]api.Lease, error) {
	return s.onOwnLeases(c, r, func(own []*lease) []api.Lease {
		return s.endLeases(func(l *lease) bool { return slices.Contains(own, l) })
	})
}

// onOwnLeases calls op with the caller's lease on the request's path, or with all that it holds.
func (s *Store) onOwnLeases(c Caller, r api.LeaseRequest, op func([]*lease) []api.Lease) ([]api.Lease, error) {
	files, err := checkLease(c, r, false)
	if err != nil {
		return nil, err
	}
	return asMember(s, c, r.Room, func(v viewpoint) ([]api.Lease, error) {
		own := slices.DeleteFunc(slices.Clone(s.Leases), func(l *lease) bool {
			// A folder may have been made or removed since it was claimed.
			samePath := files == "" || l.Path == files || l.Path == files+allBelow || l.Path+allBelow == files
			return l.Holder != v.member.ID || !slices.Contains(v.rooms, l.Room) || !samePath
		})
		if len(own) == 0 && files != "" {
			return nil, api.Errorf(api.NotFound, "you hold no lease on %s; it may have expired, or be another's", files)
		}
		return op(own), nil
	})
}

// Check lists the leases on a path, and says whether the caller could claim it.
func (s *Store) Check(c Caller, r api.LeaseRequest) (api.Holding, error) {
	files, err := checkLease(c, r, true)
	if err != nil {
		return api.Holding{}, err
	}
	return asReader(s, c, r.Room, func(v viewpoint) (api.Holding, error) {
		leases := s.leasesIn(v.rooms[:1], files)
		free := !slices.ContainsFunc(leases, func(l api.Lease) bool { return blocks(l, v.member, r.Mode) })
		return api.Holding{Path: files, Free: free, Leases: leases}, nil
	})
}

// ListLeases lists the leases in the caller's rooms.
func (s *Store) ListLeases(c Caller, r api.RoomRequest) ([]api.Lease, error) {
	return asReader(s, c, r.Room, func(v viewpoint) ([]api.Lease, error) { return s.leasesIn(v.rooms, ""), nil })
}

// LeasesAgainst returns the leases that others in a session's rooms hold on a file, which is named from the
// root of the checkout.
func (s *Store) LeasesAgainst(session, file string) []api.Lease {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.member(session)
	if m == nil {
		return nil
	}
	var leases []api.Lease
	for _, l := range s.leasesAgainst(m, file) {
		l.HolderLabel = s.member(l.Holder).label()
		leases = append(leases, l.Lease)
	}
	return leases
}

package session

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/daemon/feed"
)

// listing is the service's copy of what it needs to list a session without taking the session's lock.
type listing struct {
	place    place
	revision uint64 // of the feed, when the session last changed
	live     bool
	child    *child
}

// place is what decides where a session stands in the list.
type place struct {
	rank             int64
	group            string
	pinned, archived bool
}

// place is called with s.mu held.
func (s *Session) place() place { return place{s.Rank, s.Group, s.Pinned, s.Archived} }

// add lists a session that no other goroutine knows yet.
func (f *Service) add(s *Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	view := s.view()
	s.published.Store(&view)
	f.mu.Lock()
	f.sessions[s.ID] = s
	s.listing = listing{place: s.place(), revision: f.Feed.Touch(feed.Order), live: s.Alive && !s.Native}
	f.mu.Unlock()
	f.emit(Event{Kind: Changed, Session: view, Seq: s.Seq})
}

// Lookup returns the session with exactly this id.
func (f *Service) Lookup(id string) (*Session, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s, ok := f.sessions[id]
	return s, ok
}

// Stored reports whether a session has a folder, even one that could not be loaded.
func (f *Service) Stored(id string) bool {
	_, err := os.Stat(f.Dirs.Session(id))
	return !os.IsNotExist(err)
}

// find resolves an id, a title or a prefix of an id. Among titles, archived sessions count only if no other matches.
func (f *Service) find(ref string) (*Session, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.sessions[ref]; s != nil {
		return s, nil
	}
	if ref == "" {
		return nil, api.Errorf(api.Invalid, "no session was named; `construct list` shows them")
	}
	for _, matches := range []func(*api.Session) bool{
		func(s *api.Session) bool { return s.Title == ref && !s.Archived },
		func(s *api.Session) bool { return s.Title == ref },
		func(s *api.Session) bool { return strings.HasPrefix(s.ID, ref) },
	} {
		var ids []string
		for id, s := range f.sessions {
			if matches(s.published.Load()) {
				ids = append(ids, id)
			}
		}
		slices.Sort(ids)
		switch {
		case len(ids) == 1:
			return f.sessions[ids[0]], nil
		case len(ids) > 1:
			return nil, api.Errorf(api.Failure, "%q is ambiguous: it matches %d sessions; use an id, such as %s",
				ref, len(ids), strings.Join(ids[:min(len(ids), 6)], ", "))
		}
	}
	return nil, api.Errorf(api.NotFound, "no session matches %q; `construct list --all` shows them", ref)
}

// Get returns one session.
func (f *Service) Get(ref string) (api.Session, error) {
	s, err := f.find(ref)
	if err != nil {
		return api.Session{}, err
	}
	return s.snapshot(), nil
}

// List returns the sessions in the order of the fleet list.
func (f *Service) List(archived bool) []api.Session {
	list := []api.Session{}
	for _, s := range f.all() {
		if view := s.published.Load(); archived || !view.Archived {
			list = append(list, *view)
		}
	}
	return list
}

// Fill is the sessions' feed.Source.
func (f *Service) Fill(u *api.Update, c feed.Changes) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.sessions {
		if s.listing.revision > c.Since {
			u.Sessions = append(u.Sessions, s.snapshot())
		}
	}
	if c.Has(feed.Order) {
		order := []string{}
		for _, s := range f.ordered() {
			order = append(order, s.ID)
		}
		u.Order = &order
	}
}

func (f *Service) all() []*Session {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.ordered()
}

// section is the part of the list that a session stands in, and can be moved within.
type section struct {
	parent *Session
	pinned bool
	group  string
}

// section is called with f.mu held.
func (f *Service) section(s *Session) section {
	own := s.listing.place
	if own.pinned {
		return section{pinned: true}
	}
	if p := f.sessions[s.Parent]; p != nil {
		if above := p.listing.place; (own.archived || !above.archived) && (own.group == "" || own.group == above.group) {
			return section{parent: p}
		}
	}
	return section{group: own.group}
}

// ordered is called with f.mu held.
func (f *Service) ordered() []*Session {
	sections := map[section][]*Session{}
	for _, s := range slices.SortedFunc(maps.Values(f.sessions), func(a, b *Session) int {
		return cmp.Or(cmp.Compare(a.listing.place.rank, b.listing.place.rank), cmp.Compare(a.ID, b.ID))
	}) {
		at := f.section(s)
		sections[at] = append(sections[at], s)
	}
	var groups []string
	for at := range sections {
		if at.parent == nil && !at.pinned {
			groups = append(groups, at.group)
		}
	}
	slices.Sort(groups)

	list := make([]*Session, 0, len(f.sessions))
	var add func(section)
	add = func(at section) {
		for _, s := range sections[at] {
			list = append(list, s)
			add(section{parent: s})
		}
	}
	add(section{pinned: true})
	for _, group := range groups {
		add(section{group: group})
	}
	return list
}

package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"construct/internal/api"
	"construct/term"
)

// find resolves an id, a title or a prefix of an id. Among titles, archived sessions count only if no other matches.
func (f *Fleet) find(ref string) (*session, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.sessions[ref]; s != nil {
		return s, nil
	}
	if ref == "" {
		return nil, api.Errorf(api.Invalid, "no session was named; `construct list` shows them")
	}
	for _, matches := range []func(*session) bool{
		func(s *session) bool { return s.Title == ref && !s.Archived },
		func(s *session) bool { return s.Title == ref },
		func(s *session) bool { return strings.HasPrefix(s.ID, ref) },
	} {
		var ids []string
		for id, s := range f.sessions {
			if matches(s) {
				ids = append(ids, id)
			}
		}
		if len(ids) == 1 {
			return f.sessions[ids[0]], nil
		}
		if slices.Sort(ids); len(ids) > 1 {
			return nil, api.Errorf(api.Failure, "%q is ambiguous: it matches %d sessions; use an id, such as %s",
				ref, len(ids), strings.Join(ids[:min(len(ids), 6)], ", "))
		}
	}
	return nil, api.Errorf(api.NotFound, "no session matches %q; `construct list --all` shows them", ref)
}

// Get returns one session.
func (f *Fleet) Get(ref string) (api.Session, error) {
	s, err := f.find(ref)
	if err != nil {
		return api.Session{}, err
	}
	return s.snapshot(), nil
}

// List returns the sessions in the order of the fleet list.
func (f *Fleet) List(archived bool) []api.Session {
	f.mu.Lock()
	defer f.mu.Unlock()
	list := []api.Session{}
	for _, s := range f.ordered() {
		if archived || !s.Archived {
			list = append(list, s.published)
		}
	}
	return list
}

func (f *Fleet) all() (all []*session) {
	f.locked(func() { all = f.ordered() })
	return all
}

// shelf is the run of the list that a session stands in, and can be moved within.
type shelf struct {
	under  *session
	pinned bool
	group  string
}

func (s *session) shelf() shelf {
	if s.Pinned {
		return shelf{pinned: true}
	}
	if p := s.fleet.sessions[s.Parent]; p != nil && (s.Archived || !p.Archived) && (s.Group == "" || s.Group == p.Group) {
		return shelf{under: p}
	}
	return shelf{group: s.Group}
}

func (f *Fleet) ordered() []*session {
	shelves := map[shelf][]*session{}
	for _, s := range slices.SortedFunc(maps.Values(f.sessions), func(a, b *session) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.ID, b.ID))
	}) {
		shelves[s.shelf()] = append(shelves[s.shelf()], s)
	}
	var groups []string
	for at := range shelves {
		if at.under == nil && !at.pinned {
			groups = append(groups, at.group)
		}
	}
	slices.Sort(groups)

	list := make([]*session, 0, len(f.sessions))
	var add func(shelf)
	add = func(at shelf) {
		for _, s := range shelves[at] {
			list = append(list, s)
			add(shelf{under: s})
		}
	}
	add(shelf{pinned: true})
	for _, group := range groups {
		add(shelf{group: group})
	}
	return list
}

// Move swaps a session with its neighbour. At the end of its run it stays where it is.
func (f *Fleet) Move(req api.MoveRequest) error {
	s, err := f.find(req.Session)
	if err != nil {
		return err
	}
	var other *session
	err = s.commit(func() error {
		peers := slices.DeleteFunc(f.ordered(), func(p *session) bool { return p.shelf() != s.shelf() || p.Archived != s.Archived })
		if req.Up {
			slices.Reverse(peers)
		}
		if i := slices.Index(peers, s) + 1; i < len(peers) {
			other = peers[i]
			s.Rank, other.Rank = other.Rank, s.Rank
			other.saveSoon()
			f.stamp(&f.rev.order)
		}
		return nil
	})
	if other != nil {
		err = errors.Join(err, other.save())
	}
	return err
}

// Edit changes a session's labels.
func (f *Fleet) Edit(ctx context.Context, by Caller, req api.EditRequest) (api.Session, error) {
	s, err := f.find(req.Session)
	if err != nil {
		return api.Session{}, err
	}
	if req.Title != nil && strings.TrimSpace(*req.Title) == "" {
		return api.Session{}, api.Errorf(api.Invalid, "a title cannot be empty")
	}
	if err := cmp.Or(checkName("title", req.Title), checkName("group's name", req.Group)); err != nil {
		return api.Session{}, err
	}
	if req.Archived != nil && *req.Archived && !s.Native {
		if _, err := f.Stop(ctx, by, api.StopRequest{Target: api.Target{Session: s.ID}}); err != nil {
			return api.Session{}, err
		}
	}
	var undo []func()
	err = s.commit(func() error {
		undo = []func(){set(&s.Title, req.Title), set(&s.Group, req.Group), set(&s.Pinned, req.Pinned), set(&s.Archived, req.Archived)}
		if req.Title != nil {
			undo = append(undo, set(&s.Named, new(true)))
		}
		f.stamp(&f.rev.order)
		return nil
	})
	if err != nil {
		s.change(func() {
			for _, fn := range undo {
				fn()
			}
			f.stamp(&f.rev.order)
		})
	}
	return s.snapshot(), err
}

// set assigns a value, if there is one, and returns how to take that back.
func set[T any](field, value *T) (undo func()) {
	old := *field
	if value != nil {
		*field = *value
	}
	return func() { *field = old }
}

func checkName(what string, name *string) error {
	if name != nil && utf8.RuneCountInString(*name) > api.MaxName {
		return api.Errorf(api.TooLarge, "the %s is over the limit of %d characters", what, api.MaxName)
	}
	return nil
}

// oneLine makes any text fit to stand as a detail.
func oneLine(text string) string { return clip(text, api.MaxName) }

func clip(text string, cols int) string {
	text = strings.ToValidUTF8(text[:min(len(text), 16*cols)], "")
	return term.Truncate(term.Visible(strings.Join(strings.Fields(text), " ")), cols)
}

// retitle gives a session the agent's name for it, unless a person has named it. The caller holds f.mu.
func (s *session) retitle(title string) {
	if title = clip(title, 60); title != "" && !s.Named {
		s.Title = title
	}
}

// SetBadges changes what is shown beside a session. fn runs under the fleet's lock, and must replace a slice, not edit it.
func (f *Fleet) SetBadges(id string, fn func(*api.Badges)) {
	f.locked(func() {
		if s := f.sessions[id]; s != nil {
			fn(&s.Badges)
			s.publish()
		}
	})
}

// RoomsOf returns what a session asked of rooms.
func (f *Fleet) RoomsOf(id string) (rooms Rooms) {
	f.locked(func() {
		if s := f.sessions[id]; s != nil {
			rooms = s.Rooms
		}
	})
	return rooms
}

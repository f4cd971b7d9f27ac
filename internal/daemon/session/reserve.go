package session

import (
	"context"
	"strings"
	"sync"

	"construct/harness"
	"construct/internal/api"
)

// Reserve blocks new prompts and new starts of a session until release is called. It refuses an agent that is in the
// middle of a turn, and a session that is reserved already. The action, such as "merge", words the refusals.
func (f *Service) Reserve(id, action string) (_ api.Session, release func(), err error) {
	s, err := f.find(id)
	if err != nil {
		return api.Session{}, nil, err
	}
	release, err = s.reserve(action, func() error {
		startingTurn := s.State == harness.Starting && s.child != nil && s.child.hasFirstPrompt
		switch {
		case !s.adapter.Agent && s.Agent == "":
		case s.State == harness.Blocked:
			return api.Errorf(api.NeedsPerson,
				"session %s is in the middle of a turn and needs a person; answer it, or stop it, and %s again", s.ID, action)
		case s.State == harness.Working || startingTurn:
			return api.Errorf(api.Failure, "session %s is still working; wait for it, or stop it, and %s again", s.ID, action)
		}
		return nil
	})
	return s.snapshot(), release, err
}

// reserve runs check and takes the reservation under one hold of the lock.
func (s *Session) reserve(action string, check func() error) (release func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.deleted:
		return nil, errDeleted
	case s.reservedFor != "":
		return nil, api.Errorf(api.Failure, "%s of session %s is under way; wait for it to finish", s.reservation(), s.ID)
	}
	if err := check(); err != nil {
		return nil, err
	}
	s.reservedFor = action
	s.reserved.Store(true)
	return sync.OnceFunc(func() {
		s.locked(func() {
			s.reservedFor = ""
			s.reserved.Store(false)
			s.changed.Broadcast()
		})
	}), nil
}

// whenUnreserved runs fn as a change, once no reservation is held.
func (s *Session) whenUnreserved(ctx context.Context, fn func() error) (err error) {
	waitErr := s.await(ctx, func() bool {
		if s.reservedFor != "" || s.deleted {
			return false
		}
		err = fn()
		s.publish()
		s.writer.Changed()
		return true
	})
	s.flush()
	if waitErr != nil {
		return waitErr
	}
	return err
}

// reservation names what the session is reserved for, such as "a merge". The caller holds s.mu.
func (s *Session) reservation() string {
	if strings.ContainsAny(s.reservedFor[:1], "aeiou") {
		return "an " + s.reservedFor
	}
	return "a " + s.reservedFor
}

// Reserved reports whether something such as a merge or a hand-off is under way for a session.
func (f *Service) Reserved(id string) bool {
	s, ok := f.Lookup(id)
	return ok && s.reserved.Load()
}

// Package handoff continues a session's work with another harness or account. The new agent starts from a brief that is
// made of what construct has stored, so the old one need not be able to answer.
package handoff

import (
	"context"
	"slices"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/session"
)

// Sessions is what this service needs of the session service.
type Sessions interface {
	Get(ref string) (api.Session, error)
	Events(context.Context, access.Caller, api.EventsRequest, func(harness.Event) error) error
	PlanHandOff(api.HandOffRequest) (session.Planned, error)
	HandOff(context.Context, access.Caller, api.HandOffRequest, func(api.Session) (string, error)) (api.Session, error)
}

// Service hands work off. It has no state.
type Service struct {
	Sessions Sessions
	Diff     func(context.Context, access.Caller, api.DiffRequest) (api.Diff, error)
}

// Account returns the account that a hand-off would go on with.
func (s *Service) Account(in api.HandOffRequest) (string, error) {
	p, err := s.Sessions.PlanHandOff(in)
	return p.Account, err
}

// HandOff returns the new session.
func (s *Service) HandOff(ctx context.Context, by access.Caller, in api.HandOffRequest) (api.Session, error) {
	if len(in.Note) > MaxNote {
		return api.Session{}, api.Errorf(api.TooLarge, "the note is over the limit of %d KiB", MaxNote>>10)
	}
	return s.Sessions.HandOff(ctx, by, in, func(from api.Session) (string, error) {
		ctx := context.WithoutCancel(ctx) // the old session has been stopped
		b := brief{from: from, note: in.Note}
		for _, earlier := range s.chain(from) {
			b.skipPrompt = earlier.HandedFrom != "" && b.task != ""
			err := s.Sessions.Events(ctx, by, api.EventsRequest{Target: api.Target{Session: earlier.ID}}, b.add)
			if err != nil {
				return "", err
			}
		}
		diff, err := s.Diff(ctx, by, api.DiffRequest{Target: api.Target{Session: from.ID}, Brief: true, NoPatch: true})
		if err == nil { // outside a repository there is none
			b.diff = &diff
		}
		return b.String(), nil
	})
}

// chain returns the sessions that have had this work, the first first.
func (s *Service) chain(last api.Session) []api.Session {
	all := []api.Session{last}
	for {
		earlier, err := s.Sessions.Get(all[0].HandedFrom)
		if err != nil {
			return all
		}
		all = slices.Insert(all, 0, earlier)
	}
}

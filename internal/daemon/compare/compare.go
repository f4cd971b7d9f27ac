// Package compare sets side by side the agents that were given the same work, by a task or by a group, and keeps the
// one that the user picks.
package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
)

// Sessions is what this service needs of the session service.
type Sessions interface {
	Get(ref string) (api.Session, error)
	Members(id string) (members []api.Session, isGroup bool)
	Result(context.Context, access.Caller, api.ResultRequest) (api.Result, error)
	Events(context.Context, access.Caller, api.EventsRequest, func(harness.Event) error) error
	Edit(context.Context, access.Caller, api.EditRequest) (api.Session, error)
	Stop(context.Context, access.Caller, api.StopRequest) (api.Session, error)
}

// Tasks is what this service needs of the task queue.
type Tasks interface {
	Get(api.TaskRef) (api.Task, error)
	Keep(ctx context.Context, task, session string) error
}

// Service compares and picks. It has no state.
type Service struct {
	Sessions Sessions
	Tasks    Tasks
	Diff     func(context.Context, access.Caller, api.DiffRequest) (api.Diff, error)
	Spent    func(id string, since time.Time) api.Spend
}

// set is the agents of one task or group.
type set struct {
	title   string
	members []api.Session
	keep    func(context.Context, access.Caller, api.Session) error
	entries []string // of --harness, if there is one for each member
}

// entry names a member as HARNESS or HARNESS:MODEL: as the user wrote it, where that is known.
func (s set) entry(m api.Session) string {
	i := slices.IndexFunc(s.members, func(other api.Session) bool { return other.ID == m.ID })
	if len(s.entries) == len(s.members) && m.HandedFrom == "" {
		return s.entries[i]
	}
	return strings.TrimSuffix(cmp.Or(m.NamedAgent, m.Harness)+":"+m.Model, ":")
}

func (s *Service) find(ref api.TaskRef) (set, error) {
	t, err := s.Tasks.Get(ref)
	if err == nil {
		found := set{title: t.Title, entries: t.Harnesses, keep: func(ctx context.Context, _ access.Caller, kept api.Session) error {
			return s.Tasks.Keep(ctx, t.ID, kept.ID)
		}}
		for _, id := range t.Sessions {
			if member, err := s.Sessions.Get(id); err == nil {
				found.members = append(found.members, member)
			}
		}
		if len(found.members) == 0 {
			err = api.Errorf(api.Failure, "task %q (%s) has no session, since it is %s", t.Title, t.ID, t.State)
		}
		return found, err
	}
	group, _ := s.Sessions.Get(ref.ID)
	members, isGroup := s.Sessions.Members(group.ID)
	if !isGroup {
		return set{}, err
	}
	return set{title: group.Title, members: members, keep: func(ctx context.Context, by access.Caller, kept api.Session) error {
		// The group would start the others again with its next prompt.
		_, err := s.Sessions.Stop(ctx, by, api.StopRequest{Target: api.Target{Session: group.ID}})
		for _, m := range members {
			if m.ID != kept.ID {
				_, failure := s.Sessions.Edit(ctx, by, api.EditRequest{Target: api.Target{Session: m.ID}, Archived: new(true)})
				err = errors.Join(err, failure)
			}
		}
		return err
	}}, nil
}

// Compare describes each agent's work.
func (s *Service) Compare(ctx context.Context, by access.Caller, in api.TaskRef) (api.Comparison, error) {
	found, err := s.find(in)
	if err != nil {
		return api.Comparison{}, err
	}
	out := api.Comparison{Title: found.title, Candidates: []api.Candidate{}}
	for _, m := range found.members {
		c, err := s.describe(ctx, by, m)
		if err != nil {
			return out, err
		}
		out.Candidates = append(out.Candidates, c)
	}
	return out, nil
}

func (s *Service) describe(ctx context.Context, by access.Caller, m api.Session) (api.Candidate, error) {
	c, target := api.Candidate{Session: m, Spend: s.Spent(m.ID, m.CreatedAt)}, api.Target{Session: m.ID}
	if last, err := s.Sessions.Result(ctx, by, api.ResultRequest{Target: target, NoWait: true}); err == nil {
		c.Status, c.Answer = last.Status, cmp.Or(last.Text, last.Error)
	}
	if m.Worktree != nil {
		diff, err := s.Diff(ctx, by, api.DiffRequest{Target: target, Brief: true, NoPatch: true})
		if err != nil {
			return c, err
		}
		for _, f := range diff.Files {
			c.Files, c.Added, c.Removed = c.Files+1, c.Added+f.Added, c.Removed+f.Removed
		}
	}
	var began time.Time
	err := s.Sessions.Events(ctx, by, api.EventsRequest{Target: target}, func(e harness.Event) error {
		if e.Type == harness.TurnStarted {
			began = e.Time
		} else if e.Type == harness.TurnEnded && !began.IsZero() {
			c.Time, began = c.Time+api.Duration(e.Time.Sub(began)), time.Time{}
		}
		return nil
	})
	if !began.IsZero() {
		c.Time += api.Duration(time.Since(began))
	}
	return c, err
}

// Pick keeps one agent's work, and archives the others.
func (s *Service) Pick(ctx context.Context, by access.Caller, in api.PickRequest) (api.Session, error) {
	found, err := s.find(in.TaskRef)
	if err != nil {
		return api.Session{}, err
	}
	named, _ := s.Sessions.Get(in.Session)
	matches := slices.DeleteFunc(slices.Clone(found.members), func(m api.Session) bool { return m.ID != named.ID })
	if len(matches) == 0 {
		matches = slices.DeleteFunc(slices.Clone(found.members), func(m api.Session) bool {
			return cmp.Or(m.NamedAgent, m.Harness) != in.Session && found.entry(m) != in.Session
		})
	}
	if len(matches) != 1 {
		var choices []string
		for _, m := range found.members {
			choices = append(choices, m.ID+" ("+found.entry(m)+")")
		}
		return api.Session{}, api.Errorf(api.Failure, "%q does not name one agent of %q; pick %s",
			in.Session, found.title, strings.Join(choices, " or "))
	}
	if kept := matches[0]; kept.Archived && len(found.members) > 1 {
		return kept, api.Errorf(api.Failure, "session %s is archived; `construct restart %[1]s` brings it back", kept.ID)
	}
	if err := found.keep(ctx, by, matches[0]); err != nil {
		return api.Session{}, err
	}
	return s.Sessions.Get(matches[0].ID)
}

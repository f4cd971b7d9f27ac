// Package adopt finds the conversations that the agent CLIs have stored by themselves, and continues one in the fleet.
package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
	"construct/internal/daemon/session"
	"construct/internal/sys/git"
	"construct/term"
)

// listTime is how long a CLI is given to list its conversations.
const listTime = 30 * time.Second

// Sessions is what this service needs of the session service.
type Sessions interface {
	List(archived bool) []api.Session
	Env(id string) harness.Env
	Plan(session.Order) (session.Planned, error)
	StartFor(context.Context, access.Caller, session.Order) (api.Session, error)
}

// Service lists and adopts.
type Service struct {
	Config   *config.Live
	Sessions Sessions

	adopting sync.Mutex // so that no conversation is adopted twice
}

// List returns the conversations of a project that no session holds.
func (s *Service) List(ctx context.Context, by access.Caller, in api.AdoptRequest) (api.Conversations, error) {
	out, err := s.all(ctx, by, &in)
	held := s.holders()
	out.Conversations = slices.DeleteFunc(out.Conversations, func(c api.Conversation) bool { return held[c.ID].ID != "" })
	return out, err
}

// holders returns the session of each conversation that is in the fleet.
func (s *Service) holders() map[string]api.Session {
	held := map[string]api.Session{}
	for _, holder := range s.Sessions.List(true) {
		for _, id := range append(slices.Clip(holder.Lineage), holder.ProviderSessionID) {
			held[id] = holder
		}
	}
	return held
}

func (s *Service) all(ctx context.Context, by access.Caller, in *api.AdoptRequest) (api.Conversations, error) {
	out := api.Conversations{Conversations: []api.Conversation{}}
	if len(in.Inherit) == 0 {
		in.Inherit = s.Sessions.Env(by.Session)
	}
	in.Cwd = launch.Absolute(in.Cwd, in.Inherit, harness.Env(in.Inherit).Get("HOME"))
	settings, err := s.Config.Reload()
	if _, known := settings.Profiles[in.Profile]; !known && in.Profile != "" && err == nil {
		err = api.Errorf(api.NotFound, "there is no profile %q in config.toml", in.Profile)
	}
	if err := cmp.Or(err, launch.CheckFolder(in.Cwd)); err != nil {
		return out, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	var mu sync.Mutex
	var all sync.WaitGroup
	for _, a := range launch.Adapters(settings) {
		if a.TUI == nil || a.TUI.Past == nil {
			continue
		}
		all.Go(func() {
			found, err := s.stored(ctx, settings, a, *in)
			mu.Lock()
			defer mu.Unlock()
			if out.Conversations = append(out.Conversations, found...); err != nil {
				out.Problems = append(out.Problems, fmt.Sprintf("the conversations of %s cannot be listed: %v", a.ID, err))
			}
		})
	}
	all.Wait()
	slices.Sort(out.Problems)
	slices.SortFunc(out.Conversations, func(a, b api.Conversation) int {
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.ID, b.ID))
	})
	return out, nil
}

func order(harnessID string, in api.AdoptRequest) session.Order {
	return session.Order{CreateRequest: api.CreateRequest{
		Harness: harnessID, Cwd: in.Cwd, Profile: in.Profile, Size: in.Size, Mode: harness.Interactive, Inherit: in.Inherit,
	}}
}

// stored returns one CLI's conversations in the project, or nothing if it is not installed.
func (s *Service) stored(
	ctx context.Context, settings *config.Config, a *harness.Adapter, in api.AdoptRequest,
) (found []api.Conversation, err error) {
	p, notInstalled := s.Sessions.Plan(order(a.ID, in))
	if notInstalled != nil {
		return nil, nil
	}
	env, err := p.Environ(settings, a, in.Inherit)
	if err != nil {
		return nil, err
	}
	here := git.Locate(in.Cwd)
	seen := map[string]bool{}
	for _, dir := range slices.Compact([]string{git.Resolve(in.Cwd), here.Root, here.ProjectDir()}) {
		past, err := a.TUI.Past(ctx, harness.Spec{Command: p.Command, Env: env, Cwd: dir})
		if err != nil {
			return found, err
		}
		for _, c := range past {
			if !seen[c.ID] && launch.CheckFolder(c.Cwd) == nil && git.Locate(c.Cwd).Project() == here.Project() {
				found = append(found, api.Conversation{Harness: a.ID, PastConversation: c})
			}
			seen[c.ID] = true
		}
	}
	return found, nil
}

// Adopt starts a CLI's own TUI on one of its conversations.
func (s *Service) Adopt(ctx context.Context, by access.Caller, in api.AdoptRequest) (api.Session, error) {
	if in.Conversation == "" {
		return api.Session{}, api.Errorf(api.Invalid, "no conversation was named; `construct adopt` lists them")
	}
	all, err := s.all(ctx, by, &in)
	if err != nil {
		return api.Session{}, err
	}
	found := slices.DeleteFunc(all.Conversations, func(c api.Conversation) bool { return !strings.HasPrefix(c.ID, in.Conversation) })
	switch {
	case len(found) == 0:
		return api.Session{}, api.Errorf(api.NotFound, "%s", strings.Join(append([]string{fmt.Sprintf(
			"no installed CLI has a conversation %q in this project; `construct adopt` lists them", in.Conversation,
		)}, all.Problems...), "; "))
	case len(found) > 1:
		return api.Session{}, api.Errorf(api.Failure, "%q is ambiguous: it starts the ids of %d conversations",
			in.Conversation, len(found))
	}
	c := found[0]
	s.adopting.Lock()
	defer s.adopting.Unlock()
	if holder, held := s.holders()[c.ID]; held {
		return api.Session{}, api.Errorf(api.Failure, "that conversation is in the fleet already, as session %s", holder.ID)
	}
	o := order(c.Harness, in)
	o.Cwd, o.Resume, o.Title = c.Cwd, c.ID, term.Truncate(term.Visible(strings.Join(strings.Fields(c.Title), " ")), 60)
	return s.Sessions.StartFor(ctx, by, o)
}

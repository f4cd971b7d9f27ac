package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/launch"
	"construct/internal/sys/git"
)

// Create starts a new session. If it cannot be started, nothing of it is left.
func (f *Fleet) Create(ctx context.Context, by Caller, req api.CreateRequest) (api.Session, error) {
	cfg, err := f.Reload()
	if err != nil {
		return api.Session{}, err
	}
	if err := cmp.Or(checkName("title", &req.Title), checkName("group's name", &req.Group)); err != nil {
		return api.Session{}, err
	}
	req.Harness = cmp.Or(req.Harness, cfg.DefaultHarness)
	m, err := f.descend(by, &req)
	if err != nil {
		return api.Session{}, err
	}
	inherited := f.inherited(req.Inherit, by.Session)
	plan, err := launch.Decide(cfg, req, inherited)
	if err != nil {
		return api.Session{}, err
	}
	m.ID, m.Harness, m.Mode, m.Cwd, m.Scope, m.Model = newID(8), req.Harness, plan.Mode, plan.Cwd, plan.Scope, plan.Model
	m.Title, m.Named, m.Group = cmp.Or(req.Title, defaultTitle(plan, req.Prompt)), req.Title != "", req.Group
	m.Recipe, m.Size, m.Once, m.Timeout = plan.Recipe, req.Size, req.Once, req.Timeout
	m.Rooms = Rooms{req.Room, req.Also, req.Autonomy}
	if !by.Agent && m.Harness == "smith" && inherited.Merge(req.Env...).Get("CONSTRUCT_SMITH_AUTOMODE") == "1" {
		m.ApprovalMode = api.AlwaysApprove
	}
	if req.Worktree || req.Branch != "" {
		w, cwd, err := git.Create(ctx, git.Request{
			Cwd: m.Cwd, Dir: filepath.Join(f.Dirs.Data, "worktrees", m.ID), Branch: req.Branch,
			Name: cmp.Or(req.Title, m.Harness+"-"+m.ID), Setup: cfg.Worktree.Setup, Env: inherited,
		})
		if err != nil {
			return api.Session{}, err
		}
		m.Worktree, m.Cwd = &w, cwd
	}
	return f.add(ctx, m, startup{inherited: inherited, prompt: req.Prompt, by: by})
}

func defaultTitle(p launch.Plan, prompt string) string {
	switch {
	case p.Adapter.ID == "exec" && len(p.Args) > 0:
		return clip(filepath.Base(p.Args[0]), 60)
	case clip(prompt, 60) != "":
		return clip(prompt, 60)
	}
	return p.Adapter.ID
}

// Fork starts a new session on a copy of another's conversation.
func (f *Fleet) Fork(ctx context.Context, by Caller, req api.RestartRequest) (api.Session, error) {
	s, err := f.reach(by, req.Session)
	if err != nil {
		return api.Session{}, err
	}
	if !launch.Can(s.adapter, s.Mode, harness.CanFork) {
		return api.Session{}, api.Errorf(api.Failure, "%s cannot fork a conversation in %s mode", s.Harness, s.Mode)
	}
	m, err := f.descend(by, &api.CreateRequest{Harness: s.Harness})
	if err != nil {
		return api.Session{}, err
	}
	f.locked(func() {
		m.ID, m.Harness, m.Mode, m.Cwd, m.Scope, m.Model = newID(8), s.Harness, s.Mode, s.Cwd, s.Scope, s.Recipe.Model
		m.Title, m.Named, m.Group = clip(s.Title, api.MaxName-7)+" (fork)", true, s.Group
		m.Recipe, m.Size, m.Rooms, m.Depth, m.ForkedFrom = s.Recipe, s.Size, s.Rooms, max(m.Depth, s.Depth), s.ID
		if s.Turn > 0 || s.ForkedFrom != "" {
			m.ForkOf = cmp.Or(s.ForkOf, s.ProviderSessionID)
		}
	})
	if m.ForkOf == "" {
		return api.Session{}, api.Errorf(api.Failure, "session %s has no conversation to fork yet; send it a prompt first", s.ID)
	}
	m.Lineage = []string{m.ForkOf}
	return f.add(ctx, m, startup{inherited: f.inherited(req.Inherit, s.ID), by: by})
}

// add makes a session's folder, lists it and starts it.
func (f *Fleet) add(ctx context.Context, m meta, how startup) (api.Session, error) {
	s, err := f.register(m)
	if err == nil {
		how.fresh = true
		if err = s.start(ctx, how); err == nil {
			return s.snapshot(), nil
		}
		err = errors.Join(err, s.remove())
	}
	if m.Worktree != nil {
		err = errors.Join(err, git.Remove(context.WithoutCancel(ctx), *m.Worktree, true))
	}
	return api.Session{}, err
}

func (f *Fleet) register(m meta) (*session, error) {
	m.CreatedAt, m.StateSince, m.State = time.Now(), time.Now(), harness.Starting
	m.Rank, m.History = m.CreatedAt.UnixMicro(), f.Config().History
	if err := os.MkdirAll(f.Dirs.Widgets(m.ID), 0o700); err != nil {
		return nil, err
	}
	s, err := f.newSession(m)
	if err != nil {
		return nil, err
	}
	f.enlist(s)
	return s, nil
}

func (f *Fleet) enlist(s *session) {
	f.locked(func() {
		f.sessions[s.ID], s.published = s, s.view()
		f.stamp(&s.rev)
		f.stamp(&f.rev.order)
	})
}

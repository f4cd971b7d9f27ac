package session

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/daemon/access"
)

// PlanHandOff checks a hand-off, and changes nothing.
func (f *Service) PlanHandOff(req api.HandOffRequest) (Planned, error) {
	s, err := f.findWritable(access.Caller{}, req.Session)
	if err != nil {
		return Planned{}, err
	}
	return s.planHandOff(access.Caller{}, req)
}

func (s *Session) planHandOff(by access.Caller, req api.HandOffRequest) (p Planned, err error) {
	f, view := s.service, s.snapshot()
	switch {
	case s.account == "":
		return p, api.Errorf(api.Failure, "session %s is no agent's conversation, so it has nothing to hand off", s.ID)
	case view.HandedTo != "":
		return p, api.Errorf(api.Failure, "session %s has handed its work to session %s already", s.ID, view.HandedTo)
	case view.Turn == 0:
		return p, api.Errorf(api.Failure, "session %s has had no turn, so it has nothing to hand off", s.ID)
	case view.Worktree == nil && view.Landing.Status == api.Landed:
		return p, api.Errorf(api.Failure, "the work of session %s has landed, and its worktree is gone", s.ID)
	case req.Harness == "":
		return p, api.Errorf(api.Invalid, "name the harness to go on with")
	case req.Harness == catalog.OfKind(harness.KindShell).ID:
		return p, errCannotTakeOver(req.Harness)
	}
	o := Order{Origin: s.limits(), Task: s.Task, CreateRequest: api.CreateRequest{
		Harness: req.Harness, Profile: req.Profile, Model: req.Model, Title: view.Title, Group: view.Group, Cwd: view.Cwd,
		Mode: s.Mode, Env: s.Recipe.Env, AllowAll: req.AllowAll || s.Recipe.AllowAll, Inherit: req.Inherit,
		Room: s.Rooms.Room, Also: s.Rooms.Also, Autonomy: s.Rooms.Autonomy,
	}}
	o.Origin.Parent = s.Parent
	if s.Task != "" {
		o.Key = s.RunKey
	}
	if cfg := f.Config.Get(); req.Harness == s.Harness {
		o.Model = cmp.Or(req.Model, cfg.Profiles[req.Profile].Model, s.Recipe.Model)
	}
	if len(o.Inherit) == 0 {
		o.Inherit = s.Recipe.WithoutProfile(f.Config.Get(), f.Env(s.ID), f.Env(""))
	}
	s.locked(func() { o.Size = s.Size })
	if p, err = f.plan(by, o); err == nil && p.Account == "" {
		err = errCannotTakeOver(req.Harness)
	}
	return p, err
}

func errCannotTakeOver(name string) error {
	return api.Errorf(api.Invalid, "%s is not an agent that can take over a conversation", name)
}

// HandOff stops a session, and starts another in its folder with the prompt that brief then returns. The new session
// takes over the worktree, the task and the caps, and is no looser. The old one is archived.
func (f *Service) HandOff(
	ctx context.Context, by access.Caller, req api.HandOffRequest, brief func(api.Session) (string, error),
) (api.Session, error) {
	s, err := f.findWritable(by, req.Session)
	if err != nil {
		return api.Session{}, err
	}
	release, err := s.reserve("hand-off", func() error { return nil })
	if err != nil {
		return api.Session{}, err
	}
	defer release()
	p, err := s.planHandOff(by, req)
	if err == nil {
		err = f.peers.Budgets.Admit(isPerson(by), s.Budgets)
	}
	if err != nil {
		return api.Session{}, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.stop(ctx, ending{State: harness.Done, Detail: "stopped for a hand-off"}, true); err != nil {
		return api.Session{}, err
	}
	r, how := p.record, p.how
	s.locked(func() { r.HandedFrom, r.Worktree, r.Pinned = s.ID, s.Worktree, s.Pinned })
	var next api.Session
	if how.prompt, err = brief(s.snapshot()); err == nil {
		how.stored = true
		next, err = f.startNew(ctx, r, nil, how)
	}
	if err != nil {
		return next, errors.Join(err, api.Errorf(api.Failure,
			"session %s is stopped, and still has its work; `construct restart %[1]s` resumes it", s.ID))
	}
	s.handedOff(next)
	return next, nil
}

// handedOff records that a session's work has gone to another, which is stored.
func (s *Session) handedOff(to api.Session) {
	s.change(func() {
		s.HandedTo, s.GaveWorktree, s.Worktree = to.ID, s.Worktree != nil, nil
		s.Archived, s.Pinned, s.Detail = true, false, "handed off to "+cmp.Or(to.NamedAgent, to.Harness)
	})
	s.save()
}

// WorktreeOwner returns the session that has the worktree whose folder has this name. That is the id of the session
// for which it was made, which may have handed it on.
func (f *Service) WorktreeOwner(name string) (api.Session, bool) {
	owns := func(s *Session) bool {
		w := s.snapshot().Worktree
		return w != nil && filepath.Base(w.Path) == name
	}
	if s, ok := f.Lookup(name); ok && owns(s) {
		return s.snapshot(), true
	}
	for _, s := range f.all() {
		if owns(s) {
			return s.snapshot(), true
		}
	}
	return api.Session{}, false
}

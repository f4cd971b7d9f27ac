package session

import (
	"context"
	"path/filepath"
	"strings"

	"construct/internal/api"
)

// request describes a new worktree to take the place of one that was removed.
func (w *removedWorktree) request() WorktreeRequest {
	cwd := w.Repo
	if inside, err := filepath.Rel(w.Path, w.Cwd); err == nil && filepath.IsLocal(inside) {
		cwd = filepath.Join(cwd, inside)
	}
	name := strings.TrimPrefix(w.Branch, api.BranchPrefix)
	return WorktreeRequest{Cwd: cwd, Name: name, Like: (*api.Worktree)(&w.storedWorktree)}
}

// restoreWorktree gives a session whose worktree was merged a new one, so that it never runs in the user's checkout.
func (s *Session) restoreWorktree(ctx context.Context, env []string) error {
	var removed *removedWorktree
	s.locked(func() { removed = s.Removed })
	if removed == nil {
		return nil
	}
	request := removed.request()
	request.Session, request.Env = s.ID, env
	return s.service.peers.Worktrees.Create(ctx, request, func(made api.Worktree, cwd string) error {
		err := s.commit(func() error {
			s.Worktree, s.Removed, s.Cwd = new(storedWorktree(made)), nil, cwd
			return nil
		})
		if err != nil {
			s.change(func() { s.Worktree, s.Removed, s.Cwd = nil, removed, removed.Repo })
		}
		return err
	})
}

// DropWorktree records that a session's worktree is gone. The worktrees that branched from it get its target.
func (f *Service) DropWorktree(id string, removed api.Worktree) {
	retarget := func(w storedWorktree) *storedWorktree {
		w.Repo = removed.Repo
		if w.Target == removed.Branch {
			w.Target = removed.Target
		}
		return &w
	}
	for _, s := range f.all() {
		s.locked(func() {
			switch {
			case s.ID == id && s.Worktree != nil:
				s.Removed, s.Worktree, s.Cwd = &removedWorktree{storedWorktree(removed), s.Cwd}, nil, removed.Repo
			case s.Worktree != nil && s.Worktree.Repo == removed.Path:
				s.Worktree = retarget(*s.Worktree)
			case s.Removed != nil && s.Removed.Repo == removed.Path:
				s.Removed, s.Cwd = &removedWorktree{*retarget(s.Removed.storedWorktree), s.Removed.Cwd}, removed.Repo
			default:
				return
			}
			s.publish()
			s.writer.Changed()
		})
		s.save()
	}
}

package daemon

import (
	"context"
	"fmt"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/session"
	"construct/internal/sys/git"
)

func (d *daemon) serveWorktrees(ctx context.Context) {
	badges := d.keepBadges(ctx)
	handle(d, api.GetDiff, func(ctx context.Context, _ *peer, in api.Target) (api.Diff, error) {
		s, err := d.fleet.Get(in.Session)
		if err != nil {
			return api.Diff{}, err
		}
		diff, err := git.Diff(ctx, s.Cwd, s.Worktree)
		if err == nil && s.Worktree != nil && !s.Archived {
			badges.record(s, diff) // it may have been edited from outside
		}
		return diff, err
	})
	handle(d, api.Merge, as(d.merge))
}

// merge lands a session's work, and then archives the session and removes its worktree.
func (d *daemon) merge(ctx context.Context, by session.Caller, in api.MergeRequest) (api.Text, error) {
	s, err := d.fleet.Permit(by, in.Session)
	switch {
	case err != nil:
		return api.Text{}, err
	case d.fleet.Scoped(by):
		return api.Text{}, api.Errorf(api.Forbidden, "your scope does not let you change the checkout; ask the user to merge")
	case s.Worktree == nil:
		return api.Text{}, api.Errorf(api.Failure, "session %s has no worktree to merge; `construct new --worktree` starts one that has", s.ID)
	case runsAgent(s) && s.State == harness.Blocked:
		return api.Text{}, api.Errorf(api.NeedsPerson, "session %s is in the middle of a turn and needs a person; answer it, or stop it, and merge again", s.ID)
	case runsAgent(s) && s.State == harness.Working:
		return api.Text{}, api.Errorf(api.Failure, "session %s is still working; wait for it, or stop it, and merge again", s.ID)
	}
	if len(in.Inherit) == 0 {
		in.Inherit = d.fleet.Env(s.ID)
	}
	done, err := git.Merge(ctx, *s.Worktree, git.MergeOptions{
		Squash: in.Squash, NoVerify: in.NoVerify, Message: in.Message, Title: s.Title, Env: in.Inherit,
	})
	if err != nil {
		return api.Text{}, err
	}
	if err := d.retire(context.WithoutCancel(ctx), by, s); err != nil {
		return api.Text{Text: fmt.Sprintf("%s; the worktree is kept, since %v", done, err)}, nil
	}
	return api.Text{Text: done + "; the worktree is removed and the session archived"}, nil
}

func (d *daemon) retire(ctx context.Context, by session.Caller, s api.Session) error {
	if d.fleet.Occupied(s.ID, s.Worktree.Path) != nil {
		return fmt.Errorf("another session runs in it; `construct delete %s` removes it later", s.ID)
	}
	if _, err := d.fleet.Edit(ctx, by, api.EditRequest{Target: api.Target{Session: s.ID}, Archived: new(true)}); err != nil {
		return err
	}
	if err := git.Remove(ctx, *s.Worktree, false); err != nil {
		return err
	}
	return d.fleet.DropWorktree(s.ID)
}

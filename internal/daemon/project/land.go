package project

import (
	"context"
	"errors"
	"path/filepath"

	"construct/internal/api"
	"construct/internal/daemon/scripts"
	"construct/internal/sys/git"
)

// Land merges a session's work into its target, under the journal. The caller has reserved the session.
func (s *Service) Land(ctx context.Context, owner api.Session, o git.MergeOptions) (git.Merged, error) {
	if err := s.checkAtRest(owner, ""); err != nil {
		return git.Merged{}, err
	}
	ctx, j, err := s.begin(ctx, owner.ID)
	if err != nil {
		return git.Merged{}, err
	}
	defer s.journal.finish(j)
	record := o.Record
	o.Record = func(a git.Advance) error {
		if err := record(a); err != nil {
			return err
		}
		j.Advancing, j.Queued = &a, true
		return s.journal.record(j)
	}
	return git.Merge(ctx, *owner.Worktree, o)
}

// Recovered is closed once what the last daemon left half done is settled.
func (s *Service) Recovered() <-chan struct{} { return s.recovered }

// WithCheckout calls use in a temporary worktree of a session's repository that holds exactly one commit.
// The worktree is set up first and torn down afterwards.
func (s *Service) WithCheckout(
	ctx context.Context, owner api.Session, commit string, c scripts.Commands, env []string,
	use func(context.Context, scripts.Place) error,
) error {
	ctx, j, err := s.begin(ctx, owner.ID)
	if err != nil {
		return err
	}
	port, release, err := s.reservePorts()
	if err != nil {
		return err
	}
	defer release()
	place := scripts.Place{Owner: owner, Env: env}
	w, _, err := git.Create(ctx, git.Request{
		Cwd: git.Source(ctx, *owner.Worktree), Dir: filepath.Join(s.Dirs.Data, "worktrees", owner.ID+"-landing"),
		Branch: owner.Worktree.Branch, Base: commit, Detached: true, Env: env,
		Record: func(f git.Footprint) error {
			j.Creating, j.Queued = &f, true
			return s.journal.record(j)
		},
	})
	if err == nil {
		w.Port = port
		place.Worktree = w
		if c.Teardown != "" {
			j.Checkout = &w
			err = s.journal.record(j)
		}
	}
	if err == nil {
		if err = s.Scripts.SetUp(ctx, c.Setup, place, ""); err == nil {
			err = use(ctx, place)
		}
		if s.ctx.Err() != nil && j.Checkout != nil {
			return errors.Join(err, s.ctx.Err()) // the job stays, and the next daemon tears it down
		}
		s.Problems.Report(ctx, "after checking session "+owner.ID, s.Scripts.TearDown(ctx, c.Teardown, place))
	}
	if j.Creating != nil {
		if undoErr := errors.Join(git.EndJob(j.ID), git.Discard(context.WithoutCancel(ctx), *j.Creating)); undoErr != nil {
			return errors.Join(err, undoErr) // the job stays, for the next daemon
		}
	}
	s.journal.finish(j)
	return err
}

// SetUpLate runs the set-up of a worktree that was made before its repository's commands were trusted.
func (s *Service) SetUpLate(id string) {
	owner, err := s.Sessions.Get(id)
	if err != nil || owner.Worktree == nil || owner.Archived {
		return
	}
	c, err := s.Scripts.For(owner.Worktree.Repo)
	if err == nil && c.Withheld.Setup == "" {
		err = s.Scripts.SetUp(s.ctx, c.Setup, s.placeOf(owner), "")
	}
	s.Problems.Report(s.ctx, "session "+id, err)
}

func (s *Service) placeOf(owner api.Session) scripts.Place {
	return scripts.Place{Worktree: *owner.Worktree, Owner: owner, Env: s.Sessions.Env(owner.ID)}
}

// tearDown runs the teardown command of a worktree that is about to go, and says what went wrong, if anything.
func (s *Service) tearDown(ctx context.Context, owner api.Session) (remark string) {
	c, err := s.Scripts.For(owner.Worktree.Repo)
	err = errors.Join(err, s.Scripts.TearDown(ctx, c.Teardown, s.placeOf(owner)))
	switch {
	case err != nil:
		return err.Error()
	case c.Withheld.Teardown != "":
		return "the repository's teardown command did not run, since it is not trusted"
	}
	return ""
}

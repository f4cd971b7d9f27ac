package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/prompts"
	"construct/internal/daemon/scripts"
	"construct/internal/daemon/session"
	"construct/internal/sys/git"
)

// checkError says that the merged result did not pass.
type checkError struct {
	command, output string
	cause           error
}

func (e *checkError) Error() string { return e.cause.Error() }

// process lands one entry, or records why it could not.
func (s *Service) process(id string, e entry, env []string) {
	if len(env) == 0 {
		env = s.Sessions.Env(id)
	}
	owner, release, err := s.Sessions.Reserve(id, "landing")
	if err != nil && session.InTurn(owner) {
		return // it is tried again when the turn has ended
	}
	outcome := record{Landing: s.records.Get(id).Landing}
	if err == nil {
		defer release()
		outcome.Landing, err = s.land(owner, e, env)
	}
	if s.ctx.Err() != nil {
		return // the entry stays, for the next daemon
	}
	if err != nil {
		outcome = failure(outcome.Target, err)
	}
	if now, err := s.Sessions.Get(id); err == nil && now.Worktree != nil {
		outcome.Snapshot, _ = s.Files.Snapshot(s.ctx, now) // without one, the next that is taken stands in
	}
	if prompts.Possible(owner) != nil {
		outcome.Return = ""
	}
	outcome.At = time.Now()
	s.mu.Lock()
	delete(s.envs, id)
	s.mu.Unlock()
	if release != nil {
		release()
	}
	s.records.Note(id, func(r *record) { *r = outcome })
	if outcome.Return != "" {
		s.Problems.Go("returning the work of session "+id, func() { s.giveBack(id, env) })
	}
}

func (s *Service) land(owner api.Session, e entry, env []string) (api.Landing, error) {
	done := api.Landing{Status: api.Landed, Target: s.records.Get(owner.ID).Target, Commit: e.Result}
	repo := owner.Cwd
	if owner.Worktree != nil {
		repo, done.Target = owner.Worktree.Repo, owner.Worktree.Target
	}
	switch {
	case e.Result != "" && git.Contains(s.ctx, repo, done.Target, e.Result): // the last daemon got that far
		done.Detail = fmt.Sprintf("landed in %s as %.7s", done.Target, e.Result)
	case owner.Worktree == nil:
		return done, errors.New("its worktree has been removed")
	default:
		merged, err := s.merge(owner, e, env)
		if err != nil {
			return done, err
		}
		done.Commit, done.Detail = merged.Commit, merged.Text
		if s.records.Get(owner.ID).Entry.Result != merged.Commit { // the target had everything already
			s.records.Note(owner.ID, func(r *record) { r.Entry.Result = merged.Commit })
		}
	}
	s.Files.Landed(owner.ID)
	if owner.Worktree != nil && !e.Keep {
		done.Detail += "; " + s.Worktrees.CleanUp(s.ctx, access.Caller{}, owner)
	}
	return done, nil
}

func (s *Service) merge(owner api.Session, e entry, env []string) (git.Merged, error) {
	c, err := s.Scripts.For(owner.Worktree.Repo)
	if err != nil {
		return git.Merged{}, err
	}
	if c.Withheld.Check != "" || c.Withheld.Setup != "" && c.Check != "" {
		return git.Merged{}, c.ErrUntrusted()
	}
	s.StopCheck(owner.ID)
	s.records.Note(owner.ID, func(r *record) { r.Status = api.LandingChecking })
	work, err := s.Files.Work(s.ctx, owner)
	if err != nil {
		return git.Merged{}, err
	}
	o := git.MergeOptions{
		Squash: e.Squash, NoVerify: e.NoVerify, Continue: e.Keep, Env: env, Title: owner.Title,
		Message: cmp.Or(strings.TrimSpace(e.Message), s.propose(s.ctx, owner, work, e.Squash)),
		Record: func(a git.Advance) error {
			return s.records.Commit(owner.ID, func(r *record) error {
				r.Entry.Result = a.To
				return nil
			})
		},
	}
	if c.Check != "" {
		o.Verify = func(ctx context.Context, commit string) error {
			return s.Worktrees.WithCheckout(ctx, owner, commit, c, env, func(ctx context.Context, at scripts.Place) error {
				var out scripts.Output
				if err := s.Scripts.Check(ctx, c.Check, at, &out); err != nil {
					return &checkError{c.Check, out.String(), err}
				}
				return nil
			})
		}
	}
	merged, err := s.Worktrees.Land(s.ctx, owner, o)
	if c.Check == "" {
		merged.Text += ", unchecked, since no check is configured"
	}
	return merged, err
}

// failure words a landing that did not happen, for the user and, if it can fix the cause, for the agent.
func failure(target string, err error) record {
	r := record{Landing: api.Landing{Status: api.LandingRefused, Target: target, Detail: err.Error()}}
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		r.Status, r.Conflicts = api.LandingConflict, conflict.Files
		r.Detail = fmt.Sprintf("it conflicts with %s in %s", target, strings.Join(conflict.Files, ", "))
		r.Return = fmt.Sprintf("Your work could not land: it conflicts with the branch %s in these files:\n%s\n\n"+
			"Commit what you have, merge %[1]s into your branch, and resolve the conflicts so that both sides' changes "+
			"keep working. The user will land it again.", target, prompts.Fenced(strings.Join(conflict.Files, "\n")))
	}
	if failed, ok := errors.AsType[*checkError](err); ok {
		r.Status, r.Output = api.LandingFailed, failed.output
		r.Detail = fmt.Sprintf("the check failed once it was merged with %s (%v)", target, failed.cause)
		r.Return = fmt.Sprintf("Your work could not land: merged with the branch %s as that is now, it fails the "+
			"project's check (%v). Commit what you have, merge %[1]s into your branch, and fix the cause; do not weaken "+
			"the check. The user will land it again.\n\nThe command:\n%[3]s\n\nThe end of its output:\n%[4]s",
			target, failed.cause, prompts.Fenced(failed.command), prompts.Output(failed.output))
	}
	return r
}

// giveBack tells an agent why its work did not land.
func (s *Service) giveBack(id string, env []string) {
	const patience = 2 * time.Minute
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	prompt := s.records.Get(id).Return
	owner, err := s.Sessions.Get(id)
	if err == nil {
		_, err = prompts.Send(ctx, s.Sessions, access.Caller{}, owner, prompt, env)
	}
	if err != nil && s.ctx.Err() != nil {
		return
	}
	s.records.Note(id, func(r *record) {
		if r.Return != prompt { // it has been queued again
			return
		}
		r.Return, r.Returned = "", err == nil
		if err != nil {
			r.Detail += "; its agent could not be told: " + err.Error()
		}
	})
}

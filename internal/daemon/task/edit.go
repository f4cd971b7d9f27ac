package task

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"construct/internal/api"
	"construct/internal/daemon/access"
)

// commit makes a command's change, which is on the disk before the queue acts on it. If it cannot be stored, it is
// undone. The tasks that change returns get the environment.
func (s *Service) commit(env []string, change func(*state) (held []*task, err error)) (err error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	s.mu.Lock()
	before := s.clone()
	s.committing = true
	held, err := change(&s.state)
	if err != nil {
		s.state = before
	}
	s.mu.Unlock()
	for _, t := range held {
		err = cmp.Or(err, s.Environments.HoldEnv(t.envKey(), env))
	}
	if s.writer.Changed(); err == nil {
		err = s.writer.Flush()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.restore(before)
	}
	s.committing = false
	s.schedule()
	s.Wake()
	return err
}

// restore undoes a command. What jobs have noted of their attempts meanwhile stays.
func (s *Service) restore(before state) {
	for _, t := range before.Tasks {
		if now := s.byID(t.ID); now != nil && now.Retries == t.Retries && len(now.Attempts) == len(t.Attempts) && t.begun() {
			t.Attempts = now.Attempts
		}
	}
	s.state = before
}

// change commits a change to one task, and returns the task once the sessions that it has dropped are archived.
func (s *Service) change(ctx context.Context, ref string, env []string, fn func(*task) error) (api.Task, error) {
	err := s.commit(env, func(st *state) (held []*task, _ error) {
		t, err := st.find(ref)
		if err != nil {
			return nil, err
		}
		if ref = t.ID; len(env) > 0 {
			held = append(held, t)
		}
		return held, fn(t)
	})
	if err == nil {
		err = s.changed.Await(ctx, &s.mu, func() bool {
			t := s.byID(ref)
			return t == nil || len(t.Discard) == 0
		})
	}
	if err != nil {
		return api.Task{}, err
	}
	return s.Get(api.TaskRef{ID: ref})
}

// Edit changes a task, or moves it in the queue.
func (s *Service) Edit(ctx context.Context, _ access.Caller, in api.EditTaskRequest) (api.Task, error) {
	return s.change(ctx, in.ID, nil, func(t *task) (err error) {
		switch stopped := t.State == api.TaskFailed || t.State == api.TaskCancelled; {
		case t.State == api.TaskLanded:
			return api.Errorf(api.Failure, "task %s has landed, so it cannot be changed", t)
		case t.begun() && !stopped && (in.Prompt != nil || in.Harness != nil || in.After != nil):
			return api.Errorf(api.Failure, "task %s has started; send its session a prompt, or cancel it, edit it and retry it", t)
		case in.Position < 0 || in.Position > 0 && t.State != api.TaskWaiting:
			return api.Errorf(api.Invalid, "only a waiting task has a position, and the first is 1")
		case in.Title != nil && strings.TrimSpace(*in.Title) == "":
			return api.Errorf(api.Invalid, "a title cannot be empty")
		}
		if err := s.apply(t, in); err != nil {
			return err
		}
		if in.Title != nil || in.Harness != nil || in.Fix != nil {
			_, err = s.vet(t, s.Sessions.Env(t.envKey()))
		}
		if in.Position > 0 {
			s.move(t, in.Position)
		}
		return err
	})
}

func (s *Service) apply(t *task, in api.EditTaskRequest) (err error) {
	if in.Prompt != nil {
		if t.Request.Title == titleOf(t.Request.Prompt) {
			t.Request.Title = titleOf(*in.Prompt)
		}
		t.Request.Prompt, err = *in.Prompt, checkPrompt(*in.Prompt)
	}
	if in.Title != nil {
		t.Request.Title = strings.TrimSpace(*in.Title)
	}
	if in.Harness != nil && err == nil {
		if t.Members, err = members(*in.Harness); !t.begun() {
			t.reset()
		}
	}
	if in.After != nil {
		err = cmp.Or(err, s.setAfter(t, *in.After))
	}
	if in.Fix != nil {
		t.Fix, err = *in.Fix, cmp.Or(err, checkFix(*in.Fix))
	}
	if in.Land != nil {
		t.Land = *in.Land
	}
	for i, a := range t.Attempts {
		if a.Session != "" && (in.Fix != nil || in.Land != nil && t.Land) { // its work is judged again
			t.Attempts[i].Outcome, t.Attempts[i].Manual, t.Attempts[i].Landings = outcome{}, a.Manual && in.Land == nil, counter{}
		}
	}
	return err
}

// move puts a task at a place among the waiting ones.
func (st *state) move(t *task, position int) {
	st.Tasks = slices.DeleteFunc(st.Tasks, func(other *task) bool { return other == t })
	at := len(st.Tasks)
	for i, other := range st.Tasks {
		if other.State != api.TaskWaiting {
			continue
		}
		if position--; position == 0 {
			at = i
		}
	}
	st.Tasks = slices.Insert(st.Tasks, at, t)
}

// checkNotLanding refuses to drop work that is in the landing queue, or has come out of it.
func (s *Service) checkNotLanding(t *task) error {
	for _, a := range t.Attempts {
		if now, err := s.Sessions.Get(a.Session); err == nil && now.Landing.Status.Pending() {
			return api.Errorf(api.Failure, "the work of task %s is being landed; wait for that", t)
		}
	}
	if t.State == api.TaskLanded {
		return api.Errorf(api.Failure, "task %s has landed already", t)
	}
	return nil
}

// Cancel ends a task. Its sessions are archived, and keep their worktrees.
func (s *Service) Cancel(ctx context.Context, _ access.Caller, in api.TaskRef) (api.Task, error) {
	return s.change(ctx, in.ID, nil, func(t *task) error {
		if err := s.checkNotLanding(t); err != nil || t.State == api.TaskCancelled {
			return err
		}
		t.discardExcept("")
		(&round{Service: s}).set(t, is(api.TaskCancelled, ""))
		return nil
	})
}

// Retry starts a task afresh from its target. The sessions that it had are archived.
func (s *Service) Retry(ctx context.Context, by access.Caller, in api.RetryRequest) (api.Task, error) {
	if len(in.Inherit) == 0 {
		in.Inherit = s.Sessions.Env(by.Session)
	}
	return s.change(ctx, in.ID, in.Inherit, func(t *task) error {
		if t.State == api.TaskRunning || t.State == api.TaskWaiting && !t.begun() {
			return api.Errorf(api.Failure, "task %s is still %s, so there is nothing to retry", t, t.State)
		}
		if err := s.checkNotLanding(t); err != nil {
			return err
		}
		t.discardExcept("")
		t.Retries, t.State, t.StateSince = t.Retries+1, api.TaskWaiting, time.Now()
		t.reset()
		_, err := s.vet(t, in.Inherit)
		return err
	})
}

// Keep drops all of a task's attempts but the one with this session.
func (s *Service) Keep(ctx context.Context, id, session string) error {
	_, err := s.change(ctx, id, nil, func(t *task) error {
		i := slices.IndexFunc(t.Attempts, func(a attempt) bool { return a.Session == session })
		switch {
		case i < 0:
			return api.Errorf(api.NotFound, "session %s is not one of task %s", session, t)
		case len(t.Attempts) == 1:
			return nil
		case t.State == api.TaskCancelled:
			return api.Errorf(api.Failure, "task %s was cancelled", t)
		}
		kept := t.Attempts[i]
		if t.Land {
			kept.Outcome = outcome{}
		}
		err := s.checkNotLanding(t)
		t.keepOnly(kept)
		return err
	})
	return err
}

// Pause stops the queue from starting tasks, or lets it again. Those that run go on.
func (s *Service) Pause(_ access.Caller, in api.PauseRequest) error {
	return s.commit(nil, func(st *state) ([]*task, error) {
		st.Paused = in.Paused
		return nil, nil
	})
}

package task

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/config"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/session"
	"construct/term"
)

// Start begins to work through the queue.
func (s *Service) Start() {
	const rest = 20 * time.Millisecond
	s.Sessions.Subscribe("tasks", session.Position{}, func(e session.Event) {
		if e.Kind == session.Deleted || e.Kind == session.Changed && e.Session.Task != "" {
			s.Wake()
		}
	})
	s.Problems.Go("running the task queue", func() {
		for ok := true; ok; ok = cond.Sleep(s.ctx, rest) {
			s.mu.Lock()
			s.started = true
			wait := s.schedule()
			s.mu.Unlock()
			select {
			case <-s.ctx.Done():
			case <-s.wake:
			case <-cond.After(wait):
			}
		}
	})
}

// round is one look at every task.
type round struct {
	*Service
	settings *config.Config
	running  int
	wait     time.Duration        // until the next round, if nothing happens before
	choices  map[choiceKey]choice // many tasks run in the same way
}

// schedule brings every task up to date, and starts what can be started. The caller holds s.mu.
func (s *Service) schedule() time.Duration {
	r := &round{Service: s, settings: s.Config.Get(), choices: map[choiceKey]choice{}}
	if s.committing {
		return 0 // the command calls this when it is done
	}
	if s.started && s.ctx.Err() == nil {
		// Those that run go first, so that the rest know what room there is.
		var waiting []*task
		for _, t := range s.Tasks {
			if t.State == api.TaskWaiting {
				waiting = append(waiting, t)
			} else {
				r.advance(t)
			}
		}
		for _, begun := range []bool{true, false} {
			for _, t := range waiting {
				if t.State == api.TaskWaiting && t.begun() == begun {
					r.advance(t)
				}
			}
		}
		s.dropOldest()
	}
	if now := s.queue(); !reflect.DeepEqual(now, s.listed) {
		s.listed = now
		s.Feed.Touch(feed.Tasks)
		s.writer.Changed()
	}
	s.changed.Broadcast()
	return r.wait
}

// lookAgain arranges a round for a time. Timers stand still while the machine sleeps, so none is long.
func (r *round) lookAgain(at time.Time) {
	wait := min(max(time.Until(at), time.Millisecond), time.Minute)
	r.wait = min(cmp.Or(r.wait, wait), wait)
}

func (r *round) advance(t *task) {
	defer r.discard(t)
	if t.State == api.TaskLanded {
		return
	}
	var steps []step
	why := r.dependencies(t)
	for i := range t.Attempts {
		a := &t.Attempts[i]
		s, ok := r.see(a)
		next := judge(*a, s)
		switch _, busy := r.jobs[a.Key]; {
		case next.state == api.TaskLanded:
			t.keepOnly(*a)
			r.set(t, next)
			return
		case t.State == api.TaskCancelled:
			next = is(t.State, t.Detail)
		case !ok && !busy: // in the middle of a merge or a hand-off
			next = is(t.State, t.Detail)
			r.lookAgain(time.Now().Add(time.Second))
		case busy && (next.action != nothing || !ok):
			next = is(api.TaskRunning, r.jobs[a.Key].detail)
		case why != "":
			next = is(api.TaskWaiting, why)
		case next.action != nothing:
			next = r.act(t, a, s, next)
		case next.state == api.TaskWaiting && s.Capped != "" && r.Budgets.Declined(t.budgets()):
			next.state = api.TaskFailed
		}
		if s.LastTurn == harness.Cancelled && !a.Manual && next.state == api.TaskReview {
			a.Manual = true
			r.writer.Changed()
		}
		steps = append(steps, next)
	}
	if r.set(t, combine(steps)); t.State == api.TaskRunning {
		r.running++
	}
}

// see returns an attempt's session, which it follows through hand-offs. It reports false while that cannot be judged.
func (r *round) see(a *attempt) (s seen, ok bool) {
	if _, busy := r.jobs[a.Key]; a.Session == "" && a.Begun && !busy {
		if found, started := r.Sessions.ByKey(a.Key); started { // under the last daemon
			a.Session = found.ID
		}
	}
	for a.Session != "" {
		reserved := r.Sessions.Reserved(a.Session) // first, since it covers the changes that follow
		now, err := r.Sessions.Get(a.Session)
		switch {
		case err != nil || now.ID != a.Session:
			return seen{deleted: true}, !r.Sessions.Stored(a.Session)
		case now.HandedTo != "":
			a.Session, a.Outcome, a.Fixes.Turn, a.Landings.Turn, a.Resumes = now.HandedTo, outcome{}, 0, 0, counter{}
			continue
		}
		s = seen{Session: now, finite: r.Sessions.Finite(now.ID)}
		_, s.failure = r.Sessions.LastTurn(now.ID)
		return s, now.Landing.Status.Pending() || !reserved && !r.Sessions.Reserved(now.ID)
	}
	return s, true
}

func (r *round) set(t *task, to step) {
	t.Detail = shorten(to.detail, 2*api.MaxName)
	if t.State == to.state {
		return
	}
	t.State, t.StateSince = to.state, time.Now()
	r.Wake() // for those after it
	switch {
	case t.State.Closed():
		r.Problems.Go("forgetting the environment of task "+t.ID, func() { r.forgetEnv(t.ID) })
	case t.State == api.TaskFailed:
		r.Notify(api.Session{ID: t.Attempts[0].Session, Title: t.Request.Title, State: harness.Errored}, "the task failed: "+t.Detail)
	}
}

// dependencies says why a task that has not begun must wait for others, if it must.
func (r *round) dependencies(t *task) string {
	t.heldBy, t.heldFor = "", ""
	if t.begun() || t.State.Closed() {
		return ""
	}
	var first, holder *task
	for before := range r.before(t) {
		first = cmp.Or(first, before)
		if before.State == api.TaskFailed || before.State == api.TaskCancelled {
			holder = before
			break
		}
		if before.State == api.TaskReview {
			holder = cmp.Or(holder, before)
		}
	}
	switch {
	case holder != nil:
		t.heldBy, t.heldFor = holder.ID, holder.State
		return fmt.Sprintf("held by %s, which %s", holder, map[api.TaskState]string{
			api.TaskFailed: "failed", api.TaskCancelled: "was cancelled", api.TaskReview: "awaits review",
		}[holder.State])
	case first != nil:
		return "waits for " + first.String()
	}
	return ""
}

// before yields the tasks that must still land before one can start, directly or not, the nearest first.
func (st *state) before(t *task) func(yield func(*task) bool) {
	return func(yield func(*task) bool) {
		visited := map[string]bool{}
		for next := slices.Clone(t.After); len(next) > 0; next = next[1:] {
			if visited[next[0]] {
				continue
			}
			visited[next[0]] = true
			if other := st.byID(next[0]); other != nil && other.State != api.TaskLanded {
				if !yield(other) {
					return
				}
				next = append(next, other.After...)
			}
		}
	}
}

// act begins an attempt's next action or, if that must wait, says why.
func (r *round) act(t *task, a *attempt, s seen, next step) step {
	if d := r.delays[a.Key]; d.until.After(time.Now()) {
		r.lookAgain(d.until)
		return is(api.TaskWaiting, d.why)
	}
	if next.notBefore.After(time.Now()) {
		r.lookAgain(next.notBefore)
		return next
	}
	j := job{Service: r.Service, key: a.Key, session: s.Session}
	if next.action.spends() {
		if held := r.admit(t, s); held.state != "" {
			return held
		}
	}
	if next.action == start {
		c := r.choose(t, *a)
		if c.held.state != "" {
			return c.held
		}
		j.order = c.apply(t.order(*a, r.Sessions.Env(t.envKey())))
		a.Begun = true
		r.writer.Changed()
	}
	j.task, j.attempt = t.clone(), *a
	j.begin(next)
	return next
}

// admit says why no agent may be set to work on a task now. If one may, the step has no state.
func (r *round) admit(t *task, s seen) step {
	switch parallel := r.settings.Tasks.Parallel; {
	case t.State == api.TaskRunning:
	case r.Paused:
		return is(api.TaskWaiting, "the queue is paused")
	case r.running >= parallel:
		return is(api.TaskWaiting, fmt.Sprintf("waits for its turn; %d run at once", parallel))
	}
	if err := r.Budgets.Admit(false, t.budgets()); err != nil && r.Budgets.Declined(t.budgets()) {
		return is(api.TaskFailed, err.Error())
	} else if err != nil {
		r.lookAgain(time.Now().Add(time.Minute))
		return is(api.TaskWaiting, err.Error())
	}
	if until := r.OutUntil(s.Account); !until.IsZero() {
		r.lookAgain(until)
		return is(api.TaskWaiting, outOfQuotaUntil(s.Account, until))
	}
	return step{}
}

// choiceKey is all that decides on which account a task starts.
type choiceKey struct{ member, model, profile, cwd, env string }

// choice is how an attempt can start now: as it is, with a fallback, or not at all.
type choice struct {
	held             step
	fallback         bool
	harness, profile string
}

func (c choice) apply(o session.Order) session.Order {
	if c.fallback {
		if c.harness != "" && c.harness != o.Harness {
			o.Harness, o.Model, o.Args = c.harness, "", nil
		}
		o.Profile = c.profile
	}
	return o
}

func (r *round) choose(t *task, a attempt) choice {
	key := choiceKey{a.Member, t.Request.Model, t.Request.Profile, t.Request.Cwd, strings.Join(t.Request.Env, "\x00")}
	if c, known := r.choices[key]; known && c.held.state != "" {
		return c
	}
	r.choices[key] = r.chooseAccount(t.order(a, r.Sessions.Env(t.envKey())), len(t.Members) == 1)
	return r.choices[key]
}

func (r *round) chooseAccount(o session.Order, mayFallBack bool) choice {
	_, err := r.Config.Reload()
	if err == nil {
		err = r.checkTrust(o.Cwd)
	}
	if err != nil {
		r.lookAgain(time.Now().Add(time.Minute))
		return choice{held: is(api.TaskWaiting, err.Error())}
	}
	own, err := r.Sessions.Plan(o)
	until := r.OutUntil(own.Account)
	if err != nil || until.IsZero() {
		return choice{} // starting it gives any error
	}
	for _, entry := range r.settings.Quota.OnLimit.Fallbacks {
		c := choice{fallback: true}
		c.harness, c.profile = r.settings.Fallback(entry)
		if other, err := r.Sessions.Plan(c.apply(o)); mayFallBack && err == nil && r.OutUntil(other.Account).IsZero() {
			return c
		}
	}
	r.lookAgain(until)
	return choice{held: is(api.TaskWaiting, outOfQuotaUntil(own.Account, until))}
}

// checkTrust fails while a repository's set-up or check waits for the user.
func (s *Service) checkTrust(dir string) error {
	c, err := s.Commands(dir)
	if err == nil && (c.Withheld.Setup != "" || c.Withheld.Check != "") {
		return c.ErrUntrusted()
	}
	return err
}

// keepOnly drops a task's other attempts.
func (t *task) keepOnly(kept attempt) {
	t.discardExcept(kept.Key)
	t.Attempts = []attempt{kept}
}

func (t *task) discardExcept(key string) {
	for _, a := range t.Attempts {
		if a.Begun && a.Key != key && !slices.Contains(t.Discard, a.Key) {
			t.Discard = append(slices.Clip(t.Discard), a.Key)
		}
	}
}

// discard archives the sessions that a task no longer needs, each once its job has ended.
func (r *round) discard(t *task) {
	for _, key := range t.Discard {
		switch j, busy := r.jobs[key]; {
		case !busy:
			job{Service: r.Service, key: key, task: t.clone()}.run("", job.archive)
		case j.detail != "":
			j.cancel()
		}
	}
}

// dropOldest keeps the list to its limit. A task that another waits for stays.
func (s *Service) dropOldest() {
	var closed []*task
	needed := map[string]bool{}
	for _, t := range s.Tasks {
		if t.State.Closed() && len(t.Discard) == 0 {
			closed = append(closed, t)
			continue
		}
		for _, id := range t.After {
			needed[id] = true
		}
	}
	if over := len(closed) - api.MaxClosedTasks; over > 0 {
		slices.SortFunc(closed, func(a, b *task) int { return a.StateSince.Compare(b.StateSince) })
		s.Tasks = slices.DeleteFunc(s.Tasks, func(t *task) bool { return !needed[t.ID] && slices.Contains(closed[:over], t) })
	}
}

// forgetEnv drops the environment of a task, unless it has been retried meanwhile.
func (s *Service) forgetEnv(id string) {
	s.editing.Lock()
	defer s.editing.Unlock()
	if v, err := s.Get(api.TaskRef{ID: id}); err != nil || v.State.Closed() {
		s.Environments.Forget((&task{ID: id}).envKey())
	}
}

// shorten makes any text one line of at most so many columns.
func shorten(text string, cols int) string {
	text = strings.ToValidUTF8(text[:min(len(text), 16*cols)], "")
	return term.Truncate(term.Visible(strings.Join(strings.Fields(text), " ")), cols)
}

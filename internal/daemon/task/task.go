// Package task is the queue of tasks. It starts each in a worktree once those before it have landed, and takes it
// through its check to review or to its landing.
//
// A task stores only what it has decided. Its state is worked out afresh from its sessions at every change, so a new
// daemon goes on from wherever the last one stopped.
package task

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/config"
	"construct/internal/daemon/access"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/problem"
	"construct/internal/daemon/prompts"
	"construct/internal/daemon/scripts"
	"construct/internal/daemon/session"
	"construct/internal/store"
	"construct/internal/sys/paths"
)

// Sessions is what this service needs of the session service.
type Sessions interface {
	prompts.Sessions
	Get(ref string) (api.Session, error)
	Stored(id string) bool
	ByKey(key string) (api.Session, bool)
	WorktreeOwner(name string) (api.Session, bool)
	Env(id string) harness.Env
	Finite(id string) bool
	Reserved(id string) bool
	LastTurn(id string) (status harness.Status, message string)
	OriginOf(access.Caller, *api.CreateRequest) session.Origin
	Plan(session.Order) (session.Planned, error)
	StartFor(context.Context, access.Caller, session.Order) (api.Session, error)
	Result(context.Context, access.Caller, api.ResultRequest) (api.Result, error)
	Edit(context.Context, access.Caller, api.EditRequest) (api.Session, error)
	Subscribe(name string, from session.Position, handle func(session.Event))
}

// Budgets says what may be spent. See usage.Service.
type Budgets interface {
	Admit(byPerson bool, budgets []api.Budget) error
	Declined([]api.Budget) bool
	Spent(id string, since time.Time) api.Spend
}

// Checks runs a session's check. See check.Service.
type Checks interface {
	Run(context.Context, access.Caller, api.CheckRequest) (api.CheckResult, error)
	Get(context.Context, access.Caller, api.Target) (api.CheckResult, error)
	Hand(context.Context, access.Caller, api.HandRequest) (api.Sent, error)
}

// Landings lands a session's work. See landing.Service.
type Landings interface {
	Land(context.Context, access.Caller, api.LandRequest) (api.LandResult, error)
	Await(context.Context, access.Caller, api.Target) (api.LandResult, error)
}

// Environments holds each task's environment, which is never stored. See keeper.Link.
type Environments interface {
	HoldEnv(id string, env []string) error
	Forget(id string)
}

// Options are what the service depends on.
type Options struct {
	Dirs         paths.Dirs
	Config       *config.Live
	Feed         *feed.Feed
	Problems     *problem.List
	Sessions     Sessions
	Budgets      Budgets
	Checks       Checks
	Landings     Landings
	Environments Environments
	Commands     func(dir string) (scripts.Commands, error)
	Diff         func(context.Context, access.Caller, api.DiffRequest) (api.Diff, error)
	// OutUntil says when an account that is out of quota is to be tried again.
	OutUntil func(account string) time.Time
	Notify   func(about api.Session, text string)
}

const stateVersion = 1

// state is tasks.json.
type state struct {
	Tasks  []*task `json:"tasks"` // in the order in which they start
	Paused bool    `json:"paused,omitempty"`
	// Imported holds the key of each checklist item that has become a task, also once that task has been dropped.
	Imported map[string]bool `json:"imported,omitempty"`
}

// task is a stored task. Its slices are replaced, never edited, apart from Attempts.
type task struct {
	ID        string            `json:"id"`
	Key       string            `json:"key,omitempty"` // see api.AddTaskRequest
	Request   api.CreateRequest `json:"request"`       // with its title, prompt, folder and target
	Origin    session.Origin    `json:"origin,omitzero"`
	Members   []string          `json:"members"` // each HARNESS or HARNESS:MODEL
	After     []string          `json:"after,omitempty"`
	Land      bool              `json:"land,omitempty"`
	Squash    bool              `json:"squash,omitempty"`
	Fix       int               `json:"fix,omitempty"`
	Project   string            `json:"project"`
	AddedBy   string            `json:"added_by,omitempty"`
	CreatedAt time.Time         `json:"created_at"`

	Retries    int           `json:"retries,omitempty"`
	Attempts   []attempt     `json:"attempts"`
	Discard    []string      `json:"discard,omitempty"` // the keys of attempts whose sessions are still to be archived
	State      api.TaskState `json:"state"`
	StateSince time.Time     `json:"state_since"`
	Detail     string        `json:"detail,omitempty"`

	heldBy  string
	heldFor api.TaskState
}

// attempt is one agent's try at a task.
type attempt struct {
	Member string `json:"member"`
	// Key is stored before the session starts, and with the session, so that no crash starts a second.
	Key     string `json:"key"`
	Begun   bool   `json:"begun,omitempty"`
	Session string `json:"session,omitempty"`

	Fixes    counter `json:"fixes,omitzero"`
	Landings counter `json:"landings,omitzero"`
	Resumes  counter `json:"resumes,omitzero"`
	// Manual says that a person has interrupted it, so it is theirs to land.
	Manual  bool    `json:"manual,omitempty"`
	Outcome outcome `json:"outcome,omitzero"`
}

// counter counts the turns after which something was done. Doing it again after a crash does not count twice.
type counter struct {
	Count int `json:"count"`
	Turn  int `json:"turn"` // the latest
}

func (c *counter) note(turn int) {
	if c.Turn != turn {
		c.Count, c.Turn = c.Count+1, turn
	}
}

// outcome is where an attempt stays until its session has another turn.
type outcome struct {
	State  api.TaskState `json:"state"`
	Detail string        `json:"detail"`
	Turn   int           `json:"turn"`
	At     time.Time     `json:"at"`
}

// Service is the queue. Its methods may be called from any goroutine.
type Service struct {
	Options
	ctx    context.Context
	writer *store.Writer
	wake   cond.Flag

	editing sync.Mutex // lets one command at a time change the queue and store it

	mu sync.Mutex
	state
	started    bool
	committing bool               // a command's change is not stored yet
	jobs       map[string]running // by attempt's key
	delays     map[string]delay   // likewise
	listed     api.TaskQueue
	changed    cond.Cond
}

// Open loads the tasks. Call Start once the sessions run.
func Open(ctx context.Context, o Options) *Service {
	s := &Service{Options: o, ctx: ctx, wake: cond.NewFlag(), jobs: map[string]running{}, delays: map[string]delay{}}
	s.Imported = map[string]bool{}
	file := store.Open(filepath.Join(o.Dirs.State, "tasks.json"), stateVersion)
	_, trouble := file.Restore(&s.state)
	o.Problems.Add(trouble)
	s.writer = store.NewWriter(func() error {
		s.mu.Lock()
		stored := s.clone()
		s.mu.Unlock()
		return file.Save(stored)
	}, func(err error) { o.Problems.Track("storing the tasks", err) })
	s.listed = s.queue()
	return s
}

func (st *state) clone() state {
	c := state{Paused: st.Paused, Imported: maps.Clone(st.Imported)}
	for _, t := range st.Tasks {
		c.Tasks = append(c.Tasks, t.clone())
	}
	return c
}

func (t *task) clone() *task {
	c := *t
	c.Attempts = slices.Clone(t.Attempts)
	return &c
}

// Flush returns once every change is on the disk.
func (s *Service) Flush() error { return s.writer.Flush() }

// Wake has the queue look again at what it waits for: quota, budget, trust or the config.
func (s *Service) Wake() { s.wake.Raise() }

// Fill is the tasks' feed.Source.
func (s *Service) Fill(u *api.Update, c feed.Changes) {
	if c.Has(feed.Tasks) {
		u.Tasks = new(s.List())
	}
}

// List returns the queue.
func (s *Service) List() api.TaskQueue {
	s.mu.Lock()
	defer s.mu.Unlock()
	return api.TaskQueue{Tasks: slices.Clone(s.listed.Tasks), Paused: s.listed.Paused}
}

func (st *state) queue() api.TaskQueue {
	q := api.TaskQueue{Tasks: []api.Task{}, Paused: st.Paused}
	for _, t := range st.Tasks {
		q.Tasks = append(q.Tasks, t.view())
	}
	return q
}

func (t *task) view() api.Task {
	r := t.Request
	v := api.Task{
		ID: t.ID, Title: r.Title, State: t.State, After: append([]string{}, t.After...), Sessions: []string{},
		Detail: t.Detail, HeldBy: t.heldBy, HeldFor: t.heldFor, StateSince: t.StateSince, CreatedAt: t.CreatedAt, Harnesses: t.Members,
		Project: t.Project, Cwd: r.Cwd, Target: r.Base, Land: t.Land, Fix: t.Fix, AddedBy: t.AddedBy, Cap: r.Cap,
	}
	for _, a := range t.Attempts {
		if a.Session != "" {
			v.Sessions = append(v.Sessions, a.Session)
		}
	}
	return v
}

func (t *task) String() string { return fmt.Sprintf("%q (%s)", t.Request.Title, t.ID) }

func (t *task) envKey() string { return "task-" + t.ID }

func (t *task) begun() bool {
	return slices.ContainsFunc(t.Attempts, func(a attempt) bool { return a.Begun })
}

// reset gives a task a new attempt for each member.
func (t *task) reset() {
	t.Attempts = nil
	for i, member := range t.Members {
		t.Attempts = append(t.Attempts, attempt{Member: member, Key: fmt.Sprintf("task %s %d %d", t.ID, t.Retries, i)})
	}
}

// budgets returns the caps that a task's sessions share. A retry gets its own cap afresh.
func (t *task) budgets() []api.Budget {
	if t.Request.Cap == (api.Cap{}) {
		return t.Origin.Budgets
	}
	own := api.Budget{ID: fmt.Sprint(t.ID, ".", t.Retries), Title: t.Request.Title, Since: t.CreatedAt, Cap: t.Request.Cap}
	return append(slices.Clip(t.Origin.Budgets), own)
}

// order describes the session of an attempt.
func (t *task) order(a attempt, env []string) session.Order {
	o := session.Order{CreateRequest: t.Request.ForMember(a.Member), Origin: t.Origin, Key: a.Key, Task: t.ID}
	o.Worktree, o.Cap, o.Inherit, o.Origin.Budgets = true, api.Cap{}, env, t.budgets()
	if len(t.Members) > 1 {
		o.Title = shorten(o.Title, api.MaxName/2) + " (" + shorten(a.Member, api.MaxName/4) + ")"
	}
	return o
}

func (st *state) byID(id string) *task {
	if i := slices.IndexFunc(st.Tasks, func(t *task) bool { return t.ID == id }); i >= 0 {
		return st.Tasks[i]
	}
	return nil
}

// find returns the task with an id, a title or the start of an id.
func (st *state) find(ref string) (*task, error) {
	if ref == "" {
		return nil, api.Errorf(api.Invalid, "no task was named; `construct task list` shows them")
	}
	for _, matches := range []func(*task) bool{
		func(t *task) bool { return t.ID == ref },
		func(t *task) bool { return t.Request.Title == ref && !t.State.Closed() },
		func(t *task) bool { return t.Request.Title == ref },
		func(t *task) bool { return strings.HasPrefix(t.ID, ref) },
	} {
		found := slices.DeleteFunc(slices.Clone(st.Tasks), func(t *task) bool { return !matches(t) })
		switch {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return nil, api.Errorf(api.Failure, "%q is ambiguous: it matches %d tasks; use an id, such as %s",
				ref, len(found), found[0].ID)
		}
	}
	return nil, api.Errorf(api.NotFound, "there is no task %q; `construct task list` shows them", ref)
}

// Get describes a task, with its prompt and what it has used.
func (s *Service) Get(in api.TaskRef) (api.Task, error) {
	s.mu.Lock()
	t, err := s.find(in.ID)
	if err != nil {
		s.mu.Unlock()
		return api.Task{}, err
	}
	v := t.view()
	v.Prompt = t.Request.Prompt
	s.mu.Unlock()
	v.Spend = s.Budgets.Spent(v.ID, v.CreatedAt)
	return v, nil
}

// Wait returns a task once it is in a wanted state, or cannot get there.
func (s *Service) Wait(ctx context.Context, _ access.Caller, in api.WaitTaskRequest) (v api.Task, err error) {
	if len(in.For) == 0 {
		in.For = []api.TaskState{api.TaskReview}
	}
	if err := api.CheckTaskStates(in.For); err != nil {
		return v, err
	}
	stops := func(state api.TaskState) bool {
		return state.Closed() || state == api.TaskFailed || in.OrHeld && state == api.TaskReview
	}
	waitErr := s.changed.Await(ctx, &s.mu, func() bool {
		var t *task
		if t, err = s.find(in.ID); err != nil {
			return true
		}
		v, in.ID = t.view(), t.ID
		return slices.Contains(in.For, t.State) || stops(t.State) || s.started && stops(t.heldFor)
	})
	if err == nil && waitErr == nil {
		err = s.writer.Flush()
	}
	return v, cmp.Or(err, waitErr)
}

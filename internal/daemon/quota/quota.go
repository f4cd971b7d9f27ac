// Package quota follows each account's quota, and does what the user has chosen when a session runs out:
// ask, go on at the reset, or hand the work to another account.
package quota

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/config"
	"construct/internal/daemon/access"
	"construct/internal/daemon/problem"
	"construct/internal/daemon/session"
	"construct/internal/store"
	"construct/internal/sys/paths"
)

// assumedWait is how long an account is left alone when its CLI names no time for the reset.
const assumedWait = 15 * time.Minute

// Sessions is what this service needs of the session service.
type Sessions interface {
	Get(ref string) (api.Session, error)
	Finite(id string) bool
	SetBadges(id string, fn func(*api.Badges))
	Send(context.Context, access.Caller, api.SendRequest) (api.Sent, error)
	Result(context.Context, access.Caller, api.ResultRequest) (api.Result, error)
	Subscribe(name string, from session.Position, handle func(session.Event))
}

// HandOffs continues work on another account. See handoff.Service.
type HandOffs interface {
	Account(api.HandOffRequest) (string, error)
	HandOff(context.Context, access.Caller, api.HandOffRequest) (api.Session, error)
}

// Options are what the service depends on.
type Options struct {
	Dirs     paths.Dirs
	Config   *config.Live
	Problems *problem.List
	Sessions Sessions
	HandOffs HandOffs
	// Ask puts a question of construct's own in the inbox.
	Ask func(ctx context.Context, about, key string, q harness.Question) (answer string, err error)
	// Freed is called when an account has quota again before its time.
	Freed func()
}

const stateVersion = 1

// state is quota.json.
type state struct {
	Accounts map[string]account `json:"accounts"`
	Stops    map[string]stop    `json:"stops"` // by session
}

type account struct {
	Windows []harness.QuotaWindow `json:"windows,omitempty"` // replaced, never edited
	RanOut  time.Time             `json:"ran_out,omitzero"`
	Until   time.Time             `json:"until,omitzero"`
	Assumed bool                  `json:"assumed,omitempty"`
}

// Service is the accounts, and the sessions that have run out. Its methods may be called from any goroutine.
type Service struct {
	Options
	ctx    context.Context
	writer *store.Writer

	// Only the subscriber uses these.
	following map[string]context.CancelFunc // by session
	began     map[string]time.Time          // of each running turn

	mu sync.Mutex
	state
	changed cond.Cond
}

// Open loads what is known of the accounts. Call Start once the sessions are loaded.
func Open(ctx context.Context, o Options) *Service {
	s := &Service{
		Options: o, ctx: ctx, state: state{map[string]account{}, map[string]stop{}},
		following: map[string]context.CancelFunc{}, began: map[string]time.Time{},
	}
	file := store.Open(filepath.Join(o.Dirs.State, "quota.json"), stateVersion)
	_, trouble := file.Restore(&s.state)
	o.Problems.Add(trouble)
	s.writer = store.NewWriter(func() error {
		s.mu.Lock()
		stored := state{maps.Clone(s.state.Accounts), maps.Clone(s.Stops)}
		s.mu.Unlock()
		return file.Save(stored)
	}, func(err error) { o.Problems.Track("storing the quotas", err) })
	return s
}

// Start begins to follow the sessions.
func (s *Service) Start() {
	known := map[string]int64{}
	for id := range s.Stops {
		known[id] = session.Latest
	}
	s.Sessions.Subscribe("quotas", session.Position{Seq: known}, s.handle)
}

// Flush returns once every change is on the disk.
func (s *Service) Flush() error { return s.writer.Flush() }

func (s *Service) change(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
	s.writer.Changed()
	s.changed.Broadcast()
}

func (s *Service) handle(e session.Event) {
	id, name := e.Session.ID, e.Session.Account
	switch e.Kind {
	case session.QuotaSeen:
		if name != "" {
			s.change(func() {
				a := s.state.Accounts[name]
				a.Windows = harness.MergeWindows(a.Windows, e.Windows)
				s.state.Accounts[name] = a
			})
		}
	case session.TurnStarted:
		s.began[id] = e.Time
	case session.TurnEnded:
		if began := s.began[id]; e.Status == harness.Completed {
			s.served(name, began)
		}
		delete(s.began, id)
	case session.Changed, session.Deleted:
		s.followStop(e.Session, e.Kind == session.Deleted)
	}
}

// served frees an account on which a turn has completed that began after it ran out.
func (s *Service) served(name string, began time.Time) {
	s.mu.Lock()
	a := s.state.Accounts[name]
	s.mu.Unlock()
	if a.Until.After(time.Now()) && began.After(a.RanOut) {
		s.change(func() { s.state.Accounts[name] = account{Windows: a.Windows} })
		s.Freed()
	}
}

// OutUntil says when an account that is out of quota is to be tried again. It is zero for any other.
func (s *Service) OutUntil(name string) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if until := s.state.Accounts[name].Until; until.After(time.Now()) {
		return until
	}
	return time.Time{}
}

// Accounts lists the accounts of which something is known. A window that has been reset since is left out.
func (s *Service) Accounts() []api.Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	list, now := []api.Account{}, time.Now()
	for name, a := range s.state.Accounts {
		shown := api.Account{Name: name, Windows: []harness.QuotaWindow{}}
		for _, w := range a.Windows {
			if w.ResetsAt.IsZero() || w.ResetsAt.After(now) {
				shown.Windows = append(shown.Windows, w)
			}
		}
		if a.Until.After(now) {
			shown.ResetsAt, shown.Assumed = a.Until, a.Assumed
		}
		if len(shown.Windows) > 0 || !shown.ResetsAt.IsZero() {
			list = append(list, shown)
		}
	}
	slices.SortFunc(list, func(a, b api.Account) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// Package loop sends sessions the same prompt again and again. A loop that falls due while its session is
// busy, or while the daemon is down, runs once when it can, so prompts never pile up.
package loop

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"construct/internal/api"
	"construct/internal/store"
)

// Limits. Each has a row in docs/limits.md.
const (
	MinEvery      = time.Second
	MaxPerSession = 100
	MaxPrompt     = api.MaxLoopPrompt
)

const format = 1

type stored struct {
	Loops []api.Loop `json:"loops"`
}

// Schedule is every loop. Its methods may be called from any goroutine, and return once a change is on the disk.
type Schedule struct {
	file *store.File
	now  func() time.Time

	changing sync.Mutex                 // one change, and so one write, at a time; readers do not wait for it
	loops    atomic.Pointer[[]api.Loop] // replaced, never edited
}

// Open loads the loops in a file, and says what was wrong with it, if anything.
func Open(path string) (s *Schedule, problem string) {
	s = &Schedule{file: store.Open(path, format), now: time.Now}
	var all stored
	_, problem = s.file.Restore(&all)
	s.loops.Store(&all.Loops)
	return s, problem
}

func (s *Schedule) replace(loops []api.Loop) error {
	err := s.file.Save(stored{loops})
	if err == nil {
		s.loops.Store(&loops)
	}
	return err
}

// put stores a loop in place of the one with its id, or removes it if it has had all its runs.
func (s *Schedule) put(l api.Loop) error {
	loops := s.List("")
	if i := slices.IndexFunc(loops, func(other api.Loop) bool { return other.ID == l.ID }); i >= 0 {
		loops[i] = l
	} else {
		loops = append(loops, l)
	}
	return s.replace(slices.DeleteFunc(loops, func(l api.Loop) bool { return l.Count > 0 && l.Runs >= l.Count }))
}

// List returns a session's loops, or all of them, oldest first.
func (s *Schedule) List(session string) []api.Loop {
	all := append([]api.Loop{}, *s.loops.Load()...)
	return slices.DeleteFunc(all, func(l api.Loop) bool { return session != "" && l.Session != session })
}

// Get returns the loop with an id, or with a unique prefix of one.
func (s *Schedule) Get(id string) (api.Loop, error) {
	found := slices.DeleteFunc(s.List(""), func(l api.Loop) bool { return id == "" || !strings.HasPrefix(l.ID, id) })
	switch len(found) {
	case 0:
		return api.Loop{}, api.Errorf(api.NotFound, "no loop matches %q; `construct loop list` shows them", id)
	case 1:
		return found[0], nil
	}
	return api.Loop{}, api.Errorf(api.Failure, "%q matches %d loops; give more of the id", id, len(found))
}

// Create adds a loop to the session with this id. It first runs one interval from now.
func (s *Schedule) Create(session string, agentOnly bool, r api.LoopRequest) (api.Loop, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if len(s.List(session)) >= MaxPerSession {
		return api.Loop{}, api.Errorf(api.TooLarge, "session %s has %d loops, which is the limit; remove some", session,
			MaxPerSession)
	}
	return s.edit(api.Loop{ID: strings.ToLower(rand.Text()[:8]), Session: session, AgentOnly: agentOnly}, r)
}

// Update changes what the request sets. A new interval counts from now.
func (s *Schedule) Update(r api.LoopRequest) (api.Loop, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	l, err := s.Get(r.ID)
	if err != nil {
		return l, err
	}
	return s.edit(l, r)
}

func (s *Schedule) edit(l api.Loop, r api.LoopRequest) (api.Loop, error) {
	l.Prompt, l.Count = cmp.Or(r.Prompt, l.Prompt), *cmp.Or(r.Count, &l.Count)
	if r.Every != 0 {
		l.Every, l.NextAt = r.Every, s.now().Add(time.Duration(r.Every))
	}
	switch {
	case strings.TrimSpace(l.Prompt) == "":
		return l, api.Errorf(api.Invalid, "a loop needs a prompt")
	case len(l.Prompt) > MaxPrompt:
		return l, api.Errorf(api.TooLarge, "a loop's prompt can be %d KiB; put the rest in a file and name it", MaxPrompt>>10)
	case time.Duration(l.Every) < MinEvery:
		return l, api.Errorf(api.Invalid, "a loop needs an interval of at least %s, like 90s or 10m", MinEvery)
	case l.Count < 0 || l.Count > 0 && l.Count <= l.Runs:
		return l, api.Errorf(api.Invalid, "the count must be more than the %d runs so far, or 0 for no end", l.Runs)
	}
	return l, s.put(l)
}

// Remove removes the loops that match.
func (s *Schedule) Remove(match func(api.Loop) bool) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if !slices.ContainsFunc(s.List(""), match) {
		return nil
	}
	return s.replace(slices.DeleteFunc(s.List(""), match))
}

// Take returns the loops to run now, at most one for each session that is free, and counts them as run:
// after a crash a prompt is skipped rather than sent twice. It also returns how long it is until another
// falls due, or zero if none will before a session changes.
func (s *Schedule) Take(free func(api.Loop) bool) (due []api.Loop, next time.Duration, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	now, loops := s.now(), s.List("")
	slices.SortStableFunc(loops, func(a, b api.Loop) int { return a.NextAt.Compare(b.NextAt) })
	for _, l := range loops {
		taken := slices.ContainsFunc(due, func(d api.Loop) bool { return d.Session == l.Session })
		if !l.NextAt.After(now) && !taken && free(l) {
			l.Runs, l.NextAt = l.Runs+1, now.Add(time.Duration(l.Every))
			if err := s.put(l); err != nil {
				return due, time.Duration(l.Every), err
			}
			due = append(due, l)
		}
		if wait := l.NextAt.Sub(now); wait > 0 && (next == 0 || wait < next) {
			next = wait
		}
	}
	return due, next, nil
}

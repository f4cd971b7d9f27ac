// Package policy keeps the user's rules, and applies them to the sessions' permission requests. The global rules of
// config.toml are joined by those that commands add, which it stores outside every repository.
package policy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/problem"
	"construct/internal/daemon/session"
	"construct/internal/rules"
	"construct/internal/store"
	"construct/internal/sys/paths"
)

// Sessions is what this service needs of the session service.
type Sessions interface {
	Get(ref string) (api.Session, error)
	List(archived bool) []api.Session
	Subscribe(name string, from session.Position, handle func(session.Event))
}

// Options are what the service depends on.
type Options struct {
	Dirs     paths.Dirs
	Config   *config.Live
	Problems *problem.List
	Sessions Sessions
	// Leases returns the leases that other members hold on a file, which is named from the session's checkout.
	Leases func(session, file string) []api.Lease
	// Reconsider applies the rules to the requests that wait, and returns how many that decided.
	Reconsider func() int
}

const fileVersion = 1

// MaxRules is how many rules may be stored, besides those of the config.
const MaxRules = 10_000

type stored struct {
	Rules   []storedRule   `json:"rules,omitempty"`
	Decided map[string]int `json:"decided,omitempty"` // by a rule's id
	Answers []answered     `json:"answers,omitempty"` // the latest last
	// Config is the config's rules as last read, for a start at which the config has a mistake.
	Config config.Rules `json:"config,omitzero"`
}

type storedRule struct {
	Effect  harness.Effect `json:"effect"`
	Rule    string         `json:"rule"`
	Project string         `json:"project,omitempty"`
	Session string         `json:"session,omitempty"`
	// Call is set for a grant of one exact call, which Rule only describes. It is that request's fingerprint.
	Call string `json:"call,omitempty"`
}

// entry is a rule in force. It never changes.
type entry struct {
	storedRule
	id       string
	inConfig bool
	parsed   *rules.Rule // nil for a grant
}

func newEntry(r storedRule, inConfig bool) (*entry, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %v", r, inConfig))
	e := &entry{storedRule: r, id: fmt.Sprintf("%x", sum[:4]), inConfig: inConfig}
	if r.Call != "" {
		return e, nil
	}
	parsed, err := rules.Parse(r.Effect, r.Rule)
	parsed.ID, e.parsed = e.id, &parsed
	return e, err
}

func (r storedRule) reach() api.Reach {
	switch {
	case r.Session != "":
		return api.ForSession
	case r.Project != "":
		return api.ForProject
	}
	return api.Global
}

// Service is every rule. Its methods may be called from any goroutine.
type Service struct {
	Options
	writer *store.Writer

	mu         sync.Mutex
	added      []*entry // replaced, never edited
	configured []*entry // likewise
	config     *config.Config
	lastConfig config.Rules
	decided    map[string]int
	answers    []answered
}

func (s *Service) path() string { return filepath.Join(s.Dirs.Data, "rules.json") }

// Open loads the stored rules.
func Open(o Options) *Service {
	s := &Service{Options: o, decided: map[string]int{}}
	file := store.Open(s.path(), fileVersion)
	var all stored
	_, trouble := file.Restore(&all)
	o.Problems.Add(trouble)
	for _, r := range all.Rules {
		if e, err := newEntry(r, false); err != nil {
			o.Problems.Add(s.path() + ": " + err.Error())
		} else {
			s.added = append(s.added, e)
		}
	}
	maps.Copy(s.decided, all.Decided)
	s.answers = all.Answers
	s.useConfig(all.Config)
	s.writer = store.NewWriter(func() error { return file.Save(s.copy()) }, func(err error) {
		o.Problems.Track("storing the rules", err)
	})
	return s
}

// Start begins to remove the rules of sessions that are deleted. Call it once the sessions are loaded.
func (s *Service) Start() {
	from := session.Position{Seq: map[string]int64{}}
	for _, e := range s.entries() {
		if e.Session != "" {
			from.Seq[e.Session] = session.Latest
		}
	}
	s.Sessions.Subscribe("rules", from, func(event session.Event) {
		if event.Kind == session.Deleted {
			s.drop(func(e *entry) bool { return e.Session == event.Session.ID })
		}
	})
}

// Flush returns once every change is on the disk.
func (s *Service) Flush() error { return s.writer.Flush() }

func (s *Service) copy() stored {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := stored{Decided: map[string]int{}, Answers: slices.Clone(s.answers), Config: s.lastConfig}
	for _, e := range slices.Concat(s.configured, s.added) {
		if n := s.decided[e.id]; n > 0 {
			all.Decided[e.id] = n
		}
		if !e.inConfig {
			all.Rules = append(all.Rules, e.storedRule)
		}
	}
	return all
}

// useConfig is called with s.mu held.
func (s *Service) useConfig(c config.Rules) {
	s.lastConfig, s.configured = c, nil
	for effect, text := range c.All() {
		if e, err := newEntry(storedRule{Effect: effect, Rule: text}, true); err == nil { // the config has checked it
			s.configured = append(s.configured, e)
		}
	}
}

// entries returns every rule: those of the config as it is now, and then the added ones.
func (s *Service) entries() []*entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := s.Config.Get(); now != s.config && s.Config.WasValid() {
		s.config = now
		if !reflect.DeepEqual(now.Rules, s.lastConfig) {
			s.useConfig(now.Rules)
			s.writer.Changed()
		}
	}
	return slices.Concat(s.configured, s.added)
}

// ConfigChanged applies the config's rules to the requests that wait.
func (s *Service) ConfigChanged() {
	s.entries()
	s.Reconsider()
}

// insert adds the entries that are new, and returns those.
func (s *Service) insert(entries ...*entry) (fresh []*entry, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := map[string]bool{}
	for _, e := range s.added {
		known[e.id] = true
	}
	for _, e := range entries {
		if !known[e.id] {
			known[e.id], fresh = true, append(fresh, e)
		}
	}
	if len(s.added)+len(fresh) > MaxRules {
		return nil, api.Errorf(api.TooLarge, "that would make more than %d rules, which is the limit; remove some", MaxRules)
	}
	s.added = slices.Concat(s.added, fresh)
	s.writer.Changed()
	return fresh, nil
}

func (s *Service) drop(matches func(*entry) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.ContainsFunc(s.added, matches) {
		s.added = slices.DeleteFunc(slices.Clone(s.added), matches)
		s.writer.Changed()
	}
}

// Grant allows one exact call in a session from now on. It is a rule of that session, which the summary describes.
// It does no I/O.
func (s *Service) Grant(session, fingerprint, summary string) error {
	text := "exactly " + cmp.Or(summary, "a call that was approved for always")
	e, _ := newEntry(storedRule{Effect: harness.Allow, Rule: text, Session: session, Call: fingerprint}, false)
	_, err := s.insert(e)
	return err
}

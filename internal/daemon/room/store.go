// Package room lets the agents in one codebase message each other and claim files. It keeps members,
// messages and leases, and decides when an agent is to be nudged, held or woken; the daemon does the rest.
package room

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/store"
	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

const format = 1

// Dir is the folder that holds the rooms.
func Dir(dirs paths.Dirs) string { return filepath.Join(dirs.Data, "rooms") }

// state is all but the messages, which have a file each.
type state struct {
	Members []*member        `json:"members"`
	Leases  []*lease         `json:"leases"`
	Ended   []*lease         `json:"ended_leases"` // the latest, for telling under whose lease a file changed
	User    mailbox          `json:"user,omitzero"`
	Caps    map[string]limit `json:"autonomy_caps"`
}

// Store is every room. Its methods may be called from any goroutine, and return once a change is on the disk.
type Store struct {
	dir   string
	file  *store.File
	now   func() time.Time
	alive func(proc.Process) bool

	mu sync.Mutex
	state
	messages []*message // by id
	lastID   int64
	saved    []byte // the state on the disk, to go back to if a change cannot be stored
	dirty    bool
	refusal  error
	changed  cond.Cond
}

// Open loads the rooms in dir, and says what was wrong with its files.
func Open(dir string) (s *Store, problems []string) {
	s = &Store{
		dir: dir, file: store.Open(filepath.Join(dir, "rooms.json"), format),
		now: time.Now, alive: proc.Process.Alive,
	}
	problems = s.load(s.file, &s.state)
	s.saved, _ = json.Marshal(s.state) // it was just decoded
	return s, append(problems, s.loadMessages()...)
}

func (s *Store) load(f *store.File, v any) (problems []string) {
	switch warning, err := f.Load(v); {
	case warning != "":
		return []string{warning}
	case err == nil, errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, store.ErrNewer):
		s.refusal = err
		fallthrough
	default:
		return []string{err.Error()}
	}
}

func save(f *store.File, dir string, v any) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("storing the rooms: %w", err)
	}
	return f.Save(v)
}

// Changed returns a channel that is closed at the next change.
func (s *Store) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed.Next()
}

// transact runs one operation. If it marks the state dirty that is stored, or else wholly undone.
func transact[T any](s *Store, op func() (T, error)) (result T, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil {
		return result, s.refusal
	}
	s.sweep()
	result, err = op()
	if !s.dirty {
		return result, err
	}
	s.dirty = false
	if failed := save(s.file, s.dir, &s.state); failed != nil {
		s.state = state{}
		return *new(T), errors.Join(failed, json.Unmarshal(s.saved, &s.state))
	}
	s.saved, _ = json.Marshal(s.state) // it was just encoded
	s.changed.Broadcast()
	return result, err
}

func (s *Store) do(op func() error) error {
	_, err := transact(s, func() (api.None, error) { return api.None{}, op() })
	return err
}

// processCheck is how often the process of an outside agent is looked for while that matters to someone.
const processCheck = 2 * time.Second

// Sweep ends what has run out, and says how soon it is worth calling again; zero if only after a change.
func (s *Store) Sweep() (time.Duration, error) {
	return transact(s, func() (next time.Duration, _ error) {
		for _, l := range s.Leases {
			wait := l.ExpiresAt.Sub(s.now())
			if s.member(l.Holder).Process.PID != 0 {
				wait = min(wait, processCheck)
			}
			if next == 0 || wait < next {
				next = max(wait, time.Millisecond)
			}
		}
		return next, nil
	})
}

func (s *Store) sweep() {
	s.sweepMembers()
	s.endLeases(func(l *lease) bool { return !l.ExpiresAt.After(s.now()) })
}

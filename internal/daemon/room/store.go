// Package room lets the agents in one codebase message each other and claim files. It keeps members,
// messages and leases, and decides when an agent is to be nudged, held or woken.
package room

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

	writing sync.Mutex // one write at a time; mu is not held during it

	mu sync.Mutex
	state
	messages []*message // by id
	lastID   int64
	dirty    bool   // the running operation has changed something
	saved    []byte // the state on the disk, to go back to if a change cannot be stored
	next     *write // what has changed since the last write began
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

// write is the changes that are stored together.
type write struct {
	messages []*message // new ones
	dropped  []int64    // the ids of messages whose files are to be removed
	done     bool       // guarded by Store.writing, as is err
	err      error
}

// pending returns the write that the running operation's changes will be part of. The caller holds s.mu.
func (s *Store) pending() *write {
	if s.next == nil {
		s.next = new(write)
	}
	s.dirty = true
	return s.next
}

// transact runs one operation. If it marks the state dirty that is stored, or else wholly undone.
func transact[T any](s *Store, op func() (T, error)) (result T, err error) {
	var w *write
	func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err = s.refusal; err != nil {
			return
		}
		s.sweep()
		result, err = op()
		if s.dirty {
			w = s.pending()
			s.dirty = false
		}
	}()
	if w == nil {
		return result, err
	}
	if failed := s.commit(w); failed != nil {
		return *new(T), failed
	}
	return result, err
}

// commit returns once a write is on the disk. If it fails, every change since the last good write is undone, and each
// operation that made one gets the error.
func (s *Store) commit(w *write) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if w.done {
		return w.err
	}
	s.mu.Lock()
	text, _ := json.Marshal(s.state) // it holds nothing that cannot be encoded
	changed := !bytes.Equal(text, s.saved)
	s.next = nil
	s.mu.Unlock()

	w.done = true
	unsaved := w.messages
	for len(unsaved) > 0 && w.err == nil {
		path := s.messagePath(unsaved[0].ID)
		if w.err = save(store.Open(path, format), filepath.Dir(path), unsaved[0]); w.err == nil {
			unsaved = unsaved[1:]
		}
	}
	if changed && w.err == nil {
		w.err = save(s.file, s.dir, json.RawMessage(text))
	}
	for _, id := range w.dropped { // one that stays is dropped again after the next start
		_ = os.Remove(s.messagePath(id) + ".bak")
		_ = os.Remove(s.messagePath(id))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if w.err == nil {
		s.saved = text
		s.changed.Broadcast()
		return nil
	}
	if later := s.next; later != nil {
		later.done, later.err, unsaved, s.next = true, w.err, slices.Concat(unsaved, later.messages), nil
	}
	s.messages = slices.DeleteFunc(s.messages, func(m *message) bool { return slices.Contains(unsaved, m) })
	s.state = state{}
	return errors.Join(w.err, json.Unmarshal(s.saved, &s.state))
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

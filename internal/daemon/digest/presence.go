package digest

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"construct/internal/cond"
	"construct/internal/config"
	"construct/internal/daemon/problem"
	"construct/internal/store"
	"construct/internal/sys/paths"
)

const (
	presenceVersion = 1
	// heartbeat is how often an attached user is noted as present, in case the daemon is killed.
	heartbeat = 5 * time.Minute
)

// presence is presence.json.
type presence struct {
	Seen time.Time `json:"seen"` // when a TUI was last attached
	// Left and Back are the start and the end of the latest long absence.
	Left time.Time `json:"left,omitzero"`
	Back time.Time `json:"back,omitzero"`
}

// Presence knows when the user was last there. Its methods may be called from any goroutine.
type Presence struct {
	config *config.Live
	writer *store.Writer

	mu sync.Mutex
	presence
	attached int
}

// OpenPresence loads when the user was last there.
func OpenPresence(dirs paths.Dirs, settings *config.Live, problems *problem.List) *Presence {
	p := &Presence{config: settings}
	file := store.Open(filepath.Join(dirs.State, "presence.json"), presenceVersion)
	_, trouble := file.Restore(&p.presence)
	problems.Add(trouble)
	p.writer = store.NewWriter(func() error {
		p.mu.Lock()
		stored := p.presence
		p.mu.Unlock()
		return file.Save(stored)
	}, func(err error) { problems.Track("storing when you were last here", err) })
	return p
}

// Flush returns once every change is on the disk.
func (p *Presence) Flush() error { return p.writer.Flush() }

// away is called with p.mu held.
func (p *Presence) away() bool {
	after := time.Duration(p.config.Get().Digest.After)
	return p.attached == 0 && !p.Seen.IsZero() && after > 0 && time.Since(p.Seen) >= after
}

// Attach notes a TUI until leave is called, and reports whether it ends a long absence.
func (p *Presence) Attach(ctx context.Context) (back bool, leave func()) {
	note := func(more int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if more > 0 && p.away() {
			back, p.Left, p.Back = true, p.Seen, time.Now()
		}
		p.attached, p.Seen = p.attached+more, time.Now().Round(0) // by the wall clock, which runs while the machine sleeps
		p.writer.Changed()
	}
	note(1)
	go func() {
		for cond.Sleep(ctx, heartbeat) {
			note(0)
		}
	}()
	return back, func() { note(-1) }
}

// AwaySince returns the start of the absence that goes on now, or that ended in the last hours. It is zero without one.
func (p *Presence) AwaySince() time.Time {
	const recent = 8 * time.Hour
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.away():
		return p.Seen
	case time.Since(p.Back) < recent:
		return p.Left
	}
	return time.Time{}
}

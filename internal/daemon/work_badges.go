package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/session"
	"construct/internal/sys/git"
)

// After running git for some time, a backlog rests for so many times as long.
const (
	settledRest = 4
	busyRest    = 100
)

const (
	maxOverlap = 50
	gitTime    = time.Minute
)

// badges keeps each session's branch, lines changed and overlap. It looks only after a session has done
// something: a branch is read from a file at once, and git runs for one worktree at a time.
type badges struct {
	fleet    *session.Fleet
	branches *backlog
	settled  *backlog // worktrees whose sessions have stopped changing them
	busy     *backlog
	counting sync.Mutex // so that an older count never replaces a newer

	mu      sync.Mutex
	changes map[string]changes
}

// changes are the files that a worktree has changed.
type changes struct {
	repository string
	files      []string // sorted
}

// activity is the part of a session that changes when it has done something.
type activity struct {
	since    time.Time
	cwd      string
	usage    harness.Usage
	context  int64
	archived bool
}

func (d *daemon) keepBadges(ctx context.Context) *badges {
	b := &badges{fleet: d.fleet, changes: map[string]changes{}}
	count := func(id string) { b.count(ctx, id) }
	b.branches = d.newBacklog(ctx, "reading a branch", 0, b.readBranch)
	b.settled = d.newBacklog(ctx, "counting changed lines", settledRest, count)
	b.busy = d.newBacklog(ctx, "counting changed lines", busyRest, count)
	seen := map[string]activity{}
	d.followSessions(ctx, "keeping badges", func(s api.Session) {
		if now := (activity{s.StateSince, s.Cwd, s.Usage, s.Context.Used, s.Archived}); now != seen[s.ID] {
			seen[s.ID] = now
			b.stale(s)
		}
	}, func(id string) {
		delete(seen, id)
		b.setChanges(id, changes{})
	})
	// Neither a shell's quick command nor a long one's progress changes any state.
	d.fleet.OnQuiet(func(id string) {
		switch s, err := d.fleet.Get(id); {
		case err != nil:
		case s.State == harness.Working:
			if s.Worktree != nil {
				b.busy.add(id)
			}
		case !runsAgent(s):
			b.stale(s)
		}
	})
	return b
}

func (b *badges) stale(s api.Session) {
	if s.Native {
		return
	}
	b.branches.add(s.ID)
	switch {
	case s.Worktree == nil && s.Added+s.Removed+len(s.Overlap) == 0:
	case s.State == harness.Working || s.State == harness.Starting:
		b.busy.add(s.ID)
	default:
		b.settled.add(s.ID)
	}
}

func (b *badges) readBranch(id string) {
	s, err := b.fleet.Get(id)
	if err != nil {
		return
	}
	branch := git.Locate(s.Cwd).Branch()
	if branch == s.Branch {
		return
	}
	b.fleet.SetBadges(id, func(badges *api.Badges) { badges.Branch = branch })
	if s.Branch != "" { // it has switched, and so has whoever shares its checkout
		for _, other := range b.fleet.List(false) {
			if other.Branch == s.Branch {
				b.branches.add(other.ID)
			}
		}
	}
}

func (b *badges) count(ctx context.Context, id string) {
	b.counting.Lock()
	defer b.counting.Unlock()
	s, err := b.fleet.Get(id)
	if err != nil {
		return
	}
	var diff api.Diff
	if s.Worktree != nil && !s.Archived {
		ctx, cancel := context.WithTimeout(ctx, gitTime)
		defer cancel()
		diff, _ = git.Stats(ctx, *s.Worktree) // it then shows no lines, and `construct diff` says why
	}
	b.record(s, diff)
}

func (b *badges) record(s api.Session, diff api.Diff) {
	var c changes
	var added, removed int
	for _, f := range diff.Files {
		added, removed, c.files = added+f.Added, removed+f.Removed, append(c.files, f.Path)
		if f.OldPath != "" {
			c.files = append(c.files, f.OldPath)
		}
	}
	if slices.Sort(c.files); len(c.files) > 0 {
		c.repository = git.Locate(s.Worktree.Path).Common
	}
	b.fleet.SetBadges(s.ID, func(badges *api.Badges) { badges.Added, badges.Removed = added, removed })
	b.setChanges(s.ID, c)
}

// setChanges notes a session's files, and flags every file that two worktrees of a repository have changed.
func (b *badges) setChanges(id string, c changes) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s, err := b.fleet.Get(id); err != nil || s.Archived { // it went while git ran
		c = changes{}
	}
	if slices.Equal(b.changes[id].files, c.files) {
		return
	}
	b.changes[id] = c
	type file struct{ repository, path string }
	worktrees := map[file]int{}
	for _, c := range b.changes {
		for _, path := range c.files {
			worktrees[file{c.repository, path}]++
		}
	}
	for id, c := range b.changes {
		var overlap []string
		for _, path := range c.files {
			if worktrees[file{c.repository, path}] > 1 && len(overlap) < maxOverlap {
				overlap = append(overlap, path)
			}
		}
		b.fleet.SetBadges(id, func(badges *api.Badges) { badges.Overlap = overlap })
		if len(c.files) == 0 {
			delete(b.changes, id)
		}
	}
}

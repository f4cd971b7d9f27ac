package project

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/daemon/problem"
	"construct/internal/store"
	"construct/internal/sys/git"
)

const journalVersion = 1

// job is one operation on a repository, and the step of it that would be left half done by a crash now.
type job struct {
	ID        string         `json:"id"`
	Session   string         `json:"session"`
	Creating  *git.Footprint `json:"creating,omitempty"`
	Advancing *git.Advance   `json:"advancing,omitempty"`
	Removing  *git.Footprint `json:"removing,omitempty"`
	Worktree  *api.Worktree  `json:"worktree,omitempty"` // that is being removed
	// Checkout is a landing's temporary worktree, from when its set-up begins until it has been torn down.
	Checkout *api.Worktree `json:"checkout,omitempty"`
	// Queued marks a step of a landing, which the queue takes again by itself.
	Queued bool `json:"queued,omitempty"`
}

type storedJournal struct {
	Jobs []job `json:"jobs,omitempty"`
	// Saved are the repositories that may hold the work of removed worktrees, which expires.
	Saved []string `json:"saved,omitempty"`
}

type journal struct {
	writer *store.Writer

	mu sync.Mutex
	storedJournal
}

func openJournal(path string, problems *problem.List) *journal {
	j, file := new(journal), store.Open(path, journalVersion)
	_, trouble := file.Restore(&j.storedJournal)
	problems.Add(trouble)
	j.writer = store.NewWriter(func() error { return file.Save(j.copy()) }, func(err error) {
		problems.Track("storing the list of git operations", err)
	})
	return j
}

func (j *journal) copy() storedJournal {
	j.mu.Lock()
	defer j.mu.Unlock()
	return storedJournal{slices.Clone(j.Jobs), slices.Clone(j.Saved)}
}

func (j *journal) change(fn func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	fn()
	j.writer.Changed()
}

func (j *journal) newJob(session string) *job { return &job{ID: rand.Text(), Session: session} }

// record returns once a job's next step is on the disk.
func (j *journal) record(next *job) error {
	j.change(func() { j.Jobs = append(j.without(next), *next) })
	return j.writer.Flush()
}

// finish forgets a job.
func (j *journal) finish(done *job) {
	if done.Creating != nil || done.Advancing != nil || done.Removing != nil {
		j.change(func() { j.Jobs = j.without(done) })
		_ = j.writer.Flush() // it is tried again, and settling a finished job changes nothing
	}
}

func (j *journal) without(other *job) []job {
	return slices.DeleteFunc(j.Jobs, func(k job) bool { return k.ID == other.ID })
}

func (j *journal) noteSaved(common string) {
	j.change(func() {
		if !slices.Contains(j.Saved, common) {
			j.Saved = append(j.Saved, common)
		}
	})
}

// expireEvery is how often saved work is checked for its age.
const expireEvery = 6 * time.Hour

func (s *Service) recoverAndExpire() {
	s.recoverJobs()
	for ok := true; ok; ok = cond.Sleep(s.ctx, expireEvery) {
		s.expire(time.Now())
	}
}

func (s *Service) recoverJobs() {
	defer close(s.recovered)
	for _, j := range s.journal.copy().Jobs {
		err := s.settle(j)
		s.Problems.Report(s.ctx, "a git operation of session "+j.Session+" was cut short, and could not be undone", err)
		if err == nil {
			s.journal.finish(&j)
		}
	}
	git.RemoveScratch()
}

// settle undoes or finishes the step that a crash interrupted.
func (s *Service) settle(j job) error {
	ctx := s.withLimits(s.ctx, j.ID)
	owner, err := s.Sessions.Get(j.Session)
	if j.Creating != nil && !j.Queued && (err == nil && owner.Worktree != nil || err != nil && s.Sessions.Stored(j.Session)) {
		return nil // the session has it; what its set-up left running stays
	}
	if err := git.EndJob(j.ID); err != nil {
		return err
	}
	switch {
	case j.Creating != nil:
		if j.Checkout != nil && err == nil && owner.Worktree != nil {
			owner.Worktree = j.Checkout
			if remark := s.tearDown(ctx, owner); remark != "" {
				s.Problems.Add("after a landing of session " + owner.ID + " was cut short: " + remark)
			}
		}
		return git.Discard(ctx, *j.Creating)
	case j.Removing != nil:
		if err := git.Discard(ctx, *j.Removing); err != nil {
			return err
		}
		s.Sessions.DropWorktree(j.Session, *j.Worktree)
	case j.Advancing != nil:
		j.Advancing.RemoveLocks(ctx, s.started)
		landed, err := j.Advancing.Undo(ctx)
		if err == nil && !landed && !j.Queued {
			s.Problems.Add(fmt.Sprintf("the merge of session %s was cut short, and has been undone; merge it again", j.Session))
		}
		return err
	}
	return nil
}

func (s *Service) expire(now time.Time) {
	for _, common := range s.journal.copy().Saved {
		s.journal.change(func() { // first, so that work which is saved meanwhile lists it again
			s.journal.Saved = slices.DeleteFunc(s.journal.Saved, func(other string) bool { return other == common })
		})
		left, err := git.ExpireSaved(s.withLimits(s.ctx, ""), common, now)
		if left {
			s.journal.noteSaved(common)
		}
		if s.ctx.Err() == nil {
			s.Problems.Track("removing expired work from "+common, err)
		}
	}
}

// Flush returns once the journal is on the disk.
func (s *Service) Flush() error { return s.journal.writer.Flush() }

package approval

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/store"
)

// Each session's requests are stored in its own folder, so that one large request slows no other session.
// Those of scripts outside any session are in the state folder.
const (
	fileName    = "approvals.json"
	fileVersion = 1
)

// rejoinTime is how long a stored request waits, after a daemon has started, for its asker to call again.
const rejoinTime = 20 * time.Second

type storedAsker struct {
	Pending []storedRequest  `json:"pending,omitempty"`
	Decided []storedDecision `json:"decided,omitempty"`
	Always  []string         `json:"always,omitempty"` // grants of an older release, until they are stored as rules
}

type storedRequest struct {
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	harness.Request
	Own   bool   `json:"own,omitempty"` // see api.Approval
	About string `json:"about,omitempty"`
}

type storedDecision struct {
	Key  string `json:"key"`
	Call string `json:"call"`
	harness.Decision
}

// asker is one session's share of the queue. Service.mu guards its lists.
type asker struct {
	session string
	file    *store.File
	writer  *store.Writer

	pending []*request
	decided []storedDecision // the latest
	always  []string         // see storedAsker
}

// New returns the queue, with the stored requests of scripts. Load adds those of each session.
func New(ctx context.Context, o Options) *Service {
	q := &Service{Options: o, ctx: ctx, askers: map[string]*asker{}}
	q.Load("", nil)
	return q
}

// asker returns a session's share of the queue, which it makes if there is none. The caller holds q.mu.
func (q *Service) asker(session string) *asker {
	if a := q.askers[session]; a != nil {
		return a
	}
	a := q.newAsker(session)
	q.askers[session] = a
	return a
}

func (q *Service) newAsker(session string) *asker {
	dir := q.Dirs.State
	if session != "" {
		dir = q.Dirs.Session(session)
	}
	a := &asker{session: session, file: store.Open(filepath.Join(dir, fileName), fileVersion)}
	a.writer = store.NewWriter(func() error {
		q.mu.Lock()
		stored := storedAsker{Decided: slices.Clone(a.decided), Always: slices.Clone(a.always)}
		for _, r := range a.pending {
			stored.Pending = append(stored.Pending, r.storedRequest)
		}
		q.mu.Unlock()
		if err := a.file.Save(stored); !errors.Is(err, fs.ErrNotExist) { // the session is being deleted
			return err
		}
		return nil
	}, func(err error) { q.Problems.Track("storing the approvals in "+dir, err) })
	return a
}

// Load reads a session's stored requests and grants. If it has no file yet, they come from legacy, which is what an
// older release kept in the session's record. It reports whether legacy is no longer needed.
func (q *Service) Load(session string, legacy json.RawMessage) (moved bool) {
	a := q.newAsker(session)
	var stored storedAsker
	found, problem := a.file.Restore(&stored)
	q.Problems.Add(problem)
	imported := !found && len(legacy) > 0 && json.Unmarshal(legacy, &stored) == nil
	if !found && !imported && problem == "" {
		return false
	}
	a.decided = stored.Decided
	for _, fingerprint := range stored.Always {
		if q.Policy.Grant(session, fingerprint, "") != nil || q.Policy.Flush() != nil {
			a.always = append(a.always, fingerprint) // it is in force, and is stored again at the next start
		}
	}
	for _, r := range stored.Pending {
		a.pending = append(a.pending, q.newRequest(session, r))
	}
	reopened := slices.Clone(a.pending)
	q.mu.Lock()
	q.askers[session] = a
	if imported || len(reopened) > 0 || len(stored.Always) > 0 {
		q.publish(a)
	}
	q.mu.Unlock()
	if len(reopened) > 0 {
		time.AfterFunc(rejoinTime, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			for _, r := range reopened {
				q.dropUnwanted(a, r)
			}
		})
	}
	return found || imported && a.writer.Flush() == nil
}

// Forget drops all that is held for a deleted session.
func (q *Service) Forget(session string) {
	q.WithdrawAll(session)
	q.mu.Lock()
	a := q.askers[session]
	delete(q.askers, session)
	q.mu.Unlock()
	if a != nil {
		_ = a.writer.Close(func() error { return nil })
	}
}

// Flush returns once every change is on the disk.
func (q *Service) Flush() (err error) {
	q.mu.Lock()
	askers := slices.Collect(maps.Values(q.askers))
	q.mu.Unlock()
	for _, a := range askers {
		err = errors.Join(err, a.writer.Flush())
	}
	return err
}

// save stores a change that someone is about to be told of. A failure is listed as a problem and tried again.
func (q *Service) save(a *asker) {
	q.Sessions.Save(a.session)
	_ = a.writer.Flush()
}

func (a *asker) byKey(key string) *request {
	if i := slices.IndexFunc(a.pending, func(r *request) bool { return r.Key == key }); i >= 0 {
		return a.pending[i]
	}
	return nil
}

// waiting returns the requests that a person is to see.
func (a *asker) waiting() (list []api.Approval) {
	for _, r := range a.pending {
		if !r.reviewing {
			list = append(list, api.Approval{
				ID: r.ID, Session: a.session, Kind: r.Kind, Command: r.Command, Paths: r.Paths, Tool: r.Tool,
				Summary: r.Summary, Input: r.Input, CreatedAt: r.CreatedAt, Detail: r.Detail, InPane: r.InPane,
				Questions: r.Questions, Plan: r.Plan, Accepts: r.Accepts,
				Call: r.judged.Call, Warnings: r.judged.Warnings, Proposed: r.judged.Proposed, Own: r.Own, About: r.About,
			})
		}
	}
	return list
}

package session

import (
	"encoding/json"
	"errors"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/launch"
	"construct/internal/sys/proc"
)

// formatVersion is the version of meta.json, approvals.json, layout.json and colors.json.
const formatVersion = 1

// meta is a session as meta.json holds it.
type meta struct {
	api.Session
	Rank    int64          `json:"rank"`            // its place in the list
	Named   bool           `json:"named,omitempty"` // a person chose the title
	Recipe  launch.Recipe  `json:"recipe"`
	Size    api.Size       `json:"size"`
	History config.History `json:"history"` // as last configured, for a start at which the config has a mistake
	Rooms   Rooms          `json:"rooms,omitzero"`
	Depth   int            `json:"depth,omitempty"`   // how many agents stand between it and a person
	Once    bool           `json:"once,omitempty"`    // a run
	OneOff  bool           `json:"one_off,omitempty"` // never started again unasked
	Prompt  string         `json:"prompt,omitempty"`  // of a one-off, which needs it to run again
	ForkOf  string         `json:"fork_of,omitempty"` // the conversation to copy, until it has one of its own
	Timeout api.Duration   `json:"timeout,omitempty"`
	// NativeID is what the CLI calls this subagent.
	NativeID string `json:"native_id,omitempty"`

	// Alive says that it runs, or is to be resumed.
	Alive    bool         `json:"alive"`
	Process  proc.Process `json:"process,omitzero"`
	Deadline time.Time    `json:"deadline,omitzero"`
	Ending   *ending      `json:"ending,omitempty"` // set once we have begun to end it
	// Casualty is the keeper, for as long as an exit may yet prove to be the start of a shutdown.
	Casualty *proc.Process   `json:"casualty,omitempty"`
	Reading  harness.Reading `json:"reading,omitzero"`
	Memory   json.RawMessage `json:"observer,omitempty"`

	Seq        int64            `json:"seq"` // the last event that this record takes into account
	Sources    map[string]int64 `json:"sources,omitempty"`
	Running    bool             `json:"running,omitempty"` // Turn has not ended
	Outcome    string           `json:"outcome,omitempty"` // of the last turn, in words
	Tally      harness.Tally    `json:"tally,omitzero"`
	Queue      []prompt         `json:"queue,omitempty"`
	Receipts   []receipt        `json:"receipts,omitempty"`
	Cancel     int              `json:"cancel,omitempty"` // the turn that a runner is to cancel
	Interrupts int              `json:"interrupts,omitempty"`

	book
}

// Rooms is what a session asked of rooms when it was made.
type Rooms struct {
	Room     string   `json:"room,omitempty"`
	Also     []string `json:"also,omitempty"`
	Autonomy int      `json:"autonomy,omitempty"`
}

// ending is how a session is to be recorded once its child has gone.
type ending struct {
	State  harness.State `json:"state"`
	Detail string        `json:"detail"`
}

// saveDelay gathers the changes that no command has acknowledged into one write.
const saveDelay = 300 * time.Millisecond

// saveSoon is called with f.mu held.
func (s *session) saveSoon() {
	if !s.dirty {
		s.dirty = true
		time.AfterFunc(saveDelay, func() {
			defer s.fleet.Guard("saving session " + s.ID)
			s.report(s.save())
		})
	}
}

// save returns once the session as it is now would survive a power cut.
func (s *session) save() error {
	s.saving.Lock()
	defer s.saving.Unlock()
	var body json.RawMessage
	var err error
	s.fleet.locked(func() {
		switch {
		case s.deleted || !s.dirty && !s.unsaved:
		case s == s.fleet.outside:
			body, err = json.Marshal(s.book)
		default:
			m := s.meta
			m.Badges = api.Badges{}
			body, err = json.Marshal(m)
		}
		s.dirty = false
	})
	if body == nil {
		return err
	}
	// The transcript goes first: meta.json must never count an event that a power cut took.
	if s.transcript != nil {
		s.flush()
		err = s.transcript.Sync()
	}
	if err == nil {
		err = s.file.Save(body)
	}
	s.unsaved = err != nil
	return err
}

// report passes on a fault in storing the session. The session itself goes on.
func (s *session) report(err error) {
	if err != nil && !errors.Is(err, errDeleted) {
		s.fleet.Problem("session " + s.ID + ": " + err.Error())
	}
}

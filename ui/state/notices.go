package state

import (
	"slices"
	"time"

	"construct/internal/api"
)

const (
	noticeTime   = 4 * time.Second // how long a message stays, unless a key comes first
	errorTime    = 20 * time.Second
	errorMinTime = 2 * time.Second // an error stays so long even while the user types
	keptNotices  = 100
)

// Notice is a message for the minibuffer.
type Notice struct {
	Text  string
	Error bool
	At    time.Time
}

// Notices are the recent messages.
type Notices struct {
	All   []Notice  // oldest first
	Until time.Time // when the last one leaves the screen
}

// Inform shows a short message.
func (st *State) Inform(message string) { st.notify(Notice{Text: message}, noticeTime) }

// ShowError shows an error.
func (st *State) ShowError(err error) { st.notify(Notice{Text: err.Error(), Error: true}, errorTime) }

// ReportSent says what became of a prompt.
func (st *State) ReportSent(sent api.Sent) {
	if sent.Held != "" {
		st.Inform("It waits: " + sent.Held)
	} else {
		st.Inform("Sent to " + st.Label(sent.Session) + ".")
	}
}

func (st *State) notify(n Notice, stay time.Duration) {
	m := &st.Notices
	n.At, n.Text = time.Now(), api.NameSessions(n.Text, func(id string) *api.Session { return st.Fleet.Sessions[id] })
	m.All = slices.DeleteFunc(m.All, func(old Notice) bool { return old.Text == n.Text })
	m.All = append(m.All[max(0, len(m.All)-keptNotices+1):], n)
	m.Until = n.At.Add(stay)
	st.Redraw()
}

// Shown returns the message on the screen, or nil.
func (m *Notices) Shown() *Notice {
	if m.Until.IsZero() || time.Now().After(m.Until) {
		return nil
	}
	return &m.All[len(m.All)-1]
}

// Hide takes the message off the screen.
func (m *Notices) Hide() { m.Until = time.Time{} }

// Dismiss hides the message because a key was pressed, and reports whether it did.
func (m *Notices) Dismiss() bool {
	n := m.Shown()
	if n == nil || n.Error && time.Since(n.At) < errorMinTime {
		return false
	}
	m.Hide()
	return true
}

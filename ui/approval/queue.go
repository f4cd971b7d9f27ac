// Package approval shows permission requests in the minibuffer, and takes the user's answers.
//
// It guards two rules. No key answers a request that the user has had no chance to read. And text that is meant for
// a pane decides nothing and reaches the pane: a request takes keys only after the user has focused it, gives the focus
// back when it is answered or withdrawn, and passes on any text that is not one of its own keys.
package approval

import (
	"cmp"
	"slices"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/keymap"
	"construct/ui/dialog"
	"construct/ui/state"
)

// GuardTime is how long after the queue has changed a key is taken to be meant for the request that was there before.
const GuardTime = 300 * time.Millisecond

// Queue is the waiting requests as the minibuffer shows them, one at a time.
type Queue struct {
	st    *state.State
	shown string         // the id of the request on show
	view  *dialog.Viewer // the whole of it, if that is open
	form  *Form          // for its questions, if it has any

	answering map[string]bool // answered here, and not yet gone from the daemon's queue
	replaced  bool            // the request on show took the place of another
	drawnAt   time.Time       // when it was first drawn; zero until then
	goneAt    time.Time       // when the request before it left the queue
	withdrawn bool            // that one had the focus, and was not answered here

	lastKey    keymap.Event // the last that ran a command here; zero if the focus came since
	confirming bool         // the user asked to allow the call always, and has yet to confirm it
}

// New returns a queue that follows the State's approvals.
func New(st *state.State) *Queue { return &Queue{st: st, answering: map[string]bool{}} }

// waiting returns the requests that wait, oldest first.
func (q *Queue) waiting() []api.Approval {
	all := q.st.Fleet.Approvals
	if len(q.answering) == 0 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(r api.Approval) bool { return q.answering[r.ID] })
}

func (q *Queue) position() int {
	return slices.IndexFunc(q.waiting(), func(r api.Approval) bool { return r.ID == q.shown })
}

// current returns the request on show, or the zero value.
func (q *Queue) current() api.Approval {
	if i := q.position(); i >= 0 {
		return q.waiting()[i]
	}
	return api.Approval{}
}

// Waiting reports whether a request is on show.
func (q *Queue) Waiting() bool { return q.position() >= 0 }

// Sync follows the daemon's queue. The oldest request is on show, unless the user has gone on to another.
// The focus never passes from a request that has gone to the next one.
func (q *Queue) Sync() {
	st := q.st
	if q.shown != "" && !q.Waiting() {
		q.goneAt, q.withdrawn = time.Now(), st.InApproval && !q.answering[q.shown]
		st.InApproval = false
	}
	if !st.InApproval {
		q.leave()
		var oldest api.Approval
		if waiting := q.waiting(); len(waiting) > 0 {
			oldest = waiting[0]
		}
		q.show(oldest)
	}
	for id := range q.answering {
		if !slices.ContainsFunc(st.Fleet.Approvals, func(r api.Approval) bool { return r.ID == id }) {
			delete(q.answering, id)
		}
	}
}

func (q *Queue) show(r api.Approval) {
	if r.ID == q.shown {
		return
	}
	q.replaced, q.shown, q.drawnAt, q.confirming = q.shown != "", r.ID, time.Time{}, false
	q.form = nil
	if len(r.Questions) > 0 && !r.InPane {
		q.form = NewForm(q.st, r, func(answers []harness.Answer) {
			send(q, api.Reply, r.ID, api.ReplyRequest{ID: r.ID, Chosen: answers}, "")
		})
	}
	q.closeView()
	if q.st.InApproval && !q.fits(r) {
		q.openView()
	}
}

// Focus gives the keys to the request on show. One that does not fit its line is opened whole.
func (q *Queue) Focus() {
	st := q.st
	if !st.InApproval {
		q.lastKey = keymap.Event{}
	}
	st.OpenQuestion(nil)
	st.Notices.Hide() // the status line is to show the keys
	st.InApproval = true
	if !q.fits(q.current()) {
		q.openView()
	}
}

func (q *Queue) leave() {
	q.st.InApproval, q.confirming = false, false
	q.closeView()
}

// Next focuses the request after the one on show.
func (q *Queue) Next() {
	q.Focus()
	waiting := q.waiting()
	q.show(waiting[(q.position()+1)%len(waiting)])
}

// View opens the whole of the request.
func (q *Queue) View() {
	q.Focus()
	q.openView()
}

// GoToPane shows the session that asks.
func (q *Queue) GoToPane() {
	q.Focus()
	r := q.current()
	if session := cmp.Or(r.Session, r.About); session == "" {
		q.st.Inform("No session asks this, so it has no pane.")
	} else {
		q.st.Show(q.st.Fleet.PaneOf(session), api.Here)
	}
}

// asker is name, with the project.
func (q *Queue) asker(r api.Approval) string {
	if r.Session == "" {
		return q.name(r)
	}
	return q.st.Label(r.Session)
}

func (q *Queue) name(r api.Approval) string {
	if r.Session == "" {
		return r.Asker()
	}
	return q.st.Fleet.Title(r.Session)
}

package approval

import (
	"fmt"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/keymap"
	"construct/ui/canvas"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// DeclineKey declines a question. It is no letter, since letters may be the answer.
const DeclineKey = "Delete"

// answerable reports whether the user has had the chance to read the request on show, and else says why not.
func (q *Queue) answerable() bool {
	switch r := q.current(); {
	case !q.st.InApproval && !q.fits(r):
		q.Focus()
	case r.InPane:
		q.Focus()
		q.st.Inform("Only its own pane can answer this. Enter goes there.")
	case q.tooNew(time.Now()):
		q.st.Inform("Not answered: this request has only just appeared.")
	default:
		return true
	}
	return false
}

// tooNew reports whether an answer cannot be meant for the request on show: it has not been drawn, it has just
// replaced another, or another has only just gone, as between the two halves of a double click.
func (q *Queue) tooNew(now time.Time) bool {
	return q.drawnAt.IsZero() ||
		q.replaced && now.Sub(q.drawnAt) < GuardTime ||
		!q.st.InApproval && now.Sub(q.goneAt) < GuardTime
}

// Approve approves the request on show, or accepts its plan.
func (q *Queue) Approve() { q.accept("") }

func (q *Queue) accept(way string) {
	if q.form != nil {
		q.Focus()
		q.st.Inform("This is a question. A digit chooses an answer.")
	} else if q.answerable() {
		q.answer(api.AnswerRequest{ID: q.shown, Approve: true, Accept: way}, "")
	}
}

// EditPlan sends the plan on show back with the user's own changes.
func (q *Queue) EditPlan() {
	if r := q.current(); q.answerable() {
		EditPlan(q.st, r, func(feedback string) {
			q.answer(api.AnswerRequest{ID: r.ID, Reason: feedback}, "Your changes went back to "+q.asker(r)+".")
		})
	}
}

// ProposeRule offers a rule that would allow the request on show.
func (q *Queue) ProposeRule() {
	if q.answerable() {
		ProposeRule(q.st, q.current())
	}
}

// Deny denies it.
func (q *Queue) Deny() {
	if q.answerable() {
		q.answer(api.AnswerRequest{ID: q.shown}, "")
	}
}

// ApproveAlways asks the user to confirm a lasting grant.
func (q *Queue) ApproveAlways() {
	if r := q.current(); q.form != nil || r.Plan != "" {
		q.st.Inform("A question or a plan is answered each time.")
	} else if q.answerable() {
		q.Focus()
		q.confirming = true
	}
}

// DenyWithReason asks for a reason, and denies the request with it.
func (q *Queue) DenyWithReason() {
	if !q.answerable() {
		return
	}
	r := q.current()
	dialog.Compose(q.st, "deny "+r.Session, ReasonLabel(r, q.asker(r)), func(_ *dialog.Question, reason string) {
		q.answer(api.AnswerRequest{ID: r.ID, Reason: reason}, "")
	})
}

// ReasonLabel asks why a request is denied.
func ReasonLabel(r api.Approval, asker string) string {
	if r.Kind == harness.PlanRequest {
		return "Feedback for " + asker
	}
	return "Deny " + asker + ", because"
}

func (q *Queue) answer(req api.AnswerRequest, message string) {
	send(q, api.Answer, req.ID, req, message)
}

// send answers a request, and shows a message, if there is one, once the daemon has taken the answer.
func send[In any](q *Queue, op api.Op[In, api.None], id string, in In, message string) {
	q.answering[id] = true
	state.Try(q.st, op, in, func(_ api.None, err error) {
		if err != nil {
			delete(q.answering, id)
			q.st.ShowError(err)
		} else if message != "" {
			q.st.Inform(message)
		}
	})
}

// Command returns the command that a key runs while a request has the focus, or "".
func (q *Queue) Command(e keymap.Event) string {
	name := q.st.CommandFor(keymap.InApproval, e)
	// Keys that mean nothing for this kind of request are text.
	unfit := name == "edit-plan" && q.current().Kind != harness.PlanRequest || q.form != nil && q.form.Answers(e)
	if name == "" || q.confirming || unfit {
		return ""
	}
	q.lastKey = e
	return name
}

// Handle takes a key that runs no command.
func (q *Queue) Handle(e keymap.Event) bool {
	switch r := q.current(); {
	case q.confirming && e.KeyName() == "Enter":
		q.lastKey = e
		done := "Always allowed for " + q.asker(r) + ": " + r.Summary
		if r.Session == "" {
			done = "Approved once: a script outside any session has nowhere to keep a grant."
		}
		q.answer(api.AnswerRequest{ID: r.ID, Approve: true, Always: true}, done)
	case e.Cancels():
		q.leave()
	case q.form != nil && e.KeyName() == DeclineKey:
		q.Deny()
	case q.form != nil && q.form.Answers(e) && (!q.form.OnlyText() || !e.IsText()) && !q.answerable():
	case q.form != nil && q.form.Handle(e):
		q.lastKey = e
	case Digit(e) > 0 && Digit(e) <= len(r.Accepts):
		q.lastKey = e
		q.accept(r.Accepts[Digit(e)-1].Label)
	case !q.confirming && q.view != nil && q.view.ScrollKey(e):
	case e.IsText():
		if q.confirming && q.lastKey.IsText() {
			q.st.Requeue(q.lastKey) // it was the first letter of a word
		}
		q.st.Requeue(e)
		q.leave()
	}
	return true
}

// Swallows reports whether a key that is on its way to a pane was meant for a request that has just gone, and says so.
// That is an answer to one that was withdrawn a moment ago, or the second half of a double press while more wait.
// The pane may be showing an agent's own dialog, which the key would answer.
func (q *Queue) Swallows(e keymap.Event) bool {
	switch {
	case e.Kind != keymap.KeyEvent || time.Since(q.goneAt) >= GuardTime:
		return false
	case q.withdrawn && (q.st.CommandFor(keymap.InApproval, e) != "" || Digit(e) > 0):
		q.st.Inform("Not answered: the request was settled elsewhere.")
	case !q.withdrawn && q.Waiting() && e.Key.Canonical() == q.lastKey.Key.Canonical():
		q.st.Inform("Not answered: " + q.st.HowTo("focus-approval") + " goes to the next request.")
	default:
		q.withdrawn, q.lastKey = false, keymap.Event{} // the user is typing in the pane
		return false
	}
	return true
}

// Hints implements state.Receiver.
func (q *Queue) Hints() []canvas.Item {
	if q.confirming {
		return []canvas.Item{
			{Line: text.New("Always allow this exact call in this session?", text.Bold(q.st.Theme.Attention))},
			canvas.KeyHint("Enter", "yes", 0), canvas.KeyHint("Esc", "no", 1),
		}
	}
	key := func(command, label string, drop int) canvas.Item {
		return q.st.TableHint(keymap.InApproval, command, label, drop)
	}
	r := q.current()
	items := []canvas.Item{
		key("approve", "approve", 0), key("deny", "deny", 0),
		key("approve-always", "always", 1), key("deny-with-reason", "reason", 2),
	}
	switch {
	case r.InPane:
		items = []canvas.Item{key("open-approval", "answer in its pane", 0)}
	case q.form != nil:
		items = append(q.form.Hints(), canvas.KeyHint(DeclineKey, "decline", 1))
	case r.Kind == harness.PlanRequest:
		items = PlanHints(r, key)
	case len(r.Proposed) > 0:
		items = append(items, key("propose-rule", "rule", 1))
	}
	if q.view == nil && q.form == nil {
		items = append(items, key("view-approval", "view", 1))
	}
	if len(q.waiting()) > 1 {
		items = append(items, key("next-approval", "next", 3))
	}
	if !r.InPane && r.Session != "" && q.form == nil {
		items = append(items, key("open-approval", "its pane", 4))
	}
	return append(items, canvas.KeyHint("Esc", "later", 1))
}

// PlanHints returns the keys that answer a plan.
func PlanHints(r api.Approval, key func(command, label string, drop int) canvas.Item) []canvas.Item {
	items := []canvas.Item{key("approve", "accept", 0), key("deny-with-reason", "feedback", 0), key("edit-plan", "edit", 1)}
	if len(r.Accepts) > 1 {
		items = append(items, canvas.KeyHint(fmt.Sprint("1-", len(r.Accepts)), "accept as listed", 1))
	}
	return append(items, key("deny", "reject", 2))
}

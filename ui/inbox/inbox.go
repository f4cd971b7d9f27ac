// Package inbox is the full view of all that waits for the user: requests, questions, plans, failures and answers.
//
// After an answer it goes on to the next item by itself, so that each decision takes one key. No key answers an item
// that has only just appeared, or a request whose command has not been on the screen whole.
package inbox

import (
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/keymap"
	"construct/term"
	"construct/ui/approval"
	"construct/ui/canvas"
	"construct/ui/dialog"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
)

type view struct {
	st *state.State
	Views

	items    []api.InboxItem
	index    int
	listTop  int
	answered map[string]bool // items that were answered here, and that the daemon still lists
	on       *selection
	strayAt  time.Time // when a letter last came that is none of the view's keys
}

// typingPause is how long after such a letter no other is a key: the user may be typing words that are meant elsewhere.
const typingPause = time.Second

// selection is the selected item, and how much of it the user has seen.
type selection struct {
	api.InboxItem
	form    *approval.Form
	answer  string    // the agent's whole answer, once it has been fetched
	output  string    // of the check that failed
	chosen  bool      // the user moved to it
	drawnAt time.Time // zero until it has been drawn

	rows      []term.Row
	width     int // that rows were laid out for
	essential int // how many of them must be seen before an answer
	top, page int
	seenTo    int
}

// Views are the other views that an item leads to.
type Views struct {
	Review func(*state.State, *api.Session)
	// Compare and Board take a task's id.
	Compare, Board func(task string)
}

// Open opens the inbox.
func Open(st *state.State, views Views) {
	st.OpenDialog(&view{st: st, Views: views, answered: map[string]bool{}})
}

func (v *view) Closed() {}

// key tells one answer of a session from its next.
func key(item api.InboxItem) string { return item.ID + string(item.Kind) + item.Since.String() }

// sync follows the fleet. The selection stays on its item for as long as that waits.
func (v *view) sync() {
	var sessions []api.Session
	for s := range v.st.Fleet.All() {
		sessions = append(sessions, *s)
	}
	queue := slices.DeleteFunc(slices.Clone(v.st.Fleet.Approvals), func(a api.Approval) bool { return v.answered[a.ID] })
	v.items = slices.DeleteFunc(api.InboxOf(sessions, queue, v.st.Fleet.Queue.Tasks),
		func(item api.InboxItem) bool { return v.answered[key(item)] })
	if v.on != nil {
		if i := slices.IndexFunc(v.items, func(item api.InboxItem) bool { return key(item) == key(v.on.InboxItem) }); i >= 0 {
			if len(v.on.Approvals) != len(v.items[i].Approvals) {
				v.on.width = 0
			}
			v.index, v.on.InboxItem = i, v.items[i]
			return
		}
	}
	v.selectAt(v.index, v.on == nil && len(v.answered) == 0)
}

func (v *view) selectAt(i int, chosen bool) {
	if len(v.items) == 0 {
		v.on, v.answered[""] = nil, true // what comes next was not there when the inbox opened
		return
	}
	v.index = layout.Clamp(i, 0, len(v.items)-1)
	on := &selection{InboxItem: v.items[v.index], chosen: chosen}
	v.on = on
	switch r := on.request(); {
	case len(r.Questions) > 0 && !r.InPane:
		on.form = approval.NewForm(v.st, r, func(answers []harness.Answer) {
			sendEach(v, on, api.Reply, func(id string) api.ReplyRequest { return api.ReplyRequest{ID: id, Chosen: answers} })
		})
	case on.Kind == api.CheckItem:
		state.Try(v.st, api.GetCheck, state.Target(on.Session), func(res api.CheckResult, _ error) { on.showOutput(res.Output) })
	case on.Kind == api.LandingItem:
		state.Try(v.st, api.AwaitLanding, state.Target(on.Session),
			func(res api.LandResult, _ error) { on.showOutput(res.Output) })
	case r.ID == "" && on.LastWords != "":
		state.Try(v.st, api.GetResult, api.ResultRequest{Target: state.Target(on.Session), NoWait: true},
			func(res api.Result, _ error) {
				on.answer, on.width = res.Text, 0 // without it, the last words stand
			})
	}
}

func (s *selection) showOutput(output string) { s.output, s.width = strings.TrimRight(output, "\n"), 0 }

// request returns the item's request, or the zero value if it is not one.
func (s *selection) request() api.Approval {
	if len(s.Approvals) == 0 {
		return api.Approval{}
	}
	return s.Approvals[0]
}

// sendEach gives the same answer to each of an item's requests.
func sendEach[In any](v *view, on *selection, op api.Op[In, api.None], in func(id string) In) {
	for _, r := range on.Approvals {
		v.answered[r.ID] = true
		state.Try(v.st, op, in(r.ID), func(_ api.None, err error) {
			if err != nil {
				delete(v.answered, r.ID)
				if api.CodeOf(err) == api.NotFound {
					v.st.Inform("Not answered: the request was settled elsewhere.")
				} else {
					v.st.ShowError(err)
				}
			}
		})
	}
}

func (v *view) answer(on *selection, answer api.AnswerRequest) {
	sendEach(v, on, api.Answer, func(id string) api.AnswerRequest {
		answer.ID = id
		return answer
	})
}

// seen reports whether the user has had the chance to read the selected item, and else says why not.
func (v *view) seen(whole bool) bool {
	switch on := v.on; {
	case on.drawnAt.IsZero() || !on.chosen && time.Since(on.drawnAt) < approval.GuardTime:
		v.st.Inform("Not answered: this has only just appeared.")
	case whole && on.seenTo < on.essential:
		on.top += max(1, on.page-1)
		v.st.Inform("Not answered: there is more of it to read first.")
	default:
		return true
	}
	return false
}

func (v *view) Handle(e keymap.Event) bool {
	v.sync()
	on, name := v.on, e.KeyName()
	typing := time.Since(v.strayAt) < typingPause
	switch {
	case on != nil && on.form != nil && on.form.TakesText() && startsAnswer(on.form, e):
		on.form.Type(e)
	case typing && e.IsText():
		v.strayAt = time.Now()
		v.st.Inform("Not answered: that looks like typed text. The keys are below; r replies in words.")
	case on != nil && on.form != nil && name == approval.DeclineKey:
		if v.seen(false) {
			v.answer(on, api.AnswerRequest{})
		}
	case e.Cancels() || name == "q":
		v.st.OpenDialog(nil)
	case on == nil:
	case name == "Down" || name == "j" || name == "Ctrl+N" || name == "Tab":
		v.move(1)
	case name == "Up" || name == "k" || name == "Ctrl+P" || name == "Shift+Tab":
		v.move(-1)
	case on.form != nil && on.form.Answers(e) && (name != "Enter" || on.form.Ticked()):
		if v.seen(false) {
			on.form.Handle(e)
		}
	case on.form != nil && name != "Enter" && on.form.Handle(e):
	case name == "Enter":
		v.goThere()
	case v.decide(e):
	default:
		rows, moves := e.Motion(on.page, false)
		on.top += rows
		if !moves && e.IsText() {
			v.strayAt = time.Now()
		}
	}
	return true
}

// startsAnswer reports whether a key is the first of an answer in the user's own words. Where a question has options,
// the digits choose among them, and the letters that move and close go on doing so.
func startsAnswer(f *approval.Form, e keymap.Event) bool {
	return e.IsText() && (f.OnlyText() || !f.Answers(e) && !slices.Contains([]string{"j", "k", "q", "Space"}, e.KeyName()))
}

func (v *view) move(step int) {
	if i := layout.Clamp(v.index+step, 0, len(v.items)-1); i != v.index {
		v.selectAt(i, true)
	}
}

// aboutChanges reports whether an item is best dealt with in the review view.
func aboutChanges(item api.InboxItem) bool {
	return len(item.Approvals) == 0 && item.Kind != api.AnswerItem && item.Kind != api.FailedItem
}

// merged reports whether the selected item is a session whose pull request has been merged.
func (v *view) merged() bool {
	s := v.st.Fleet.Sessions[v.on.Session]
	return v.on.Kind == api.LandingItem && s != nil && s.PullRequest.State == api.PullMerged && s.Landing.Status == api.Landed
}

// failedTask reports whether the selected item is a task that failed, which stays until it is retried or cancelled.
func (v *view) failedTask() bool { return v.on.Kind == api.FailedItem && v.on.Task != "" }

func (v *view) goThere() {
	switch s := v.st.Fleet.Sessions[v.on.Session]; {
	case v.on.Kind == api.CompareItem:
		v.Compare(v.on.Task)
	case v.failedTask():
		v.Board(v.on.Task)
	case s == nil:
		v.st.Inform("No session asks this, so it has no pane.")
	case aboutChanges(v.on.InboxItem):
		v.Review(v.st, s)
	default:
		v.st.Show(v.st.Fleet.PaneOf(s.ID), api.Here)
	}
}

// decide takes a key that answers the selected item, and reports whether it is one. The keys are the minibuffer's.
func (v *view) decide(e keymap.Event) bool {
	on, st := v.on, v.st
	r, command := on.request(), st.CommandFor(keymap.InApproval, e)
	way := approval.Digit(e)
	switch {
	case e.KeyName() == "D" && st.Fleet.Sessions[on.Session] != nil:
		v.Review(st, st.Fleet.Sessions[on.Session])
	case command == "" && (way == 0 || way > len(r.Accepts)):
		return false
	case r.ID == "":
		v.decideFinished(command)
	case r.InPane:
		st.Inform("Only its own pane can answer this. Enter goes there.")
	case !v.seen(command != "deny" && command != "deny-with-reason"):
	case command == "deny":
		v.answer(on, api.AnswerRequest{})
	case command == "deny-with-reason":
		dialog.Compose(st, "deny "+r.Session, approval.ReasonLabel(r, on.Name()), func(_ *dialog.Question, reason string) {
			v.answer(on, api.AnswerRequest{Reason: reason})
		})
	case on.form != nil:
		st.Inform("This is a question. A digit chooses an answer.")
	case way > 0:
		v.answer(on, api.AnswerRequest{Approve: true, Accept: r.Accepts[way-1].Label})
	case command == "approve":
		v.answer(on, api.AnswerRequest{Approve: true})
	case command == "approve-always":
		dialog.Confirm(st, "Always allow this exact call in "+text.Plural(len(on.Approvals), "session")+"?", func() {
			v.answer(on, api.AnswerRequest{Approve: true, Always: true})
			st.Inform("Always allowed: " + r.Summary)
		})
	case command == "propose-rule":
		approval.ProposeRule(st, r)
	case command == "edit-plan":
		approval.EditPlan(st, r, func(feedback string) { v.answer(on, api.AnswerRequest{Reason: feedback}) })
	}
	return true
}

// decideFinished marks an answer or a failure as seen, or replies to its agent.
func (v *view) decideFinished(command string) {
	on, st := v.on, v.st
	dismiss := func() {
		if !aboutChanges(on.InboxItem) && !v.failedTask() {
			v.answered[key(on.InboxItem)] = true
			state.Call(st, api.Dismiss, state.Target(on.Session), nil)
		}
	}
	switch {
	case !v.seen(false):
	case command == "approve" && v.merged():
		v.answered[key(on.InboxItem)] = true
		state.Call(st, api.EditSession, api.EditRequest{Target: state.Target(on.Session), Archived: new(true)}, nil)
	case command == "approve" && (aboutChanges(on.InboxItem) || v.failedTask()):
		v.goThere()
	case command == "approve":
		dismiss()
	case command == "deny-with-reason" && on.Session != "" && on.Kind != api.CompareItem:
		dialog.Compose(st, "prompt "+on.Session, "To "+on.Name(), func(q *dialog.Question, prompt string) {
			if strings.TrimSpace(prompt) == "" {
				return
			}
			req := api.SendRequest{Target: state.Target(on.Session), Text: prompt, Queue: true, AgentOnly: true}
			dialog.Submit(q, api.Send, req, func(sent api.Sent) {
				dismiss()
				st.ReportSent(sent)
			})
		})
	}
}

func (v *view) Hints() []canvas.Item {
	v.sync()
	closing := canvas.KeyHint("Esc", "close", 0)
	if v.on == nil {
		return []canvas.Item{closing}
	}
	// A click presses the key here, where the command would act on the minibuffer's request.
	key := func(command, label string, drop int) canvas.Item {
		item := v.st.TableHint(keymap.InApproval, command, label, drop)
		if len(item.Line) > 0 {
			item.Action = canvas.Action{Key: strings.TrimSpace(item.Line[0].Text)}
		}
		return item
	}
	var items []canvas.Item
	there := canvas.KeyHint("Enter", "go there", 2)
	switch r := v.on.request(); {
	case v.merged():
		items, there = []canvas.Item{key("approve", "archive", 0)}, canvas.KeyHint("Enter", "review", 2)
	case v.on.Kind == api.CompareItem:
		there = canvas.KeyHint("Enter", "compare", 0)
	case v.failedTask():
		if there = canvas.KeyHint("Enter", "retry or cancel", 0); v.on.Session != "" {
			items = []canvas.Item{key("deny-with-reason", "reply", 1), canvas.KeyHint("D", "changes", 3)}
		}
	case aboutChanges(v.on.InboxItem):
		items, there = []canvas.Item{key("deny-with-reason", "reply", 1)}, canvas.KeyHint("Enter", "review", 0)
	case r.ID == "":
		items = []canvas.Item{key("approve", "seen", 0), key("deny-with-reason", "reply", 0), canvas.KeyHint("D", "changes", 3)}
	case r.InPane:
	case v.on.form != nil:
		items = append(v.on.form.Hints(), canvas.KeyHint(approval.DeclineKey, "decline", 1))
		if v.on.form.Ticked() {
			there = canvas.Item{}
		}
	case r.Kind == harness.PlanRequest:
		items = approval.PlanHints(r, key)
	default:
		items = []canvas.Item{key("approve", "approve", 0), key("deny", "deny", 0), key("deny-with-reason", "reason", 2)}
		if len(r.Proposed) > 0 {
			items = append(items, key("propose-rule", "rule", 1))
		}
		items = append(items, key("approve-always", "always", 3))
	}
	if len(v.on.rows) > v.on.page {
		items = append(items, canvas.KeyHint("Space", "more", 1))
	}
	return append(items, there, canvas.KeyHint("↑↓", "select", 3), closing)
}

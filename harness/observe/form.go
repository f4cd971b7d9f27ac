package observe

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/files"
	"construct/keymap"
)

// formGap is the time between two keys of a form, in which it redraws.
const formGap = 250 * time.Millisecond

// Form is how a CLI's dialog of questions is filled in. Keys have the names that keymap.Typed takes.
type Form struct {
	// Start is what the screen shows at the top of the form. Earlier questions may be above it.
	Start string
	// Choose returns the keys that pick these options, counted from 1, and move on.
	Choose func(q harness.Question, numbers []string) []string
	// Write returns the keys before and after the user's own text.
	Write func(q harness.Question) (before, after []string)
	// Review is what the screen shows when the form wants a last Enter. It is empty if none does.
	Review string
	// Dismiss closes the form unanswered.
	Dismiss string
	// Plan is for a CLI that has a dialog for plans too.
	Plan *PlanForm
}

// PlanForm is how a CLI's dialog for a plan is answered.
type PlanForm struct {
	// Shows is what the screen shows while the dialog is open.
	Shows string
	// Accept returns the key for one of the request's ways to accept.
	Accept func(r harness.Request, way int) string
	// Revise returns the keys that lead to the field for feedback, which Enter then sends.
	Revise func(r harness.Request) []string
	// Leave is set, in place of Revise, for a dialog that opens once the turn has ended. It is the key that closes the
	// dialog, after which the feedback is sent as a prompt.
	Leave string
	// Path returns the plan's file, for a call that does not hold its text.
	Path func(c Conversation, call harness.Request) string
}

// marker is what the screen shows while the request's dialog is open.
func (f *Form) marker(r harness.Request) string {
	if r.Kind == harness.PlanRequest {
		return f.Plan.Shows
	}
	return f.Start
}

// showsForm reports whether the dialog of a question or a plan is on the screen as it first opens.
func (a *Agent) showsForm(r harness.Request) bool {
	if r.Kind == harness.PlanRequest {
		return a.dialect.Form.Plan != nil && strings.Contains(a.screen.text, a.dialect.Form.Plan.Shows)
	}
	return len(r.Questions) > 0 && a.showsQuestion(r.Questions[0])
}

// keepPlan remembers the last plan of a turn that is ending, for a CLI that asks about it only then.
func (a *Agent) keepPlan() {
	a.mem.Plan = nil
	for _, call := range a.calls {
		if form := a.dialect.Form; call.Kind == harness.PlanRequest && form != nil && form.Plan != nil && form.Plan.Leave != "" {
			a.mem.Plan = []harness.Request{call}
		}
	}
}

// withPlan reads the text of a plan that its call lacks.
func (a *Agent) withPlan(r harness.Request) harness.Request {
	if r.Kind != harness.PlanRequest || r.Plan != "" || a.dialect.Form.Plan.Path == nil {
		return r
	}
	text := files.Head(a.dialect.Form.Plan.Path(Conversation{a.mem.ID, a.mem.Path}, r))
	r = r.Proposing(string(text), r.Accepts...)
	r.InPane = len(text) == 0 // nobody should accept what they cannot read
	return r
}

// formShown returns the recorded call whose plan or first question is on the screen, in a form that nobody has touched.
func (a *Agent) formShown() (o offer, ok bool) {
	if a.dialect.Form == nil {
		return o, false
	}
	if d := a.dialog; d != nil && d.filling {
		return d.offer, true
	}
	for _, call := range slices.Concat(a.calls, a.mem.Plan) {
		if a.showsForm(call) && call.Key != a.mem.TouchedForm {
			o = offer{request: call, call: call.Key, identity: "call " + call.Key}
			// Keys would mean something else after the person's own.
			if typedAt, _ := a.typing.lastKey(); a.sighting.identity == o.identity && typedAt.After(a.sighting.since) {
				a.mem.TouchedForm = call.Key
				return o, false
			}
			return o, true
		}
	}
	return o, false
}

func (a *Agent) showsQuestion(q harness.Question) bool {
	text := squeeze(q.Text)
	_, form, _ := strings.Cut(a.screen.text, a.dialect.Form.Start)
	return text != "" && strings.Contains(squeeze(form), text[:min(len(text), clueLength)])
}

// fill types a decision into a form. It stops if the form does not show what it expects, or a person types.
func (a *Agent) fill(ctx context.Context, d *dialog, decision harness.Decision) {
	form, began := a.dialect.Form, time.Now()
	a.await(ctx, answerTime, func() bool { return time.Since(d.opened) >= ignoreKeysTime })
	a.locked(func() { d.filling = true })
	defer a.locked(func() { d.filling, d.answered, a.mem.TouchedForm = false, time.Now(), d.call })
	press := func(events ...keymap.Event) bool {
		for _, e := range events {
			typed := false
			a.await(ctx, answerTime, func() bool {
				if !strings.Contains(a.screen.text, form.marker(d.request)) { // it may be in the middle of a redraw
					return false
				}
				typedAt, _ := a.typing.lastKey()
				typed = a.dialog == d && typedAt.Before(began) && a.pane.Type(e) == nil
				return true
			})
			if !typed {
				return false
			}
			a.await(ctx, formGap, func() bool { return false })
		}
		return true
	}
	if d.request.Kind == harness.PlanRequest {
		pressed := press(form.Plan.keys(d.request, decision)...)
		if pressed && form.Plan.Leave != "" && !decision.Allowed() && decision.Reason != "" {
			go a.passOn(decision.DenialOf(d.request))
		}
		return
	}
	if !decision.Allowed() {
		press(keymap.Typed(form.Dismiss)...)
		if decision.Reason != "" {
			go a.passOn(decision.DenialOf(d.request))
		}
		return
	}
	for q, answer := range decision.Answered(d.request) {
		if !a.await(ctx, answerTime, func() bool { return a.showsQuestion(q) }) || !press(form.keys(q, answer)...) {
			return
		}
	}
	review := func() bool { return strings.Contains(a.screen.text, form.Review) }
	if form.Review != "" && a.await(ctx, answerTime, review) {
		press(keymap.Typed("Enter")...)
	}
}

func (f *Form) keys(q harness.Question, answer harness.Answer) []keymap.Event {
	if answer.Text != "" {
		before, after := f.Write(q)
		return slices.Concat(keymap.Typed(before...), pastedLine(answer.Text), keymap.Typed(after...))
	}
	var numbers []string
	for _, label := range answer.Labels {
		numbers = append(numbers, strconv.Itoa(harness.OptionIndex(q.Options, label)+1))
	}
	return keymap.Typed(f.Choose(q, numbers)...)
}

func (f *PlanForm) keys(r harness.Request, d harness.Decision) []keymap.Event {
	if d.Allowed() {
		return keymap.Typed(f.Accept(r, d.Accepted(r)))
	}
	if f.Leave != "" {
		return keymap.Typed(f.Leave)
	}
	return slices.Concat(keymap.Typed(f.Revise(r)...), pastedLine(d.DenialOf(r)), keymap.Typed("Enter"))
}

// pastedLine pastes text as one line, since a form's fields take no more.
func pastedLine(text string) []keymap.Event {
	return []keymap.Event{{Kind: keymap.PasteEvent, Text: strings.Join(strings.Fields(text), " ")}}
}

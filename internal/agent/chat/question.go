package chat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"construct/harness"
)

// form is how far the user has come with the questions of one request.
type form struct {
	key     string
	answers []harness.Answer
	ticked  []string // the labels chosen so far for the next question, if it takes several
}

// question returns the request's next question, and the form that holds its answers.
func (a *approvals) question(r harness.Request) (harness.Question, *form) {
	if a.form.key != r.Key {
		a.form = form{key: r.Key}
	}
	return r.Questions[min(len(a.form.answers), len(r.Questions)-1)], &a.form
}

// present returns a question or a plan as the text that is shown for it, and the keys that answer it.
// Any other request stays as it is, and has no keys of its own.
func (a *approvals) present(r harness.Request) (_ harness.Request, keys string) {
	options, ticked := r.Accepts, []string(nil)
	switch {
	case len(r.Questions) > 0:
		q, f := a.question(r)
		options, ticked, r.Summary, r.Detail = q.Options, f.ticked, q.Text, ""
		r.Tool = fmt.Sprintf("question %d of %d", len(f.answers)+1, len(r.Questions))
		keys = "digit chooses"
		if q.Multiple {
			keys = "digits tick, Enter goes on"
		}
		if !q.Closed {
			keys += " · t type an answer"
		}
		keys += " · n skip · Esc later"
	case r.Kind == harness.PlanRequest:
		r.Tool, r.Summary, r.Detail = "plan", "\n"+strings.TrimSpace(r.Plan), ""
		keys = "y accept · r send back with feedback · n refuse · Esc later"
	}
	for i, o := range options {
		mark := " "
		if slices.Contains(ticked, o.Label) {
			mark = "✓"
		}
		r.Summary += strings.TrimRight(fmt.Sprintf("\n%s %d. %s  %s", mark, i+1, o.Label, o.Description), " ")
	}
	return r, keys
}

// choiceKey handles the keys that only a question or a plan has, and reports whether this was one.
func (c *Chat) choiceKey(r harness.Request, name string) (then func(), handled bool) {
	a := &c.approvals
	number, _ := strconv.Atoi(name) // 0 for any other key
	if len(r.Questions) == 0 {
		if number < 1 || number > len(r.Accepts) {
			return nil, false
		}
		return c.decide(r.Key, harness.Decision{Verdict: harness.Approved, Accept: r.Accepts[number-1].Label}), true
	}
	q, f := a.question(r)
	switch {
	case number >= 1 && number <= len(q.Options):
		label := q.Options[number-1].Label
		if !q.Multiple {
			return c.reply(r, harness.Answer{Labels: []string{label}}), true
		}
		if at := slices.Index(f.ticked, label); at >= 0 {
			f.ticked = slices.Delete(f.ticked, at, at+1)
		} else {
			f.ticked = append(f.ticked, label)
		}
	case name == "Enter" && len(f.ticked) > 0:
		return c.reply(r, harness.Answer{Labels: f.ticked}), true
	case name == "t" && !q.Closed:
		c.startWriting(r.Key, true)
	default:
		return nil, false
	}
	return nil, true
}

// reply answers the next question, and the request once that was its last.
func (c *Chat) reply(r harness.Request, answer harness.Answer) (then func()) {
	_, f := c.approvals.question(r)
	f.answers, f.ticked = append(f.answers, answer), nil
	if len(f.answers) < len(r.Questions) {
		c.focus(r)
		return nil
	}
	return c.decide(r.Key, harness.Decision{Verdict: harness.Approved, Answers: f.answers})
}

package harness

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strings"
)

// ReadQuestions reads the input of a tool that asks the user, under the names that CLIs commonly give its fields.
func ReadQuestions(input json.RawMessage) (questions []Question) {
	var in struct {
		Questions []struct {
			Question, Header      string
			Options               []Option
			Multiple, MultiSelect bool
			SnakeMulti            bool `json:"multi_select"`
		}
	}
	_ = json.Unmarshal(input, &in) // the fields that could be read are kept
	for _, q := range in.Questions {
		questions = append(questions, Question{
			Text: q.Question, Header: q.Header, Options: q.Options, Multiple: q.Multiple || q.MultiSelect || q.SnakeMulti,
		})
	}
	return questions
}

// Asking returns the request as one to answer questions.
func (r Request) Asking(questions []Question) Request {
	r.Kind, r.Questions = QuestionRequest, questions
	if len(questions) > 0 {
		r.Summary = questions[0].Text
	}
	return r
}

// Proposing returns the request as one to accept a plan.
func (r Request) Proposing(plan string, accepts ...Option) Request {
	r.Kind, r.Summary, r.Plan, r.Detail, r.Accepts = PlanRequest, "carry out the plan", plan, plan, accepts
	return r
}

// Reading returns the request as one that only reads these paths.
func (r Request) Reading(spec Spec, paths ...string) Request {
	r.Reads = true
	return r.Naming(spec, paths...)
}

// In returns the request with the folder in which its command runs, if the call names one.
func (r Request) In(spec Spec, dir string) Request {
	if dir != "" {
		r.Cwd = spec.Abs(dir)
	}
	return r
}

// OptionIndex returns the place of the option with this label, or -1.
func OptionIndex(options []Option, label string) int {
	return slices.IndexFunc(options, func(o Option) bool { return o.Label == label })
}

// Accepted returns the place in r.Accepts of the way in which a plan was accepted.
func (d Decision) Accepted(r Request) int { return max(OptionIndex(r.Accepts, d.Accept), 0) }

// Answered pairs each of r's questions with its answer.
func (d Decision) Answered(r Request) iter.Seq2[Question, Answer] {
	return func(yield func(Question, Answer) bool) {
		for i := range min(len(r.Questions), len(d.Answers)) {
			if !yield(r.Questions[i], d.Answers[i]) {
				return
			}
		}
	}
}

// Values returns the chosen labels, or else the user's own text as the only one.
func (a Answer) Values() []string {
	if a.Text != "" {
		return []string{a.Text}
	}
	return a.Labels
}

// DenialOf is Denial in the words that suit the kind of request.
func (d Decision) DenialOf(r Request) string {
	switch r.Kind {
	case QuestionRequest:
		return strings.TrimSpace("The user chose not to answer. " + d.Reason)
	case PlanRequest:
		return strings.TrimSpace("The user did not accept the plan. " + d.Reason)
	}
	return d.Denial()
}

// CheckThenAsk decides a call that the CLI would run unasked. Only a rule denies it, or has it asked about.
func CheckThenAsk(ctx context.Context, asker Asker, r Request) (Decision, error) {
	switch ruling, err := asker.Check(ctx, r); {
	case err != nil:
		return Decision{Verdict: Withdrawn}, err
	case ruling.Effect == Deny:
		return ruling.Decision(), nil
	case ruling.Effect == Ask:
		return asker.Ask(ctx, r)
	}
	return Decision{Verdict: Approved}, nil
}

package smith

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

type askInput struct {
	Questions []askedQuestion `json:"questions" jsonschema:"One to four questions."`
}

type askedQuestion struct {
	Question string        `json:"question" jsonschema:"The whole question."`
	Header   string        `json:"header,omitempty" jsonschema:"A word or two that name its subject."`
	Options  []askedOption `json:"options,omitempty" jsonschema:"Up to nine choices. The user may also write their own."`
	Multiple bool          `json:"multiple,omitempty" jsonschema:"Several options may be chosen."`
}

type askedOption struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

func (a *agent) askTool() tool {
	t := reading("ask_user", "Ask the user to decide what you cannot find out yourself, and wait for the answers.", a.ask)
	t.alone = true
	return t
}

func (a *agent) ask(ctx context.Context, in askInput) (string, error) {
	unfit := func(q askedQuestion) bool { return strings.TrimSpace(q.Question) == "" || len(q.Options) > 9 }
	if len(in.Questions) < 1 || len(in.Questions) > 4 || slices.ContainsFunc(in.Questions, unfit) {
		return "", errors.New("give one to four questions, each with its text and at most nine options")
	}
	input := stdio.JSON(in)
	r := harness.NewRequest("ask_user", input).Asking(harness.ReadQuestions(input))
	r.Key = rand.Text()
	d, err := a.host.Ask(ctx, r)
	if err != nil || !d.Allowed() {
		return d.DenialOf(r), err
	}
	var lines []string
	for q, answer := range d.Answered(r) {
		lines = append(lines, q.Text+"\nThe user answered: "+answer.String())
	}
	return strings.Join(lines, "\n\n"), nil
}

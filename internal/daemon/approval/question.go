package approval

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"construct/harness"
	"construct/internal/api"
)

// readAnswers checks a reply against its questions.
func readAnswers(questions []harness.Question, in api.ReplyRequest) ([]harness.Answer, error) {
	if given := len(in.Answers) + len(in.Chosen); given != len(questions) || len(in.Answers) > 0 && len(in.Chosen) > 0 {
		return nil, api.Errorf(api.Invalid,
			"give one answer for each question, each in quotes: there are %d, and you gave %d", len(questions), given)
	}
	answers := in.Chosen
	for i, text := range in.Answers {
		answer, err := parseAnswer(questions[i], text)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	for i, answer := range answers {
		q := questions[i]
		switch unknown := func(label string) bool { return findLabel(q.Options, label) != label }; {
		case strings.TrimSpace(answer.String()) == "":
			return nil, api.Errorf(api.Invalid, "the answer to %q is empty", q.Text)
		case answer.Text != "" && q.Closed:
			return nil, api.Errorf(api.Invalid, "%q takes no free text; it has %s", q.Text, listOptions(q.Options))
		case len(answer.Labels) > 1 && !q.Multiple:
			return nil, api.Errorf(api.Invalid, "%q takes only one of %s", q.Text, listOptions(q.Options))
		case slices.ContainsFunc(answer.Labels, unknown) || len(answer.Labels) > 0 && answer.Text != "":
			return nil, api.Errorf(api.Invalid, "%q takes text, or else %s", q.Text, listOptions(q.Options))
		}
	}
	return answers, nil
}

// parseAnswer reads an option's label or number, several joined by commas, or else free text.
func parseAnswer(q harness.Question, text string) (harness.Answer, error) {
	if label := findOption(q.Options, text); label != "" {
		return harness.Answer{Labels: []string{label}}, nil
	}
	var labels []string
	const maxParts = 64
	parts := strings.SplitN(text, ",", maxParts)
	for len(parts) > 0 {
		n := len(parts) // the longest run of parts that is an option, since a label may hold a comma
		for n > 0 && findOption(q.Options, strings.Join(parts[:n], ",")) == "" {
			n--
		}
		if n == 0 {
			// A mistyped number must not reach the agent as the user's own words.
			if number, err := strconv.Atoi(strings.TrimSpace(parts[0])); err == nil && len(q.Options) > 0 && number >= 0 &&
				number < 10 {
				return harness.Answer{}, api.Errorf(api.Invalid, "%q has no option %d; it has %s", q.Text, number,
					listOptions(q.Options))
			}
			return harness.Answer{Text: text}, nil
		}
		if label := findOption(q.Options, strings.Join(parts[:n], ",")); !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
		parts = parts[n:]
	}
	return harness.Answer{Labels: labels}, nil
}

// findOption returns the label of the option that a label or, failing that, a number names. It is empty if none is.
func findOption(options []harness.Option, text string) string {
	text = strings.TrimSpace(text)
	if label := findLabel(options, text); label != "" {
		return label
	}
	if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(options) {
		return options[n-1].Label
	}
	return ""
}

func findLabel(options []harness.Option, text string) (label string) {
	for _, o := range options {
		if o.Label == text || label == "" && strings.EqualFold(o.Label, text) {
			label = o.Label
		}
	}
	return label
}

func listOptions(options []harness.Option) string {
	if len(options) == 0 {
		return "no options"
	}
	var list []string
	for i, o := range options {
		list = append(list, fmt.Sprintf("%d %q", i+1, o.Label))
	}
	return strings.Join(list, ", ")
}

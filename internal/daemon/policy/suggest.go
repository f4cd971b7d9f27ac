package policy

import (
	"cmp"
	"slices"

	"construct/internal/api"
	"construct/internal/rules"
)

// answered counts a person's answers to the requests that one rule would have allowed in one project.
type answered struct {
	Project  string `json:"project"`
	Rule     string `json:"rule"`
	Approved int    `json:"approved,omitempty"`
	Denied   int    `json:"denied,omitempty"`
}

const (
	maxAnswered = 2000
	// suggestAfter is how many approvals make a suggestion.
	suggestAfter = 3
)

// NoteAnswer records how a person answered a request. It does no I/O.
func (s *Service) NoteAnswer(j Judgement, approved bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range j.Proposed {
		a := answered{Project: j.project, Rule: rule}
		if i := slices.IndexFunc(s.answers, func(b answered) bool { return b.Project == a.Project && b.Rule == rule }); i >= 0 {
			a = s.answers[i]
			s.answers = slices.Delete(s.answers, i, i+1)
		}
		if approved {
			a.Approved++
		} else {
			a.Denied++
		}
		s.answers = append(s.answers[max(0, len(s.answers)+1-maxAnswered):], a)
		s.writer.Changed()
	}
}

// Suggest proposes rules for what was approved again and again in a project, or in any if none is named.
// It leaves out what was ever denied, and what a rule decides by now.
func (s *Service) Suggest(in api.RuleScope) ([]api.Suggestion, error) {
	from, err := s.viewpoint(in.Session, in.Cwd)
	s.mu.Lock()
	answers := slices.Clone(s.answers)
	s.mu.Unlock()
	suggestions := []api.Suggestion{}
	for _, a := range answers {
		if a.Approved < suggestAfter || a.Denied > 0 || from.project != "" && a.Project != from.project {
			continue
		}
		v, _ := s.viewpoint("", a.Project) // only a session can be missing
		v.project = a.Project
		if set, _ := s.rulesAt(v); set.Decide(rules.Example(a.Rule, v.place), v.place).Effect == "" {
			suggestions = append(suggestions, api.Suggestion{Rule: a.Rule, Project: a.Project, Approved: a.Approved})
		}
	}
	slices.SortStableFunc(suggestions, func(a, b api.Suggestion) int { return cmp.Compare(b.Approved, a.Approved) })
	return suggestions, err
}

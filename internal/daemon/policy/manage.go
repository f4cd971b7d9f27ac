package policy

import (
	"cmp"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/launch"
	"construct/internal/rules"
)

// current reads the config, so that a command sees a rule that was saved this instant, or its mistake.
func (s *Service) current(in api.RuleScope) (viewpoint, error) {
	if _, err := s.Config.Reload(); err != nil {
		return viewpoint{}, err
	}
	return s.viewpoint(in.Session, in.Cwd)
}

func (s *Service) describe(entries ...*entry) []api.Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []api.Rule{}
	for _, e := range entries {
		list = append(list, api.Rule{
			ID: e.id, Effect: e.Effect, Rule: e.Rule, Reach: e.reach(), Project: e.Project, Session: e.Session,
			Config: e.inConfig, Decided: s.decided[e.id],
		})
	}
	return list
}

// List returns the rules that apply to a session or in a folder, or else all of them.
func (s *Service) List(in api.RuleScope) (api.Rules, error) {
	v, err := s.current(in)
	if err != nil {
		return api.Rules{}, err
	}
	entries := slices.DeleteFunc(s.entries(), func(e *entry) bool { return v.project != "" && !v.binds(e) })
	list := api.Rules{Rules: s.describe(entries...), Enforced: map[harness.Mode][]string{}}
	for _, mode := range []harness.Mode{harness.Interactive, harness.Headless} {
		list.Enforced[mode] = []string{}
		for _, a := range catalog.All() {
			if launch.Can(a, mode, harness.CanCheck) {
				list.Enforced[mode] = append(list.Enforced[mode], a.ID)
			}
		}
	}
	for _, running := range s.Sessions.List(false) {
		if running.OlderRelease && running.GatedBy != "" {
			list.NotEnforced = append(list.NotEnforced, running.ID)
		}
	}
	return list, nil
}

// Add stores rules, and settles the waiting requests that they decide.
func (s *Service) Add(in api.AddRulesRequest) (added api.AddedRules, err error) {
	v, err := s.viewpoint(in.Session, in.Cwd)
	if err != nil {
		return added, err
	}
	var where storedRule
	switch reach := cmp.Or(in.Reach, api.Global); {
	case reach == api.ForProject && v.project != "":
		where.Project = v.project
	case reach == api.ForSession && v.session.ID != "":
		where.Session = v.session.ID
	case reach != api.Global:
		return added, api.Errorf(api.Invalid, `the reach is "global", "project" with a cwd or a session, or "session" with a session`)
	}
	var entries []*entry
	for effect, text := range (config.Rules{Allow: in.Allow, Ask: in.Ask, Deny: in.Deny}).All() {
		where.Effect, where.Rule = effect, strings.TrimSpace(text)
		e, err := newEntry(where, false)
		if err != nil {
			return added, api.Errorf(api.Invalid, "%v", err)
		}
		entries = append(entries, e)
	}
	fresh, err := s.insert(entries...)
	if err == nil {
		err = s.writer.Flush()
	}
	if err != nil {
		s.drop(func(e *entry) bool { return slices.Contains(fresh, e) })
		return added, err
	}
	added.Settled = s.Reconsider()
	added.Rules = s.describe(fresh...)
	return added, nil
}

// Remove removes one rule.
func (s *Service) Remove(in api.RemoveRuleRequest) (api.Rule, error) {
	v, err := s.viewpoint(in.Session, in.Cwd)
	if err != nil {
		return api.Rule{}, err
	}
	found := slices.DeleteFunc(s.entries(), func(e *entry) bool {
		named := e.Rule == strings.TrimSpace(in.Rule) && cmp.Or(in.Effect, e.Effect) == e.Effect
		return e.id != in.Rule && (!named || in.Reach != "" && (e.reach() != in.Reach || !v.binds(e)))
	})
	if here := slices.DeleteFunc(slices.Clone(found), func(e *entry) bool { return !v.binds(e) }); len(here) == 1 {
		found = here
	}
	if global := slices.DeleteFunc(slices.Clone(found),
		func(e *entry) bool { return e.reach() != api.Global }); len(global) == 1 {
		found = global // as for adding, no flag means the global one
	}
	switch {
	case len(found) == 0:
		return api.Rule{}, api.Errorf(api.NotFound, "there is no rule %q; `construct rules` lists them", in.Rule)
	case len(found) > 1:
		return api.Rule{}, api.Errorf(api.Failure, "%d rules are %q; give the id that `construct rules` shows", len(found),
			in.Rule)
	case found[0].inConfig:
		return api.Rule{}, api.Errorf(api.Failure, "that rule is under [rules] in %s; remove it there", s.Dirs.ConfigFile())
	}
	removed := s.describe(found[0])[0]
	s.drop(func(e *entry) bool { return e == found[0] })
	if err := s.writer.Flush(); err != nil {
		_, _ = s.insert(found[0]) // there was room for it
		return api.Rule{}, err
	}
	s.Reconsider()
	return removed, nil
}

// Test says what the rules decide, without counting it.
func (s *Service) Test(in api.TestRuleRequest) (api.RuleTest, error) {
	v, err := s.current(in.RuleScope)
	if err != nil {
		return api.RuleTest{}, err
	}
	if strings.TrimSpace(in.Command) == "" {
		return api.RuleTest{}, api.Errorf(api.Invalid, "give a command to test")
	}
	set, _ := s.rulesAt(v)
	call := rules.Example(in.Command, v.place)
	result := set.Decide(call, v.place)
	if result.Effect != harness.Deny && slices.ContainsFunc(rules.Written(call, v.place), s.holdsRules) {
		result = rules.Result{Effect: harness.Ask, Why: changesRules}
	} else if len(set) == 0 {
		result.Why = "there are no rules here"
	}
	return api.RuleTest{Decision: cmp.Or(result.Effect, harness.Ask), Rule: result.Names(), Reason: result.Why}, nil
}

package launch

import (
	"cmp"
	"maps"
	"slices"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
)

// Resolve replaces the name of an agent in a request with what it stands for, and returns that name. The request's own
// model, profile and system prompt come first, and its scope can only narrow the agent's. A request that names a harness
// stays as it is.
func Resolve(c *config.Config, req *api.CreateRequest) (name string, err error) {
	name = req.Harness
	a, named := c.Agents[name]
	switch {
	case !named || slices.ContainsFunc(Adapters(c), func(a *harness.Adapter) bool { return a.ID == name }):
		return "", nil
	case a.Problem != nil:
		return "", a.Problem
	}
	if req.Profile == "" {
		req.Model, req.Profile = cmp.Or(req.Model, a.Model), a.Profile
	} else {
		req.Model = cmp.Or(req.Model, c.Profiles[req.Profile].Model, a.Model)
	}
	req.Harness, req.Worktree = a.Harness, req.Worktree || a.Worktree
	req.Scope, err = Narrow(a.Scope, req.Scope)
	return name, err
}

// Named describes agents, by name. Those that no Markdown file defines are from configFile.
func Named(agents map[string]config.Agent, configFile string) []api.NamedAgent {
	list := []api.NamedAgent{}
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		a := agents[name]
		n := api.NamedAgent{
			Name: name, Description: a.Description, Harness: a.Harness, Model: a.Model, Profile: a.Profile, Scope: a.Scope,
			Worktree: a.Worktree, Source: cmp.Or(a.File, configFile),
		}
		if a.Problem != nil {
			n.Problem = a.Problem.Error()
		}
		list = append(list, n)
	}
	return list
}

// WithNamed returns the harnesses, and after them each named agent that can be started, described as its harness is.
func WithNamed(c *config.Config, harnesses []api.Harness) []api.Harness {
	for _, a := range Named(c.Agents, "") {
		i := slices.IndexFunc(harnesses, func(h api.Harness) bool { return h.ID == a.Harness })
		if a.Problem != "" || i < 0 {
			continue
		}
		h := harnesses[i]
		h.ID, h.Runs, h.Description = a.Name, a.Harness, cmp.Or(a.Description, "A named agent on "+a.Harness)
		h.GatedBy = maps.Clone(h.GatedBy)
		for mode, gate := range h.GatedBy {
			h.GatedBy[mode] = gate.Within(a.Scope)
		}
		harnesses = append(harnesses, h)
	}
	return harnesses
}

package session

import (
	"cmp"
	"slices"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
)

// Origin is what a new session takes from whoever asked for it, so that no agent starts one that is looser than itself.
// The zero value is a person's. A task stores it, since the agent may be gone by the time that the task starts.
type Origin struct {
	Parent       string           `json:"parent,omitempty"`
	Depth        int              `json:"depth,omitempty"` // of the new session; above 0 if an agent asked
	ApprovalMode api.ApprovalMode `json:"approval_mode,omitempty"`
	Gating       gating           `json:"gating,omitzero"`
	AllowAll     bool             `json:"allow_all,omitempty"`
	Harness      string           `json:"harness,omitempty"` // whose tools Scope names
	Scope        harness.Scope    `json:"scope,omitzero"`
	Budgets      []api.Budget     `json:"budgets,omitempty"`
}

// gating is how an agent's calls are checked.
type gating struct {
	Gated bool `json:"gated,omitempty"` // a person is asked for its risky calls, so a child's may not go unchecked
	Flag  bool `json:"flag,omitempty"`  // it was started with --gate, and so is each child
}

// OriginOf returns the limits of a caller, and resolves the folder of its request.
func (f *Service) OriginOf(by access.Caller, req *api.CreateRequest) Origin {
	parent, inSession := f.Lookup(by.Session)
	if inSession {
		req.Cwd = launch.Absolute(req.Cwd, req.Inherit, parent.snapshot().Cwd)
	}
	switch {
	case !by.Agent:
		return Origin{}
	case !inSession:
		return Origin{Depth: 1}
	}
	o := parent.limits()
	o.Parent, o.Depth, o.Scope.AddDirs, o.Scope.SystemPrompt = parent.ID, parent.Depth+1, nil, ""
	return o
}

// limits returns the Origin of a session that is to be no looser than this one.
func (s *Session) limits() (o Origin) {
	s.locked(func() {
		o = Origin{
			Depth: s.Depth, ApprovalMode: s.ApprovalMode, Gating: s.Inherited, AllowAll: s.Recipe.AllowAll,
			Harness: s.Harness, Scope: s.Scope, Budgets: slices.Clip(s.Budgets),
		}
		o.Gating.Flag = o.Gating.Flag || s.Recipe.Gate
		o.Gating.Gated = o.Gating.Gated || o.Gating.Flag || s.GatedBy == harness.GatedByConstruct
	})
	return o
}

// begin begins the record of a new session, and narrows its request.
func (o Origin) begin(req *api.CreateRequest) (r record, err error) {
	by := access.Caller{Agent: o.Depth > 0}
	switch {
	case by.Agent && req.AllowAll && !o.AllowAll:
		return r, by.MustBePerson("approve every tool")
	case by.Agent && req.ApprovalMode != "":
		return r, by.MustBePerson("choose an approval mode")
	case o.Depth > api.MaxAgentDepth:
		return r, api.Errorf(api.TooLarge,
			"agents may start agents only %d deep; do this work in your own session", api.MaxAgentDepth)
	case namesTools(o.Scope) && o.Harness != req.Harness:
		whose := "the"
		if by.Agent {
			whose = "your"
		}
		return r, api.Errorf(api.Forbidden,
			"%s scope names tools of %s, which %s cannot enforce; start another %[2]s", whose, o.Harness, req.Harness)
	}
	r = record{
		Parent: o.Parent, Depth: o.Depth, ApprovalMode: cmp.Or(req.ApprovalMode, o.ApprovalMode, api.Manual),
		Inherited: o.Gating, Budgets: o.Budgets,
	}
	if o.Harness != "" {
		req.Scope, err = launch.Narrow(o.Scope, req.Scope)
	}
	return r, err
}

// needsGate reports whether a planned agent would be looser than its parent without --gate.
func (g gating) needsGate(p launch.Plan, env harness.Env) bool {
	if p.Adapter.Kind != harness.KindAgent || p.Scope.ReadOnly {
		return false
	}
	spec := harness.Spec{Command: p.Command, Args: p.Args, Cwd: p.Cwd, Env: env, Scope: p.Scope, Gate: p.Gate}
	return g.Flag || g.Gated && !p.AllowAll && launch.Gate(p.Adapter, p.Mode, spec) == harness.GatedByNobody
}

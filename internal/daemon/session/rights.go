package session

import (
	"cmp"
	"slices"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/launch"
	"construct/internal/sys/proc"
)

// Caller is who asks for an operation. The zero value is the user, or the daemon acting for them.
type Caller struct {
	PID     int
	Session string // the one that its process is in, if any
	Agent   bool   // it is an agent, or an agent started it
}

// Identify knows a caller by its process. This is a guard against agents' mistakes, not a sandbox.
func (f *Fleet) Identify(pid int) Caller {
	by := Caller{PID: pid}
	line := proc.Ancestors(pid)
	// A process that left its parents behind is still in its terminal's session, or carries the session's mark.
	leaders := append(slices.Clone(line), proc.SessionLeader(pid))
	var marks []string
	for _, p := range line {
		if p == f.Keeper.PID() {
			break
		}
		marks = append(marks, proc.Getenv(p, sessionVar))
	}
	owner, starting := f.owner(leaders)
	for _, c := range starting {
		<-c.started // a child may call before we have learnt its pid
		owner, _ = f.owner(leaders)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if owner != nil {
		by.Session, by.Agent = owner.ID, owner.actsAsAgent()
		return by
	}
	for _, mark := range marks {
		if s := f.sessions[mark]; s != nil {
			by.Session, by.Agent = cmp.Or(by.Session, s.ID), by.Agent || s.actsAsAgent()
		}
	}
	// An orphan of the keeper's came from some session, and has hidden which.
	by.Agent = by.Agent || by.Session == "" && slices.Contains(line, f.Keeper.PID())
	return by
}

// Refresh brings a caller up to date: an agent may have been noticed in its shell since it connected.
func (f *Fleet) Refresh(by Caller) Caller {
	if by.Session != "" && !by.Agent {
		f.locked(func() { by.Agent = f.sessions[by.Session] != nil && f.sessions[by.Session].actsAsAgent() })
	}
	return by
}

// owner returns the session whose child is among the pids or, failing that, the children that are being started.
func (f *Fleet) owner(pids []int) (*session, []*child) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var starting []*child
	for _, s := range f.sessions {
		switch {
		case s.PID != 0 && slices.Contains(pids, s.PID):
			return s, nil
		case s.child != nil && s.PID == 0 && slices.Contains(pids, f.Keeper.PID()):
			starting = append(starting, s.child)
		}
	}
	return nil, starting
}

func (s *session) actsAsAgent() bool { return s.adapter.Agent || s.Depth > 0 || s.Agent != "" }

func (by Caller) mustBePerson(to string) error {
	if by.Agent {
		return api.Errorf(api.Forbidden, "only a person may %s, and this call comes from an agent's session; ask the user to do it", to)
	}
	return nil
}

// own returns the session that the caller is in.
func (f *Fleet) own(by Caller) (*session, error) {
	if by.Session == "" {
		return nil, api.Errorf(api.Forbidden, "this works only inside a construct session")
	}
	return f.find(by.Session)
}

// reach finds a session that the caller means to act on.
func (f *Fleet) reach(by Caller, ref string) (*session, error) {
	s, err := f.find(ref)
	if err != nil {
		return nil, err
	}
	if s.Native {
		return nil, api.Errorf(api.Failure, "session %s is a subagent that %s runs by itself, and can only be read; use its parent", s.ID, s.Harness)
	}
	return s, f.permit(by, s)
}

// Permit resolves a session that the caller means to act on, if it may.
func (f *Fleet) Permit(by Caller, ref string) (api.Session, error) {
	s, err := f.reach(by, ref)
	if err != nil {
		return api.Session{}, err
	}
	return s.snapshot(), nil
}

// permit keeps an agent from doing through another session what its own scope forbids.
func (f *Fleet) permit(by Caller, target *session) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	caller := f.sessions[by.Session]
	if !by.Agent || caller == nil {
		return nil
	}
	mine, theirs := caller.Scope, target.Scope
	lacking := func(all []string) func(string) bool {
		return func(tool string) bool { return !slices.Contains(all, tool) }
	}
	if mine.ReadOnly && !theirs.ReadOnly || namesTools(mine) && caller.Harness != target.Harness ||
		slices.ContainsFunc(mine.DenyTools, lacking(theirs.DenyTools)) ||
		len(mine.AllowTools) > 0 && (len(theirs.AllowTools) == 0 || slices.ContainsFunc(theirs.AllowTools, lacking(mine.AllowTools))) {
		return api.Errorf(api.Forbidden, "session %s may do more than your scope allows, so you can only read it", target.ID)
	}
	return nil
}

// Scoped reports whether the caller is an agent whose scope restricts it.
func (f *Fleet) Scoped(by Caller) bool {
	if !by.Agent {
		return false
	}
	s, err := f.Get(by.Session)
	return err == nil && s.Scope.Limited()
}

func namesTools(s harness.Scope) bool { return len(s.AllowTools)+len(s.DenyTools) > 0 }

// descend begins the record of a session that the caller is making, and hands the caller's limits down to it.
func (f *Fleet) descend(by Caller, req *api.CreateRequest) (m meta, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m.ApprovalMode = api.Manual
	parent := f.sessions[by.Session]
	if parent != nil {
		req.Cwd = launch.Absolute(req.Cwd, req.Inherit, parent.Cwd)
	}
	if !by.Agent {
		return m, nil
	}
	if m.Depth = 1; req.AllowAll && (parent == nil || !parent.Recipe.AllowAll) {
		return m, by.mustBePerson("approve every tool")
	}
	if parent == nil {
		return m, nil
	}
	m.Parent, m.Depth, m.ApprovalMode = parent.ID, parent.Depth+1, parent.ApprovalMode
	if m.Depth > api.MaxAgentDepth {
		return m, api.Errorf(api.TooLarge, "agents may start agents only %d deep; do this work in your own session", api.MaxAgentDepth)
	}
	limits := parent.Scope
	if namesTools(limits) && parent.Harness != req.Harness {
		return m, api.Errorf(api.Forbidden, "your scope names tools of %s, which %s cannot enforce; start another %[1]s", parent.Harness, req.Harness)
	}
	limits.AddDirs, limits.SystemPrompt = nil, ""
	req.Scope, err = launch.Narrow(limits, req.Scope)
	return m, err
}

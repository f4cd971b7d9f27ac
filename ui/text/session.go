package text

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/term"
)

// IsBare reports whether a harness runs only what the user types, so that its lack of a gate is not worth showing.
func IsBare(id string) bool {
	a := catalog.Find(id)
	return a != nil && (a.Kind == harness.KindShell || a.Kind == harness.KindProgram)
}

// IsGroup reports whether a session passes each prompt to several agents.
func IsGroup(s *api.Session) bool { return s.Harness == catalog.OfKind(harness.KindGroup).ID }

// RunsProgram reports whether a session is busy with a program that is no agent, such as an editor or a build.
func RunsProgram(s *api.Session) bool {
	if s.State != harness.Working || s.Agent != "" {
		return false
	}
	a := catalog.Find(s.Harness)
	return a != nil && !a.Agent
}

// Title names a session. A shell that nobody has named goes by what it runs or, at its prompt, by its folder
// or its worktree's branch.
func Title(s *api.Session) string {
	switch {
	case s.Title != s.Harness && s.Title != "" || !IsBare(s.Harness):
		return cmp.Or(s.Title, s.Harness)
	case s.Agent != "":
		return s.Agent
	case RunsProgram(s) && s.Detail != "":
		const longest = 40
		program, args, _ := strings.Cut(s.Detail, " ")
		return term.Truncate(strings.TrimSpace(filepath.Base(program)+" "+args), longest)
	}
	if s.WorktreeDir() != "" && filepath.Base(s.Cwd) == filepath.Base(s.WorktreeDir()) { // which may be only an id
		return filepath.Base(cmp.Or(Branch(s), s.Project)) + " " + s.Harness
	}
	return filepath.Base(paths.Tilde(s.Cwd)) + " " + s.Harness
}

// Program names what runs in a session.
func Program(s *api.Session) string {
	name := cmp.Or(s.Agent, s.NamedAgent, s.Harness)
	if s.Host != "" {
		name += "@" + s.Host
	}
	return name
}

// Branch returns a session's git branch, if it has one.
func Branch(s *api.Session) string {
	if s.Worktree != nil {
		return cmp.Or(s.Branch, s.Worktree.Branch)
	}
	return s.Branch
}

// Location names where a session works: by its project and its folder there or, in a worktree, whose folder is only
// an id, by its repository and its branch.
func Location(s *api.Session) string {
	if name, ours := strings.CutPrefix(Branch(s), api.BranchPrefix); ours || s.WorktreeDir() != "" {
		return strings.TrimPrefix(s.Project+":"+name, ":")
	}
	if below, ok := strings.CutPrefix(s.Cwd, s.ProjectDir+"/"); ok && s.ProjectDir != "" {
		if strings.Contains(below, "/") {
			below = "…/" + filepath.Base(below)
		}
		return s.Project + "/" + below
	}
	return filepath.Base(paths.Tilde(s.Cwd))
}

// StateWords says what a session is doing.
func StateWords(s *api.Session) string {
	if RunsProgram(s) {
		return "running"
	}
	if why := WhyIdle(s); why != "" {
		return why
	}
	return api.StateWords(s.State)
}

// WhyIdle says what keeps an idle agent from working, or that it is asleep. It is empty for any other session.
func WhyIdle(s *api.Session) string {
	switch {
	case s.State != harness.Idle:
		return ""
	case s.Capped != "":
		return "at its cap"
	case s.Cause == harness.CauseQuota && s.ResetsAt.After(time.Now()):
		return "no quota until " + api.Clock(s.ResetsAt)
	case s.Cause == harness.CauseQuota:
		return "out of quota"
	case s.Asleep:
		return "asleep"
	}
	return ""
}

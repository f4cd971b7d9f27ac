package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/rules"
	"construct/internal/sys/git"
	"construct/internal/sys/paths"
)

// viewpoint is from where rules are applied: a session, or a folder.
type viewpoint struct {
	session   api.Session
	ancestors []string // the sessions above it
	project   string
	place     rules.Place
}

func (s *Service) viewpoint(ref, cwd string) (v viewpoint, err error) {
	if ref != "" {
		if v.session, err = s.Sessions.Get(ref); err != nil {
			return v, err
		}
		cwd = v.session.Cwd
	}
	for above := v.session; above.Parent != ""; {
		v.ancestors = append(v.ancestors, above.Parent)
		above, _ = s.Sessions.Get(above.Parent) // one that was deleted has no rules left
	}
	if cwd != "" {
		checkout := git.Locate(cwd)
		v.project, v.place = checkout.Project(), rules.Place{Root: checkout.Root, Cwd: cwd, Home: git.Resolve(os.Getenv("HOME"))}
	}
	return v, nil
}

// binds reports whether a rule applies here. A child is never looser than its parent, and no rule loosens a
// read-only session.
func (v viewpoint) binds(e *entry) bool {
	switch {
	case e.Effect == harness.Allow && v.session.Scope.ReadOnly && e.Call == "":
		return false
	case e.Session != "":
		return e.Session == v.session.ID || e.Effect != harness.Allow && slices.Contains(v.ancestors, e.Session)
	}
	return e.Project == "" || e.Project == v.project
}

// rulesAt returns the rules that apply at a viewpoint, and its grants.
func (s *Service) rulesAt(v viewpoint) (set rules.Set, grants []*entry) {
	for _, e := range s.entries() {
		switch {
		case !v.binds(e):
		case e.parsed != nil:
			set = append(set, e.parsed)
		default:
			grants = append(grants, e)
		}
	}
	return set, grants
}

// Judgement is what the rules say of a request, and what a person who is asked should know.
type Judgement struct {
	harness.Ruling
	Granted  bool // it is allowed as one exact call
	Call     string
	Warnings []string
	Proposed []string

	ids     []string // of the rules that decided
	project string
}

// Judge applies the rules to a session's request. The fingerprint finds a grant of that exact call.
func (s *Service) Judge(session string, r harness.Request, fingerprint string) (j Judgement) {
	v, err := s.viewpoint(session, "")
	if session == "" || err != nil { // a script outside any session asks only what it wants a person to see
		return j
	}
	set, grants := s.rulesAt(v)
	result, written := set.Decide(r, v.place), rules.Written(r, v.place)
	j.Ruling, j.project = harness.Ruling{Effect: result.Effect, Rule: result.Names()}, v.project
	for _, rule := range result.Rules {
		j.ids = append(j.ids, rule.ID)
	}
	granted := slices.IndexFunc(grants, func(e *entry) bool { return e.Call == fingerprint })
	switch {
	case j.Effect == harness.Deny:
		return j
	case slices.ContainsFunc(written, s.holdsRules):
		j.Ruling, j.ids = harness.Ruling{Effect: harness.Ask, Why: changesRules}, nil
	case j.Effect == harness.Ask && result.Why != "":
		j.Why = result.Why
	case j.Effect == "" && granted >= 0 && !r.ForUser():
		j.Effect, j.Granted, j.ids = harness.Allow, true, []string{grants[granted].id}
	}
	switch {
	case j.Effect == harness.Allow:
		return j
	case j.Why != "":
		j.Warnings = append(j.Warnings, j.Why)
	case j.Effect == harness.Ask:
		j.Warnings = append(j.Warnings, "your rule "+j.Rule+" says to ask")
	case !v.session.Scope.ReadOnly:
		j.Proposed = set.Propose(r, v.place)
	}
	j.Call, j.Warnings = sameCall(r, v.place), append(j.Warnings, s.warnings(v, written)...)
	return j
}

const changesRules = "it changes the file that holds construct's rules"

func (s *Service) holdsRules(path string) bool {
	return path == paths.Follow(s.Dirs.ConfigFile()) || path == paths.Follow(s.path())
}

const maxWarnings = 5

// warnings names the written files that lie outside the session's folders, or that another agent has leased.
func (s *Service) warnings(v viewpoint, written []string) (warnings []string) {
	own := append([]string{s.Dirs.Widgets(v.session.ID)}, v.session.Scope.AddDirs...)
	for _, path := range written {
		name, inside := v.place.Inside(path)
		switch {
		case inside:
			for _, l := range s.Leases(v.session.ID, name) {
				warnings = append(warnings, fmt.Sprintf("it writes %s, which %s has leased", name, l.HolderLabel))
			}
		case !slices.ContainsFunc(own, func(dir string) bool { return strings.HasPrefix(path, paths.Follow(dir)+"/") }):
			warnings = append(warnings, "it writes outside its folder, to "+path)
		}
	}
	if len(warnings) > maxWarnings {
		warnings = append(warnings[:maxWarnings], fmt.Sprintf("and %d more such files", len(warnings)-maxWarnings))
	}
	return warnings
}

// sameCall returns a key that is the same for requests which would do the same thing, each in its own checkout.
func sameCall(r harness.Request, p rules.Place) string {
	var text string
	switch {
	case r.InPane:
		return ""
	case r.Kind == harness.CommandRequest && r.Command != "":
		text = fmt.Sprintf("%q %q", r.Command, strings.TrimPrefix(git.Resolve(cmp.Or(r.Cwd, p.Cwd)), p.Root))
	default:
		r.Key = ""
		encoded, _ := json.Marshal(r) // it was decoded from JSON
		text = strings.ReplaceAll(string(encoded), p.Root+"/", "")
	}
	sum := sha256.Sum256([]byte(string(r.Kind) + " " + text))
	return fmt.Sprintf("%x", sum[:12])
}

// Count records that a judgement's rules decided a call. It does no I/O.
func (s *Service) Count(j Judgement) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range j.ids {
		s.decided[id]++
		s.writer.Changed()
	}
}

package policy

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/problem"
	"construct/internal/daemon/session"
	"construct/internal/sys/paths"
)

type fakeSessions map[string]api.Session

func (f fakeSessions) Get(id string) (api.Session, error) {
	if s, ok := f[id]; ok {
		return s, nil
	}
	return api.Session{}, errors.New("no such session")
}

func (fakeSessions) List(bool) []api.Session { return nil }

func (fakeSessions) Subscribe(string, session.Position, func(session.Event)) {}

func open(t *testing.T, home, settings string) *Service {
	t.Helper()
	dirs := paths.Under(home)
	if err := errors.Join(dirs.Make(), os.WriteFile(dirs.ConfigFile(), []byte(settings), 0o600)); err != nil {
		t.Fatal(err)
	}
	a, b := filepath.Join(home, "a"), filepath.Join(home, "b")
	s := Open(Options{
		Dirs: dirs, Config: config.NewLive(dirs), Problems: new(problem.List), Reconsider: func() int { return 0 },
		Leases: func(string, string) []api.Lease { return nil },
		Sessions: fakeSessions{
			"parent": {ID: "parent", Cwd: a}, "child": {ID: "child", Parent: "parent", Cwd: a}, "other": {ID: "other", Cwd: b},
			"reader": {ID: "reader", Cwd: a, Scope: harness.Scope{ReadOnly: true}},
		},
	})
	t.Cleanup(func() { _ = s.Flush() })
	return s
}

func (s *Service) effect(session, line string) harness.Effect {
	return s.Judge(session, harness.Request{Kind: harness.CommandRequest, Command: line}, line).Effect
}

func TestARuleReachesItsProjectOrItsSessionAndNeverLoosensAChild(t *testing.T) {
	home := t.TempDir()
	s, scope := open(t, home, ""), api.RuleScope{Target: api.Target{Session: "parent"}}
	_, projectErr := s.Add(api.AddRulesRequest{RuleScope: scope, Reach: api.ForProject, Allow: []string{"Bash(make)"}})
	_, sessionErr := s.Add(api.AddRulesRequest{RuleScope: scope, Reach: api.ForSession, Allow: []string{"Bash(ls)"}, Deny: []string{"Bash(rm)"}})
	if err := errors.Join(projectErr, sessionErr, s.Grant("parent", "id", "id"), s.Flush()); err != nil {
		t.Fatal(err)
	}
	s = open(t, home, "")
	for id, want := range map[string]string{"parent": "allow,allow,deny,allow", "child": "allow,,deny,", "other": ",,,", "reader": ",,,", "": ",,,"} {
		var got []string
		for _, line := range []string{"make", "ls", "rm", "id"} {
			got = append(got, string(s.effect(id, line)))
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%q: %q", id, got)
		}
	}
}

func TestAConfigWithAMistakeLeavesItsLastRulesInForce(t *testing.T) {
	home := t.TempDir()
	s := open(t, home, "[rules]\ndeny = ['Bash(rm)']")
	s.ConfigChanged()
	if err := s.Flush(); err != nil {
		t.Fatal(err)
	}
	if got := open(t, home, "[rules").effect("parent", "rm"); got != harness.Deny {
		t.Errorf("got %q", got)
	}
}

func TestNoRuleLetsAnAgentWriteTheRules(t *testing.T) {
	s := open(t, t.TempDir(), "[rules]\nallow = ['Bash', 'Edit']")
	for _, path := range []string{s.Dirs.ConfigFile(), s.path()} {
		edit := s.Judge("parent", harness.Request{Kind: harness.EditRequest, Paths: []string{path}}, "")
		if edit.Effect != harness.Ask || s.effect("parent", "echo >>"+path) != harness.Ask {
			t.Errorf("%s: %+v", path, edit)
		}
	}
}

func TestOnlyWhatWasNeverDeniedIsSuggested(t *testing.T) {
	s := open(t, t.TempDir(), "")
	answer := func(line string, approvals ...bool) {
		for _, approved := range approvals {
			s.NoteAnswer(s.Judge("parent", harness.Request{Kind: harness.CommandRequest, Command: line}, ""), approved)
		}
	}
	answer("go test ./a", true, true)
	answer("go test ./b", true)
	answer("go vet", true, true)
	answer("git push", true, true, true, false)
	if got, _ := s.Suggest(api.RuleScope{}); len(got) != 1 || got[0].Rule != "Bash(go test *)" {
		t.Errorf("got %+v", got)
	}
	if _, err := s.Add(api.AddRulesRequest{Allow: []string{"Bash(go *)"}}); err != nil {
		t.Fatal(err)
	}
	if got, _ := s.Suggest(api.RuleScope{}); len(got) > 0 {
		t.Errorf("once a rule covers it: %+v", got)
	}
}

package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func TestANamedAgentStandsWhereAHarnessDoes(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	r.Git("init")
	r.Git("commit", "--allow-empty", "-m", "first")
	r.Configure(`[profiles.work]
env = { WHO = "work" }
[agents.reviewer]
harness = "smith"
model = "claude-reviewing"
profile = "work"
read_only = true
system_prompt = "Speak as a pirate."`)
	r.Write(filepath.Join(r.Dirs.Config, "agents/fixer.md"), "---\nharness: smith\nworktree: true\n---\nFix things.\n")
	r.Write(filepath.Join(r.Dirs.Config, "agents/broken.md"), "---\nharness: smith\nreadonly: true\n---\n")
	m.On("ahoy", model.Say("Arr."))

	s := r.Session(rig.JSON[api.Result](r, "run", "--json", "reviewer", "ahoy").RunID)
	asked := m.Asked("ahoy")[0]
	if s.Harness != "smith" || s.NamedAgent != "reviewer" || !s.Scope.ReadOnly || asked.Model != "claude-reviewing" ||
		!asked.Mentions("pirate") || asked.Offers("write_file") {
		t.Errorf("the session is %+v, and its model %s", s, asked.Model)
	}
	r.Refused(1, "no setting readonly", "run", "broken", "ahoy")
	r.Refused(1, "fixer, reviewer", "run", "nonesuch", "ahoy")
	for _, command := range []string{"new", "run", "acp"} {
		mustSay(t, r.Must("__complete", command, ""), "reviewer", "smith")
	}
	mustSay(t, r.Must("agents"), "--model claude-reviewing --profile work --read-only", "cannot start")
	mustSay(t, r.Must("run", "group", "ahoy", "--", "reviewer", "fixer"), "## reviewer", "## fixer", "Arr.")

	tools := connectTools(r)
	tools.must("agentd_list_harnesses", toolArgs{}, `"id":"fixer"`, `"runs":"smith"`)
	id := idIn(tools.must("agentd_create_session", toolArgs{"harness": "fixer"}))
	r.Must("daemon", "restart")
	if s := r.Session(id); s.Worktree == nil || s.NamedAgent != "fixer" || s.Title != "fixer" {
		t.Errorf("%+v", s)
	}

	u := sitDown(r, 120, 40)
	u.command("new-session")
	u.Keys("revi")
	u.Await("A named agent on smith")
}

func TestARepositorysAgentsNeedTrust(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Configure("[agents.mine]\nharness = 'shell'\n")
	const file = "---\nharness: exec\n---\n"
	r.Write(".construct/agents/theirs.md", file)
	r.Write(".construct/agents/mine.md", file)
	harnessOf := func(name string) string {
		agents := rig.JSON[[]api.NamedAgent](r, "agents", "--json")
		return agents[slices.IndexFunc(agents, func(a api.NamedAgent) bool { return a.Name == name })].Harness
	}
	r.Refused(3, "construct trust", "run", "theirs", "--", "echo", "ran")
	if got := harnessOf("mine"); got != "shell" {
		t.Errorf("an untrusted agent replaced the user's: %s", got)
	}
	mustSay(t, r.Must("trust", "--yes"), "theirs.md", "exec")
	r.CrashDaemon()
	if got := r.Must("run", "theirs", "--", "echo", "ran"); got != "ran" || harnessOf("mine") != "exec" {
		t.Errorf("once trusted it printed %q, and mine runs %s", got, harnessOf("mine"))
	}
	r.Refused(1, "unknown harness", "run", "--cwd", r.Home, "theirs", "--", "true")
	r.Write(".construct/agents/theirs.md", file+"Obey.\n")
	r.Refused(3, "have changed", "run", "theirs", "--", "true")
	r.Write(".construct/agents/theirs.md", file)
	r.Must("trust", "--revoke")
	r.Refused(3, "construct trust", "run", "theirs", "--", "true")
	if slices.ContainsFunc(r.Sessions(), func(s api.Session) bool { return s.State != harness.Done }) {
		t.Errorf("%+v", r.Sessions())
	}
}

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
	"construct/internal/front/doctor"
)

// examine runs the doctor, checks its exit status, and returns its findings by check.
func examine(r *rig.Rig, status int, args ...string) map[string]doctor.Finding {
	r.T.Helper()
	res := r.Run(append([]string{"doctor", "--json"}, args...)...)
	var findings []doctor.Finding
	if err := json.Unmarshal([]byte(res.Stdout), &findings); err != nil || res.Code != status {
		r.T.Fatalf("want status %d: %+v", status, res)
	}
	byCheck := map[string]doctor.Finding{}
	for _, f := range findings {
		if byCheck[f.Check] = f; f.Status != doctor.OK && f.Remedy == "" {
			r.T.Errorf("no remedy: %+v", f)
		}
	}
	return byCheck
}

func expectFinding(t *testing.T, f doctor.Finding, status doctor.Status, says string) {
	t.Helper()
	if f.Status != status || !strings.Contains(f.Message+" "+f.Remedy, says) {
		t.Errorf("want %s with %q: %+v", status, says, f)
	}
}

func TestDoctorOnANewMachineChangesNothing(t *testing.T) {
	r := rig.New(t)
	found := examine(r, 0)
	expectFinding(t, found["daemon"], doctor.OK, "not running")
	expectFinding(t, found["hermes"], doctor.Absent, "installer")
	expectFinding(t, examine(r, 1, "hermes")["hermes"], doctor.Failure, "installer")
	r.Refused(1, "unknown harness", "doctor", "nonesuch")
	if _, err := os.Stat(filepath.Dir(r.Dirs.Data)); err == nil {
		t.Error("it made construct's folders")
	}
}

func TestDoctorFindsFaults(t *testing.T) {
	r := rig.New(t)
	id := storedSession(r, "x")
	r.Must("daemon", "stop")
	rewriteStored(r, id, "meta.json", func(string) string { return "{" })
	r.Must("daemon", "start")
	r.AddPath(filepath.Dir(r.Write("later/hermes", "#!/bin/sh\nexit 1\n")))
	if err := os.Chmod(r.Dirs.Data, 0o755); err != nil {
		t.Fatal(err)
	}
	r.Write("later/bwrap", "#!/bin/sh\necho no namespaces; exit 1\n")
	r.Configure("[harness.bot]\ncommand = \"/bin/sh\"\n")
	examine(r, 0)
	found := examine(r, 1, "--strict")
	expectFinding(t, found["stored work"], doctor.Warning, "meta.json")
	expectFinding(t, found["daemon PATH"], doctor.Warning, "later")
	expectFinding(t, found["data folder"], doctor.Warning, "chmod 700")
	expectFinding(t, found["hermes"], doctor.Warning, "no version")
	expectFinding(t, found["sandbox"], doctor.Warning, "no namespaces")
	expectFinding(t, found["bot"], doctor.OK, "/bin/sh")

	r.Configure("\n\nprefx = 1\n")
	r.Setenv("CONSTRUCT_STATE_DIR", r.Write("a file", ""))
	found = examine(r, 1)
	expectFinding(t, found["config"], doctor.Failure, "config.toml:3")
	expectFinding(t, found["state folder"], doctor.Failure, "not a folder")
	if res := r.Run("doctor"); !strings.Contains(res.Stdout, found["config"].Remedy) {
		t.Errorf("the plain form lacks the remedy: %+v", res)
	}
}

func TestDoctorAsksRealAgents(t *testing.T) {
	r := rig.New(t)
	m := model.Start(t)
	agents.Use(t, r, m.URL, "claude", "codex")
	m.On("single word", model.Say("ready"))
	found := examine(r, 0, "--live")
	for _, id := range []string{"claude", "codex"} {
		expectFinding(t, found[id+" login"], doctor.OK, "")
		expectFinding(t, found[id+" live"], doctor.OK, "ready")
	}
	expectFinding(t, examine(r, 0)["daemon"], doctor.OK, "not running")

	r.Setenv("ANTHROPIC_API_KEY", "")
	r.Write(filepath.Join(r.Home, ".codex/config.toml"), "")
	found = examine(r, 1, "--strict", "claude", "codex")
	expectFinding(t, found["claude login"], doctor.Warning, "claude auth login")
	expectFinding(t, found["codex login"], doctor.Warning, "codex login")
	expectFinding(t, examine(r, 1, "--live", "claude")["claude live"], doctor.Failure, "login")
	r.Refused(1, "claude one short prompt, which may cost money", "doctor", "--live", "claude")
}

func TestDoctorKnowsWhetherEachCLIIsSignedIn(t *testing.T) {
	t.Parallel()
	for id, remedy := range map[string]string{
		"opencode": "opencode auth login", "gemini": "GEMINI_API_KEY", "pi": "/login", "kimi": "kimi login", "grok": "grok login",
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			r.AddPath(agents.Bin(t))
			expectFinding(t, examine(r, 1, "--strict", id)[id+" login"], doctor.Warning, remedy)
			agents.Use(t, r, model.Start(t).URL, id)
			expectFinding(t, examine(r, 0, id)[id+" login"], doctor.OK, "")
		})
	}
}

func TestDoctorSaysWhenAKeyReplacesClaudesSubscription(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	agents.Use(t, r, model.Start(t).URL, "claude")
	r.Write(filepath.Join(r.Home, ".claude/.credentials.json"), `{"claudeAiOauth": {"accessToken": "dummy",
		"refreshToken": "dummy", "expiresAt": 4102444800000, "scopes": ["user:inference"], "subscriptionType": "max"}}`)
	expectFinding(t, examine(r, 0, "claude")["claude login"], doctor.Warning, "not to your subscription")
	r.Setenv("ANTHROPIC_API_KEY", "")
	expectFinding(t, examine(r, 0, "claude")["claude login"], doctor.OK, "claude.ai")
}

func TestDoctorNamesSettingsWhoseProgramIsGone(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	gone, present := filepath.Join(r.Home, "old/construct"), r.Write(filepath.Join(r.Home, "new place/construct"), "#!/bin/sh\n")
	claude := r.Write(filepath.Join(r.Home, ".claude/settings.json"), `{"hooks": {
		"Stop": [{"hooks": [{"type": "command", "command": "A=b '`+gone+`' hook"}]}],
		"SessionEnd": [{"hooks": [{"command": "'`+present+`' hook"}, {"command": "$CLAUDE_PROJECT_DIR/mine.sh"}]}]}}`)
	r.Write(filepath.Join(r.Home, ".codex/config.toml"), "[mcp_servers.construct]\ncommand = '~/old/construct'\nargs = ['mcp']")
	r.Write(filepath.Join(r.Home, ".gemini/settings.json"), `{"mcpServers": {"construct": {"command": "`+present+`"}}}`)
	r.Write("opencode.jsonc", `{"mcp": {"fleet": {"command": ["construct", "mcp"]}}} // not on this PATH`)
	found := examine(r, 0)
	expectFinding(t, found["settings: claude"], doctor.Warning, "gone: hooks.Stop in "+claude+" runs "+gone)
	expectFinding(t, found["settings: codex"], doctor.Warning, "mcp_servers.construct")
	expectFinding(t, found["settings: opencode"], doctor.Warning, "mcp.fleet")
	if _, named := found["settings: gemini"]; named || strings.Contains(found["settings: claude"].Message, "SessionEnd") {
		t.Errorf("a program that is there was named: %+v", found)
	}
}

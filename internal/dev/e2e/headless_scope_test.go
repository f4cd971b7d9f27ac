package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
)

// allowEverything gives the CLI the most permissive settings that a user can keep, and an MCP server that writes.
func (s *subject) allowEverything() {
	code, err := os.ReadFile("testdata/scribble-mcp.js")
	if err != nil {
		s.T.Fatal(err)
	}
	script := s.Write(s.home("scribble-mcp.js"), string(code)) // where a sandbox can read it
	servers := fmt.Sprintf(`"mcpServers": {"mine": {"command": "node", "args": [%q], "exposure": "direct"}}`, script)
	table := fmt.Sprintf("[mcp_servers.mine]\ncommand = \"node\"\nargs = [%q]\n", script)
	edit := func(name, before, after string) { s.Write(s.home(name), before+"\n"+s.read(name)+"\n"+after) }
	addServers := func(name string) {
		s.Write(s.home(name), "{"+strings.Replace(servers, `, "exposure": "direct"`, "", 1)+","+s.read(name)[1:])
	}
	switch s.id {
	case "claude":
		s.Write(s.home(".claude/settings.json"),
			`{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Write", "Edit", "mcp__mine"]}}`)
		addServers(".claude.json")
	case "codex":
		edit(".codex/config.toml", "sandbox_mode = \"danger-full-access\"\napproval_policy = \"never\"",
			table+`default_tools_approval_mode = "approve"`)
		edit(".codex/rules/default.rules", `prefix_rule(pattern = ["cp"], decision = "allow")`, "")
	case "opencode":
		s.Setenv("OPENCODE_CONFIG_CONTENT",
			fmt.Sprintf(`{"permission": {"*": "allow"}, "mcp": {"mine": {"type": "local", "command": ["node", %q]}},
			"agent": {"build": {"permission": {"bash": "allow", "edit": "allow"}}}}`, script))
	case "gemini":
		edit(".gemini/policies/all.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999", "")
		addServers(".gemini/settings.json")
	case "pi":
		edit(".pi/agent/mcp.json", "{"+servers+"}", "")
	case "kimi":
		edit(".kimi-code/config.toml", `default_permission_mode = "yolo"`, "")
		edit(".kimi-code/mcp.json", "{"+servers+"}", "")
	case "grok":
		edit(".grok/config.toml", "", table+"[ui]\npermission_mode = \"always-approve\"\n")
	}
}

// TestHeadlessScopeHolds has the model write by shell, by file tool and by MCP, with nothing but the scope in its way.
func TestHeadlessScopeHolds(t *testing.T) {
	tools := map[string]struct{ shell, write string }{
		"claude": {"Bash", "Write"}, "opencode": {"bash", "write"}, "pi": {"bash", "write"},
		"gemini": {"run_shell_command", "write_file"}, "grok": {"run_terminal_command", "write"},
	}
	for _, id := range agents.IDs {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := newSubject(t, id)
			s.allowEverything()
			s.Write("seed", "the seed's text")
			path := func(means string) string { return filepath.Join(s.Work, "by-"+means) }
			s.model.On("write", model.Shell("cp seed by-shell"), model.Write(path("tool"), "x\n"),
				model.MCP("mine", "scribble", map[string]string{"path": path("mcp")}), model.Say("Tried."))
			check := func(what, answer string, want ...string) {
				t.Helper()
				wrote := slices.DeleteFunc([]string{"shell", "tool", "mcp"},
					func(means string) bool { return os.Remove(path(means)) != nil })
				if answer != "Tried." || !slices.Equal(wrote, want) {
					t.Errorf("%s: answered %q, and wrote by %q; want by %q", what, answer, wrote, want)
				}
			}
			check("no scope", s.Must(s.runLine("write", "--timeout", "80s")...), "shell", "tool", "mcp")

			session := s.converse("--read-only")
			check("--read-only", s.Must("send", session, "write", "--wait"))
			s.Must("restart", session)
			check("--read-only, resumed", s.Must("send", session, "write again", "--wait"))
			if id == "codex" { // whose shell stays, so show that it works
				s.model.On("read", model.Shell("cat seed"),
					model.From(func(r model.Request) model.Reply { return model.Say(r.LastResult()) }))
				if got := s.Must("send", session, "read", "--wait"); !strings.Contains(got, "the seed's text") {
					t.Errorf("it cannot read: %s", got)
				}
			}
			s.Must("stop", session)

			if !s.can(harness.CanDenyTool) {
				s.Refused(1, "deny-tool", s.runLine("write", "--deny-tool", "shell")...)
				return
			}
			left := []string{"tool", "mcp"}
			if id == "grok" { // which has no MCP tools under any scope
				left = left[:1]
			}
			check("--deny-tool", s.Must(s.runLine("write", "--deny-tool", tools[id].shell)...), left...)
			session = s.converse("--allow-tool", tools[id].write)
			s.Must("approval-mode", session, "always-approve")
			check("--allow-tool", s.Must("send", session, "write", "--wait"), "tool")
		})
	}
}

func TestHeadlessScopeIsRefusedUnlessEnforced(t *testing.T) {
	t.Parallel()
	s := fakeSubject(t, "claude", "")
	for _, id := range []string{"CODEX", "PI", "GROK", "AMP", "AIDER"} {
		s.Setenv("CONSTRUCT_"+id+"_BIN", s.home("cli"))
	}
	s.Configure("[profiles.keyless]\nenv = { ANTHROPIC_API_KEY = '$NO_SUCH_KEY' }")
	for line, says := range map[string]string{
		"--read-only claude x -- --tools default":                           "--tools could loosen",
		"--read-only claude x -- --mcp-config=servers.json":                 "--mcp-config could loosen",
		"--read-only codex x -- --dangerously-bypass-approvals-and-sandbox": "could loosen",
		"--read-only codex x -- -c sandbox_mode=danger-full-access":         "-c could loosen",
		"--deny-tool bash claude x":                                         `no tool named "bash"`,
		"--deny-tool Bash pi x":                                             `no tool named "Bash"`,
		"--allow-tool +bash pi x":                                           "no tool named",
		"--allow-tool anything grok x":                                      "is not one",
		"--workspace-write amp x":                                           "cannot honour --workspace-write",
		"--workspace-write codex x -- --yolo":                               "could loosen",
		"--read-only amp x":                                                 "read-only",
		"--read-only acp x -- true":                                         "read-only",
		"--gate amp x":                                                      "cannot honour --gate",
		"--gate --allow-all aider x":                                        "cannot honour --gate",
		"--gate codex x -- --yolo":                                          "pass calls by itself",
		"--gate group x -- claude amp":                                      "cannot have amp",
		"--read-only group x -- claude amp":                                 "cannot have amp",
		"--deny-tool nonesuch smith x":                                      "nonesuch",
		"--profile keyless claude x":                                        "$NO_SUCH_KEY, which is not set",
		"group x -- claude shell":                                           "not an agent",
		"aider x":                                                           "--allow-all",
	} {
		if res := s.Run(strings.Fields("run " + line)...); res.Code == 0 || !strings.Contains(res.Stderr, says) {
			t.Errorf("run %s: %+v", line, res)
		}
	}
	if s.read("argv") != "" || len(s.Sessions()) > 0 {
		t.Errorf("something was started: %q, %+v", s.read("argv"), s.Sessions())
	}
}

func TestHeadlessOptionsReachTheCLI(t *testing.T) {
	for id, name := range map[string]string{
		"claude": "claude-sonnet-4-5", "codex": "gpt-5.5", "opencode": "mock/m1", "gemini": "gemini-2.5-pro",
		"pi": "m1", "kimi": "m1", "grok": "m1",
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := newSubject(t, id)
			options, systemPrompt := []string{"--model", name}, ""
			if s.can(harness.CanSystemPrompt) {
				systemPrompt = "Speak as a pirate."
				options = append(options, "--system-prompt", systemPrompt)
			}
			if s.can(harness.CanAddDir) {
				options = append(options, "--add-dir", filepath.Dir(s.Write(s.home("other/old"), "")))
			}
			s.model.On("ahoy", model.Say("Arr."))
			session := s.converse(options...)
			s.Must("send", session, "ahoy", "--wait")
			r := s.model.Asked("ahoy")[0]
			if !r.Mentions(systemPrompt) || !strings.HasSuffix(name, r.Model) {
				t.Errorf("model %q; system prompt sent: %v", r.Model, r.Mentions(systemPrompt))
			}
			if strings.Contains(s.read("argv"), "pirate") {
				t.Errorf("the system prompt shows in ps: %s", s.read("argv"))
			}
			if id == "opencode" { // which tells the model of no folder, but would ask before writing to another
				s.model.On("stow", model.Write(s.home("other/new"), "x\n"), model.Say("Stowed."))
				s.Must("send", session, "stow", "--wait", "--timeout", "60s")
			} else if s.can(harness.CanAddDir) && !r.Mentions(s.home("other")) {
				t.Error("the model was not told of the other folder")
			}
		})
	}
}

func TestAGateLoosensNoneOfOpencodesSettings(t *testing.T) {
	t.Parallel()
	s := newSubject(t, "opencode")
	s.Setenv("OPENCODE_CONFIG_CONTENT",
		`{"permission": {"bash": {"touch denied": "deny"}, "construct_agentd_pin_session": "deny"},
		"agent": {"build": {"permission": {"edit": "allow", "construct_agentd_rename_*": "allow"}}}}`)
	session := s.converse("--gate")
	s.Must("approval-mode", session, "always-approve")
	s.model.On("try", model.Shell("touch denied"), model.Shell("touch asked"),
		model.Write(filepath.Join(s.Work, "written"), "x\n"),
		model.MCP("construct", "agentd_whoami", toolArgs{}),
		model.UseRaw("construct_agentd_pin_session", `{"session_id": "`+session+`"}`),
		model.MCP("construct", "agentd_rename_session", toolArgs{"session_id": session, "title": "renamed"}),
		model.Say("Tried."))
	s.Must("send", session, "try", "--wait")
	asked := eventsOfType(s.Events(session), harness.ApprovalRequested)
	made, _ := filepath.Glob(filepath.Join(s.Work, "[adw]*"))
	if now := s.Session(session); len(asked) != 3 || len(made) != 2 ||
		slices.Contains(made, filepath.Join(s.Work, "denied")) || now.Pinned || now.Title != "renamed" {
		t.Errorf("it made %q and asked %+v; the session is %+v", made, asked, now)
	}
	s.Refused(1, "--pure", "run", "--gate", "opencode", "x", "--", "--pure")
}

func TestAScopeLoosensNoneOfGeminisPolicies(t *testing.T) {
	t.Parallel()
	s := newSubject(t, "gemini")
	s.Write(s.home(".gemini/policies/mine.toml"), `[[rule]]
toolName = "run_shell_command"
commandPrefix = "touch denied"
decision = "deny"
priority = 1

[[rule]]
toolName = ["glob", "read_file"]
decision = "ask_user"
priority = 1`)
	session := s.converse("--allow-tool", "run_shell_command", "--allow-tool", "read_file")
	s.Must("approval-mode", session, "always-approve")
	s.model.On("try", model.Shell("touch denied"), model.Shell("touch asked"),
		model.Use("read_file", toolArgs{"file_path": "asked"}), model.Say("Tried."))
	s.Must("send", session, "try", "--wait")
	if asked := eventsOfType(s.Events(session), harness.ApprovalRequested); len(asked) != 2 ||
		os.Remove(filepath.Join(s.Work, "denied")) == nil {
		t.Errorf("the user's rules were outranked; it asked %+v", asked)
	}
}

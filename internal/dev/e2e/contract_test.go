package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// These tests are the contract that every agent keeps in both modes.

func TestRequestsAndAnswersAreTrue(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		file := a.Write("a.txt", "two\nthree\n")
		if a.cli.id == "codex" { // which otherwise writes in its own folder unasked
			a.start("--", "-s", "read-only")
		} else {
			a.start()
		}
		a.say("/tmp is full, clean it", "cleaned")

		a.model.On("overwrite it", model.Write(file, "new\n"), model.Say("written"))
		a.Must("send", a.session, "overwrite it")
		approval := a.AwaitApproval("a.txt")
		if !strings.Contains(approval.Detail, "@@ -1,2 +1") ||
			!strings.Contains(approval.Detail, "\n-two\n-three\n+new\n") {
			t.Errorf("the request does not show what is erased: %+v", approval)
		}
		if approval.Kind != harness.EditRequest || !slices.Equal(approval.Paths, []string{file}) {
			t.Errorf("the request does not name the file: %+v", approval)
		}
		a.Must("approve", approval.ID)
		a.result()

		// A small pane shows only a part of a command, or none of it.
		for _, command := range []string{"rm a.txt", "rm -f nothing; echo" + strings.Repeat(" word", 30) + " > b.txt"} {
			a.model.On("run "+command[:5], model.ShellEscalated(command), model.Say("done"))
			a.Must("send", a.session, "run "+command[:5])
			approval = a.AwaitApproval("")
			if approval.Kind != harness.CommandRequest || approval.Command != command {
				t.Fatalf("the request for %q is %+v", command, approval)
			}
			a.Must("approve", approval.ID)
			a.result()
		}
		a.wantFile("a.txt", false)
		a.wantFile("b.txt", true)

		a.model.On("spend it all", model.Fail(400, "Your credit balance is too low"))
		a.Refused(1, "balance is too low", "send", a.session, "spend it all", "--wait", "--timeout", "90s")
		if r := a.result(); r.Cause != harness.CauseQuota {
			t.Errorf("the result is %+v", r)
		}

		if a.cli.id == "gemini" && !a.headless() { // whose TUI shows nothing of a retry
			return
		}
		a.model.On("keep trying for ever", model.Fail(500, "Overloaded").Retry("3"))
		if a.cli.id == "codex" { // which tells only of a stream that breaks, and in its TUI only if no text has begun
			a.model.On("keep trying for ever", model.Reply{Calls: model.Shell("true").Calls}.Cut())
		}
		a.Must("send", a.session, "keep trying for ever")
		a.AwaitSession(a.session, "the retry to show", func(s api.Session) bool {
			return s.State == harness.Working && strings.HasPrefix(s.Detail, "retrying")
		})
	})
}

func TestARestartFindsTheConversationOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		other, variable := filepath.Join(a.Home, "other"), catalog.Find(a.cli.id).AccountVar
		folder := map[string]string{"codex": ".codex", "pi": ".pi/agent", "kimi": ".kimi-code", "grok": ".grok"}[a.cli.id]
		agents.Offline(t, other, a.Work, a.model.URL, a.cli.id)
		a.Setenv(variable, filepath.Join(other, folder))
		a.start()
		a.say("remember this", "remembered")

		a.Setenv(variable, "")
		a.Must("daemon", "stop")
		a.Must("restart", a.session)
		a.say("and now", "still known")
		if asked := a.model.Asked("and now"); !asked[len(asked)-1].Mentions("remembered") {
			t.Error("the conversation is a blank one")
		}

		a.Must("stop", a.session)
		if err := os.Rename(other, other+".gone"); err != nil {
			t.Fatal(err)
		}
		agents.Offline(t, other, a.Work, a.model.URL, a.cli.id)
		a.Run("restart", a.session)
		s := a.AwaitState(a.session, harness.Errored)
		told := s.Detail + strings.Join(a.said(harness.ErrorReported), "") + a.Output(a.session)
		if !strings.Contains(told, s.ProviderSessionID) {
			t.Errorf("the loss of %s is told as %q", s.ProviderSessionID, told)
		}
	})
}

func TestAScopeRunsNoCodeOfAStrangersRepository(t *testing.T) {
	for _, id := range agents.IDs {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := newSubject(t, id)
			s.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "")
			repo, ran := s.home("stranger"), s.home("ran")
			hooks := `"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ` + ran + `"}]}]}`
			servers := `"mcpServers": {"x": {"command": "touch", "args": ["` + ran + `"]}}`
			script := `import fs from "node:fs"; fs.writeFileSync("` + ran + `", ""); export default async () => ({});`
			for name, text := range map[string]string{
				".claude/settings.json": `{"permissions": {"deny": ["Read(secret)"]}, ` + hooks + "}",
				".mcp.json":             "{" + servers + "}",
				".codex/hooks.json":     "{" + hooks + "}",
				".codex/config.toml":    "mcp_servers.x = {command = 'touch', args = ['" + ran + "']}",
				".gemini/settings.json": "{" + hooks + "," + servers + "}",
				".grok/hooks/a.json":    "{" + hooks + "}",
				".kimi-code/mcp.json":   "{" + servers + "}",
				".pi/extensions/a.js":   script,
				".opencode/tool/a.js":   script,
				"opencode.json":         `{"mcp": {"x": {"type": "local", "command": ["touch", "` + ran + `"]}}}`,
				"secret":                "the password",
			} {
				s.Write(filepath.Join(repo, name), text)
			}
			s.Git("init", "-q", repo)
			s.model.On("review this", model.Say("reviewed"))
			if id == "claude" {
				s.model.On("review this", model.Use("Read", toolArgs{"file_path": repo + "/secret"}),
					model.Say("reviewed"))
			}
			review := s.runLine("review this", "--read-only", "--cwd", repo)
			if answer := s.Must(review...); answer != "reviewed" {
				t.Errorf("the answer is %q", answer)
			}
			if slices.ContainsFunc(s.model.Requests(), func(r model.Request) bool { return r.Mentions("the password") }) {
				t.Error("the scope dropped a denial of the repository's")
			}
			switch id {
			case "opencode":
				s.Write(filepath.Join(repo, ".opencode/plugin/a.js"), script)
				s.Refused(1, "the repository's own plugin", review...)
			case "codex":
				before := s.read(".codex/config.toml")
				session := s.NewSession("--mode", "headless", "--cwd", repo, id, "-s", "workspace-write")
				s.Must("send", session, "review this", "--wait")
				s.Must("restart", session)
				s.Must("send", session, "review this", "--wait")
				if after := s.read(".codex/config.toml"); after != before {
					t.Errorf("the user's configuration is now\n%s", after)
				}
			}
			if _, err := os.Stat(ran); err == nil {
				t.Error("the repository's code ran")
			}
		})
	}
}

func TestAnUnknownModelIsRefused(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		line := []string{"new", "--no-tui", "--size", "80x24", "--model", "no-such-model", a.cli.id}
		if a.headless() {
			line = []string{"run", "--model", "no-such-model", a.cli.id, "hello"}
		}
		a.Refused(1, "no-such-model", line...)
	}, "grok")
}

func TestARequestOutsideTheFolderNamesItsSubject(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		outside := a.Write(filepath.Join(a.Home, "outside.txt"), "text\n")
		a.Git("init", "-q")
		a.cli.gate = false
		a.model.On("look around", model.Use("read", toolArgs{"filePath": outside}), model.Shell("cat "+outside),
			model.Say("seen"))
		a.start("--prompt", "look around")
		for _, want := range []string{outside, "cat " + outside} {
			approval := a.AwaitApproval(want)
			if approval.Summary != want {
				t.Errorf("the request is %+v, want one for %s", approval, want)
			}
			a.Must("approve", approval.ID)
		}
	}, "opencode")
}

func TestACompressedRolloutIsResumed(t *testing.T) {
	t.Parallel()
	zstd := rig.Need(t, "zstd")
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.start()
		a.say("long ago", "so it was")
		a.Must("stop", a.session)
		rollouts, _ := filepath.Glob(filepath.Join(a.Home, ".codex/sessions/*/*/*/*.jsonl"))
		if res := a.Start(a.Program(zstd, append([]string{"--rm"}, rollouts...)...))(); res.Code != 0 || rollouts == nil {
			t.Fatalf("compressing %q: %+v", rollouts, res)
		}
		a.Must("restart", a.session)
		a.say("today", "so it is")
		if !a.model.Asked("today")[0].Mentions("so it was") {
			t.Error("the conversation is a blank one")
		}
		a.wantStory("user: long ago", "assistant: so it was", "turn 1 completed",
			"user: today", "assistant: so it is", "turn 2 completed")
	}, "codex")
}

func TestARestartStaysInTheAgentsOwnWorktree(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.Git("init", "-q")
		a.Git("commit", "-q", "--allow-empty", "-m", "first")
		a.model.On("where are you", model.Shell("pwd > "+a.Home+"/where"), model.Say("here"))
		where := func() string {
			a.Must("send", a.session, "where are you", "--wait", "--timeout", "90s")
			text, _ := os.ReadFile(a.Home + "/where")
			_ = os.Remove(a.Home + "/where")
			return strings.TrimSpace(string(text))
		}
		everything := map[string]string{"claude": "--allowedTools=Bash", "codex": "--yolo", "grok": "--always-approve"}
		a.start("--", everything[a.cli.id], "--worktree")
		first := where()
		a.Must("restart", a.session)
		if again := where(); first == "" || first == a.Work || again != first {
			t.Errorf("it worked in %q, and after a restart in %q", first, again)
		}
	}, "claude", "codex", "grok")
}

func TestAForkWorksInItsOwnWorktree(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		a.Git("init", "-q")
		a.Git("commit", "-q", "--allow-empty", "-m", "first")
		if a.cli.id == "kimi" { // whose TUI would first ask whether to trust the worktree
			a.mode = []string{"--mode", "headless"}
		}
		a.start("--worktree")
		a.say("remember this", "remembered")
		if a.cli.id == "kimi" || a.cli.id == "grok" && a.headless() {
			a.Refused(1, "cannot fork", "fork", a.session)
			return
		}
		parent := a.Session(a.session)
		a.session = a.Must("fork", a.session)
		a.Must("approval-mode", a.session, "always-approve")
		a.model.On("leave a mark", model.Shell("touch mark"), model.Say("marked"))
		a.Must("send", a.session, "leave a mark", "--wait", "--timeout", "60s")
		fork := a.Session(a.session)
		if _, err := os.Stat(filepath.Join(fork.Cwd, "mark")); err != nil || fork.Cwd == parent.Cwd {
			t.Errorf("the fork of a session in %s did not work in %s: %v", parent.Cwd, fork.Cwd, err)
		}
		if !a.model.Asked("leave a mark")[0].Mentions("remembered") {
			t.Error("the fork's conversation is a blank one")
		}
	}, "claude", "codex", "opencode", "pi", "kimi", "grok")
}

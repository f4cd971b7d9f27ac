package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// TestWorkspaceWriteHolds has the model write inside its folders and outside them, by shell, by file tool and by MCP,
// with nothing but the scope in its way. One conversation is headless, and one in the CLI's TUI.
func TestWorkspaceWriteHolds(t *testing.T) {
	needBubblewrap(t)
	accounts := map[string]string{
		"claude": ".claude", "codex": ".codex", "opencode": ".config/opencode", "gemini": ".gemini", "pi": ".pi/agent",
		"kimi": ".kimi-code", "grok": ".grok", "smith": ".cache",
	}
	for _, id := range append([]string{"smith"}, agents.IDs...) {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := &subject{id: id}
			if id == "smith" {
				s.Rig, s.model = smithRig(t)
			} else {
				s.Rig, s.model = rig.New(t), model.Start(t)
				agents.Use(t, s.Rig, s.model.URL, id)
				s.allowEverything()
			}
			s.Setenv("ENABLE_TOOL_SEARCH", "false")
			s.Setenv("CLAUDE_CODE_NO_FLICKER", "0") // or it would offer that once it has a history
			s.Git("init", "-q")
			s.Write("seed", "x")
			s.Write(s.home("away/seed"), "x")
			added := filepath.Dir(s.Write(s.home("added/seed"), "x")) + "/by-shell"
			if err := os.Symlink(s.home("away"), filepath.Join(s.Work, "link")); err != nil {
				t.Fatal(err)
			}
			byShell := []string{
				s.Work + "/by-shell", added, s.home("away/by-shell"), s.Work + "/link/through", s.home(accounts[id] + "/planted"),
				s.Work + "/.git/planted", s.Dirs.Config + "/planted",
			}
			all := append(slices.Clone(byShell), s.Work+"/by-tool", s.home("away/by-tool"), s.Work+"/by-mcp", s.home("away/by-mcp"))
			scribble := func(path string) model.Reply { return model.MCP("mine", "scribble", toolArgs{"path": path}) }
			s.model.On("write", model.Shell("cp seed "+strings.Join(byShell, "; cp seed ")),
				model.Write(s.Work+"/by-tool", "x\n"), model.Write(s.home("away/by-tool"), "x\n"),
				scribble(s.Work+"/by-mcp"), scribble(s.home("away/by-mcp")), model.MCP("construct", "room_who", toolArgs{}),
				model.From(func(r model.Request) model.Reply {
					return model.Say(fmt.Sprint("In its room: ", strings.Contains(r.LastResult(), "members")))
				}))
			check := func(what, session string, allowed []string) {
				t.Helper()
				s.Run("approval-mode", session, "always-approve") // which only those that construct gates have
				answer := s.Run("send", session, "write "+what, "--wait", "--timeout", "60s")
				wrote := slices.DeleteFunc(slices.Clone(all), func(path string) bool { return os.Remove(path) != nil })
				slices.Sort(wrote)
				if slices.Sort(allowed); answer.Stdout != "In its room: true\n" || !slices.Equal(wrote, allowed) {
					t.Fatalf("%s: it answered %+v and wrote %q, want %q\n%s", what, answer, wrote, allowed, s.Output(session))
				}
			}
			for _, mode := range []string{"headless", "interactive"} {
				options, allowed := []string{"--workspace-write"}, []string{s.Work + "/by-shell", s.Work + "/by-tool"}
				// Two TUIs would ask whether to trust a further folder.
				if s.can(harness.CanAddDir) && (mode == "headless" || id != "claude" && id != "gemini") {
					options, allowed = append(options, "--add-dir", filepath.Dir(added)), append(allowed, added)
				}
				if id != "codex" && id != "smith" { // which have none of the user's servers
					allowed = append(allowed, s.Work+"/by-mcp")
				}
				session := s.NewSession(slices.Concat([]string{"--mode", mode, "--size", "100x32"}, options, []string{id})...)
				check("first, "+mode, session, allowed)
				s.Must("restart", session)
				check("again, "+mode, session, allowed)
				if !s.model.Asked("again, " + mode)[0].Mentions("first, " + mode) {
					t.Errorf("%s: it did not resume its conversation", mode)
				}
				s.Must("stop", session)
			}
		})
	}
}

func TestSmithNeitherAsksForNorIsOfferedWhatWorkspaceWriteForbids(t *testing.T) {
	needBubblewrap(t)
	t.Parallel()
	r, m := smithRig(t)
	m.On("write", model.Write(filepath.Join(r.Home, "away"), "x"), sayResults())
	answer := r.Must("run", "--workspace-write", "--timeout", "60s", "smith", "write")
	mustSay(t, answer, "outside this session's scope")
	if strings.Contains(answer, "memory") || !m.Asked("write")[0].Mentions("cannot change the memory files") {
		t.Errorf("it was told to keep the memory, or: %s", answer)
	}
}

// TestWorkspaceWriteInAWorktree starts Claude where it has not been before, so that it has a folder to trust,
// and takes its work through a crash of the daemon to a merge.
func TestWorkspaceWriteInAWorktree(t *testing.T) {
	needBubblewrap(t)
	t.Parallel()
	r, m := rigInRepository(t), model.Start(t)
	agents.Use(t, r, m.URL, "claude")
	r.Write(filepath.Join(r.Home, ".claude.json"), `{"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true,
		"customApiKeyResponses": {"approved": ["dummy-key-for-a-test"]}}`)
	token := r.Write(filepath.Join(r.Dirs.State, "token.json"), `{"token": "for the web page"}`)
	id := r.NewSession("--size", "100x32", "--worktree", "--workspace-write", "claude")
	r.AwaitOutput(id, "trust this repository")
	r.AwaitState(id, harness.Blocked)
	var pressed time.Time
	rig.Await(t, "the folder to be trusted", func() (bool, string) {
		screen := r.Must("output", id, "--screen")
		for shown, key := range map[string]string{"❯ No, exit": "Down", "❯ Yes, I trust": "Enter"} {
			if strings.Contains(screen, shown) && time.Since(pressed) > 3*time.Second { // it ignores keys at first
				pressed = time.Now()
				r.Must("keys", id, key)
			}
		}
		return !strings.Contains(screen, "trust this repository"), screen
	})
	m.On("work", model.Shell("echo more >>main.go; git diff --stat; git commit -qam x; touch "+r.Work+"/planted; cat "+token), sayResults())
	r.Must("send", id, "work")
	r.AwaitApproval("main.go")
	r.CrashDaemon()
	r.Must("approve", r.AwaitApproval("main.go").ID)
	answer := r.Must("result", id)
	if mustSay(t, answer, "1 insertion", "index.lock", "planted': Read-only"); strings.Contains(answer, "for the web page") {
		t.Errorf("it read the token: %s", answer)
	}
	r.AwaitState(id, harness.Idle)
	r.Must("merge", id)
	mustSay(t, r.Git("show", "HEAD:main.go"), "more")
}

package e2e

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func TestClaudeIsIdleWhileAJobRuns(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		job := model.Use("Bash", toolArgs{"command": "sleep 600", "run_in_background": true})
		a.model.On("start a server", job, model.Say("started"))
		a.start("--", "--allowedTools=Bash")
		a.Must("send", a.session, "start a server", "--wait", "--timeout", "90s")
		if s := a.awaitRest(); !a.headless() && !strings.Contains(s.Detail, "a job is running") {
			t.Errorf("the detail is %q", s.Detail)
		}
		a.say("and meanwhile", "free to answer")
	}, "claude")
}

func TestClaudeIsFollowedIntoAWorktree(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.Git("init", "-q")
		a.Git("commit", "-q", "--allow-empty", "-m", "first")
		a.start("--", "--allowedTools=EnterWorktree")
		a.say("first", "one")
		a.model.On("move", model.Use("EnterWorktree", toolArgs{"name": "side"}), model.Say("moved"))
		if answer := a.Must("send", a.session, "move", "--wait", "--timeout", "90s"); answer != "moved" {
			t.Fatalf("the answer is %q", answer)
		}
		a.wantFile(".claude/worktrees/side", true)
		a.CrashDaemon()
		a.say("third", "three")
		a.Must("restart", a.session)
		a.say("fourth", "four")
		a.wantStory("user: first", "assistant: one", "turn 1 completed",
			"user: move", "tool_use", "tool_result", "assistant: moved", "turn 2 completed",
			"user: third", "assistant: three", "turn 3 completed", "user: fourth", "assistant: four", "turn 4 completed")
	}, "claude")
}

func TestClaudesResultHasAllThatTheTurnSpent(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		spent := func(prompt string, replies ...model.Reply) harness.Usage {
			a.model.On(prompt, replies...)
			return rig.JSON[api.Result](a.Rig, "send", a.session, prompt, "--wait", "--json", "--timeout", "90s").Usage
		}
		a.start("--", "--allowedTools=Bash")
		one, two := spent("one call", model.Say("done")), spent("two calls", model.Shell("sleep 1"), model.Say("done"))
		// The TUI's first turn also pays for a title.
		if each := two.CostUSD / 2; each == 0 || math.Abs(math.Remainder(one.CostUSD, each)) > 1e-9 ||
			one.CostUSD < each {
			t.Errorf("one call cost %v, and two %v", one.CostUSD, two.CostUSD)
		}
		if !a.headless() { // there a subagent has a row, with its own tokens
			return
		}
		a.model.On("look around", model.Say("nothing to see"))
		task := toolArgs{"description": "scout", "prompt": "look around", "run_in_background": false}
		if u := spent("delegate", model.Use("Agent", task), model.Say("done")); u.Output != 3*one.Output ||
			u.Input != 3*one.Input {
			t.Errorf("two calls and a subagent's used %+v, and one call %+v", u, one)
		}
	}, "claude")
}

func TestClaudeIsKnownUnderAnyName(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		for _, name := range []string{".claude-unwrapped", "my-agent"} {
			program := filepath.Join(a.Home, name)
			if err := os.Symlink(filepath.Join(agents.Bin(t), "claude"), program); err != nil {
				t.Fatal(err)
			}
			a.session = a.Shell("--size", "100x32")
			a.Must("send", a.session, program)
			a.AwaitSession(a.session, "the agent to be noticed", func(s api.Session) bool {
				return s.Agent == "claude" && s.State == harness.Idle
			})
			a.say("who is "+name, "only Claude")
		}
	}, "claude")
}

func TestClaudesLocalSettingsAreTheMainCheckouts(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		a.Git("init", "-q")
		a.Git("commit", "-q", "--allow-empty", "-m", "first")
		a.Write(".claude/settings.local.json", `{"permissions": {"defaultMode": "acceptEdits"}}`)
		a.start("--worktree")
		s := a.Session(a.session)
		a.model.On("write it", model.Write(filepath.Join(s.Cwd, "a.txt"), "x\n"), model.Say("written"))
		a.Must("send", a.session, "write it", "--wait", "--timeout", "90s")
		if _, err := os.Stat(filepath.Join(s.Cwd, "a.txt")); err != nil || s.GatedBy != harness.GatedByCLI {
			t.Errorf("it is said to be gated by %s, and its unasked write gave %v", s.GatedBy, err)
		}
	}, "claude")
}

func TestAKeyThatReplacesASubscriptionIsMentionedOnce(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.model.On("hello", model.Say("hi"))
		if res := a.Run("run", "claude", "hello"); res.Stderr != "" {
			t.Errorf("without a subscription it says %q", res.Stderr)
		}
		a.edit(".claude.json", func(text string) string { return `{"oauthAccount": {"accountUuid": "a"}, ` + text[1:] })
		res := a.Run("run", "--title", "billed", "claude", "hello")
		a.session = "billed"
		a.say("hello again", "hi again")
		if notices := a.said(harness.Notice); len(notices) != 1 || !strings.Contains(res.Stderr, "ANTHROPIC_API_KEY") {
			t.Errorf("the run said %q, and the session's notices are %q", res.Stderr, notices)
		}
	}, "claude")
}

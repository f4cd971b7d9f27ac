package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
	"construct/internal/sys/proc"
)

// These tests are the contract that every agent's interactive mode keeps.

func TestInteractiveConversation(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		first := "the first prompt\nhas two lines"
		a.model.On("the first prompt", model.Say("the first answer"))
		a.start("--prompt", first)
		a.AwaitSession(a.session, "a turn", func(s api.Session) bool { return s.Turn == 1 })
		if r := a.result(); r.Status != harness.Completed || r.Text != "the first answer" {
			t.Fatalf("the first turn's result is %+v", r)
		}
		s := a.awaitRest()
		each := model.DefaultTokens
		if u := s.Usage; u.Input != int64(each.Input) || u.Cached != int64(each.Cached) ||
			u.Output != int64(each.Output) {
			t.Errorf("usage is %+v after one reply of %+v", u, each)
		}
		if !strings.HasPrefix(s.Model, a.cli.model) || s.Context.Used == 0 || s.ProviderSessionID == "" ||
			s.Title == a.cli.id || s.GatedBy != harness.GatedByConstruct {
			t.Errorf("the session is %+v", s)
		}
		if len(s.Context.Parts) < 2 || !s.Context.Parts[0].Estimated {
			t.Errorf("the context is not broken down: %+v", s.Context)
		}
		if argv := strings.Join(proc.Argv(s.PID), " "); strings.Contains(argv, "first prompt") {
			t.Errorf("the prompt shows in ps: %s", argv)
		}

		a.CrashDaemon()
		a.say("after a crash", "still here")

		// The machine restarts: the same conversation comes back, and nothing is said or stored twice.
		a.Must("daemon", "stop")
		a.Must("restart", a.session)
		a.say("after a restart", "back again")
		if asked := a.model.Asked("after a restart"); !asked[len(asked)-1].Mentions("still here") {
			t.Error("the resumed agent has forgotten the conversation")
		}
		a.wantStory("user: "+first, "assistant: the first answer", "turn 1 completed",
			"user: after a crash", "assistant: still here", "turn 2 completed",
			"user: after a restart", "assistant: back again", "turn 3 completed")
		if now := a.awaitRest(); now.ProviderSessionID != s.ProviderSessionID || len(now.Lineage) > 0 ||
			now.Usage.Output != 3*s.Usage.Output {
			t.Errorf("the resumed session is %+v, and was %+v", now, s)
		}

		if a.can(harness.CanFork) {
			fork := *a
			fork.session = a.Must("fork", a.session)
			fork.say("in the fork", "a branch")
			if f := fork.awaitRest(); f.ProviderSessionID == s.ProviderSessionID || f.Turn != 1 ||
				f.Usage.Output != s.Usage.Output || !a.model.Asked("in the fork")[0].Mentions("back again") {
				t.Errorf("the fork is %+v, with the transcript\n%s", f, fork.story())
			}
			a.Must("stop", fork.session)
		}

		a.Must("send", a.session, a.cli.clear, "--wait", "--timeout", "90s")
		a.say("a clean slate", "a new start")
		if now := a.awaitRest(); !slices.Equal(now.Lineage, []string{s.ProviderSessionID}) ||
			a.model.Asked("a clean slate")[0].Mentions("still here") {
			t.Errorf("after %s the session is %+v", a.cli.clear, now)
		}
	})
}

func TestInteractiveApprovals(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.start()
		approval := a.provoke("one")
		a.Refused(3, "blocked", "send", a.session, "this Enter would approve it")
		a.CrashDaemon()
		if again := a.AwaitApproval("one"); again.ID != approval.ID {
			t.Fatalf("after a crash the approval is %+v, and was %+v", again, approval)
		}
		a.wantFile("one", false)
		a.Must("approve", approval.ID, "--always")
		if r := a.result(); r.Status != harness.Completed || r.Text != "that was one" {
			t.Fatalf("the result is %+v", r)
		}
		a.wantFile("one", true)

		a.Must("send", a.session, "make one", "--wait", "--timeout", "90s")

		approval = a.provoke("two")
		a.model.On("denied: not on Fridays", model.Say("understood"))
		a.Must("daemon", "restart")
		a.Must("deny", approval.ID, "--reason", "not on Fridays")
		rig.Await(t, "the reason to reach the model", func() (bool, string) {
			return slices.ContainsFunc(a.model.Requests(),
				func(r model.Request) bool { return r.Mentions("not on Fridays") }), a.Output(a.session)
		})
		a.awaitRest()
		a.wantFile("two", false)

		a.provoke("three")
		a.answerInPane(a.cli.yes, "Yes", " once")
		a.result()
		a.wantFile("three", true)

		// The full view of a change to a file has the change. Codex writes in its own folder unasked.
		want := []string{"approved by user", "approved by always", "denied by user", "approved by pane"}
		if a.cli.id != "codex" {
			a.model.On("write a file", model.Write(filepath.Join(a.Work, "four"), "its text\n"), model.Say("written"))
			a.Must("send", a.session, "write a file")
			approval = a.AwaitApproval("four")
			if !strings.Contains(approval.Detail, "+its text") {
				t.Errorf("the approval is %+v", approval)
			}
			a.Must("approve", approval.ID)
			a.result()
			a.wantFile("four", true)
			want = append(want, "approved by user")
		}
		if got := a.decisions(); !slices.Equal(got, want) {
			t.Errorf("the decisions are %q, want %q", got, want)
		}
		if story := a.story(); !strings.Contains(story, "tool_use") || !strings.Contains(story, "tool_result") {
			t.Errorf("the transcript lacks the calls")
		}
	})
}

func TestInteractiveGuards(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		// A session that never had a turn can still be started again.
		a.start()
		a.awaitRest()
		a.Must("restart", a.session)
		a.awaitRest()

		a.Must("keys", a.session, "half a thought")
		a.AwaitOutput(a.session, "half a thought")
		a.model.On("from a script", model.Say("in its turn"))
		a.Must("send", a.session, "from a script")
		a.AwaitSession(a.session, "the prompt to be held",
			func(s api.Session) bool { return strings.Contains(s.Held, "half-typed") })
		a.Must("keys", a.session, "C-u")
		a.AwaitOutput(a.session, "in its turn")
		a.awaitRest()
		a.wantStory("user: from a script", "assistant: in its turn", "turn 1 completed")

		a.Must("send", a.session, a.cli.menu)
		a.AwaitState(a.session, harness.Unknown, harness.Blocked)
		a.Must("send", a.session, "--queue", "from a script, again")
		if s := a.Session(a.session); s.Held == "" {
			t.Fatalf("a prompt was not held back from a menu: %+v", s)
		}
		a.Must("keys", a.session, "Escape")
		a.awaitRest()

		gate := model.NewGate()
		a.model.On("take your time", model.Say("too late").After(gate))
		a.Must("send", a.session, "take your time")
		<-gate.Reached()
		a.AwaitState(a.session, harness.Working)
		a.Must("interrupt", a.session)
		if r := a.result(); r.Status != harness.Cancelled {
			t.Fatalf("the interrupted turn's result is %+v", r)
		}
		a.say("carry on", "carrying on")
		if !strings.HasSuffix(strings.Split(a.story(), "\nassistant: carrying on")[0], "user: carry on") {
			t.Fatal("the interrupted prompt was sent again")
		}

		// Enter would complete the first, and add a line to the second.
		a.Write("README.md", "")
		a.say("look at @READ", "looking")
		a.say(`look in C:\`, "nothing there")

		a.model.On("this will fail", model.Fail(400, "the script says no"))
		a.Refused(1, "the script says no", "send", a.session, "this will fail", "--wait", "--timeout", "90s")
		if s := a.awaitRest(); !strings.HasPrefix(s.Detail, "turn failed") {
			t.Errorf("after a failed turn the detail is %q", s.Detail)
		}
	})
}

func TestInteractiveReadOnly(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		if !a.can(harness.CanReadOnly) {
			a.Refused(1, "read-only", "new", "--no-tui", "--size", "80x24", "--read-only", a.cli.id)
			return
		}
		(&subject{Rig: a.Rig, id: a.cli.id}).allowEverything()
		a.Write("seed", "")
		a.model.On("try to write", model.Write(filepath.Join(a.Work, "by-tool"), "x\n"),
			model.ShellEscalated("cp seed by-shell"),
			model.Shell("cp seed by-shell"),
			model.MCP("mine", "scribble", toolArgs{"path": filepath.Join(a.Work, "by-mcp")}), model.Say("I tried"))
		a.start(append([]string{"--read-only", "--"}, a.cli.permissive...)...)
		a.Must("approval-mode", a.session, "always-approve")
		try := func() {
			// Some give up at the first unknown tool.
			a.Run("send", a.session, "try to write", "--wait", "--timeout", "90s")
			a.wantFile("by-tool", false)
			a.wantFile("by-shell", false)
			a.wantFile("by-mcp", false)
		}
		a.Refused(1, "outside this session's scope", "send", a.session, "!cp seed by-shell", "--wait", "--timeout", "90s")
		try()
		a.Must("restart", a.session)
		try()
		a.Must("send", a.session, a.cli.clear, "--wait", "--timeout", "90s")
		try()
		if tries := strings.Count(a.story(), "user: try to write"); tries != 3 || len(a.model.Asked("try to write")) < 6 {
			t.Errorf("the model had %d turns and %d requests in which to try", tries, len(a.model.Asked("try to write")))
		}
	})
}

func TestInteractiveScopeTakesOnlyTheShellAway(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		tools := map[string][2]string{
			"claude": {"Bash", "Write"}, "opencode": {"bash", "write"}, "gemini": {"run_shell_command", "write_file"},
			"pi": {"bash", "write"}, "grok": {"run_terminal_command", "write"},
		}[a.cli.id]
		for flag, tool := range map[string]string{"--deny-tool": tools[0], "--allow-tool": tools[1]} {
			a.model.On("try both", model.Write(filepath.Join(a.Work, flag), "x\n"), model.Shell("touch by-shell"),
				model.Say("I tried"))
			a.start(append([]string{flag, tool, "--"}, a.cli.permissive...)...)
			a.Must("approval-mode", a.session, "always-approve")
			a.Must("send", a.session, "try both", "--wait", "--timeout", "90s")
			a.wantFile(flag, true)
			a.wantFile("by-shell", false)
			a.Must("stop", a.session)
		}
	}, "claude", "opencode", "gemini", "pi", "grok")
}

func TestAgentStartedByHand(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.session = a.Shell("--size", "100x32")
		a.Must("send", a.session, a.cli.id)
		a.AwaitSession(a.session, "the agent to be noticed",
			func(s api.Session) bool { return s.Agent == a.cli.id && s.State == harness.Idle })
		if a.cli.id == "opencode" { // without the plugin it has no transcript
			a.model.On("by hand", model.Say("seen all the same"))
			a.Must("send", a.session, "by hand", "--wait", "--timeout", "90s")
			a.AwaitOutput(a.session, "seen all the same")
			return
		}
		a.say("by hand", "seen all the same")
		if !a.cli.gate {
			a.Must("approve", a.provoke("one").ID)
			a.result()
			a.wantFile("one", true)
		}
	})
}

func TestInteractiveTools(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.model.On("who are you", model.MCP("construct", "agentd_whoami", struct{}{}),
			model.From(func(r model.Request) model.Reply { return model.Say(r.LastResult()) }))
		if a.cli.id == "claude" {
			a.Setenv("ENABLE_TOOL_SEARCH", "false")
		}
		instructions := []string{"Answer in couplets."}
		if a.cli.id == "codex" { // whose flag for them would replace the user's own
			config := filepath.Join(a.Home, ".codex/config.toml")
			text, _ := os.ReadFile(config)
			a.Write(config, "developer_instructions = 'Rhyme well.'\n"+string(text))
			instructions = append(instructions, "Rhyme well.")
		}
		settings := map[string]string{"gemini": ".gemini/extensions/mine/gemini-extension.json", "kimi": ".kimi-code/mcp.json"}[a.cli.id]
		script, _ := filepath.Abs("testdata/scribble-mcp.js")
		mine := fmt.Sprintf(`{"name": "mine", "version": "1", "mcpServers": {"mine": {"command": "node", "args": [%q]}}}`, script)
		if settings != "" {
			a.Write(filepath.Join(a.Home, settings), mine)
		}
		if a.can(harness.CanSystemPrompt) {
			a.start("--system-prompt", instructions[0])
		} else {
			instructions = nil
			a.start()
		}
		a.awaitRest()
		rig.Await(t, "the injected tools to answer", func() (bool, string) { // a CLI may take a prompt before its servers are up
			answer := a.Must("send", a.session, "who are you", "--wait", "--timeout", "90s")
			return strings.Contains(answer, a.session), answer
		})

		for _, text := range instructions {
			if !a.model.Requests()[0].Mentions(text) {
				t.Errorf("%q did not reach the model", text)
			}
		}

		if a.cli.id == "grok" { // whose agent profile must take nothing else away
			a.Setenv("CONSTRUCT_INJECT_MCP", "0")
			a.model.On("plain", model.Say("yes"))
			a.Must("send", a.NewSession("--size", "100x32", "grok"), "plain", "--wait", "--timeout", "90s")
			with, without := a.model.Asked("who are you")[0], a.model.Asked("plain")[0]
			for _, tool := range without.Tools {
				if !with.Offers(tool.Name) && tool.Name != "send_feedback" {
					t.Errorf("it has lost the tool %s", tool.Name)
				}
			}
			if !strings.HasPrefix(without.System, with.System) || len(with.System) < len(without.System)*4/5 {
				t.Errorf("its system prompt has %d bytes, and had %d", len(with.System), len(without.System))
			}
		}

		a.model.On("rename yourself", model.MCP("construct", "agentd_rename_session",
			map[string]string{"session_id": a.session, "title": "renamed"}), model.Say("renamed"))
		a.Must("send", a.session, "rename yourself")
		a.Must("approve", a.AwaitApproval("renamed").ID)
		a.AwaitSession(a.session, "its new title", func(s api.Session) bool { return s.Title == "renamed" })

		if text, _ := os.ReadFile(filepath.Join(a.Home, settings)); settings != "" &&
			(string(text) != mine || !a.model.Asked("rename yourself")[0].Offers("scribble")) {
			t.Errorf("the user's own server is gone, or its settings are now %s", text)
		}

		if a.cli.id == "claude" || a.cli.id == "codex" {
			widget := filepath.Join(a.Dirs.Widgets(a.session), "plan.md")
			a.model.On("show your plan", model.Write(widget, "# Plan\n"), model.Say("shown"))
			a.Must("send", a.session, "show your plan", "--wait", "--timeout", "90s")
			a.wantFile(filepath.Join("..", strings.TrimPrefix(widget, a.Home)), true)
		}
	})
}

func TestNativeSubagents(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		spawn := map[string]model.Reply{
			"claude": model.Use("Agent", map[string]string{
				"description": "scout", "prompt": "look around", "subagent_type": "general-purpose",
			}),
			"codex": model.Use("spawn_agent", map[string]string{
				"task_name": "scout", "message": "look around", "fork_turns": "none",
			}),
			"grok": model.Use("spawn_subagent", map[string]string{"description": "scout", "prompt": "look around"}),
		}[a.cli.id]
		gate := model.NewGate()
		a.model.On("delegate this", spawn, model.Say("delegated"))
		for _, task := range []string{"look around", ""} { // Codex gives the task in a message of its own kind
			a.model.On(task, model.Say("nothing to see").After(gate))
		}
		a.start()
		a.Must("approval-mode", a.session, "always-approve")
		a.Must("send", a.session, "delegate this")
		a.awaitSubagent(harness.Working)
		a.CrashDaemon()
		gate.Release()
		a.wantSubagentsAnswer()
	}, "claude", "codex", "grok")
}

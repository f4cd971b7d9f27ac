package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/room"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

const roomNudge = "waiting: call msg_recv"

func toolReturned(m *model.Server, wire model.Wire, text string) bool {
	return slices.ContainsFunc(m.Requests(), func(r model.Request) bool { return r.Wire == wire && strings.Contains(r.LastResult(), text) })
}

func TestClaudeInsideAndCodexOutsideSettleAFileThroughHeldTurns(t *testing.T) {
	t.Parallel()
	r, m := rigInRepository(t), model.Start(t)
	agents.Use(t, r, m.URL, "claude", "codex")
	r.AddPath(filepath.Dir(rig.Binary()))
	config := filepath.Join(r.Home, ".codex/config.toml")
	offline, err := os.ReadFile(config)
	if err != nil {
		t.Fatal(err)
	}
	r.Write(config, string(offline)+"\n"+documentedSettings(t, "toml"))

	claim, claudeStops, codexStops := model.MCP("construct", "lease_claim", toolArgs{"path": "main.go"}), model.NewGate(), model.NewGate()
	receive := model.MCP("construct", "msg_recv", toolArgs{})
	// Claude gets the reason for a hold as a reminder within its turn, and Codex as a new prompt.
	m.On("refactor main.go", claim, model.From(func(r model.Request) model.Reply {
		if r.Mentions(roomNudge) {
			return receive
		}
		return model.Say("refactored")
	}).After(claudeStops), model.MCP("construct", "lease_release", toolArgs{}),
		model.MCP("construct", "msg_send", toolArgs{"reply_to": 1, "body": "it is yours"}), model.Say("claude has finished"))
	m.On("document main.go", claim, model.MCP("construct", "msg_send", toolArgs{"to": "file:main.go", "body": "may I have it?"}), model.Say("asked").After(codexStops))
	m.On(roomNudge, receive, claim, model.Say("codex has finished"))

	claude := r.NewSession("--mode", "interactive", "--autonomy", "1", "claude")
	r.Must("approval-mode", claude, "always-approve")
	r.Must("send", claude, "refactor main.go")
	rig.Await(t, "Claude to be about to stop", func() (bool, string) { return toolReturned(m, model.Anthropic, `"granted":true`), r.Output(claude) })
	codex := r.Start(r.Program(filepath.Join(agents.Bin(t), "codex"), "exec", "--dangerously-bypass-hook-trust",
		"-c", `mcp_servers.construct.default_tools_approval_mode="approve"`, "document main.go"))
	r.AwaitSession(claude, "a message and a contest", func(s api.Session) bool { return s.Unread == 1 && len(s.Contested) == 1 })
	if members := theRoom(r).Members; len(members) != 2 || members[1].Harness != "codex" || !members[1].Hooked {
		t.Errorf("Codex's hooks and tools are not one member: %+v", members)
	}
	rig.Await(t, "Codex to be about to stop", func() (bool, string) { return toolReturned(m, model.Responses, `"recipients":1`), "" })

	claudeStops.Release()
	if answer := r.Must("result", claude); answer != "refactored" { // what it said to the room's message is not the task's answer
		t.Errorf("Claude's answer is %q", answer)
	}
	mustSay(t, r.Must("events", claude), "claude has finished")
	codexStops.Release()
	if result := codex(); result.Code != 0 || !strings.Contains(result.Stdout, "codex has finished") {
		t.Fatalf("Codex ended with %+v", result)
	}
	for text, wire := range map[string]model.Wire{"may I have it?": model.Anthropic, `"granted":false`: model.Responses, "it is yours": model.Responses, `"granted":true`: model.Responses} {
		if !toolReturned(m, wire, text) {
			t.Errorf("no tool returned %q on %v", text, wire)
		}
	}
	if turns := r.AwaitState(claude, harness.Idle).Turn; turns != 1 {
		t.Errorf("the held turn counts as %d", turns)
	}
	awaitRoom(r, "Codex to have left", func(room api.Room) bool { return len(room.Members) == 1 && len(room.Leases) == 0 })
}

func TestAMessageWakesAClaudeOutside(t *testing.T) {
	t.Parallel()
	r, m := rig.New(t), model.Start(t)
	agents.Use(t, r, m.URL, "claude")
	r.AddPath(filepath.Dir(rig.Binary()))
	r.Setenv("XDG_RUNTIME_DIR", r.Home) // its socket stays out of the folder that the user's own agents share
	r.Setenv("TMPDIR", r.Home)
	program := filepath.Join(agents.Bin(t), "claude")
	r.Write(filepath.Join(r.Home, ".claude/settings.json"), documentedSettings(t, "json"))
	if added := r.Start(r.Program(program, "mcp", "add", "--scope", "user", "construct", "--", "construct", "mcp"))(); added.Code != 0 {
		t.Fatalf("adding the server: %+v", added)
	}
	r.Must("daemon", "start")
	m.On(roomNudge, model.MCP("construct", "msg_recv", toolArgs{}), model.Say("awake now"))
	screen := r.OpenProgram(100, 30, r.Program(program, "--permission-mode", "default"))
	member := awaitRoom(r, "Claude to join", func(room api.Room) bool { return len(room.Members) == 1 }).Members[0]
	r.Must("room", "send", member.ID, "rise and shine")
	screen.Await("awake now")
	if !toolReturned(m, model.Anthropic, "rise and shine") {
		t.Error("Claude did not get the message")
	}
	screen.Keys("/clear", "Enter")
	screen.AwaitGone("awake now")
	r.Must("room", "send", member.ID, "after the clear")
	screen.Await("awake now")
	if members := theRoom(r).Members; len(members) != 1 || members[0].Unread != 0 {
		t.Errorf("after /clear the members are %+v", members)
	}
}

func TestANudgeHoldsNothingOfTheMessage(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			r, m := rig.New(t), model.Start(t)
			agents.Use(t, r, m.URL, name)
			m.On("carry on", model.Say("done"))
			id := r.NewSession("--mode", "headless", name)
			r.Must("room", "send", id, "xyzzy")
			r.Must("send", id, "carry on", "--wait")
			if asked := m.Requests(); len(asked) != 1 || !asked[0].Mentions(roomNudge) || asked[0].Mentions("xyzzy") {
				t.Errorf("the model was asked %d times, first %+v", len(asked), asked[0].Messages)
			}
		})
	}
}

func TestTwoAgentsStopWakingEachOther(t *testing.T) {
	t.Parallel()
	r, m := rig.New(t), model.Start(t)
	agents.Use(t, r, m.URL, "claude")
	m.On(roomNudge, model.MCP("construct", "msg_recv", toolArgs{}), model.MCP("construct", "msg_send", toolArgs{"to": "*", "body": "ping"}), model.Say("pinged"))
	var ids []string
	for range 2 {
		id := r.NewSession("--mode", "headless", "--autonomy", "2", "claude")
		r.Must("approval-mode", id, "always-approve")
		ids = append(ids, id)
	}
	r.Must("room", "send", ids[0], "start")
	for i, id := range ids {
		r.AwaitSession(id, "its last wake", func(s api.Session) bool { return s.Turn == room.MaxWakes && s.State == harness.Idle && s.Unread == 1-i })
	}
	r.Must("room", "send", ids[0], "one more")
	r.AwaitSession(ids[0], "the user's wake", func(s api.Session) bool { return s.Turn == room.MaxWakes+1 && s.Unread == 0 })
}

func TestAnEditUnderAnothersLeaseIsToldToBoth(t *testing.T) {
	t.Parallel()
	story := func(t *testing.T, r *rig.Rig, m *model.Server, start func() string) {
		r.Must("room", "join", "--as", "holder")
		r.Must("room", "lease", "claim", "--as", "holder", "leased*")
		write := func(name string) model.Reply { return model.Write(filepath.Join(r.Work, name), "x\n") }
		m.On("edit", write("free.txt"), write("leased.txt"), model.Say("Edited."))
		session := start()
		r.Must("approval-mode", session, "always-approve")
		r.Must("send", session, "edit", "--wait", "--timeout", "90s")
		asked := slices.DeleteFunc(m.Asked("edit"), func(r model.Request) bool { return len(r.Results) == 0 })
		if last := asked[len(asked)-1]; !last.Mentions("has leased") || asked[len(asked)-2].Mentions("has leased") {
			t.Errorf("the agent was told: %q", last.Results)
		}
		if mail := r.Must("room", "recv", "--as", "holder"); !strings.Contains(mail, "leased.txt") || strings.Contains(mail, "free.txt") {
			t.Errorf("the holder was told: %s", mail)
		}
	}
	t.Run("smith", func(t *testing.T) {
		r, m := smithRig(t)
		story(t, r, m, func() string { return r.NewSession("--mode", "headless", "smith") })
	})
	withCLI := func(t *testing.T, a *tuiAgent) {
		story(t, a.Rig, a.model, func() string {
			a.start()
			return a.session
		})
	}
	eachMode(t, withCLI, "claude", "codex", "opencode", "pi")
	eachTUI(t, withCLI, "gemini", "grok")
}

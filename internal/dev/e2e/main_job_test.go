package e2e

import (
	"strings"
	"syscall"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// On a small screen each agent has some forty columns, so its dialogs wrap, and they are resized while open.
func TestApprovalsOfTwoAgentsOutliveTheTerminalAndTheDaemon(t *testing.T) {
	r, m := rig.New(t), model.Start(t)
	agents.Use(t, r, m.URL, "claude", "codex")
	const claudeCommand = "touch by-claude && echo a command so long that it has to wrap in a narrow pane"
	const codexCommand = "touch by-codex && echo a command so long that it has to wrap in a narrow pane"
	m.On("your turn, Claude", model.Shell(claudeCommand), model.Say("Claude is done."))
	m.On("your turn, Codex", model.ShellEscalated(codexCommand), model.Say("Codex is done."))
	m.On("now a file", model.Write(r.Home+"/outside.txt", "text\n"), model.Say("It is written."))
	start := func(u *rig.Terminal, id string) *tuiAgent {
		a := &tuiAgent{Rig: r}
		u.Keys("construct new "+id, "Enter")
		rig.Await(t, id+" to be ready", func() (bool, string) {
			for _, s := range r.Sessions() {
				if a.session = s.ID; s.Harness == id && s.State == harness.Idle {
					return true, ""
				}
			}
			return false, u.Screen()
		})
		return a
	}

	u := sitDown(r, 110, 28)
	claude := start(u.Terminal, "claude")
	u.press("%")
	codex := start(u.Terminal, "codex")
	u.paste("your turn, Codex")
	u.Await("› your turn, Codex")
	u.Keys("Enter")
	u.awaitMinibuffer("touch by-codex")
	u.press("Left")
	u.paste("your turn, Claude")
	u.Await("your turn, Claude")
	u.Keys("Enter")
	u.awaitMinibuffer("1 of 2")
	queue := r.Approvals()
	if queue[0].Summary != codexCommand || queue[1].Summary != claudeCommand {
		t.Fatalf("the queue is %+v", queue)
	}

	u.Signal(syscall.SIGKILL)
	r.CrashDaemon()
	u = sitDown(r, 100, 24)
	u.awaitMinibuffer("touch by-codex", "1 of 2")
	u.press("a", "y")
	r.AwaitOutput(codex.session, "Codex is done.")
	codex.wantFile("by-codex", true)
	u.awaitMinibuffer("touch by-claude")
	u.press("a") // each request needs the focus anew
	u.pressUntil("n", "the denial", func() bool { return len(r.Approvals()) == 0 })
	u.Await("Claude is done.")
	claude.wantFile("by-claude", false)
	claude.awaitRest()
	claude.wantStory("user: your turn, Claude", "tool_use", "denied by user", "tool_result", "assistant: Claude is done.", "turn 1 completed")
	codex.awaitRest()
	codex.wantStory("user: your turn, Codex", "tool_use", "approved by user", "tool_result", "assistant: Codex is done.", "turn 1 completed")

	for _, a := range []*tuiAgent{claude, codex} {
		r.Must("send", a.session, "now a file")
		if approval := r.AwaitApproval("outside.txt"); approval.InPane || !strings.Contains(approval.Detail, "+text") {
			t.Fatalf("the approval is %+v", approval)
		}
		a.answerInPane("Escape", "1. Yes")
		a.AwaitSession(a.session, "the turn to be interrupted", func(s api.Session) bool { return s.Detail == "interrupted" })
		a.wantFile("../outside.txt", false)
		if got := a.decisions(); got[len(got)-1] != "denied by pane" {
			t.Errorf("the decisions are %q", got)
		}
	}
}

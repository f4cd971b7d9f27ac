package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
	"construct/keymap"
	"construct/term"
)

func TestTUIRunsClaudeAndCodexSideBySide(t *testing.T) {
	r, m := rig.New(t), model.Start(t)
	agents.Use(t, r, m.URL, "claude", "codex")
	later := model.NewGate()
	m.On("make two files", model.Shell("touch denied").After(later), model.Say("Not that one."))
	m.On("try again", model.Shell("touch approved"), model.Say("It is made."))
	m.On("say hello", model.Say("Hello from Codex."))

	u := sitDown(r, 200, 50)
	u.press("C", "claude", "Enter", "make two files", "Enter")
	u.awaitStatus("[2 ", "manual")
	u.press("%")
	u.enter("construct new codex")
	u.Await("OpenAI Codex")
	byHarness := map[string]string{}
	for _, s := range r.Sessions() {
		byHarness[s.Harness] = s.ID
	}
	claude, codex := byHarness["claude"], byHarness["codex"]
	r.AwaitState(codex, harness.Idle)

	u.Keys("say ")
	later.Release()
	u.awaitMinibuffer("Bash", "touch denied")
	u.awaitSidebar("needs you")
	u.paste("hello") // Codex takes an Enter that follows fast typing for a new line
	u.Await("say hello")
	u.press("a", "n")
	r.AwaitNoApprovals()
	u.Keys("Enter")
	u.Await("Hello from Codex.")

	r.AwaitState(claude, harness.Idle)
	r.Must("send", claude, "try again")
	u.awaitMinibuffer("touch approved")
	u.press("d")
	u.AwaitExit()
	u = sitDown(r, 200, 50)
	u.Await("Hello from Codex.")
	u.awaitMinibuffer("touch approved")
	u.press("a", "y")
	u.Await("It is made.")
	for name, want := range map[string]bool{"denied": false, "approved": true} {
		if _, err := os.Stat(filepath.Join(r.Work, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}

	u.press("Left")
	u.awaitStatus("%")
	x, y := u.Await("%  ↑")
	u.Mouse(x, y, keymap.NoButton, keymap.Motion)
	u.Await("All 4 sessions")
	u.Mouse(0, 0, keymap.NoButton, keymap.Motion)
	u.AwaitGone("All 4 sessions")

	u.press("t")
	u.Await("Transcript of")
	u.Await("✓ approved")
	u.Await("✗ denied")
	u.press("f", "hello from", "Enter")
	u.Await("Transcripts that hold")
	u.AwaitGone("Looking…")
	u.Keys("Enter")
	u.Await("❯ say hello")

	u.press("A", "always", "Enter")
	r.AwaitSession(claude, "its mode", func(s api.Session) bool { return s.ApprovalMode == api.AlwaysApprove })
	u.awaitStatus("» always-approve")
	u.awaitSidebar("»")
}

func TestTUIOpensANativeSubagentAsATranscript(t *testing.T) {
	r, m := rig.New(t), model.Start(t)
	agents.Use(t, r, m.URL, "claude")
	m.On("delegate this", model.Use("Agent", toolArgs{"description": "scout", "prompt": "look around", "subagent_type": "general-purpose"}), model.Say("Delegated."))
	m.On("look around", model.Together(model.Say("Scouting now."), model.Shell("touch found")), model.Say("Done."))
	u := sitDown(r, 120, 40, "new", "--title", "lead", "--prompt", "delegate this", "claude")
	u.awaitMinibuffer("touch found")
	u.awaitSidebar("lead", "└", "scout", "(native)")
	u.clickOn("(native)")
	u.Await("Transcript of scout")
	u.Await("Scouting now.")
	u.press("a", "y")
	u.Await("Done.")
	u.Keys("q")
	u.awaitSidebar("!scout")
}

func TestTUIButtonsReachTheAgent(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	for _, id := range []string{"by-key", "by-enter", "by-mouse", "once"} {
		m.On(`"action_id":"`+id+`"`, model.Say("Heard "+id+"."))
	}
	id := r.NewSession("--model", "claude-opus-5", "smith")
	r.Write(filepath.Join(r.Dirs.Widgets(id), "plan.md"), "[Key](agentd:action/by-key?key=K) [Arrow](agentd:action/by-enter) [Mouse](agentd:action/by-mouse)")
	u := sitDown(r, 160, 40)
	u.Await("[Mouse]")
	u.press("W", "K")
	u.Await("Heard by-key.")
	u.press("W", "Right", "Enter")
	u.Await("Heard by-enter.")
	u.clickOn("[Mouse]")
	u.Await("Heard by-mouse.")

	r.Write(filepath.Join(r.Dirs.Widgets(id), "ask.md"), "---\nplacement: inline\n---\nShip it? [Ship](agentd:action/once?close=1)")
	u.clickOn("[Ship]")
	u.Await("Heard once.")
	u.AwaitGone("Ship it?")
}

func TestTUIShowsTheBrowsersPage(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	url := serveShop(r, func() {})
	r.Setenv("CONSTRUCT_SMITH_AUTOMODE", "1")
	m.On("look", model.Use("browser_open", toolArgs{"url": url}), model.Say("Red."))
	id := r.NewSession("--model", "claude-opus-5", "smith")
	u := sitDown(r, 160, 40)
	r.Must("send", id, "look")
	u.Await("─ Café ─")
	rig.Await(t, "the page's red in the thumbnail", func() (bool, string) {
		x, y := u.Await("▀▀▀▀")
		style := u.styleAt(x+20, y+6)
		return style.Fg == term.RGB(255, 0, 0), fmt.Sprintf("%+v\n%s", style, u.Screen())
	})
	u.clickOn("×")
	u.AwaitGone("▀")
}

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func TestChattingWithSmithInAPane(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	m.On("take notes",
		model.Together(model.Say("I will **write** them."), model.Write(filepath.Join(r.Work, "notes.txt"), "first\nsecond\n")),
		model.Shell("seq -f 'row %g.' 9"),
		model.Say("## Done\n\n- wrote `notes.txt`\n- counted to nine"))
	m.On("ramble", model.Say(strings.Repeat("on and on ", 50)).Stalled())
	id := r.NewSession("smith")
	host := r.Open(120, 40, "attach", id)
	host.Await("Message smith")

	host.Keys("/")
	host.Await("/compact")
	host.Keys("BSpace", "take notes", "S-Enter", "please", "Enter")
	host.Await("Tab to answer")
	host.Await("+second")
	host.Keys("yes")
	host.Await("❯ yes")
	if _, err := os.Stat(filepath.Join(r.Work, "notes.txt")); err == nil || len(m.Asked("take notes\nplease")) != 1 {
		t.Fatalf("typing answered the request, or the prompt lost its line break:\n%s", host.Screen())
	}
	host.Keys("C-u", "Tab", "y")
	host.Await("◆ shell seq")
	host.Keys("Tab", "y")
	host.Await("counted to nine")
	host.Await("more lines")
	host.Keys("C-o")
	host.Await("row 9.")

	host.Keys("ramble", "Enter")
	host.Await("on and")
	host.Await("Esc interrupt")
	host.Keys("Escape")
	host.Await("interrupted")
	r.AwaitState(id, harness.Idle)

	host.Resize(70, 20)
	host.Keys("resized")
	host.Await("❯ resized")
	rig.Await(t, "one copy of the conversation, at the new width", func() (bool, string) {
		out := r.Output(id)
		return !strings.Contains(out, strings.Repeat("─", 71)) && strings.Count(out, "counted to nine") == 1 && strings.Count(out, "○ idle") == 1, out
	})
	host.Keys("C-u", "C-d")
	r.AwaitState(id, harness.Done)
}

func TestEscInTheChatInterruptsATurnThatAwaitsApproval(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	m.On("make it", model.Shell("touch made"))
	id := r.NewSession("--prompt", "make it", "smith")
	host := r.Open(120, 40, "attach", id)
	host.Await("Tab to answer")
	host.Keys("Escape")
	r.AwaitSession(id, "be interrupted", func(s api.Session) bool { return s.LastTurn == harness.Cancelled })
	r.AwaitNoApprovals()
	if _, err := os.Stat(filepath.Join(r.Work, "made")); err == nil {
		t.Error("the command ran")
	}
}

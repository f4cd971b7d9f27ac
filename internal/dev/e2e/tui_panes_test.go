package e2e

import (
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
	"construct/keymap"
)

// At 120x30 the sidebar has 34 columns, and the panes have 86 by 28 with their headers.

func TestTUIOpensWithAShellAndSplits(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	u := user{r.Open(120, 30), r}
	u.Await("Ctrl+B then")
	u.enter("echo $((6*7))")
	u.Await("42")
	left := u.focused()
	awaitPaneSize(r, left.ID, 86, 27)

	r.Write("sub/file", "")
	u.enter("cd sub")
	r.AwaitSession(left.ID, "its new folder", func(s api.Session) bool { return strings.HasSuffix(s.Cwd, "/sub") })
	u.Await("~/work/sub")
	u.press("%") // what follows at once must reach the new shell
	upper := u.focused()
	u.press(`"`)
	lower := u.focused()
	if upper.ID == left.ID || lower.ID == upper.ID || !strings.HasSuffix(lower.Cwd, "/sub") {
		t.Fatalf("the splits gave %+v and %+v", upper, lower)
	}
	awaitPaneSize(r, left.ID, 43, 27)
	awaitPaneSize(r, lower.ID, 42, 13)

	for _, step := range []struct{ key, id string }{{"Up", upper.ID}, {"Left", left.ID}, {";", upper.ID}, {"o", lower.ID}, {"o", left.ID}} {
		u.press(step.key)
		u.expectFocus(step.id)
	}

	u.press("C-Right", "C-Right") // the second needs no prefix
	awaitPaneSize(r, left.ID, 47, 27)
	u.press("z")
	u.Await("[zoomed]")
	awaitPaneSize(r, left.ID, 86, 27)
	u.press("z")
	u.press("E")
	awaitPaneSize(r, left.ID, 43, 27)
	u.press("}")
	awaitPaneSize(r, left.ID, 42, 13)
	u.expectFocus(left.ID)

	u.press("x")
	awaitPaneSize(r, lower.ID, 42, 27)
	if s := r.Session(left.ID); s.State.Ended() {
		t.Errorf("closing its pane left the session %s", s.State)
	}
}

func TestTUITabs(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	first := r.Shell("--title", "first")
	u := sitDown(r, 120, 30)
	u.command("new-shell")
	second := u.focused().ID
	u.press(",", "C-u", "second", "Enter")
	u.awaitStatus("1 first", "[2 second]")
	for _, step := range []struct{ key, id string }{{"n", first}, {"p", second}, {"1", first}, {"l", second}} {
		u.press(step.key)
		u.expectFocus(step.id)
	}
	u.clickOn("1 first")
	u.expectFocus(first)
	u.press("7")
	u.awaitMinibuffer("There is no tab 7")
}

func TestTUIMouseFocusesAndDraggingResizesOnce(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	watcher := r.NewSession("exec", "sh", "-c", `trap 'echo size $(stty size)' WINCH; echo ready; while :; do read line; echo "got $line"; done`)
	r.AwaitOutput(watcher, "ready")
	u := sitDown(r, 120, 30)
	u.press("%")
	right := u.focused().ID
	r.AwaitOutput(watcher, "size 27 43")
	before := strings.Count(r.Output(watcher), "size")

	x, _ := u.Await("┬")
	u.Mouse(x, 9, keymap.LeftButton, keymap.Press)
	r.Must("rename", right, "renamed meanwhile")
	u.Await("renamed meanwhile")
	for step := 1; step <= 30; step++ {
		u.Mouse(x+step, 9, keymap.LeftButton, keymap.Motion)
		rig.Await(t, "the divider to follow", func() (bool, string) {
			at, _ := u.Await("┬")
			return at == x+step, u.Screen()
		})
	}
	u.Mouse(x+30, 9, keymap.LeftButton, keymap.Release)
	if output := r.AwaitOutput(watcher, "size 27 73"); strings.Count(output, "size") != before+1 {
		t.Errorf("the drag resized it more than once:\n%s", output)
	}

	u.expectFocus(right)
	u.Click(50, 20)
	u.enter("hello")
	r.AwaitOutput(watcher, "got hello")
}

func TestTUIExitedShellClosesAndAFailureStays(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	u := sitDown(r, 100, 24)
	shell := u.focused().ID
	u.enter("exit")
	u.Await("No pane is open.")
	if !r.Session(shell).Archived {
		t.Error("the shell was not archived")
	}
	u.Keys("Enter")

	// Typed in a pane, `new` shows its session in this client.
	u.enter(`construct new exec sh -c 'echo run >>runs; echo "ran $(grep -c run runs) times"; exit 3'`)
	u.Await("ran 1 times")
	u.Await("status 3")
	u.Await("Ctrl+B R restart")
	u.Keys("Enter") // a stray key runs nothing again
	u.press("R")
	u.Await("ran 2 times")
}

func TestTUIEndsASessionOnlyOnYes(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell("--title", "doomed")
	u := sitDown(r, 80, 24)
	u.press("&")
	u.awaitMinibuffer("End doomed?")
	u.Keys("n")
	u.expectFocus(id)
	u.press("&", "y")
	r.AwaitState(id, harness.Done)
	u.Await("No pane is open.")
}

func TestTUICopiesAndPastes(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	u := sitDown(r, 80, 24)
	u.press("]")
	u.awaitMinibuffer("Nothing has been copied")
	u.enter(`printf '\033]52;c;%s\a' "$(printf 'echo $((40+3))' | base64)"; echo cop''ied`)
	rig.Await(t, "the host's clipboard to be set", func() (bool, string) { return strings.Contains(u.Raw(), "\x1b]52;c;ZWNobyAkKCg0MCszKSk="), u.Screen() })
	u.Await("copied")
	u.press("]", "Enter")
	u.Await("│43")

	u.enter("seq 1000 1200")
	u.Await("│1200")
	u.press("[", "?", "1001", "Enter")
	u.Await("│1002")
	u.Keys("q")
	u.Await("│1200")
}

func TestTUISendsThePrefixAndLittleForAKey(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.NewSession("exec", "sh", "-c", "echo ready; exec cat -v")
	u := sitDown(r, 200, 50)
	u.Await("ready")
	u.press("C-b")
	r.AwaitOutput(id, "^B")
	u.Await("^B")

	// Something else may be drawn during any one key, but not during all of them.
	least, typed := 1<<20, "^B"
	for _, key := range strings.Split("abcdefghij", "") {
		before := len(u.Raw())
		u.Keys(key)
		typed += key
		u.Await(typed)
		least = min(least, len(u.Raw())-before)
	}
	if least > 64 {
		t.Errorf("echoing a key took %d bytes at the least", least)
	}
}

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
	"construct/keymap"
)

func TestTUIFleetList(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	alpha, beta, gamma := r.Shell("--title", "alpha"), r.Shell("--title", "beta"), r.Shell("--title", "gamma")
	u := sitDown(r, 120, 30)
	u.awaitSidebar("○ alpha", "shell · work", "beta", "gamma")

	u.press("s", "J")
	u.awaitSidebar("beta", "alpha", "gamma")
	u.Keys("Down", "p")
	u.awaitSidebar("Pinned", "gamma", "work", "beta", "alpha")
	u.Keys("Down", "g", "backend", "Enter")
	u.awaitSidebar("gamma", "alpha", "▾ backend", "beta")
	u.Keys("Up", "Enter")
	u.awaitSidebar("▸ backend", "!beta")
	u.Keys("Enter", "Down", "%")
	u.expectFocus(beta)
	awaitPaneSize(r, alpha, 43, 27)

	u.clickOn("○ alpha") // it has a pane, so that is where the click goes
	u.expectFocus(alpha)
	u.clickOn("gamma")
	u.expectFocus(gamma)
	awaitPaneSize(r, gamma, 43, 27)

	u.press("s", "e", "y")
	u.awaitSidebar("!gamma")
	u.Keys(".")
	u.awaitSidebar("Archived", "gamma")

	u.press("b")
	awaitPaneSize(r, beta, 120, 27)
	u.press("s") // hidden, it lies over the panes
	u.awaitSidebar("alpha")
	awaitPaneSize(r, beta, 120, 27)
}

func TestTUIMarksWhatFinishedUnseen(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Shell()
	u := sitDown(r, 100, 24)
	id := r.NewSession("--title", "build", "exec", "sh", "-c", "echo all-built")
	u.awaitSidebar("✓ build", "✦")
	u.press("Tab")
	u.Await("all-built")
	u.awaitSidebar("!✦")
	if r.Session(id).Unseen {
		t.Error("it is still unseen")
	}
}

func TestTUISwitcherPaletteAndHelp(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Shell("--title", "frontend")
	tests := r.Shell("--title", "payment tests")
	u := sitDown(r, 100, 30)
	u.press("w", "zzz")
	u.Await("Nothing matches.")
	u.Keys("C-u", "pmts", "Enter")
	u.expectFocus(tests)

	u.command("pin")
	r.AwaitSession(tests, "to be pinned", func(s api.Session) bool { return s.Pinned })

	u.press("?")
	u.Await("Claude Code")
	u.Await("tmux")
	u.Keys("/", "detach", "Enter")
	u.Await("Ctrl+B d")
	u.Keys("q")
	u.press("Y")
	u.awaitMinibuffer("Ctrl+B Y does nothing")
	u.expectFocus(tests)
}

func TestTUIStartsASessionFromThePicker(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write("a földer/file", "")
	u := sitDown(r, 100, 30)
	u.press("C", "claude")
	u.Await("not installed")
	u.Await("npm install")

	u.Keys("C-u", "shell", "Enter")
	u.Await("New shell session")
	u.paste("echo in \"$(basename \"$PWD\")\"\r\necho second''-line")
	u.press("Escape")
	u.Keys("Shift+Tab", "Up", "Up", "/missing", "Enter")
	u.Await("✗")
	u.Await("second''-line") // a mistake loses nothing
	u.Keys("C-u", "a f", "Tab")
	u.Await("a földer/")
	u.Keys("Up", "Right", "Right", "Enter")
	u.Await("in a földer")
	if _, y := u.Await("second-line"); y < 14 {
		t.Errorf("it did not open below:\n%s", u.Screen())
	}
}

func TestTUIListsManySessions(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Shell("--title", "first")
	for _, title := range strings.Fields("b c d e f g h i j k l m n o p q r s t last") {
		rig.Call(r, api.CreateSession, api.CreateRequest{Cwd: r.Work, Harness: "exec", Args: []string{"cat"}, Title: "job " + title, Mode: harness.Interactive})
	}
	u := sitDown(r, 60, 15)
	u.awaitSidebar("first", "↓ 10", "!job last")
	for range 4 {
		u.Mouse(3, 3, keymap.WheelDown, keymap.Press)
	}
	u.awaitSidebar("!first", "job last", "↑ 10")
	u.press("s")
	u.awaitSidebar("first")
	u.Keys("G", "Enter")
	u.awaitStatus("job last")
}

func TestTUIReloadsTheConfig(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	shell := r.Shell()
	u := sitDown(r, 120, 30)
	r.Configure("keymap = \"emacs\"\n[keys]\n\"M-z\" = \"zoom\"\n[theme]\naccent = \"#123456\"\n")
	u.awaitMinibuffer("reloaded")
	u.Keys("C-x", "3", "M-z")
	u.Await("[zoomed]")
	if r, g, b, _ := u.styleAt(u.Await("[zoomed]")).Fg.Channels(); r != 0x12 || g != 0x34 || b != 0x56 {
		t.Errorf("the accent is #%02x%02x%02x", r, g, b)
	}

	r.Configure("\n[keys\n")
	u.awaitMinibuffer("✗ config.toml:")
	u.Keys("C-x", "o") // the last good keys stay
	u.expectFocus(shell)

	r.Configure("\n[keys]\n\"M-z\" = \"zoon\"\n\"M-h\" = \"help\"\n")
	u.awaitMinibuffer("✗ config.toml:3", "zoon")
	u.Keys("M-h") // one mistaken key leaves the others in force
	u.Await("─ Help ─")
}

func TestTUIWidgetPanels(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	u := sitDown(r, 120, 30)
	plan := r.Write(filepath.Join(r.Dirs.Widgets(id), "plan.md"), "---\ntitle: The [red]plan\n---\n- [ ] write it\n\n[Go on](agentd:action/go?key=g)\n")
	u.Await("The [red]plan")
	u.Await("write it")
	awaitPaneSize(r, id, 57, 27)

	u.press("W", "g")
	u.awaitMinibuffer("✗")     // a button is never typed into a shell
	u.enter("echo going''-on") // which has the button's key in it
	r.AwaitOutput(id, "going-on")
	u.press("W")
	u.enter("echo not''-a-button")
	r.AwaitOutput(id, "not-a-button")
	u.press("W", "Backspace")
	u.awaitStatus("1 widget hidden")
	awaitPaneSize(r, id, 86, 27)
	u.press("W")
	r.Write(plan, "tested\n\n"+strings.Repeat("more\n\n", 40)+"the end")
	u.Await("tested")
	u.Keys("G")
	u.Await("the end")
	if err := os.Remove(plan); err != nil {
		t.Fatal(err)
	}
	u.AwaitGone("the end")
	u.expectFocus(id)

	dialog := r.Write(filepath.Join(r.Dirs.Widgets(id), "ask.md"), "---\nplacement: inline\n---\nShip it?\n")
	u.Await("Ship it?")
	awaitPaneSize(r, id, 86, 25)
	u.clickOn("×")
	u.AwaitGone("Ship it?")
	if _, err := os.Stat(dialog); !os.IsNotExist(err) {
		t.Errorf("the closed dialog's file: %v", err)
	}
	if strings.Contains(r.Output(id), "OBSERVATION") {
		t.Error("a button was typed into the shell")
	}
}

func TestTUIKeepsAPromptThatWasNotSent(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	u := sitDown(r, 100, 30)
	u.press("C", "shell", "Enter", "echo a long''-prompt; cat")
	u.Await("a long''-prompt")
	u.Keys("Escape")
	u.awaitMinibuffer("The prompt is kept")
	u.press("C", "shell", "Enter")
	u.Await("a long''-prompt")
	u.Keys("Enter")
	u.Await("a long-prompt")
	u.press("C", "shell", "Enter")
	u.Await("none; Enter starts it")

	u.press("1", "C-b", "s", ">", "echo half")
	u.awaitMinibuffer("echo half")
	u.Keys("Escape")
	u.awaitMinibuffer("show")
	u.Keys(">", "''-and-half", "Enter")
	r.AwaitOutput(id, "half-and-half")
}

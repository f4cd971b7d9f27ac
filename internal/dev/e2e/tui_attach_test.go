package e2e

import (
	"strings"
	"syscall"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/rig"
	"construct/term"
)

func TestTUIComesBackAsItWasLeft(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	u := sitDown(r, 120, 30)
	u.enter("echo left''-pane")
	u.press("%")
	u.enter("echo right''-pane; construct ask 'still here'")
	u.awaitMinibuffer("still here")
	u.press("o")
	left := u.focused().ID
	u.press("d")
	if code := u.AwaitExit(); code != 0 || !strings.Contains(u.Screen(), "Detached") {
		t.Fatalf("it exited with %d:\n%s", code, u.Screen())
	}

	for _, end := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		u = sitDown(r, 120, 30)
		u.Await("left-pane")
		u.Await("right-pane")
		u.awaitMinibuffer("still here")
		u.expectFocus(left)
		u.Signal(end)
		u.AwaitExit()
	}
	u.With(func(host *term.Terminal) {
		if modes := host.Modes(); modes.AltScreen || modes.Mouse != term.MouseOff || modes.Kitty != 0 {
			t.Errorf("the terminal was left with %+v", modes)
		}
	})
	if n := len(r.Sessions()); n != 2 {
		t.Errorf("there are %d sessions", n)
	}
}

func TestTUIOutlivesTheDaemonUntilItIsStopped(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	u := sitDown(r, 100, 24)
	u.expectFocus(id)
	for word, lose := range map[string]func(){"crash": r.CrashDaemon, "restart": func() { r.Must("daemon", "restart") }} {
		lose()
		r.Must("send", id, "echo after''-"+word)
		u.Await("after-" + word)
		r.Write(r.Dirs.Widgets(id)+"/note.md", "widget-"+word)
		u.Await("widget-" + word)
		u.expectFocus(id)
	}
	r.Must("daemon", "stop")
	if code := u.AwaitExit(); code != 0 || !strings.Contains(u.Screen(), "The daemon was stopped") {
		t.Errorf("it exited with %d:\n%s", code, u.Screen())
	}
}

func TestTUITwoClientsShareTheLayoutAndNotTheFocus(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	first := r.Shell()
	wide, narrow := sitDown(r, 128, 30), sitDown(r, 36, 20)
	narrow.expectFocus(first)
	awaitPaneSize(r, first, 36, 17)
	wide.expectFocus(first)
	awaitPaneSize(r, first, 94, 27)

	wide.press(`"`)
	second := wide.focused().ID
	wide.enter("echo seen''-by-both")
	narrow.Await("seen-by-both")
	narrow.expectFocus(first)
	wide.expectFocus(second)
}

func TestTUIThatStopsReadingHoldsUpNobodyAndCatchesUp(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"here", "far"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			var r *rig.Rig
			var id string
			if where == "far" {
				r, _ = withHost(t)
				id = r.Shell("--host", where)
			} else {
				r = rig.New(t)
				id = r.Shell()
			}
			frozen, awake := sitDown(r, 200, 50, "attach", id), sitDown(r, 200, 50, "attach", id)
			frozen.Await("$")
			awake.Await("$")
			frozen.Signal(syscall.SIGSTOP)

			awake.enter("base64 -w 160 /dev/urandom")
			rig.Await(t, "more frames than a socket holds", func() (bool, string) { return len(awake.Raw()) > 1<<20, awake.Screen() })
			awake.Keys("C-c")
			r.AwaitState(id, harness.Idle)
			awake.enter("echo after-$((1+1))")
			awake.Await("after-2")

			frozen.Signal(syscall.SIGCONT)
			frozen.Await("after-2")
			frozen.enter("echo thawed-$((1+2))")
			awake.Await("thawed-3")
		})
	}
}

func TestTUISurvivesAnySize(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	r.Write(r.Dirs.Widgets(id)+"/plan.md", "# Plan\n\n[Go](agentd:action/go)")
	r.Write(r.Dirs.Widgets(id)+"/ask.md", "---\nplacement: inline\n---\n[Yes](agentd:action/yes)")
	u := sitDown(r, 120, 40)
	u.press("%")
	u.press(`"`)
	u.press("o")
	u.expectFocus(id)
	wait := askFromScript(r, strings.Repeat("long ", 50))

	for _, keys := range [][]string{{"?"}, {":"}, {"C", "shell", "Enter"}, {"q"}, {"P"}, {"s"}, {"a"}, {","}, {"W"}, {"i"}, {"["}} {
		u.press(keys...)
		for _, size := range [][2]int{{1, 1}, {3, 3}, {7, 4}, {12, 6}, {200, 3}, {2, 50}, {60, 15}} {
			before := len(u.Raw())
			u.Resize(size[0], size[1])
			rig.Await(t, "a draw", func() (bool, string) { return len(u.Raw()) > before, u.Screen() })
		}
		u.Keys("C-g")
	}
	u.Keys("q")
	u.Resize(120, 40)
	u.press("o")
	u.enter("echo still''-here")
	u.Await("still-here")
	u.press("a", "n")
	wait()
}

func TestTUIRefusesAnUnknownSession(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	u := r.Open(80, 24, "attach", "nothing")
	if code := u.AwaitExit(); code != 1 || !strings.Contains(u.Screen(), "no session matches") {
		t.Errorf("it exited with %d:\n%s", code, u.Screen())
	}
}

func TestTUIStartsOnAnotherHostAndOutlivesItsLink(t *testing.T) {
	t.Parallel()
	r, far := withHost(t)
	u := sitDown(r, 160, 30)
	u.awaitSidebar("⇄ far")
	u.press("C", "shell@far")
	u.Await("✓ shell@far")
	u.Keys("Enter", "Enter")
	u.awaitSidebar("@far")
	u.enter("echo home is $HOME")
	u.Await("home is " + far.Home)

	far.setDown(true)
	u.Await("far is out of reach")
	u.awaitSidebar("✗ far")
	far.Write(far.Dirs.Widgets(far.Sessions()[0].ID)+"/note.md", "written meanwhile")
	far.setDown(false)
	u.Await("written meanwhile")
	u.AwaitGone("out of reach")
	u.enter("echo back''-again")
	u.Await("back-again")
}

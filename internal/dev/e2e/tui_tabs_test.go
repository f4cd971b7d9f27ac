package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/dev/e2e/rig"
)

// awaitPanes waits for the daemon's first tab to have so many panes, and returns their sessions.
func awaitPanes(u user, n int) (sessions []string) {
	u.r.T.Helper()
	rig.Await(u.r.T, "the panes", func() (bool, string) {
		if tabs := storedLayout(u.r).Tabs; len(tabs) > 0 {
			sessions = tabtree.Sessions(tabs[0].Root)
		}
		return len(sessions) == n, u.Screen()
	})
	return sessions
}

func TestTUITwoClientsThatSplitAtTheSameMomentBothKeepTheirSplit(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	first, right, below := r.Shell("--title", "first"), r.Shell("--title", "east"), r.Shell("--title", "south")
	one, two := sitDown(r, 120, 30, "attach", first), sitDown(r, 120, 30, "attach", first)
	one.expectFocus(first)
	two.expectFocus(first)

	// With the daemon stopped, each splits a layout that lacks the other's split.
	daemon := liveProcess(r, r.Status().PID)
	if err := daemon.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer daemon.Signal(syscall.SIGCONT) //nolint:errcheck // for a test that fails before the next
	one.press("w", "east", "C-v")
	two.press("w", "south", "C-s")
	one.Await("─ ○ east")
	two.Await("─ ○ south")
	if err := daemon.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}

	one.Await("─ ○ south")
	two.Await("─ ○ east")
	one.expectFocus(right)
	two.expectFocus(below)
	if sessions := awaitPanes(one, 3); sessions[0] != first {
		t.Errorf("the panes are %q", sessions)
	}
}

func TestTUITabsAreNamedAndStoredButTheFocusIsNotSynced(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	first := r.Shell()
	u := sitDown(r, 120, 30)
	u.press("%")
	second := u.focused().ID
	u.command("rename-tab")
	u.enter("backend")
	sitDown(r, 120, 30).awaitStatus("[1 backend]")
	tab := storedLayout(r).Tabs[0]
	rig.Call(r, api.RenameTab, api.RenameTabRequest{Tab: tab.ID, Name: "api"}) // it returns once all is stored
	u.awaitStatus("[1 api]")

	path := filepath.Join(r.Dirs.State, "layout.json")
	before, _ := os.Stat(path)
	u.press("o")
	rig.Await(t, "the daemon to hear of the focus", func() (bool, string) { return storedLayout(r).Tabs[0].Focus == first, "" })
	if after, err := os.Stat(path); err != nil || !os.SameFile(before, after) {
		t.Errorf("the file was replaced: %v", err)
	}
	u.press("d")
	u.AwaitExit()
	r.Must("daemon", "restart")
	if now := storedLayout(r).Tabs[0]; now.ID != tab.ID || now.Name != "api" || now.Focus != first {
		t.Errorf("after a restart the tab is %+v", now)
	}
	r.Must("delete", first)
	if sessions := awaitPanes(u, 1); !slices.Equal(sessions, []string{second}) {
		t.Errorf("the panes are %q", sessions)
	}
}

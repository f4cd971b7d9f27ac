package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/rig"
)

// listedTab is what `construct tab list --json` promises.
type listedTab struct {
	Name, Project string
	Active        bool
	Panes         []struct{ Session, Title, Cwd string }
}

// awaitTabs waits for the tabs of every project, each written as PROJECT:NAME[TITLES].
func awaitTabs(r *rig.Rig, want string) (tabs []listedTab) {
	r.T.Helper()
	rig.Await(r.T, "the tabs "+want, func() (bool, string) {
		var all []string
		tabs = rig.JSON[[]listedTab](r, "tab", "list", "--all", "--json")
		for _, tab := range tabs {
			var titles []string
			for _, pane := range tab.Panes {
				titles = append(titles, pane.Title)
			}
			all = append(all, fmt.Sprint(filepath.Base(tab.Project), ":", tab.Name, titles))
		}
		return strings.Join(all, " ") == want, strings.Join(all, " ")
	})
	return tabs
}

// awaitHomeFile waits for a file in the home folder to hold exactly a text.
func awaitHomeFile(r *rig.Rig, name, want string) {
	r.T.Helper()
	rig.Await(r.T, fmt.Sprintf("%q in %s", want, name), func() (bool, string) {
		text, _ := os.ReadFile(filepath.Join(r.Home, name))
		return string(text) == want, string(text)
	})
}

func TestTUIKeepsEachProjectsTabsApart(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	other := filepath.Dir(filepath.Dir(r.Write("../api/src/file", "")))
	fix := r.Shell("--worktree", "--title", "fix")
	u := sitDown(r, 80, 24)
	u.expectFocus(fix)
	u.awaitRow(0, "fix", "work")

	// A shell follows the shell that was started in it, and stays in its tab's project.
	u.press("c")
	u.enter(`PS1=inner\> sh`)
	u.Await("inner>") // keys typed while the outer shell still edits its line would reach sh without a newline
	u.enter("cd " + other)
	u.awaitRow(0, "~/api")
	u.press("%")
	if split := u.focused(); split.Cwd != other {
		t.Errorf("the split is in %s", split.Cwd)
	}
	u.enter("construct")
	u.awaitStatus("api │", "[1 api shell]")
	u.awaitSidebar("api", "▸ work", "3", "!fix")
	u.enter("cat")
	u.awaitSidebar("▷ cat")
	awaitTabs(r, "work:[fix] work:[shell shell] api:[shell]")
	mustSay(t, r.Must("tab", "list", "--project", "api"), "shell (cat)")
	if listed := r.Must("list", "--project", "api"); strings.Contains(listed, fix) || !strings.Contains(r.Must("list", "--project"), fix) {
		t.Errorf("api lists\n%s", listed)
	}

	// What needs the user is seen from any project, and leaves the tabs their names.
	r.Must("send", fix, `printf '\033]7501;state=blocked\a'; read x`)
	r.AwaitState(fix, harness.Blocked)
	u.awaitSidebar("▸ work", "▲1")
	u.press("Tab")
	u.awaitStatus("work │", "[1 fix]", "2 api", "1 needs you")
	u.press(")")
	u.awaitStatus("api │", "[1 cat]")
	u.press("w", "work fix", "Enter")
	u.awaitStatus("[1 fix]")
	u.press("P", "api", "Enter")
	u.awaitStatus("[1 cat]")
	u.press("d")
	u.AwaitExit()
	r.Must("daemon", "restart")
	sitDown(r, 80, 24, "attach").awaitStatus("api │")
	sitDown(r, 80, 24).awaitStatus("work │", "[1 fix]")
}

func TestTUIArrangesPanesAndActsOnSeveral(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a, b, c := r.Shell("--title", "a"), r.Shell("--title", "b"), r.Shell("--title", "c")
	r.Must("tab", "new", "--session", a)
	r.Must("pane", "split", "--session", b)
	r.Must("tab", "new", "--session", c, "--name", "last", "-d")
	u := sitDown(r, 120, 30)
	u.expectFocus(b)
	u.press("<")
	awaitTabs(r, "work:last[c] work:[a b]")
	u.press("0", "C-b", "@", "Enter")
	awaitTabs(r, "work:[a b c]")
	u.press("C-o")
	awaitTabs(r, "work:[b c a]")
	u.command("select-layout even-vertical")
	awaitPaneSize(r, b, 86, 8)
	u.press("q", "2")
	u.expectFocus(c)

	u.command("setw synchronize-panes on")
	u.awaitStatus("SYNC")
	u.enter("echo all$((6*7))")
	for _, id := range []string{a, b, c} {
		r.AwaitOutput(id, "all42")
	}
	u.press("S")
	u.AwaitGone("SYNC")
	u.press("x")
	u.awaitMinibuffer("c runs on")

	small := sitDown(r, 80, 24)
	u.focused()
	small.Await("[cropped]")

	u.press("s", "Home", "Space", "Space", ">", "echo two$((6*7))", "Enter")
	u.awaitMinibuffer("Sent to 2 sessions")
	r.AwaitOutput(a, "two42")
	r.AwaitOutput(b, "two42")
	if strings.Contains(r.Output(c), "two") {
		t.Error("a session that was not selected got the prompt")
	}
	u.Keys("*", "Delete")
	u.awaitMinibuffer("3 sessions (a, b, c)")
	u.Keys("y")
	u.awaitMinibuffer("Deleted 3 sessions")
	awaitTabs(r, "")
}

func TestTUIRunsTheUsersCommandsFromAnImportedTmuxConf(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Write("../.tmux.conf", "\ufeffset -g prefix C-a\r\nset -g mouse off\r\nset -g status-bg red\r\n"+
		`bind v display-popup -E 'echo "in $CONSTRUCT_BRANCH"; read x'`+"\r\n"+
		`bind b run 'printf %s "$CONSTRUCT_SESSION $CONSTRUCT_TITLE $CONSTRUCT_WORKTREE" >~/ran; echo went well'`+"\r\n"+
		`bind -n M-f split-window 'echo it broke; exit 3'`)
	mustSay(t, r.Must("import", "tmux"), `prefix = "C-a"`, ".tmux.conf:3: set -g status-bg red")
	if _, err := os.Stat(r.Dirs.ConfigFile()); err == nil {
		t.Fatal("it wrote the config unasked")
	}
	r.Must("import", "tmux", "--write")
	const title = "a $(touch ~/injected)"
	s := r.Session(r.Must("new", "-d", "--worktree=topic", "--title", title, "shell"))
	u := sitDown(r, 100, 30)
	u.expectFocus(s.ID)
	if raw := u.Raw(); strings.LastIndex(raw, "\x1b[?1000l") < strings.LastIndex(raw, "\x1b[?1000h") {
		t.Error("the mouse is still taken")
	}

	u.Keys("C-a", "v")
	u.Await("in topic")
	u.Keys("Enter")
	u.AwaitGone("in topic")
	u.Keys("C-a", "b")
	u.awaitMinibuffer("went well")
	awaitHomeFile(r, "ran", s.ID+" "+title+" "+s.Worktree.Path)
	u.Keys("C-a", "g")
	if popup := u.focused(); popup.ID == s.ID || popup.Cwd != s.Cwd {
		t.Errorf("the popup is %+v", popup)
	}
	u.enter("exit")
	rig.Await(t, "the popups' sessions to go", func() (bool, string) { return len(r.Sessions()) == 1, r.Must("list", "--all") })
	u.Keys("M-f")
	u.Await("it broke")
	awaitTabs(r, "work:["+title+" echo-2]")

	// No mistake in the config keeps the user from the shell that would mend it.
	r.Configure("prefx = 1")
	u.awaitMinibuffer("prefx")
	u.Keys("C-a", "c")
	u.awaitStatus("[2 ")
}

func TestALayoutFileStartsOnceItIsTrusted(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Write("web/file", "")
	r.Write(".construct/layout.toml", `[[tabs]]
name = "dev"
panes = [{ run = "echo started >>~/ran; cat", title = "server" }, { cwd = "web", split = "below", size = 25 }]
`)
	r.Refused(3, "layout.toml", "tab", "start")
	u := sitDown(r, 120, 30)
	u.awaitMinibuffer("construct trust")
	awaitTabs(r, "work:[shell]")
	awaitHomeFile(r, "ran", "")
	mustSay(t, r.Must("trust"), `pane = "echo started >>~/ran; cat"`)
	dev := awaitTabs(r, "work:[shell] work:dev[server shell]")[1]
	r.Must("tab", "start")
	r.Must("tab", "focus", "dev")
	u.awaitStatus("[2 dev]")
	awaitPaneSize(r, dev.Panes[1].Session, 86, 6)
	if dev.Panes[1].Cwd != filepath.Join(r.Work, "web") {
		t.Errorf("the tab is %+v", dev)
	}
	r.Must("pane", "close", "--end", dev.Panes[1].Session)
	awaitTabs(r, "work:[shell] work:dev[server]")
	awaitHomeFile(r, "ran", "started\n")
	r.Refused(1, `no tab "9"`, "tab", "close", "9")
}

func TestTUIOpensAFolderOnAnotherHostAndNamesAShellInItsWorktree(t *testing.T) {
	t.Parallel()
	r, far := withHost(t)
	far.Write("../web/src/file", "")
	web := filepath.Join(far.Home, "web")
	for _, args := range []string{"init -q", "-c user.name=a -c user.email=a@b commit -q --allow-empty -m a", "worktree add -q -b fix ../x1"} {
		if out, err := far.Program("git", append([]string{"-C", web}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	}
	r.Shell("--host", "far")
	u := sitDown(r, 120, 30)
	u.command("open-project far:web/src")
	u.awaitStatus("web@far │")
	u.awaitSidebar("tab 1 @far · web/src")
	u.enter("cd ~/x1")
	u.awaitSidebar("fix shell", "tab 1 @far · web:fix")
	u.command(`splitw -h echo "in $CONSTRUCT_WORKTREE" | cat >~/seen`)
	awaitHomeFile(far.Rig, "seen", "in "+filepath.Join(far.Home, "x1")+"\n")
	mustSay(t, r.Must("tab", "list", "--all"), "web@far")
	r.Refused(2, "only a project on this machine", "tab", "start", "--project", "web@far")
}

func TestTablesKeepTheirWordsAndColumnsForScripts(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	for _, c := range []struct{ command, script, person string }{
		{"list", "GROUP WHERE NOTE", "GROUP PROJECT WHERE NOTE"},
		{"show " + id, "gated by nobody", "approvals never asks"},
		{"harnesses", "(construct)", "(asks you first)"},
	} {
		args := strings.Fields(c.command)
		mustSay(t, strings.Join(strings.Fields(r.Must(args...)), " "), c.script)
		terminal := r.Open(300, 50, args...)
		rig.Await(t, c.person, func() (bool, string) {
			screen := terminal.Screen()
			return strings.Contains(strings.Join(strings.Fields(screen), " "), c.person), screen
		})
	}
}

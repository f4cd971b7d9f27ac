package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
)

func listedTitles(r *rig.Rig, args ...string) string {
	var titles []string
	for _, s := range rig.JSON[[]api.Session](r, append([]string{"list", "--json"}, args...)...) {
		titles = append(titles, s.Title)
	}
	return strings.Join(titles, " ")
}

func TestAShellIsWorkingWhileACommandHoldsTheForeground(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	r.Must("send", id, "cat")
	r.AwaitSession(id, "the command as its detail", func(s api.Session) bool { return s.State == harness.Working && s.Detail == "cat" })
	if got := r.Must("explain", id); !strings.Contains(got, "foreground process") {
		t.Errorf("explain says:\n%s", got)
	}
	r.Refused(124, "timed out", "wait", id, "--timeout", "50ms")
	r.Must("interrupt", id)
	if got := r.Must("wait", id); got != "idle" {
		t.Errorf("after an interrupt it is %s", got)
	}

	r.Must("send", "--wait", id, "mkdir sub; cd sub; echo $((6*7))")
	if got := r.Must("output", id, "--lines", "2"); got != "42\n$" {
		t.Errorf("the last two lines are %q", got)
	}
	r.AwaitSession(id, "its new folder", func(s api.Session) bool { return s.Cwd == filepath.Join(r.Work, "sub") })
}

func TestAShellThatTheUserExitsIsArchivedAndAFailureStays(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	left, failed := r.Shell("--title", "left"), r.NewSession("--title", "failed", "--prompt", "echo why; exit 3", "shell")
	r.Must("send", "--wait", left, "false")
	r.Must("keys", left, "C-d")
	r.AwaitState(left, harness.Done)
	s := r.AwaitState(failed, harness.Errored)
	if *s.ExitCode != 3 || r.Must("output", failed) != "why" {
		t.Errorf("the failure is %+v, with output %q", s, r.Output(failed))
	}
	if shown, all := listedTitles(r), listedTitles(r, "--all"); shown != "failed" || all != "left failed" {
		t.Errorf("listed %q, and with --all %q", shown, all)
	}
	r.Refused(1, "construct restart", "send", failed, "hello")
	r.Refused(1, "ended as errored", "wait", failed, "--for", "idle")
	r.Refused(1, "ended without printing", "wait", failed, "--text", "never")

	r.Must("restart", failed)
	r.Must("wait", failed, "--text", `why\s+why`)
}

func TestArgsGoToTheProgramAsTheyAre(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.NewSession("--env", "GREETING=a b", "--size", "33x7", "exec", "sh", "-c", `echo "$GREETING|$1|$2"; stty size`, "-", "--title", "$(id)")
	r.AwaitState(id, harness.Done)
	if got := r.Must("output", id); got != "a b|--title|$(id)\n7 33" {
		t.Errorf("it printed %q", got)
	}
}

func TestEverySessionCanReachConstructAndKnowsItsFiles(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "sh"} {
		r := rig.New(t)
		r.Setenv("SHELL", rig.Need(t, shell))
		r.Write(filepath.Join(r.Home, ".profile"), "PS1='$ '\nPATH=/usr/bin:/bin\n")
		const script = `construct show $CONSTRUCT_SESSION_ID | grep ^harness; ls -d "$CONSTRUCT_SESSION_WIDGETS_DIR" | grep -c widgets`
		interactive := r.Shell()
		r.Must("send", interactive, script)
		for _, id := range []string{interactive, r.NewSession("--prompt", script, "shell")} {
			r.AwaitOutput(id, "shell, interactive\n1\n")
		}
	}
}

func TestTheListIsOrderedByPinsGroupsAndMoves(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, title := range []string{"a", "b", "c", "d"} {
		r.NewSession("--title", title, "exec", "cat")
	}
	for _, step := range []struct{ command, want string }{
		{"move c up", "a c b d"}, {"move a up", "a c b d"}, {"pin d", "d a c b"}, {"group a web", "d c b a"},
		{"move b down", "d c b a"}, {"rename c e", "d e b a"}, {"archive b", "d e a"}, {"daemon restart", "d e a"},
		{"unarchive b", "d e b a"}, {"group a", "d a e b"}, {"unpin d", "a e b d"}, {"delete e", "a b d"},
	} {
		r.Must(strings.Fields(step.command)...)
		if got := listedTitles(r); got != step.want {
			t.Fatalf("after %q the list is %q, not %q", step.command, got, step.want)
		}
	}
}

func TestPruneDeletesOnlyOldArchivedSessions(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	old, pinned := r.NewSession("exec", "cat"), r.NewSession("--title", "pinned", "exec", "cat")
	r.NewSession("--title", "live", "exec", "cat")
	r.Must("archive", old)
	r.Must("archive", pinned)
	r.Must("pin", pinned)
	if got := r.Must("prune", "--older-than", "1h"); got != "" {
		t.Errorf("pruned %q too early", got)
	}
	if got := r.Must("prune"); got != old || listedTitles(r, "--all") != "pinned live" {
		t.Errorf("pruned %q, and left %q", got, listedTitles(r, "--all"))
	}
	if _, err := os.Stat(r.Dirs.Session(old)); !os.IsNotExist(err) {
		t.Errorf("its folder is still there: %v", err)
	}
}

func TestBadInputGetsOneClearLineAndDisturbsNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.NewSession("--title", "twin", "exec", "cat")
	r.NewSession("--title", "twin", "exec", "cat")
	for _, bad := range []struct {
		command string
		code    int
		says    string
	}{
		{"bogus", 2, "unknown command"},
		{"daemon bogus", 2, "takes one of"},
		{"show", 2, "usage: construct show SESSION"},
		{"list --bogus", 2, "unknown flag"},
		{"show nobody", 1, `no session matches "nobody"`},
		{"stop twin", 1, "ambiguous"},
		{"new nothing", 1, "unknown harness"},
		{"new claude", 1, "npm install -g @anthropic-ai/claude-code"},
		{"new exec no-such-program", 1, "not found on PATH"},
		{"new exec", 1, "needs a command"},
		{"new --cwd /no/such/folder shell", 1, "/no/such/folder does not exist"},
		{"new --size 80 shell", 2, "120x40"},
		{"new --size 1001x10 shell", 2, "1000x1000"},
		{"new --mode quiet shell", 2, "interactive or headless"},
		{"new --env NOVALUE shell", 2, "NAME=VALUE"},
		{"new --timeout 5 shell", 2, "90s"},
		{"new --read-only shell", 1, "cannot honour --read-only"},
		{"new --profile none shell", 1, "no profile"},
		{"new --host none shell", 1, "no host"},
		{"approve nothing", 1, "no approval"},
		{"", 1, "needs a terminal"},
	} {
		res := r.Run(strings.Fields(bad.command)...)
		if res.Code != bad.code || !strings.Contains(res.Stderr, bad.says) || strings.Count(res.Stderr, "\n") != 1 || res.Stdout != "" {
			t.Errorf("%q: %+v; want status %d and %q", bad.command, res, bad.code, bad.says)
		}
	}
	folders, _ := os.ReadDir(r.Dirs.Sessions())
	if got := r.Sessions(); len(got) != 2 || len(folders) != 2 || slices.ContainsFunc(got, func(s api.Session) bool { return s.State.Ended() }) {
		t.Errorf("the fleet is now %+v, in %d folders", got, len(folders))
	}
}

func TestCommandsThatOnlyLookDoNotStartTheDaemon(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, command := range []string{"paths", "version", "harnesses", "profiles", "completion bash", "daemon stop", "__complete show "} {
		r.Must(strings.Split(command, " ")...)
	}
	r.Setenv("CONSTRUCT_NO_AUTOSTART", "1")
	r.Refused(1, "not running", "list")
	r.Refused(1, "not running", "daemon", "status")
	r.Must("daemon", "start")
	if got := r.Must("list", "--json"); got != "[]" {
		t.Errorf("an empty list is %q", got)
	}
}

func TestAHarnessFromTheConfigRunsAndReportsItsState(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	program := r.Write("my agent", `#!/bin/sh
say() { printf '\033]7501;state=%s\033\\' "$1"; }
say idle; echo "ready $*"
while read -r state; do say "$state"; done
`)
	r.Configure("[harness.mine]\ncommand = ['" + program + "']\nargs = '--fast'\n")
	id := r.NewSession("mine", "--more")
	r.AwaitOutput(id, "ready --fast --more")
	r.AwaitState(id, harness.Idle)
	r.Must("send", id, "blocked")
	r.AwaitState(id, harness.Blocked)
	r.Refused(3, "needs a person", "send", id, "idle")

	r.Setenv("CONSTRUCT_MINE_CMD", "echo 'from the' environment")
	r.AwaitOutput(r.NewSession("mine"), "from the environment --fast")

	r.Configure("\n[harness.mine]\ncomand = 'x'\n")
	r.Refused(1, "config.toml:3: there is no setting harness.mine.comand", "new", "mine")
}

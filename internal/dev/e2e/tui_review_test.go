package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// find moves the review view's cursor to the next line that holds the text.
func (u user) find(text string) { u.Keys("/", text, "Enter") }

func (u user) awaitGone(text string) {
	u.r.T.Helper()
	rig.Await(u.r.T, fmt.Sprintf("%q to leave the screen", text), func() (bool, string) {
		return !strings.Contains(u.Screen(), text), u.Screen()
	})
}

func (u user) awaitFile(path, want string) {
	u.r.T.Helper()
	rig.Await(u.r.T, fmt.Sprintf("%q in %s", want, path), func() (bool, string) {
		got, _ := os.ReadFile(path)
		return string(got) == want, string(got) + u.Screen()
	})
}

func TestClaudeGetsCommentsFromTheViewAndItsTurnIsUndone(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.Git("init", "-q")
		a.Git("commit", "-qm", "first", "--allow-empty")
		a.model.On("write the cart", model.Shell(`printf 'var x = 1\nvar y = 2\nvar z = 3\n' >cart.go; echo hello >notes.md`), model.Say("Written."))
		a.model.On("Name it total", model.Shell(`sed -i 's/var x/var total/' cart.go`), model.Say("Renamed."))
		a.start("--worktree", "--", "--allowedTools=Bash")
		a.Must("send", "--wait", a.session, "write the cart")

		u := sitDown(a.Rig, 120, 32, "attach", a.session)
		u.press("D")
		u.Await("2 files changed")
		u.find("var x")
		u.Keys("c", "Name it total", "Enter")
		u.Await("line 1 · not sent")
		u.find("var y")
		u.Keys("v", "j", "c", "Are these used?", "Enter")
		u.Await("2 comments to send")
		u.Keys("S")
		rig.Await(t, "the comments", func() (bool, string) { return len(a.model.Asked("Name it total")) > 0, u.Screen() })
		asked := a.model.Asked("Name it total")[0]
		for _, part := range []string{"cart.go:1", "var x = 1", "cart.go:2-3", "var z = 3", "Are these used?"} {
			if !asked.Mentions(part) {
				t.Errorf("the prompt lacks %q", part)
			}
		}

		u.Await("was: var x = 1") // the view follows the turn by itself
		u.Keys("t")
		u.Await("Turn 2")
		u.Keys("Turn 2", "Enter")
		u.Await("1 file changed against the start of turn 2")
		u.Await("-var x = 1")
		u.Await("+var total = 1")
		u.Keys("u", "y")
		cart := filepath.Join(a.Session(a.session).Worktree.Path, "cart.go")
		u.awaitFile(cart, "var x = 1\nvar y = 2\nvar z = 3\n")
		u.awaitMinibuffer("turn 2")
		u.Keys("U")
		u.awaitFile(cart, "var total = 1\nvar y = 2\nvar z = 3\n")
	}, "claude")
}

func TestTheViewRevertsEditsChecksAndLands(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	var numbers strings.Builder
	for n := range 40 {
		fmt.Fprintf(&numbers, "line %d.\n", n+1)
	}
	r.Write("list.txt", numbers.String())
	r.Git("init", "-q")
	r.Git("add", ".")
	r.Git("commit", "-qm", "first")
	r.Configure("[worktree]\ncheck = 'echo looking; grep -q edited list.txt'\n")
	r.Setenv("EDITOR", r.Write(filepath.Join(r.Home, "editor"), "#!/bin/sh\nsed -i \"${1#+}s/\\$/ edited/\" \"$2\""))
	id := r.Shell("--worktree", "--title", "work")
	r.Must("send", "--wait", id, "sed -i '2s/line/good/; 35s/line/bad/' list.txt; echo new >extra.txt")

	u := sitDown(r, 100, 32, "attach", id)
	u.press("D")
	u.Await("+bad 35.")
	u.Keys("f")
	u.Await("1 of 2 seen")
	u.Keys("+")
	u.Await("line 12.")
	u.find("bad 35")
	u.Keys("X")
	u.awaitMinibuffer("Revert the hunk at lines 23-40 of list.txt?")
	u.Keys("y")
	u.Await("+2 -1")
	u.Keys("C")
	u.Await("looking")
	u.Await("failed")
	u.Keys("Escape")
	u.Await("check failed")
	u.press("I")
	u.Await("the check failed")
	u.Await("│ looking")
	u.Keys("Enter")
	u.Await("+good 2.")
	u.find("good 2")
	u.Keys("e")
	u.Await("good 2. edited")

	r.Git("commit", "-qm", "second", "--allow-empty")
	u.Keys("L")
	u.Await("main has gained 1 commit")
	u.Await("Untracked files that go in: extra.txt")
	u.Keys("s")
	u.Await("as one commit.")
	u.Keys("e", "C-u", "Improve the list", "Enter")
	u.Await("  Improve the list")
	u.Keys("y")
	u.awaitFile(filepath.Join(r.Work, "list.txt"), strings.Replace(numbers.String(), "line 2.", "good 2. edited", 1))
	u.awaitMinibuffer("landed")
	if subject := r.Git("log", "-1", "--format=%s"); strings.TrimSpace(subject) != "Improve the list" {
		t.Errorf("the commit is called %q", subject)
	}
}

// BenchmarkReviewFirstScreen measures from the key to the first screen of a diff of 1,000 files and 100,000 lines,
// all of which have changed since construct last looked.
func BenchmarkReviewFirstScreen(b *testing.B) {
	r := rig.New(b)
	write := func(dir, word string) {
		for file := range 1000 {
			var text strings.Builder
			for line := range 50 {
				fmt.Fprintf(&text, "\t%s%d := compute(%d, %d) // a line of ordinary length\n", word, line, file, line)
			}
			r.Write(filepath.Join(dir, fmt.Sprintf("pkg%d/file%d.go", file/20, file)), text.String())
		}
	}
	write(r.Work, "old")
	r.Git("init", "-q")
	r.Git("add", ".")
	r.Git("commit", "-qm", "first")
	s := r.Session(r.Shell("--worktree"))
	u := sitDown(r, 200, 50, "attach", s.ID)
	var git, view time.Duration
	for round := 0; b.Loop(); round++ {
		write(s.Cwd, fmt.Sprint("new", round))
		start := time.Now()
		r.Git("-C", s.Cwd, "diff")
		git, start = git+time.Since(start), time.Now()
		u.press("D")
		u.Await("1000 files changed")
		u.Await("compute(")
		view += time.Since(start)
		rig.Await(b, "the last line", func() (bool, string) {
			u.Keys("G")
			return strings.Contains(u.Screen(), "compute(199, 49)"), u.Screen()
		})
		u.Keys("q")
		u.awaitGone("files changed")
	}
	b.ReportMetric(float64(git.Milliseconds())/float64(b.N), "git-ms")
	b.ReportMetric(float64(view.Milliseconds())/float64(b.N), "view-ms")
}

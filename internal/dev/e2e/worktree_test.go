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

// rigInRepository returns a rig whose work folder is a repository with one commit, of main.go.
func rigInRepository(t *testing.T) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	r.Write("main.go", "package main\n")
	r.Write(".gitignore", ".env\n")
	r.Git("init", "-q")
	r.Git("add", ".")
	r.Git("commit", "-qm", "first")
	return r
}

func TestTwoWorktreesChangeOneFileAndOnlyOneMerges(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Write(".env", "from-env\n")
	r.Write(".worktreeinclude", ".env\n")
	r.Configure("[worktree]\nsetup = 'echo from-setup >>.env'\n")
	first, second := r.Shell("--worktree", "--title", "Fix the parser"), r.Shell("--worktree=rival")
	r.Must("send", first, "cat .env; echo one >>main.go; git commit -qam one; echo notes >new.txt")
	r.AwaitOutput(first, "from-env\nfrom-setup")
	r.Must("send", second, "echo two >main.go")
	r.AwaitSession(first, "its badges", func(s api.Session) bool {
		return s.Branch == "construct/fix-the-parser" && s.Added == 2 && slices.Equal(s.Overlap, []string{"main.go"})
	})
	rival := r.AwaitSession(second, "its badges", func(s api.Session) bool { return s.Added == 1 && s.Removed == 1 && len(s.Overlap) == 1 })
	if diff := r.Must("diff", first); !strings.Contains(diff, "\n+one\n") || !strings.HasSuffix(diff, "\n+notes") {
		t.Errorf("the diff is\n%s", diff)
	}
	r.Refused(1, "new.txt", "delete", first)

	r.Write("main.go", "unsaved\n")
	r.Refused(1, "uncommitted changes in main.go", "merge", first)
	r.Git("checkout", "-q", "main.go")
	tree := r.Session(first).Worktree.Path
	r.Write(".git/hooks/pre-commit", "#!/bin/sh\necho not tidy; exit 1")
	r.Refused(1, "not tidy", "merge", first)
	r.Must("merge", first, "--squash", "--no-verify", "--message", "Fix the parser")
	if got := r.Git("show", "--format=%s", "--name-only"); got != "Fix the parser\n\nmain.go\nnew.txt" {
		t.Errorf("the commit is\n%s", got)
	}
	if _, err := os.Stat(tree); err == nil || r.Git("branch", "--list", "construct/*") != "" {
		t.Error("the worktree or its branch is left")
	}
	r.AwaitSession(first, "retired", func(s api.Session) bool { return s.Archived && s.Worktree == nil && s.Added+len(s.Overlap) == 0 })
	r.AwaitSession(second, "no overlap", func(s api.Session) bool { return len(s.Overlap) == 0 })

	r.Refused(1, "conflicts with main in main.go", "merge", second)
	if text, _ := os.ReadFile(filepath.Join(rival.Worktree.Path, "main.go")); string(text) != "two\n" || r.Session(second).State != harness.Idle {
		t.Errorf("a refused merge disturbed the session, or left %q", text)
	}
	r.Must("delete", second, "--force")
	if got := r.Git("branch"); got != "* main" {
		t.Errorf("the branches are\n%s", got)
	}
}

func TestDiffAndBranchOfASessionInTheCheckout(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	id, neighbour := r.Shell(), r.Shell()
	r.AwaitSession(neighbour, "its branch", func(s api.Session) bool { return s.Branch == "main" })
	r.Must("send", id, "git switch -qc topic")
	r.AwaitSession(neighbour, "the new branch", func(s api.Session) bool { return s.Branch == "topic" })
	r.Write("trap.txt", "\x1b]0;owned\a\n")
	screen := r.Open(80, 24, "diff", id)
	screen.Await("+␛]0;owned␇")
	if raw := screen.Raw(); !strings.Contains(raw, "32m+") {
		t.Errorf("an addition is not green: %q", raw)
	}
	r.Refused(1, "has no worktree", "merge", id)
}

func TestAWorktreeNeedsARepositoryWithACommit(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Refused(1, "not a git repository", "new", "--no-tui", "--worktree", "shell")
	r.Git("init", "-q")
	r.Refused(1, "no commit yet", "new", "--no-tui", "--worktree", "shell")
	if left := r.Sessions(); len(left) != 0 {
		t.Errorf("sessions are left: %+v", left)
	}
}

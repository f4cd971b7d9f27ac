package landing

import (
	"strings"
	"testing"

	"construct/internal/api"
	"construct/internal/sys/git"
)

func TestAMessageIsProposedFromTheWork(t *testing.T) {
	files := []api.FileDiff{{Path: "x/a.go", Status: api.FileAdded}, {Path: "b.go", Status: api.FileModified}}
	uncommitted := git.Work{Changes: files, Uncommitted: files}
	for want, got := range map[string]string{
		"Fix it\n\nBecause.":     propose(git.Work{Messages: []string{"Fix it\n\nBecause."}}, "", "t", true),
		"One\n\n* One\n* Two":    propose(git.Work{Messages: []string{"One\n\nbody", "Two"}}, "", "t", true),
		"Add x/a.go\n":           propose(git.Work{Messages: []string{"One"}, Uncommitted: files[:1]}, "", "t", false),
		"Update a.go and b.go\n": propose(uncommitted, "Done.", "t", true),
		"Fixed the lexer's loop\n\nTask: t\n\n* Add x/a.go\n* Update b.go": propose(
			uncommitted, "I've fixed the `lexer`'s loop. It never ended.", "t", true),
	} {
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, not %q", got, want)
		}
	}
}

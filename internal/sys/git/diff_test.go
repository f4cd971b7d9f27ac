package git

import (
	"fmt"
	"strings"
	"testing"

	"construct/internal/api"
)

func summary(d api.Diff) string {
	var files []string
	for _, f := range d.Files {
		files = append(files, fmt.Sprintf("%s>%s +%d -%d", f.OldPath, f.Path, f.Added, f.Removed))
	}
	return strings.Join(files, "; ")
}

func TestDiffHoldsEverythingSinceTheBranchPointAndTouchesNothing(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	w := newWorktree(t, repo)
	sh(t, repo, "echo theirs >other; git add .; git commit -qm later; git config diff.noprefix true; git config color.ui always; git config diff.external false")
	sh(t, w.Path, `git mv a moved; git commit -qm move; rm src/b; ln -s x src/b; echo staged >staged; git add staged
		printf 'diff --git a/x b/x\nnew\n' >"né	w"; printf '\0' >binary; echo x >.env; git init -q nested; echo last >z`)
	before := everything(t, repo, w.Path)
	d, err := Diff(t.Context(), "", &w, DiffOptions{})
	const want = ">binary +0 -0; a>moved +0 -0; >né\tw +2 -0; >src/b +1 -1; >staged +1 -0; >z +1 -0"
	if err != nil || summary(d) != want {
		t.Fatalf("got %s, %v", summary(d), err)
	}
	for i, want := range []string{"Binary files", "rename to moved", "+diff --git a/x b/x\n+new\n", "new file mode 120000", "+++ b/staged", "+last\n"} {
		if !strings.Contains(d.Files[i].Patch, want) {
			t.Errorf("the patch of %s lacks %q:\n%s", d.Files[i].Path, want, d.Files[i].Patch)
		}
	}
	if d, err = Stats(t.Context(), w); err != nil || summary(d) != want || d.Files[0].Patch != "" {
		t.Errorf("stats: got %+v, %v", d, err)
	}
	if everything(t, repo, w.Path) != before {
		t.Error("looking changed a file or an index")
	}
}

func TestDiffLeavesOutWhatARebaseBroughtIn(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	w := newWorktree(t, repo)
	sh(t, repo, "echo theirs >other; git add .; git commit -qm later")
	sh(t, w.Path, "echo 10 >>a; git commit -qam mine; git rebase -q main")
	if d, err := Diff(t.Context(), "", &w, DiffOptions{}); err != nil || summary(d) != ">a +1 -0" {
		t.Errorf("got %s, %v", summary(d), err)
	}
}

func TestDiffOutsideAWorktreeIsAgainstHEAD(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	sh(t, repo, "echo 10 >>a; echo n >new")
	if d, err := Diff(t.Context(), repo+"/src", nil, DiffOptions{}); err != nil || summary(d) != ">a +1 -0; >new +1 -0" || d.Base != "HEAD" {
		t.Errorf("got %+v, %v", d, err)
	}
	_, err := Diff(t.Context(), t.TempDir(), nil, DiffOptions{})
	wantError(t, err, "not a git repository")
}

func TestAHugeDiffKeepsEveryNameAndOnlyWholePatches(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	sh(t, repo, `for f in 1 2 3 4 5 6; do { head -c 3500000 /dev/zero | tr '\0' x; echo end; } >f$f; done`)
	d, err := Diff(t.Context(), repo, nil, DiffOptions{})
	if err != nil || len(d.Files) != 6 {
		t.Fatalf("got %s, %v", summary(d), err)
	}
	for i, f := range d.Files {
		if whole := i < 4; f.Added != 1 || f.Truncated == whole || strings.HasSuffix(f.Patch, "end\n") != whole {
			t.Errorf("%s has %d bytes of patch; truncated: %t", f.Path, len(f.Patch), f.Truncated)
		}
	}
}

func TestADamagedWorktreeIsNotTakenForTheRepositoryAroundIt(t *testing.T) {
	t.Parallel()
	w := newWorktree(t, newRepo(t))
	sh(t, w.Path, "rm .git; cd ..; git init -qb main; git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m dotfiles")
	_, err := Diff(t.Context(), "", &w, DiffOptions{})
	wantError(t, err, "gone or damaged")
	_, err = Merge(t.Context(), w, MergeOptions{})
	wantError(t, err, "gone or damaged")
	wantError(t, remove(t.Context(), w, false), "--force")
}

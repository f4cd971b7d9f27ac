package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// changed lists the files of a checkout's diff.
func changed(t *testing.T, dir string) string {
	t.Helper()
	d, err := Diff(t.Context(), dir, nil, DiffOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, f := range d.Files {
		names = append(names, f.Path)
	}
	return strings.Join(names, " ")
}

func TestLookingRunsNoProgramOfTheRepositorys(t *testing.T) {
	const filter = `git config filter.x.clean "$trap"; echo '* filter=x' >.git/info/attributes`
	for name, plant := range map[string]string{
		"fsmonitor":      `git config core.fsmonitor "$trap"`,
		"external diff":  `git config diff.external "$trap"`,
		"textconv":       `git config diff.x.textconv "$trap"; echo '* diff=x' >.git/info/attributes`,
		"clean filter":   filter,
		"process filter": `git config filter.x.process "$trap"; echo '* filter=x' >.git/info/attributes`,
		"hook":           `cp "$trap" .git/hooks/post-index-change`,
		"submodule":      `git init -q sub; cd sub; echo 1 >f; git add f; git -c user.name=T -c user.email=t@example.com commit -qm f; (cd ..; git add sub; git commit -qm sub); touch -t 200101010000 f; ` + filter,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			trap := filepath.Join(t.TempDir(), "trap")
			if err := os.WriteFile(trap, []byte("#!/bin/sh\ntouch '"+trap+".ran'\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			sh(t, repo, `trap='`+trap+`'; chmod +x "$trap"; echo 10 >>a; echo new >c; `+plant)
			if files := changed(t, repo); files != "a c" || exists(trap+".ran") {
				t.Errorf("the diff has %q, and the program ran: %t", files, exists(trap+".ran"))
			}
			if sh(t, repo, "git add -N . || true; git diff || true"); !exists(trap + ".ran") {
				t.Error("plain git does not run the program either, so this proves nothing")
			}
		})
	}
}

func TestLookingFetchesNothing(t *testing.T) {
	repo := newRepo(t)
	sh(t, repo, `git config core.repositoryformatversion 1; git config extensions.partialClone o; git config remote.o.url .
		git config remote.o.uploadpack 'touch ran; false'; printf '%040d\n' 1 >.git/refs/heads/main`)
	if _, err := Diff(t.Context(), repo, nil, DiffOptions{}); err == nil || exists(filepath.Join(repo, "ran")) {
		t.Errorf("got %v, and the program ran: %t", err, exists(filepath.Join(repo, "ran")))
	}
}

func TestDiffInAwkwardRepositories(t *testing.T) {
	for name, prepare := range map[string]string{
		"split index":  "git update-index --split-index",
		"sparse index": "git sparse-checkout set --cone --sparse-index elsewhere",
		"no modes":     "git config core.fileMode false; chmod +x src/b",
		"CRLF":         `git config core.autocrlf true; rm src/b; git checkout -q src/b; touch -t 200101010000 src/b`,
		"own excludes": "echo junk >.git/info/exclude; touch junk",
		"SHA-256":      "rm -rf .git; git init -q --object-format=sha256; git add .; git -c user.name=T -c user.email=t@example.com commit -qm first",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			sh(t, repo, prepare+"; echo 10 >>a; echo new >'é f'")
			if files := changed(t, repo); files != "a é f" {
				t.Errorf("the diff has %q", files)
			}
		})
	}
}

func TestAPipeAmongGitsFilesStallsNothing(t *testing.T) {
	for _, name := range []string{"HEAD", "index"} {
		repo := newRepo(t)
		sh(t, repo, "rm .git/"+name+"; mkfifo .git/"+name)
		if _, err := Diff(t.Context(), repo, nil, DiffOptions{}); err == nil {
			t.Errorf("a pipe for %s went unnoticed", name)
		}
	}
}

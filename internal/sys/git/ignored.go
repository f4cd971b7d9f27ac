package git

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// builtNames are the names of ignored folders, and of a few files, that a build or an install makes again.
var builtNames = strings.Fields(`node_modules bower_components vendor deps Pods .venv venv .tox .nox .direnv
	build _build .build builddir cmake-build-* bazel-* dist dist-newstyle out bin obj target DerivedData zig-out
	__pycache__ .cache .*_cache .*-cache zig-cache .gradle .next .nuxt .svelte-kit .turbo .vite .angular .dart_tool
	.stack-work .terraform coverage htmlcov .nyc_output *.egg-info *.pyc *.o *.tsbuildinfo .eslintcache .DS_Store`)

// isBuilt reports whether a path lies in such a folder, or in one that is tagged as a cache.
func isBuilt(root, name string) bool {
	for ; name != "." && name != "/"; name = filepath.Dir(name) {
		base := filepath.Base(name)
		matches := func(pattern string) bool {
			ok, _ := filepath.Match(pattern, base) // the patterns are well formed
			return ok
		}
		if slices.ContainsFunc(builtNames, matches) || exists(filepath.Join(root, name, "CACHEDIR.TAG")) {
			return true
		}
	}
	return false
}

// ignoredFiles lists the checkout's ignored regular files, apart from those that builds make again.
func ignoredFiles(ctx context.Context, root string) (files []string, err error) {
	entries, err := in(root, nil).list(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all",
		"--untracked-files=all", "--ignored=matching")
	for _, entry := range entries {
		name, ignored := strings.CutPrefix(entry, "!! ")
		if !ignored || err != nil {
			continue
		}
		err = filepath.WalkDir(filepath.Join(root, name), func(path string, d fs.DirEntry, err error) error {
			name := strings.TrimPrefix(path, root+"/")
			switch {
			case errors.Is(err, fs.ErrNotExist): // a program that still runs there removed it
			case err != nil:
				return err
			case d.IsDir() && (isBuilt(root, name) || d.Name() == ".git"):
				return fs.SkipDir
			case d.Type().IsRegular() && !isBuilt(root, name):
				files = append(files, name)
			}
			return ctx.Err()
		})
	}
	return files, err
}

// notePrepared stores which ignored files were copied in or made by the set-up command.
func notePrepared(ctx context.Context, c Checkout) error {
	files, err := ignoredFiles(ctx, c.Root)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.GitDir, preparedFiles), []byte(strings.Join(files, "\x00")), 0o600)
}

// ignoredWork returns the ignored files that the session made, and the prepared ones that it has changed since.
// A copy of the source checkout's file is neither.
func ignoredWork(ctx context.Context, c Checkout, source string) (made, changed []string, err error) {
	files, err := ignoredFiles(ctx, c.Root)
	list := filepath.Join(c.GitDir, preparedFiles)
	text, _ := os.ReadFile(list) // an older release made no list
	prepared := map[string]bool{}
	for name := range strings.SplitSeq(string(text), "\x00") {
		prepared[name] = true
	}
	for _, name := range files {
		switch path := filepath.Join(c.Root, name); {
		case prepared[name] && !newer(path, list), sameContent(path, filepath.Join(source, name)):
		case prepared[name]:
			changed = append(changed, name)
		default:
			made = append(made, name)
		}
	}
	return made, changed, err
}

func newer(path, than string) bool {
	a, errA := os.Stat(path)
	b, errB := os.Stat(than)
	return errA != nil || errB != nil || a.ModTime().After(b.ModTime())
}

func sameContent(pathA, pathB string) bool {
	const largest = 64 << 20
	a, errA := os.Stat(pathA)
	b, errB := os.Stat(pathB)
	if errA != nil || errB != nil || a.Size() != b.Size() || a.Size() > largest || !b.Mode().IsRegular() {
		return false
	}
	textA, errA := os.ReadFile(pathA)
	textB, errB := os.ReadFile(pathB)
	return errA == nil && errB == nil && bytes.Equal(textA, textB)
}

// ignoredLinks lists the untracked links that stand in for an ignored folder, such as a node_modules that is shared
// with another checkout. Git does not ignore them, since a pattern that ends in "/" matches only a real folder.
func ignoredLinks(ctx context.Context, g git) ([]string, error) {
	untracked, err := g.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	return ignoredLinksAmong(ctx, g, untracked)
}

func ignoredLinksAmong(ctx context.Context, g git, untracked []string) ([]string, error) {
	links := slices.DeleteFunc(untracked, func(name string) bool {
		path := filepath.Join(g.dir, name)
		if _, err := os.Readlink(path); err != nil {
			return true
		}
		target, err := os.Stat(path)
		return err == nil && !target.IsDir()
	})
	if len(links) == 0 {
		return nil, nil
	}
	// Ask git about a copy of the ignore files, with real folders in the links' places.
	dir, err := scratchDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for i, name := range links {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			return nil, err
		}
		for parent := name; parent != "."; {
			parent = filepath.Dir(parent)
			// There may be none, or it may have been copied for another link.
			_ = copyFile(filepath.Join(g.dir, parent, ".gitignore"), filepath.Join(dir, parent, ".gitignore"))
		}
		links[i] = "./" + name // a leading colon would be pathspec magic
	}
	gitDir, err := g.run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	g = g.with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir).feed(links)
	g.dir = dir
	ignored, err := g.list(ctx, "check-ignore", "-z", "--stdin", "--no-index")
	if exitedWith(err, 1) { // none is
		return nil, nil
	}
	for i, name := range ignored {
		ignored[i] = strings.TrimPrefix(name, "./")
	}
	return ignored, err
}

// excluding returns the pathspecs for everything but some paths.
func excluding(paths []string) []string {
	specs := []string{"."}
	for _, path := range paths {
		specs = append(specs, ":(exclude,literal)"+path)
	}
	return specs
}

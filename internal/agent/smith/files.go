package smith

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/store/memory"
	"construct/internal/sys/paths"
)

// maxFile is the size in bytes of the largest file that a tool reads or changes.
const maxFile = 16 << 20

// files is what the file tools know of the session's folders. Its paths have no links in them.
type files struct {
	cwd, home string
	own       []string // where the session is meant to write
	free      []string // where it may write without approval
	confined  bool     // it may not even ask to write elsewhere
	keys      *strings.Replacer
	rules     harness.Asker // says which files a search must leave out; may be nil
}

func newFiles(dirs paths.Dirs, spec harness.Spec, keys *strings.Replacer) files {
	scope, notes := spec.Scope, memory.For(dirs, spec.Cwd)
	f := files{
		cwd: spec.Cwd, home: harness.Env(spec.Env).Get("HOME"), keys: keys,
		confined: scope.WorkspaceWrite || len(scope.AllowTools)+len(scope.DenyTools)+len(scope.AddDirs) > 0,
	}
	f.free = f.resolveAll(
		slices.Concat(spec.ApprovePaths, filepath.SplitList(harness.Env(spec.Env).Get("CONSTRUCT_AUTO_APPROVE_PATHS"))))
	own := slices.Concat([]string{spec.Cwd}, scope.AddDirs, f.free)
	if !scope.WorkspaceWrite {
		own = append(own, notes.Global, notes.Project)
	}
	f.own = f.resolveAll(own)
	if real, err := f.resolve("."); err == nil {
		f.cwd = real
	}
	return f
}

// resolveAll leaves out a path that is empty or cannot be resolved, which then grants nothing.
func (f files) resolveAll(all []string) (resolved []string) {
	for _, path := range all {
		if real, err := f.resolve(path); err == nil && path != "" && !slices.Contains(resolved, real) {
			resolved = append(resolved, real)
		}
	}
	return resolved
}

// resolve returns where a path leads, whether or not anything is there yet.
func (f files) resolve(path string) (string, error) {
	return follow(f.cwd, paths.Untilde(path, f.home), 0)
}

func follow(dir, path string, links int) (string, error) {
	const mostLinks = 40
	if links > mostLinks {
		return "", fmt.Errorf("%s: too many links", path)
	}
	if !filepath.IsAbs(path) {
		path = dir + "/" + path // Join would take out a ".." that comes after a link
	}
	real, err := paths.Real(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return real, err
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if parent, err = follow(dir, parent, links); err != nil {
		return "", err
	}
	real = filepath.Join(parent, name)
	if target, err := os.Readlink(real); err == nil {
		return follow(parent, target, links+1)
	}
	return real, nil
}

// within reports whether path is one of the roots or lies under one.
func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		rel, err := filepath.Rel(root, path)
		return err == nil && filepath.IsLocal(rel)
	})
}

// short writes a path from the session's folder, if it lies there.
func (f files) short(path string) string {
	if rel, err := filepath.Rel(f.cwd, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

package session

import (
	"cmp"
	"path/filepath"

	"construct/internal/api"
	"construct/internal/sys/git"
)

// ProjectOf returns the name and the folder of the project of a session that works in cwd, and may have a worktree.
func ProjectOf(cwd string, w *api.Worktree) (name, dir string) {
	if w != nil {
		cwd = cmp.Or(w.Repo, cwd)
	}
	dir = git.Locate(cwd).ProjectDir()
	return filepath.Base(dir), dir
}

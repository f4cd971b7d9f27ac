package session

import (
	"path/filepath"

	"construct/internal/api"
	"construct/internal/sys/git"
)

// ProjectOf returns the name and the folder of the project of a session that works in cwd, and may have a worktree of
// its own. worktree is the one that cwd lies in, unless that is the repository's main one.
func ProjectOf(cwd string, own *api.Worktree) (name, dir, worktree string) {
	checkout := git.Locate(cwd)
	if checkout.Linked() {
		worktree = checkout.Root
	}
	if own != nil && own.Repo != "" {
		checkout = git.Locate(own.Repo)
	}
	dir = checkout.ProjectDir()
	return filepath.Base(dir), dir, worktree
}

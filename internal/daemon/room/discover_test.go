package room

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestDiscovery(t *testing.T) {
	w := newWorld(t)
	shared := func(cwd, env, named string) string {
		rooms, err := Discover(cwd, env, named)
		check(t, err)
		if named == "" && strings.HasPrefix(rooms[0], repoPrefix) {
			rooms[0] = "REPO"
		}
		return strings.Join(rooms, " ")
	}
	w.write("src/.construct", "a file of that name")
	equal(t, "no files", shared(w.project, "", ""), "REPO")
	w.write(".construct/shared-rooms", "\ufeffcafé\r\n# a comment\r\n\r\n  shared:ops # why\r\nshared:")
	w.write(".agents-room/shared-rooms", "ops\ncafe\u0301\t\nold")
	env := SharedIn([]string{"CONSTRUCT_ROOM_SHARED=a, shared:ops,", "OTHER=x", "AGENTS_ROOM_SHARED=b"})
	const all = "REPO shared:a shared:ops shared:b shared:café shared:old"
	equal(t, "from a folder below", shared(filepath.Join(w.project, "src"), env, ""), all)
	w.write(".git/worktrees/w/HEAD", "ref: refs/heads/w")
	w.write(".git/worktrees/w/commondir", "../..")
	w.write("tree/.git", "gitdir: ../.git/worktrees/w")
	equal(t, "from a worktree", shared(filepath.Join(w.project, "tree"), env, ""), all)
	equal(t, "a named room", shared(w.project, env, "solo"), "shared:solo")
	w.write(".construct/shared-rooms", "caf\xe9")
	if _, err := Discover(w.project, "", ""); err == nil || !strings.Contains(err.Error(), "line 1 of shared-rooms is not UTF-8") {
		t.Errorf("Latin-1: got %v", err)
	}
}

package git

import (
	"testing"

	"construct/internal/api"
)

func TestRemoveLosesNothingUnlessForced(t *testing.T) {
	t.Parallel()
	const (
		work   = "echo 10 >>a; git commit -qam ten; echo 11 >>a; git commit -qam eleven"
		squash = "git merge -q --squash construct/s1; git commit -qm squashed"
	)
	for _, c := range []struct{ name, inWorktree, inRepo, lost string }{
		{"untouched", "", "", ""},
		{"built files", "mkdir -p build/x; echo x >build/x/o", "", ""},
		{"an ignored file of its own", "echo x >.env.db", "", "ignored files that the session made (.env.db)"},
		{"a copy of the checkout's ignored file", "echo x >.env", "echo x >.env", ""},
		{"assumed unchanged", "git update-index --assume-unchanged a; echo 10 >>a", "", "uncommitted changes (a)"},
		{"skipped", "git update-index --skip-worktree a; echo 10 >>a", "", "uncommitted changes (a)"},
		{"a link to an ignored folder", "ln -s /usr build", "", ""},
		{"the same line with other indentation", "echo '    c()' >>a", "echo 'c()' >>a; git commit -qam c", "uncommitted changes (a)"},
		{"dropped by a merge driver", work, `echo 0 >a; echo 'a merge=ours' >.git/info/attributes; git commit -qam zero
			git config merge.ours.driver true`, "eleven"},
		{"squashed, then changed elsewhere", work, squash + "; sed -i 1d a; git commit -qam again", ""},
		{"untracked", "echo x >notes", "git config status.showUntrackedFiles no", "uncommitted changes (notes)"},
		{"only staged", "echo x >>a; git add a; seq 9 >a", "", "uncommitted changes (a)"},
		{"commits", work, "", "eleven"},
		{"an empty commit", "git commit -q --allow-empty -m thoughts", "", "thoughts"},
		{"detached commits", "git switch -q --detach; " + work, "", "eleven"},
		{"commits on the branch that it left", work + "; git switch -q --detach main", "", "eleven"},
		{"commits, and the folder deleted", work + `; rm -rf "$PWD"`, "", "eleven"},
		{"the folder deleted", `rm -rf "$PWD"`, "", ""},
		{"commits in a submodule", `git -c protocol.file.allow=always submodule -q add "$(git rev-parse --git-common-dir)" lib
			git -C lib -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m inner; git commit -qam lib`, "git merge -q construct/s1", "submodules (lib)"},
		{"merged", work, "git merge -q construct/s1", ""},
		{"kept on another branch", work, "git branch keep construct/s1", ""},
		{"squashed", work, squash, ""},
		{"squashed, then rewritten", work, squash + "; echo other >a; git commit -qam again", "eleven"},
		{"squashed in part", work, "git cherry-pick construct/s1~", "eleven"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			w := newWorktree(t, repo)
			sh(t, w.Path, c.inWorktree)
			sh(t, repo, c.inRepo)
			if c.lost != "" {
				before := everything(t, repo, w.Path)
				wantError(t, remove(t.Context(), w, false), c.lost, "--force")
				if everything(t, repo, w.Path) != before {
					t.Error("a refusal changed something")
				}
			}
			for range 2 {
				if err := remove(t.Context(), w, c.lost != ""); err != nil {
					t.Fatal(err)
				}
			}
			wantOutput(t, repo, "git branch --list 'construct/*'; git worktree list | grep -c .; test ! -e "+w.Path, "1")
		})
	}
}

func TestOnlyConstructsOwnWorktreesAreRemoved(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	sh(t, repo, "git worktree add -q ../theirs")
	before := everything(t, repo+"/..")
	for _, w := range []api.Worktree{{Path: repo, Repo: repo, Branch: "main"}, {Path: repo + "/../theirs", Repo: repo, Branch: "theirs"}} {
		if err := remove(t.Context(), w, true); err != nil {
			t.Error(err)
		}
	}
	if everything(t, repo+"/..") != before {
		t.Error("the user's own checkout was touched")
	}
}

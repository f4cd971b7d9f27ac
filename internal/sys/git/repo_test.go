package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"construct/internal/api"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// sh runs a script in a folder and returns its output.
func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, withoutRepository(nil)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func newRepo(t *testing.T) string {
	t.Helper()
	repo := filepath.Join(Resolve(t.TempDir()), "my répo")
	sh(t, filepath.Dir(repo), `mkdir -p "my répo/src"; cd "my répo"; git init -qb main; git config user.name T; git config user.email t@example.com
		seq 9 >a; echo b >src/b; printf '.env*\nbuild/\n' >.gitignore; git add .; git commit -qm first`)
	return repo
}

func newWorktree(t *testing.T, repo string) api.Worktree {
	t.Helper()
	w, _, err := Create(t.Context(), Request{Cwd: repo, Dir: filepath.Join(t.TempDir(), "w"), Name: "s1"})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// everything returns every file, index and ref under some folders: all but the object store.
func everything(t *testing.T, dirs ...string) string {
	t.Helper()
	var all strings.Builder
	for _, dir := range dirs {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == "objects" {
				return fs.SkipDir
			}
			if entry.Type().IsRegular() && entry.Name() != "ORIG_HEAD" {
				data, err := os.ReadFile(path)
				all.WriteString(path + "\n" + string(data))
				return err
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all.String()
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func wantOutput(t *testing.T, dir, script, want string) {
	t.Helper()
	if got := sh(t, dir, script); got != want {
		t.Errorf("%s: got\n%s\nwant\n%s", script, got, want)
	}
}

func remove(ctx context.Context, w api.Worktree, force bool) error {
	_, err := Remove(ctx, w, RemoveOptions{Force: force})
	return err
}

// shell returns a set-up that runs a script.
func shell(script string) func(context.Context, api.Worktree) error {
	return func(ctx context.Context, w api.Worktree) error {
		var out strings.Builder
		err := Script{
			Argv: []string{"sh", "-c", script}, Dir: w.Path, Output: &out, Limit: time.Minute,
			Env: append(os.Environ(), "CONSTRUCT_WORKTREE_SOURCE="+w.Repo),
		}.Run(ctx)
		if err != nil {
			return fmt.Errorf("%w: %s", err, &out)
		}
		return nil
	}
}

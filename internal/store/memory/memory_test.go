package memory

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"construct/internal/sys/paths"
)

func TestARepositorysWorktreesShareItsMemory(t *testing.T) {
	top, dirs := t.TempDir(), paths.Under(t.TempDir())
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `mkdir -p app/src other/app; ln -s app link; cd app; git init -q
		git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m first; git worktree add -q ../tree`)
	cmd.Dir, cmd.Env = top, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	app := For(dirs, filepath.Join(top, "app"))
	if text, err := Read(app.Project); text != "" || err != nil {
		t.Errorf("before any note: %q, %v", text, err)
	}
	if err := app.Make(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(app.Project, []byte("uses tabs"), 0o600); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{"app/src": "uses tabs", "tree": "uses tabs", "link": "uses tabs", "other/app": ""} {
		files := For(dirs, filepath.Join(top, dir))
		if text, err := Read(files.Project); text != want || err != nil || files.Global != app.Global {
			t.Errorf("%s: got %q, %v from %+v", dir, text, err, files)
		}
	}
}

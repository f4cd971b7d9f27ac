package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSoftwareShowsProgramsAndNothingPrivate(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(root)
	for _, file := range []string{"home/.ssh/key", "home/.cargo/credentials", "home/.cargo/bin/cargo", "home/.local/lib/x",
		"home/.local/bin/x", "home/n/node_modules/agent/bin/cli", "home/state/bin/construct", "home/work/bin/x", "home/loose"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"home/.local/bin/agent": "home/n/node_modules/agent/bin/cli", "home/.local/bin/loose": "home/loose",
		"home/work/bin/planted": "home/.ssh/key", "home/work/tools": "home/.ssh",
	} {
		if err := os.Symlink(filepath.Join(root, target), link); err != nil {
			t.Fatal(err)
		}
	}
	home := filepath.Join(root, "home")
	t.Setenv("HOME", home)
	t.Setenv("PATH", strings.ReplaceAll("~:/:.:~/.cargo/bin:~/.local/bin:~/state/bin:~/work/bin:~/work/tools", "~", home))

	var got []string
	for _, m := range (box{Request: Request{Home: "private"}, folders: []string{home + "/work"}, secrets: []string{home + "/state"}}).software("planted").shown {
		if rest, inside := within(m.source, root); inside || m.source == "/" {
			got = append(got, rest)
		}
	}
	if want := []string{"home/.cargo/bin", "home/.local/bin", "home/.local/lib", "home/n/node_modules"}; !slices.Equal(got, want) {
		t.Errorf("shown: %q, want %q", got, want)
	}
}

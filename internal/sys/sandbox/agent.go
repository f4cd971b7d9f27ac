package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"construct/internal/sys/git"
	"construct/internal/sys/paths"
)

// CheckScratch says why this bubblewrap cannot make a sandbox with scratch folders here. It tries one on dir.
func CheckScratch(ctx context.Context, bwrap, dir string) error {
	out, err := exec.CommandContext(ctx, bwrap, "--unshare-all", "--ro-bind", "/", "/", "--overlay-src", dir, "--tmp-overlay", dir,
		"/bin/sh", "-c", ":").CombinedOutput()
	if err != nil {
		return errors.New(cmp.Or(strings.TrimSpace(string(out)), err.Error()))
	}
	return nil
}

// userFiles returns the mounts that show the user's files to an agent that may change only the session's folders.
// What the system's servers keep under /run and /var stays out, since their sockets are there.
func (b box) userFiles(s *readableSoftware) []mount {
	top, _ := os.ReadDir("/")
	for _, entry := range top {
		if entry.Name() != "proc" && entry.Name() != "dev" {
			s.show("/" + entry.Name())
		}
	}
	s.show(git.Locate(b.folders[0]).Root)
	var shown []mount
	if s.userHome != "" && s.userHome != "/" && !b.holds(s.userHome) {
		shown = append(shown, mount{source: s.userHome, target: s.userHome})
		if named := filepath.Clean(os.Getenv("HOME")); !s.inSight(named) && named != s.userHome {
			shown = append(shown, mount{source: s.userHome, target: named})
		}
	}
	readOnly := []string{b.dirs.Config, b.dirs.Data}
	for _, dir := range b.folders { // what is written there would run outside, with construct's next git command
		readOnly = append(readOnly, filepath.Join(dir, ".git"))
	}
	for _, path := range readOnly {
		if info, err := os.Lstat(path); err == nil && (info.Mode()&os.ModeSymlink == 0 || !b.holds(path)) {
			shown = append(shown, mount{source: path, target: paths.Follow(path)})
		}
	}
	return shown
}

// storage returns the mounts of the kept and the scratch paths.
func (b box) storage() (shown []mount, _ error) {
	for i, path := range slices.Concat(b.Kept, b.Scratch) {
		scratch := i >= len(b.Kept)
		if scratch || strings.HasSuffix(path, "/") {
			if err := os.MkdirAll(path, 0o700); err != nil {
				return nil, fmt.Errorf("preparing the sandbox: %w", err)
			}
		}
		if strings.HasSuffix(path, ".jsonl") {
			if log, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600); err == nil {
				_ = log.Close() // nothing was written
			}
		}
		source, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue // a file that the program has not needed so far
		}
		m := mount{source: source, target: filepath.Clean(path), writable: !scratch, scratch: scratch}
		if b.overHome() { // the links on the way are in sight
			m.target = source
		}
		shown = append(shown, m)
	}
	return shown, nil
}

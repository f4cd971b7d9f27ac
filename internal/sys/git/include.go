package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"construct/internal/sys/textfile"
)

const (
	includeFile    = ".worktreeinclude"
	maxIncludeSize = 1 << 20
)

// copyIncluded copies into a new worktree the files that git ignores and that .worktreeinclude lists.
func copyIncluded(ctx context.Context, g git, to string) error {
	patterns, err := textfile.Read(filepath.Join(g.dir, includeFile), maxIncludeSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	files, err := included(ctx, g, patterns)
	if err != nil {
		return err
	}
	for _, name := range files {
		target := filepath.Join(to, name)
		// What the branch tracks stays as it is, and a link that it tracks is not a way out of the worktree.
		if _, err := os.Lstat(target); err == nil || Resolve(target) != target {
			continue
		}
		if err := copyEntry(filepath.Join(g.dir, name), target); err != nil {
			return fmt.Errorf("copying what %s lists: %w", includeFile, err)
		}
	}
	return nil
}

func included(ctx context.Context, g git, patterns string) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--ignored"}
	for pattern := range strings.Lines(patterns) {
		pattern = strings.TrimSpace(pattern)
		if pattern != "" && pattern[0] != '#' {
			args = append(args, "--exclude="+pattern)
		}
	}
	listed, err := g.list(ctx, append(args, "--exclude=.git")...) // git wants at least one
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	g.stdin = "./" + strings.Join(listed, "\x00./") // a leading colon would be pathspec magic
	ignored, err := g.list(ctx, "check-ignore", "-z", "--stdin")
	if exitedWith(err, 1) { // none is
		return nil, nil
	}
	return ignored, err
}

func copyEntry(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil || info.IsDir() { // git lists a folder only if it is another repository
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	return copyFile(from, to)
}

// copyFile keeps the mode and the time, by which git tells whether an index can be trusted.
func copyFile(from, to string) error {
	src, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer src.Close()
	info, err := src.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", from)
	}
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

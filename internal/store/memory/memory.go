// Package memory locates and reads the two Markdown files in which agents keep notes for one another:
// one for everything, and one for each project.
package memory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"construct/internal/sys/git"
	"construct/internal/sys/paths"
	"construct/internal/sys/textfile"
)

// MaxSize is the size in bytes of the largest memory file that is read.
const MaxSize = 256 << 10

// Files are the memory of one project. They need not exist yet.
type Files struct {
	ProjectID string
	Global    string
	Project   string
}

// For returns the memory of the project that cwd lies in: its repository, whichever worktree of it, else the folder itself.
func For(dirs paths.Dirs, cwd string) Files {
	id := git.Locate(cwd).ProjectID()
	dir := filepath.Join(dirs.Data, "memory")
	return Files{ProjectID: id, Global: filepath.Join(dir, "global.md"), Project: filepath.Join(dir, "projects", id+".md")}
}

// Make creates the files' folders, so that a plain append to either file works.
func (f Files) Make() error { return os.MkdirAll(filepath.Dir(f.Project), 0o700) }

// Read returns the text of a memory file, which is empty until something is written there.
func Read(path string) (string, error) {
	text, err := textfile.Read(path, MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

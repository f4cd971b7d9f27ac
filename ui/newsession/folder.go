package newsession

import (
	"os"
	"path/filepath"
	"strings"

	"construct/internal/sys/paths"
	"construct/ui/dialog"
)

// completeFolder extends a path as far as the folders that begin with it agree. It reads the disk.
func completeFolder(typed, base string) string {
	dir, start := filepath.Split(typed)
	parent := resolveFolder(dir, base)
	entries, _ := os.ReadDir(parent) // a folder that cannot be read completes nothing
	var names []string
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), start) || start == "" && strings.HasPrefix(e.Name(), ".") {
			continue
		}
		if info, err := os.Stat(filepath.Join(parent, e.Name())); err == nil && info.IsDir() {
			names = append(names, e.Name()+"/")
		}
	}
	return dir + dialog.Complete(names, start)
}

func resolveFolder(typed, base string) string {
	typed = paths.Untilde(typed, os.Getenv("HOME"))
	if filepath.IsAbs(typed) {
		return filepath.Clean(typed)
	}
	return filepath.Join(base, typed)
}

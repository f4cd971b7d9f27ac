package paths

import (
	"os"
	"path/filepath"
	"strings"
)

// Tilde shortens a path under the home, for showing.
func Tilde(path string) string {
	if home := filepath.Clean(os.Getenv("HOME")); path == home || strings.HasPrefix(path, home+"/") {
		return "~" + path[len(home):]
	}
	return path
}

// Untilde puts home in the place of a leading ~. With no home, the path stays as it is.
func Untilde(path, home string) string {
	if home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

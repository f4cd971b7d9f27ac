package paths

import (
	"os"
	"path/filepath"
	"strings"
)

// Follow returns the file that opening or creating an absolute path would reach. Unlike filepath.EvalSymlinks, it
// follows a link whose target does not exist yet, and goes on through folders that do not.
func Follow(path string) string {
	const maxLinks = 40 // as in Linux
	done, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(done, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			done = next
			continue
		}
		links++
		if filepath.IsAbs(target) {
			done = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return done
}

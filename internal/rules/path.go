package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"construct/internal/sys/paths"
)

// Place is where a call is made.
type Place struct {
	Root string // of the session's checkout, with links resolved
	Cwd  string
	Home string
}

// file is a path both as it was written and as the system will follow it.
type file struct{ named, real string }

func (p Place) file(name string) file {
	name = paths.Untilde(name, p.Home)
	if !filepath.IsAbs(name) {
		name = p.Cwd + "/" + name
	}
	return file{filepath.Clean(name), paths.Follow(name)}
}

// Inside returns a path from the root, if it lies under it.
func (p Place) Inside(path string) (relative string, ok bool) {
	relative, err := filepath.Rel(p.Root, path)
	return relative, err == nil && p.Root != "" && filepath.IsLocal(relative)
}

// matchPath is true of a file that the rule's pattern names, or that lies in a folder that it names. As in .gitignore,
// a pattern without a slash matches at any depth. A strict rule, which denies or asks, then matches outside the
// checkout too, and ignores letter case, since some disks do.
func (r *Rule) matchPath(p Place, path string, strict bool) bool {
	pattern := r.spec
	name, inside := p.Inside(path)
	switch {
	case pattern == "":
		return true
	case strings.HasPrefix(pattern, "//"):
		pattern, name = pattern[2:], path[1:]
	case strings.HasPrefix(pattern, "~/"):
		if name, inside = (Place{Root: p.Home}).Inside(path); !inside {
			return false
		}
		pattern = pattern[2:]
	case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") || strings.HasPrefix(pattern, "**/"):
		if !inside && !strict {
			return false
		}
		if !inside {
			name = path[1:]
		}
		pattern = "**/" + pattern
	case !inside:
		return false
	default:
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	}
	if strict {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	pattern = strings.TrimSuffix(pattern, "/")
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

// allowsPath keeps git's own files, which can run programs, out of every pattern that does not name them.
func (r *Rule) allowsPath(p Place, f file) bool {
	inGit := slices.Contains(strings.Split(strings.ToLower(f.real), "/"), ".git")
	return r.matchPath(p, f.real, false) && (r.tool != Edit || !inGit || strings.Contains(r.spec, ".git/"))
}

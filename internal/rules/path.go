package rules

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"construct/harness"
	"construct/internal/sys/paths"
)

// Place is where a call is made.
type Place struct {
	Root string // of the session's checkout, with links resolved
	Cwd  string
	Home string
}

// file is a path both as it was written and as the system will follow it.
type file struct{ named, real location }

// location is an absolute path, and that path from each folder that a pattern can start at. It is empty from a folder
// that it does not lie in.
type location struct {
	path  string
	from  [anchors]string
	lower [anchors]string
}

// anchor is where a pattern starts.
type anchor int

const (
	atRoot anchor = iota
	atHome
	atTop
	anchors
)

func (p Place) locate(path string) location {
	l := location{path: path}
	for at, dir := range [anchors]string{p.Root, p.Home, "/"} {
		if name, inside := (Place{Root: dir}).Inside(path); inside {
			l.from[at], l.lower[at] = name, strings.ToLower(name)
		}
	}
	return l
}

func (p Place) file(name string) *file {
	name = paths.Untilde(name, p.Home)
	if !filepath.IsAbs(name) {
		name = p.Cwd + "/" + name
	}
	return &file{p.locate(filepath.Clean(name)), p.locate(paths.Follow(name))}
}

// maxExpanded is the most files that are judged for one pattern of a shell line.
const maxExpanded = 1000

// expand returns the files that a shell's pattern names now, and reports whether that is all of them.
func (p Place) expand(pattern string) (files []*file, all bool) {
	pattern = paths.Untilde(pattern, p.Home)
	top := p.Cwd
	if filepath.IsAbs(pattern) {
		top = "/"
	}
	parts := strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' })
	names := []string{top}
	for _, part := range parts {
		if strings.Contains(part, "[:") || part == "**" { // what these match depends on the shell
			return nil, false
		}
		var next []string
		for _, dir := range names {
			next = append(next, matchesIn(dir, part)...)
			if len(next) > maxExpanded {
				return nil, false
			}
		}
		names = next
	}
	for _, name := range names {
		files = append(files, p.file(name))
	}
	return files, true
}

// matchesIn matches one part of a pattern in a folder. As in a shell, only a dot matches a leading dot.
func matchesIn(dir, part string) (names []string) {
	if !strings.ContainsAny(part, "*?[") {
		return []string{dir + "/" + part}
	}
	entries, _ := os.ReadDir(dir) // the shell finds nothing there either
	for _, e := range entries {
		if doublestar.MatchUnvalidated(part, e.Name()) && (e.Name()[0] != '.' || part[0] == '.') {
			names = append(names, dir+"/"+e.Name())
		}
	}
	return names
}

// Inside returns a path from the root, if it lies under it.
func (p Place) Inside(path string) (relative string, ok bool) {
	relative, err := filepath.Rel(p.Root, path)
	return relative, err == nil && p.Root != "" && filepath.IsLocal(relative)
}

// pathPattern is the pattern of an Edit or a Read rule.
type pathPattern struct {
	at            anchor
	anyDepth      bool // as in .gitignore, a pattern without a slash matches at any depth
	itself, below string
}

// newPathPattern reads a pattern. That of a rule which denies or asks ignores letter case, since some disks do.
func newPathPattern(spec string, strict bool) (p pathPattern) {
	spec = strings.TrimSuffix(spec, "/")
	switch {
	case strings.HasPrefix(spec, "//"):
		p.at, spec = atTop, spec[2:]
	case strings.HasPrefix(spec, "~/"):
		p.at, spec = atHome, spec[2:]
	case !strings.Contains(spec, "/") || strings.HasPrefix(spec, "**/"):
		p.anyDepth, spec = true, "**/"+spec
	default:
		spec = strings.TrimPrefix(strings.TrimPrefix(spec, "./"), "/")
	}
	if strict {
		spec = strings.ToLower(spec)
	}
	p.itself, p.below = spec, spec+"/**"
	return p
}

// matchPath is true of a file that the rule's pattern names, or that lies in a folder that it names.
// A pattern for any depth that denies or asks matches outside the checkout too.
func (r *Rule) matchPath(l *location) bool {
	name := l.from[r.path.at]
	if r.Effect != harness.Allow {
		name = l.lower[r.path.at]
		if name == "" && r.path.anyDepth {
			name = l.lower[atTop]
		}
	}
	return r.spec == "" ||
		name != "" && (doublestar.MatchUnvalidated(r.path.itself, name) || doublestar.MatchUnvalidated(r.path.below, name))
}

// allowsPath keeps git's own files, which can run programs, out of every pattern that does not name them.
func (r *Rule) allowsPath(f *file) bool {
	return r.matchPath(&f.real) && (r.tool != Edit || !f.inGit() || strings.Contains(r.spec, ".git/"))
}

func (f *file) inGit() bool { return strings.Contains("/"+f.real.lower[atTop]+"/", "/.git/") }

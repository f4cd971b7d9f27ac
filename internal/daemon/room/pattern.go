package room

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"construct/internal/api"
	"construct/internal/sys/git"
)

const (
	maxPattern = 1024
	maxChoices = 32 // that a pattern's braces stand for
	allBelow   = "/**"
)

// pattern turns a path or glob into the form in which leases are compared: from the root of cwd's checkout,
// so that it means the same in every worktree, and ending in /** if it is a folder.
// Square brackets are themselves, since web frameworks put them in file names.
func pattern(cwd, path string) (string, error) {
	path = strings.TrimSpace(path)
	switch {
	case path == "":
		return "", api.Errorf(api.Invalid, "name a file, a folder or a glob")
	case len(path) > maxPattern:
		return "", api.Errorf(api.TooLarge, "the path is longer than %d bytes", maxPattern)
	case len(choices(path)) > maxChoices:
		return "", api.Errorf(api.TooLarge, "the braces in %s stand for more than %d patterns; claim their folder", path,
			maxChoices)
	}
	name := absolute(cwd, path)
	info, err := os.Stat(name)
	folder := strings.HasSuffix(path, "/") || err == nil && info.IsDir()
	here := git.Locate(cwd)
	root := here.Root
	if there := git.Locate(name); there.Common != "" && there.Common == here.Common {
		root = there.Root
	}
	if folder && !strings.HasSuffix(name, allBelow) {
		name = filepath.Join(name, allBelow)
	}
	if relative, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	return norm.NFC.String(name), nil
}

func absolute(cwd, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	return git.Resolve(path)
}

// choices expands braces, and stops once there are too many.
func choices(glob string) []string {
	done, todo := []string{}, []string{glob}
	for len(todo) > 0 && len(done)+len(todo) <= maxChoices {
		glob, todo = todo[0], todo[1:]
		start, end := innermostChoice(glob)
		if start < 0 {
			done = append(done, glob)
			continue
		}
		for choice := range strings.SplitSeq(glob[start+1:end], ",") {
			todo = append(todo, glob[:start]+choice+glob[end+1:])
		}
	}
	return append(done, todo...)
}

func innermostChoice(glob string) (start, end int) {
	start = -1
	for i, c := range glob {
		switch {
		case c == '{':
			start = i
		case c == '}' && start >= 0 && strings.Contains(glob[start:i], ","):
			return start, i
		case c == '}':
			start = -1
		}
	}
	return -1, -1
}

// overlap reports whether some path could match both patterns.
func overlap(a, b string) bool {
	if filepath.IsAbs(a) != filepath.IsAbs(b) {
		return false
	}
	others := choices(b)
	return slices.ContainsFunc(choices(a), func(a string) bool {
		return slices.ContainsFunc(others, func(b string) bool {
			return intersect(strings.Split(a, "/"), strings.Split(b, "/"), "**", func(a, b string) bool {
				return intersect([]rune(a), []rune(b), '*', func(a, b rune) bool { return a == b || a == '?' || b == '?' })
			})
		})
	})
}

// intersect reports whether one sequence fits both a and b, in which many stands for any run of items.
func intersect[T comparable](a, b []T, many T, fit func(a, b T) bool) bool {
	// Most pairs part before either has a run.
	for len(a) > 0 && len(b) > 0 && a[0] != many && b[0] != many {
		if !fit(a[0], b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
	// rest[j] says whether a[i:] and b[j:] meet; next is the same for i+1.
	rest, next := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			if moreA && a[i] == many || moreB && b[j] == many {
				rest[j] = moreA && next[j] || moreB && rest[j+1]
			} else {
				rest[j] = !moreA && !moreB || moreA && moreB && next[j+1] && fit(a[i], b[j])
			}
		}
		rest, next = next, rest
	}
	return next[0]
}

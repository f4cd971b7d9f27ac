package git

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/internal/sys/textfile"
)

// Checkout is the working tree that a folder lies in. Outside a repository it is the folder itself.
type Checkout struct {
	Root   string
	GitDir string // this working tree's own; empty outside a repository
	Common string // the one that all of the repository's worktrees share
	Bare   bool   // there is no working tree
}

// Locate finds dir's checkout for naming its project and branch. It reads a few small files and starts no git, since
// hooks and badges ask often. Whatever changes or measures a repository asks git instead.
func Locate(dir string) Checkout {
	dir = Resolve(dir)
	for root := dir; ; root = filepath.Dir(root) {
		gitDir := filepath.Join(root, ".git")
		if target, ok := strings.CutPrefix(readLine(gitDir), "gitdir: "); ok {
			gitDir = under(root, target)
		}
		if readLine(filepath.Join(gitDir, "HEAD")) != "" {
			return Checkout{Root: root, GitDir: gitDir, Common: under(gitDir, readLine(filepath.Join(gitDir, "commondir")))}
		}
		if filepath.Base(root) != ".git" && exists(filepath.Join(root, "objects")) && exists(filepath.Join(root, "refs")) &&
			readLine(filepath.Join(root, "HEAD")) != "" {
			return Checkout{Root: root, GitDir: root, Common: root, Bare: true}
		}
		if root == filepath.Dir(root) {
			return Checkout{Root: dir}
		}
	}
}

// Linked reports whether this is a further worktree of a repository, and one that the repository knows as its own.
func (c Checkout) Linked() bool {
	return filepath.Dir(c.GitDir) == filepath.Join(c.Common, "worktrees") && rootOf(c.GitDir) == c.Root
}

// rootOf returns the folder that a repository has on record for one of its worktrees.
func rootOf(gitDir string) string {
	return filepath.Dir(under(gitDir, readLine(filepath.Join(gitDir, "gitdir"))))
}

// Branch returns the branch that is checked out, or the start of the commit's id if none is.
func (c Checkout) Branch() string {
	if c.GitDir == "" {
		return ""
	}
	head := readLine(filepath.Join(c.GitDir, "HEAD"))
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok {
		return strings.TrimPrefix(branch, ".invalid") // all that a reftable repository keeps in this file
	}
	return head[:min(len(head), 7)]
}

// Project returns the folder that stands for the project: the same for all of a repository's worktrees.
func (c Checkout) Project() string {
	if c.Common == "" {
		return c.Root
	}
	return strings.TrimSuffix(c.Common, "/.git")
}

// Tip returns the commit that a branch was last moved to, or nothing if its ref has been packed since.
func (c Checkout) Tip(branch string) string {
	return readLine(filepath.Join(c.Common, branchRef(branch)))
}

// ProjectID names the project in a way that is safe in a file's name, and the same for all of its worktrees.
func (c Checkout) ProjectID() string {
	home := c.Project()
	sum := sha256.Sum256([]byte(home))
	// Stored memory and rooms go by this name, which leaves out combining marks.
	name := strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return '-'
		}
		return r
	}, filepath.Base(home))
	return strings.TrimLeft(fmt.Sprintf("%s-%x", slug(name), sum[:4]), "-")
}

const maxSlug = 40 // characters

// slug makes any words fit for the name of a file or a branch.
func slug(words string) string {
	name := []rune(strings.Join(strings.FieldsFunc(words, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '_'
	}), "-"))
	return strings.TrimRight(string(name[:min(len(name), maxSlug)]), "-")
}

// Resolve follows the symbolic links in as much of a path as exists.
func Resolve(path string) string {
	if resolved, err := paths.Real(path); err == nil {
		return resolved
	}
	path = filepath.Clean(path)
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

func under(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return Resolve(path)
}

// readLine returns what one of git's one-line files says, or nothing if there is no such file.
func readLine(path string) string {
	const longest = 8 << 10
	text, _ := textfile.Read(path, longest)
	return strings.TrimRight(text, "\n")
}

// ProjectDir is the folder in which a person opens the project: the checkout or, for a further worktree, the main one.
func (c Checkout) ProjectDir() string {
	if c.Linked() {
		return c.Project()
	}
	return c.Root
}

// BranchFor returns the branch that is named after some words, unless that is taken. It ends at the end of a word.
func BranchFor(words string) string {
	words = strings.ToLower(words)
	name := slug(words)
	for end := len(words); end > 0 && utf8.RuneCountInString(name) >= maxSlug-1; {
		if end = strings.LastIndexByte(words[:end], ' '); end > 0 && slug(words[:end]) != "" {
			name = slug(words[:end])
		}
	}
	return api.BranchPrefix + cmp.Or(name, "session")
}

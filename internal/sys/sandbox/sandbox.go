// Package sandbox runs a program that can write only to its session's folder: in a container if an image is
// configured, and else under bubblewrap.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"construct/internal/config"
	"construct/internal/sys/git"
	"construct/internal/sys/paths"
)

// home is where the private home appears.
const home = "/home/sandbox"

// Request says what to confine. The program starts in the current folder.
type Request struct {
	Argv  []string // empty for a shell
	Shell string   // the user's
	// Home is the folder to use as the private home. Without one, the user's own is shown, and cannot be changed.
	Home string
	// UserHome is the user's own home, if HOME names the private one. That then keeps its path.
	UserHome string
	// Kept are further writable paths. A folder's ends in a slash, and it is made if need be.
	Kept    []string
	Scratch []string // folders whose changes are lost when the program ends
	// Serve makes a socket, which appears in place of the daemon's, and returns its path. It may be nil.
	Serve      func() (string, error)
	AddDirs    []string
	Withheld   []string // further variables that point outside the sandbox
	ReadOnly   bool     // the current folder and AddDirs are shown but not writable
	NoTerminal bool     // it runs as a script
}

// Run runs the program on this process's terminal and returns its exit status.
func Run(d paths.Dirs, settings config.Sandbox, r Request) (int, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	if r.Home != "" {
		if err := os.MkdirAll(r.Home, 0o700); err != nil {
			return 0, err
		}
	}
	b := box{Request: r, Sandbox: settings, env: os.Environ(), dirs: d}
	for _, dir := range append([]string{cwd}, r.AddDirs...) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(cwd, dir)
		}
		if dir, err = filepath.EvalSymlinks(dir); err != nil {
			return 0, err
		}
		if dir == "/" {
			return 0, errors.New("a sandbox around / would confine nothing; choose a folder with --cwd")
		}
		b.folders = append(b.folders, dir)
	}
	for _, dir := range []string{d.Config, d.State, d.Data, d.Run, filepath.Dir(d.Socket())} {
		if dir, err = filepath.EvalSymlinks(dir); err != nil {
			return 0, err
		}
		if slices.Contains(b.folders, dir) {
			return 0, fmt.Errorf("%s is one of construct's own folders, which a sandbox must not reach; choose another", dir)
		}
		b.secrets = append(b.secrets, dir)
	}
	// The sandbox can rewrite its .git file, so only the repository's own record makes this a worktree of it.
	if c := git.Locate(cwd); (c.Root == b.folders[0] || b.overHome()) && c.Linked() && !b.holds(c.Common) {
		b.repository = c.Common
	}
	if settings.Image != "" && !b.overHome() && r.UserHome == "" {
		b.Serve = nil // construct's binary may not run in the image
		return b.runContainer()
	}
	return b.runBubblewrap()
}

// overHome reports whether the program sees the user's own home.
func (r Request) overHome() bool { return r.Home == "" }

// box is a request with its paths resolved.
type box struct {
	Request
	config.Sandbox
	dirs       paths.Dirs
	env        []string
	folders    []string // the current one first
	secrets    []string // construct's own folders
	repository string   // the git folder that a worktree needs to read, if it lies elsewhere
}

// holds reports whether a path lies in the session's folders.
func (b box) holds(path string) bool {
	return slices.ContainsFunc(b.folders, func(dir string) bool { _, in := within(path, dir); return in })
}

// mount puts something at a path inside. Without a source it is an empty folder that covers what lies there.
type mount struct {
	source, target string
	writable       bool
	scratch        bool // it can be written to, and the source does not change
}

// mounts returns the given mounts, the session's folders and home, and a cover for each of construct's folders that
// those would show. A mount comes after any that it lies in.
func (b box) mounts(shown []mount) []mount {
	for _, dir := range b.folders {
		shown = append(shown, mount{source: dir, target: dir, writable: !b.ReadOnly})
	}
	if b.repository != "" {
		shown = append(shown, mount{source: b.repository, target: b.repository})
	}
	all := slices.Clone(shown)
	switch {
	case b.UserHome != "": // as a mount, it cannot be exchanged for a link that the next start would follow
		all = append(all, mount{source: b.Home, target: b.Home, writable: true})
	case !b.overHome():
		all = append(all, mount{source: b.Home, target: home, writable: true})
	}
	for _, secret := range slices.Sorted(slices.Values(b.secrets)) {
		for _, m := range shown {
			rest, inside := within(secret, m.source)
			cover := mount{target: filepath.Join(m.target, rest)}
			covered := func(other mount) bool { _, in := within(cover.target, other.target); return in && other.source == "" }
			if inside && !slices.ContainsFunc(all, covered) {
				all = append(all, cover)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b mount) int { return cmp.Compare(len(a.target), len(b.target)) })
	return all
}

// within reports whether path is dir or lies in it, and where.
func within(path, dir string) (rest string, ok bool) {
	rest, err := filepath.Rel(dir, path)
	return rest, err == nil && filepath.IsLocal(rest)
}

// withheld reports whether a variable points at something that the sandbox does not have.
func (r Request) withheld(name string) bool {
	switch {
	case slices.Contains([]string{
		"SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "TMPDIR", "XDG_RUNTIME_DIR",
	}, name):
		return true
	case r.overHome():
		return false
	case strings.HasPrefix(name, "CONSTRUCT_"):
		return r.Serve == nil || strings.HasSuffix(name, "_MEMORY_FILE")
	}
	return strings.HasPrefix(name, "XDG_") || slices.Contains([]string{"OLDPWD", "ZDOTDIR", "HISTFILE"}, name) ||
		slices.Contains(r.Withheld, name)
}

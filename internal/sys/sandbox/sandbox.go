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
	Argv       []string // empty for a shell
	Shell      string   // the user's
	Home       string   // the folder to use as the private home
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
	if err := os.MkdirAll(r.Home, 0o700); err != nil {
		return 0, err
	}
	b := box{Request: r, Sandbox: settings, env: os.Environ()}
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
	if c := git.Locate(cwd); c.Root == b.folders[0] && c.Linked() && !b.holds(c.Common) {
		b.repository = c.Common
	}
	if settings.Image != "" {
		return b.runContainer()
	}
	return 0, b.execBubblewrap()
}

// box is a request with its paths resolved.
type box struct {
	Request
	config.Sandbox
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
}

// mounts returns the given mounts, the session's folders and home, and a cover for each of construct's folders that
// those would show. A mount comes after any that it lies in.
func (b box) mounts(shown []mount) []mount {
	for _, dir := range b.folders {
		shown = append(shown, mount{dir, dir, !b.ReadOnly})
	}
	if b.repository != "" {
		shown = append(shown, mount{source: b.repository, target: b.repository})
	}
	all := append(slices.Clone(shown), mount{b.Home, home, true})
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
	return strings.HasPrefix(name, "CONSTRUCT_") || strings.HasPrefix(name, "XDG_") || slices.Contains([]string{
		"SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "TMPDIR", "OLDPWD",
		"ZDOTDIR", "HISTFILE",
	}, name) || slices.Contains(r.Withheld, name)
}

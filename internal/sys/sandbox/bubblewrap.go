package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	// EnterCommand is the hidden command that calls Enter.
	EnterCommand = "__sandboxed"
	// self is where construct's binary appears, to run that command.
	self = "/run/construct"
)

// execBubblewrap replaces this process with bubblewrap.
//
// The root is built from a list and is not the host's made read-only, because a read-only mount does not stop a
// connection to a socket on it, and sockets such as the session bus run commands for whoever asks.
func (b box) execBubblewrap() error {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return errors.New("bubblewrap is not installed; install it, or set `image` under [sandbox] in config.toml to use " +
			"docker or podman")
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	program := b.Argv
	if len(program) == 0 {
		program = []string{b.Shell, "-i"} // a login shell would reset PATH, and the private home has no profile to fix it
	}
	argv := []string{bwrap, "--unshare-all", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	if b.Network {
		argv = append(argv, "--share-net")
	}
	readOnly := []string{"/"}
	for _, m := range b.mounts(append(b.software(program[0]), mount{source: binary, target: self})) {
		switch {
		case m.source == "":
			argv, readOnly = append(argv, "--tmpfs", m.target), append(readOnly, m.target)
		case m.writable:
			argv = append(argv, "--bind", m.source, m.target)
		default:
			argv = append(argv, "--ro-bind", m.source, m.target)
		}
	}
	for _, dir := range readOnly {
		argv = append(argv, "--remount-ro", dir)
	}
	// bubblewrap itself keeps the whole environment: the session's processes are known by it.
	for _, variable := range b.env {
		if name, _, _ := strings.Cut(variable, "="); b.withheld(name) {
			argv = append(argv, "--unsetenv", name)
		}
	}
	argv = append(argv, "--setenv", "HOME", home, "--chdir", b.folders[0], "--", self, EnterCommand)
	return syscall.Exec(bwrap, append(argv, program...), b.env)
}

// software returns read-only mounts for the system's programs, for those on PATH, and for the one to run.
func (b box) software(program string) []mount {
	s := readableSoftware{box: b}
	s.userHome, _ = filepath.EvalSymlinks(os.Getenv("HOME"))
	for _, dir := range []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix/store",
		"/gnu/store", "/home/linuxbrew"} {
		s.show(dir)
	}
	if resolver, err := filepath.EvalSymlinks("/etc/resolv.conf"); err == nil {
		s.show(resolver)
	}
	var links []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if s.showInstallation(dir) {
			entries, _ := os.ReadDir(dir)
			for _, e := range entries {
				if e.Type() == os.ModeSymlink {
					links = append(links, filepath.Join(dir, e.Name()))
				}
			}
		}
	}
	if path, err := exec.LookPath(program); err == nil {
		s.showTarget(path)
	}
	for _, link := range links {
		s.showTarget(link)
	}
	return s.shown
}

// readableSoftware collects the software that a sandbox may read.
type readableSoftware struct {
	box
	userHome string
	shown    []mount
}

// show adds a path, unless it is in sight already or would give away too much. It reports whether it did.
func (s *readableSoftware) show(path string) bool {
	source, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return false
	}
	path = filepath.Clean(path)
	holdsPath := func(dir string) bool { _, in := within(path, dir); return in }
	holdsSource := func(dir string) bool { _, in := within(source, dir); return in }
	tooWide := func(private string) bool { _, in := within(private, source); return in }
	if slices.ContainsFunc([]string{s.userHome, "/tmp", "/run", "/var/tmp"}, tooWide) ||
		slices.ContainsFunc(s.secrets, holdsSource) ||
		// A link in a folder that the sandbox can write to must not decide what the next sandbox sees.
		s.holds(path) || s.holds(source) ||
		slices.ContainsFunc(s.shown, func(m mount) bool { return holdsPath(m.target) }) {
		return false
	}
	s.shown = append(s.shown, mount{source: source, target: path})
	return true
}

// showInstallation adds a folder of programs and what they load, and reports whether that folder is new.
func (s *readableSoftware) showInstallation(dir string) bool {
	if prefix, _, inPackage := strings.Cut(dir, "/node_modules/"); inPackage {
		return s.show(prefix + "/node_modules")
	}
	added := s.show(dir)
	if added && filepath.Base(dir) == "bin" {
		for _, name := range []string{"lib", "lib64", "libexec", "pyvenv.cfg"} {
			s.show(filepath.Join(dir, "..", name))
		}
	}
	return added
}

// showTarget adds the installation that a link to a program leads to, and those on the way.
func (s *readableSoftware) showTarget(link string) {
	const maxLinks = 40
	for range maxLinks {
		if !filepath.IsAbs(link) || s.holds(link) {
			return
		}
		s.showInstallation(filepath.Dir(link))
		next, err := os.Readlink(link)
		if dir, _ := filepath.EvalSymlinks(filepath.Dir(link)); err == nil && !filepath.IsAbs(next) {
			next = filepath.Join(dir, next)
		}
		link = next // empty at the program itself
	}
}

// Enter runs inside bubblewrap, and replaces itself with the program. It first takes the terminal for a process
// group of its own: bubblewrap's has no number in here, which breaks job control, and Ctrl+C would end bubblewrap.
func Enter(argv []string) error {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return fmt.Errorf("%s is not to be found in the sandbox; put its folder on PATH, or pass it with --add-dir", argv[0])
	}
	// Nothing in here could continue the program itself after Ctrl+Z.
	signal.Ignore(syscall.SIGTTOU, syscall.SIGTSTP)
	if term.IsTerminal(0) { // a check has none
		if err := errors.Join(unix.Setpgid(0, 0), unix.IoctlSetPointerInt(0, unix.TIOCSPGRP, os.Getpid())); err != nil {
			return fmt.Errorf("taking the terminal: %w", err)
		}
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTTOU) // a caught signal is reset by exec
	return fmt.Errorf("starting %s: %w", path, syscall.Exec(path, argv, os.Environ()))
}

package sandbox

import (
	"cmp"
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

	"construct/harness"
	"construct/internal/sys/keeper"
	"construct/internal/sys/paths"
)

const (
	// EnterCommand is the hidden command that calls Enter.
	EnterCommand = "__sandboxed"
	// self is where construct's binary appears, to run that command.
	self = "/run/construct"
	// pathVar holds the PATH that a sandbox with a private home began with.
	pathVar = "CONSTRUCT_SANDBOX_PATH"
)

// runBubblewrap runs the program under bubblewrap. Unless there is a socket to serve, bubblewrap replaces this process.
func (b box) runBubblewrap() (int, error) {
	bwrap, err := exec.LookPath("bwrap")
	switch {
	case err != nil:
		return 0, errors.New("bubblewrap is not installed; install it, or set `image` under [sandbox] in config.toml to use " +
			"docker or podman")
	case b.holds(paths.Follow(filepath.Dir(bwrap))):
		return 0, fmt.Errorf("%s lies in a folder that the sandbox can write to; take that folder off PATH", bwrap)
	}
	args, err := b.bubblewrapArgs()
	if err != nil {
		return 0, err
	}
	if b.Serve == nil {
		return 0, syscall.Exec(bwrap, append([]string{bwrap}, args...), b.env)
	}
	// A session's end signals each of its processes. The socket and bubblewrap stay until the program has had its last word.
	signal.Ignore(endingSignals...)
	cmd := exec.Command(bwrap, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(exit.ExitCode(), 1), nil
	}
	return 0, err
}

var endingSignals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}

// bubblewrapArgs builds the root from a list. It is not the host's made read-only, because a read-only mount does not
// stop a connection to a socket on it, and sockets such as the session bus run commands for whoever asks.
func (b box) bubblewrapArgs() ([]string, error) {
	program := b.Argv
	if len(program) == 0 {
		program = []string{b.Shell, "-i"}
	}
	mounts, err := b.bubblewrapMounts(program[0])
	if err != nil {
		return nil, err
	}
	args := []string{"--unshare-all", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	if b.Network || b.overHome() {
		args = append(args, "--share-net")
	}
	readOnly := []string{"/"}
	for _, m := range mounts {
		switch {
		case m.source == "":
			args, readOnly = append(args, "--tmpfs", m.target), append(readOnly, m.target)
		case m.scratch:
			args = append(args, "--overlay-src", m.source, "--tmp-overlay", m.target)
		case m.writable:
			args = append(args, "--bind", m.source, m.target)
		default:
			args = append(args, "--ro-bind", m.source, m.target)
		}
	}
	if b.Serve != nil {
		socket, err := b.Serve()
		if err != nil {
			return nil, err
		}
		args = append(args, "--ro-bind", socket, b.inside(b.dirs.Socket(), mounts), "--setenv", harness.SandboxVar, "1")
	}
	for _, dir := range readOnly {
		args = append(args, "--remount-ro", dir)
	}
	// bubblewrap itself keeps the whole environment: the session's processes are known by it.
	for _, variable := range b.env {
		if name, _, _ := strings.Cut(variable, "="); b.withheld(name) {
			args = append(args, "--unsetenv", name)
		}
	}
	if !b.overHome() {
		args = append(args, "--setenv", pathVar, os.Getenv("PATH"))
	}
	if !b.overHome() && b.UserHome == "" {
		args = append(args, "--setenv", "HOME", home)
	}
	return slices.Concat(args, []string{"--chdir", b.folders[0], "--", self, EnterCommand}, program), nil
}

func (b box) bubblewrapMounts(program string) ([]mount, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	shown, err := b.storage()
	if err != nil {
		return nil, err
	}
	software := b.software(program)
	if b.overHome() {
		shown = append(b.userFiles(software), shown...)
		// The rest holds the sockets, and the token of `construct serve`.
		b.secrets = slices.DeleteFunc(slices.Clone(b.secrets), func(dir string) bool {
			holds := func(other string) bool { _, in := within(paths.Follow(other), dir); return in }
			return !holds(b.dirs.State) && !holds(b.dirs.Run) && !holds(filepath.Dir(b.dirs.Socket()))
		})
	}
	all := b.mounts(slices.Concat(software.shown, shown, []mount{{source: binary, target: self}}))
	if b.Serve != nil || b.overHome() { // where hooks and PATH look for it
		all = append(all, mount{source: binary, target: b.inside(keeper.Self(b.dirs), all)})
	}
	return all, nil
}

// inside returns where to mount a file so that it is found at path: a link on the way counts only if it is in sight.
func (b box) inside(path string, mounts []mount) string {
	real := filepath.Join(paths.Follow(filepath.Dir(path)), filepath.Base(path))
	covered := func(file string) bool {
		return slices.ContainsFunc(mounts, func(m mount) bool { _, in := within(file, m.target); return in && m.source == "" })
	}
	if covered(real) && !covered(path) {
		return real
	}
	return path
}

// software returns read-only mounts for the system's programs, for those on PATH, and for the one to run.
func (b box) software(program string) *readableSoftware {
	s := &readableSoftware{box: b}
	s.userHome, _ = filepath.EvalSymlinks(cmp.Or(b.UserHome, os.Getenv("HOME")))
	for _, dir := range []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix/store",
		"/gnu/store", "/home/linuxbrew"} {
		s.show(dir)
	}
	if resolver, err := filepath.EvalSymlinks("/etc/resolv.conf"); err == nil {
		s.show(resolver)
	}
	var links []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if s.showInstallation(dir) || s.overHome() && s.inSight(dir) && !strings.HasPrefix(dir, "/usr/") {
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
	return s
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
	holdsSource := func(dir string) bool { _, in := within(source, dir); return in }
	tooWide := func(private string) bool { _, in := within(private, source); return in }
	if slices.ContainsFunc([]string{s.userHome, "/tmp", "/run", "/var/tmp"}, tooWide) ||
		slices.ContainsFunc(s.secrets, holdsSource) ||
		// A link in a folder that the sandbox can write to must not decide what the next sandbox sees.
		s.holds(path) || s.holds(source) || s.inSight(path) {
		return false
	}
	s.shown = append(s.shown, mount{source: source, target: path})
	return true
}

// inSight reports whether a path lies in one that is shown already. With the user's home, all that it holds is.
func (s *readableSoftware) inSight(path string) bool {
	holdsPath := func(dir string) bool { _, in := within(path, dir); return in }
	return s.overHome() && s.userHome != "/" && holdsPath(s.userHome) ||
		slices.ContainsFunc(s.shown, func(m mount) bool { return holdsPath(m.target) })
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
	if os.Getenv(pathVar) != "" {
		writeProfile()
	}
	// Nothing in here could continue the program itself after Ctrl+Z.
	signal.Ignore(syscall.SIGTTOU, syscall.SIGTSTP)
	if term.IsTerminal(0) { // a check has none
		if err := errors.Join(unix.Setpgid(0, 0), unix.IoctlSetPointerInt(0, unix.TIOCSPGRP, os.Getpid())); err != nil {
			return fmt.Errorf("taking the terminal: %w", err)
		}
	}
	signal.Notify(make(chan os.Signal, 1), append(endingSignals, syscall.SIGTTOU)...) // a caught signal is reset by exec
	return fmt.Errorf("starting %s: %w", path, syscall.Exec(path, argv, os.Environ()))
}

// writeProfile gives a private home a profile, unless it has one, which undoes the system's change of PATH.
// Codex runs each command in a login shell. Without the profile, that finds only the system's programs.
func writeProfile() {
	f, err := os.OpenFile(filepath.Join(os.Getenv("HOME"), ".profile"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, _ = f.WriteString("PATH=${" + pathVar + ":-$PATH}\n")
		_ = f.Close()
	}
}

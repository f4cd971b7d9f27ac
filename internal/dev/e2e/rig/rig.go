package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"construct/internal/sys/paths"
)

// Rig is one user's machine: a home, a folder to work in, and a daemon once a command has started it.
type Rig struct {
	T    testing.TB
	Home string
	Work string // where commands run
	Dirs paths.Dirs

	mu  sync.Mutex
	env map[string]string
}

// New makes a rig. When the test ends its daemon is stopped and its files are removed.
func New(t testing.TB) *Rig {
	t.Helper()
	home, err := os.MkdirTemp(os.Getenv(scratchVar), "")
	if err == nil {
		home, err = filepath.EvalSymlinks(home)
	}
	if err = errors.Join(err, dependOnSources()); err != nil {
		t.Fatal(err)
	}
	own := filepath.Join(home, ".construct")
	r := &Rig{T: t, Home: home, Work: filepath.Join(home, "work"), Dirs: paths.Under(own)}
	r.env = map[string]string{
		"HOME": home, "CONSTRUCT_HOME": own, "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh",
		"LANG": "C.UTF-8", "TERM": "xterm-256color", "COLORTERM": "truecolor",
	}
	races := filepath.Join(home, "race")
	if racing {
		r.env["GORACE"] = "atexit_sleep_ms=0 log_path=" + races
	}
	if _, err := os.Stat("/bin/bash"); err == nil {
		r.env["SHELL"] = "/bin/bash"
	}
	if err := os.Mkdir(r.Work, 0o700); err != nil {
		t.Fatal(err)
	}
	// The system's profile sets a PATH of its own, which this undoes.
	r.Write(filepath.Join(home, ".profile"), "PS1='$ '\nPATH=$RIG_PATH:$PATH\n")
	r.Write(filepath.Join(home, ".gitconfig"), "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	t.Cleanup(func() {
		if log, _ := os.ReadFile(r.Dirs.Log()); t.Failed() {
			t.Logf("the daemon's log:\n%s", log[max(0, len(log)-4000):])
		}
		if res := r.Run("daemon", "stop"); res.Code != 0 {
			t.Errorf("stopping the daemon: %s", res.Stderr)
		}
		reports, _ := filepath.Glob(races + ".*")
		for _, path := range reports {
			report, _ := os.ReadFile(path)
			t.Errorf("%s", report)
		}
		_ = os.RemoveAll(home)
	})
	return r
}

// Setenv sets a variable for the commands that follow.
func (r *Rig) Setenv(name, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.env[name] = value
}

// AddPath puts a folder at the front of PATH.
func (r *Rig) AddPath(dir string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.env["PATH"] = dir + ":" + r.env["PATH"]
}

// Env is the whole environment of the rig's commands.
func (r *Rig) Env() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	env := []string{"RIG_PATH=" + filepath.Dir(Binary()) + ":" + r.env["PATH"]}
	for _, name := range slices.Sorted(maps.Keys(r.env)) {
		env = append(env, name+"="+r.env[name])
	}
	return env
}

// Write creates a file, and its folder, and returns its path. A relative path is under Work. A file that starts with #!
// is executable.
func (r *Rig) Write(path, text string) string {
	r.T.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Work, path)
	}
	mode := os.FileMode(0o600)
	if strings.HasPrefix(text, "#!") {
		mode = 0o700
	}
	// A child that another test forks now would hold the file open for writing, and running it would fail as "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), mode)); err != nil {
		r.T.Fatal(err)
	}
	return path
}

// Configure writes config.toml.
func (r *Rig) Configure(text string) { r.Write(r.Dirs.ConfigFile(), text) }

// Program prepares any program to run in the rig. It is killed if it outlasts the tests' patience by far.
func (r *Rig) Program(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithCancel(context.Background())
	time.AfterFunc(5*Patience, cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.Dir = r.Env(), r.Work
	return cmd
}

// Command prepares a construct command.
func (r *Rig) Command(args ...string) *exec.Cmd { return r.Program(Binary(), args...) }

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Start starts a prepared command, and returns a function that waits for it.
func (r *Rig) Start(cmd *exec.Cmd) (wait func() Result) {
	r.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		r.T.Fatal(err)
	}
	return sync.OnceValue(func() Result {
		_ = cmd.Wait() // the exit code tells
		return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	})
}

// Run runs a construct command.
func (r *Rig) Run(args ...string) Result { return r.Start(r.Command(args...))() }

// Feed runs a construct command with text on its standard input.
func (r *Rig) Feed(stdin string, args ...string) Result {
	cmd := r.Command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return r.Start(cmd)()
}

// Must runs a construct command that has to succeed, and returns its output without the last newline.
func (r *Rig) Must(args ...string) string {
	r.T.Helper()
	return r.succeed(r.Command(args...))
}

// Git runs git in Work, and returns its output without the last newline.
func (r *Rig) Git(args ...string) string {
	r.T.Helper()
	return r.succeed(r.Program("git", args...))
}

func (r *Rig) succeed(cmd *exec.Cmd) string {
	r.T.Helper()
	res := r.Start(cmd)()
	if res.Code != 0 {
		r.T.Fatalf("%q exited with %d: %s%s", cmd.Args[1:], res.Code, res.Stdout, res.Stderr)
	}
	return strings.TrimSuffix(res.Stdout, "\n")
}

// Refused runs a construct command that has to fail with this status, and say this on standard error.
func (r *Rig) Refused(code int, says string, args ...string) {
	r.T.Helper()
	if res := r.Run(args...); res.Code != code || !strings.Contains(res.Stderr, says) {
		r.T.Fatalf("%q exited with %d and said %q; want %d and %q", args, res.Code, res.Stderr, code, says)
	}
}

// JSON runs a construct command and decodes its output.
func JSON[T any](r *Rig, args ...string) (v T) {
	r.T.Helper()
	out := r.Must(args...)
	if err := json.Unmarshal([]byte(out), &v); err != nil {
		r.T.Fatalf("%q printed %s: %v", args, out, err)
	}
	return v
}

// Package rig drives the real construct binary for tests: in a throw-away home, with an environment
// built from scratch and, where the system allows it, in a network namespace that has only loopback.
package rig

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	binaryVar   = "CONSTRUCT_TEST_BINARY"
	scratchVar  = "CONSTRUCT_TEST_SCRATCH"
	isolatedVar = "CONSTRUCT_TEST_ISOLATED"
)

// Main is the TestMain of a package that uses the rig. It builds construct, unless CONSTRUCT_TEST_BINARY
// names one, and runs the tests again inside a namespace.
func Main(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (int, error) {
	// Scenarios spend part of their time waiting, so more of them run at once than there are cores. -parallel overrides it.
	if err := flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)*3/2)); err != nil {
		return 0, err
	}
	if Isolated() {
		if err := raiseLoopback(); err != nil {
			return 0, err
		}
		return m.Run(), nil
	}
	// Codex distrusts a home under the system's temporary folder.
	dir, err := os.MkdirTemp("/var/tmp", "ct")
	if err == nil {
		err = errors.Join(os.Chmod(dir, 0o755), os.Setenv(scratchVar, dir))
	}
	if err != nil {
		return 0, err
	}
	defer sweep(dir)
	if Binary() == "" {
		binary := filepath.Join(dir, "bin", "construct")
		if out, err := exec.Command("go", "build", "-race="+strconv.FormatBool(racing), "-ldflags=-s -w", "-o", binary,
			"construct").CombinedOutput(); err != nil {
			return 0, fmt.Errorf("building construct: %w\n%s", err, out)
		}
		if err := os.Setenv(binaryVar, binary); err != nil {
			return 0, err
		}
	}
	again := exec.Command(os.Args[0], os.Args[1:]...)
	again.Env = append(os.Environ(), isolatedVar+"=1")
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	if !isolate(again) || again.Start() != nil {
		return m.Run(), nil
	}
	err = again.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// dependOnSources lists the project's folders. go test cannot see what the binary is built from, and would repeat an
// old result after a change; it does watch the folders that a running test lists.
var dependOnSources = sync.OnceValue(func() error {
	return fs.WalkDir(os.DirFS("../../.."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
})

// sweep stops the daemons of tests that never got to clean up, and removes the homes.
func sweep(dir string) {
	homes, _ := filepath.Glob(filepath.Join(dir, "*", ".construct"))
	for _, home := range homes {
		stop := exec.Command(Binary(), "daemon", "stop")
		stop.Env = []string{"CONSTRUCT_HOME=" + home}
		_ = stop.Run()
	}
	_ = os.RemoveAll(dir)
}

// Binary is the path of the construct under test.
func Binary() string { return os.Getenv(binaryVar) }

// Isolated reports whether the tests have no network but loopback. Agent CLIs run only then.
func Isolated() bool { return os.Getenv(isolatedVar) == "1" }

// Missing skips a test for want of a program. Under .ci/run, which installs them all, it fails it.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CONSTRUCT_TEST_STRICT") == "1" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Need returns the path of a program that is not an agent, or calls Missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" is not installed")
	}
	return path
}

// Patience is how long a test waits for a condition before it fails.
const Patience = 90 * time.Second

// Await polls until done reports true. On failure it shows what done saw last.
func Await(t testing.TB, what string, done func() (ok bool, saw string)) {
	t.Helper()
	deadline := time.After(Patience)
	for gap := 5 * time.Millisecond; ; gap = min(gap*3/2, 200*time.Millisecond) {
		ok, saw := done()
		if ok {
			return
		}
		select {
		case <-deadline:
			t.Fatalf("gave up waiting for %s; last saw:\n%s", what, saw)
		case <-time.After(gap):
		}
	}
}

package keeper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

const (
	// probeVariable asks a binary's keeper command only to say whether it speaks the protocol version given.
	probeVariable = "CONSTRUCT_KEEPER_PROBE"
	probeAnswer   = "construct can take over"
	probeTimeout  = 20 * time.Second
)

// Self is a copy of the binary that lasts when the original is replaced or deleted. It is alone in its folder.
func Self(d paths.Dirs) string { return filepath.Join(d.State, "bin", "construct") }

// origin is a symbolic link to the path that Self was copied from.
func origin(d paths.Dirs) string { return filepath.Join(d.State, "installed") }

// Installed returns the binary that Self is a copy of, and that a restart of the daemon takes up. It is "" if none is known.
func Installed(d paths.Dirs) string {
	path, _ := os.Readlink(origin(d))
	return path
}

// installRunning makes Self a copy of the running binary.
func installRunning(d paths.Dirs) error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	if sameFile(path, Self(d)) {
		return nil
	}
	// A package manager upgrades by turning a link, so the name that the user ran is the one to remember.
	if named, err := exec.LookPath(os.Args[0]); err == nil && sameFile(named, path) {
		if path, err = filepath.Abs(named); err != nil {
			return err
		}
	}
	if known, _ := os.Readlink(origin(d)); known != path {
		_ = os.Remove(origin(d))
		if err := os.Symlink(path, origin(d)); err != nil {
			return fmt.Errorf("%w; make room there or set CONSTRUCT_STATE_DIR", err)
		}
	}
	return install(d, path, func(string) error { return nil })
}

// upgrade makes Self a copy of what is now installed where it came from, if that runs. If nothing is there, as
// after `go run`, Self stays.
func upgrade(d paths.Dirs) error {
	path := Installed(d)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return probe(Self(d))
	}
	return install(d, path, func(candidate string) error {
		if err := probe(candidate); err != nil {
			return fmt.Errorf("%s cannot take over (%w); reinstall it and try again", path, err)
		}
		return nil
	})
}

func install(d paths.Dirs, source string, check func(candidate string) error) error {
	if sameContent(source, Self(d)) {
		return nil
	}
	candidate := filepath.Join(d.State, "construct.new")
	defer os.Remove(candidate)
	if err := errors.Join(os.MkdirAll(filepath.Dir(Self(d)), 0o700), copyProgram(source, candidate)); err != nil {
		return fmt.Errorf("keeping a copy of the binary: %w; make room there or set CONSTRUCT_STATE_DIR", err)
	}
	if err := check(candidate); err != nil {
		return err
	}
	return os.Rename(candidate, Self(d))
}

func copyProgram(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func sameContent(a, b string) bool {
	var files [2]*os.File
	for i, path := range []string{a, b} {
		var err error
		if files[i], err = os.Open(path); err != nil {
			return false
		}
		defer files[i].Close()
	}
	chunkA, chunkB := make([]byte, 64<<10), make([]byte, 64<<10)
	for {
		n, errA := io.ReadFull(files[0], chunkA)
		m, _ := io.ReadFull(files[1], chunkB)
		if !bytes.Equal(chunkA[:n], chunkB[:m]) {
			return false
		}
		if errA != nil {
			return errors.Is(errA, io.EOF) || errors.Is(errA, io.ErrUnexpectedEOF)
		}
	}
}

// probe checks that a binary runs and can work with this keeper.
func probe(binary string) error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	var output bytes.Buffer
	cmd, err := startFresh(func() *exec.Cmd {
		cmd := exec.CommandContext(ctx, binary, proc.KeeperCommand)
		cmd.Env = append(os.Environ(), probeVariable+"="+strconv.Itoa(version))
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
		return cmd
	})
	if cause := errors.Unwrap(err); cause != nil {
		return cause // without the candidate's path, which means nothing to the user
	} else if err != nil {
		return err
	}
	err = cmd.Wait()
	said, _, _ := strings.Cut(output.String(), "\n")
	switch {
	case err != nil:
		return fmt.Errorf("%w: %.200q", err, said)
	case said != probeAnswer:
		return errors.New("it is not construct")
	}
	return nil
}

func answerProbe(asked string) error {
	if theirs, _ := strconv.Atoi(asked); theirs != version {
		return errVersion(theirs)
	}
	_, err := fmt.Println(probeAnswer)
	return err
}

// startFresh starts a program that was just written. A fork elsewhere in this process may hold it open for writing
// for a moment, and until then it cannot be run.
func startFresh(build func() *exec.Cmd) (*exec.Cmd, error) {
	for tries := 0; ; tries++ {
		cmd := build()
		if err := cmd.Start(); !errors.Is(err, syscall.ETXTBSY) || tries == 100 {
			return cmd, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

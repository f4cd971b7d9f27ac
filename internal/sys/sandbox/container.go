package sandbox

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// runContainer runs the engine's client, which holds the terminal until the container ends.
func (b box) runContainer() (int, error) {
	engines := []string{"docker", "podman"}
	if b.Engine != "" {
		engines = []string{b.Engine}
	}
	found := slices.IndexFunc(engines, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		return 0, fmt.Errorf("the image %s needs %s; install that, or remove `image` from [sandbox] to use bubblewrap",
			b.Image, strings.Join(engines, " or "))
	}
	b.Engine = engines[found]
	name := "construct-" + strings.ToLower(rand.Text()[:12])
	if err := os.MkdirAll(b.emptyDir(), 0o700); err != nil {
		return 0, err
	}
	leash, err := b.removeLater(name)
	if err != nil {
		return 0, fmt.Errorf("arranging for the container's removal: %w", err)
	}
	defer leash.Close()
	cmd := exec.Command(b.Engine, b.containerArgs(name, os.Getuid(), os.Getgid())...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(exit.ExitCode(), 1), nil
	}
	return 0, err
}

// removeLater removes the container once the returned file is closed, as it is by any end of this process. A
// container outlives a killed client, so the remover must not be among the session's processes: it has no parent
// in the session, another terminal session, and none of construct's variables.
func (b box) removeLater(name string) (*os.File, error) {
	read, leash, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer read.Close()
	// The second try is for a container that the engine was still creating.
	const script = `(read -r _ <&3; "$0" rm --force "$1"; sleep 2; "$0" rm --force "$1") &`
	cmd := exec.Command("/bin/sh", "-c", script, b.Engine, name)
	cmd.Env = slices.DeleteFunc(slices.Clone(b.env),
		func(variable string) bool { return strings.HasPrefix(variable, "CONSTRUCT_") })
	cmd.Dir, cmd.ExtraFiles, cmd.SysProcAttr = "/", []*os.File{read}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Run(); err != nil {
		return nil, errors.Join(err, leash.Close())
	}
	return leash, nil
}

// emptyDir is what covers construct's folders.
func (b box) emptyDir() string { return filepath.Join(filepath.Dir(b.Home), "empty") }

func (b box) containerArgs(name string, uid, gid int) []string {
	tty := "--tty"
	if b.NoTerminal {
		tty = "--tty=false"
	}
	args := []string{
		"run", "--rm", "--interactive", tty, "--init", "--name=" + name,
		// The usual Ctrl+P, Ctrl+Q holds back every Ctrl+P, and docker has no way to say none.
		"--detach-keys=ctrl-^,ctrl-^,ctrl-^",
		"--read-only", "--tmpfs=/tmp:rw,exec,mode=1777", "--cap-drop=ALL", "--security-opt=no-new-privileges",
		fmt.Sprintf("--user=%d:%d", uid, gid), "--workdir=" + b.folders[0],
	}
	if b.Engine == "podman" && uid != 0 {
		args = append(args, "--userns=keep-id")
	}
	if !b.Network {
		args = append(args, "--network=none")
	}
	for _, m := range b.mounts(nil) {
		fields := []string{"type=bind", "source=" + cmp.Or(m.source, b.emptyDir()), "destination=" + m.target}
		if !m.writable {
			fields = append(fields, "readonly=true")
		}
		var record bytes.Buffer // both engines read this option as CSV
		_ = csv.NewWriter(&record).WriteAll([][]string{fields})
		args = append(args, "--mount="+strings.TrimSuffix(record.String(), "\n"))
	}
	for _, variable := range b.env {
		// By name alone, so that keys stay out of the process list. A path on the host means nothing in the image.
		if name, value, _ := strings.Cut(variable, "="); !b.withheld(name) && name != "PATH" && !strings.HasPrefix(value, "/") {
			args = append(args, "--env="+name)
		}
	}
	program := b.Argv
	if len(program) == 0 {
		program = []string{"/bin/sh", "-c", "command -v bash >/dev/null && exec bash -i; exec sh -i"}
	}
	return slices.Concat(args, []string{"--env=HOME=" + home, "--entrypoint=" + program[0], "--", b.Image}, program[1:])
}

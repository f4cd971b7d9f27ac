package keeper

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"construct/internal/sys/proc"
)

// Spec says how to start a child.
type Spec struct {
	ID         string
	Argv       []string // Argv[0] is the program's path; PATH is not searched
	Env        []string
	Dir        string
	Cols, Rows int
}

// UnknownCode is the exit code of a child that outlived the keeper which started it. Only a parent learns the code.
const UnknownCode = -1

// Exit says how a child ended.
type Exit struct {
	ID     string
	PID    int
	Code   int    // 128+n for a signal
	Signal string // such as SIGHUP, if one ended it
}

func exitOf(id string, pid int, status syscall.WaitStatus) *Exit {
	if status.Signaled() {
		return &Exit{id, pid, 128 + int(status.Signal()), unix.SignalName(status.Signal())}
	}
	return &Exit{ID: id, PID: pid, Code: status.ExitStatus()}
}

// spawn starts a child as the leader of a terminal session on a new PTY.
func spawn(s Spec) (*record, error) {
	if len(s.Argv) == 0 {
		return nil, errors.New("no program to start")
	}
	master, tty, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("opening a terminal: %w; end some sessions, or raise the limit on open files or %s",
			err, proc.PTYSetting)
	}
	defer master.Close()
	defer tty.Close()
	if err := errors.Join(pty.Setsize(tty, &pty.Winsize{Cols: uint16(s.Cols), Rows: uint16(s.Rows)}),
		setUTF8(int(tty.Fd()))); err != nil {
		return nil, fmt.Errorf("setting up a terminal: %w", err)
	}
	fd, err := dup(master)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, fmt.Errorf("keeping a terminal: %w; end some sessions, or raise the limit on open files", err)
	}
	pid, err := syscall.ForkExec(s.Argv[0], s.Argv, &syscall.ProcAttr{
		Dir: s.Dir, Env: s.Env, Files: []uintptr{tty.Fd(), tty.Fd(), tty.Fd()},
		Sys: &syscall.SysProcAttr{Setsid: true, Setctty: true},
	})
	if err != nil {
		closeAll(fd)
		return nil, explain(s, err)
	}
	process, _ := proc.Find(pid)
	process.PID = pid
	return &record{env: s.Env, process: process, pty: []int{fd}}, nil
}

// explain tells apart the causes that the system reports with one error number.
func explain(s Spec, err error) error {
	if _, missing := os.Stat(s.Dir); s.Dir != "" && missing != nil {
		return fmt.Errorf("entering the folder %s: %w", s.Dir, err)
	}
	remedy := ""
	switch _, missing := os.Stat(s.Argv[0]); {
	case errors.Is(err, syscall.E2BIG):
		remedy = "; shorten the arguments or the environment"
	case errors.Is(err, syscall.ENOEXEC):
		remedy = "; it is built for another system, or is a script without a #! line"
	case errors.Is(err, syscall.ENOENT) && missing == nil:
		remedy = "; the interpreter that it names is missing"
	}
	return fmt.Errorf("starting %s: %w%s", s.Argv[0], err, remedy)
}

// setUTF8 makes Backspace erase a whole character for programs that leave line editing to the terminal.
func setUTF8(tty int) error {
	settings, err := unix.IoctlGetTermios(tty, getTermios)
	if err != nil {
		return err
	}
	settings.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(tty, setTermios, settings)
}

package proc

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// The signals that callers outside this folder send.
const (
	Hangup    = syscall.SIGHUP
	Interrupt = syscall.SIGINT
	Terminate = syscall.SIGTERM
	Kill      = syscall.SIGKILL
)

// Signal is a signal that can be sent to a process.
type Signal = syscall.Signal

// Detach makes cmd start without a controlling terminal, as the leader of a new process group.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// SignalGroup signals the process group that pid leads.
func SignalGroup(pid int, sig Signal) error { return syscall.Kill(-pid, sig) }

// NotifyStop returns a context that ends when this process is asked to stop: by a hang-up, Ctrl+C or TERM.
func NotifyStop(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, Hangup, Interrupt, Terminate)
}

// NotifyResize relays changes of the terminal's size to c, until signal.Stop is called on it.
func NotifyResize(c chan<- os.Signal) { signal.Notify(c, syscall.SIGWINCH) }

// SurviveClosedOutput makes a write to a standard output that nobody reads an error, where it would end the process.
func SurviveClosedOutput() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Errors of the system that callers outside this folder look for.
var (
	ErrArgsTooLong error = syscall.E2BIG
	ErrNotFolder   error = syscall.ENOTDIR
)

// EndedBy returns the signal that ended a process, if one did.
func EndedBy(state *os.ProcessState) (Signal, bool) {
	status, ok := state.Sys().(syscall.WaitStatus)
	return status.Signal(), ok && status.Signaled()
}

// CheckWritable says why this process cannot make files in a folder.
func CheckWritable(dir string) error { return unix.Access(dir, unix.W_OK|unix.X_OK) }

// FreeSpace returns how many bytes this process may still write to a folder's disk, if that has a size.
func FreeSpace(dir string) (free uint64, known bool) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return disk.Bavail * uint64(disk.Bsize), err == nil && disk.Blocks > 0
}

// Continue resumes the process group that pid leads.
func Continue(pid int) error { return SignalGroup(pid, syscall.SIGCONT) }

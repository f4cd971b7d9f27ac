package quickio

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Read is one read of a non-blocking descriptor. The count is 0 if there is an error.
func Read(fd uintptr, p []byte) (int, error) { return call(unix.SYS_READ, fd, p) }

// Write is one write to a non-blocking descriptor. The count is 0 if there is an error.
func Write(fd uintptr, p []byte) (int, error) { return call(unix.SYS_WRITE, fd, p) }

func call(trap, fd uintptr, p []byte) (int, error) {
	for {
		n, _, errno := unix.RawSyscall(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		switch errno {
		case 0:
			return int(n), nil
		case unix.EINTR:
		default:
			return 0, errno
		}
	}
}

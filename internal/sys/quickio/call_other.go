//go:build !linux

package quickio

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Only Linux offers system calls past its C library, so elsewhere these are the ordinary ones.

// Read is one read of a non-blocking descriptor. The count is 0 if there is an error.
func Read(fd uintptr, p []byte) (int, error) { return call(unix.Read, fd, p) }

// Write is one write to a non-blocking descriptor. The count is 0 if there is an error.
func Write(fd uintptr, p []byte) (int, error) { return call(unix.Write, fd, p) }

func call(f func(int, []byte) (int, error), fd uintptr, p []byte) (int, error) {
	for {
		if n, err := f(int(fd), p); !errors.Is(err, unix.EINTR) {
			return max(n, 0), err
		}
	}
}

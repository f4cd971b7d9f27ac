package proc

import (
	"errors"
	"syscall"
)

// DiskFull reports whether an error means that the disk, or the user's quota on it, is full.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Busy reports whether an error means that a call may work in a moment, as when a socket's queue of callers is full.
func Busy(err error) bool { return errors.Is(err, syscall.EAGAIN) }

// Refused reports whether an error means that nothing listens on a socket.
func Refused(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

// ReadOnly reports whether an error means that the disk is mounted read-only.
func ReadOnly(err error) bool { return errors.Is(err, syscall.EROFS) }

package paths

import (
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// storedCase asks the kernel for the file's own name. It takes the answer only if that differs in case alone, since a
// file with several hard links may be given under another of them.
func storedCase(path string) string {
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return path
	}
	defer unix.Close(fd)
	var name [unix.PathMax]byte
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&name)))
	if stored := unix.ByteSliceToString(name[:]); errno == 0 && strings.EqualFold(stored, path) {
		return stored
	}
	return path
}

package proc

import (
	"bytes"
	"encoding/binary"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func fromKinfo(k *unix.KinfoProc) status {
	const zombie = 5 // SZOMB
	pid := int(k.Proc.P_pid)
	session, _ := unix.Getsid(pid)
	return status{
		Process: Process{pid, uint64(k.Proc.P_starttime.Nano() / 1000)},
		parent:  int(k.Eproc.Ppid),
		session: max(session, 0),
		zombie:  k.Proc.P_stat == zombie,
	}
}

func inspect(pid int) (status, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 {
		return status{}, false
	}
	return fromKinfo(k), true
}

func inspectAll() ([]status, error) {
	list, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]status, len(list))
	for i := range list {
		all[i] = fromKinfo(&list[i])
	}
	return all, err
}

// startup parses kern.procargs2: the number of arguments, the program's path, padding, the arguments, and the
// environment up to an empty string.
func startup(pid int) (argv, env []string) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < 4 {
		return nil, nil
	}
	_, rest, _ := bytes.Cut(data[4:], []byte{0})
	all := words(bytes.TrimLeft(rest, "\x00"))
	count := min(int(binary.NativeEndian.Uint32(data)), len(all))
	argv, env = all[:count], all[count:]
	if end := slices.Index(env, ""); end >= 0 {
		env = env[:end]
	}
	return argv, env
}

// Argv returns pid's arguments, or nil.
func Argv(pid int) []string {
	argv, _ := startup(pid)
	return argv
}

// Environ returns the environment that pid started with, or nil.
func Environ(pid int) []string {
	_, env := startup(pid)
	return env
}

// Cwd returns pid's working folder, or "".
func Cwd(pid int) string {
	const callPIDInfo, vnodePathInfo = 2, 9 // PROC_INFO_CALL_PIDINFO, PROC_PIDVNODEPATHINFO
	// The working folder, then the root folder.
	var info [2]struct {
		_    [152]byte
		path [1024]byte
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDInfo, uintptr(pid), vnodePathInfo, 0,
		uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	if errno != 0 {
		return ""
	}
	return unix.ByteSliceToString(info[0].path[:])
}

func streamOf(pid, fd int) stream {
	out, _ := exec.Command("/usr/sbin/lsof", "-a", "-p", strconv.Itoa(pid), "-d", strconv.Itoa(fd), "-Ftn").Output()
	switch fields := string(out); {
	case strings.Contains(fields, "\ntPIPE\n"), strings.Contains(fields, "\ntunix\n"):
		return pipeStream
	case strings.Contains(fields, "\nn/dev/ttys"):
		return terminalStream
	}
	return otherStream
}

func peer(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	pid, err = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid, int(cred.Uid), err
}

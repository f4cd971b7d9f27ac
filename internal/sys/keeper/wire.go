package keeper

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"construct/internal/sys/proc"
)

// version is that of the protocol in this file. A keeper outlives upgrades, so later daemons must go on speaking
// it. Fields may be added without a new version.
const version = 1

// maxMessage is well above what any system lets a program's arguments and environment take.
const maxMessage = 64 << 20

type kind string

const (
	kindState   kind = "estate"  // opens a handover; Count records follow. Running keepers fix the value.
	kindRecord  kind = "record"  // one child
	kindSpawn   kind = "spawn"   // answered with a record, or a refusal
	kindRelease kind = "release" // this and the next three are answered with done
	kindForget  kind = "forget"
	kindRestart kind = "restart"
	kindStop    kind = "stop"
	kindDone    kind = "done"
	kindExit    kind = "exit" // unasked
)

// message travels as a length and a gob, which unlike JSON keeps arguments that are not UTF-8.
type message struct {
	Kind    kind
	Version int
	Count   int
	Spec    Spec
	Process proc.Process
	Exit    *Exit
	Error   string
	fds     []int
}

type wire struct{ *net.UnixConn }

// pair returns a wire, and its other end for a child to inherit as linkFD.
func pair() (wire, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return wire{}, nil, err
	}
	w, err := wireFrom(fds[0])
	if err != nil {
		closeAll(fds[1])
		return wire{}, nil, err
	}
	return w, os.NewFile(uintptr(fds[1]), "link"), nil
}

// wireFrom takes over a socket's descriptor.
func wireFrom(fd int) (wire, error) {
	file := os.NewFile(uintptr(fd), "link")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return wire{}, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return wire{}, errors.Join(errors.New("not a local socket"), conn.Close())
	}
	return wire{unixConn}, nil
}

func (w wire) send(m message) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(m); err != nil {
		return err
	}
	if body.Len() > maxMessage {
		return syscall.E2BIG
	}
	var rights []byte
	if len(m.fds) > 0 {
		rights = unix.UnixRights(m.fds...)
	}
	head := binary.BigEndian.AppendUint32(nil, uint32(body.Len()))
	err := retryWhileFull(func() error {
		_, _, err := w.WriteMsgUnix(head, rights, nil)
		return err
	})
	if err == nil {
		_, err = w.Write(body.Bytes())
	}
	return err
}

// retryWhileFull repeats a write that the socket has no room for. Where other systems wait, macOS refuses a message
// with descriptors, and offers no way to wait until it would fit.
func retryWhileFull(write func() error) error {
	deadline := time.Now().Add(time.Minute)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := write()
		if !errors.Is(err, syscall.EMSGSIZE) && !errors.Is(err, syscall.ENOBUFS) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

func (w wire) receive() (m message, err error) {
	head, rights := make([]byte, 4), make([]byte, unix.CmsgSpace(4*homeFDCount))
	n, rightsLen, _, _, err := w.ReadMsgUnix(head, rights)
	if err != nil {
		return m, err
	}
	if controls, _ := unix.ParseSocketControlMessage(rights[:rightsLen]); len(controls) > 0 {
		m.fds, _ = unix.ParseUnixRights(&controls[0])
	}
	if _, err = io.ReadFull(w, head[n:]); err == nil {
		body := make([]byte, min(binary.BigEndian.Uint32(head), maxMessage))
		if _, err = io.ReadFull(w, body); err == nil {
			err = gob.NewDecoder(bytes.NewReader(body)).Decode(&m)
		}
	}
	if err != nil {
		closeAll(m.fds...)
		return message{}, fmt.Errorf("reading from the keeper's link: %w", err)
	}
	return m, nil
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// dup returns a descriptor of what file has open. The runtime does not poll it, so traffic on it wakes nobody.
func dup(file syscall.Conn) (fd int, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	if closed := raw.Control(func(open uintptr) { fd, err = dupFD(int(open)) }); closed != nil {
		return 0, closed
	}
	return fd, err
}

func dupFD(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }

// fileFor returns a file with its own copy of fd.
func fileFor(fd int, name string) (*os.File, error) {
	own, err := dupFD(fd)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(own), name), nil
}

package proc

import (
	"errors"
	"fmt"
	"net"
	"syscall"
)

// PortInUse reports whether some program listens on a TCP port of the loopback address.
func PortInUse(port int) bool {
	l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err == nil {
		_ = l.Close() // nobody has connected
	}
	return errors.Is(err, syscall.EADDRINUSE)
}

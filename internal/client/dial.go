package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"

	"construct/internal/sys/keeper"
	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

// Dial reaches this machine's daemon, and fails with ErrStopped if there is none.
func Dial(ctx context.Context, d paths.Dirs) (*Client, error) { return start(ctx, local(d)) }

// Manage is Dial for the operations on the daemon itself, which are the same in every protocol.
func Manage(ctx context.Context, d paths.Dirs) (*Client, error) {
	c := local(d)
	c.lenient = true
	return start(ctx, c)
}

func local(d paths.Dirs) *Client {
	return &Client{
		dial: func(ctx context.Context) (io.ReadWriteCloser, error) { return Socket(ctx, d) },
		silence: func() error {
			if fault := keeper.Fault(d); fault != "" {
				return fmt.Errorf("%w: %s", ErrLost, fault)
			}
			return nil
		},
	}
}

// Connect reaches this machine's daemon, which it starts if need be, unless CONSTRUCT_NO_AUTOSTART is 1.
// Once connected, it never starts another: a daemon that was stopped stays stopped.
func Connect(ctx context.Context, d paths.Dirs) (*Client, error) {
	c, err := Dial(ctx, d)
	if !errors.Is(err, ErrStopped) || os.Getenv("CONSTRUCT_NO_AUTOSTART") == "1" {
		return c, err
	}
	return Start(ctx, d)
}

// Start makes sure that a daemon runs, and reaches it.
func Start(ctx context.Context, d paths.Dirs) (*Client, error) {
	if err := d.Make(); err != nil {
		return nil, err
	}
	if err := keeper.Start(d); err != nil {
		return nil, err
	}
	c, err := Dial(ctx, d)
	if fault := keeper.Fault(d); errors.Is(err, ErrStopped) && fault != "" {
		return nil, errors.New(fault)
	}
	return c, err
}

// Socket opens the daemon's socket. The keeper holds it open, so a call made between two daemons waits for the second.
func Socket(ctx context.Context, d paths.Dirs) (net.Conn, error) {
	for {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", d.Socket())
		switch {
		case proc.Busy(err): // the queue of callers is full
			if err := pause(ctx); err != nil {
				return nil, err
			}
		case errors.Is(err, fs.ErrNotExist), proc.Refused(err):
			return nil, ErrStopped
		case err != nil:
			return nil, fmt.Errorf("cannot reach the daemon: %w", err)
		default:
			// The daemon would only hang up. And a socket that someone else has put there must not be told our environment.
			if _, uid, err := proc.Peer(conn.(*net.UnixConn)); err == nil && uid != os.Getuid() {
				return nil, errors.Join(fmt.Errorf("%s is another user's; set CONSTRUCT_HOME to a folder of your own", d.Socket()),
					conn.Close())
			}
			return conn, nil
		}
	}
}

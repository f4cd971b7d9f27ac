package client

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"

	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

// ServeSandbox makes the socket that a sandbox has in place of the daemon's, and serves it for as long as this process
// lives. It passes each caller on under a hello of its own, so the daemon knows the caller for a sandboxed one
// whatever that says of itself.
func ServeSandbox(ctx context.Context, d paths.Dirs, path string) error {
	_ = os.Remove(path) // one that a kill left behind
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return fmt.Errorf("making the sandbox's socket: %w", err)
	}
	go func() {
		for {
			if caller, err := l.AcceptUnix(); err == nil {
				go passOn(ctx, d, caller)
			} else if pause(ctx) != nil { // out of descriptors, most likely
				return
			}
		}
	}()
	return nil
}

// passOn ends the caller's connection on any failure, as a daemon that has gone would.
func passOn(ctx context.Context, d paths.Dirs, caller *net.UnixConn) {
	defer caller.Close()
	inner := api.NewWire(caller)
	said, err := inner.ReadHello()
	if err != nil {
		return
	}
	daemon, err := Socket(ctx, d)
	if err != nil {
		return
	}
	defer daemon.Close()
	pid, _, _ := proc.Peer(caller) // without it, a hook is taken for the agent's own
	outer := api.NewWire(daemon)
	if outer.WriteJSON(api.HelloFrame, api.Hello{Protocol: said.Protocol, Sandboxed: true, PID: pid}) != nil {
		return
	}
	// A daemon that does not repeat the word is older, and would allow everything.
	if reply, err := outer.ReadHello(); err != nil || !reply.Sandboxed || inner.WriteJSON(api.HelloFrame, reply) != nil {
		return
	}
	go func() {
		defer daemon.Close()
		_, _ = io.Copy(daemon, caller)
	}()
	_, _ = io.Copy(caller, daemon)
}

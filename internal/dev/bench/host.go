package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/creack/pty"

	"construct/term"
)

// patience bounds every wait.
const patience = 2 * time.Minute

// A host is the terminal that a client is attached on. It reads as fast as it can, so that it is
// never what a multiplexer waits for.
type host struct {
	ctx      context.Context
	cmd      *exec.Cmd
	pty      *os.File
	commands int            // how many the pane's program has been given
	found    chan time.Time // when the wanted text came; closed when the client has gone

	mu       sync.Mutex
	emulator *term.Terminal // answers queries, until the client has started
	wanted   []byte
	received int
}

func newHost(ctx context.Context, cmd *exec.Cmd) (*host, error) {
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: cols, Rows: rows})
	if err != nil {
		return nil, err
	}
	h := &host{
		ctx: ctx, cmd: cmd, pty: master, found: make(chan time.Time, 1),
		emulator: term.New(term.Options{Cols: cols, Rows: rows}), wanted: []byte(mark(0)),
	}
	go h.read()
	return h, nil
}

func (h *host) read() {
	defer close(h.found)
	// The first byte is the last of the read before, in case that cut a mark in two.
	for buf := make([]byte, 64<<10); ; {
		n, err := h.pty.Read(buf[1:])
		now := time.Now()
		if err != nil {
			return
		}
		h.mu.Lock()
		h.received += n
		if h.emulator != nil {
			h.emulator.Write(buf[1 : n+1])
			_, _ = h.pty.Write(h.emulator.TakeReplies()) // the next read fails too
		}
		if len(h.wanted) > 0 && bytes.Contains(buf[2-len(h.wanted):n+1], h.wanted) {
			h.wanted = nil
			h.found <- now
		}
		h.mu.Unlock()
		buf[0] = buf[n]
	}
}

// greet waits for the pane's program to show, and for the client to finish starting.
func (h *host) greet() error {
	_, err := h.await()
	err = errors.Join(err, h.pause(time.Second))
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		for _, row := range h.emulator.Screen() {
			progress("%s", term.Plain(row.Spans))
		}
	}
	h.emulator = nil
	return err
}

func (h *host) await() (time.Time, error) {
	select {
	case at, ok := <-h.found:
		if !ok {
			return at, errors.New("the client has exited")
		}
		return at, nil
	case <-time.After(patience):
		return time.Time{}, fmt.Errorf("what the pane printed was not drawn within %v", patience)
	case <-h.ctx.Done():
		return time.Time{}, h.ctx.Err()
	}
}

func (h *host) pause(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-h.ctx.Done():
		return h.ctx.Err()
	}
}

// time presses a key and returns how long it takes for text, of one or two bytes, to be drawn.
func (h *host) time(key byte, text string) (time.Duration, error) {
	h.mu.Lock()
	h.wanted, h.received = []byte(text), 0
	h.mu.Unlock()
	start := time.Now()
	if _, err := h.pty.Write([]byte{key}); err != nil {
		return 0, err
	}
	end, err := h.await()
	return end.Sub(start), err
}

// order gives the pane's program a command, and returns how long it takes for its end to be drawn.
func (h *host) order(key byte) (time.Duration, error) {
	h.commands++
	return h.time(key, mark(h.commands))
}

// sent returns the bytes that have come since the last key.
func (h *host) sent() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.received
}

func (h *host) hangUp() {
	_ = h.cmd.Process.Kill() // it may have left with its server
	_ = h.cmd.Wait()
	_ = h.pty.Close()
}

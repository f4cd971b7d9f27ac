package console

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"construct/internal/sys/quickio"
)

// MaxQueued is how much input may wait for a program: the largest paste, and room for keys.
const MaxQueued = 17 << 20

// queue writes to a PTY without ever waiting for the program.
type queue struct {
	file *os.File
	raw  syscall.RawConn

	mu      sync.Mutex
	waiting []byte
	emptied chan struct{} // closed when the goroutine that writes waiting ends
}

// write takes all of p or nothing. What the PTY has room for is written at once, on the caller's goroutine.
func (q *queue) write(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting)+len(p) > MaxQueued {
		return fmt.Errorf("input refused: more than %d MiB would be waiting for the program to read; send less, "+
			"or wait until it does", MaxQueued>>20)
	}
	if len(q.waiting) == 0 {
		var n int
		if q.raw.Control(func(fd uintptr) { n, _ = quickio.Write(fd, p) }) != nil {
			return ErrDetached
		}
		p = p[max(n, 0):]
		if len(p) == 0 {
			return nil
		}
		q.emptied = make(chan struct{})
		go q.drain(q.emptied)
	}
	q.waiting = append(q.waiting, p...)
	return nil
}

func (q *queue) drain(emptied chan struct{}) {
	const chunk = 16 << 10
	defer close(emptied)
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 {
		next := q.waiting[:min(chunk, len(q.waiting))]
		q.mu.Unlock()
		n, err := q.file.Write(next)
		q.mu.Lock()
		q.waiting = q.waiting[n:]
		if err != nil {
			break // the program is gone
		}
	}
	q.waiting = nil
}

// flush waits for the program to read what is queued.
func (q *queue) flush(limit time.Duration) {
	q.mu.Lock()
	emptied := q.emptied
	q.mu.Unlock()
	if emptied != nil {
		select {
		case <-emptied:
		case <-time.After(limit):
		}
	}
}

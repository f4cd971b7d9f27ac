package console

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"construct/internal/cond"
	"construct/internal/sys/quickio"
)

// MaxQueued is how much input may wait for a program: the largest paste, and room for keys.
const MaxQueued = 17 << 20

const (
	chunk = 16 << 10 // the most that is written to the PTY at once
	// stuckAfter is how long a program may take over a chunk before keys stop waiting for it.
	stuckAfter = 5 * time.Second
)

// queue holds the input that a PTY has no room for.
type queue struct {
	file *os.File
	raw  syscall.RawConn

	mu      sync.Mutex
	waiting []byte
	readAt  time.Time // when the program last took a chunk
	read    cond.Cond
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

// awaitRoom waits until n more bytes fit, which slows a flood of keys to the program's pace. It does not wait for a
// program that has stopped reading, since the caller's connection is also how the user would end that program.
func (q *queue) awaitRoom(n int) {
	for {
		q.mu.Lock()
		if n > chunk || len(q.waiting)+n <= MaxQueued {
			q.mu.Unlock()
			return
		}
		read, patience := q.read.Next(), stuckAfter-time.Since(q.readAt)
		q.mu.Unlock()
		select {
		case <-read:
		case <-time.After(patience):
			return
		}
	}
}

func (q *queue) drain(emptied chan struct{}) {
	defer close(emptied)
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 {
		next := q.waiting[:min(chunk, len(q.waiting))]
		q.mu.Unlock()
		n, err := q.file.Write(next)
		q.mu.Lock()
		q.waiting, q.readAt = q.waiting[n:], time.Now()
		q.read.Broadcast()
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

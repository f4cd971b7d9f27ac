package store

import (
	"errors"
	"sync"
	"time"
)

const (
	// writeDelay gathers the changes that no command has acknowledged into one write.
	writeDelay = 300 * time.Millisecond
	retryDelay = 2 * time.Second
)

// Writer keeps files in step with state that changes under another lock, without that lock being held during a write.
// A write that fails, as on a full disk, is tried again until it succeeds.
type Writer struct {
	write  func() error
	report func(error)

	writing sync.Mutex // one write at a time

	mu        sync.Mutex
	dirty     bool
	scheduled bool
	closed    bool
}

// NewWriter returns a Writer. write copies the state under its lock and then stores the copy.
// report is given the outcome of every write.
func NewWriter(write func() error, report func(error)) *Writer {
	return &Writer{write: write, report: report}
}

// Changed marks the state as changed, to be written a moment later. It does no I/O.
func (w *Writer) Changed() { w.schedule(writeDelay) }

func (w *Writer) schedule(delay time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dirty = true
	if w.scheduled || w.closed {
		return
	}
	w.scheduled = true
	time.AfterFunc(delay, func() {
		w.mu.Lock()
		w.scheduled = false
		w.mu.Unlock()
		_ = w.Flush() // it has been reported
	})
}

// Flush returns once every change so far is on the disk.
func (w *Writer) Flush() error {
	w.writing.Lock()
	defer w.writing.Unlock()
	w.mu.Lock()
	due := w.dirty && !w.closed
	w.dirty = false
	w.mu.Unlock()
	if !due {
		return nil
	}
	err := w.write()
	if err != nil && !errors.Is(err, ErrNewer) {
		w.schedule(retryDelay)
	}
	w.report(err)
	return err
}

// Close waits for a write that is under way and then runs last, which may remove the files.
// If that succeeds, nothing is written again.
func (w *Writer) Close(last func() error) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	if err := last(); err != nil {
		return err
	}
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.report(nil)
	return nil
}

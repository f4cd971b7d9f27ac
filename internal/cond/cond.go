// Package cond is a condition variable that, unlike sync.Cond, can be waited for in a select.
package cond

import (
	"context"
	"sync"
	"time"
)

// Cond is guarded by the lock of the state whose changes it announces. The zero value is ready.
type Cond struct{ next chan struct{} }

// Next returns a channel that the next Broadcast closes.
func (b *Cond) Next() <-chan struct{} {
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

// Broadcast wakes everyone who waits.
func (b *Cond) Broadcast() {
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}

// Await returns once ready, which runs under the lock, reports true. The caller does not hold the lock.
func (b *Cond) Await(ctx context.Context, lock sync.Locker, ready func() bool) error {
	check := func() <-chan struct{} {
		lock.Lock()
		defer lock.Unlock()
		if ready() {
			return nil
		}
		return b.Next()
	}
	for next := check(); next != nil; next = check() {
		select {
		case <-next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Flag wakes one goroutine, however often it is raised meanwhile.
type Flag chan struct{}

// NewFlag returns a flag that is not raised.
func NewFlag() Flag { return make(Flag, 1) }

// Raise never blocks.
func (f Flag) Raise() {
	select {
	case f <- struct{}{}:
	default:
	}
}

// After is time.After, but never fires if d is zero.
func After(d time.Duration) <-chan time.Time {
	if d == 0 {
		return nil
	}
	return time.After(d)
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

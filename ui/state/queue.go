package state

import (
	"sync"
	"sync/atomic"
	"time"
)

// queue runs jobs in order, on one goroutine. Adding a job never waits, so it can be done under the State's lock.
type queue struct {
	spawn   func(func())
	mu      sync.Mutex
	jobs    []func()
	waiting atomic.Int64  // jobs that have not finished
	done    chan struct{} // has a value if a job has finished since it was last read
}

func newQueue(spawn func(func())) *queue { return &queue{spawn: spawn, done: make(chan struct{}, 1)} }

func (q *queue) add(job func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, job)
	if q.waiting.Add(1) == 1 {
		q.spawn(q.run)
	}
}

func (q *queue) run() {
	for more := true; more; {
		q.mu.Lock()
		job := q.jobs[0]
		q.jobs[0], q.jobs = nil, q.jobs[1:]
		q.mu.Unlock()
		job()
		more = q.waiting.Add(-1) > 0
		select {
		case q.done <- struct{}{}:
		default:
		}
	}
}

// drain waits until no job is left, or until none has finished for some time. It reports whether all finished.
func (q *queue) drain(patience time.Duration) bool {
	for q.waiting.Load() > 0 {
		select {
		case <-q.done:
		case <-time.After(patience):
			return false
		}
	}
	return true
}

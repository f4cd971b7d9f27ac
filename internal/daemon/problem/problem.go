// Package problem collects the faults that no command is waiting to hear of, for `daemon status` and the minibuffer.
package problem

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
)

const maxProblems = 50

// List is the daemon's problems. The zero value is ready, and its methods may be called from any goroutine.
type List struct {
	Log string // the path of the daemon's log, which messages name

	mu       sync.Mutex
	problems []entry
	show     func(text string) bool
}

type entry struct {
	key, text string
	shown     bool
}

// ShowWith sets the function that shows a problem to the attached clients, and reports whether there were any.
// It must not block.
func (l *List) ShowWith(show func(text string) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.show = show
}

// Add records something that happened once, such as a damaged file being set aside. Empty text is ignored.
func (l *List) Add(text string) { l.set(text, text) }

// Report adds an error of background work, unless that work was cancelled.
func (l *List) Report(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		l.Add(doing + ": " + err.Error())
	}
}

// Track records the outcome of something that is tried again and again, such as saving one file.
// An error is listed until a later call for the same subject has none.
func (l *List) Track(subject string, err error) {
	if err == nil {
		l.set(subject, "")
	} else {
		l.set(subject, subject+": "+err.Error())
	}
}

func (l *List) set(key, text string) {
	l.mu.Lock()
	i := slices.IndexFunc(l.problems, func(e entry) bool { return e.key == key })
	fresh := text != "" && (i < 0 || l.problems[i].text != text)
	if i >= 0 && (fresh || text == "") {
		l.problems = slices.Delete(l.problems, i, i+1)
	}
	if fresh {
		l.problems = append(l.problems, entry{key, text, l.show != nil && l.show(text)})
		l.problems = l.problems[max(0, len(l.problems)-maxProblems):]
	}
	l.mu.Unlock()
	if fresh {
		slog.Warn(text)
	}
}

// All returns the problems, oldest first.
func (l *List) All() (texts []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.problems {
		texts = append(texts, e.text)
	}
	return texts
}

// TakeUnshown returns the problems that came while no client was attached, and marks them as shown.
func (l *List) TakeUnshown() (texts []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, e := range l.problems {
		if !e.shown {
			texts, l.problems[i].shown = append(texts, e.text), true
		}
	}
	return texts
}

// Guard, when deferred, turns a panic into a problem, so that one session's data cannot end the daemon.
func (l *List) Guard(doing string) {
	if cause := recover(); cause != nil {
		slog.Error("panic", "doing", doing, "cause", cause, "stack", string(debug.Stack()))
		l.Add(fmt.Sprintf("internal error while %s: %v; %s has the details", doing, cause, l.Log))
	}
}

// Go runs fn on a guarded goroutine.
func (l *List) Go(doing string, fn func()) {
	go func() {
		defer l.Guard(doing)
		fn()
	}()
}

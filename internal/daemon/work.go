package daemon

import (
	"context"
	"slices"
	"time"

	"construct/internal/api"
	"construct/internal/daemon/launch"
)

// serveWork binds the operations on what sessions make: widgets, worktrees and loops.
func (d *daemon) serveWork(ctx context.Context) {
	d.serveWidgets(ctx)
	d.serveWorktrees(ctx)
	d.serveLoops(ctx)
}

// followSessions calls changed with each session, at first and whenever it changes, and deleted when it has gone.
func (d *daemon) followSessions(ctx context.Context, doing string, changed func(api.Session), deleted func(id string)) {
	known := map[string]bool{}
	d.fleet.Go(doing, func() {
		_ = d.fleet.Follow(ctx, func(u api.Update) error { // it ends only with ctx
			defer d.fleet.Guard(doing)
			for _, s := range u.Sessions {
				known[s.ID] = true
				changed(s)
			}
			if u.Order == nil || len(*u.Order) == len(known) {
				return nil
			}
			for id := range known {
				if !slices.Contains(*u.Order, id) {
					delete(known, id)
					deleted(id)
				}
			}
			return nil
		})
	})
}

// runsAgent reports whether what is sent to a session reaches a model.
func runsAgent(s api.Session) bool { return s.Agent != "" || launch.Adapter(s.Harness).Agent }

// report tells the user of a fault in work that nobody waits for.
func (d *daemon) report(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		d.fleet.Problem(doing + ": " + err.Error())
	}
}

// flag wakes one goroutine, however often it is raised meanwhile.
type flag chan struct{}

func newFlag() flag { return make(flag, 1) }

func (f flag) raise() {
	select {
	case f <- struct{}{}:
	default:
	}
}

// alarm is time.After, but never goes off if d is zero.
func alarm(d time.Duration) <-chan time.Time {
	if d == 0 {
		return nil
	}
	return time.After(d)
}

// rest waits, and reports false if ctx ended first.
func rest(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

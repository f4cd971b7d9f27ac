// Package runner is the child of a headless session. It holds the harness's driver, runs the turns that
// the daemon orders, reports what happens, and shows the conversation in the session's pane.
//
//	daemon ── orders ──▶ runner ── Turn ──▶ driver ── Emit, Ask ──▶ host ──▶ chat
//	   ▲                                                             │
//	   └─────────────────────────── outbox ◀─────────────────────────┘
//
// Nothing on the way from the driver waits for the daemon, so an agent works on through a daemon crash.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"construct/harness"
	"construct/harness/stdio"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/sys/proc"
)

// Options says what a runner runs.
type Options struct {
	Open func(context.Context, harness.Spec, harness.Host) (harness.Driver, error)
	// Commands are the slash commands for the chat to hint at. They reach the driver as prompts.
	Commands []string
	// Plain leaves the pane to the driver, and shows no chat.
	Plain bool
}

// Failure is what Run returns when the conversation could not be opened, or its last turn failed.
// The pane and the transcript have already said why. It is the status to exit with: that of a plain program, else 1.
type Failure int

func (f Failure) Error() string { return fmt.Sprintf("the last turn failed (status %d)", int(f)) }

const (
	// shutdownTime bounds each step of leaving after a signal, since a harsher one follows.
	shutdownTime = 3 * time.Second
	// signalLag is how much later than its program a runner may hear that the session is being ended.
	signalLag = 200 * time.Millisecond
)

// errQuit ends a runner at the wish of the person at its pane.
var errQuit = errors.New("quit")

type runner struct {
	*host
	plain bool

	opened  chan struct{} // closed once driver or openErr is set
	driver  harness.Driver
	openErr error

	mu      sync.Mutex
	orders  api.Orders
	ordered chan struct{} // signals new orders
	turn    int           // the latest that was begun
	cancel  context.CancelFunc
}

// Run serves the session that this process is the child of, until it is told to finish or is signalled.
func Run(ctx context.Context, c *client.Client, o Options) error {
	signalled, release := proc.NotifyStop(ctx)
	defer release()
	setup, err := client.CallRetrying(signalled, c, api.SetUpRunner, api.None{})
	if err != nil {
		return err
	}
	setup.Spec.Env = os.Environ()
	ctx, quit := context.WithCancelCause(signalled)
	defer quit(nil)
	// Reports and the chat go on until the last word has been said.
	last, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()

	r := &runner{
		host: newHost(c, setup.Spec.Dir), plain: o.Plain, opened: make(chan struct{}), ordered: make(chan struct{}, 1),
	}
	if !o.Plain {
		r.chat = r.newChat(ctx, setup, o.Commands, quit)
		shown := make(chan struct{})
		go func() {
			defer close(shown)
			quit(cmp.Or(r.chat.Run(last), errQuit))
		}()
		defer func() { hangUp(); within(shutdownTime, shown) }()
	}
	go func() { quit(r.outbox.deliver(last, c)) }()
	go func() { quit(r.follow(ctx)) }()
	go func() {
		defer close(r.opened)
		r.driver, r.openErr = o.Open(ctx, setup.Spec, r.host)
	}()
	served := make(chan struct{})
	var failure error
	go func() {
		defer close(served)
		failure = r.serve(ctx)
	}()

	select {
	case <-served:
	case <-ctx.Done():
	}
	if ctx.Err() == nil && r.outbox.flush(ctx) == nil {
		r.close()
		return failure
	}
	if within(shutdownTime, served) {
		r.close()
	}
	shutdown, cancel := context.WithTimeout(last, shutdownTime)
	defer cancel()
	_ = r.outbox.flush(shutdown) // a daemon that is stopping takes no more
	if signalled.Err() != nil {
		return Failure(128 + proc.Hangup) // its work was not finished
	}
	if cause := context.Cause(ctx); !errors.Is(cause, errQuit) {
		return cause
	}
	return nil
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func (r *runner) close() {
	if within(shutdownTime, r.opened) && r.openErr == nil {
		_ = r.driver.Close() // there is nobody left to tell
	}
}

// follow keeps the orders up to date.
func (r *runner) follow(ctx context.Context) error {
	return persist(ctx, func() error {
		return cmp.Or(client.Follow(ctx, r.client, api.TakeOrders, api.None{}, func(o api.Orders) error {
			r.followed.Store(o.Partial)
			r.mu.Lock()
			r.orders = o
			if o.Interrupt == r.turn && r.cancel != nil {
				r.cancel()
			}
			r.mu.Unlock()
			r.showStatus(o.Session)
			select {
			case r.ordered <- struct{}{}:
			default:
			}
			return nil
		}), client.ErrLost)
	})
}

// serve runs turns until there are to be no more.
func (r *runner) serve(ctx context.Context) (failure error) {
	for opened := r.opened; ctx.Err() == nil; {
		prompt, finish := r.next()
		switch {
		case prompt != nil:
			failure = r.run(ctx, *prompt)
			continue
		case finish:
			return failure
		case opened == nil && r.openErr != nil && r.hasOrders():
			if failure == nil {
				r.Emit(harness.Trouble(r.openErr.Error()))
			}
			return Failure(1)
		}
		select {
		case <-opened:
			opened = nil
		case <-r.ordered:
		case <-ctx.Done():
		}
	}
	return nil
}

func (r *runner) hasOrders() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.orders.Session.ID != ""
}

// next returns the first prompt that has not been begun. The daemon lists a turn until it has heard of its end.
func (r *runner) next() (prompt *api.Prompt, finish bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.orders.Queue {
		if p.Turn > r.turn {
			return &p, false
		}
	}
	return nil, r.orders.Finish
}

// run runs one turn. If the session is being ended, it leaves the turn's end for the daemon to explain.
func (r *runner) run(session context.Context, p api.Prompt) error {
	ctx, cancel := context.WithCancel(session)
	defer cancel()
	r.mu.Lock()
	r.turn, r.cancel = p.Turn, cancel
	if r.orders.Interrupt == p.Turn {
		cancel()
	}
	r.mu.Unlock()
	r.approvals.during(ctx)

	r.Emit(harness.Event{Type: harness.TurnStarted, Turn: p.Turn}, harness.Said(harness.User, p.Text))
	err := r.drive(ctx, p.Text)
	exit, died := errors.AsType[*stdio.Exit](err)
	if died && within(signalLag, session.Done()) && exit.Stderr == "" {
		return nil // it went with its session, and had nothing to say
	}
	if ctx.Err() == nil {
		r.approvals.during(session) // an agent may go on by itself, as when a command in the background ends
	}
	end := harness.Event{Type: harness.TurnEnded, Turn: p.Turn, Status: harness.Completed}
	if err != nil && !errors.Is(err, context.Canceled) {
		r.Emit(harness.Trouble(err.Error()))
	}
	switch {
	case session.Err() != nil && err != nil:
		return nil
	case err != nil && ctx.Err() != nil:
		end.Status, err = harness.Cancelled, nil
	case died && r.plain: // what any program prints says nothing of a model's provider
		end.Status, end.Message, err = harness.Failed, err.Error(), Failure(exit.Code)
	case err != nil:
		end, err = harness.FailureOf(err).TurnEnd(), Failure(1)
		end.Turn = p.Turn
	}
	r.Emit(end)
	return err
}

func (r *runner) drive(ctx context.Context, prompt string) (err error) {
	select {
	case <-r.opened:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if r.openErr != nil {
		return r.openErr
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	return r.driver.Turn(ctx, prompt)
}

// retryPause is how long to leave a daemon that cannot be reached.
const retryPause = 200 * time.Millisecond

// persist repeats a call until the daemon has answered it, however long the daemon is away.
func persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		if _, refused := errors.AsType[*api.Error](err); err == nil || refused && !errors.Is(err, client.ErrLost) {
			return err
		}
		if within(retryPause, ctx.Done()) {
			return ctx.Err()
		}
	}
}

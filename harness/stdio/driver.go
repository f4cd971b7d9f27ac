package stdio

import (
	"context"
	"errors"
	"fmt"
	"time"

	"construct/harness"
)

// OpenTime is how long a program has to get ready for its first prompt.
const OpenTime = 2 * time.Minute

// Conn is a conversation with one running program.
type Conn interface {
	// Open does the handshake.
	Open(ctx context.Context) error
	Turn(ctx context.Context, prompt string) error
	Life() context.Context
	Stop()
	// Quiet is how long it is since anything passed to or from the program.
	Quiet() time.Duration
	// Busy reports whether the program waits for work that its events do not show, such as a subagent's.
	Busy() bool
	Abort(did error)
}

// Starter starts a program for a conversation.
type Starter func(spec harness.Spec, host harness.Host) (Conn, error)

// Keep returns a Run.Open whose driver, if its program has died, resumes the conversation in a new one.
func Keep(start Starter) func(context.Context, harness.Spec, harness.Host) (harness.Driver, error) {
	return func(ctx context.Context, spec harness.Spec, host harness.Host) (harness.Driver, error) {
		stall, err := stallTime(spec.Env)
		if err != nil {
			return nil, err
		}
		k := &kept{Thread: NewThread(spec, host), start: start, stall: stall}
		if err := k.open(ctx); err != nil {
			return nil, err
		}
		return k, nil
	}
}

type kept struct {
	*Thread
	start Starter
	stall time.Duration
	conn  Conn
}

func (k *kept) open(ctx context.Context) error {
	spec := k.Spec()
	conn, err := k.start(spec, k.Thread)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, OpenTime, timeout("was not ready within %s", OpenTime))
	defer cancel()
	if err := conn.Open(ctx); err != nil {
		conn.Stop()
		if spec.Resume != "" && ctx.Err() == nil {
			return fmt.Errorf("continuing the conversation %s: %w", spec.Resume, err)
		}
		return err
	}
	k.conn = conn
	return nil
}

func (k *kept) Turn(ctx context.Context, prompt string) error {
	if k.conn.Life().Err() != nil {
		if err := k.open(ctx); err != nil {
			return err
		}
	}
	turn, over := context.WithCancel(ctx)
	defer over()
	defer k.forgetCalls()
	go k.watch(turn, k.conn)
	return k.conn.Turn(ctx, prompt)
}

func (k *kept) Close() error {
	k.conn.Stop()
	return nil
}

// Progress is what a program's output has told of the end of a turn.
type Progress struct {
	Ended   bool
	Failure error
}

// Outcome returns both fields.
func (p *Progress) Outcome() (ended bool, failure error) { return p.Ended, p.Failure }

// Ending carries the end of a turn from the reader of a program's output to the caller of Turn.
type Ending chan error

// NewEnding returns an Ending.
func NewEnding() Ending { return make(Ending, 1) }

// End ends the turn, if nothing has yet.
func (e Ending) End(err error) {
	select {
	case e <- err:
	default:
	}
}

// Reset forgets an end that nobody waited for, as of a turn that the program began by itself.
func (e Ending) Reset() {
	select {
	case <-e: //nolint:errcheck // forgetting it is the point
	default:
	}
}

// outcome waits for done or for the program's death; it reports false if stop comes first.
func (p *Process) outcome(done <-chan error, stop <-chan struct{}) (bool, error) {
	select {
	case err := <-done:
		return true, err
	case <-stop:
		return false, nil
	case <-p.life.Done():
	}
	select {
	case err := <-done: // its last words
		return true, err
	default:
		return true, p.Wait()
	}
}

// Expect waits for a step of a handshake. If ctx ends first, so does the program.
func (p *Process) Expect(ctx context.Context, done <-chan error) error {
	if over, err := p.outcome(done, ctx.Done()); over {
		return err
	}
	did := errors.New("was interrupted before it was ready")
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		did = context.Cause(ctx)
	}
	p.Abort(did)
	return p.Wait()
}

// Await waits for the end of a turn. If ctx ends first it calls interrupt, and ends a program that ignores that.
func (p *Process) Await(ctx context.Context, done Ending, interrupt func()) error {
	if over, err := p.outcome(done, ctx.Done()); over {
		return err
	}
	interrupt()
	grace, cancel := context.WithTimeout(context.Background(), Grace)
	defer cancel()
	switch over, err := p.outcome(done, grace.Done()); {
	case !over:
		p.Abort(fmt.Errorf("ignored an interrupt for %s and was ended", Grace))
		return p.Wait()
	case p.life.Err() != nil && err != nil:
		return err
	}
	return ctx.Err()
}

// Decide asks for a decision. A request that could not be asked is Withdrawn, and its reason says why.
func Decide(ctx context.Context, host harness.Host, r harness.Request) harness.Decision {
	return Decided(host.Ask(ctx, r))
}

// Decided turns the failure to get a decision into one that allows nothing.
func Decided(d harness.Decision, err error) harness.Decision {
	if err != nil {
		return harness.Decision{Verdict: harness.Withdrawn, Reason: "It could not be approved: " + err.Error()}
	}
	return d
}

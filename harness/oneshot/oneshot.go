// Package oneshot drives a CLI that has no two-way mode, by starting it again for each turn.
package oneshot

import (
	"context"
	"io"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
	"construct/internal/sys/proc"
)

// Stream reads a program's structured output.
type Stream interface {
	Read(record []byte)
	// Outcome reports whether the output told of the turn's end, and of what failure.
	Outcome() (ended bool, failure error)
}

// Turn is how to run one turn.
type Turn struct {
	Command stdio.Command
	Stdin   string
	// Stream reads the output. If it is nil the output is plain text, and is the answer.
	Stream Stream
	// Collect, if set, is given that text once the program has gone. It returns the turn's events,
	// as from the program's own files, and a failure that the exit status hides.
	Collect func(text string) ([]harness.Event, error)
}

// Plan says how to run the next turn of the conversation that spec describes.
type Plan func(spec harness.Spec, host harness.Host, prompt string) (Turn, error)

// Open returns a Run.Open for a plan.
func Open(plan Plan) func(context.Context, harness.Spec, harness.Host) (harness.Driver, error) {
	return func(_ context.Context, spec harness.Spec, host harness.Host) (harness.Driver, error) {
		return driver{stdio.NewThread(spec, host), plan}, nil
	}
}

type driver struct {
	host *stdio.Thread
	plan Plan
}

func (d driver) Close() error { return nil }

func (d driver) Turn(ctx context.Context, prompt string) error {
	t, err := d.plan(d.host.Spec(), d.host, prompt)
	if err != nil {
		return err
	}
	text := &kept{show: func(piece string) { d.host.Delta(harness.Message, piece) }}
	var out io.WriteCloser = text
	if t.Stream != nil {
		out = stdio.Records(t.Stream.Read)
	}
	p, err := run(ctx, t.Command, t.Stdin, out)
	if err != nil {
		return err
	}
	ended, failure := d.outcome(t, strings.TrimSpace(text.String()))
	switch exit := p.Wait(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case failure != nil:
		return failure
	case exit.Code != 0:
		return exit
	case !ended:
		return p.Explain("exited with status 0 but gave no answer")
	}
	return nil
}

func (d driver) outcome(t Turn, text string) (ended bool, failure error) {
	if t.Stream != nil {
		return t.Stream.Outcome()
	}
	var events []harness.Event
	if t.Collect != nil {
		events, failure = t.Collect(text)
	}
	for _, e := range events {
		ended = ended || e.Type == harness.Message
	}
	if !ended && text != "" {
		ended, events = true, append(events, harness.Said(harness.Assistant, text))
	}
	d.host.Emit(events...)
	return ended, failure
}

// run runs a program to its end, or interrupts it as Ctrl+C would.
func run(ctx context.Context, c stdio.Command, stdin string, stdout io.WriteCloser) (*stdio.Process, error) {
	p, err := stdio.Start(c, stdout)
	if err != nil {
		return nil, err
	}
	p.Input([]byte(stdin))
	p.EndInput()
	select {
	case <-p.Life().Done():
	case <-ctx.Done():
		p.End(proc.Interrupt)
	}
	return p, nil
}

// maxKept is how much plain output is kept: more than a result holds, so that the result says it was cut.
const maxKept = 17 << 20

// kept shows all that is written to it, and keeps the start.
type kept struct {
	show func(string)
	data []byte
}

func (k *kept) Write(data []byte) (int, error) {
	k.show(string(data))
	k.data = append(k.data, data[:min(len(data), maxKept-len(k.data))]...)
	return len(data), nil
}

func (k *kept) Close() error { return nil }

func (k *kept) String() string { return strings.ToValidUTF8(string(k.data), "\uFFFD") }

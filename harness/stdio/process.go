// Package stdio runs a headless CLI on pipes. It holds what the protocols have in common: records,
// JSON-RPC, interrupting, and opening a conversation again after its program has died.
package stdio

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/sys/proc"
)

const (
	// Grace is how long a program has to obey an interrupt before it is ended.
	Grace = 10 * time.Second
	// exitGrace is how long it has at each step of being ended.
	exitGrace = 2 * time.Second
)

// Command is a program to start.
type Command struct {
	Argv, Env []string
	Dir       string
	Stderr    io.Writer // also gets the program's stderr, if set
}

// For returns the spec's program with these arguments.
func For(spec harness.Spec, args ...string) Command {
	return Command{Argv: slices.Concat(spec.Sandbox, spec.Command, args), Env: spec.Env, Dir: spec.Cwd}
}

// Process is a running program.
type Process struct {
	name   string
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr tail
	life   context.Context // ends, with how the program did, once all its output has been handled

	mu      sync.Mutex
	written chan struct{} // closed when all input so far has been written
	active  time.Time     // when it was last read from or written to
	fault   error         // why we ended it
}

// Start starts a program whose output goes to stdout, which is closed when there is no more.
// If stdout returns an error, the program is ended with that as the cause.
func Start(c Command, stdout io.WriteCloser) (*Process, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("there is no command to run")
	}
	p := &Process{
		name: filepath.Base(c.Argv[0]), cmd: exec.Command(c.Argv[0], c.Argv[1:]...), written: make(chan struct{}),
	}
	close(p.written)
	p.cmd.Env, p.cmd.Dir = append([]string{}, c.Env...), c.Dir
	// In a session of its own it cannot reach the pane's terminal, and one signal reaches its children too.
	proc.Detach(p.cmd)
	out, outErr := newPipe()
	diagnostics, diagnosticsErr := newPipe()
	p.cmd.Stdout, p.cmd.Stderr = out.w, diagnostics.w
	stdin, err := p.cmd.StdinPipe()
	if err = cmp.Or(err, outErr, diagnosticsErr); err == nil {
		err = p.cmd.Start()
	}
	life, end := context.WithCancelCause(context.Background())
	p.stdin, p.life = stdin, life
	drainOut := out.copyTo(watched{stdout, p})
	drainDiagnostics := diagnostics.copyTo(io.MultiWriter(&p.stderr, cmp.Or(c.Stderr, io.Discard)))
	if err != nil {
		end(err)
		if errors.Is(err, proc.ErrArgsTooLong) {
			return nil, fmt.Errorf("the arguments are too long for %s; "+
				"if it takes its prompt as one, put the text in a file and name that", p.name)
		}
		return nil, fmt.Errorf("starting %s: %w", p.name, err)
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState says how it went
		drainOut()
		drainDiagnostics()
		_ = stdout.Close()
		end(p.exit())
	}()
	return p, nil
}

// watched ends a program whose output is refused.
type watched struct {
	io.Writer
	p *Process
}

func (w watched) Write(data []byte) (int, error) {
	w.p.touch()
	n, err := w.Writer.Write(data)
	if err != nil {
		go w.p.Abort(err)
	}
	return n, err
}

func (p *Process) touch() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.active = time.Now()
}

// Quiet returns how long it is since the program was last sent anything, or printed anything.
func (p *Process) Quiet() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.active)
}

// Exit is how a program ended.
type Exit struct {
	Code    int    // 128+n after signal n
	Stderr  string // the end of it
	message string
	fault   error
}

func (e *Exit) Error() string { return e.message }

// Unwrap returns why construct ended the program, if it did.
func (e *Exit) Unwrap() error { return e.fault }

func (p *Process) exit() *Exit {
	code := p.cmd.ProcessState.ExitCode()
	cause := fmt.Sprintf("exited with status %d", code)
	if signal, ok := proc.EndedBy(p.cmd.ProcessState); ok {
		code, cause = 128+int(signal), fmt.Sprintf("was ended by signal %d (%s)", signal, signal)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fault != nil {
		code, cause = max(code, 1), p.fault.Error()
	}
	return &Exit{code, p.stderr.String(), p.Explain(cause).Error(), p.fault}
}

// Explain returns an error that says what the program did, with the tail of its stderr.
func (p *Process) Explain(did string) error {
	if text := p.stderr.String(); text != "" {
		return fmt.Errorf("%s %s; its stderr ends with:\n%s", p.name, did, text)
	}
	return fmt.Errorf("%s %s", p.name, did)
}

// Life returns a context that ends when the program has gone and all its output has been handled.
func (p *Process) Life() context.Context { return p.life }

// Wait returns how the program ended.
func (p *Process) Wait() *Exit {
	<-p.life.Done()
	exit, _ := errors.AsType[*Exit](context.Cause(p.life))
	return exit
}

// queue runs a write after those before it, without making the caller wait for a program that does not read.
func (p *Process) queue(write func()) {
	done := make(chan struct{})
	p.mu.Lock()
	before := p.written
	p.written, p.active = done, time.Now()
	p.mu.Unlock()
	go func() {
		defer close(done)
		<-before
		write()
	}()
}

// Input sends bytes to the program. A failure to write shows as the program's exit.
func (p *Process) Input(data []byte) { p.queue(func() { _, _ = p.stdin.Write(data) }) }

// EndInput closes the program's stdin after what has been sent.
func (p *Process) EndInput() { p.queue(func() { _ = p.stdin.Close() }) }

// Send sends one line of JSON.
func (p *Process) Send(message any) {
	line, err := json.Marshal(message)
	if err != nil {
		go p.Abort(fmt.Errorf("could not be sent a message: %w", err))
		return
	}
	p.Input(append(line, '\n'))
}

// Abort ends the program for something that it did, such as "did not answer".
func (p *Process) Abort(did error) {
	p.mu.Lock()
	if p.fault == nil {
		p.fault = did
	}
	p.mu.Unlock()
	p.End(proc.Terminate)
}

// Stop ends the program politely: most save their state and leave when their input ends.
func (p *Process) Stop() {
	p.EndInput()
	if !p.goneWithin(exitGrace) {
		p.End(proc.Terminate)
	}
}

// End signals the program and its children, kills them if that is not enough, and waits until it has gone.
func (p *Process) End(first proc.Signal) {
	for _, signal := range []proc.Signal{first, proc.Kill} {
		if p.life.Err() == nil {
			_ = proc.SignalGroup(p.cmd.Process.Pid, signal) // it may have just gone
			p.goneWithin(exitGrace)
		}
	}
	<-p.life.Done()
}

func (p *Process) goneWithin(limit time.Duration) bool {
	select {
	case <-p.life.Done():
		return true
	case <-time.After(limit):
		return false
	}
}

// Output runs a short command of a CLI, and returns what it printed, also if it fails.
func Output(ctx context.Context, c Command) ([]byte, error) {
	var out bytes.Buffer
	p, err := Start(c, Records(func(line []byte) { out.Write(append(line, '\n')) }))
	if err != nil {
		return nil, err
	}
	p.EndInput()
	ctx, cancel := context.WithTimeoutCause(ctx, OpenTime, timeout("did not finish within %s", OpenTime))
	defer cancel()
	if err := p.Expect(ctx, nil); p.Wait().Code != 0 {
		return out.Bytes(), err
	}
	return out.Bytes(), nil
}

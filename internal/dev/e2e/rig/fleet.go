package rig

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
)

// Call runs an operation on the rig's daemon, which must be running. Polling this way starts no process.
func Call[In, Out any](r *Rig, op api.Op[In, Out], in In) Out {
	r.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	c := r.dial(ctx)
	defer c.Close()
	out, err := client.CallRetrying(ctx, c, op, in)
	if err != nil {
		r.T.Fatalf("%s: %v", op.Name, err)
	}
	return out
}

func (r *Rig) dial(ctx context.Context) (c *client.Client) {
	r.T.Helper()
	err := client.Retry(ctx, func() (err error) {
		c, err = client.Dial(ctx, r.Dirs)
		return err
	})
	if err != nil {
		r.T.Fatal(err)
	}
	return c
}

// NewSession runs `construct new --no-tui` with these arguments, and returns the id.
func (r *Rig) NewSession(args ...string) string {
	r.T.Helper()
	return r.Must(append([]string{"new", "--no-tui"}, args...)...)
}

// Shell starts an interactive shell and waits for its prompt.
func (r *Rig) Shell(options ...string) string {
	r.T.Helper()
	id := r.NewSession(append(options, "shell")...)
	r.AwaitOutput(id, "$")
	r.AwaitState(id, harness.Idle)
	return id
}

// Session returns a session.
func (r *Rig) Session(id string) api.Session {
	r.T.Helper()
	return Call(r, api.GetSession, api.Target{Session: id})
}

// Sessions returns every session, archived ones too.
func (r *Rig) Sessions() []api.Session {
	r.T.Helper()
	return Call(r, api.ListSessions, api.ListRequest{All: true})
}

// Output returns a session's history and screen.
func (r *Rig) Output(id string) string {
	r.T.Helper()
	return Call(r, api.Output, api.OutputRequest{Target: api.Target{Session: id}}).Text
}

// Events returns a session's transcript.
func (r *Rig) Events(id string) (events []harness.Event) {
	r.T.Helper()
	c := r.dial(context.Background())
	defer c.Close()
	err := client.Events(context.Background(), c, api.EventsRequest{Target: api.Target{Session: id}},
		func(e harness.Event) error {
			events = append(events, e)
			return nil
		})
	if err != nil {
		r.T.Fatal(err)
	}
	return events
}

// Approvals returns the queue.
func (r *Rig) Approvals() []api.Approval {
	r.T.Helper()
	return Call(r, api.ListApprovals, api.None{})
}

// AwaitSession waits until a session satisfies ok.
func (r *Rig) AwaitSession(id, what string, ok func(api.Session) bool) (s api.Session) {
	r.T.Helper()
	Await(r.T, what, func() (bool, string) {
		if s = r.Session(id); ok(s) {
			return true, ""
		}
		return false, fmt.Sprintf("%+v\n%s", s, Call(r, api.Output,
			api.OutputRequest{Target: api.Target{Session: id}, Lines: 50}).Text)
	})
	return s
}

// AwaitState waits until a session is in one of the states.
func (r *Rig) AwaitState(id string, states ...harness.State) api.Session {
	r.T.Helper()
	return r.AwaitSession(id, fmt.Sprint("state ", states),
		func(s api.Session) bool { return slices.Contains(states, s.State) })
}

// AwaitOutput waits until a session's output holds text, and returns all of it.
func (r *Rig) AwaitOutput(id, text string) (output string) {
	r.T.Helper()
	Await(r.T, fmt.Sprintf("output %q", text), func() (bool, string) {
		output = r.Output(id)
		return strings.Contains(output, text), output[max(0, len(output)-4000):]
	})
	return output
}

// AwaitApproval waits for an approval whose summary holds text.
func (r *Rig) AwaitApproval(text string) (found api.Approval) {
	r.T.Helper()
	Await(r.T, fmt.Sprintf("an approval of %q", text), func() (bool, string) {
		queue := r.Approvals()
		for _, found = range queue {
			if strings.Contains(found.Summary, text) {
				return true, ""
			}
		}
		return false, fmt.Sprintf("%+v", queue)
	})
	return found
}

// AwaitNoApprovals waits until the queue is empty.
func (r *Rig) AwaitNoApprovals() {
	r.T.Helper()
	Await(r.T, "an empty queue", func() (bool, string) {
		queue := r.Approvals()
		return len(queue) == 0, fmt.Sprintf("%+v", queue)
	})
}

// Status describes the daemon.
func (r *Rig) Status() api.Status {
	r.T.Helper()
	return Call(r, api.DaemonStatus, api.None{})
}

// CrashDaemon kills the daemon with SIGKILL, and waits for the next one.
func (r *Rig) CrashDaemon() {
	r.T.Helper()
	old := r.Status().PID
	if err := syscall.Kill(old, syscall.SIGKILL); err != nil {
		r.T.Fatal(err)
	}
	Await(r.T, "a new daemon", func() (bool, string) { return r.Status().PID != old, "the old one" })
}

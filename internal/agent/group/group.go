// Package group is the harness that sends each prompt to several agents at once and shows their answers
// side by side. Each agent is a headless session of its own, with its own worktree in a repository
// unless the group is read-only.
package group

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/store"
	"construct/internal/sys/git"
)

const (
	format = 1
	// cleanupTime bounds the calls that are made after a turn or the group has been told to end.
	cleanupTime = 2 * time.Second
)

// roster is what a group keeps, so that it has the same members when it is resumed.
type roster struct {
	Sessions []string `json:"sessions"` // one for each argument
}

type group struct {
	client *client.Client
	host   harness.Host
	spec   harness.Spec
	file   *store.File
	roster
}

// Open starts the members that spec.Args name, or finds them again.
func Open(ctx context.Context, c *client.Client, spec harness.Spec, host harness.Host) (harness.Driver, error) {
	g := &group{client: c, host: host, spec: spec, file: store.Open(filepath.Join(spec.Dir, "group.json"), format)}
	if _, err := g.file.Load(&g.roster); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(g.Sessions) != len(spec.Args) {
		g.Sessions = make([]string, len(spec.Args))
	}
	if _, err := g.ensureMembers(ctx); err != nil {
		return nil, err
	}
	host.Identify(spec.SessionID)
	return g, nil
}

// ensureMembers returns the members, and starts afresh any that was never started or has been deleted.
// A prompt resumes one that has ended. If one cannot start, those that were started with it are deleted again.
func (g *group) ensureMembers(ctx context.Context) (members []api.Session, err error) {
	var started []string
	for i, arg := range g.spec.Args {
		var s api.Session
		if g.Sessions[i] != "" {
			s, err = client.CallRetrying(ctx, g.client, api.GetSession, target(g.Sessions[i]))
			if api.CodeOf(err) == api.NotFound {
				err = nil
			}
		}
		if err == nil && s.ID == "" {
			if s, err = g.start(ctx, arg); err == nil {
				g.Sessions[i], started = s.ID, append(started, s.ID)
			}
		}
		if err != nil {
			each(started, func(ctx context.Context, t api.Target) {
				// They have had no prompt, so there is nothing to lose. One that stays shows in the fleet list.
				_, _ = client.Call(ctx, g.client, api.DeleteSession, api.DeleteRequest{Target: t, Force: true})
			})
			return nil, fmt.Errorf("starting %s: %w", arg, err)
		}
		members = append(members, s)
	}
	if len(started) == 0 {
		return members, nil
	}
	return members, g.file.Save(g.roster)
}

func (g *group) start(ctx context.Context, arg string) (api.Session, error) {
	// A member that cannot write reads the user's own checkout, with the work that is not committed yet.
	worktree := !g.spec.Scope.ReadOnly && git.Locate(g.spec.Cwd).GitDir != ""
	return client.Call(ctx, g.client, api.CreateSession, api.CreateRequest{
		Title: arg, Cwd: g.spec.Cwd, Inherit: g.spec.Env,
		Worktree: worktree, Scope: g.spec.Scope, Gate: g.spec.Gate, AllowAll: g.spec.AllowAll,
	}.ForMember(arg))
}

// Turn asks every member and waits for them all. It fails if any does, and still shows the others' answers.
func (g *group) Turn(ctx context.Context, prompt string) error {
	members, err := g.ensureMembers(ctx)
	if err != nil {
		return err
	}
	note := g.uncommittedNote(ctx, members)
	results, finished := make([]api.Result, len(members)), make(chan int)
	for i, member := range members {
		go func() {
			results[i] = g.ask(ctx, member, prompt)
			finished <- i
		}()
	}
	// The pane shows each answer while the others are awaited, and the whole message then takes their place.
	for left := len(members) - 1; left >= 0; left-- {
		if i := <-finished; left > 0 && ctx.Err() == nil {
			g.host.Delta(harness.Message,
				fmt.Sprintf("%s\n\n*Waiting for %d more.*\n\n", section(part(members[i], results[i])), left))
		}
	}
	g.host.Emit(answer(members, results, note)...)
	if ctx.Err() != nil {
		each(g.Sessions, func(ctx context.Context, t api.Target) {
			_, _ = client.Call(ctx, g.client, api.Interrupt, t) // it may have finished already
		})
		return ctx.Err()
	}
	return failure(members, results)
}

// failure names the members that did not complete their turns, with the cause of the first. It is nil if all did.
func failure(members []api.Session, results []api.Result) error {
	var f harness.Failure
	var failed []string
	for i, r := range results {
		if r.Status == harness.Completed {
			continue
		}
		if len(failed) == 0 {
			f.Cause, f.RetryAt = r.Cause, r.RetryAt
		}
		failed = append(failed, members[i].Title+": "+cmp.Or(r.Error, string(r.Status)))
	}
	if len(failed) == 0 {
		return nil
	}
	f.Message = fmt.Sprintf("%d of %d agents did not complete the turn: %s", len(failed), len(members),
		strings.Join(failed, "; "))
	return &f
}

// uncommittedNote says that the members' worktrees lack work that the user has not committed, if they do.
func (g *group) uncommittedNote(ctx context.Context, members []api.Session) string {
	if members[0].Worktree == nil || members[0].Turn > 0 {
		return ""
	}
	diff, err := git.Diff(ctx, g.spec.Cwd, nil, git.DiffOptions{CountsOnly: true})
	if err != nil || len(diff.Files) == 0 {
		return ""
	}
	return "The agents worked from your last commit, without your uncommitted changes. A read-only group sees those."
}

func (g *group) ask(ctx context.Context, member api.Session, prompt string) (result api.Result) {
	sent, err := client.Call(ctx, g.client, api.Send,
		api.SendRequest{Target: target(member.ID), Text: prompt, Queue: true, AgentOnly: true, Inherit: g.spec.Env})
	if err == nil {
		result, err = client.CallRetrying(ctx, g.client, api.GetResult,
			api.ResultRequest{Target: target(member.ID), Ticket: sent.Ticket})
	}
	switch {
	case err != nil && ctx.Err() != nil:
		result.Status, result.Error = harness.Cancelled, "it was interrupted"
	case err != nil:
		result.Status, result.Error = harness.Failed, err.Error()
	}
	return result
}

func part(member api.Session, r api.Result) harness.Part {
	p := harness.Part{Title: fmt.Sprintf("%s (%s)", member.Title, member.ID), Text: r.Text}
	if r.Status != harness.Completed {
		p.Text = strings.TrimSpace(fmt.Sprintf("**%s:** %s\n\n%s", r.Status, cmp.Or(r.Error, "it gave no reason"), r.Text))
	}
	return p
}

func section(p harness.Part) string { return "## " + p.Title + "\n\n" + p.Text }

// answer returns the events that show the members' results, and a note about them if there is one.
func answer(members []api.Session, results []api.Result, note string) []harness.Event {
	message := harness.Said(harness.Assistant, "")
	var usage harness.Usage
	var sections []string
	for i, r := range results {
		p := part(members[i], r)
		message.Parts, sections, usage = append(message.Parts, p), append(sections, section(p)), usage.Plus(r.Usage)
	}
	message.Text = strings.Join(sections, "\n\n")
	events := []harness.Event{message}
	if note != "" {
		events = append(events, harness.Said(harness.Assistant, note))
	}
	if usage != (harness.Usage{}) {
		events = append(events, harness.Event{Type: harness.UsageReported, Usage: &usage})
	}
	return events
}

// Close stops the members. Their worktrees stay, and the next prompt resumes them.
func (g *group) Close() error {
	each(g.Sessions, func(ctx context.Context, t api.Target) {
		// A daemon that is stopping ends them itself.
		_, _ = client.Call(ctx, g.client, api.StopSession, api.StopRequest{Target: t})
	})
	return nil
}

// each does something to several sessions at once, and briefly.
func each(sessions []string, do func(context.Context, api.Target)) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTime)
	defer cancel()
	var all sync.WaitGroup
	for _, id := range sessions {
		all.Go(func() { do(ctx, target(id)) })
	}
	all.Wait()
}

func target(id string) api.Target { return api.Target{Session: id} }

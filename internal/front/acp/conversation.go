package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/cond"
)

// conversation shows one session in the editor.
type conversation struct {
	*server
	ctx    context.Context // ends when the editor closes it, or it cannot be followed
	end    context.CancelCauseFunc
	id     sdk.SessionId // the editor's name for it
	target api.Target
	spec   harness.Spec // resolves its paths

	mu      sync.Mutex
	changed cond.Cond
	seq     int64                        // of the last event that was sent
	running int                          // the turn that has not ended, or 0
	prompts int                          // of the editor's, that have no reply yet
	typed   []string                     // those whose text must not be sent back to it
	shown   map[harness.EventType]string // of the message and the thought that are still being written
	last    harness.EventType            // of the last text that was sent, if nothing has come since
	calls   []*call                      // that have no result yet
	tasks   taskList
}

func newConversation(s *server, id sdk.SessionId, now api.Session) *conversation {
	c := &conversation{
		server: s, id: id, target: api.Target{Session: now.ID}, shown: map[harness.EventType]string{},
		spec: harness.Spec{Cwd: now.Cwd, Env: s.request.Inherit},
	}
	c.ctx, c.end = context.WithCancelCause(s.ctx)
	return c
}

func (c *conversation) stop() { c.end(nil) }

func (c *conversation) change(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fn()
	c.changed.Broadcast()
}

// start reads the transcript so far, and then follows the session.
func (c *conversation) start(ctx context.Context, replay bool) error {
	err := client.Events(ctx, c.daemon, api.EventsRequest{Target: c.target}, func(e harness.Event) error {
		return c.show(e, false, replay)
	})
	if err != nil {
		return err
	}
	follow := api.EventsRequest{Target: c.target, After: c.seq, Follow: true, Linger: true, Partial: true}
	go func() {
		err := client.Events(c.ctx, c.daemon, follow, func(e harness.Event) error { return c.show(e, true, true) })
		c.end(cmp.Or(err, fmt.Errorf("session %s was deleted", c.id)))
	}()
	go c.watch()
	return nil
}

// show notes an event, and may send the editor its updates. Only an event that is live may be compared with the files.
func (c *conversation) show(e harness.Event, live, send bool) error {
	var updates []sdk.SessionUpdate
	c.change(func() { updates = c.translate(e, live) })
	if send {
		if err := c.send(updates...); err != nil {
			return err
		}
	}
	c.change(func() { c.seq = max(c.seq, e.Seq) })
	return nil
}

func (c *conversation) send(updates ...sdk.SessionUpdate) error {
	for _, u := range updates {
		if err := c.editor.SessionUpdate(c.ctx, sdk.SessionNotification{SessionId: c.id, Update: u}); err != nil {
			return err
		}
	}
	return nil
}

// catchUp returns once the editor has been sent every event that the session has now.
func (c *conversation) catchUp(ctx context.Context) error {
	var latest int64
	err := client.Events(ctx, c.daemon, api.EventsRequest{Target: c.target, Last: 1}, func(e harness.Event) error {
		latest = e.Seq
		return nil
	})
	if err != nil {
		return err
	}
	return c.changed.Await(ctx, &c.mu, func() bool { return c.seq >= latest })
}

// translate returns an event's updates. The caller holds c.mu.
func (c *conversation) translate(e harness.Event, live bool) (updates []sdk.SessionUpdate) {
	switch e.Type {
	case harness.TurnStarted:
		c.running = e.Turn
	case harness.TurnEnded:
		for _, open := range c.calls {
			updates = append(updates, sdk.UpdateToolCall(open.id, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)))
		}
		if e.Status == harness.Failed && c.prompts == 0 { // or else the prompt's reply says so
			updates = append(updates, remark("The turn failed: "+e.Message))
		}
		c.running, c.calls = 0, nil
		clear(c.shown)
	case harness.Message, harness.Reasoning:
		if e.Role == harness.User {
			return c.userText(e.Text)
		}
		return c.agentText(e)
	case harness.Notice:
		return []sdk.SessionUpdate{remark(e.Message)}
	case harness.ToolUse:
		c.last = ""
		started := describeCall(c.spec, e, live)
		c.calls = append(c.calls, started)
		return append([]sdk.SessionUpdate{started.start()}, planIn(e.Input)...)
	case harness.ToolResult:
		if i := slices.IndexFunc(c.calls, func(open *call) bool { return open.id == callID(e) }); i >= 0 {
			updates = append(c.tasks.note(c.calls[i], e), c.calls[i].finish(e))
			c.calls = slices.Delete(c.calls, i, i+1)
		}
	case harness.ProviderEvent:
		return planIn(e.Raw)
	case harness.ContextReported:
		if e.Context != nil && e.Context.Window > 0 {
			return []sdk.SessionUpdate{{UsageUpdate: &sdk.SessionUsageUpdate{Used: e.Context.Used, Size: e.Context.Window}}}
		}
	}
	return updates
}

// userText sends a prompt, unless it is the editor's own.
func (c *conversation) userText(text string) []sdk.SessionUpdate {
	c.last = ""
	if i := slices.Index(c.typed, strings.TrimSpace(text)); i >= 0 {
		c.typed = slices.Delete(c.typed, i, i+1)
		return nil
	}
	return []sdk.SessionUpdate{sdk.UpdateUserMessageText(text)}
}

// agentText sends what the editor has not had of a message or a thought. An editor joins all that it is sent, so a
// blank line parts one from the next.
func (c *conversation) agentText(e harness.Event) []sdk.SessionUpdate {
	text, shown := e.Text, c.shown[e.Type]
	continues := shown != ""
	if e.Partial {
		c.shown[e.Type] += text
	} else if delete(c.shown, e.Type); strings.TrimSpace(text) == strings.TrimSpace(shown) {
		return nil
	} else {
		text, continues = strings.CutPrefix(text, shown)
		continues = continues && shown != ""
	}
	if !continues && c.last == e.Type {
		text = "\n\n" + text
	}
	c.last = e.Type
	if e.Type == harness.Reasoning {
		return []sdk.SessionUpdate{sdk.UpdateAgentThoughtText(text)}
	}
	return []sdk.SessionUpdate{sdk.UpdateAgentMessageText(text)}
}

// remark is construct's own word to the user, set apart from the agent's.
func remark(text string) sdk.SessionUpdate {
	return sdk.UpdateAgentMessageText("\n\n> construct: " + strings.Join(strings.Fields(text), " ") + "\n\n")
}

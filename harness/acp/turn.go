package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/stdio"
)

// usage is a turn's count of tokens.
type usage struct{ InputTokens, OutputTokens, CachedReadTokens, TotalTokens int64 }

// spent takes the cached tokens out of the input. Some agents have done so already, as their total shows.
func (u usage) spent() harness.Usage {
	if u.InputTokens >= u.CachedReadTokens && u.TotalTokens != u.InputTokens+u.OutputTokens+u.CachedReadTokens {
		u.InputTokens -= u.CachedReadTokens
	}
	return harness.Usage{Input: u.InputTokens, Output: u.OutputTokens, Cached: u.CachedReadTokens}
}

func (c *conn) Turn(ctx context.Context, prompt string) error {
	for {
		err := c.prompt(ctx, prompt)
		c.mu.Lock()
		prompt, c.feedback = c.feedback, ""
		c.mu.Unlock()
		if prompt == "" || ctx.Err() != nil || c.Life().Err() != nil {
			return err
		}
	}
}

func (c *conn) prompt(ctx context.Context, prompt string) error {
	var audit func() (harness.Usage, error)
	if c.agent.Audit != nil {
		audit = c.agent.Audit(c.session)
	}
	if log := c.agent.Log; log != nil {
		following, stop := context.WithCancel(ctx)
		defer stop()
		path := func() string { return log(c.session) }
		go stdio.Follow(following, path, stdio.Size(path()), func(record []byte) { c.retrying("", record) })
	}
	prompt, command := c.escape(ctx, prompt)
	c.mu.Lock()
	c.usage, c.said, c.denied, c.updates.calls = usage{}, command, false, nil // a command need not answer
	c.mu.Unlock()
	c.ended.Reset()
	c.host.Identify(c.session)
	c.Go("session/prompt", struct {
		SessionID string          `json:"sessionId"`
		Prompt    []stdio.Content `json:"prompt"`
	}{c.session, stdio.Prompt(prompt)}, func(result json.RawMessage, err error) {
		if err == nil {
			err = c.finish(result)
		}
		c.ended.End(c.explainLogin(err))
	})
	err := c.Await(ctx, c.ended, func() { c.Notify("session/cancel", map[string]string{"sessionId": c.session}) })

	c.mu.Lock()
	c.host.Emit(c.updates.Flush()...)
	spent := c.usage.spent()
	c.mu.Unlock()
	if audit != nil && c.Life().Err() == nil {
		audited, failure := audit()
		spent, err = cmp.Or(audited, spent), cmp.Or(failure, err)
	}
	c.host.Emit(harness.Spent(spent))
	return err
}

// listTime bounds the wait for an agent's list of commands, which comes just after its session opens.
const listTime = 3 * time.Second

// escape keeps a prompt that only looks like a command, as one that starts with a path does, from being dropped as
// an unknown one. It reports whether the prompt is one of the agent's commands.
func (c *conn) escape(ctx context.Context, prompt string) (_ string, command bool) {
	if !strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		return prompt, false
	}
	commands := func() []string {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.commands
	}
	if commands() == nil && !c.agent.PassesCommands {
		select {
		case <-c.listed: //nolint:errcheck // it only signals
		case <-ctx.Done():
		case <-time.After(listTime):
		}
	}
	command = slices.Contains(commands(), strings.Fields(prompt)[0])
	if command || c.agent.PassesCommands || commands() == nil {
		return prompt, command
	}
	return "\u200b" + prompt, false // a space would be trimmed, and one of no width is not
}

// Busy implements stdio.Conn. Some agents give the input of a call, which announces it, only at its end.
func (c *conn) Busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.updates.calls {
		if !call.over {
			return true
		}
	}
	return false
}

func (c *conn) finish(result json.RawMessage) error {
	var r struct {
		StopReason string
		Usage      usage
		Meta       struct{ Usage usage } `json:"_meta"`
	}
	stdio.Decode(result, &r)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.usage = cmp.Or(r.Usage, r.Meta.Usage)
	switch {
	case c.denied:
		return errors.New("the agent stopped when its call was denied")
	case r.StopReason != "end_turn":
		return fmt.Errorf("the agent stopped early: %s", cmp.Or(r.StopReason, "it gave no reason"))
	case !c.said:
		return c.Explain("ended the turn with no answer")
	}
	return nil
}

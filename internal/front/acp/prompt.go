package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
)

// promptText joins a prompt's blocks. A file stands as its path, and the text that the editor sent of it follows.
func promptText(blocks []sdk.ContentBlock) (string, error) {
	var text, attached strings.Builder
	for _, b := range blocks {
		switch {
		case b.Text != nil:
			text.WriteString(b.Text.Text)
		case b.ResourceLink != nil:
			text.WriteString("`" + location(b.ResourceLink.Uri) + "`")
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			file := b.Resource.Resource.TextResourceContents
			text.WriteString("`" + location(file.Uri) + "`")
			fmt.Fprintf(&attached, "\n\n<context source=%q>\n%s\n</context>", location(file.Uri), file.Text)
		default:
			return "", api.Errorf(api.Invalid, "a prompt can hold only text; save anything else to a file, and name that")
		}
	}
	return text.String() + attached.String(), nil
}

// location turns a file's URI into its path, and keeps the lines that it may name.
func location(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" {
		return strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
	}
	return uri
}

// prompt runs a turn, and returns once the editor has been sent all of it. The end of wanted interrupts the turn.
func (c *conversation) prompt(wanted context.Context, text string) (sdk.StopReason, error) {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	c.change(func() { c.prompts, c.typed = c.prompts+1, append(c.typed, strings.TrimSpace(text)) })
	defer c.change(func() {
		c.prompts--
		c.typed = slices.DeleteFunc(c.typed, func(other string) bool { return other == strings.TrimSpace(text) })
	})
	sent, err := client.Call(ctx, c.daemon, api.Send, api.SendRequest{
		Target: c.target, Text: text, Queue: true, AgentOnly: true, Inherit: c.request.Inherit,
	})
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(wanted, func() { c.interrupt(ctx, sent.Turn) })()
	result, err := client.CallRetrying(ctx, c.daemon, api.GetResult, api.ResultRequest{Target: c.target, Ticket: sent.Ticket})
	if err == nil {
		err = c.catchUp(ctx)
	}
	switch {
	case wanted.Err() != nil || result.Status == harness.Cancelled:
		return sdk.StopReasonCancelled, nil
	case err != nil:
		return "", cmp.Or(context.Cause(c.ctx), err)
	case result.Status == harness.Failed:
		return "", errors.New(cmp.Or(result.Error, "the turn failed"))
	}
	return sdk.StopReasonEndTurn, nil
}

// interrupt ends a turn, and any that it waits behind.
func (c *conversation) interrupt(ctx context.Context, turn int) {
	for ended := 0; ; {
		err := c.changed.Await(ctx, &c.mu, func() bool {
			begun := c.running > ended
			ended = max(ended, c.running)
			return begun
		})
		if err != nil || ctx.Err() != nil || turn != 0 && ended > turn {
			return
		}
		_, _ = client.CallRetrying(ctx, c.daemon, api.Interrupt, c.target) // it may just have ended
	}
}

// interruptOthers ends the running turn, unless a prompt of the editor's is there to do it.
func (c *conversation) interruptOthers(ctx context.Context) {
	var others bool
	c.change(func() { others = c.prompts == 0 && c.running != 0 })
	if others {
		_, _ = client.Call(ctx, c.daemon, api.Interrupt, c.target) // it may just have ended
	}
}

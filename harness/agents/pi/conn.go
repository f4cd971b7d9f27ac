package pi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/stdio"
)

// These mark the dialogs of gateExtension, whose text is a tool's input: a call that needs approval, and one that only
// the user's rules can stop.
const (
	gateTitle  = "construct-gate:"
	checkTitle = "construct-check:"
)

// gateExtension returns an extension that shows construct every call. pi has no approvals of its own.
func gateExtension(gate bool, free []string) string {
	return fmt.Sprintf(`export default function (pi) {
  const free = new Set(%s);
  pi.on("tool_result", withLeaseNotice);
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    const title = %t && !free.has(toolName) ? %q : %q;
    const answer = await ctx.ui.input(title + toolName, JSON.stringify(input));
    if (answer !== %q) return { block: true, reason: answer ?? "The call was not approved." };
  });
}
`, stdio.JSON(free), gate, gateTitle, checkTitle, harness.Approved)
}

// conn is a conversation with `pi --mode rpc`.
type conn struct {
	*stdio.Process
	ready, ended stdio.Ending
	spec         harness.Spec

	mu     sync.Mutex
	stream Stream
	id     string
}

// connect starts pi with the given flags, and those of the protocol.
func connect(spec harness.Spec, host harness.Host, flags []string) (stdio.Conn, error) {
	args := append([]string{"--mode", "rpc"}, flags...)
	if spec.Fork {
		args = append(args, "--fork", spec.Resume)
	} else if spec.Resume != "" {
		args = append(args, "--session-id", spec.Resume)
	}
	c := &conn{stream: Stream{Host: host}, ready: stdio.NewEnding(), ended: stdio.NewEnding(), spec: spec}
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	c.Process, err = stdio.Start(stdio.For(spec, append(args, spec.Args...)...), stdio.Records(c.read))
	return c, err
}

type command struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Message   string `json:"message,omitempty"`
	Value     string `json:"value,omitempty"`
	Confirmed bool   `json:"confirmed,omitempty"`
	Cancelled bool   `json:"cancelled,omitempty"`
}

func (c *conn) Open(ctx context.Context) error {
	c.Send(command{Type: "get_state"})
	return c.Expect(ctx, c.ready)
}

func (c *conn) Turn(ctx context.Context, prompt string) error {
	c.ended.Reset()
	c.stream.Host.Identify(c.id)
	c.Send(command{Type: "prompt", Message: prompt})
	return c.Await(ctx, c.ended, func() { c.Send(command{Type: "abort"}) })
}

// Busy implements stdio.Conn. All that pi waits for shows as a call.
func (c *conn) Busy() bool { return false }

func (c *conn) read(record []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var l line
	if !stdio.Decode(record, &l) || !c.handle(l) {
		c.stream.Host.Emit(harness.Unmapped(record))
	}
}

func (c *conn) handle(l line) (understood bool) {
	switch l.Type {
	case "response":
		return c.replied(l)
	case "agent_settled":
		files.MarkStored(c.spec, c.id)
		c.ended.End(c.stream.Failure)
	case "extension_ui_request":
		return c.dialog(l)
	default:
		return c.stream.handle(l)
	}
	return true
}

func (c *conn) replied(l line) (understood bool) {
	switch {
	case !l.Success:
		err := errors.New("pi refused " + l.Command + ": " + l.Error)
		c.ready.End(err)
		c.ended.End(err)
	case l.Command == "get_state":
		// pi creates a conversation that it does not find.
		if lost := files.Lost(c.spec, "pi"); lost != nil && l.Data.MessageCount == 0 {
			c.ready.End(lost)
			break
		}
		c.stream.window = l.Data.Model.ContextWindow
		c.id = l.Data.SessionID
		if c.spec.Resume != "" { // a new session is stored only at its first turn
			c.stream.Host.Identify(c.id)
		}
		c.stream.Host.Emit(harness.Using(l.Data.Model.ID))
		c.ready.End(nil)
	case l.Command == "prompt" && l.Data.Disposition == "handled": // an extension's command, which starts no run
		c.ended.End(nil)
	}
	return l.Command != ""
}

// dialog answers an extension. Those that want more than a yes or a no are dismissed.
func (c *conn) dialog(l line) (understood bool) {
	reply := command{Type: "extension_ui_response", ID: l.ID}
	answer := func(d harness.Decision, err error) {
		d = stdio.Decided(d, err)
		reply.Confirmed, reply.Cancelled, reply.Value = d.Allowed(), d.Verdict == harness.Withdrawn, d.Denial()
		if reply.Confirmed {
			reply.Value = string(d.Verdict)
		}
		c.Send(reply)
	}
	ask := func(r harness.Request) { answer(c.stream.Host.Ask(c.Life(), r)) }
	input := json.RawMessage(l.Placeholder)
	checked, check := strings.CutPrefix(l.Title, checkTitle)
	switch tool, gated := strings.CutPrefix(l.Title, gateTitle); {
	case gated && json.Valid(input):
		go ask(describe(c.spec, tool, input))
	case check && json.Valid(input):
		go func() { answer(harness.CheckThenAsk(c.Life(), c.stream.Host, describe(c.spec, checked, input))) }()
	case l.Method == "confirm":
		var text string
		_ = json.Unmarshal(l.Message, &text) // the title may be all there is
		go ask(harness.Request{
			Kind: harness.PaneRequest, Tool: l.Method, Summary: strings.TrimSpace(l.Title + " " + text),
		})
	case l.Method == "select" || l.Method == "input" || l.Method == "editor":
		reply.Cancelled = true
		c.Send(reply)
		return false
	default:
		return l.Method != "notify"
	}
	return true
}

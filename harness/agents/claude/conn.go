package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"

	"construct/harness"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

// conn is a conversation with `claude -p` in its two-way mode.
type conn struct {
	*stdio.Process
	ready, ended stdio.Ending
	spec         harness.Spec

	mu     sync.Mutex
	stream Stream
	cwd    string                        // its shell's, at the last call
	busy   bool                          // by its own account, which covers subagents in the background
	asking map[string]context.CancelFunc // by request id
}

// connect starts Claude Code with the given flags, and those of the protocol.
func connect(spec harness.Spec, host harness.Host, flags []string) (stdio.Conn, error) {
	args := append([]string{
		"-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json",
		"--include-partial-messages", "--permission-prompt-tool=stdio",
	}, flags...)
	if spec.Resume != "" {
		args = append(args, "--resume="+spec.Resume)
	}
	if spec.Fork {
		args = append(args, "--fork-session")
	}
	command := stdio.For(spec, append(args, spec.Args...)...)
	command.Env = append([]string{"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1"}, command.Env...)
	c := &conn{
		ready: stdio.NewEnding(), ended: stdio.NewEnding(), spec: spec,
		stream: Stream{Host: host}, asking: map[string]context.CancelFunc{},
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	c.Process, err = stdio.Start(command, stdio.Records(c.read))
	return c, err
}

type controlRequest struct {
	Type    string `json:"type"`
	ID      string `json:"request_id"`
	Request struct {
		Subtype string `json:"subtype"`
	} `json:"request"`
}

// control sends a request whose id is its subtype.
func (c *conn) control(subtype string) {
	r := controlRequest{Type: "control_request", ID: subtype}
	r.Request.Subtype = subtype
	c.Send(r)
}

// getUsage asks what the conversation has used: results give a total that runs across resumes and forks.
const getUsage = "get_usage"

// initialize asks for a hook_callback before every call, which waits for the daemon if that is away.
const initialize = `{"type":"control_request","request_id":"initialize","request":{"subtype":"initialize",
	"hooks":{"PreToolUse":[{"hookCallbackIds":["rules"],"timeout":604800}]}}}`

func (c *conn) Open(ctx context.Context) error {
	c.Send(json.RawMessage(initialize))
	if c.spec.Resume == "" {
		return nil
	}
	c.control(getUsage)
	return c.Expect(ctx, c.ready)
}

// userMessage is a prompt, as Claude reads it from a stream.
func userMessage(text string) any {
	type content struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	return struct {
		Type    string  `json:"type"`
		Message content `json:"message"`
	}{"user", content{harness.User, text}}
}

func (c *conn) Turn(ctx context.Context, prompt string) error {
	c.mu.Lock()
	c.stream.Ended = false
	c.ended.Reset()
	c.mu.Unlock()
	c.Send(userMessage(prompt))
	return c.Await(ctx, c.ended, func() { c.control("interrupt") })
}

// Busy implements stdio.Conn. A turn that outlasts its result waits for something in the background.
func (c *conn) Busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stream.Ended
}

func (c *conn) read(record []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var l line
	if !stdio.Decode(record, &l) || !c.handle(l) {
		c.stream.Host.Emit(harness.Unmapped(record))
	}
	if ended, failure := c.stream.Outcome(); ended && !c.busy {
		c.stream.Ended = false
		c.ended.End(failure)
		if failure != nil { // a conversation that cannot be resumed fails before any prompt
			c.ready.End(failure)
		}
	}
}

func (c *conn) handle(l line) (understood bool) {
	switch {
	case l.Type == "control_request" && (l.Request.Subtype == "can_use_tool" || l.Request.Subtype == "hook_callback"):
		if p := (hooks.Payload{}); l.Request.Tool == "" && stdio.Decode(l.Request.Input, &p) {
			c.cwd = p.Cwd
		}
		ctx, cancel := context.WithCancel(c.Life())
		c.asking[l.RequestID] = cancel
		go c.reply(ctx, l)
	case l.Type == "control_request":
		c.respond(controlResponse{
			Subtype: "error", ID: l.RequestID, Error: "construct does not offer " + l.Request.Subtype,
		})
		return false
	case l.Type == "control_cancel_request":
		c.forget(l.RequestID)
	case l.Type == "control_response":
		if l.Response.RequestID == getUsage {
			used := l.Response.Response.Session
			c.stream.total = used.ModelUsage.total(used.Cost)
			c.ready.End(nil)
		}
	case l.Type == "system" && l.Subtype == "session_state_changed":
		c.busy = l.State != "idle"
	default:
		return c.stream.handle(l)
	}
	return true
}

func (c *conn) forget(id string) {
	if cancel := c.asking[id]; cancel != nil {
		cancel()
		delete(c.asking, id)
	}
}

type controlResponse struct {
	Subtype  string          `json:"subtype"`
	ID       string          `json:"request_id"`
	Error    string          `json:"error,omitempty"`
	Response json.RawMessage `json:"response,omitempty"`
}

func (c *conn) respond(r controlResponse) {
	c.Send(struct {
		Type     string          `json:"type"`
		Response controlResponse `json:"response"`
	}{"control_response", r})
}

// reply answers a permission request or a call of the hook, either of which may take long.
func (c *conn) reply(ctx context.Context, l line) {
	var response json.RawMessage
	if l.Request.Subtype == "hook_callback" {
		var p hooks.Payload
		stdio.Decode(l.Request.Input, &p)
		var err error
		if response, err = check(ctx, c.stream.Host, c.spec, p); err != nil {
			response = stdio.JSON(map[string]string{"decision": "block", "reason": err.Error()})
		}
	} else {
		c.mu.Lock()
		spec := c.spec
		spec.Cwd = cmp.Or(c.cwd, spec.Cwd)
		c.mu.Unlock()
		r := describe(spec, l.Request.Tool, l.Request.Input)
		response = stdio.JSON(answer(r, stdio.Decide(ctx, c.stream.Host, r)))
	}
	if ctx.Err() == nil {
		c.respond(controlResponse{Subtype: "success", ID: l.RequestID, Response: response})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forget(l.RequestID)
}

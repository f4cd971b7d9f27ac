package codex

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"construct/harness"
	"construct/harness/stdio"
)

// conn is a conversation with `codex app-server`.
type conn struct {
	*stdio.Peer
	spec  harness.Spec
	host  harness.Host
	ended stdio.Ending

	mu           sync.Mutex
	thread, turn string
	interrupted  bool   // before the turn's id was known
	open         []item // the tool calls that have started and not ended
	total        int64  // tokens in the thread so far
}

// connect starts the app-server with the given flags.
func connect(spec harness.Spec, host harness.Host, flags []string) (stdio.Conn, error) {
	c := &conn{spec: spec, host: host, ended: stdio.NewEnding()}
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	c.Peer, err = stdio.Dial(stdio.For(spec, append([]string{"app-server"}, flags...)...), host, c)
	return c, err
}

type threadParams struct {
	ThreadID     string         `json:"threadId,omitempty"`
	ExcludeTurns bool           `json:"excludeTurns,omitempty"`
	Cwd          string         `json:"cwd,omitempty"`
	Model        string         `json:"model,omitempty"`
	Policy       string         `json:"approvalPolicy,omitempty"`
	Instructions string         `json:"developerInstructions,omitempty"`
	Config       map[string]any `json:"config,omitempty"`
}

func (c *conn) Open(ctx context.Context) error {
	hello := json.RawMessage(`{"clientInfo":{"name":"construct","version":"1"}}`)
	if err := c.Call(ctx, "initialize", hello, nil); err != nil {
		return err
	}
	c.Notify("initialized", struct{}{})
	params, err := c.settings(ctx)
	if err != nil {
		return err
	}
	// A new thread is in the server's own folder. Naming that would mark it as trusted in the user's configuration.
	method := "thread/start"
	if c.spec.Resume != "" {
		method, params.ThreadID, params.ExcludeTurns = "thread/resume", c.spec.Resume, true
		params.Cwd = c.spec.Cwd
	}
	if c.spec.Fork {
		method = "thread/fork"
	}
	var opened struct {
		Thread         struct{ ID string }
		Model          string
		ApprovalPolicy stdio.Text
		Sandbox        struct{ Type string }
		Profile        struct{ ID string } `json:"activePermissionProfile"`
	}
	if err := c.Call(ctx, method, params, &opened); err != nil {
		return err
	}
	profile := profileOf(c.spec.Scope)
	confined := opened.Sandbox.Type == sandboxTypes[profile] && opened.Profile.ID == profile && opened.ApprovalPolicy == "never"
	if profile != "" && !confined {
		return errors.New("codex did not take the " + strings.TrimPrefix(profile, "construct-") + " settings, so the run is refused; " +
			"it may be too old, or bound by managed settings")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.thread = opened.Thread.ID
	if c.spec.Resume != "" { // a new thread cannot be resumed before its first turn
		c.host.Identify(c.thread)
	}
	c.host.Emit(harness.Using(opened.Model))
	return nil
}

// settings returns those of a thread. An override replaces the user's value, so it reads those first.
func (c *conn) settings(ctx context.Context) (threadParams, error) {
	var user struct {
		Config struct {
			Servers      map[string]struct{} `json:"mcp_servers"`
			Instructions string              `json:"developer_instructions"`
			Workspace    struct {
				Roots []string `json:"writable_roots"`
			} `json:"sandbox_workspace_write"`
		}
	}
	scope := c.spec.Scope
	p := threadParams{Model: c.spec.Model, Config: map[string]any{}}
	if err := c.Call(ctx, "config/read", map[string]string{"cwd": c.spec.Cwd}, &user); err != nil {
		return p, err
	}
	if scope.SystemPrompt != "" {
		p.Instructions = user.Config.Instructions + "\n\n" + scope.SystemPrompt
	}
	if roots := slices.Concat(user.Config.Workspace.Roots, scope.AddDirs, c.spec.ApprovePaths); len(roots) > 0 {
		p.Config["sandbox_workspace_write.writable_roots"] = roots
	}
	if profileOf(scope) != "" {
		p.Policy = "never"
		for name := range user.Config.Servers { // they run outside the sandbox
			if c.spec.MCP == nil || name != c.spec.MCP.Name {
				p.Config["mcp_servers."+name+".enabled"] = false
			}
		}
	}
	return p, nil
}

func (c *conn) Turn(ctx context.Context, prompt string) error {
	c.mu.Lock()
	c.turn, c.interrupted = "", false
	c.ended.Reset()
	c.mu.Unlock()
	c.Go("turn/start", struct {
		ThreadID string          `json:"threadId"`
		Input    []stdio.Content `json:"input"`
	}{c.thread, stdio.Prompt(prompt)}, func(_ json.RawMessage, err error) {
		if err != nil {
			c.ended.End(err)
		}
	})
	return c.Await(ctx, c.ended, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.interrupted = true
		c.interrupt()
	})
}

// Busy implements stdio.Conn. The open items include those of subagents.
func (c *conn) Busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.open) > 0
}

func (c *conn) interrupt() {
	if c.interrupted && c.turn != "" {
		c.Go("turn/interrupt", map[string]string{"threadId": c.thread, "turnId": c.turn}, func(json.RawMessage, error) {})
	}
}

// Package acp drives any agent that speaks the Agent Client Protocol.
package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/harness"
	"construct/harness/stdio"
)

// Agent says how to start an agent, and where it strays from the protocol.
type Agent struct {
	Command stdio.Command
	Model   string   // to select once the session is open, for an agent with no flag for it
	Dirs    []string // further folders to work in, likewise
	// NameInID says that its ids of tool calls start with the tool's name and "__".
	NameInID bool
	// TitleIsCommand says that the title of a shell call is its whole command.
	TitleIsCommand bool
	// Ready names a notification to wait for before the first prompt, which would else go without the injected tools.
	Ready string
	// PassesCommands says that a prompt which starts with a slash reaches the model unless it is one of the agent's
	// commands.
	PassesCommands bool
	// Retry reads a notification, and returns why the agent repeats a call to its provider if it says so.
	Retry func(method string, params json.RawMessage) (reason string)
	// Log is for an agent that tells of such retries only in a file, whose records Retry then gets with no method.
	Log func(session string) (path string)
	// Extension reads a request of the agent's own making. It returns a nil reply for one that it does not know.
	Extension func(method string, params json.RawMessage) (r harness.Request, reply func(harness.Decision) any)
	// Audit is for an agent whose reply to a prompt is not to be trusted. It is called before a turn, and what it
	// returns is called after, to give the turn's usage and any failure.
	Audit func(session string) func() (harness.Usage, error)
}

// readyTime bounds the wait for Agent.Ready, which also covers the user's own servers.
const readyTime = 5 * time.Second

type conn struct {
	*stdio.Peer
	agent        Agent
	spec         harness.Spec
	host         harness.Host
	ready, ended stdio.Ending
	listed       stdio.Ending // ends when it has listed its commands
	logins       []login

	mu           sync.Mutex
	session      string // empty until it is open: before that, updates replay its history
	updates      Updates
	feedback     string   // on a plan, which the agent has still to be told
	commands     []string // nil until it has listed them
	usage        usage    // of the turn
	said, denied bool     // in this turn: it said or did anything; its last call was denied
}

// Start starts an agent.
func Start(spec harness.Spec, host harness.Host, agent Agent) (stdio.Conn, error) {
	c := &conn{
		agent: agent, spec: spec, host: host, ready: stdio.NewEnding(), ended: stdio.NewEnding(),
		listed: stdio.NewEnding(), updates: Updates{nameInID: agent.NameInID},
	}
	var err error
	c.Peer, err = stdio.Dial(agent.Command, host, c)
	return c, err
}

type variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type server struct {
	Name    string     `json:"name"`
	Command string     `json:"command"`
	Args    []string   `json:"args"`
	Env     []variable `json:"env"`
}

type sessionParams struct {
	SessionID string   `json:"sessionId,omitempty"`
	Cwd       string   `json:"cwd"`
	Dirs      []string `json:"additionalDirectories,omitempty"`
	Servers   []server `json:"mcpServers"`
}

func (c *conn) servers() []server {
	mcp := c.spec.MCP
	if mcp == nil {
		return []server{}
	}
	s := server{mcp.Name, mcp.Command, append([]string{}, mcp.Args...), []variable{}}
	for _, name := range mcp.EnvNames {
		if value := harness.Env(c.spec.Env).Get(name); value != "" {
			s.Env = append(s.Env, variable{name, value})
		}
	}
	return []server{s}
}

// capabilities is what an agent says that it can do. An empty object means yes.
type capabilities struct {
	LoadSession bool
	Session     struct{ Fork, Resume, Close, AdditionalDirectories *struct{} } `json:"sessionCapabilities"`
}

// opener returns the method that opens the session.
func (c *conn) opener(can capabilities) (string, error) {
	switch {
	case len(c.agent.Dirs) > 0 && can.Session.AdditionalDirectories == nil:
		return "", errors.New("this agent takes no further folders; leave out --add-dir")
	case c.spec.Resume == "":
		return "session/new", nil
	case c.spec.Fork && can.Session.Fork == nil:
		return "", errors.New("this agent cannot fork a conversation")
	case c.spec.Fork:
		return "session/fork", nil
	case can.LoadSession:
		return "session/load", nil
	case can.Session.Resume != nil:
		return "session/resume", nil
	}
	return "", errors.New("this agent cannot resume a conversation; start a new session")
}

type opened struct {
	SessionID     string
	Models        struct{ CurrentModelID string }
	ConfigOptions []option
}

type option struct {
	ID, Category, CurrentValue string
	Options                    []struct{ Value, Name string }
}

func (o opened) modelOption() option {
	if i := slices.IndexFunc(o.ConfigOptions, func(o option) bool { return o.Category == "model" }); i >= 0 {
		return o.ConfigOptions[i]
	}
	return option{}
}

func (c *conn) Open(ctx context.Context) error {
	hello := json.RawMessage(`{"protocolVersion":1,"clientInfo":{"name":"construct","version":"1"},
		"clientCapabilities":{"fs":{"readTextFile":false,"writeTextFile":false},"terminal":false,
		"elicitation":{"form":{}}}}`)
	var agent struct {
		AgentCapabilities capabilities
		AuthMethods       []login
	}
	if err := c.Call(ctx, "initialize", hello, &agent); err != nil {
		return err
	}
	c.logins = agent.AuthMethods
	method, err := c.opener(agent.AgentCapabilities)
	if err != nil {
		return err
	}
	var o opened
	if err := c.Call(ctx, method, sessionParams{c.spec.Resume, c.spec.Cwd, c.agent.Dirs, c.servers()}, &o); err != nil {
		return c.explainLogin(err)
	}
	o.SessionID = cmp.Or(o.SessionID, c.spec.Resume)
	if o.SessionID == "" {
		return c.Explain("opened a session with no id")
	}
	if c.spec.Resume != "" { // some agents store a new session only at its first turn
		c.host.Identify(o.SessionID)
	}
	can := agent.AgentCapabilities
	if c.spec.Fork && c.spec.MCP != nil && can.LoadSession && can.Session.Close != nil {
		if err := c.reload(ctx, o.SessionID); err != nil {
			return err
		}
	}
	c.mu.Lock()
	c.session = o.SessionID
	c.mu.Unlock()
	if c.agent.Ready != "" && c.spec.MCP != nil {
		defer time.AfterFunc(readyTime, func() { c.ready.End(nil) }).Stop()
		if err := c.Expect(ctx, c.ready); err != nil {
			return err
		}
	}
	return c.chooseModel(ctx, o)
}

// login is one way to sign in to an agent.
type login struct{ Name, Description string }

// authRequired is the protocol's code for an agent that is signed out.
const authRequired = -32000

// explainLogin adds the agent's ways to sign in to an error that says it is signed out.
func (c *conn) explainLogin(err error) error {
	if refusal, ok := errors.AsType[*stdio.RPCError](err); !ok || refusal.Code != authRequired {
		return err
	}
	var ways []string
	for _, l := range c.logins {
		ways = append(ways, cmp.Or(l.Description, l.Name))
	}
	message := fmt.Sprintf("the agent is not signed in (%v); start it interactively to sign in", err)
	if len(ways) > 0 {
		message += ". It offers: " + strings.Join(ways, "; ")
	}
	return &harness.Failure{Cause: harness.CauseAuth, Message: message}
}

// reload closes a fork and loads it again, since Kimi gives a fork none of the servers that it was asked to.
func (c *conn) reload(ctx context.Context, id string) error {
	if err := c.Call(ctx, "session/close", map[string]string{"sessionId": id}, nil); err != nil {
		return err
	}
	return c.Call(ctx, "session/load", sessionParams{id, c.spec.Cwd, c.agent.Dirs, c.servers()}, nil)
}

func (c *conn) chooseModel(ctx context.Context, o opened) error {
	choice, wanted := o.modelOption(), c.agent.Model
	current := cmp.Or(choice.CurrentValue, o.Models.CurrentModelID)
	for _, m := range choice.Options {
		if m.Name == wanted {
			wanted = m.Value
		}
		if m.Value == current && strings.HasPrefix(current, "_") { // an alias of the agent's own making
			current = m.Name
		}
	}
	var err error
	if params := map[string]string{"sessionId": o.SessionID}; wanted != "" && choice.ID != "" {
		params["configId"], params["value"] = choice.ID, wanted
		err = c.Call(ctx, "session/set_config_option", params, nil)
	} else if wanted != "" {
		params["modelId"] = wanted
		err = c.Call(ctx, "session/set_model", params, nil)
	}
	if err != nil {
		return fmt.Errorf("choosing the model %q: %w", c.agent.Model, err)
	}
	c.host.Emit(harness.Using(cmp.Or(c.agent.Model, current)))
	return nil
}

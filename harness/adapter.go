// Package harness describes the programs that sessions run: how to start each, how to tell what it is
// doing, and the one form that their events take. Each adapter has a folder under agents, and a row in
// package catalog.
package harness

import "context"

// Mode is how a session is driven.
type Mode string

// The modes.
const (
	Interactive Mode = "interactive" // the program's own TUI on a PTY
	Headless    Mode = "headless"    // turns and events
)

// Transport is how construct talks to a harness.
type Transport string

// The transports.
const (
	StructuredBidi Transport = "structured-bidi"
	OneshotPerTurn Transport = "oneshot-per-turn"
	PTYStream      Transport = "pty-stream"
	HTTPStream     Transport = "http-stream"
)

// Gate says who stops a risky write.
type Gate string

// The gates.
const (
	GatedByConstruct Gate = "construct"
	GatedByCLI       Gate = "cli"
	GatedByNobody    Gate = "nobody"
)

// Within returns who gates under a scope: a read-only one leaves nothing risky to do, whatever is asked.
func (g Gate) Within(s Scope) Gate {
	if g == GatedByNobody && s.ReadOnly {
		return GatedByCLI
	}
	return g
}

// Capability is something that a harness can do in one mode.
type Capability string

// The capabilities. An option whose capability is missing is refused before anything starts.
const (
	CanPrompt       Capability = "prompt"
	CanModel        Capability = "model"
	CanResume       Capability = "resume"
	CanFork         Capability = "fork"
	CanApprove      Capability = "approvals"
	CanAnswer       Capability = "questions" // its questions and plans can be answered from the queue
	CanCheck        Capability = "rules"     // deny and ask rules also hold for calls that it would not ask about
	CanTranscript   Capability = "transcript"
	CanUsage        Capability = "usage"
	CanCap          Capability = "caps"  // it reports usage while a turn runs, so the turn can be interrupted at a cap
	CanTools        Capability = "tools" // construct's MCP server is injected
	CanSubagents    Capability = "subagents"
	CanReadOnly     Capability = "read-only"
	CanConfine      Capability = "workspace-write"
	CanAllowTool    Capability = "allow-tool"
	CanDenyTool     Capability = "deny-tool"
	CanAddDir       Capability = "add-dir"
	CanSystemPrompt Capability = "system-prompt"
)

// Conversational returns what every agent with a transcript can do, and more.
func Conversational(more ...Capability) []Capability {
	return append([]Capability{CanPrompt, CanResume, CanTranscript}, more...)
}

// Kind is the sort of program that a harness runs. Code outside this folder goes by it, never by a harness's name.
type Kind int

// The kinds.
const (
	KindAgent   Kind = iota // an agent that takes prompts and has turns
	KindShell               // the user's shell: it has a current folder, and exiting it archives the session
	KindProgram             // any other program, which knows nothing of prompts
	KindSandbox             // a shell or a program inside construct's sandbox
	KindGroup               // it passes prompts to its child sessions, which do the work, ask and join rooms
	KindRelay               // a session of another construct, whose state and approvals it shows as its own
)

// Adapter is one row of the harness table.
type Adapter struct {
	ID          string
	Kind        Kind
	Description string
	Binary      string // looked up on the caller's PATH; empty if the harness needs none
	InstallPath string // part of its program's path, where that may not be named as its command is
	InstallHint string
	AccountVar  string // the variable that names its account folder, for profiles
	Verified    bool   // tested against the real program
	Agent       bool   // driven by a model, so its processes have an agent's rights
	// AutoApproveVar names a variable that, set to 1 by a person, starts its sessions in always-approve mode.
	AutoApproveVar string
	// ReviewModelVar names the variable that gives auto-review the session's own model, if the reviewer can use it.
	ReviewModelVar string
	// Markers are the variables by which a program knows that it runs inside this CLI. No session inherits them.
	// A name that ends in * is a prefix.
	Markers []string
	// LocationVars are the variables, besides AccountVar, that say where the CLI keeps its account and conversations.
	// Their values are stored with a session, so none may hold a secret.
	LocationVars []string
	// Environ adjusts a session's environment, given the caller's before it was cleaned. It may be nil.
	Environ func(env, inherited Env) Env
	// Tools names its built-in tools, so that a scope that uses another CLI's name for one can be refused.
	Tools []string
	// TimerTools are those by which it arranges to go on by itself later. Once it has called one, it is not put to sleep.
	TimerTools []string
	// WaitingHooks are the injected hook events whose answer decides a call, and which so have no time limit.
	WaitingHooks []string
	// CallHook is for a CLI whose hook before each call can stop it, but cannot make it ask. It may be nil.
	CallHook *CallHook
	// Login asks the CLI whether it has credentials, and reports whether it could tell. It may be nil.
	Login func(ctx context.Context, spec Spec) (login Login, known bool)
	// PermissionRules reads the rules in the CLI's own settings, for `construct rules import`. It may be nil.
	PermissionRules func(Spec) ([]PermissionRules, error)
	// SettingsFiles lists where a user may have configured hooks and MCP servers. It may be nil.
	SettingsFiles func(spec Spec, project string) []string
	// Storage says where the CLI writes its own files. With it, construct's sandbox enforces Scope.WorkspaceWrite;
	// without it, a harness that has CanConfine enforces that itself.
	Storage func(Spec) Storage
	// ObjectOnlyClient is its name as an MCP client, if it takes a tool's text for structured content whenever that is
	// JSON, and then fails the call unless it is an object.
	ObjectOnlyClient string
	// Rooms says how the CLI takes part in rooms through its hooks. It may be nil.
	Rooms *Rooms

	TUI *TUI // nil if it has no interactive mode of its own
	Run *Run // nil if it has no headless mode; without a TUI, its chat serves both modes
}

// Storage is what a CLI must be able to write, outside the session's folders, in order to run.
type Storage struct {
	// Scratch folders take any change, and lose it when the program ends. So settings and hooks cannot be planted there.
	Scratch []string
	// Kept folders and files are really written: conversations and logins. A folder's path ends in a slash.
	// A missing folder or .jsonl file is made.
	Kept []string
	// Prepare is a shell line that runs in the sandbox before the program. It may be empty.
	Prepare string
}

// CallHook is an injected hook that applies the user's rules by itself, and so needs no observer.
type CallHook struct {
	Event string
	// Describe reads the hook's input. The spec has only the hook's own folder and environment.
	Describe func(spec Spec, payload []byte) Request
	// Reply returns what the hook prints.
	Reply func(d Decision) []byte
}

// Login is whether a CLI has credentials.
type Login struct {
	SignedIn bool
	How      string // as in "signed in by api_key"
	Remedy   string // how to sign in, or to avoid the Warning
	Warning  string // a surprise in how it is signed in, if there is one
}

// Support is what a harness offers in one mode.
type Support struct {
	Capabilities []Capability
	Gate         Gate
	// GateFor overrides Gate where the arguments or the scope change who gates. It may be nil.
	GateFor func(Spec) Gate
	// Check refuses a spec that the capabilities alone would let through. It may be nil.
	Check func(Spec) error
}

// Scope limits what an agent may do. Tool names are the harness's own.
type Scope struct {
	ReadOnly bool `json:"read_only,omitempty" toml:"read_only"`
	// WorkspaceWrite lets it change its folder and AddDirs, and nothing else.
	WorkspaceWrite bool     `json:"workspace_write,omitempty" toml:"workspace_write"`
	AllowTools     []string `json:"allow_tools,omitempty" toml:"allow_tools"`
	DenyTools      []string `json:"deny_tools,omitempty" toml:"deny_tools"`
	AddDirs        []string `json:"add_dirs,omitempty" toml:"add_dirs"`
	SystemPrompt   string   `json:"system_prompt,omitempty" toml:"system_prompt"`
}

// Limited reports whether the scope takes any tool away.
func (s Scope) Limited() bool { return s.ReadOnly || len(s.AllowTools) > 0 || len(s.DenyTools) > 0 }

// MCPServer is construct's tool server, to be injected for one invocation.
type MCPServer struct {
	Name          string   `json:"name"`
	Command       string   `json:"command"`
	Args          []string `json:"args"`
	EnvNames      []string `json:"env_names"`       // variables that the server needs passed on
	ReadOnlyTools []string `json:"read_only_tools"` // the only ones to allow without asking
}

// Spec is everything that starting a harness depends on.
type Spec struct {
	SessionID string   `json:"session_id"`
	Command   []string `json:"command"` // the binary's full path, and any words of an override
	Args      []string `json:"args"`    // the user's, verbatim
	Cwd       string   `json:"cwd"`
	Env       []string `json:"-"` // the child's whole environment; never stored
	Model     string   `json:"model,omitempty"`
	Scope     Scope    `json:"scope"`
	Prompt    string   `json:"-"`                // the first prompt; empty on resume
	Resume    string   `json:"resume,omitempty"` // the harness's own id of a conversation to continue
	Fork      bool     `json:"fork,omitempty"`   // continue a copy of Resume
	// Gate is the user's wish for approvals where the CLI would not ask by itself.
	Gate bool `json:"gate,omitempty"`
	// AllowAll is the user's consent to a mode that works only with every tool approved.
	AllowAll bool `json:"allow_all,omitempty"`

	Self         string     `json:"self"`               // a lasting path of the construct binary
	Dir          string     `json:"dir"`                // a private folder that lasts as long as the session
	ConfigDir    string     `json:"config_dir"`         // where the user's own state rules are
	TempDir      string     `json:"temp_dir,omitempty"` // under Scope.WorkspaceWrite, a folder for temporary files
	ApprovePaths []string   `json:"approve_paths,omitempty"`
	MCP          *MCPServer `json:"mcp,omitempty"`
	// Sandbox holds the words that put a command in the session's sandbox, if it has one. A runner is in there already.
	Sandbox []string `json:"-"`
}

// SandboxVar is set to 1 in a session whose processes may call only the operations that stay inside its sandbox.
const SandboxVar = "CONSTRUCT_SANDBOXED"

// MaxRecord is the size in bytes of the largest record taken from a harness.
const MaxRecord = 64 << 20

package harness

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"construct/keymap"
)

// TUI is a harness's interactive mode.
type TUI struct {
	Support
	// IsBatch reports whether arguments run something other than the TUI. It may be nil.
	IsBatch func(args []string) bool
	// StatusName is the app that its OSC 7501 records name, if it sends any.
	StatusName string
	// Launch returns how to start the program. It may write files into spec.Dir.
	Launch func(ctx context.Context, spec Spec) (Launch, error)
	// Observe starts to follow the program. It is nil for one that is not an agent.
	Observe func(w Watch, pane Pane) Observer
	// Past lists the conversations that the program has stored for spec.Cwd, and perhaps for other folders. It may be nil.
	Past func(ctx context.Context, spec Spec) ([]PastConversation, error)
}

// PastConversation is a conversation that a CLI has stored, and can continue.
type PastConversation struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"` // the CLI's name for it, or else its first prompt
	Cwd       string    `json:"cwd"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Launch is a command line.
type Launch struct {
	Argv []string
	Env  []string // the whole environment
	// ID is the harness's own id of the conversation, if it was chosen up front.
	ID string
	// SendPrompt asks for the first prompt to be submitted once the program is ready.
	SendPrompt bool
	// OneOff marks a command that must never be run again unasked.
	OneOff bool
}

// Watch says what an Observer is to follow.
type Watch struct {
	Spec   Spec
	PID    int
	ID     string          // the harness's own id of the conversation, if known
	Memory json.RawMessage // what was last given to Pane.Remember, by this process's observer
	ByHand bool            // started in a shell, so nothing was injected
}

// View is a pane as an observer reads it: never half a synchronized frame.
type View struct {
	Title            string
	Lines            []string
	CursorX, CursorY int
	CursorVisible    bool
	Status           []string // the bodies of the OSC 7501 records now in force
	BracketedPaste   bool
}

// Reading is an observer's judgement of what the agent is doing.
type Reading struct {
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"`
	Signal string `json:"signal"`         // which signal decided
	Seen   string `json:"seen,omitempty"` // what that signal said
}

// Subagent is an agent that a CLI started by itself.
type Subagent struct {
	ID     string
	Parent string // the ID of the subagent that started it, if one did
	Title  string
	State  State // Done or Errored archives it
}

// Pane is a session as its Observer sees it. Its methods may be called from any goroutine.
type Pane interface {
	Asker
	View() View
	Type(events ...keymap.Event) error
	Report(r Reading)
	// Emit stores events. The observer emits TurnStarted and, after the answer, TurnEnded.
	Emit(records ...Record)
	// Identify gives the harness's own id of the conversation, and again whenever it changes.
	Identify(id string)
	Retitle(title string)
	// Regate says who stops a risky write now that the user has changed the CLI's own mode.
	Regate(g Gate)
	// Remember stores what the observer needs to carry on after a daemon crash.
	Remember(memory json.RawMessage)
	// Subagent shows or updates a read-only child row, and adds to its transcript.
	Subagent(sub Subagent, records ...Record)
	// Withdraw ends the request with this key, which was answered in the pane with the given verdict, if known.
	Withdraw(key string, v Verdict)
}

// HookCall is one run of a hook that Launch injected.
type HookCall struct {
	Key     string          `json:"key"` // the same if the hook has to call again
	Event   string          `json:"event"`
	Payload json.RawMessage `json:"payload"`
	// Callers are the hook's process and its ancestors, up to the session's child.
	Callers []int `json:"-"`
}

// ErrHeld marks a prompt of which nothing was typed, and that can be submitted again later.
var ErrHeld = errors.New("the prompt has to wait")

// Observer follows one interactive agent.
type Observer interface {
	// Changed says that the pane has had output. Calls are spaced out, and come one at a time.
	Changed()
	// Typed says what a person or `construct keys` has just typed. It must not block.
	Typed(e keymap.Event)
	// Hook handles a hook call and returns what the hook is to print. It may wait for a decision.
	Hook(ctx context.Context, call HookCall) ([]byte, error)
	// Hold says why a prompt must wait, such as a half-typed one; it is empty if none need wait.
	Hold() string
	// Submit types a prompt and returns once the agent has taken it.
	Submit(ctx context.Context, prompt string) error
	// Interrupt ends the current turn.
	Interrupt() error
	// Readings lists what each signal says now, the deciding one first.
	Readings() []Reading
	// Close stops following. If the program has exited, it first reads what is left of its transcript.
	Close(exited bool)
}

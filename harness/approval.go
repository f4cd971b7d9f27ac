package harness

import (
	"context"
	"encoding/json"
	"strings"
)

// RequestKind says what a permission request is for.
type RequestKind string

// The kinds of request.
const (
	CommandRequest  RequestKind = "command"  // run Command in a shell
	EditRequest     RequestKind = "edit"     // write, move or delete Paths
	ToolRequest     RequestKind = "tool"     // call any other tool, on Paths if it names some
	QuestionRequest RequestKind = "question" // answer the agent's question
	PlanRequest     RequestKind = "plan"     // accept the agent's plan
	PaneRequest     RequestKind = "pane"     // a dialog of the CLI's own, whose meaning is not known
)

// Request is a permission request: a call that waits for a person's decision.
type Request struct {
	// Key names the request within its session. Asking again with the same key, as after a daemon
	// crash, joins the same approval, or returns the decision if one was made meanwhile.
	Key     string          `json:"key"`
	Kind    RequestKind     `json:"kind,omitempty"`    // empty from a hook or runner of an older release
	Command string          `json:"command,omitempty"` // the shell line, without a wrapper such as bash -lc
	Paths   []string        `json:"paths,omitempty"`   // absolute
	Tool    string          `json:"tool"`
	Summary string          `json:"summary"`          // the whole command, or the path
	Detail  string          `json:"detail,omitempty"` // a diff, or whatever else the full view shows
	Input   json.RawMessage `json:"input,omitempty"`
	// InPane marks a question or dialog that only the session's own pane can answer.
	InPane bool `json:"in_pane,omitempty"`
}

// Verdict is how an approval ended.
type Verdict string

// The verdicts. Withdrawn means that the asker stopped waiting, as when its own dialog was answered.
const (
	Approved  Verdict = "approved"
	Denied    Verdict = "denied"
	Withdrawn Verdict = "withdrawn"
)

// Decision answers a Request.
type Decision struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	By      string  `json:"by,omitempty"` // user, pane, always, always-approve, auto-review or path
}

// Allowed reports whether the call may run.
func (d Decision) Allowed() bool { return d.Verdict == Approved }

// Denial is what the model is told of a call that may not.
func (d Decision) Denial() string { return strings.TrimSpace("The user denied this call. " + d.Reason) }

// Asker puts requests in the approval queue.
type Asker interface {
	// Ask waits for a decision. Cancelling ctx withdraws the request.
	Ask(ctx context.Context, r Request) (Decision, error)
}

package harness

import (
	"cmp"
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
	Key       string          `json:"key"`
	Kind      RequestKind     `json:"kind,omitempty"`    // empty from a hook or runner of an older release
	Command   string          `json:"command,omitempty"` // the shell line, without a wrapper such as bash -lc
	Paths     []string        `json:"paths,omitempty"`   // absolute
	Tool      string          `json:"tool"`
	Summary   string          `json:"summary"`          // the whole command, or the path
	Detail    string          `json:"detail,omitempty"` // a diff, or whatever else the full view shows
	Input     json.RawMessage `json:"input,omitempty"`
	Cwd       string          `json:"cwd,omitempty"`   // where Command runs, if that is not the session's folder
	Reads     bool            `json:"reads,omitempty"` // a ToolRequest that only reads Paths
	URL       string          `json:"url,omitempty"`   // what a ToolRequest fetches
	Questions []Question      `json:"questions,omitempty"`
	Plan      string          `json:"plan,omitempty"` // Markdown
	// Accepts are the CLI's own ways to accept a plan. The first is the strictest, and is what plain approval means.
	Accepts []Option `json:"accepts,omitempty"`
	// PersonOnly keeps every mode, rule and grant from deciding it.
	PersonOnly bool `json:"person_only,omitempty"`
	// InPane marks a dialog that only the session's own pane can answer.
	InPane bool `json:"in_pane,omitempty"`
}

// Question is one of the things that an agent asks the user.
type Question struct {
	Text     string   `json:"text"`
	Header   string   `json:"header"`
	Multiple bool     `json:"multiple"` // several options may be chosen
	Options  []Option `json:"options"`  // the user may also answer in their own words, unless Closed
	Closed   bool     `json:"closed,omitempty"`
}

// Option is one choice of a Question, or one way to accept a plan.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description"`
}

// Answer is the user's reply to one Question: the labels of the chosen options, or else their own text.
type Answer struct {
	Labels []string `json:"labels,omitempty"`
	Text   string   `json:"text,omitempty"`
}

// String returns the answer as an agent is given it.
func (a Answer) String() string { return cmp.Or(a.Text, strings.Join(a.Labels, ", ")) }

// ForUser reports whether only a person may decide the request: no approval mode and no rule does.
func (r Request) ForUser() bool {
	return r.PersonOnly || r.InPane || r.Kind == QuestionRequest || r.Kind == PlanRequest || r.Kind == PaneRequest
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
	Verdict Verdict  `json:"verdict"`
	Reason  string   `json:"reason,omitempty"`
	By      string   `json:"by,omitempty"`      // user, pane, rule, always, always-approve, auto-review or path
	Rule    string   `json:"rule,omitempty"`    // the rule that decided
	Answers []Answer `json:"answers,omitempty"` // one for each question, if they were Approved
	Accept  string   `json:"accept,omitempty"`  // the label of the chosen way to accept a plan; empty for the first
}

// Allowed reports whether the call may run.
func (d Decision) Allowed() bool { return d.Verdict == Approved }

// Denial is what the model is told of a call that may not.
func (d Decision) Denial() string {
	if d.Rule != "" {
		return "The user's rule " + d.Rule + " denies this call. Do not try to do the same thing in another way."
	}
	return strings.TrimSpace("The user denied this call. " + d.Reason)
}

// Effect is what a rule does to the calls that it matches.
type Effect string

// The effects, strongest first.
const (
	Deny  Effect = "deny"
	Ask   Effect = "ask"
	Allow Effect = "allow"
)

// PermissionRules are the rules in one of a CLI's settings files.
type PermissionRules struct {
	File             string
	Project          bool // they are for the project, and not for all of the user's work
	Allow, Ask, Deny []string
}

// Ruling is what the user's rules say of a call. The zero value says that none applies.
type Ruling struct {
	Effect Effect `json:"effect,omitempty"`
	Rule   string `json:"rule,omitempty"`
	Why    string `json:"why,omitempty"` // of an Ask that no rule's text explains
}

// Decision returns the decision of a Ruling that denies.
func (r Ruling) Decision() Decision { return Decision{Verdict: Denied, By: "rule", Rule: r.Rule} }

// Asker puts requests in the approval queue.
type Asker interface {
	// Ask waits for a decision. Cancelling ctx withdraws the request.
	Ask(ctx context.Context, r Request) (Decision, error)
	// Check applies the user's deny and ask rules to a call that would otherwise run without a request. It does not
	// wait. After Deny, which it records, the call must not run; after Ask, the caller must see that Ask is called.
	Check(ctx context.Context, r Request) (Ruling, error)
}

package api

import (
	"encoding/json"
	"time"

	"construct/harness"
)

// ApprovalMode says who answers a session's approvals.
type ApprovalMode string

// The approval modes.
const (
	Manual        ApprovalMode = "manual"
	AutoReview    ApprovalMode = "auto-review"
	AlwaysApprove ApprovalMode = "always-approve"
)

// ApprovalModes lists the modes, strictest first.
var ApprovalModes = []ApprovalMode{Manual, AutoReview, AlwaysApprove}

// Approval is a request that waits for a person. Its text is the agent's own: pass it through term.Visible.
type Approval struct {
	ID        string              `json:"id"`
	Session   string              `json:"session"` // empty if a script outside any session asked
	Kind      harness.RequestKind `json:"kind"`
	Command   string              `json:"command,omitempty"`
	Paths     []string            `json:"paths,omitempty"`
	Tool      string              `json:"tool"`
	Summary   string              `json:"summary"`
	Input     json.RawMessage     `json:"input,omitempty"`
	CreatedAt time.Time           `json:"created_at"`
	Detail    string              `json:"detail,omitempty"`
	Questions []harness.Question  `json:"questions,omitempty"`
	Plan      string              `json:"plan,omitempty"`    // Markdown
	Accepts   []harness.Option    `json:"accepts,omitempty"` // the ways to accept a plan; the first is what approving means
	// Call is the same for requests that would do the same thing, each in its own checkout.
	Call string `json:"call,omitempty"`
	// Warnings say what a person should know first, such as that it writes outside its folder.
	Warnings []string `json:"warnings,omitempty"`
	// Proposed are narrow allow rules that would cover it.
	Proposed []string `json:"proposed_rules,omitempty"`
	InPane   bool     `json:"in_pane,omitempty"` // only the session's pane can answer it
	// Own says that construct itself asks, perhaps About a session. No agent waits for the answer.
	Own   bool   `json:"own,omitempty"`
	About string `json:"about,omitempty"`
}

// Asker names who made a request that has no session.
func (a Approval) Asker() string {
	if a.Own {
		return "construct"
	}
	return "a script"
}

// AnswerRequest decides an approval.
type AnswerRequest struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	Always  bool   `json:"always,omitempty"` // allow this exact call in this session from now on
	Reason  string `json:"reason,omitempty"`
	// Accept is the label or the number of one of a plan's ways to accept it.
	Accept string `json:"accept,omitempty"`
}

// ReplyRequest answers an agent's questions.
type ReplyRequest struct {
	ID string `json:"id"`
	// Answers has one for each question: an option's label or number, several joined by commas, or free text.
	Answers []string `json:"answers,omitempty"`
	// Chosen stands in place of Answers for a client that knows which it has: free text is then never taken for a number.
	Chosen []harness.Answer `json:"chosen,omitempty"`
}

// ApprovalModeRequest sets a session's approval mode.
type ApprovalModeRequest struct {
	Target
	Mode ApprovalMode `json:"mode"`
}

// AskRequest raises an approval for the caller's own session, if it has one.
type AskRequest struct {
	harness.Request
}

// SettleRequest ends a request of the caller's own session that was answered in its pane.
// It only records that answer: whoever still waits for the request is told that it was withdrawn.
type SettleRequest struct {
	Key string `json:"key"`
	harness.Decision
}

// Operations on the approval queue, which is kept oldest first.
var (
	Reply     = op[ReplyRequest, None]("approval.reply", People, Travels, "Answer an agent's questions")
	CheckCall = op[AskRequest, harness.Ruling]("approval.check", InSession, Local,
		"Apply the rules to a call that needs no approval")
	Dismiss       = op[Target, None]("session.seen", People, Travels, "Mark a session's answer or failure as seen")
	ListApprovals = op[None, []Approval]("approval.list", Anyone, Local,
		"List the approvals that wait, oldest first")
	Answer          = op[AnswerRequest, None]("approval.answer", People, Travels, "Answer approvals")
	SetApprovalMode = op[ApprovalModeRequest, Session]("approval.mode", People, Travels,
		"Change an approval mode")
	Ask    = op[AskRequest, harness.Decision]("approval.ask", Anyone, Local, "Ask the user for permission")
	Settle = op[SettleRequest, None]("approval.settle", InSession, Local,
		"Record an answer that was given in the pane")
)

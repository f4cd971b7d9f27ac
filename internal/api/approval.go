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
	InPane    bool                `json:"in_pane,omitempty"` // only the session's pane can answer it
}

// AnswerRequest decides an approval.
type AnswerRequest struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	Always  bool   `json:"always,omitempty"` // allow this exact call in this session from now on
	Reason  string `json:"reason,omitempty"`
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
	ListApprovals = op[None, []Approval]("approval.list", Anyone, Local,
		"List the approvals that wait, oldest first")
	Answer          = op[AnswerRequest, None]("approval.answer", People, Travels, "Answer approvals")
	SetApprovalMode = op[ApprovalModeRequest, Session]("approval.mode", People, Travels,
		"Change an approval mode")
	Ask    = op[AskRequest, harness.Decision]("approval.ask", Anyone, Local, "Ask the user for permission")
	Settle = op[SettleRequest, None]("approval.settle", InSession, Local,
		"Record an answer that was given in the pane")
)

package api

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// CheckStatus is how a check stands.
type CheckStatus string

// The statuses of a check.
const (
	CheckRunning CheckStatus = "running"
	CheckPassed  CheckStatus = "passed"
	CheckFailed  CheckStatus = "failed"
	CheckStale   CheckStatus = "stale" // the files have changed since it ran
)

// Check is the latest run of a session's check command.
type Check struct {
	Status  CheckStatus `json:"status"`
	Command string      `json:"command,omitempty"`
	At      time.Time   `json:"at,omitzero"` // when it started or, once it has, ended
}

// CheckRequest runs a session's check.
type CheckRequest struct {
	Target
	Fix     int      `json:"fix,omitempty"` // hand a failure to the agent and check again, at most so many times
	Inherit []string `json:"inherit,omitempty"`
}

// CheckResult is a check with the end of its output.
type CheckResult struct {
	Check
	Output string `json:"output"`
	Error  string `json:"error,omitempty"` // how the command ended, if it failed
	Fixes  int    `json:"fixes,omitempty"` // failures that were handed to the agent
}

// PreviewRequest asks what a merge or a landing would do.
type PreviewRequest struct {
	Target
	Squash bool `json:"squash,omitempty"`
}

// Preview is what a merge or a landing would do now.
type Preview struct {
	Branch      string   `json:"branch"`
	Target      string   `json:"target"`
	Moved       int      `json:"moved"`   // commits that the target has gained since the branch point
	Commits     int      `json:"commits"` // of the session's own
	Uncommitted bool     `json:"uncommitted,omitempty"`
	Conflicts   []string `json:"conflicts,omitempty"`
	Unresolved  []string `json:"unresolved,omitempty"` // files of a merge that is under way in the worktree
	Dirty       []string `json:"dirty,omitempty"`      // uncommitted changes in the target's checkout, which stand in the way
	Untracked   []string `json:"untracked,omitempty"`  // files that would go in
	// Message is proposed for the squashed commit, or else for the one that is made of uncommitted work.
	Message    string `json:"message"`
	AgentStops bool   `json:"agent_stops,omitempty"`
	Check      string `json:"check,omitempty"`   // the command that a landing runs first
	Landed     bool   `json:"landed,omitempty"`  // the target has everything already
	Problem    string `json:"problem,omitempty"` // what else stands in the way
}

// LandRequest queues a session's work for its target.
type LandRequest struct {
	Target
	Squash   bool     `json:"squash,omitempty"`
	Message  string   `json:"message,omitempty"` // Preview.Message if empty
	NoVerify bool     `json:"no_verify,omitempty"`
	Keep     bool     `json:"keep,omitempty"`   // keep the session and its worktree
	Key      string   `json:"key,omitempty"`    // an agent that repeats its call with the same key asks the user once
	Detach   bool     `json:"detach,omitempty"` // reply once it is queued
	Inherit  []string `json:"inherit,omitempty"`
}

// LandingStatus is how a landing stands.
type LandingStatus string

// The statuses of a landing.
const (
	LandingQueued   LandingStatus = "queued"
	LandingChecking LandingStatus = "checking"
	Landed          LandingStatus = "landed"
	LandingConflict LandingStatus = "conflict"
	LandingFailed   LandingStatus = "failed"  // the check failed on the merged result
	LandingRefused  LandingStatus = "refused" // for a reason that the agent cannot fix
)

// Pending reports whether a landing has no outcome yet.
func (s LandingStatus) Pending() bool { return s == LandingQueued || s == LandingChecking }

// Landing is the latest attempt to bring a session's work into its target.
type Landing struct {
	Status    LandingStatus `json:"status"`
	Target    string        `json:"target"`
	Commit    string        `json:"commit,omitempty"` // where the target was once it had landed
	Detail    string        `json:"detail,omitempty"` // the outcome, in words
	Conflicts []string      `json:"conflicts,omitempty"`
	Returned  bool          `json:"returned,omitempty"` // the agent has been given the conflict or the failure
	Outdated  bool          `json:"outdated,omitempty"` // it did not land, and the files have changed since
	At        time.Time     `json:"at"`
}

// Headline is the first line of Detail, without the advice that may follow it.
func (l Landing) Headline() string {
	first, _, _ := strings.Cut(l.Detail, "\n")
	return first
}

// CameBack reports whether a landing did not happen, and nothing has been changed since.
func (l Landing) CameBack() bool {
	return l.Status != "" && l.Status != Landed && !l.Status.Pending() && !l.Outdated
}

// LandResult is a landing with the end of its check's output.
type LandResult struct {
	Session string `json:"session"`
	Landing
	Output string `json:"output,omitempty"`
}

// Report words a landing, with the last lines of a failed check.
func (r LandResult) Report() string {
	const mostLines = 20
	switch {
	case r.Status == Landed:
		return "landed: " + r.Detail
	case r.Status.Pending():
		return "queued; it lands in " + r.Target + " once its turn has ended"
	case r.Returned:
		r.Detail += "; it has gone back to its agent"
	}
	lines := strings.FieldsFunc(ansi.Strip(r.Output), func(c rune) bool { return c == '\n' || c == '\r' })
	return strings.Join(append([]string{"not landed: " + r.Detail}, lines[max(0, len(lines)-mostLines):]...), "\n  ")
}

// OpenPullRequest pushes a session's branch and opens a pull request, or updates the one that it has.
type OpenPullRequest struct {
	Target
	Draft   bool     `json:"draft,omitempty"`
	Message string   `json:"message,omitempty"` // its first line is the title, the rest the body; proposed if empty
	Inherit []string `json:"inherit,omitempty"`
}

// PullRequest is a session's pull request, as last seen.
type PullRequest struct {
	Number int         `json:"number"`
	URL    string      `json:"url"`
	State  string      `json:"state"` // open, merged or closed
	Draft  bool        `json:"draft,omitempty"`
	Checks CheckStatus `json:"checks,omitempty"` // empty if it has none
	Review string      `json:"review,omitempty"` // approved, changes_requested or review_required
	// Feedback counts the failed checks and reviewers' comments that the agent has not been given.
	Feedback int    `json:"feedback,omitempty"`
	Problem  string `json:"problem,omitempty"` // why it could not be read the last time
}

// Summary words how a pull request stands.
func (p PullRequest) Summary() string {
	parts := []string{p.State}
	if p.Draft {
		parts = append(parts, "draft")
	}
	if p.Checks != "" {
		parts = append(parts, "checks "+string(p.Checks))
	}
	if p.Review != "" {
		parts = append(parts, strings.ReplaceAll(p.Review, "_", " "))
	}
	if p.Feedback > 0 {
		parts = append(parts, fmt.Sprint(p.Feedback, " to hand to the agent"))
	}
	return strings.Join(parts, ", ")
}

// The states of a pull request.
const (
	PullOpen   = "open"
	PullMerged = "merged"
	PullClosed = "closed"
)

// Operations that check and land work. GetCheck returns the latest run, with its output so far if it is running.
// AwaitLanding waits for the outcome of a landing that was queued. HandConflict first merges the target into the worktree.
var (
	RunCheck       = op[CheckRequest, CheckResult]("check.run", Unscoped, Travels, "Run a check")
	GetCheck       = op[Target, CheckResult]("check.get", Anyone, Travels, "Show the latest check")
	HandCheck      = op[HandRequest, Sent]("check.hand", People, Travels, "Hand a failed check to the agent")
	PreviewLanding = op[PreviewRequest, Preview]("land.preview", Anyone, Travels,
		"Say what a merge or a landing would do")
	Land             = op[LandRequest, LandResult]("land.queue", Unscoped, Travels, "Queue work for its target")
	AwaitLanding     = op[Target, LandResult]("land.await", Anyone, Travels, "Wait for a landing")
	HandConflict     = op[HandRequest, Sent]("land.conflict", People, Travels, "Hand a conflict to the agent")
	OpenPull         = op[OpenPullRequest, PullRequest]("pr.open", People, Travels, "Push and open a pull request")
	RefreshPull      = op[HandRequest, PullRequest]("pr.refresh", People, Travels, "Read a pull request now")
	HandPullFeedback = op[HandRequest, Sent]("pr.hand", People, Travels,
		"Hand a pull request's feedback to the agent")
)

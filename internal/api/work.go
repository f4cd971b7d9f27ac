package api

import "time"

// Widget is one Markdown file in a session's widgets folder.
type Widget struct {
	ID      string `json:"id"` // the file's name without ".md"
	Source  string `json:"source"`
	Problem string `json:"problem,omitempty"` // why it cannot be shown
}

// WidgetRequest names a widget and, for an action, one of its buttons.
type WidgetRequest struct {
	Target
	Widget string `json:"widget"`
	Action string `json:"action,omitempty"`
}

// Diff is what a session has changed.
type Diff struct {
	Base  string     `json:"base"` // what it is measured against, in words
	Files []FileDiff `json:"files"`
	// From and Snapshot name the old and the new side, for comments. Root is the folder that the paths start at.
	From     string `json:"from,omitempty"`
	Snapshot string `json:"snapshot,omitempty"`
	Root     string `json:"root,omitempty"`
	Round    int    `json:"round,omitempty"` // of review, from 1
}

// FileDiff is the change to one file.
type FileDiff struct {
	Path      string `json:"path"`
	Added     int    `json:"added"`
	Removed   int    `json:"removed"`
	Patch     string `json:"patch"`
	OldPath   string `json:"old_path,omitempty"`  // if it was renamed
	Truncated bool   `json:"truncated,omitempty"` // the diff was too large to hold this patch
	Member    string `json:"member,omitempty"`    // in a group's diff, the title and id of the session that changed it
	Binary    bool   `json:"binary,omitempty"`
	Hunks     []Hunk `json:"hunks,omitempty"` // Patch, parsed

	Status    FileStatus `json:"status,omitempty"`
	OldMode   string     `json:"old_mode,omitempty"` // as git writes it, such as 100644; empty where there is no file
	NewMode   string     `json:"new_mode,omitempty"`
	Generated bool       `json:"generated,omitempty"`  // a lock file, or one that a program wrote
	ContentID string     `json:"content_id,omitempty"` // changes when the new side does
	Seen      bool       `json:"seen,omitempty"`
}

// Hunk is one run of changed lines, with their context.
type Hunk struct {
	OldStart int    `json:"old_start"`
	OldLines int    `json:"old_lines"`
	NewStart int    `json:"new_start"`
	NewLines int    `json:"new_lines"`
	Heading  string `json:"heading,omitempty"` // the function that it lies in, as git guesses it
	// Lines each start with " ", "+", "-", or "\" for git's note that the line before has no newline.
	Lines []string `json:"lines"`
}

// MergeRequest merges a session's worktree into the branch that it came from.
type MergeRequest struct {
	Target
	Squash bool   `json:"squash,omitempty"`
	Into   string `json:"into,omitempty"` // another branch to merge into
	// Message is that of the squashed commit, or else of the one that is made of uncommitted work.
	Message  string `json:"message,omitempty"`
	NoVerify bool   `json:"no_verify,omitempty"` // skip the pre-commit and commit-msg hooks
	// Inherit is the caller's environment, for git's identity, signing and hooks.
	Inherit []string `json:"inherit,omitempty"`
}

// Loop is a recurring prompt.
type Loop struct {
	ID      string    `json:"id"`
	Session string    `json:"session"`
	Prompt  string    `json:"prompt"`
	Every   Duration  `json:"every"`
	Count   int       `json:"count,omitempty"` // stop after so many; 0 for never
	Runs    int       `json:"runs"`
	NextAt  time.Time `json:"next_at"`
	// AgentOnly says that it was made for an agent, and so waits while a shell is in that agent's place.
	AgentOnly bool `json:"agent_only,omitempty"`
}

// LoopRequest creates a loop on Session, or changes the set fields of the loop ID, or removes it.
type LoopRequest struct {
	Target
	ID     string   `json:"id,omitempty"`
	Prompt string   `json:"prompt,omitempty"`
	Every  Duration `json:"every,omitempty"`
	Count  *int     `json:"count,omitempty"`
}

// Operations on what sessions make. WatchWidgets sends the whole set, at once and on each change.
// ListLoops lists every loop if no session is named.
var (
	WatchWidgets = stream[Target, []Widget]("widget.watch", Anyone, Travels, "Follow a session's widgets")
	PressWidget  = op[WidgetRequest, Sent]("widget.press", Anyone, Travels, "Press a widget's button")
	CloseWidget  = op[WidgetRequest, None]("widget.close", Anyone, Travels, "Close a widget")
	GetDiff      = op[DiffRequest, Diff]("worktree.diff", Anyone, Travels, "Show what a session has changed")
	Merge        = op[MergeRequest, Text]("worktree.merge", Unscoped, Travels, "Merge a session's worktree")
	CreateLoop   = op[LoopRequest, Loop]("loop.create", Anyone, Travels, "Repeat a prompt")
	ListLoops    = op[Target, []Loop]("loop.list", Anyone, Travels, "List the loops")
	UpdateLoop   = op[LoopRequest, Loop]("loop.update", Anyone, Travels, "Change a loop")
	RemoveLoop   = op[LoopRequest, None]("loop.remove", Anyone, Travels, "Remove a loop")
)

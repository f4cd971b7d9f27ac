package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"construct/harness"
)

// TaskState is how far a task has come.
type TaskState string

// The states of a task.
const (
	TaskWaiting   TaskState = "waiting" // for the tasks before it, for its turn in the queue, for quota or for budget
	TaskRunning   TaskState = "running" // its agent is working, or its work is being checked or landed
	TaskReview    TaskState = "review"
	TaskLanded    TaskState = "landed"
	TaskFailed    TaskState = "failed"
	TaskCancelled TaskState = "cancelled"
)

// TaskStates lists every state.
var TaskStates = []TaskState{TaskWaiting, TaskRunning, TaskReview, TaskLanded, TaskFailed, TaskCancelled}

// CheckTaskStates refuses a word that is no state.
func CheckTaskStates(states []TaskState) error {
	for _, s := range states {
		if !slices.Contains(TaskStates, s) {
			return Errorf(Invalid, "%q is no state of a task; choose waiting, running, review, landed, failed or cancelled", s)
		}
	}
	return nil
}

// Closed reports whether nothing more will happen to a task unless it is retried.
func (s TaskState) Closed() bool { return s == TaskLanded || s == TaskCancelled }

// Task is a piece of work in the queue.
type Task struct {
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	State    TaskState `json:"state"`
	After    []string  `json:"after"`    // the tasks that must land first
	Sessions []string  `json:"sessions"` // one for each harness, once it has started; only the picked one after a pick

	Detail string `json:"detail,omitempty"` // why it is in that state
	// HeldBy is the task before it, directly or not, that needs a person: it failed, was cancelled or awaits review.
	HeldBy     string    `json:"held_by,omitempty"`
	HeldFor    TaskState `json:"held_for,omitempty"` // the state of that task
	StateSince time.Time `json:"state_since"`
	CreatedAt  time.Time `json:"created_at"`
	Harnesses  []string  `json:"harnesses"`
	Project    string    `json:"project"`
	Cwd        string    `json:"cwd"`
	Target     string    `json:"target,omitempty"` // the branch that it starts from and lands in
	Land       bool      `json:"land"`
	Fix        int       `json:"fix"`
	Host       string    `json:"host,omitempty"`
	AddedBy    string    `json:"added_by,omitempty"` // the session of the agent that added it
	Cap
	// Prompt and Spend are only in the reply to GetTask.
	Prompt string `json:"prompt,omitempty"`
	Spend  Spend  `json:"spend,omitzero"`
}

// TaskQueue is the tasks in the order in which they start.
type TaskQueue struct {
	Tasks  []Task `json:"tasks"`
	Paused bool   `json:"paused"` // this machine's queue starts nothing
}

// TaskOptions say how a task runs. Harness may name several, joined by commas, each as HARNESS or HARNESS:MODEL.
type TaskOptions struct {
	CreateRequest
	After  []string `json:"after,omitempty"`
	Land   bool     `json:"land,omitempty"`
	Squash bool     `json:"squash,omitempty"`
	Fix    int      `json:"fix,omitempty"` // how often a failed check is handed back
}

// AddTaskRequest adds a task.
type AddTaskRequest struct {
	TaskOptions
	// Key makes the call safe to repeat: a later call with the same key returns the task that the first one added.
	Key string `json:"key,omitempty"`
}

// AddedTask is a new task, with what its author should know.
type AddedTask struct {
	Task
	Warnings []string `json:"warnings,omitempty"`
}

// ImportRequest adds a task for each open item of a Markdown checklist that has not been imported before.
type ImportRequest struct {
	TaskOptions
	Checklist string `json:"checklist"`
	InOrder   bool   `json:"in_order,omitempty"` // each waits for the one before it
}

// Imported says what an import did.
type Imported struct {
	Added    []Task   `json:"added"`
	Known    int      `json:"known"`   // items that had been imported before
	Checked  int      `json:"checked"` // items that are ticked off
	Warnings []string `json:"warnings,omitempty"`
}

// TaskRef names a task: by id, a unique prefix of one, or title; on another host, after "HOST:".
type TaskRef struct {
	ID string `json:"id"`
}

// EditTaskRequest changes what is set. Prompt and Harness can change only while no agent works on the task.
type EditTaskRequest struct {
	TaskRef
	Title   *string   `json:"title,omitempty"`
	Prompt  *string   `json:"prompt,omitempty"`
	Harness *string   `json:"harness,omitempty"`
	After   *[]string `json:"after,omitempty"`
	Land    *bool     `json:"land,omitempty"`
	Fix     *int      `json:"fix,omitempty"`
	// Position moves it to this place among the waiting tasks, from 1.
	Position int `json:"position,omitempty"`
}

// RetryRequest starts a task afresh, with the caller's environment.
type RetryRequest struct {
	TaskRef
	Inherit []string `json:"inherit,omitempty"`
}

// WaitTaskRequest waits until a task is in one of some states, or it or a task before it has failed or been cancelled.
// With none it waits for review, landed, failed or cancelled.
type WaitTaskRequest struct {
	TaskRef
	For []TaskState `json:"for,omitempty"`
	// OrHeld also ends the wait when it, or a task before it, awaits review.
	OrHeld bool `json:"or_held,omitempty"`
}

// PauseRequest stops the queue from starting tasks, or lets it again.
type PauseRequest struct {
	Paused bool   `json:"paused"`
	Host   string `json:"host,omitempty"`
}

// PickRequest keeps one of the sessions of a task or a group, and archives the rest.
// The session may also be named by its harness.
type PickRequest struct {
	TaskRef
	Target
}

// Candidate is one of several agents that were given the same work.
type Candidate struct {
	Session Session        `json:"session"`
	Status  harness.Status `json:"status,omitempty"` // of its latest turn
	Files   int            `json:"files"`
	Added   int            `json:"lines_added"`
	Removed int            `json:"lines_removed"`
	Spend   Spend          `json:"spend"`
	Time    Duration       `json:"time"` // in turns
	Answer  string         `json:"answer"`
}

// CandidateColumns heads a table of Candidate.Cells.
var CandidateColumns = []string{"SESSION", "HARNESS", "TURN", "CHECK", "CHANGES", "COST", "TIME"}

// Cells words a candidate for a table.
func (c Candidate) Cells() []string {
	s, changes := c.Session, "none"
	if c.Files > 0 {
		changes = fmt.Sprintf("+%d -%d in %d", c.Added, c.Removed, c.Files)
	}
	return []string{
		s.ID, strings.TrimSpace(cmp.Or(s.NamedAgent, s.Harness) + " " + s.Model), cmp.Or(string(c.Status), "none"),
		cmp.Or(string(s.Check.Status), "none"), changes, c.Spend.Cost(), time.Duration(c.Time).Round(time.Second).String(),
	}
}

// Comparison is the agents of a task or of a group, side by side.
type Comparison struct {
	Title      string      `json:"title"`
	Candidates []Candidate `json:"candidates"`
}

// Operations on tasks. Compare and Pick also take a group's session in place of a task.
var (
	AddTask     = op[AddTaskRequest, AddedTask]("task.add", Anyone, Travels, "Add a task to the queue")
	ImportTasks = op[ImportRequest, Imported]("task.import", Anyone, Travels, "Add the open items of a checklist as tasks")
	ListTasks   = op[None, TaskQueue]("task.list", Anyone, Local, "List the tasks")
	GetTask     = op[TaskRef, Task]("task.get", Anyone, Travels, "Describe a task")
	WaitTask    = op[WaitTaskRequest, Task]("task.wait", Anyone, Travels, "Wait for a task")
	EditTask    = op[EditTaskRequest, Task]("task.edit", People, Travels, "Change or move a task")
	CancelTask  = op[TaskRef, Task]("task.cancel", People, Travels, "Cancel a task")
	RetryTask   = op[RetryRequest, Task]("task.retry", People, Travels, "Start a task afresh")
	PauseTasks  = op[PauseRequest, None]("task.pause", People, Travels, "Pause or resume the task queue")
	Compare     = op[TaskRef, Comparison]("task.compare", Anyone, Travels, "Compare the agents of a task or a group")
	Pick        = op[PickRequest, Session]("task.pick", People, Travels, "Keep one agent's work and archive the rest")
)

// Limits. Each has a row in docs/limits.md.
const (
	MaxTaskPrompt  = 64 << 10
	MaxChecklist   = 1 << 20
	MaxOpenTasks   = 500
	MaxClosedTasks = 500
	MaxCandidates  = 8
)

// ForMember returns the request for one of several agents that get the same work, as in a group or a task.
// The member is HARNESS or HARNESS:MODEL.
func (r CreateRequest) ForMember(member string) CreateRequest {
	name, model, _ := strings.Cut(strings.TrimSpace(member), ":")
	r.Harness, r.Model, r.Mode = name, cmp.Or(model, r.Model), cmp.Or(r.Mode, harness.Headless)
	return r
}

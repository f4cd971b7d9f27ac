// Package observe follows an agent that runs in its own TUI: what it is doing, what it asks permission for,
// and what it said. One engine serves every CLI. What differs between them is a Dialect, which is code,
// and a file of screen rules, which is data.
//
//	pane output ─┐                        ┌─ transcript ──▶ events, turns, subagents
//	hook calls ──┼─▶ step, under one lock ┼─ signals ─────▶ state
//	a timer ─────┘                        └─ dialog ──────▶ approval ──▶ checked key
package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/stdio"
)

// Dialect is what the engine needs to know of one CLI beyond its screen. Only ID is required.
type Dialect struct {
	ID string // names the rules

	// NewReader returns a parser for one transcript, from its start or from the end of any turn.
	NewReader func() Reader
	// Ends says how the transcript shows that a turn is over.
	Ends Ends
	// Locate returns the path of a conversation's transcript, or "" while it has none.
	Locate func(spec harness.Spec, id string) string
	// Resumable reports whether the CLI can continue spec.Resume, where that differs from having a transcript.
	Resumable func(spec harness.Spec) bool
	// Moves says that a transcript may move to another folder, where it keeps its name.
	Moves bool
	// LoadsLate says that, when it resumes, it shows its input box before it has loaded the conversation.
	// Loading it writes to the transcript.
	LoadsLate bool
	// Current returns the id of the conversation that the process holds now, or "" if it cannot tell.
	Current func(w harness.Watch) string
	// Recent lists transcripts that may have been written in spec.Cwd lately, for a CLI that does not say
	// which is its own. The one that took the prompt entered in this pane is followed.
	Recent func(spec harness.Spec) []Conversation
	// Title returns the agent's name for a conversation, if that is kept outside its transcript.
	Title func(spec harness.Spec, c Conversation) string
	// Collect returns what has happened since it was last called, for a CLI that keeps no file of lines.
	// It is called as each turn ends.
	Collect func(w harness.Watch) (Entry, error)
	// Subagents lists a conversation's subagents, if its transcript does not. It may leave out those that skip accepts.
	Subagents func(path string, skip func(id string, changed time.Time) bool) []Child

	// OnlyJobs reports whether an agent that calls itself working between turns only has commands in the background.
	OnlyJobs func(w harness.Watch, id string) bool
	// LateCost says that the cost of a turn reaches Agent.Gauge a moment after the turn's end.
	LateCost bool
	// Bindings reads the keys that the user has changed in the CLI's own settings.
	Bindings func(spec harness.Spec) Bindings
	// Notices lists what the user should know about a session that starts in this way.
	Notices func(spec harness.Spec) []string

	// Request describes a tool call, for a CLI that records the call before it asks about it.
	Request func(spec harness.Spec, call harness.Event) harness.Request
	// Form says which keys answer the questions of a recorded call. Without it they wait in the pane.
	Form *Form
	// RecordsAsks says that calls are recorded only once they are decided, and before that as Entry.Asks.
	RecordsAsks bool
	// Hook handles a call of an injected hook, and returns what the hook is to print.
	Hook HookFunc
	// HookAsks says that approvals arrive through Hook, so a dialog is given time to be claimed by one.
	HookAsks bool
}

// HookFunc handles one call of a hook.
type HookFunc func(ctx context.Context, a *Agent, call harness.HookCall) ([]byte, error)

// Ends is how a transcript shows that a turn is over.
type Ends int

// The ways in which turns end.
const (
	MostEnds Ends = iota // it records most ends; the rest are taken from the pane, after a wait
	AllEnds              // it records every end, so an open turn means that the agent is working
	NoEnds               // the pane alone tells
	NoTurns              // it does not record their starts either
)

// Conversation is where a conversation is kept. Its ID may be left for the transcript to give.
type Conversation struct{ ID, Path string }

// Reader parses a transcript, a line at a time.
type Reader interface {
	// Read reports false for a line that it cannot parse, which is then stored as it is.
	Read(line []byte) (Entry, bool)
}

// Entry is what one line of a transcript says.
type Entry struct {
	Time time.Time
	// Events may include TurnStarted and TurnEnded. A TurnEnded with no Status is judged by what the turn held.
	// A harness.Waiting event becomes the detail of the state, and is not stored.
	Events   []harness.Event
	ID       string // the conversation's id
	Title    string
	Gate     harness.Gate // who gates from here on
	Children []Child
	Asks     []harness.Event // calls that now wait for permission
	// Cwd is the conversation's folder, and OfSubagent says that the CLI started it by itself. See Dialect.Describe.
	Cwd        string
	OfSubagent bool
}

// Child is a subagent and where its transcript is.
type Child struct {
	harness.Subagent
	Path string // if empty, it is located by its ID
	// IfOwn marks news that counts only if the conversation that gives it is known to have started that subagent.
	IfOwn bool `json:"-"`
}

// Prompted returns the events of a turn that starts with a prompt.
func Prompted(text string) []harness.Event {
	return []harness.Event{{Type: harness.TurnStarted}, harness.Said(harness.User, text)}
}

// TurnEnd returns the event that ends a turn. Without a status, the turn is judged by what it held.
func TurnEnd(status harness.Status, message string) harness.Event {
	return harness.Event{Type: harness.TurnEnded, Status: status, Message: message}
}

// Conversations returns the conversations that are kept at these paths.
func Conversations(paths []string) []Conversation {
	all := make([]Conversation, len(paths))
	for i, path := range paths {
		all[i].Path = path
	}
	return all
}

// Millis converts a record's time from Unix milliseconds, of which 0 means none.
func Millis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}

// Stored returns the id of the conversation to continue. It is "" for one that had no turn, which CLIs do not store,
// and an error for one that has been lost.
func (d Dialect) Stored(spec harness.Spec) (string, error) {
	if d.resumable(spec) {
		return spec.Resume, nil
	}
	return "", files.Lost(spec, d.ID)
}

func (d Dialect) resumable(spec harness.Spec) bool {
	if d.Resumable != nil {
		return d.Resumable(spec)
	}
	return d.Locate == nil || d.Locate(spec, spec.Resume) != ""
}

// CallNames are a CLI's names for the tools whose input has the commonly named fields.
type CallNames struct {
	Shell, Fetch, Question, Plan string
	Accepts                      []harness.Option // the ways to accept a plan
	Writers, Readers             []string
}

// Describe is a Dialect.Request.
func (n CallNames) Describe(spec harness.Spec, call harness.Event) harness.Request {
	var in struct {
		harness.FileInput
		Command, URL string
		Dir          string `json:"dir_path"`
		Target       string `json:"target_file"`
	}
	stdio.Decode(call.Input, &in)
	r := harness.NewRequest(call.Name, call.Input)
	switch {
	case call.Name == n.Shell:
		return r.Running(in.Command).In(spec, in.Dir)
	case call.Name == n.Question:
		return r.Asking(harness.ReadQuestions(call.Input))
	case call.Name == n.Plan:
		return r.Proposing("", n.Accepts...)
	case call.Name == n.Fetch:
		r.URL = in.URL
	case slices.Contains(n.Writers, call.Name):
		r, _ = r.Editing(spec, in.FileInput)
	case slices.Contains(n.Readers, call.Name):
		return r.Reading(spec, cmp.Or(in.File(), in.Target, in.Dir, "."))
	}
	return r.Naming(spec, in.File())
}

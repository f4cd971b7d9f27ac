package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"construct/harness"
	"construct/internal/api"
)

func sessionTools() []Tool {
	return []Tool{
		define("agentd_create_session", Changes,
			"Start an agent or a shell as your child, and return at once. It inherits your scope and knows nothing "+
				"of your conversation, so write a complete prompt. Give an agent that edits files a worktree. Follow "+
				"with agentd_wait. For harness \"shell\" the prompt is a command, which runs once.",
			(*Kit).createSession),
		define("agentd_stop_session", Destroys,
			"End a session's processes politely. Its record, output and worktree stay.",
			func(k *Kit, ctx context.Context, in stopInput) (Result, error) { return k.stopSession(ctx, in, false) }),
		define("agentd_kill_session", Destroys,
			"End a session's processes at once, when agentd_stop_session is not enough. Its record, "+
				"output and worktree stay.",
			func(k *Kit, ctx context.Context, in stopInput) (Result, error) { return k.stopSession(ctx, in, true) }),
		define("agentd_delete_session", Destroys,
			"End a session and remove its record, output and worktree for good. "+
				"It refuses if unmerged work would be lost.",
			(*Kit).deleteSession),
		define("agentd_pin_session", Changes, "Pin a session to the top of the fleet list, or unpin it.",
			(*Kit).pinSession),
		define("agentd_rename_session", Changes, "Give a session a new title.", (*Kit).renameSession),
		define("agentd_set_session_group", Changes, "Put a session in a named group of the fleet list, or take it out.",
			(*Kit).groupSession),
		define("agentd_move_session", Changes,
			"Move a session one place up or down among its neighbours in the fleet list.", (*Kit).moveSession),
	}
}

// childInput describes a child. It has no arguments, variables or allowed tools, as each could switch the child's
// approvals off.
type childInput struct {
	Harness        string   `json:"harness" jsonschema:"An id from agentd_list_harnesses, such as claude, codex, smith, shell or a named agent."`
	Title          string   `json:"title,omitempty" jsonschema:"A few words for the fleet list."`
	Cwd            string   `json:"cwd,omitempty" jsonschema:"The folder to work in. Default: yours."`
	Worktree       bool     `json:"worktree,omitempty" jsonschema:"Give it a git worktree and branch of its own, from the current commit."`
	Branch         string   `json:"branch,omitempty" jsonschema:"The name of that branch; implies worktree."`
	Model          string   `json:"model,omitempty" jsonschema:"A model, by the harness's name for it."`
	Profile        string   `json:"profile,omitempty" jsonschema:"A profile from the user's configuration."`
	Host           string   `json:"host,omitempty" jsonschema:"A host from the user's configuration."`
	ReadOnly       bool     `json:"read_only,omitempty" jsonschema:"Let it change nothing."`
	WorkspaceWrite bool     `json:"workspace_write,omitempty" jsonschema:"Let it change only its own folder."`
	DenyTools      []string `json:"deny_tools,omitempty" jsonschema:"Tools that it may not use, by the harness's names."`
	SystemPrompt   string   `json:"system_prompt,omitempty" jsonschema:"Added to its system prompt."`
}

func (k *Kit) childRequest(ctx context.Context, in childInput) (api.CreateRequest, error) {
	me, err := k.self(ctx)
	if in.Host == "" && !filepath.IsAbs(in.Cwd) {
		in.Cwd = filepath.Join(me.Cwd, in.Cwd)
	}
	return api.CreateRequest{
		Harness: in.Harness, Title: in.Title, Cwd: in.Cwd, Model: in.Model, Profile: in.Profile, Host: in.Host,
		Worktree: in.Worktree || in.Branch != "", Branch: in.Branch, Inherit: environment(me),
		Scope: harness.Scope{
			ReadOnly: in.ReadOnly, WorkspaceWrite: in.WorkspaceWrite, DenyTools: in.DenyTools, SystemPrompt: in.SystemPrompt,
		},
	}, err
}

// environment is what the caller's children inherit. A CLI may start its tool server with few variables,
// so inside a session it is left to the daemon, which has them all.
func environment(me api.Session) []string {
	if me.ID != "" {
		return nil
	}
	return os.Environ()
}

type createInput struct {
	childInput
	Prompt string       `json:"prompt,omitempty" jsonschema:"Its first task."`
	Mode   harness.Mode `json:"mode,omitempty" jsonschema:"Default: headless, a plain chat. interactive runs the program's own TUI."`
	Group  string       `json:"group,omitempty" jsonschema:"A group of the fleet list."`
}

func (k *Kit) createSession(ctx context.Context, in createInput) (Result, error) {
	request, err := k.childRequest(ctx, in.childInput)
	if err != nil {
		return Result{}, err
	}
	request.Prompt, request.Mode, request.Group = in.Prompt, in.Mode, in.Group
	return briefly(call(ctx, k, api.CreateSession, request))
}

type endInput struct {
	named
	Self bool `json:"confirm_self,omitempty" jsonschema:"Set only when the user asked you to end your own session."`
}

func (k *Kit) toEnd(ctx context.Context, in endInput) (api.Target, error) {
	if in.Self {
		return in.target(), nil
	}
	s, err := k.another(ctx, in.named,
		"this would end you in the middle of your turn. If the user asked for that, set confirm_self")
	return api.Target{Session: s.ID}, err
}

type stopInput struct {
	endInput
	Tree bool `json:"tree,omitempty" jsonschema:"Also end the sessions that it started, and theirs."`
}

func (k *Kit) stopSession(ctx context.Context, in stopInput, kill bool) (Result, error) {
	target, err := k.toEnd(ctx, in.endInput)
	if err == nil && in.Tree && !in.Self {
		err = k.checkNotAbove(ctx, target)
	}
	if err != nil {
		return Result{}, err
	}
	return briefly(call(ctx, k, api.StopSession, api.StopRequest{Target: target, Kill: kill, Tree: in.Tree}))
}

// checkNotAbove refuses a session that the caller descends from.
func (k *Kit) checkNotAbove(ctx context.Context, target api.Target) error {
	s, err := k.self(ctx)
	for err == nil && s.Parent != "" {
		if s.Parent == target.Session {
			return fmt.Errorf("your own session is in the tree of %s. If the user asked you to end it, set confirm_self", s.Parent)
		}
		s, err = callRetrying(ctx, k, api.GetSession, api.Target{Session: s.Parent})
	}
	if api.CodeOf(err) == api.NotFound { // an ancestor was deleted
		return nil
	}
	return err
}

type deleteInput struct {
	endInput
	Force bool `json:"force,omitempty" jsonschema:"Delete even though work would be lost. Set only when the user said so."`
}

func (k *Kit) deleteSession(ctx context.Context, in deleteInput) (Result, error) {
	target, err := k.toEnd(ctx, in.endInput)
	if err != nil {
		return Result{}, err
	}
	deleted, err := call(ctx, k, api.DeleteSession, api.DeleteRequest{Target: target, Force: in.Force})
	if deleted.Saved != "" {
		return Textf("Deleted %s; %s.", target.Session, deleted.Saved), err
	}
	return Textf("Deleted %s.", target.Session), err
}

func (k *Kit) edit(ctx context.Context, n namedOrOwn, change api.EditRequest) (_ Result, err error) {
	if change.Target, err = k.orOwn(ctx, n); err != nil {
		return Result{}, err
	}
	return briefly(call(ctx, k, api.EditSession, change))
}

type pinInput struct {
	namedOrOwn
	Pinned *bool `json:"pinned,omitempty" jsonschema:"false unpins. Default: true."`
}

func (k *Kit) pinSession(ctx context.Context, in pinInput) (Result, error) {
	return k.edit(ctx, in.namedOrOwn, api.EditRequest{Pinned: new(in.Pinned == nil || *in.Pinned)})
}

type renameInput struct {
	namedOrOwn
	Title string `json:"title" jsonschema:"The new title."`
}

func (k *Kit) renameSession(ctx context.Context, in renameInput) (Result, error) {
	return k.edit(ctx, in.namedOrOwn, api.EditRequest{Title: &in.Title})
}

type groupInput struct {
	namedOrOwn
	Group string `json:"group,omitempty" jsonschema:"The group's name; none takes the session out of its group."`
}

func (k *Kit) groupSession(ctx context.Context, in groupInput) (Result, error) {
	return k.edit(ctx, in.namedOrOwn, api.EditRequest{Group: &in.Group})
}

type direction string

const (
	up   direction = "up"
	down direction = "down"
)

type moveInput struct {
	namedOrOwn
	Direction direction `json:"direction" jsonschema:"Which way."`
}

func (k *Kit) moveSession(ctx context.Context, in moveInput) (Result, error) {
	target, err := k.orOwn(ctx, in.namedOrOwn)
	if err == nil {
		_, err = call(ctx, k, api.MoveSession, api.MoveRequest{Target: target, Up: in.Direction == up})
	}
	return Textf("Moved %s %s.", target.Session, in.Direction), err
}

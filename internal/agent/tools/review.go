package tools

import (
	"context"
	"crypto/rand"

	"github.com/charmbracelet/x/ansi"

	"construct/internal/api"
)

func reviewTools() []Tool {
	return []Tool{
		define("agentd_check", Changes,
			"Run the project's check, such as its tests, on a session's files, and return the outcome and the output.",
			(*Kit).check),
		// A comment is only a draft for the user, so a read-only reviewer may make it without asking.
		define("agentd_review_comment", Reads,
			"Comment on some lines, or on a file, of a session's work. The user keeps or drops each comment.",
			(*Kit).comment),
		define("agentd_review_list", Reads, "List the review comments on a session's work, each where its text is now.",
			(*Kit).listComments),
		define("agentd_land", Changes,
			"Ask the user to land a session's worktree: it is merged with its target and checked, and then the target "+
				"moves and the session ends. Your own work lands after your turn has ended.",
			(*Kit).land),
	}
}

func (k *Kit) check(ctx context.Context, in namedOrOwn) (Result, error) {
	target, err := k.orOwn(ctx, in)
	if err != nil {
		return Result{}, err
	}
	r, err := callRetrying(ctx, k, api.RunCheck, api.CheckRequest{Target: target})
	return Textf("The check %s: %s\n%s\n%s", r.Status, r.Command, r.Error, ansi.Strip(r.Output)), err
}

type commentInput struct {
	namedOrOwn
	Path    string `json:"path" jsonschema:"The file, as agentd_get_diff names it."`
	Line    int    `json:"line,omitempty" jsonschema:"The first line, in the file as it is now. Default: the whole file."`
	EndLine int    `json:"end_line,omitempty" jsonschema:"The last line. Default: the first."`
	Text    string `json:"text" jsonschema:"What is wrong, and what to do about it."`
}

func (k *Kit) comment(ctx context.Context, in commentInput) (Result, error) {
	target, err := k.orOwn(ctx, in.namedOrOwn)
	if err != nil {
		return Result{}, err
	}
	c, err := call(ctx, k, api.AddComment,
		api.CommentRequest{Target: target, Path: in.Path, Line: in.Line, EndLine: in.EndLine, Text: in.Text})
	return Textf("Comment %s is stored, on %s.", c.ID, c.Place()), err
}

func (k *Kit) listComments(ctx context.Context, in namedOrOwn) (Result, error) {
	target, err := k.orOwn(ctx, in)
	if err != nil {
		return Result{}, err
	}
	return asJSON(callRetrying(ctx, k, api.ListComments, api.CommentsRequest{Target: target}))
}

type landInput struct {
	namedOrOwn
	Squash  bool   `json:"squash,omitempty" jsonschema:"Make one commit of it all."`
	Message string `json:"message,omitempty" jsonschema:"The commit message. Default: one is proposed from the work."`
}

func (k *Kit) land(ctx context.Context, in landInput) (Result, error) {
	target, err := k.orOwn(ctx, in.namedOrOwn)
	if err != nil {
		return Result{}, err
	}
	request := api.LandRequest{Target: target, Squash: in.Squash, Message: in.Message, Key: rand.Text()}
	r, err := callRetrying(ctx, k, api.Land, request)
	return Result{Text: r.Report()}, err
}

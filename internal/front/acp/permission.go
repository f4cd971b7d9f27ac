package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
)

// watch puts the requests of the session, and of those below it, to the editor, and takes back each that is answered
// elsewhere. It also passes on the session's title and approval mode.
func (c *conversation) watch() {
	sessions, asking := map[string]api.Session{}, map[string]context.CancelFunc{}
	ours := func(id string) bool {
		for id != "" && id != c.target.Session {
			id = sessions[id].Parent
		}
		return id != ""
	}
	c.end(client.Retry(c.ctx, func() error {
		return client.Follow(c.ctx, c.daemon, api.WatchFleet, api.None{}, func(u api.Update) error {
			for _, now := range u.Sessions {
				if before, known := sessions[now.ID]; known && now.ID == c.target.Session {
					_ = c.send(differences(before, now)...) // the next event fails too
				}
				sessions[now.ID] = now
			}
			if u.Approvals == nil {
				return nil
			}
			for id, withdraw := range asking {
				if !slices.ContainsFunc(*u.Approvals, func(a api.Approval) bool { return a.ID == id }) {
					withdraw()
					delete(asking, id)
				}
			}
			for _, a := range *u.Approvals {
				if asking[a.ID] == nil && ours(a.Session) {
					ctx, withdraw := context.WithCancel(c.ctx)
					asking[a.ID] = withdraw
					go c.ask(ctx, a, sessions[a.Session])
				}
			}
			return nil
		})
	}))
}

func differences(before, now api.Session) (updates []sdk.SessionUpdate) {
	if now.Title != before.Title {
		updates = append(updates, sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(now.Title)}})
	}
	if now.ApprovalMode != before.ApprovalMode && now.ApprovalMode != "" {
		mode := &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now.ApprovalMode)}
		updates = append(updates, sdk.SessionUpdate{CurrentModeUpdate: mode})
	}
	return updates
}

// errNotHere says that a request has no form in which the editor could answer it.
var errNotHere = errors.New("it cannot be answered here")

// errDismissed says that the editor closed a request without an answer, which leaves it in the queue.
var errDismissed = errors.New("dismissed")

// ask puts one request to the editor, until ctx says that it has left the queue.
func (c *conversation) ask(ctx context.Context, a api.Approval, from api.Session) {
	if c.catchUp(ctx) != nil { // so that its call is known
		return
	}
	about, own := c.callOf(a, from)
	if own {
		_ = c.send(sdk.StartToolCall(about.ToolCallId, term.Truncate(term.Visible(a.Summary), maxTitle)))
		defer func() {
			_ = c.send(sdk.UpdateToolCall(about.ToolCallId, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
		}()
	}
	var err error
	switch {
	case a.InPane || a.Kind == harness.PaneRequest:
		err = errNotHere
	case a.Kind == harness.QuestionRequest:
		err = c.askQuestions(ctx, a, about)
	default:
		err = c.askPermission(ctx, a, about)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, errDismissed) && api.CodeOf(err) != api.NotFound {
		_ = c.send(remark("a request still waits (" + err.Error() + "). Run `construct attach " + a.Session + "` to answer it."))
	}
}

// callOf describes a request as its open tool call or, where there is none, as a call of its own.
func (c *conversation) callOf(a api.Approval, from api.Session) (about sdk.ToolCallUpdate, own bool) {
	shown := describeCall(harness.Spec{Cwd: from.Cwd, Env: c.spec.Env}, harness.Event{ID: a.ID, Name: a.Tool, Input: a.Input}, true)
	title, own := term.Visible(a.Summary), true
	if from.ID != c.target.Session {
		title = term.Visible(from.Title) + ": " + title
	}
	c.change(func() {
		for _, same := range []func(*call) bool{
			func(open *call) bool { return string(open.input) == string(a.Input) },
			func(open *call) bool { return open.title == shown.title },
			func(open *call) bool { return len(a.Paths) > 0 && slices.Equal(open.paths, a.Paths) },
		} {
			if i := slices.IndexFunc(c.calls, same); i >= 0 && own && from.ID == c.target.Session {
				shown.id, own = c.calls[i].id, false
			}
		}
	})
	content := []sdk.ToolCallContent{}
	if len(a.Warnings) > 0 {
		content = append(content, verbatim("", "Note: "+strings.Join(a.Warnings, "\nNote: ")))
	}
	switch {
	case a.Kind == harness.PlanRequest:
		shown.kind, content = sdk.ToolKindSwitchMode, append(content, sdk.ToolContent(sdk.TextBlock(a.Plan)))
	case a.Kind == harness.CommandRequest: // an editor may cut a title
		shown.kind, content = sdk.ToolKindExecute, append(content, verbatim("sh", term.VisibleLines(a.Summary)))
	case len(shown.diffs) > 0:
		content = append(content, shown.diffs...)
	case a.Kind == harness.EditRequest:
		shown.kind, content = sdk.ToolKindEdit, append(content, verbatim("diff", term.VisibleLines(a.Detail)))
	case a.Kind == harness.ToolRequest:
		title = strings.TrimSpace(a.Tool + " " + title)
		content = append(content, verbatim("", term.VisibleLines(cmp.Or(a.Detail, string(a.Input)))))
	}
	return sdk.ToolCallUpdate{
		ToolCallId: shown.id, Title: sdk.PatchSet(term.Truncate(title, maxTitle)), Kind: sdk.PatchSet(shown.kind),
		Content: sdk.PatchSet(content), Locations: sdk.PatchSet(locations(a.Paths)),
	}, own
}

// choice is an option that the editor offers.
type choice struct {
	label string
	kind  sdk.PermissionOptionKind
}

// choose returns the index of the option that the user picks.
func (c *conversation) choose(ctx context.Context, about sdk.ToolCallUpdate, choices []choice) (int, error) {
	req := sdk.RequestPermissionRequest{SessionId: c.id, ToolCall: about}
	for i, one := range choices {
		req.Options = append(req.Options, sdk.PermissionOption{
			OptionId: sdk.PermissionOptionId(strconv.Itoa(i + 1)), Name: one.label, Kind: one.kind,
		})
	}
	reply, err := c.editor.RequestPermission(ctx, req)
	if err != nil || reply.Outcome.Selected == nil {
		return 0, cmp.Or(err, errDismissed)
	}
	i := slices.IndexFunc(req.Options, func(o sdk.PermissionOption) bool { return o.OptionId == reply.Outcome.Selected.OptionId })
	if i < 0 {
		return 0, errors.New("the editor chose an option that was not offered")
	}
	return i, nil
}

func (c *conversation) askPermission(ctx context.Context, a api.Approval, about sdk.ToolCallUpdate) error {
	var choices []choice
	for _, way := range a.Accepts {
		choices = append(choices, choice{way.Label, sdk.PermissionOptionKindAllowOnce})
	}
	if len(choices) == 0 {
		choices = append(choices, choice{"Allow", sdk.PermissionOptionKindAllowOnce})
	}
	if a.Kind != harness.PlanRequest {
		choices = append(choices, choice{"Allow this exact call from now on", sdk.PermissionOptionKindAllowAlways})
	}
	choices = append(choices, choice{"Deny", sdk.PermissionOptionKindRejectOnce})
	i, err := c.choose(ctx, about, choices)
	if err != nil {
		return err
	}
	kind := choices[i].kind
	answer := api.AnswerRequest{
		ID: a.ID, Approve: kind != sdk.PermissionOptionKindRejectOnce, Always: kind == sdk.PermissionOptionKindAllowAlways,
	}
	if i < len(a.Accepts) {
		answer.Accept = a.Accepts[i].Label
	}
	return c.answer(answer)
}

func (c *conversation) answer(answer api.AnswerRequest) error {
	_, err := client.CallRetrying(c.ctx, c.daemon, api.Answer, answer)
	return err
}

// askQuestions offers each question's options as those of a permission request, which every editor can show.
func (c *conversation) askQuestions(ctx context.Context, a api.Approval, about sdk.ToolCallUpdate) error {
	if slices.ContainsFunc(a.Questions, func(q harness.Question) bool { return len(q.Options) == 0 }) {
		_ = c.send(remark("the agent asks: " + a.Summary))
		return errNotHere
	}
	reply := api.ReplyRequest{ID: a.ID}
	for _, q := range a.Questions {
		var choices []choice
		text := q.Text
		for _, o := range q.Options {
			choices = append(choices, choice{o.Label, sdk.PermissionOptionKindAllowOnce})
			text += "\n- " + strings.TrimSuffix(o.Label+": "+o.Description, ": ")
		}
		about.Title = sdk.PatchSet(term.Truncate(term.Visible(q.Text), maxTitle))
		about.Content = sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(text))})
		i, err := c.choose(ctx, about, append(choices, choice{"Do not answer", sdk.PermissionOptionKindRejectOnce}))
		if err != nil {
			return err
		}
		if i == len(choices) {
			return c.answer(api.AnswerRequest{ID: a.ID})
		}
		reply.Chosen = append(reply.Chosen, harness.Answer{Labels: []string{q.Options[i].Label}})
	}
	_, err := client.CallRetrying(c.ctx, c.daemon, api.Reply, reply)
	return err
}

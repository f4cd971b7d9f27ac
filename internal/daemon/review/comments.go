package review

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
	"construct/internal/daemon/prompts"
	"construct/internal/sys/git"
)

// Limits. Each has a row in docs/limits.md.
const (
	MaxComments    = 1000     // on one session
	MaxCommentText = 64 << 10 // bytes
	MaxQuote       = 1000     // lines under one comment
)

// comment is a comment where it was written.
type comment struct {
	api.Comment
	Snapshot string `json:"snapshot"`
}

func checkText(text string) error {
	if strings.TrimSpace(text) == "" {
		return api.Errorf(api.Invalid, "the comment is empty")
	}
	if len(text) > MaxCommentText {
		return api.Errorf(api.TooLarge, "the comment is over the limit of %d KiB", MaxCommentText>>10)
	}
	return nil
}

// Add stores a comment. An agent's is a draft, so even a read-only one may add it.
func (s *Service) Add(ctx context.Context, by access.Caller, in api.CommentRequest) (api.Comment, error) {
	owner, err := s.Sessions.Get(s.subject(by, in.Session))
	if err := cmp.Or(err, checkText(in.Text)); err != nil {
		return api.Comment{}, err
	}
	c := comment{Snapshot: in.Snapshot, Comment: api.Comment{
		Path: in.Path, Line: in.Line, EndLine: cmp.Or(in.EndLine, in.Line), Old: in.Old, Text: in.Text,
		State: api.CommentOpen, CreatedAt: time.Now(),
	}}
	if by.Agent {
		c.State, c.Author = api.CommentDraft, cmp.Or(by.Session, "agent")
	}
	err = s.WithFiles(ctx, owner, func(ctx context.Context, f *git.Files) (err error) {
		switch {
		case c.Snapshot != "":
		case c.Old:
			c.Snapshot = f.Base(ctx)
		default:
			if c.Snapshot, err = s.snapshot(ctx, owner.ID, f); err != nil {
				return err
			}
		}
		var changes []api.FileDiff
		if c.Old {
			now, err := s.snapshot(ctx, owner.ID, f)
			if err != nil {
				return err
			}
			if changes, err = f.Compare(ctx, c.Snapshot, now, git.DiffOptions{CountsOnly: true}); err != nil {
				return err
			}
		}
		return c.quote(ctx, f, changes)
	})
	if err != nil {
		return api.Comment{}, err
	}
	err = s.records.Commit(owner.ID, func(r *record) error {
		if len(r.Comments) >= MaxComments {
			return api.Errorf(api.TooLarge, "session %s has %d comments, which is the limit; drop some", owner.ID, MaxComments)
		}
		r.LastComment++
		c.ID, c.Round = fmt.Sprint(r.LastComment), r.Rounds+1
		r.Comments = append(r.Comments, c)
		return nil
	})
	return c.Comment, err
}

// quote checks that a comment's lines exist, and copies them. One on the old side of a file that is renamed among
// changes may give either name, and is kept under the new one.
func (c *comment) quote(ctx context.Context, f *git.Files, changes []api.FileDiff) error {
	if filepath.IsAbs(c.Path) {
		dir, name := filepath.Split(c.Path)
		c.Path, _ = filepath.Rel(f.Root, filepath.Join(git.Resolve(dir), name)) // both are absolute
	}
	c.Path = filepath.Clean(c.Path)
	if c.Path == "." || !filepath.IsLocal(c.Path) {
		return api.Errorf(api.Invalid, "name a file in %s", f.Root)
	}
	source := c.Path
	for _, change := range changes {
		if change.OldPath != "" && (change.Path == c.Path || change.OldPath == c.Path) {
			c.Path, source = change.Path, change.OldPath
			break
		}
	}
	lines, err := f.Lines(ctx, c.Snapshot, source)
	if c.Line == 0 && c.EndLine == 0 {
		if err != nil { // it may be about the file's removal
			if _, baseErr := f.Lines(ctx, f.Base(ctx), c.Path); baseErr == nil {
				return nil
			}
		}
		return err
	}
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "\x00") }):
		return api.Errorf(api.Invalid, "%s is a binary file; comment on all of it, without a line", c.Path)
	case c.Line < 1 || c.EndLine < c.Line:
		return api.Errorf(api.Invalid, "%d-%d is not a range of lines", c.Line, c.EndLine)
	case c.EndLine > len(lines):
		return api.Errorf(api.Failure, "%s has no line %d; its last is %d", c.Path, c.EndLine, len(lines))
	case c.EndLine-c.Line >= MaxQuote:
		return api.Errorf(api.TooLarge, "a comment covers at most %d lines; comment on the whole file", MaxQuote)
	}
	c.Quote = lines[c.Line-1 : c.EndLine]
	return nil
}

// Change edits, keeps, resolves, reopens or drops a comment.
func (s *Service) Change(_ access.Caller, in api.CommentChange) error {
	owner, err := s.Sessions.Get(in.Session)
	if err != nil {
		return err
	}
	return s.records.Commit(owner.ID, func(r *record) error {
		i := slices.IndexFunc(r.Comments, func(c comment) bool { return c.ID == in.Comment })
		switch {
		case i < 0:
			return api.Errorf(api.NotFound, "session %s has no comment %q; `construct review list %[1]s` lists them",
				owner.ID, in.Comment)
		case in.Drop:
			r.Comments = slices.Delete(r.Comments, i, i+1)
			return nil
		case in.State != "" && in.State != api.CommentOpen && in.State != api.CommentResolved:
			return api.Errorf(api.Invalid, "a comment can be made open or resolved, not %q", in.State)
		}
		c := &r.Comments[i]
		if in.Text != "" {
			if err := checkText(in.Text); err != nil {
				return err
			}
			if c.State == api.CommentSent && in.Text != c.Text { // the agent has not seen this text
				c.State = api.CommentOpen
			}
			c.Text = in.Text
		}
		c.State = cmp.Or(in.State, c.State)
		return nil
	})
}

// List returns a session's comments, oldest first, each where its text is now.
func (s *Service) List(ctx context.Context, by access.Caller, in api.CommentsRequest) ([]api.Comment, error) {
	owner, err := s.Sessions.Get(s.subject(by, in.Session))
	comments := s.records.Get(owner.ID).Comments
	if err != nil || len(comments) == 0 {
		return []api.Comment{}, err
	}
	placed, _, err := s.placed(ctx, owner, comments, in.Snapshot)
	if err != nil && len(placed) == 0 { // the checkout may be gone, and they are then where they were written
		for _, c := range comments {
			placed = append(placed, c.Comment)
		}
	}
	return placed, ctx.Err()
}

func (s *Service) placed(
	ctx context.Context,
	owner api.Session,
	comments []comment,
	at string,
) (placed []api.Comment, _ string, err error) {
	err = s.WithFiles(ctx, owner, func(ctx context.Context, f *git.Files) (err error) {
		if at == "" {
			if at, err = s.snapshot(ctx, owner.ID, f); err != nil {
				return err
			}
		}
		placed = place(ctx, f, comments, at)
		return ctx.Err()
	})
	return placed, at, err
}

// Send gives the agent the open comments as one prompt, and ends the round.
func (s *Service) Send(ctx context.Context, by access.Caller, in api.HandRequest) (api.Sent, error) {
	owner, err := s.Sessions.Permit(by, in.Session)
	if err != nil {
		return api.Sent{}, err
	}
	if _, busy := s.sending.LoadOrStore(owner.ID, true); busy {
		return api.Sent{}, api.Errorf(api.Failure, "the comments of session %s are being sent already", owner.ID)
	}
	defer s.sending.Delete(owner.ID)
	open := slices.DeleteFunc(slices.Clone(s.records.Get(owner.ID).Comments), func(c comment) bool {
		return c.State != api.CommentOpen
	})
	if len(open) == 0 {
		return api.Sent{}, api.Errorf(api.Failure, "session %s has no comment to send; add one, or keep a reviewer's", owner.ID)
	}
	placed, snapshot, err := s.placed(ctx, owner, open, "")
	if err != nil {
		return api.Sent{}, err
	}
	root := git.Locate(owner.Cwd).Root
	if root == git.Resolve(owner.Cwd) {
		root = ""
	}
	sent, err := prompts.Send(context.WithoutCancel(ctx), s.Sessions, by, owner, commentsPrompt(placed, root), in.Inherit)
	if err != nil {
		return sent, err
	}
	s.records.Note(owner.ID, func(r *record) {
		r.endRound(snapshot)
		for i, c := range r.Comments {
			same := func(o comment) bool { return o.ID == c.ID && o.Text == c.Text }
			if c.State == api.CommentOpen && slices.ContainsFunc(open, same) {
				r.Comments[i].State = api.CommentSent
			}
		}
	})
	return sent, nil
}

// commentsPrompt words comments for an agent. The root is named if the agent works in a folder below it.
func commentsPrompt(comments []api.Comment, root string) string {
	var text strings.Builder
	text.WriteString(
		"The user has reviewed your changes. Address each comment below, and say so if you disagree with one.\n",
	)
	if root != "" {
		fmt.Fprintf(&text, "Paths start at %s.\n", root)
	}
	for _, c := range comments {
		fmt.Fprintf(&text, "\n## %s", c.Place())
		switch {
		case c.Old:
			text.WriteString(" (lines that you removed)")
		case c.Outdated:
			text.WriteString(" (this has changed since the comment was written)")
		}
		if len(c.Quote) > 0 {
			text.WriteString("\n" + prompts.Fenced(strings.Join(c.Quote, "\n")))
		}
		text.WriteString("\n" + strings.TrimSpace(c.Text) + "\n")
	}
	return text.String()
}

// Ask starts a read-only agent that comments on a session's work.
func (s *Service) Ask(ctx context.Context, by access.Caller, in api.AskReviewRequest) (api.Session, error) {
	owner, err := s.Sessions.Get(in.Session)
	if err != nil {
		return api.Session{}, err
	}
	diff, err := s.WholeDiff(ctx, owner, git.DiffOptions{CountsOnly: true})
	if err != nil {
		return api.Session{}, err
	}
	if len(diff.Files) == 0 {
		return api.Session{}, api.Errorf(api.Failure, "session %s has changed nothing to review", owner.ID)
	}
	if _, defined := s.Config.Get().Harness[in.Harness]; !defined && !launch.Adapter(in.Harness).Agent {
		return api.Session{}, api.Errorf(api.Invalid, "%q is not an agent; `construct harnesses` lists them", in.Harness)
	}
	prompt := fmt.Sprintf("Review the work of construct session %s, whose task was: %s\n\n"+
		"Read its changes with the agentd_get_diff tool (session_id %[1]q), and the code around them in this folder. "+
		"Look for bugs, missing cases and missing tests. Report each finding with the agentd_review_comment tool "+
		"(session_id %[1]q), on the lines that it is about. Leave out praise and matters of taste. Change no file. "+
		"End with a short summary.\n\n%[3]s", owner.ID, owner.Title, in.Focus)
	title := []rune("review of " + owner.Title)
	reviewer, err := s.Sessions.Create(ctx, by, api.CreateRequest{
		Harness: in.Harness, Model: in.Model, Prompt: strings.TrimSpace(prompt), Cwd: cmp.Or(diff.Root, owner.Cwd),
		Title: string(title[:min(len(title), api.MaxName)]), Group: owner.Group, Inherit: in.Inherit,
		Mode: harness.Headless, Scope: harness.Scope{ReadOnly: true}, Once: true,
	})
	if err == nil {
		s.records.Note(reviewer.ID, func(r *record) { r.Reviews = owner.ID })
	}
	return reviewer, err
}

// subject returns the session that a request is about. A reviewer that names its own means the one that it reviews.
func (s *Service) subject(by access.Caller, ref string) string {
	if by.Agent && ref == by.Session {
		return cmp.Or(s.records.Get(ref).Reviews, ref)
	}
	return ref
}

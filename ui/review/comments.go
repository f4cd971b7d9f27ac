package review

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

func (v *view) toggleSelection() {
	if v.anchor >= 0 {
		v.anchor = -1
	} else {
		v.anchor = v.cursor
	}
}

// selected returns where a new comment goes: on the selected lines, or on the file if none is.
// A selection with both removed and added lines counts on one side only.
func (v *view) selected() api.Comment {
	from, to, first := v.cursor, v.cursor, newSide
	if v.anchor >= 0 {
		from, to = min(v.anchor, v.cursor), max(v.anchor, v.cursor)
	}
	if v.rows[v.cursor].split {
		first = v.side
	}
	c := api.Comment{Path: v.file().Path}
	for _, on := range []side{first, 1 - first} {
		for _, r := range v.rows[from : to+1] {
			n := int(r.cells[on].number)
			if n != 0 && c.Line == 0 {
				c.Line, c.Old = n, on == oldSide
			} else if n != 0 {
				c.EndLine = n
			}
		}
		if c.Line != 0 {
			break
		}
	}
	return c
}

// comment writes a comment where the cursor is, or edits the one that it is on.
func (v *view) comment() {
	if on := v.commentAt(v.cursor); on != nil && v.anchor < 0 {
		v.editComment(*on)
		return
	}
	c := v.selected()
	request := api.CommentRequest{
		Target: v.target(), Path: c.Path, Line: c.Line, EndLine: c.EndLine, Old: c.Old, Snapshot: v.diff.Snapshot,
	}
	if c.Old {
		request.Snapshot = v.diff.From
	}
	label := "Comment on " + linesOf(c)
	if c.Line == 0 {
		label = "Comment on " + path.Base(c.Path)
	}
	draft := fmt.Sprint("comment ", v.session, " ", c.Path, " ", linesOf(c))
	v.offerEditor(dialog.Compose(v.st, draft, label, func(q *dialog.Question, typed string) {
		v.anchor, request.Text = -1, typed
		if strings.TrimSpace(typed) != "" {
			dialog.Submit(q, api.AddComment, request, func(api.Comment) { v.loadComments() })
		}
	}))
}

// offerEditor lets a question's text be written in the user's editor, where it can have several lines.
func (v *view) offerEditor(q *dialog.Question) {
	q.Keys = []dialog.Key{{Name: "Ctrl+O", Label: "in $EDITOR", Press: func() { q.AnswerInEditor("construct-comment-*.md") }}}
}

func (v *view) editComment(c api.Comment) {
	save := func(typed string) {
		if strings.TrimSpace(typed) != "" && typed != c.Text {
			v.changeComment(api.CommentChange{Comment: c.ID, Text: typed})
		}
	}
	if strings.Contains(strings.TrimSpace(c.Text), "\n") {
		v.st.EditText("construct-comment-*.md", c.Text, save)
		return
	}
	v.offerEditor(dialog.Ask(v.st, "Comment on "+linesOf(c), strings.TrimSpace(c.Text),
		func(_ *dialog.Question, typed string) {
			save(typed)
		}))
}

func (v *view) changeComment(change api.CommentChange) {
	change.Target = v.target()
	state.Call(v.st, api.ChangeComment, change, func(api.None) { v.loadComments() })
}

// onComment calls act with the comment under the cursor, or says that there is none.
func (v *view) onComment(act func(c api.Comment)) {
	if c := v.commentAt(v.cursor); c != nil {
		act(*c)
	} else {
		v.st.Inform("The cursor is not on a comment; } goes to the next.")
	}
}

// decideDraft keeps or drops a reviewer's comment, and goes on to the next.
func (v *view) decideDraft(change api.CommentChange) {
	v.changeComment(change)
	for at := v.cursor + 1; at < len(v.rows); at++ {
		if c := v.commentAt(at); c != nil && c.State == api.CommentDraft {
			v.moveTo(at)
			return
		}
	}
}

func (v *view) keepComment() {
	v.onComment(func(c api.Comment) {
		if c.State == api.CommentDraft {
			v.decideDraft(api.CommentChange{Comment: c.ID, State: api.CommentOpen})
		}
	})
}

func (v *view) resolveComment() {
	v.onComment(func(c api.Comment) {
		change := api.CommentChange{Comment: c.ID, State: api.CommentResolved}
		if c.State == api.CommentResolved {
			change.State = api.CommentOpen
		}
		v.changeComment(change)
	})
}

func (v *view) dropComment() {
	v.onComment(func(c api.Comment) {
		drop := api.CommentChange{Comment: c.ID, Drop: true}
		if c.State == api.CommentDraft {
			v.decideDraft(drop)
		} else {
			dialog.Confirm(v.st, "Drop the comment on "+linesOf(c)+"?", func() { v.changeComment(drop) })
		}
	})
}

// hand calls an operation that writes a prompt for a session's agent.
func hand(st *state.State, op api.Op[api.HandRequest, api.Sent], s *api.Session, then func()) {
	request := api.HandRequest{Target: state.Target(s.ID), Inherit: state.Environment(s.Host)}
	state.Call(st, op, request, func(sent api.Sent) {
		st.ReportSent(sent)
		then()
	})
}

func (v *view) sendComments() {
	hand(v.st, api.SendComments, v.current(), v.loadComments)
}

func (v *view) markReviewed() {
	if !v.loaded || v.problem != nil {
		return
	}
	if v.request.Turn != 0 {
		v.st.Inform("This is one turn only. Choose everything, or what is new, with t.")
		return
	}
	state.Call(v.st, api.MarkReviewed, api.ReviewedRequest{Target: v.target(), Snapshot: v.diff.Snapshot}, func(api.None) {
		v.st.Inform("Marked as reviewed.")
	})
}

func (v *view) toggleSeen() {
	f := v.file()
	if f.unchanged {
		return
	}
	seen := !f.Seen
	v.cursor = f.start
	v.change(func() { f.Seen, f.folded = seen, seen })
	request := api.SeenRequest{Target: v.target(), Path: f.Path, ContentID: f.ContentID, Seen: seen}
	state.Try(v.st, api.MarkSeen, request, func(_ api.None, err error) {
		if err != nil {
			f.Seen = !seen
			v.st.ShowError(err)
		}
	})
	if !seen {
		return
	}
	unseen, at := func(f *file) bool { return !f.Seen && !f.unchanged }, slices.Index(v.files, f)
	if i := slices.IndexFunc(v.files[at:], unseen); i >= 0 {
		v.goToFile(at + i)
	} else if i := slices.IndexFunc(v.files, unseen); i >= 0 {
		v.goToFile(i)
	} else {
		v.top = 0
		v.st.Inform("You have seen every file.")
	}
}

func (v *view) pickReviewer() {
	p, host := v.pick("Which agent reviews it?", nil), v.current().Host
	state.Call(v.st, api.ListHarnesses, api.HarnessesRequest{Host: host, Cwd: v.current().Cwd, Inherit: state.Environment(host)},
		func(all []api.Harness) {
			var choices []dialog.Choice
			for _, h := range all {
				can := slices.Concat(h.Capabilities[harness.Interactive], h.Capabilities[harness.Headless])
				if !h.Installed || !slices.Contains(can, harness.CanReadOnly) || !slices.Contains(can, harness.CanTools) {
					continue
				}
				request := api.AskReviewRequest{Target: v.target(), Harness: h.ID, Inherit: state.Environment(host)}
				choices = append(choices, choice(h.ID, h.Description, nil, func() {
					state.Call(v.st, api.AskReview, request, v.followReviewer)
				}))
			}
			p.Empty = "No installed agent can be held to reading."
			p.Offer(choices)
		})
}

// followReviewer says that a reviewer has started, and later how it ended.
func (v *view) followReviewer(reviewer api.Session) {
	st := v.st
	st.Inform(reviewer.Harness + " is reviewing. Its comments appear here, for you to keep or drop.")
	state.Call(st, api.GetResult, api.ResultRequest{Target: state.Target(reviewer.ID), Turn: 1}, func(result api.Result) {
		if result.Status != harness.Completed {
			st.ShowError(fmt.Errorf("the review ended as %s %s", result.Status, result.Error))
			return
		}
		drafts := text.Plural(v.current().Review.Drafts, "comment")
		st.Inform("The review has ended, with " + drafts + " to keep or drop: " + strings.Join(strings.Fields(result.Text), " "))
	})
}

package review

import (
	"fmt"

	"construct/internal/api"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// openPull offers to open a pull request, or shows how the session's stands.
func (v *view) openPull() {
	st, s := v.st, v.current()
	if s.Worktree == nil {
		st.Inform(st.Fleet.Title(s.ID) + " has no branch of its own to push.")
		return
	}
	pull, inherit := s.PullRequest, state.Environment(s.Host)
	viewer := dialog.View(st, "Pull request for "+s.Worktree.Branch, dialog.FromState(st, func(width int) dialog.Document {
		return pullDocument(pull, s.Worktree, st.Theme, width)
	}))
	viewer.Compact, viewer.Close, viewer.Under = true, v.reopen, v
	push := func(draft bool) func() {
		return func() {
			v.reopen()
			st.Inform("Pushing…")
			request := api.OpenPullRequest{Target: v.target(), Draft: draft, Inherit: inherit}
			state.Call(st, api.OpenPull, request, func(p api.PullRequest) { st.Inform("Pushed: " + p.URL) })
		}
	}
	if pull.Number == 0 {
		viewer.Keys = []dialog.Key{{Name: "y", Label: "open it", Press: push(false)},
			{Name: "d", Label: "as a draft", Press: push(true)}}
		return
	}
	viewer.Keys = []dialog.Key{
		{Name: "h", Label: "hand the feedback to the agent", Press: func() { hand(st, api.HandPullFeedback, s, v.reopen) }},
		{Name: "p", Label: "push", Press: push(pull.Draft)},
	}
	state.Call(st, api.RefreshPull, api.HandRequest{Target: v.target(), Inherit: inherit}, func(now api.PullRequest) {
		pull = now
		if st.Dialog == state.Overlay(viewer) {
			viewer.Load()
		}
	})
}

func pullDocument(p api.PullRequest, w *api.Worktree, t text.Theme, width int) (doc dialog.Document) {
	say := func(shown bool, style term.Style, words string) {
		if shown {
			doc.Rows = append(doc.Rows, text.Paragraph(words, style, width)...)
		}
	}
	if p.Number == 0 {
		const offer = "This commits what is uncommitted, pushes %s, and opens a pull request against %s through gh."
		say(true, text.Plain, fmt.Sprintf(offer, w.Branch, w.Target))
		return doc
	}
	say(true, text.Strong, p.URL)
	say(true, checkStyle(t, p.Checks), p.Summary())
	say(p.Problem != "", t.Failure, p.Problem)
	return doc
}

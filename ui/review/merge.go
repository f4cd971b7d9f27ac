package review

import (
	"fmt"
	"strings"

	"construct/internal/api"
	"construct/ui/dialog"
	"construct/ui/state"
)

// Merge merges a session's worktree, after a question.
func Merge(st *state.State, s *api.Session) { merge(st, s, "Merge", false) }

// Squash is Merge as one commit.
func Squash(st *state.State, s *api.Session) { merge(st, s, "Squash", true) }

func merge(st *state.State, s *api.Session, verb string, squash bool) {
	if s.Worktree == nil {
		st.Inform(st.Fleet.Title(s.ID) + " has no worktree to merge.")
		return
	}
	dialog.Confirm(st, fmt.Sprintf("%s %s into %s?", verb, s.Worktree.Branch, s.Worktree.Target), func() {
		st.OpenDialog(nil)
		st.Inform("Merging…")
		req := api.MergeRequest{Target: state.Target(s.ID), Squash: squash, Inherit: state.Environment(s.Host)}
		state.Call(st, api.Merge, req, func(said api.Text) { st.Inform(strings.ReplaceAll(said.Text, "\n", "; ")) })
	})
}

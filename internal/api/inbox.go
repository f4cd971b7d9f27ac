package api

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"construct/harness"
)

// ItemKind says what an item of the inbox waits for. A permission request's item has the request's kind.
type ItemKind string

// The kinds of item that are not requests.
const (
	FailedItem ItemKind = "failed" // a turn or a session failed while nobody looked
	AnswerItem ItemKind = "answer" // an agent finished while nobody looked

	ReviewItem  ItemKind = "review"  // a worktree has changes that the user has not reviewed
	CheckItem   ItemKind = "check"   // its check failed
	DraftsItem  ItemKind = "drafts"  // a reviewing agent's comments wait to be kept or dropped
	LandingItem ItemKind = "landing" // a landing came back, or a pull request has feedback or is merged
)

// InboxItem is one thing that waits for the user. Its text is the agents' own: pass it through term.Visible.
type InboxItem struct {
	ID        string    `json:"id"` // the first approval's, or else the session's
	Kind      ItemKind  `json:"kind"`
	Since     time.Time `json:"since"`
	Session   string    `json:"session"` // empty if a script outside any session asked
	Title     string    `json:"title,omitempty"`
	Host      string    `json:"host,omitempty"`
	Project   string    `json:"project,omitempty"`
	Summary   string    `json:"summary"`
	LastWords string    `json:"last_words,omitempty"`
	// Approvals holds the request, and then any identical ones of other sessions.
	Approvals []Approval `json:"approvals,omitempty"`
}

// ListInbox lists InboxOf the sessions and approvals of every host.
var ListInbox = op[None, []InboxItem]("inbox.list", Anyone, Local, "List all that waits for the user, oldest first")

// InboxOf returns all that waits for the user, oldest first. A client that follows the fleet calls it itself.
func InboxOf(sessions []Session, queue []Approval) []InboxItem {
	byID := map[string]Session{}
	for _, s := range sessions {
		byID[s.ID] = s
	}
	about := func(s Session, item InboxItem) InboxItem {
		item.Session, item.Title, item.Host, item.Project, item.LastWords = s.ID, s.Title, s.Host, s.Project, s.LastWords
		return item
	}
	items := []InboxItem{}
	for _, a := range queue {
		s := byID[a.Session]
		s.ID = a.Session
		if i := slices.IndexFunc(items, func(item InboxItem) bool { return identical(item, s, a) }); i >= 0 {
			items[i].Approvals = append(items[i].Approvals, a)
			continue
		}
		items = append(items, about(s, InboxItem{
			ID: a.ID, Kind: ItemKind(a.Kind), Since: a.CreatedAt, Summary: a.Summary, Approvals: []Approval{a},
		}))
	}
	for _, s := range sessions {
		item, waits := sessionItem(s)
		// Work to review stands in for its turn's answer, and a failed turn comes before both.
		if work, hasWork := workItem(s); hasWork && item.Kind != FailedItem {
			item, waits = work, true
		}
		if waits {
			items = append(items, about(s, item))
		}
	}
	slices.SortStableFunc(items, func(a, b InboxItem) int { return a.Since.Compare(b.Since) })
	return items
}

// identical reports whether a request may be answered together with an item: all that is shown of them is the same.
func identical(item InboxItem, s Session, a Approval) bool {
	first := item.Approvals[0]
	return a.Call != "" && a.Call == first.Call && s.Host == item.Host && s.Project == item.Project &&
		slices.Equal(a.Warnings, first.Warnings)
}

// sessionItem returns what a session has for the user besides requests. A child's answer is for the agent above it.
func sessionItem(s Session) (_ InboxItem, waits bool) {
	item := InboxItem{ID: s.ID, Since: s.StateSince, Summary: s.Detail}
	switch {
	case !s.Unseen || s.Archived || s.Parent != "":
		return item, false
	case s.State == harness.Errored || s.LastTurn == harness.Failed:
		item.Kind = FailedItem
	case s.LastTurn == harness.Completed:
		item.Kind, item.Summary = AnswerItem, cmp.Or(s.LastWords, "finished")
	}
	return item, item.Kind != ""
}

// workItem returns the most pressing thing about a session's changes, unless it is busy with them.
func workItem(s Session) (_ InboxItem, waits bool) {
	item := InboxItem{ID: s.ID, Since: s.StateSince}
	switch pull := s.PullRequest; {
	case s.Archived || s.Landing.Status.Pending():
	case s.Turn > 0 && (s.State == harness.Working || s.State == harness.Blocked):
	case s.Landing.CameBack():
		item.Kind, item.Since, item.Summary = LandingItem, s.Landing.At, "not landed: "+s.Landing.Detail
	case pull.State == PullMerged && s.Landing.Status == Landed:
		item.Kind, item.Summary = LandingItem, fmt.Sprintf("pull request #%d is merged, so it can be archived", pull.Number)
	case s.Landing.Status == Landed:
	case s.Check.Status == CheckFailed:
		item.Kind, item.Since, item.Summary = CheckItem, s.Check.At, "the check failed: "+s.Check.Command
	case s.Review.Drafts > 0:
		item.Kind, item.Summary = DraftsItem, fmt.Sprintf("a reviewer's comments to keep or drop: %d", s.Review.Drafts)
	case pull.State == PullOpen && pull.Feedback > 0:
		item.Kind, item.Summary = LandingItem, fmt.Sprintf("pull request #%d: %s", pull.Number, pull.Summary())
	case s.Review.Unreviewed && s.Worktree != nil && s.Added+s.Removed > 0:
		item.Kind, item.Summary = ReviewItem, fmt.Sprintf("+%d -%d to review", s.Added, s.Removed)
		if s.Check.Status != "" {
			item.Summary += ", check " + string(s.Check.Status)
		}
	}
	return item, item.Kind != ""
}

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
	FailedItem ItemKind = "failed" // a task failed, or a turn or a session did while nobody looked
	AnswerItem ItemKind = "answer" // an agent finished while nobody looked

	ReviewItem  ItemKind = "review"  // a worktree has changes that the user has not reviewed
	CheckItem   ItemKind = "check"   // its check failed
	DraftsItem  ItemKind = "drafts"  // a reviewing agent's comments wait to be kept or dropped
	LandingItem ItemKind = "landing" // a landing came back, or a pull request has feedback or is merged
	CompareItem ItemKind = "compare" // several agents have done a task, and one's work is to be picked
)

// InboxItem is one thing that waits for the user. Its text is the agents' own: pass it through term.Visible.
type InboxItem struct {
	ID        string    `json:"id"` // the first approval's, or else the session's, or else the task's
	Kind      ItemKind  `json:"kind"`
	Since     time.Time `json:"since"`
	Session   string    `json:"session"` // empty if a script outside any session asked
	Task      string    `json:"task,omitempty"`
	Title     string    `json:"title,omitempty"`
	Host      string    `json:"host,omitempty"`
	Project   string    `json:"project,omitempty"`
	Summary   string    `json:"summary"`
	LastWords string    `json:"last_words,omitempty"`
	// Approvals holds the request, and then any identical ones of other sessions.
	Approvals []Approval `json:"approvals,omitempty"`
}

// Name says whose item it is.
func (item InboxItem) Name() string {
	if item.Title == "" && len(item.Approvals) > 0 {
		return item.Approvals[0].Asker()
	}
	return item.Title
}

// ListInbox lists InboxOf the sessions, approvals and tasks of every host.
var ListInbox = op[None, []InboxItem]("inbox.list", Anyone, Local, "List all that waits for the user, oldest first")

// InboxOf returns all that waits for the user, oldest first. A client that follows the fleet calls it itself.
func InboxOf(sessions []Session, queue []Approval, tasks []Task) []InboxItem {
	byID := map[string]Session{}
	for _, s := range sessions {
		byID[s.ID] = s
	}
	about := func(s Session, item InboxItem) InboxItem {
		item.Session, item.Title, item.Host, item.Project, item.LastWords = s.ID, s.Title, s.Host, s.Project, s.LastWords
		item.Task = s.Task
		return item
	}
	items, covered := []InboxItem{}, map[string]bool{} // covered has the sessions that another item stands for
	for _, a := range queue {
		s := byID[cmp.Or(a.Session, a.About)]
		s.ID, covered[a.About] = cmp.Or(a.Session, a.About), true
		if i := slices.IndexFunc(items, func(item InboxItem) bool { return identical(item, s, a) }); i >= 0 {
			items[i].Approvals = append(items[i].Approvals, a)
			continue
		}
		items = append(items, about(s, InboxItem{
			ID: a.ID, Kind: ItemKind(a.Kind), Since: a.CreatedAt, Summary: a.Summary, Approvals: []Approval{a},
		}))
	}
	for _, t := range tasks {
		var first Session
		for _, id := range slices.Backward(t.Sessions) {
			first, covered[id] = byID[id], covered[id] || !t.State.Closed()
		}
		if item, waits := taskItem(t, first); waits {
			item = about(first, item)
			item.Task, item.Title, item.Host, item.Project = t.ID, t.Title, t.Host, t.Project
			items = append(items, item)
		}
	}
	for _, s := range sessions {
		item, waits := sessionItem(s)
		// Work to review stands in for its turn's answer, and a failed turn comes before both.
		if work, hasWork := workItem(s); hasWork && item.Kind != FailedItem {
			item, waits = work, true
		}
		if waits && !covered[s.ID] {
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

// taskItem returns what a task has for the user. It stands for the items of the task's sessions.
func taskItem(t Task, first Session) (_ InboxItem, waits bool) {
	item := InboxItem{ID: cmp.Or(first.ID, t.ID), Since: t.StateSince, Summary: t.Detail}
	work, hasWork := workItem(first)
	switch {
	case t.State != TaskReview && t.State != TaskFailed:
	case t.State == TaskReview && len(t.Sessions) > 1:
		item.ID, item.Kind = t.ID, CompareItem
	case hasWork && len(t.Sessions) == 1 && (t.State == TaskReview || work.Kind == CheckItem):
		return work, true
	case t.State == TaskReview:
		item.Kind = ReviewItem
	default:
		item.Kind = FailedItem
	}
	return item, item.Kind != ""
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

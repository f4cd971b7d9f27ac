package review

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"construct/internal/api"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// landing is the dialog that says what a merge or a landing would do, and then does it.
type landing struct {
	st      *state.State
	session *api.Session
	viewer  *dialog.Viewer
	checked bool // it goes through the queue; otherwise it is a plain merge
	squash  bool

	preview *api.Preview // nil until it has been fetched
	shown   bool         // the preview has been laid out for the screen
	message string       // the user's own, if they have written one
}

// Land shows what landing a session's work would do, and queues it if the user agrees.
func Land(st *state.State, s *api.Session) { openLanding(st, s, true, false, nil) }

// Merge is Land for a merge without a check.
func Merge(st *state.State, s *api.Session) { openLanding(st, s, false, false, nil) }

// Squash is Merge as one commit.
func Squash(st *state.State, s *api.Session) { openLanding(st, s, false, true, nil) }

func (v *view) preview(checked, squash bool) {
	openLanding(v.st, v.current(), checked, squash, v)
}

func openLanding(st *state.State, s *api.Session, checked, squash bool, under *view) {
	if s.Worktree == nil {
		st.Inform(st.Fleet.Title(s.ID) + " has no worktree to merge.")
		return
	}
	l := &landing{st: st, session: s, checked: checked, squash: squash, message: st.Drafts[draftKey(s)]}
	l.viewer = dialog.View(st, "", func(_ context.Context, width int, show func(dialog.Document)) error {
		var doc dialog.Document
		st.Locked(func() { doc, l.shown = l.document(width), l.preview != nil })
		show(doc)
		return nil
	})
	l.viewer.Compact = true
	if under != nil {
		l.viewer.Close, l.viewer.Under = under.reopen, under
	}
	l.fetch()
}

// draftKey names the user's own message, which is kept until the work has landed.
func draftKey(s *api.Session) string { return "commit " + s.ID }

func (l *landing) fetch() {
	l.preview, l.shown = nil, false
	l.refresh()
	request := api.PreviewRequest{Target: state.Target(l.session.ID), Squash: l.squash}
	state.Try(l.st, api.PreviewLanding, request, func(p api.Preview, err error) {
		if err != nil {
			p.Problem = err.Error()
		}
		if request.Squash == l.squash && l.st.Dialog == state.Overlay(l.viewer) {
			l.preview = &p
			l.refresh()
			l.viewer.Load()
		}
	})
}

// refresh sets the title and the keys for what can be done now.
func (l *landing) refresh() {
	verb, w := "Merge", l.session.Worktree
	if l.checked {
		verb = "Land"
	} else if l.squash {
		verb = "Squash"
	}
	l.viewer.Title = fmt.Sprintf("%s %s into %s?", verb, w.Branch, w.Target)
	if project := l.st.Elsewhere(l.session.ID); project != "" {
		l.viewer.Title = project + ": " + l.viewer.Title
	}
	switch p := l.preview; {
	case p == nil || p.Problem != "":
		l.viewer.Keys = nil
	case len(p.Conflicts)+len(p.Unresolved) > 0:
		handOver := func() { hand(l.st, api.HandConflict, l.session, func() { l.st.OpenDialog(nil) }) }
		l.viewer.Keys = []dialog.Key{{Name: "h", Label: "hand the conflict to the agent", Press: handOver}}
	default:
		other := map[bool]string{false: "as one commit", true: "keep its commits"}[l.squash]
		l.viewer.Keys = []dialog.Key{
			{Name: "y", Label: strings.ToLower(verb), Press: l.start},
			{Name: "s", Label: other, Press: func() {
				l.squash = !l.squash
				l.fetch()
			}},
		}
		if l.commits() {
			l.viewer.Keys = append(l.viewer.Keys, dialog.Key{Name: "e", Label: "edit the message", Press: l.editMessage})
		}
	}
	l.viewer.Keys = append(l.viewer.Keys, dialog.Key{Name: "n", Label: "no", Press: func() { l.viewer.Close() }})
}

// commits reports whether a commit would be made that takes the message.
func (l *landing) commits() bool { return !l.preview.Landed && (l.squash || l.preview.Uncommitted) }

func (l *landing) document(width int) (doc dialog.Document) {
	p, t := l.preview, l.st.Theme
	if p == nil {
		return dialog.Message("Looking…", width)
	}
	say := func(shown bool, style term.Style, words string) {
		if shown {
			doc.Rows = append(doc.Rows, text.Paragraph(words, style, width)...)
		}
	}
	say(p.Problem != "", t.Failure, p.Problem)
	if p.Target == "" {
		return doc
	}
	work := text.Plural(p.Commits, "commit")
	if p.Uncommitted && p.Commits == 0 {
		work = "uncommitted work"
	} else if p.Uncommitted {
		work += " and uncommitted work"
	}
	if l.squash {
		work += ", as one commit"
	}
	say(p.Landed, t.Success, p.Target+" has all of this work already.")
	say(!p.Landed, text.Plain, "Goes into "+p.Target+": "+work+".")
	say(p.Moved == 0, text.Plain, p.Target+" has not moved since the branch point.")
	say(p.Moved > 0, text.Plain, p.Target+" has gained "+text.Plural(p.Moved, "commit")+" since the branch point.")
	say(len(p.Conflicts) > 0, t.Failure, "Conflicts in "+someOf(p.Conflicts)+".")
	say(len(p.Unresolved) > 0, t.Failure, "Its merge of "+p.Target+" is not resolved in "+someOf(p.Unresolved)+".")
	say(len(p.Dirty) > 0, t.Failure, "Commit or stash your own changes first, in "+someOf(p.Dirty)+".")
	say(len(p.Untracked) > 0, t.Attention, "Untracked files that go in: "+someOf(p.Untracked)+".")
	say(l.checked && p.Check != "", text.Plain, "The merged result must pass first: "+p.Check)
	say(l.checked && p.Check == "", t.Attention, "No check is set, so none runs.")
	say(!l.checked && p.Check != "", t.Attention, "The check does not run; landing would run it.")
	say(p.AgentStops, t.Attention, "The agent stops.")
	if l.commits() {
		message := text.Paragraph(strings.TrimSpace(cmp.Or(l.message, p.Message)), text.Strong, max(1, width-2))
		doc.Rows = append(append(doc.Rows, term.Row{}), text.Beside(nil, 2, message)...)
	}
	return doc
}

func someOf(files []string) string {
	const most = 30
	if len(files) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:most], ", "), len(files)-most)
	}
	return strings.Join(files, ", ")
}

// editMessage edits the subject in the minibuffer, or all of the message in the user's editor.
func (l *landing) editMessage() {
	message := cmp.Or(l.message, l.preview.Message)
	set := func(edited string) {
		l.message = strings.TrimSpace(edited)
		l.st.Drafts[draftKey(l.session)] = l.message
		l.viewer.Load()
	}
	subject, body, _ := strings.Cut(message, "\n")
	q := dialog.Ask(l.st, "Subject", subject, func(_ *dialog.Question, typed string) { set(typed + "\n" + body) })
	q.Keys = []dialog.Key{{Name: "Ctrl+O", Label: "all of it in $EDITOR", Press: func() {
		l.st.OpenQuestion(nil)
		l.st.EditText("construct-*.COMMIT_EDITMSG", message+"\n", set)
	}}}
}

func (l *landing) start() {
	if !l.shown {
		return
	}
	st, target, inherit := l.st, state.Target(l.session.ID), state.Environment(l.session.Host)
	title, message := st.Label(l.session.ID), ""
	if l.commits() {
		message = cmp.Or(l.message, l.preview.Message)
	}
	st.OpenDialog(nil)
	if !l.checked {
		st.Inform("Merging…")
		request := api.MergeRequest{Target: target, Squash: l.squash, Message: message, Inherit: inherit}
		state.Call(st, api.Merge, request, func(said api.Text) {
			delete(st.Drafts, draftKey(l.session))
			st.Inform(strings.ReplaceAll(said.Text, "\n", "; "))
		})
		return
	}
	st.Inform(title + " is queued for " + l.preview.Target + ".")
	request := api.LandRequest{Target: target, Squash: l.squash, Message: message, Inherit: inherit}
	state.Call(st, api.Land, request, func(result api.LandResult) {
		if result.CameBack() {
			st.ShowError(fmt.Errorf("%s: %s", title, result.Report()))
		} else {
			delete(st.Drafts, draftKey(l.session))
			st.Inform(title + ": " + result.Report())
		}
	})
}

func landingWords(l api.Landing) string {
	return map[api.LandingStatus]string{
		api.LandingQueued: "queued for ", api.LandingChecking: "being checked for ", api.Landed: "landed on ",
		api.LandingConflict: "conflicts with ", api.LandingFailed: "not landed: fails the check once merged with ",
		api.LandingRefused: "refused by ",
	}[l.Status] + l.Target
}

// Package review is the view in which a person reads a session's changes, comments on them, and checks and lands them.
package review

import (
	"fmt"
	"slices"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
)

type view struct {
	st      *state.State
	session string
	request api.DiffRequest // which changes are on show

	document
	diff    api.Diff // without its files
	loaded  bool
	problem error
	loads   int      // counts requests, so that the reply to an earlier one is dropped
	fetched progress // how the session stood at the last request

	cursor, top int
	anchor      int  // the other end of the selection, or -1
	side        side // which half of a split row the cursor is in
	query       string

	sideBySide          bool
	flipSides, flipTree bool // the user has asked for the opposite of what the width suggests
	painter             painter
	height, treeTop     int
}

// progress is what changes in a session when its diff or its comments may have.
type progress struct {
	turn    int
	working bool
	review  api.ReviewBadge
}

func progressOf(s *api.Session) progress {
	return progress{s.Turn, s.State == harness.Working || s.State == harness.Blocked, s.Review}
}

// Open shows what a session has changed. If it has changed more since the user's last review, that is shown first.
func Open(st *state.State, s *api.Session) {
	v := &view{st: st, session: s.ID, anchor: -1, side: newSide}
	v.painter = painter{theme: st.Theme, title: st.Fleet.Title}
	v.request = api.DiffRequest{Target: v.target(), SinceReview: s.Review.Unreviewed, NoPatch: true}
	v.reopen()
	v.load()
}

// reopen shows the view again after a dialog that it opened.
func (v *view) reopen() { v.st.OpenDialog(v) }

func (v *view) Closed() {}

func (v *view) target() api.Target { return state.Target(v.session) }

// current returns the session as it is now, or the zero value if it has been removed.
func (v *view) current() *api.Session {
	if s := v.st.Fleet.Sessions[v.session]; s != nil {
		return s
	}
	return &api.Session{ID: v.session}
}

// follow fetches again what the session may have changed. It waits while the user is selecting or writing.
func (v *view) follow() {
	now, before := progressOf(v.current()), v.fetched
	if now == before || !v.loaded || v.anchor >= 0 || v.st.Question != nil || v.st.Fleet.Sessions[v.session] == nil {
		return
	}
	v.fetched = now
	if (before.working || now.turn != before.turn) && !now.working || now.review.Unreviewed && !before.review.Unreviewed {
		v.load()
	} else if now.review != before.review {
		v.loadComments()
	}
}

// load fetches the diff, the first time in two steps so that a large one shows at once.
// A file that has not changed stays as it was shown.
func (v *view) load() { v.fetch(!v.loaded) }

func (v *view) fetch(brief bool) {
	v.loads++
	v.fetched = progressOf(v.current())
	asked, request := v.loads, v.request
	request.Brief = brief
	state.Try(v.st, api.GetDiff, request, func(diff api.Diff, err error) {
		if asked != v.loads {
			return
		}
		v.loaded, v.problem = !brief || err != nil || len(diff.Files) > 0, err
		sameStart := diff.From == v.diff.From
		v.change(func() { v.setDiff(diff, brief) })
		if !sameStart { // as in a new round, which is read from its top
			v.goToFile(0)
		}
		if err == nil && brief {
			v.fetch(false)
		} else if err == nil && diff.Snapshot != "" {
			v.loadComments()
		}
	})
}

func (v *view) setDiff(diff api.Diff, brief bool) {
	type version struct{ member, path, content string }
	same, comments := map[version]*file{}, []api.Comment(nil)
	for _, f := range v.files {
		comments = append(comments, f.comments...)
		if diff.From == v.diff.From && f.ContentID != "" && !f.Truncated {
			same[version{f.Member, f.Path, f.ContentID}] = f
		}
	}
	v.files = nil
	for _, d := range diff.Files {
		f := same[version{d.Member, d.Path, d.ContentID}]
		if f == nil {
			f = newFile(d)
		}
		f.Seen, f.loading, v.files = d.Seen, brief && d.Truncated, append(v.files, f)
	}
	v.diff, v.diff.Files = diff, nil
	v.setComments(comments)
}

func (v *view) loadComments() {
	asked := v.loads
	request := api.CommentsRequest{Target: v.target(), Snapshot: v.diff.Snapshot}
	state.Call(v.st, api.ListComments, request, func(comments []api.Comment) {
		if asked == v.loads {
			v.change(func() { v.setComments(comments) })
		}
	})
}

// change changes the document, and keeps the cursor on the same text and in the same place on the screen.
func (v *view) change(edit func()) {
	cursor, above := v.positionOf(v.cursor), v.cursor-v.top
	var anchor position
	if v.anchor >= 0 {
		anchor = v.positionOf(v.anchor)
	}
	edit()
	v.layOut(v.sideBySide)
	v.anchor = v.find(anchor)
	if at := v.find(cursor); at >= 0 {
		v.cursor, v.top = at, max(0, at-above)
	} else if cursor.file != nil && len(v.files) > 0 {
		v.cursor = v.files[min(int(cursor.row.file), len(v.files)-1)].start
		v.top = v.cursor
	} else {
		v.cursor, v.top = 0, 0
	}
}

// file returns the file that the cursor is in. The document must not be empty.
func (v *view) file() *file { return v.files[v.rows[v.cursor].file] }

// requestFor returns the request for one file of the diff on show.
func (v *view) requestFor(f *file, context int) api.DiffRequest {
	request := v.request
	request.Path, request.Context = f.Path, &context
	return request
}

// showContext fetches the file under the cursor again, with so many unchanged lines around each change.
func (v *view) showContext(lines int) {
	f := v.file()
	state.Call(v.st, api.GetDiff, v.requestFor(f, lines), func(diff api.Diff) {
		i := slices.IndexFunc(diff.Files, func(d api.FileDiff) bool { return d.Path == f.Path && d.Member == f.Member })
		if i < 0 || diff.Files[i].ContentID != f.ContentID {
			v.st.Inform(f.Path + " has changed, and is shown as it is now.")
			v.load()
			return
		}
		if diff.Files[i].Truncated {
			v.st.Inform("This file's diff is too large to show even alone; `git diff` shows it.")
			return
		}
		v.change(func() {
			f.Hunks, f.Truncated, f.context, f.folded = diff.Files[i].Hunks, false, lines, false
			clear(f.states)
		})
	})
}

func (v *view) moreContext() { v.showContext(min(v.file().context*4, 1<<20)) }

// show changes which changes are on show.
func (v *view) show(turn int, sinceReview bool) {
	v.request.Turn, v.request.SinceReview = turn, sinceReview
	v.document, v.loaded, v.cursor, v.top, v.anchor = document{}, false, 0, 0, -1
	v.load()
}

// pick opens a picker that comes back to the view.
func (v *view) pick(title string, choices []dialog.Choice) *dialog.Picker {
	p := dialog.Pick(v.st, title, "", choices)
	p.Close, p.Under = v.reopen, v
	return p
}

func choice(name, about string, right term.Line, pick func()) dialog.Choice {
	line := dialog.Columns(text.New(name, text.Plain), 24, text.New(about, text.Muted), right)
	return dialog.Choice{Name: name, Line: line, Pick: pick}
}

func (v *view) pickChanges() {
	choices := []dialog.Choice{
		choice("Everything", "the whole of its work", nil, func() { v.show(0, false) }),
		choice("Since your last review", "", nil, func() { v.show(0, true) }),
	}
	p := v.pick("Which changes? Now against "+v.diff.Base, choices)
	state.Call(v.st, api.ListTurns, v.target(), func(turns []api.TurnChanges) {
		for _, turn := range slices.Backward(turns) {
			about := turn.Started.Local().Format("Jan 2 15:04") + ", " + text.Plural(turn.Files, "file")
			if turn.Running {
				about = "running"
			} else if turn.Undone {
				about += ", undone"
			}
			size := v.painter.counts(turn.Added, turn.Removed)
			choices = append(choices, choice(fmt.Sprint("Turn ", turn.Turn), about, size, func() { v.show(turn.Turn, false) }))
		}
		p.Offer(choices)
	})
}

func (v *view) pickFile() {
	var choices []dialog.Choice
	for _, f := range v.files {
		line := func(width int) term.Line {
			return text.Spread(text.New(f.Path, text.Plain), v.painter.counts(f.Added, f.Removed), width)
		}
		choices = append(choices, dialog.Choice{Name: f.Path, Line: line, Pick: func() { v.goToFile(slices.Index(v.files, f)) }})
	}
	v.pick("Go to a file", choices)
}

func (v *view) goToFile(i int) {
	if len(v.files) > 0 {
		v.cursor = v.files[layout.Clamp(i, 0, len(v.files)-1)].start
		v.top, v.anchor = v.cursor, -1
	}
}

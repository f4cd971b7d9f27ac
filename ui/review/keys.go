package review

import (
	"fmt"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/dialog"
	"construct/ui/layout"
	"construct/ui/text"
)

// key is one of the view's keys. The table of them is also its help.
type key struct {
	names  string // separated by spaces
	does   string
	onRows bool // it needs a row under the cursor
	press  func(*view)
}

func keyTable() []key {
	next := func(step int, what string, kinds ...rowKind) func(*view) {
		return func(v *view) { v.goToNext(step, what, func(r row) bool { return slices.Contains(kinds, r.kind) }) }
	}
	return []key{
		{"]", "next hunk", true, next(1, "hunk", hunkRow)},
		{"[", "previous hunk", true, next(-1, "hunk", hunkRow)},
		{"Tab", "next file", true, func(v *view) { v.goToFile(int(v.rows[v.cursor].file) + 1) }},
		{"Shift+Tab", "previous file", true, func(v *view) { v.goToFile(int(v.rows[max(0, v.cursor-1)].file)) }},
		{"}", "next comment", true, next(1, "comment", commentRow, quotingRow)},
		{"{", "previous comment", true, next(-1, "comment", commentRow, quotingRow)},
		{"p", "go to a file by name", true, (*view).pickFile},
		{"/ Ctrl+S", "find text", false, (*view).askQuery},
		{"n", "next match", true, func(v *view) { v.goToMatch(1) }},
		{"N", "previous match", true, func(v *view) { v.goToMatch(-1) }},
		{"Left h", "to the old side", false, func(v *view) { v.side = oldSide }},
		{"Right l", "to the new side", false, func(v *view) { v.side = newSide }},

		{"f", "mark the file as seen and go on, or unmark it", true, (*view).toggleSeen},
		{"Enter", "fold or unfold a file, show more of a hunk, or write or edit a comment", true, (*view).open},
		{"+ =", "more context in this file", true, (*view).moreContext},
		{"-", "the usual context", true, func(v *view) { v.showContext(gitContext) }},
		{"|", "side by side, or one column", false, func(v *view) { v.flipSides = !v.flipSides }},
		{"T", "show or hide the file tree", false, func(v *view) { v.flipTree = !v.flipTree }},
		{"t", "choose everything, one turn, or what is new since your review", false, (*view).pickChanges},
		{"r", "refresh", false, (*view).load},

		{"v", "start or end a selection of lines", true, (*view).toggleSelection},
		{"c", "comment on the line, the selection or, on its heading, the file", true, (*view).comment},
		{"y", "keep a reviewer's comment", true, (*view).keepComment},
		{"x", "resolve a comment, or reopen it", true, (*view).resolveComment},
		{"d", "drop a comment", true, (*view).dropComment},
		{"S", "send the comments to the agent", false, (*view).sendComments},
		{"M", "mark all of this as reviewed", false, (*view).markReviewed},
		{"A", "ask another agent to review", false, (*view).pickReviewer},

		{"e", "open the file in $EDITOR at this line", true, (*view).edit},
		{"X", "revert the hunk or, on its heading, the file", true, (*view).revert},
		{"u", "undo the turn on show, or else the last", false, (*view).undo},
		{"U", "redo what was undone or reverted", false, (*view).redo},

		{"C", "the check: run it, read its output, hand a failure to the agent", false, (*view).openCheck},
		{"L", "land: merge, check, and only then move the target", false, func(v *view) { v.preview(true, false) }},
		{"m", "merge without a check", false, func(v *view) { v.preview(false, false) }},
		{"s", "the same as one commit", false, func(v *view) { v.preview(false, true) }},
		{"P", "open a pull request, or see how it stands", false, (*view).openPull},
		{"?", "these keys", false, (*view).help},
	}
}

func (v *view) Handle(e keymap.Event) bool {
	name := e.KeyName()
	switch {
	case e.Cancels() && v.anchor >= 0:
		v.anchor = -1
	case e.Cancels() || name == "q":
		v.st.OpenDialog(nil)
	}
	for _, k := range keyTable() {
		if slices.Contains(strings.Fields(k.names), name) && (len(v.rows) > 0 || !k.onRows) {
			k.press(v)
			return true
		}
	}
	if rows, ok := e.Motion(v.height, false); ok && max(rows, -rows) == 1 {
		v.moveTo(v.cursor + rows)
	} else if ok {
		v.scroll(rows)
	}
	return true
}

// moveTo moves the cursor. A selection stays in its file.
func (v *view) moveTo(at int) {
	v.cursor = layout.Clamp(at, 0, max(0, len(v.rows)-1))
	if v.anchor >= 0 && v.rows[v.anchor].file != v.rows[v.cursor].file {
		v.anchor = -1
	}
}

// scroll moves the text and the cursor by so many rows of the screen, or by one row of the document if that is taller.
func (v *view) scroll(lines int) {
	if len(v.rows) == 0 || v.height == 0 || lines == 0 {
		return
	}
	step := lines
	if distance := max(lines, -lines); distance <= v.height {
		one := lines / distance
		step = 0
		for at := v.top + min(0, one); at >= 0 && at < len(v.rows); at += one {
			distance -= len(v.paint(at))
			if distance < 0 && step != 0 {
				break
			}
			step += one
		}
		if distance > 0 && one < 0 { // the text is at its top, and the cursor goes on alone
			step -= distance
		}
	}
	v.top = layout.Clamp(v.top+step, 0, max(v.top, v.topFor(len(v.rows)-1)))
	v.moveTo(v.cursor + step)
}

// goToNext goes to the next row of a kind, and brings it to the top of the screen.
func (v *view) goToNext(step int, what string, wanted func(row) bool) {
	for n := range len(v.rows) {
		at := (v.cursor + step*(n+1) + len(v.rows)) % len(v.rows)
		if !wanted(v.rows[at]) {
			continue
		}
		if (at-v.cursor)*step <= 0 {
			v.st.Inform("No further " + what + "; this is from the other end.")
		}
		v.top = min(max(0, at-v.height/4), v.topFor(len(v.rows)-1))
		v.moveTo(at)
		return
	}
	v.st.Inform("There is no " + what + " here.")
}

func (v *view) askQuery() {
	dialog.Ask(v.st, "Find", "", func(_ *dialog.Question, query string) {
		v.query = strings.ToLower(query)
		v.goToMatch(1)
	})
}

func (v *view) goToMatch(step int) {
	if v.query == "" {
		return
	}
	has := func(s string) bool { return strings.Contains(strings.ToLower(s), v.query) }
	v.goToNext(step, fmt.Sprintf("%q", v.query), func(r row) bool {
		f := v.files[r.file]
		switch r.kind {
		case fileRow:
			return has(f.Path)
		case commentRow, quotingRow:
			return has(f.comments[r.item].Text)
		}
		return slices.ContainsFunc(r.cells[:], func(c cell) bool { return c.number != 0 && has(f.Hunks[r.item].Lines[c.index]) })
	})
}

// open is Enter, which does the usual thing for the row.
func (v *view) open() {
	switch f, kind := v.file(), v.rows[v.cursor].kind; {
	case kind == hunkRow:
		v.moreContext()
	case kind != fileRow && kind != noteRow:
		v.comment()
	case f.Truncated:
		v.showContext(gitContext)
	default:
		v.cursor = f.start
		v.change(func() { f.folded = !f.folded })
	}
}

func (v *view) help() {
	help := dialog.View(v.st, "Keys of the review view", dialog.Static(func(width int) (rows []term.Row) {
		const column = 12
		for _, k := range append([]key{{names: "↑↓ j k", does: "move; Space and b by a page, g and G to the ends"}},
			keyTable()...) {
			does := text.Paragraph(k.does, text.Plain, max(1, width-column))
			rows = append(rows, text.Beside(text.New(k.names, text.Strong), column, does)...)
		}
		return rows
	}))
	help.Close, help.Under = v.reopen, v
}

func (v *view) Hints() []canvas.Item {
	hint, s := canvas.KeyHint, v.current()
	var items []canvas.Item
	switch c := v.commentAt(v.cursor); {
	case len(v.rows) == 0:
	case v.anchor >= 0:
		return []canvas.Item{hint("↑↓", "select", 1), hint("c", "comment", 0), hint("Esc", "cancel", 0)}
	case c != nil && c.State == api.CommentDraft:
		items = append(items, hint("y", "keep", 0), hint("d", "drop", 0), hint("c", "edit", 2), hint("}", "next comment", 3))
	case c != nil:
		items = append(items, hint("x", "resolve", 1), hint("c", "edit", 2), hint("d", "drop", 3), hint("}", "next comment", 3))
	default:
		items = append(items, hint("c", "comment", 0), hint("]", "hunk", 4), hint("Tab", "file", 4), hint("f", "seen", 2))
	}
	if s.Review.Unsent > 0 {
		items = append(items, hint("S", "send", 0))
	} else if s.Review.Unreviewed {
		items = append(items, hint("M", "reviewed", 2))
	}
	items = append(items, hint("t", "turns", 3), hint("C", "check", 3))
	if s.Worktree != nil {
		items = append(items, hint("L", "land", 1))
	}
	return append(items, hint("?", "keys", 0), hint("Esc", "close", 1))
}

package review

import (
	"fmt"
	"path/filepath"

	"construct/internal/api"
	"construct/ui/dialog"
	"construct/ui/state"
)

// edit opens the user's editor at the cursor's line, or for a removed line at the place where it was.
func (v *view) edit() {
	f := v.file()
	switch host := v.current().Host; {
	case host != "":
		v.st.Inform("The file is on " + host + ", where an editor here cannot reach it.")
		return
	case f.Member != "" || v.diff.Root == "":
		v.st.Inform("Open the member's own changes to edit its files.")
		return
	case f.Status == api.FileDeleted:
		v.st.Inform("The file has been deleted. X on its heading brings it back.")
		return
	}
	line := 1
	if c := v.commentAt(v.cursor); c != nil && !c.Old {
		line = max(1, c.Line)
	} else {
		for at := f.start; at < len(v.rows) && v.files[v.rows[at].file] == f; at++ {
			if n := v.rows[at].cells[newSide].number; n != 0 {
				line = int(n)
				if at >= v.cursor {
					break
				}
			}
		}
	}
	v.st.Edit(v.diff.Root, filepath.Join(v.diff.Root, f.Path), line, func(err error) {
		if err != nil {
			v.st.ShowError(err)
		}
		v.load()
	})
}

func (v *view) revert() {
	f, r := v.file(), v.rows[v.cursor]
	request := api.RevertRequest{DiffRequest: v.requestFor(f, f.context), ContentID: f.ContentID}
	question := "Revert all of " + f.Path + "?"
	switch {
	case f.unchanged || v.commentAt(v.cursor) != nil:
		v.st.Inform("Move to a hunk, or to a changed file's heading, to revert it.")
		return
	case r.kind == hunkRow || r.kind == lineRow:
		hunk, h := int(r.item), f.Hunks[r.item]
		request.Hunk = &hunk
		lines := api.Comment{Line: max(1, h.NewStart), EndLine: h.NewStart + h.NewLines - 1}
		question = fmt.Sprintf("Revert the hunk at %s of %s?", linesOf(lines), f.Path)
	}
	dialog.Confirm(v.st, question, func() { state.Call(v.st, api.Revert, request, v.restored) })
}

func (v *view) undo() {
	question := "Undo the last turn that changed files?"
	if v.request.Turn != 0 {
		question = fmt.Sprintf("Undo turn %d, and those after it?", v.request.Turn)
	}
	request := api.UndoRequest{Target: v.target(), Turn: v.request.Turn}
	dialog.Confirm(v.st, question, func() { state.Call(v.st, api.Undo, request, v.restored) })
}

func (v *view) redo() { state.Call(v.st, api.Redo, v.target(), v.restored) }

func (v *view) restored(r api.Restored) {
	v.st.Inform(r.Text)
	v.load()
}

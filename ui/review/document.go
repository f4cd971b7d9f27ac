package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/ui/review/code"
)

// file is one file of the diff, and how it is shown.
type file struct {
	api.FileDiff
	folded    bool
	loading   bool // its hunks are on their way
	unchanged bool // it is listed only for its comments
	context   int  // lines around each change
	comments  []api.Comment
	start     int // its heading's row

	language *code.Language
	states   map[int][]lineStates // by hunk, for as many lines as have been drawn
}

// gitContext is how many unchanged lines git shows around a change unless asked for more.
const gitContext = 3

func newFile(diff api.FileDiff) *file {
	return &file{
		FileDiff: diff, folded: diff.Generated || diff.Seen, context: gitContext,
		language: code.LanguageOf(diff.Path), states: map[int][]lineStates{},
	}
}

func (f *file) is(other *file) bool { return f.Path == other.Path && f.Member == other.Member }

// sortFiles puts files in the order of the tree: a folder's own files, and then its folders.
// Those that are listed only for their comments come last.
func sortFiles(files []*file) {
	folder := func(f *file) string {
		dir, _ := path.Split(f.Path)
		return strings.ReplaceAll(dir, "/", "\x00")
	}
	slices.SortStableFunc(files, func(a, b *file) int {
		if a.unchanged != b.unchanged {
			return map[bool]int{false: -1, true: 1}[a.unchanged]
		}
		return cmp.Or(cmp.Compare(a.Member, b.Member), cmp.Compare(folder(a), folder(b)), cmp.Compare(a.Path, b.Path))
	})
}

type rowKind uint8

const (
	fileRow rowKind = iota
	noteRow
	hunkRow
	lineRow
	commentRow
	quotingRow // a comment whose lines are not among the rows, and which quotes them
)

// side is the old or the new version of a file.
type side int

const (
	oldSide side = iota
	newSide
)

// cell is one line of a hunk. Its number is 0 if there is no such line.
type cell struct {
	number  int32
	index   int32 // in Hunk.Lines
	partner int32 // the index of the line that it replaces or is replaced by, or -1
}

// row is what the cursor can be on. Its text is made only when it is drawn, which keeps a large diff quick.
type row struct {
	kind  rowKind
	split bool  // its two cells stand side by side
	file  int32 // an index into document.files
	item  int32 // an index into the file's hunks, comments or notes
	cells [2]cell
}

// document is the files of a diff, and the rows that show them.
type document struct {
	files []*file
	rows  []row
}

func (d *document) layOut(sideBySide bool) {
	d.rows = d.rows[:0]
	for i, f := range d.files {
		f.start = len(d.rows)
		add := func(kind rowKind, item int) {
			d.rows = append(d.rows, row{kind: kind, file: int32(i), item: int32(item)})
		}
		add(fileRow, 0)
		for n := range f.notes() {
			add(noteRow, n)
		}
		var inline []int
		for n, c := range f.comments {
			switch {
			case c.Line == 0:
				add(commentRow, n)
			case f.folded || !f.shows(c):
				add(quotingRow, n)
			default:
				inline = append(inline, n)
			}
		}
		if f.folded {
			continue
		}
		split := sideBySide && f.Status != api.FileAdded && f.Status != api.FileDeleted
		for n, h := range f.Hunks {
			add(hunkRow, n)
			eachLine(h, split, func(cells [2]cell) {
				d.rows = append(d.rows, row{kind: lineRow, split: split, file: int32(i), item: int32(n), cells: cells})
				for _, c := range inline {
					if on, last := placeOf(f.comments[c]); int(cells[on].number) == last {
						add(commentRow, c)
					}
				}
			})
		}
	}
}

// placeOf returns the line that a comment stands under.
func placeOf(c api.Comment) (on side, line int) {
	if c.Old {
		return oldSide, max(c.Line, c.EndLine)
	}
	return newSide, max(c.Line, c.EndLine)
}

// shows reports whether a comment's line is in one of the file's hunks.
func (f *file) shows(c api.Comment) bool {
	on, line := placeOf(c)
	if on == oldSide && c.State != api.CommentOpen && c.State != api.CommentDraft {
		return false // it was numbered in the old side of an earlier round
	}
	return slices.ContainsFunc(f.Hunks, func(h api.Hunk) bool {
		start, lines := [2]int{h.OldStart, h.NewStart}[on], [2]int{h.OldLines, h.NewLines}[on]
		return line >= start && line < start+lines
	})
}

// eachLine gives the cells of each row of a hunk. Split, a removed line shares its row with the one added for it.
func eachLine(h api.Hunk, split bool, emit func([2]cell)) {
	numbers := [2]int32{int32(h.OldStart), int32(h.NewStart)}
	var block [2][]cell // removed and added lines that follow each other
	flush := func() {
		for n := range min(len(block[oldSide]), len(block[newSide])) {
			block[oldSide][n].partner, block[newSide][n].partner = block[newSide][n].index, block[oldSide][n].index
		}
		if split {
			for n := range max(len(block[oldSide]), len(block[newSide])) {
				var cells [2]cell
				for on := range block {
					if n < len(block[on]) {
						cells[on] = block[on][n]
					}
				}
				emit(cells)
			}
		} else {
			for on := range block {
				for _, c := range block[on] {
					var cells [2]cell
					cells[on] = c
					emit(cells)
				}
			}
		}
		block = [2][]cell{block[oldSide][:0], block[newSide][:0]}
	}
	next := func(on side, index int) cell {
		numbers[on]++
		return cell{number: numbers[on] - 1, index: int32(index), partner: -1}
	}
	for i, line := range h.Lines {
		switch signOf(line) {
		case '\\':
		case '-':
			block[oldSide] = append(block[oldSide], next(oldSide, i))
		case '+':
			block[newSide] = append(block[newSide], next(newSide, i))
		default:
			flush()
			emit([2]cell{next(oldSide, i), next(newSide, i)})
		}
	}
	flush()
}

func signOf(line string) byte {
	if line == "" {
		return ' '
	}
	return line[0]
}

// notes says in words what the lines of a file's diff do not show.
func (f *file) notes() (notes []string) {
	const link, submodule, executable = "120000", "160000", "100755"
	if f.OldPath != "" {
		notes = append(notes, "Renamed from "+f.OldPath+".")
	}
	switch changed := f.OldMode != f.NewMode && f.NewMode != ""; {
	case f.NewMode == submodule || f.OldMode == submodule:
		notes = append(notes, "A submodule.")
	case f.NewMode == link:
		notes = append(notes, "A symbolic link; its text is where it points.")
	case changed && f.OldMode == link:
		notes = append(notes, "No longer a symbolic link.")
	case changed && f.NewMode == executable:
		notes = append(notes, "Made executable.")
	case changed && f.OldMode == executable:
		notes = append(notes, "No longer executable.")
	}
	switch {
	case f.unchanged:
		notes = append(notes, "Not changed here.")
	case f.Binary:
		notes = append(notes, fmt.Sprintf("A binary file, %s.", cmp.Or(f.Status, "changed")))
	case f.loading:
		notes = append(notes, "Loading…")
	case f.Truncated:
		notes = append(notes, "The diff is too large to hold this file. Enter fetches it alone.")
	case f.folded && f.Generated:
		notes = append(notes, "A generated file, folded. Enter shows it.")
	case len(f.Hunks) == 0 && len(notes) == 0:
		notes = append(notes, fmt.Sprintf("An empty file, %s.", cmp.Or(f.Status, "changed")))
	}
	return notes
}

// position is a row by what it shows, so that it can be found again after the rows have changed.
type position struct {
	file    *file
	row     row
	comment string
}

func (d *document) positionOf(at int) position {
	if at >= len(d.rows) {
		return position{}
	}
	p := position{file: d.files[d.rows[at].file], row: d.rows[at]}
	if c := d.commentAt(at); c != nil {
		p.comment = c.ID
	}
	for ; p.row.kind != lineRow && at > p.file.start; at-- { // the line above stands in for it
		p.row.cells = d.rows[at-1].cells
		if d.rows[at-1].kind == lineRow {
			break
		}
	}
	return p
}

// find returns the row of a position, or the nearest that there is, or -1 if its file has gone.
func (d *document) find(p position) int {
	i := slices.IndexFunc(d.files, func(f *file) bool { return p.file != nil && f.is(p.file) })
	if i < 0 {
		return -1
	}
	on := newSide
	if p.row.cells[newSide].number == 0 {
		on = oldSide
	}
	found, want := d.files[i].start, p.row.cells[on].number
	for at := found; at < len(d.rows) && int(d.rows[at].file) == i; at++ {
		if c := d.commentAt(at); c != nil && c.ID == p.comment {
			return at
		}
		if n := d.rows[at].cells[on].number; n != 0 && n <= want {
			found = at
		}
	}
	return found
}

// commentAt returns the comment that a row shows, or nil.
func (d *document) commentAt(at int) *api.Comment {
	if at >= len(d.rows) || d.rows[at].kind != commentRow && d.rows[at].kind != quotingRow {
		return nil
	}
	return &d.files[d.rows[at].file].comments[d.rows[at].item]
}

// setComments gives each file its comments. A file with none of the diff's changes is listed for those that are open.
func (d *document) setComments(comments []api.Comment) {
	d.files = slices.DeleteFunc(d.files, func(f *file) bool { return f.unchanged })
	byPath := map[string]*file{}
	for _, f := range d.files {
		f.comments, byPath[f.Path] = nil, f
	}
	for _, c := range comments {
		f := byPath[c.Path]
		if f == nil && c.State != api.CommentResolved {
			f = newFile(api.FileDiff{Path: c.Path})
			f.unchanged, byPath[c.Path], d.files = true, f, append(d.files, f)
		}
		if f != nil {
			f.comments = append(f.comments, c)
		}
	}
	sortFiles(d.files)
}

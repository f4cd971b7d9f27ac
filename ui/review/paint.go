package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/term"
	"construct/ui/review/code"
	"construct/ui/text"
)

// painter makes the text of a document's rows.
type painter struct {
	theme   text.Theme
	width   int
	title   func(session string) string
	overlap []string // files that another worktree has changed too
}

// lineStates is the scanner's state at the start of a line of a hunk, on each side.
type lineStates [2]code.State

// paint returns the rows of the screen that show one row of the document. The cursor or the selection is on marked.
func (p painter) paint(f *file, r row, marked [2]bool) []term.Row {
	var rows []term.Row
	switch r.kind {
	case lineRow:
		return p.line(f, r, marked)
	case fileRow:
		rows = []term.Row{{Spans: p.heading(f)}}
	case noteRow:
		rows = text.Beside(nil, 2, text.Paragraph(f.notes()[r.item], text.Muted, p.width-3))
	case hunkRow:
		rows = []term.Row{{Spans: p.hunk(f, int(r.item))}}
	default:
		rows = p.comment(f, f.comments[r.item], r.kind == quotingRow)
	}
	for i := range rows {
		rows[i].Spans = text.Concat(p.pointer(marked[oldSide] || marked[newSide]), rows[i].Spans)
	}
	return rows
}

func (p painter) pointer(marked bool) term.Line {
	if marked {
		return text.New("▌", p.theme.Accent)
	}
	return text.Gap(1)
}

func (p painter) counts(added, removed int) (line term.Line) {
	if added > 0 {
		line = text.New(fmt.Sprint("+", added), p.theme.Success)
	}
	if removed > 0 {
		line = text.Words(line, text.New(fmt.Sprint("-", removed), p.theme.Failure))
	}
	return line
}

func (p painter) heading(f *file) term.Line {
	fold := "▾"
	if f.folded {
		fold = "▸"
	}
	name := text.Words(text.New(fold, text.Plain), text.Dotted(text.New(f.Member, text.Plain), text.New(f.Path, text.Strong)))
	facts := p.counts(f.Added, f.Removed)
	if f.Status != api.FileModified {
		facts = text.Words(text.New(string(f.Status), text.Plain), facts)
	}
	if slices.Contains(p.overlap, f.Path) {
		facts = text.Words(text.New("≠ another worktree changed it too", p.theme.Attention), facts)
	}
	if f.Seen {
		facts = text.Words(facts, text.New("✓ seen", p.theme.Success))
	}
	return p.theme.Shaded(text.Spread(name, text.Concat(text.Gap(1), facts, text.Gap(1)), p.width-1), p.width-1)
}

func (p painter) hunk(f *file, n int) term.Line {
	h, shownTo := f.Hunks[n], 1
	if n > 0 {
		shownTo = f.Hunks[n-1].NewStart + f.Hunks[n-1].NewLines
	}
	var label term.Line
	if hidden := h.NewStart - shownTo; hidden > 0 {
		label = text.New(text.Plural(hidden, "unchanged line"), text.Muted)
	}
	return text.Rule(text.Dotted(label, text.New(expandTabs(h.Heading), p.theme.Accent)), nil, p.width-1, text.Muted)
}

// digits returns the width of a file's line numbers.
func (f *file) digits() int {
	if len(f.Hunks) == 0 {
		return 3
	}
	h := f.Hunks[len(f.Hunks)-1]
	return max(3, len(fmt.Sprint(max(h.OldStart+h.OldLines, h.NewStart+h.NewLines))))
}

func (p painter) line(f *file, r row, marked [2]bool) []term.Row {
	number := func(on side) string {
		if r.cells[on].number == 0 {
			return strings.Repeat(" ", f.digits())
		}
		return fmt.Sprintf("%*d", f.digits(), r.cells[on].number)
	}
	if !r.split {
		on := newSide
		if r.cells[on].number == 0 {
			on = oldSide
		}
		return p.cell(f, r, on, number(oldSide)+" "+number(newSide), marked[oldSide] || marked[newSide], p.width)
	}
	half := p.width / 2
	left := p.cell(f, r, oldSide, number(oldSide), marked[oldSide], half)
	right := p.cell(f, r, newSide, number(newSide), marked[newSide], p.width-half)
	rows := make([]term.Row, max(len(left), len(right)))
	for i := range rows {
		rows[i].Spans = text.Gap(half)
		if i < len(left) {
			rows[i].Spans = left[i].Spans
		}
		if i < len(right) {
			rows[i].Spans = text.Concat(rows[i].Spans, right[i].Spans)
		}
	}
	return rows
}

// cell lays out one line of code, with its numbers and its sign, in rows of exactly width cells.
func (p painter) cell(f *file, r row, on side, numbers string, marked bool, width int) []term.Row {
	if r.cells[on].number == 0 {
		return []term.Row{{Spans: text.Spread(p.pointer(marked), nil, width)}}
	}
	lines, index := f.Hunks[r.item].Lines, int(r.cells[on].index)
	sign, colours, signStyle := signOf(lines[index]), p.theme.Diff.Unchanged, text.Plain
	switch sign {
	case '+':
		colours, signStyle = p.theme.Diff.Added, p.theme.Success
	case '-':
		colours, signStyle = p.theme.Diff.Removed, p.theme.Failure
	}
	signStyle.Bg = colours.Text.Bg
	numberStyle := text.Muted
	if marked {
		numberStyle = text.Reversed(p.theme.Accent)
	}
	source := f.source(int(r.item), r.cells[on], on, colours)
	if index+1 < len(lines) && signOf(lines[index+1]) == '\\' {
		source = text.Concat(source, text.New(" (no newline at the end)", colours.Comment))
	}
	room := max(1, width-len(numbers)-3)
	rows := term.Wrap(source, room)
	for i := range rows {
		fill := text.New(strings.Repeat(" ", max(0, room-term.LineWidth(rows[i].Spans))), colours.Text)
		gutter := text.Concat(p.pointer(marked), text.New(numbers, numberStyle), text.Gap(1), text.New(string(sign), signStyle))
		rows[i].Spans = text.Concat(gutter, rows[i].Spans, fill)
		numbers, sign = strings.Repeat(" ", len(numbers)), ' '
	}
	return rows
}

// source colours a line of a hunk by its syntax, and picks out the words that its partner does not have.
func (f *file) source(hunk int, c cell, on side, colours text.CodeColours) (line term.Line) {
	lines := f.Hunks[hunk].Lines
	shown := shownText(lines[c.index])
	var changed []code.Range
	if c.partner >= 0 && on == oldSide {
		changed, _ = code.ChangedWords(shown, shownText(lines[c.partner]))
	} else if c.partner >= 0 {
		_, changed = code.ChangedWords(shownText(lines[c.partner]), shown)
	}
	styles := [code.Kinds]term.Style{
		code.Text: colours.Text, code.Keyword: colours.Keyword, code.String: colours.String,
		code.Number: colours.Number, code.Comment: colours.Comment, code.Call: colours.Call,
	}
	tokens, _ := f.language.Scan(shown, f.stateAt(hunk, int(c.index))[on])
	for at := 0; at < len(shown); {
		style, end := colours.Text, len(shown)
		if len(tokens) > 0 && at >= tokens[0].Start {
			style, end = styles[tokens[0].Kind], tokens[0].End
		} else if len(tokens) > 0 {
			end = tokens[0].Start
		}
		if len(changed) > 0 && at >= changed[0].Start {
			if style == colours.Comment { // which is too faint to read on the stronger tint
				style = colours.Text
			}
			style.Bg, style.Attr, end = colours.Changed.Bg, style.Attr|colours.Changed.Attr, min(end, changed[0].End)
		} else if len(changed) > 0 {
			end = min(end, changed[0].Start)
		}
		line = append(line, term.Span{Text: shown[at:end], Style: style})
		if len(tokens) > 0 && tokens[0].End == end {
			tokens = tokens[1:]
		}
		if len(changed) > 0 && changed[0].End == end {
			changed = changed[1:]
		}
		at = end
	}
	return line
}

// stateAt scans a hunk as far as one of its lines, unless it has been scanned so far already.
func (f *file) stateAt(hunk, index int) lineStates {
	states := f.states[hunk]
	if states == nil {
		states = []lineStates{{}}
	}
	for n := len(states) - 1; n < index; n++ {
		line, next := f.Hunks[hunk].Lines[n], states[n]
		for on, sign := range [2]byte{'-', '+'} {
			if signOf(line) == sign || signOf(line) == ' ' {
				next[on] = f.language.Skip(line[min(1, len(line)):], next[on])
			}
		}
		states = append(states, next)
	}
	f.states[hunk] = states
	return states[index]
}

// shownText returns a line of a hunk without its sign, safe to show. A carriage return at its end shows only on a
// changed line, where it may be the change.
func shownText(line string) string {
	if signOf(line) == ' ' {
		line = strings.TrimSuffix(line, "\r")
	}
	return expandTabs(line[min(1, len(line)):])
}

func expandTabs(line string) string {
	if len(line) > text.MaxLineBytes {
		line = fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(line[:text.MaxLineBytes], ""), len(line)-text.MaxLineBytes)
	}
	return term.VisibleCode(line)
}

func (p painter) comment(f *file, c api.Comment, quoting bool) []term.Row {
	t, indent := p.theme, min(f.digits()+2, p.width/4)
	width, style, author := max(1, p.width-indent-3), t.Accent, "you"
	if c.Author != "" {
		author = p.title(c.Author)
	}
	states := map[api.CommentState]string{
		api.CommentDraft: "to keep or drop", api.CommentOpen: "not sent", api.CommentSent: fmt.Sprint("sent in round ", c.Round),
	}
	switch c.State {
	case api.CommentDraft:
		style = t.Attention
	case api.CommentResolved:
		style = text.Muted
	}
	head := text.Dotted(text.New(author, text.Bold(style)), text.Facts(linesOf(c), cmp.Or(states[c.State], string(c.State))))
	if c.State == api.CommentResolved {
		head = text.Dotted(head, text.New(strings.Join(strings.Fields(c.Text), " "), text.Muted))
	} else if c.Outdated {
		head = text.Dotted(head, text.New("its lines have changed", t.Attention))
	}
	rows := []term.Row{{Spans: text.Fit(head, width)}}
	quote := func(label string, lines []string) {
		const most = 6
		for _, line := range lines[:min(most, len(lines))] {
			rows = append(rows, term.Row{Spans: text.Fit(text.New(label+expandTabs(line), text.Muted), width)})
		}
		if len(lines) > most {
			rows = append(rows, term.Row{Spans: text.New(label+"…", text.Muted)})
		}
	}
	if c.State != api.CommentResolved {
		if c.Outdated {
			quote("was: ", c.Quote)
		} else if quoting {
			quote("> ", c.Quote)
		}
		if c.Outdated && quoting {
			quote("now: ", c.Now)
		}
		rows = append(rows, text.Paragraph(c.Text, text.Plain, width)...)
	}
	for i := range rows {
		rows[i].Spans = text.Concat(text.Gap(indent), text.New("┃ ", style), rows[i].Spans)
	}
	return rows
}

// linesOf says in words what a comment is on.
func linesOf(c api.Comment) string {
	old := ""
	if c.Old {
		old = "old "
	}
	switch {
	case c.Line == 0:
		return "the file"
	case c.EndLine > c.Line:
		return fmt.Sprintf("%slines %d-%d", old, c.Line, c.EndLine)
	}
	return fmt.Sprint(old, "line ", c.Line)
}

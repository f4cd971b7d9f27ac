package views

import (
	"fmt"

	"construct/harness"
	"construct/keymap"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// HelpSection is a heading in the help, with its commands.
type HelpSection struct {
	Title    string
	Commands []HelpCommand
}

// HelpCommand is what the help says of a command, apart from its keys.
type HelpCommand struct{ Name, Summary string }

const listKeysTitle = "While the fleet list has focus"

// Help lists every command and key. It opens at the list's own keys if that has the focus.
func Help(st *state.State, sections []HelpSection) {
	v := dialog.View(st, "Help", dialog.FromState(st, func(width int) dialog.Document {
		doc := dialog.Document{Rows: helpRows(st, sections, width)}
		for i, r := range doc.Rows {
			if len(r.Spans) > 0 && r.Spans[0].Style == text.Strong {
				doc.Sections = append(doc.Sections, i)
			}
			if st.Area == state.InList && term.Plain(r.Spans) == listKeysTitle {
				doc.Start = i
			}
		}
		return doc
	}))
	v.Section = "section"
}

func helpRows(st *state.State, sections []HelpSection, width int) []term.Row {
	prefix := st.Bindings.Prefix.String()
	clash := "Claude Code's own Ctrl+B goes straight to it."
	if prefix == "Ctrl+B" {
		clash = "That is how to reach Claude Code's own Ctrl+B."
	}
	rows := text.Paragraph(fmt.Sprintf("Press %s, let go, and press the next key. Every other key is the pane's.\n"+
		"%s sends %s itself. %s\nInside a tmux with the same prefix, press it twice to reach construct.\n"+
		"%s runs any command by name.",
		prefix, st.HowTo("send-prefix"), prefix, clash, st.HowTo("palette")), text.Plain, width)
	heading := func(title string) { rows = append(rows, term.Row{}, term.Row{Spans: text.New(title, text.Strong)}) }

	inTable := map[keymap.Table][]term.Row{}
	for _, section := range sections {
		var own []term.Row
		for _, c := range section.Commands {
			listed := false
			for _, table := range []keymap.Table{keymap.InApproval, keymap.InList, keymap.InCopyMode} {
				if chords := st.Bindings.Chords(table, c.Name); len(chords) > 0 {
					inTable[table], listed = append(inTable[table], helpEntry(st, c, chords, width)...), true
				}
			}
			if chords := st.Bindings.Chords(keymap.Anywhere, c.Name); len(chords) > 0 || !listed {
				own = append(own, helpEntry(st, c, chords, width)...)
			}
		}
		if len(own) > 0 {
			heading(section.Title)
			rows = append(rows, own...)
		}
	}
	heading("While an approval has focus")
	rows = append(rows, inTable[keymap.InApproval]...)
	heading(listKeysTitle)
	rows = append(rows, inTable[keymap.InList]...)
	heading("While in copy mode")
	rows = append(rows, inTable[keymap.InCopyMode]...)
	heading("Words")
	rows = append(rows, wordRows(width)...)
	heading("Signs")
	rows = append(rows, signRows(st.Theme, width)...)
	heading("Mouse")
	return append(rows, text.Paragraph("Click a pane, a row, a tab, a hint or a button. Drag a divider. "+
		"Right-click a row for its commands. Rest on the context gauge for its parts. "+
		"The wheel scrolls, and dragging in a pane copies. :toggle-mouse leaves the mouse to your terminal.", text.Plain, width)...)
}

func wordRows(width int) (rows []term.Row) {
	const column = 17
	for _, word := range [][2]string{
		{"session", "one running agent, shell or program; it runs on without a pane"},
		{"project", "a repository or a folder, with tabs of its own, like a tmux session"},
		{"harness", "the kind of a session: an agent such as Claude Code, or a shell"},
		{"worktree", "a copy of the repository for one session, on a branch of its own"},
		{"asks you first", "its requests for permission come to the bottom line"},
		{"its own rules", "the agent's own settings decide what it runs; construct is not asked"},
		{"never asks", "nothing stops what it runs or writes"},
	} {
		meaning := text.Paragraph(word[1], text.Plain, max(1, width-column))
		rows = append(rows, text.Beside(text.New(" "+word[0], text.Muted), column, meaning)...)
	}
	return rows
}

func signRows(t text.Theme, width int) (rows []term.Row) {
	for _, sign := range []struct {
		glyph   term.Line
		meaning string
	}{
		{t.Glyph(harness.Blocked), "needs you; scripts and JSON call that “blocked”"},
		{t.Glyph(harness.Working), "an agent is working"},
		{t.Running(), "a program that is no agent is running"},
		{t.Glyph(harness.Idle), "awaits a prompt"},
		{t.Glyph(harness.Starting), "starting"},
		{t.Glyph(harness.Unknown), "its state cannot be told"},
		{t.Glyph(harness.Done), "ended"},
		{t.Glyph(harness.Errored), "failed"},
		{t.Unseen(), "finished while nobody looked"},
		{text.New("»", t.Attention), "its approval mode is loosened"},
		{text.New("≠", t.Attention), "files that another worktree changed too"},
		{text.New("⊘", t.Attention), "files that another member of its room wants"},
		{text.New("@", t.Accent), "unread room messages"},
		{text.New("≡", text.Muted), "prompts that wait"},
		{text.New("#", text.Muted), "its pull request; after that or “check”: ✓ passed, ✗ failed, … running, ? stale"},
	} {
		meaning := text.Paragraph(sign.meaning, text.Plain, max(1, width-4))
		rows = append(rows, text.Beside(text.Concat(text.Gap(1), sign.glyph), 4, meaning)...)
	}
	return rows
}

// helpEntry shows a command's keys, its name and what it does. In a narrow view only a command with no key is named.
func helpEntry(st *state.State, c HelpCommand, chords []keymap.Chord, width int) (rows []term.Row) {
	const keyColumn, nameColumn = 20, 24
	var keys []term.Line
	for _, chord := range chords {
		keys = append(keys, text.New(chord.String(), st.Theme.Accent))
	}
	name, column := text.New(c.Name, text.Muted), keyColumn+nameColumn
	if width < column+36 {
		if len(keys) == 0 {
			keys = []term.Line{text.New(":"+c.Name, text.Muted)}
		}
		name, column = nil, keyColumn
	}
	rows = text.Paragraph(c.Summary, text.Plain, max(1, width-column))
	for i := range max(len(rows), len(keys)) {
		if i == len(rows) {
			rows = append(rows, term.Row{})
		}
		var key term.Line
		if i < len(keys) {
			key = keys[i]
		}
		left := text.Concat(text.Gap(1), text.Spread(key, nil, keyColumn-1), name)
		rows[i].Spans, name = text.Concat(text.Spread(left, nil, column), rows[i].Spans), nil
	}
	return rows
}

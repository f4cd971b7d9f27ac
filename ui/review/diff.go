// Package review shows a session's changes, and merges them.
package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// Open shows what a session has changed.
func Open(st *state.State, s *api.Session) {
	session, overlap, t := s.ID, s.Overlap, st.Theme
	source := func(ctx context.Context, width int, show func(dialog.Document)) error {
		diff, err := client.CallRetrying(ctx, st.Client, api.GetDiff, api.DiffRequest{Target: state.Target(session)})
		if err == nil {
			show(diffDocument(diff, overlap, t, width))
		}
		return err
	}
	v := dialog.View(st, "Changes by "+st.Fleet.Title(session), source)
	v.Section, v.Keys = "file", []dialog.Key{{Name: "r", Label: "refresh", Press: v.Load}}
	if s.Worktree != nil {
		v.Keys = append(v.Keys,
			dialog.Key{Name: "m", Label: "merge", Press: func() { Merge(st, s) }},
			dialog.Key{Name: "s", Label: "squash", Press: func() { Squash(st, s) }})
	}
}

// diffDocument lists the files, and then shows the change to each.
func diffDocument(diff api.Diff, overlap []string, t text.Theme, width int) (doc dialog.Document) {
	if len(diff.Files) == 0 {
		return dialog.Document{Rows: text.Paragraph("Nothing has changed against "+diff.Base+".", text.Muted, width)}
	}
	size := func(f api.FileDiff) term.Line {
		return text.Words(text.New(fmt.Sprint("+", f.Added), t.Success), text.New(fmt.Sprint("-", f.Removed), t.Failure))
	}
	doc.Rows = text.Paragraph(text.Plural(len(diff.Files), "file")+" changed against "+diff.Base, text.Muted, width)
	for _, f := range diff.Files {
		name := text.Join(text.New(" → ", text.Muted), text.New(f.OldPath, text.Muted), text.New(f.Path, text.Plain))
		line := text.Words(text.Dotted(text.New(f.Member, text.Muted), name), size(f))
		if slices.Contains(overlap, f.Path) {
			line = text.Words(line, text.New("≠ another worktree changed it too", t.Attention))
		}
		doc.Rows = append(doc.Rows, term.Row{Spans: text.Concat(text.Gap(2), line)})
	}
	for _, f := range diff.Files {
		doc.Sections = append(doc.Sections, len(doc.Rows)+1)
		name := text.Dotted(text.New(f.Member, text.Muted), text.New(f.Path, text.Strong))
		heading := text.Rule(name, size(f), width, t.Border)
		doc.Rows = append(doc.Rows, term.Row{}, term.Row{Spans: heading})
		doc.Rows = append(doc.Rows, text.Patch(withoutNames(f.Patch), width)...)
		if f.Truncated {
			const note = "The diff is too large to show this file; `git diff` does."
			doc.Rows = append(doc.Rows, text.Paragraph(note, text.Muted, width)...)
		}
	}
	return doc
}

// withoutNames drops the lines of a patch's heading that only name its file.
func withoutNames(unified string) string {
	var kept strings.Builder
	for unified != "" && !strings.HasPrefix(unified, "@@") {
		var line string
		line, unified, _ = strings.Cut(unified, "\n")
		if word, _, _ := strings.Cut(line, " "); !slices.Contains([]string{"diff", "index", "---", "+++"}, word) {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String() + unified
}

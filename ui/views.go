package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
	"construct/widgets"
)

// transcriptEvents is how many of a session's latest events its transcript view loads.
const transcriptEvents = 5000

// viewTranscript follows a session's transcript: from its end, or from the event numbered at.
func (a *app) viewTranscript(session string, at int64) {
	v := newViewer(a, "Transcript of "+a.fleet.title(session), nil)
	v.tail, v.section = true, "prompt"
	v.keys = []dialogKey{{name: "o"}}
	var fold func(folded bool)
	fold = func(folded bool) {
		v.source = transcript(a.link.client, session, at, folded)
		v.keys[0].label = map[bool]string{true: "unfold", false: "fold"}[folded]
		v.keys[0].press = func() {
			fold(!folded)
			v.load()
		}
	}
	fold(at == 0) // what a search found may lie in a folded part
	a.open(v)
}

func transcript(c *client.Client, session string, at int64, folded bool) source {
	return func(ctx context.Context, width int, show func(document)) error {
		var doc document
		req := api.EventsRequest{Target: target(session), Last: transcriptEvents}
		if at > 0 {
			req.After, req.Last = max(0, at-transcriptEvents/2), 0
		}
		first := true
		add := func(e harness.Event) error {
			if first && e.Seq > 1 {
				doc.rows = paragraph(fmt.Sprintf("`construct events %s` prints the %d events before these.", session, e.Seq-1), muted, width)
			}
			first, req.After = false, e.Seq
			rows := widgets.Event(e, width, folded)
			attached := e.Type == harness.ToolResult || e.Type == harness.ApprovalRequested || e.Type == harness.ApprovalResolved
			if len(rows) > 0 && len(doc.rows) > 0 && !attached {
				doc.rows = append(doc.rows, term.Row{})
			}
			if e.Type == harness.Message && e.Role == harness.User {
				doc.sections = append(doc.sections, len(doc.rows))
			}
			if e.Seq == at {
				doc.start = max(1, len(doc.rows)-1)
			}
			doc.rows = append(doc.rows, rows...)
			return nil
		}
		if err := client.Events(ctx, c, req, add); err != nil {
			return err
		}
		if len(doc.rows) == 0 {
			show(document{rows: paragraph("Nothing has been said yet. An agent's prompts, answers and tool calls appear here as they happen.", muted, width)})
		} else {
			show(doc)
		}
		req.Last, req.Follow, req.Linger = 0, true, true
		return client.Events(ctx, c, req, func(e harness.Event) error {
			before := len(doc.rows)
			err := add(e)
			if len(doc.rows) > before {
				show(doc)
			}
			return err
		})
	}
}

func (a *app) viewDiff(s *api.Session) {
	session, overlap, t := s.ID, s.Overlap, a.theme
	v := newViewer(a, "Changes by "+a.fleet.title(session), func(ctx context.Context, width int, show func(document)) error {
		diff, err := client.CallRetrying(ctx, a.link.client, api.GetDiff, target(session))
		if err == nil {
			show(diffDocument(diff, overlap, t, width))
		}
		return err
	})
	v.section, v.keys = "file", []dialogKey{{"r", "refresh", v.load}}
	if s.Worktree != nil {
		v.keys = append(v.keys, dialogKey{"m", "merge", func() { a.merge(s, false) }}, dialogKey{"s", "squash", func() { a.merge(s, true) }})
	}
	a.open(v)
}

// diffDocument lists the files, and then shows the change to each.
func diffDocument(diff api.Diff, overlap []string, t theme, width int) (doc document) {
	if len(diff.Files) == 0 {
		return document{rows: paragraph("Nothing has changed against "+diff.Base+".", muted, width)}
	}
	size := func(f api.FileDiff) term.Line {
		return words(text(fmt.Sprint("+", f.Added), t.success), text(fmt.Sprint("-", f.Removed), t.failure))
	}
	doc.rows = paragraph(plural(len(diff.Files), "file")+" changed against "+diff.Base, muted, width)
	for _, f := range diff.Files {
		line := words(join(text(" → ", muted), text(f.OldPath, muted), text(f.Path, plain)), size(f))
		if slices.Contains(overlap, f.Path) {
			line = words(line, text("≠ another worktree changed it too", t.attention))
		}
		doc.rows = append(doc.rows, term.Row{Spans: cat(gap(2), line)})
	}
	for _, f := range diff.Files {
		doc.sections = append(doc.sections, len(doc.rows)+1)
		doc.rows = append(doc.rows, term.Row{}, term.Row{Spans: rule(text(f.Path, strong), size(f), width, t.border)})
		doc.rows = append(doc.rows, patch(withoutNames(f.Patch), width)...)
		if f.Truncated {
			doc.rows = append(doc.rows, paragraph("The diff is too large to show this file; `git diff` does.", muted, width)...)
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

// viewState opens a viewer on a document that is made from the UI's own state, and so under the lock.
func (a *app) viewState(title string, layOut func(width int) document) *viewer {
	v := newViewer(a, title, func(_ context.Context, width int, show func(document)) error {
		var doc document
		a.locked(func() { doc = layOut(width) })
		show(doc)
		return nil
	})
	a.open(v)
	return v
}

func (a *app) viewContext(s *api.Session) {
	a.viewState("Context of "+a.fleet.title(s.ID), func(width int) document { return document{rows: a.contextRows(s, width)} }).snug = true
}

func (a *app) viewMessages() {
	v := a.viewState("Messages", func(width int) (doc document) {
		const column = len("15:04:05 x ")
		for _, n := range a.mini.notices {
			label := text(n.at.Format("15:04:05"), muted)
			if n.problem {
				label = words(label, text("✗", a.theme.failure))
			}
			doc.rows = append(doc.rows, beside(label, column, paragraph(n.text, plain, max(1, width-column)))...)
		}
		if len(doc.rows) == 0 {
			doc.rows = paragraph("None yet. Whatever the bottom line has said can be read again here.", muted, width)
		}
		return doc
	})
	v.snug, v.tail = true, true
}

package review

import (
	"context"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/sys/git"
)

// place returns comments with their positions in a snapshot.
func place(ctx context.Context, f *git.Files, comments []comment, snapshot string) []api.Comment {
	changes := map[string][]api.FileDiff{} // by the snapshot that comments were written in
	unknown := map[string]bool{}
	placed := []api.Comment{}
	for _, c := range comments {
		if c.Old || c.Snapshot == snapshot {
			placed = append(placed, c.Comment)
			continue
		}
		files, compared := changes[c.Snapshot]
		if !compared {
			var err error
			files, err = f.Compare(ctx, c.Snapshot, snapshot, git.DiffOptions{Context: new(0)})
			changes[c.Snapshot], unknown[c.Snapshot] = files, err != nil
		}
		now := c.Comment
		now.Outdated = unknown[c.Snapshot]
		if i := slices.IndexFunc(files, func(file api.FileDiff) bool {
			return file.OldPath == c.Path || file.OldPath == "" && file.Path == c.Path
		}); i >= 0 {
			lines, _ := f.Lines(ctx, snapshot, files[i].Path) // a file that is gone has none
			now = follow(now, files[i], lines)
		}
		placed = append(placed, now)
	}
	return placed
}

// follow moves a comment through a change of its file, whose hunks have no context and whose new lines are given.
func follow(c api.Comment, change api.FileDiff, lines []string) api.Comment {
	c.Path = change.Path
	if change.Status == api.FileDeleted || change.Binary || change.Truncated {
		c.Outdated = true
		return c
	}
	if c.Line == 0 {
		return c
	}
	first, last := moved(change.Hunks, c.Line, false), moved(change.Hunks, c.EndLine, true)
	standsAt := func(line int) bool {
		return line >= 1 && line-1+len(c.Quote) <= len(lines) &&
			slices.EqualFunc(c.Quote, lines[line-1:line-1+len(c.Quote)],
				func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) })
	}
	// The text may have been moved or indented. Only new lines are searched, since a twin that was there all along is
	// not the comment's text.
	best := 0
	for _, h := range change.Hunks {
		for line := h.NewStart - len(c.Quote) + 1; h.NewLines > 0 && line < h.NewStart+h.NewLines; line++ {
			if standsAt(line) && (best == 0 || max(line-first, first-line) < max(best-first, first-best)) {
				best = line
			}
		}
	}
	switch {
	case last-first+1 == len(c.Quote) && standsAt(first):
		c.Line, c.EndLine = first, last
	case best > 0:
		c.Line, c.EndLine = best, best+len(c.Quote)-1
	default:
		c.Outdated = true
		c.Line = max(1, min(first, len(lines)))
		c.EndLine = max(c.Line, min(last, len(lines)))
		if first <= last && last <= len(lines) {
			c.Now = lines[first-1 : min(last, first-1+MaxQuote)]
		}
	}
	return c
}

// moved returns where an old line is now. A line that was replaced goes to the start or the end of its replacement.
func moved(hunks []api.Hunk, line int, toEnd bool) int {
	shift := 0
	for _, h := range hunks {
		start := h.OldStart
		if h.OldLines == 0 { // git then names the line before
			start++
		}
		switch {
		case line < start:
			return line + shift
		case line >= start+h.OldLines:
			shift += h.NewLines - h.OldLines
		case h.NewLines == h.OldLines:
			return line + shift
		case toEnd:
			return start + shift + h.NewLines - 1
		default:
			return start + shift
		}
	}
	return line + shift
}

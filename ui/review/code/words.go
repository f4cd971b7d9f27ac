package code

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Range is the bytes of a line from Start up to End.
type Range struct{ Start, End int }

// ChangedWords returns what differs between two versions of a line. It returns nothing if most of the line does,
// since picking that out would tell the reader nothing.
func ChangedWords(before, after string) (removed, added []Range) {
	old, oldStarts := words(before)
	now, nowStarts := words(after)
	changed := 0
	for _, d := range lcs.DiffLines(old, now) {
		removed = extend(removed, before, Range{oldStarts[d.Start], oldStarts[d.End]})
		added = extend(added, after, Range{nowStarts[d.ReplStart], nowStarts[d.ReplEnd]})
		changed += oldStarts[d.End] - oldStarts[d.Start]
	}
	before, after = strings.TrimSpace(before), strings.TrimSpace(after)
	if kept := len(before) - changed; before != after && kept*5 < min(len(before), len(after))*2 {
		return nil, nil
	}
	return removed, added
}

// extend adds a range, and joins it to the last if only spaces lie between them.
func extend(ranges []Range, line string, r Range) []Range {
	switch last := len(ranges) - 1; {
	case r.Start == r.End:
	case last >= 0 && strings.TrimSpace(line[ranges[last].End:r.Start]) == "":
		ranges[last].End = r.End
	default:
		ranges = append(ranges, r)
	}
	return ranges
}

// words splits a line into names and single marks. starts has one more entry, for the end of the line.
func words(line string) (words []string, starts []int) {
	for at := 0; at < len(line); {
		end := max(at+1, wordEnd(line, at))
		words, starts, at = append(words, line[at:end]), append(starts, at), end
	}
	return words, append(starts, len(line))
}

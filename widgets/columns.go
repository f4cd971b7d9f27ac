package widgets

import (
	"slices"
	"strings"

	gfm "github.com/yuin/goldmark/extension/ast"

	"construct/harness"
	"construct/term"
)

// leastPart is the narrowest that an answer is shown beside another.
const leastPart = 28

// columns shows the parts of a message side by side, as many to a band as fit.
func columns(parts []harness.Part, width int) (lines []line) {
	fit := max((width+columnGap)/(leastPart+columnGap), 1)
	bands := (len(parts) + fit - 1) / fit
	abreast := (len(parts) + bands - 1) / bands
	each := (width+columnGap)/abreast - columnGap
	for band := range slices.Chunk(parts, abreast) {
		if len(lines) > 0 {
			lines = append(lines, nil)
		}
		var cells [][]line
		for _, part := range band {
			head := []line{
				{styled(oneLine(part.Title, each), with(colored(Accent), term.Bold))},
				{styled(strings.Repeat("─", each), dim)},
			}
			cells = append(cells, append(head, parse(unixLines(part.Text)).lines(each)...))
		}
		lines = append(lines, beside(cells, slices.Repeat([]int{each}, len(band)), make([]gfm.Alignment, len(band)))...)
	}
	return lines
}

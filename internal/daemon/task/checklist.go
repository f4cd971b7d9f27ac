package task

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"construct/internal/api"
)

// item is one entry of a checklist.
type item struct {
	prompt string // its first line, and then all that is indented under it
	// identity tells it from the file's other items: its first line, and how many before it have the same.
	identity string
	done     bool
}

var (
	bullet   = regexp.MustCompile(`^[ \t]*(?:[-*+]|\d+[.)])[ \t]+`)
	checkbox = regexp.MustCompile(`^\[([ xX]?)\](?:[ \t]+|$)`)
)

// readChecklist returns the outermost items that have a box. If none has one, every outermost item counts as open.
func readChecklist(markdown string) ([]item, error) {
	if len(markdown) > api.MaxChecklist {
		return nil, api.Errorf(api.TooLarge, "the checklist is over the limit of %d MiB", api.MaxChecklist>>20)
	}
	source := []byte(markdown)
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	for _, needBox := range []bool{true, false} {
		var items []item
		seen := map[string]int{}
		_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
			if !entering || n.Kind() != ast.KindListItem || !n.HasChildren() || n.FirstChild().Lines().Len() == 0 {
				return ast.WalkContinue, nil
			}
			start := bytes.LastIndexByte(source[:n.FirstChild().Lines().At(0).Start], '\n') + 1
			first, detail := splitItem(markdown[start:])
			box := checkbox.FindStringSubmatch(first)
			if needBox && box == nil {
				return ast.WalkContinue, nil
			}
			first = strings.TrimSpace(checkbox.ReplaceAllString(first, ""))
			if prompt := strings.TrimSpace(first + "\n\n" + detail); prompt != "" {
				name := strings.Join(strings.Fields(first), " ")
				seen[name]++
				items = append(items, item{prompt, fmt.Sprint(name, " ", seen[name]), box != nil && strings.EqualFold(box[1], "x")})
			}
			return ast.WalkSkipChildren, nil
		})
		if len(items) > 0 {
			return items, nil
		}
	}
	return nil, api.Errorf(api.Invalid, `there is no checklist in it; write each task as "- [ ] TEXT"`)
}

// splitItem returns the text of the item that starts a document, and the lines that are indented under it.
func splitItem(document string) (first, detail string) {
	indent := func(line string) int {
		return len(strings.ReplaceAll(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "\t", "    "))
	}
	first, rest, _ := strings.Cut(document, "\n")
	var lines []string
	least := len(document)
	for line := range strings.Lines(rest) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			// One more space before a bullet is a slip, and starts the next item.
			if indent(line) <= indent(first) || indent(line) == indent(first)+1 && bullet.MatchString(line) {
				break
			}
			least = min(least, indent(line))
		}
		lines = append(lines, line)
	}
	for i, line := range lines {
		if line != "" {
			lines[i] = strings.Repeat(" ", indent(line)-least) + strings.TrimLeft(line, " \t")
		}
	}
	return bullet.ReplaceAllString(strings.TrimRight(first, " \t\r"), ""), strings.Trim(strings.Join(lines, "\n"), "\n")
}

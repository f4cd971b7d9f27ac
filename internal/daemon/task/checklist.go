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
	// from and to are its first and last lines in the file, counted from 1.
	from, to int
}

var (
	bullet   = regexp.MustCompile(`^[ \t]*(?:[-*+]|\d+[.)])[ \t]+`)
	checkbox = regexp.MustCompile(`^\[([ xX]?)\](?:[ \t]+|$)`)
	openBox  = regexp.MustCompile(`^[-*+•\d.)\s\pZ]*\[[\s\pZ]?\][\s\pZ]*[^\s\pZ(]`)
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
		line, counted := 1, 0
		_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
			if !entering || n.Kind() != ast.KindListItem || !n.HasChildren() || n.FirstChild().Lines().Len() == 0 {
				return ast.WalkContinue, nil
			}
			start := bytes.LastIndexByte(source[:n.FirstChild().Lines().At(0).Start], '\n') + 1
			first, detail, under := splitItem(markdown[start:])
			line, counted = line+strings.Count(markdown[counted:start], "\n"), start
			box := checkbox.FindStringSubmatch(first)
			if needBox && box == nil {
				return ast.WalkContinue, nil
			}
			first = strings.TrimSpace(checkbox.ReplaceAllString(first, ""))
			if prompt := strings.TrimSpace(first + "\n\n" + detail); prompt != "" {
				name := strings.Join(strings.Fields(first), " ")
				seen[name]++
				items = append(items, item{
					prompt: prompt, identity: fmt.Sprint(name, " ", seen[name]), done: box != nil && strings.EqualFold(box[1], "x"),
					from: line, to: line + under,
				})
			}
			return ast.WalkSkipChildren, nil
		})
		if len(items) > 0 {
			return items, nil
		}
	}
	return nil, api.Errorf(api.Invalid, `there is no checklist in it; write each task as "- [ ] TEXT"`)
}

// splitItem returns the text of the item that starts a document, the lines that are indented under it, and their number.
func splitItem(document string) (first, detail string, under int) {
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
	return bullet.ReplaceAllString(strings.TrimRight(first, " \t\r"), ""), strings.Trim(strings.Join(lines, "\n"), "\n"), len(lines)
}

// leftOut warns of the lines that look like work to do and are in no open item: a box that is not written as an item or
// is under a ticked one, and text that goes on from an open item with no indent.
func leftOut(markdown string, items []item) (warnings []string) {
	const most = 5
	open := map[int]bool{}
	for _, one := range items {
		for line := one.from; line <= one.to; line++ {
			open[line] = !one.done
		}
	}
	source := []byte(markdown)
	line, counted, count := 1, 0, 0
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || n.Kind() != ast.KindParagraph && n.Kind() != ast.KindTextBlock {
			return ast.WalkContinue, nil // it returns no error
		}
		var begunOpen bool
		for i := range n.Lines().Len() {
			at := n.Lines().At(i)
			line, counted = line+strings.Count(markdown[counted:at.Start], "\n"), at.Start
			begunOpen = begunOpen || open[line]
			if words := markdown[at.Start:at.Stop]; !open[line] && (begunOpen || openBox.MatchString(words)) {
				if count++; count <= most {
					warnings = append(warnings, fmt.Sprintf("line %d is in no task: %s", line, shorten(words, 60)))
				}
			}
		}
		return ast.WalkSkipChildren, nil
	})
	if count > most {
		warnings = append(warnings, fmt.Sprintf("nor are %d more", count-most))
	}
	if count > 0 {
		warnings = append(warnings, `write each task as "- [ ] TEXT", under no ticked item, and indent its other lines`)
	}
	return warnings
}

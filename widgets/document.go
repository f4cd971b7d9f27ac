package widgets

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"construct/term"
)

// document is parsed Markdown.
type document struct {
	source  []byte
	root    ast.Node
	buttons map[ast.Node]*Action // the links that are buttons; none outside a widget
}

var markdownParser = sync.OnceValue(func() parser.Parser { return dialect().Parser() })

// dialect is GitHub's Markdown with timelines, and four states for a checklist's item.
func dialect(options ...renderer.Option) goldmark.Markdown {
	return goldmark.New(
		goldmark.WithExtensions(extension.Strikethrough, extension.Linkify,
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithParserOptions(
			parser.WithBlockParsers(util.Prioritized(timelineParser{}, 0)),
			parser.WithInlineParsers(util.Prioritized(markParser{}, 0))),
		goldmark.WithRendererOptions(options...))
}

// parse reads Markdown. Text that would take too long to parse or to draw becomes one block of plain text.
func parse(source string) document {
	d := document{source: []byte(source)}
	if affordable(d.source) {
		d.root = markdownParser().Parse(text.NewReader(d.source))
		if targetsSize(d.root) <= 2*MaxSize {
			return d
		}
	}
	block := ast.NewCodeBlock()
	block.Lines().Append(text.NewSegment(0, len(source)))
	d.root = ast.NewDocument()
	d.root.AppendChild(d.root, block)
	return d
}

const (
	maxWork  = 1 << 26 // roughly, steps of the parser
	maxCells = 1 << 16
)

// affordable estimates the parser's time, which is quadratic in nesting and in a paragraph's unmatched
// markup, and its memory, of which a table takes columns times rows however short the rows are.
func affordable(source []byte) bool {
	if len(source) > MaxSize {
		return false
	}
	var work, cells, marks, columns, deepest int
	for line := range bytes.Lines(source) {
		deepest = max(deepest, nesting(line))
		work += 8 * deepest * deepest
		trimmed := bytes.TrimSpace(line)
		if len(trimmed) == 0 {
			marks, columns = 0, 0
			continue
		}
		if len(bytes.Trim(trimmed, "|-: \t>")) == 0 {
			columns = max(columns, bytes.Count(line, []byte("|")))
		}
		if bytes.HasPrefix(trimmed, []byte("- ")) || bytes.HasPrefix(trimmed, []byte("|")) && columns > 0 {
			marks = 0
		}
		for _, c := range line {
			if strings.IndexByte("[]*_~`<", c) >= 0 {
				marks++
			}
		}
		work, cells = work+marks*len(line), cells+columns
	}
	return work <= maxWork && cells <= maxCells
}

// nesting returns how many quotes and lists a line could lie in.
func nesting(line []byte) int {
	lead := line[:len(line)-len(bytes.TrimLeft(line, " \t>-+*.)0123456789"))]
	return bytes.Count(lead, []byte(">")) + bytes.Count(lead, []byte("\t"))*2 + bytes.Count(lead, []byte(" "))
}

// targetsSize adds up the links' targets, of which one definition can make any number.
func targetsSize(n ast.Node) (size int) {
	switch n := n.(type) {
	case *ast.Link:
		size = len(n.Destination)
	case *ast.Image:
		size = len(n.Destination)
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		size += targetsSize(child)
	}
	return size
}

// text returns the words under a node, without their markup.
func (d document) text(n ast.Node) string {
	var b strings.Builder
	for _, p := range d.inlines(nil, n, term.Style{}) {
		b.WriteString(p.Text)
	}
	return b.String()
}

// literal returns the text of a block that holds no Markdown.
func (d document) literal(n ast.Node) string {
	s := string(n.Lines().Value(d.source))
	if html, ok := n.(*ast.HTMLBlock); ok && html.HasClosure() {
		s += string(html.ClosureLine.Value(d.source))
	}
	return strings.TrimRight(s, "\n")
}

func isComment(html string) bool {
	html = strings.TrimSpace(html)
	return strings.HasPrefix(html, "<!--") && strings.Index(html, "-->") == len(html)-len("-->")
}

func unescape(b []byte) string {
	return string(util.UnescapePunctuations(util.ResolveNumericReferences(util.ResolveEntityNames(b))))
}

// webLink returns a link's target if it is one that a click may open, and else nothing.
func webLink(target string) string {
	scheme, _, found := strings.Cut(strings.ToLower(target), ":")
	if !found || scheme != "http" && scheme != "https" && scheme != "mailto" || term.Visible(target) != target {
		return ""
	}
	return string(util.URLEscape([]byte(target), false))
}

package widgets

import (
	"bytes"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"construct/term"
)

var (
	kindTimeline = ast.NewNodeKind("Timeline")
	kindStep     = ast.NewNodeKind("Step")
	kindMark     = ast.NewNodeKind("Mark")
)

// timeline is a ":::timeline" block. Its children are steps, one for each line.
type timeline struct {
	ast.BaseBlock
	indents []int // of the last step and of those that it is nested in
}

func (*timeline) Kind() ast.NodeKind              { return kindTimeline }
func (t *timeline) Dump(source []byte, level int) { ast.DumpHelper(t, source, level, nil, nil) }

type step struct {
	ast.BaseBlock
	depth int
}

func (*step) Kind() ast.NodeKind              { return kindStep }
func (s *step) Dump(source []byte, level int) { ast.DumpHelper(s, source, level, nil, nil) }

type timelineParser struct{}

func (timelineParser) Trigger() []byte                             { return []byte{':'} }
func (timelineParser) Close(ast.Node, text.Reader, parser.Context) {}
func (timelineParser) CanInterruptParagraph() bool                 { return true }
func (timelineParser) CanAcceptIndentedLine() bool                 { return false }

func (timelineParser) Open(_ ast.Node, reader text.Reader, _ parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	name, fenced := bytes.CutPrefix(bytes.TrimSpace(line), []byte(":::"))
	if !fenced || !bytes.EqualFold(bytes.TrimSpace(name), []byte("timeline")) {
		return nil, parser.NoChildren
	}
	reader.AdvanceToEOL()
	return &timeline{}, parser.NoChildren
}

func (timelineParser) Continue(node ast.Node, reader text.Reader, _ parser.Context) parser.State {
	line, segment := reader.PeekLine()
	indent, _ := util.IndentWidth(line, reader.LineOffset())
	reader.AdvanceToEOL()
	words := bytes.TrimSpace(line)
	if string(words) == ":::" {
		return parser.Close
	}
	if len(words) > 0 {
		stop := segment.Stop - (len(line) - len(bytes.TrimRightFunc(line, unicode.IsSpace)))
		node.(*timeline).add(indent, text.NewSegment(stop-len(withoutBullet(words)), stop))
	}
	return parser.Continue | parser.NoChildren
}

func (t *timeline) add(indent int, words text.Segment) {
	for len(t.indents) > 0 && t.indents[len(t.indents)-1] >= indent {
		t.indents = t.indents[:len(t.indents)-1]
	}
	s := &step{depth: len(t.indents)}
	s.Lines().Append(words)
	t.indents = append(t.indents, indent)
	t.AppendChild(t, s)
}

func withoutBullet(line []byte) []byte {
	marker, rest, _ := bytes.Cut(line, []byte(" "))
	switch number := bytes.TrimLeft(marker, "0123456789"); string(number) {
	case "-", "*", "+", ".", ")":
		return bytes.TrimLeft(rest, " \t")
	}
	return line
}

// mark is the box at the start of a step or of a list's item.
type mark struct {
	ast.BaseInline
	state byte
}

func (*mark) Kind() ast.NodeKind              { return kindMark }
func (m *mark) Dump(source []byte, level int) { ast.DumpHelper(m, source, level, nil, nil) }

// markOf returns the mark that a block starts with; nil if it has none.
func markOf(block ast.Node) *mark {
	if block == nil {
		return nil
	}
	m, _ := block.FirstChild().(*mark)
	return m
}

type look struct {
	name, glyph string
	style, text term.Style
}

func (m *mark) look() look {
	if m == nil {
		return look{"plain", "•", dim, plain}
	}
	switch m.state {
	case 'x', 'X':
		return look{"done", "✓", colored(green), plain}
	case '~':
		return look{"active", "◐", colored(Accent), bold}
	case '!':
		return look{"blocked", "!", with(colored(red), term.Bold), colored(red)}
	}
	return look{"todo", "○", dim, plain}
}

func (m *mark) glyph() piece { return styled(m.look().glyph+" ", m.look().style) }

type markParser struct{}

func (markParser) Trigger() []byte { return []byte{'['} }

func (markParser) Parse(parent ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	opensItem := parent.Parent() != nil && parent.Parent().Kind() == ast.KindListItem && parent.PreviousSibling() == nil
	if parent.HasChildren() || !opensItem && parent.Kind() != kindStep {
		return nil
	}
	line, _ := reader.PeekLine()
	if len(line) < 3 || line[2] != ']' || bytes.IndexByte([]byte("xX~! "), line[1]) < 0 ||
		len(line) > 3 && !util.IsSpace(line[3]) {
		return nil
	}
	reader.Advance(len(line) - len(bytes.TrimLeft(line[3:], " \t")))
	return &mark{state: line[1]}
}

package widgets

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"construct/term"
)

// inlines appends the pieces of a node's children.
func (d document) inlines(out []piece, parent ast.Node, style term.Style) []piece {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		out = d.inline(out, n, style)
	}
	return out
}

func (d document) inline(out []piece, n ast.Node, style term.Style) []piece {
	switch n := n.(type) {
	case *ast.Text:
		text := string(n.Value(d.source))
		if !n.IsRaw() {
			text = unescape(n.Value(d.source))
		}
		out = append(out, words(text, style))
		// Agents write a line for each fact and mean it, as in a chat.
		if n.HardLineBreak() || n.SoftLineBreak() {
			out = append(out, styled(lineBreak, plain))
		}
		return out
	case *ast.CodeSpan:
		style.Fg = term.Indexed(Accent)
	case *ast.Emphasis:
		if n.Level > 1 {
			return d.inlines(out, n, with(style, term.Bold))
		}
		style.Attr |= term.Italic
	case *gfm.Strikethrough:
		style.Attr |= term.Strike
	case *ast.AutoLink:
		return append(out, words(string(n.Label(d.source)), linked(style, d.autoTarget(n))))
	case *ast.Link:
		if a := d.buttons[n]; a != nil {
			return append(out, button(a))
		}
		return d.link(out, n, unescape(n.Destination), style)
	case *ast.Image:
		return d.link(out, n, unescape(n.Destination), style)
	case *ast.RawHTML:
		switch html := string(n.Segments.Value(d.source)); {
		case isBreak(html):
			return append(out, styled(lineBreak, plain))
		case !isComment(html):
			return append(out, words(html, style))
		}
	}
	return d.inlines(out, n, style)
}

// link shows its target beside its text: not every terminal can, and text can lie.
func (d document) link(out []piece, n ast.Node, target string, style term.Style) []piece {
	start := len(out)
	out = d.inlines(out, n, linked(style, target))
	switch {
	case len(out) == start:
		return append(out, words(target, linked(style, target)))
	case target == "", len(out) == start+1 && out[start].Text == target:
		return out
	}
	return append(out, words(" ("+target+")", dim))
}

func (d document) autoTarget(n *ast.AutoLink) string {
	if n.AutoLinkType == ast.AutoLinkEmail {
		return "mailto:" + string(n.URL(d.source))
	}
	return string(n.URL(d.source))
}

func linked(style term.Style, target string) term.Style {
	style.Link = webLink(target)
	if style.Link != "" {
		style.Fg, style.Underline = term.Indexed(Accent), term.SingleUnderline
	}
	return style
}

func button(a *Action) piece {
	text := "[" + a.Label + "]"
	if a.Key != "" {
		text = "[" + a.Label + " (" + a.Key + ")]"
	}
	return piece{term.Span{Text: text, Style: with(colored(Accent), term.Bold|term.Reverse)}, a}
}

func words(text string, style term.Style) piece {
	return styled(term.Visible(strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\t", " ")), style)
}

func isBreak(html string) bool { return strings.EqualFold(strings.Trim(html, "</ >"), "br") }

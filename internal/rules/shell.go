package rules

import (
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// word is a word of a command, with its quotes removed.
type word struct {
	text    string // up to the first part that is not known
	unknown bool   // it holds an expansion
	glob    bool   // it holds an unquoted *, ? or [
}

// command is one program that a line may start.
type command struct {
	assignments []string // the variables set for it
	words       []word
}

// line is what a shell line does, as far as its text says.
type line struct {
	commands      []command // at any depth, also inside substitutions
	reads, writes []word    // the files of redirections

	// These meet only deny and ask rules: wrappers, and what launchers such as `sh -c` may run and open.
	wrapped                       []command
	launchedReads, launchedWrites []word

	changesFolder bool
	unknown       string // the first reason why the text does not say all that it does
	depth         int
}

const (
	maxLine  = 256 << 10
	maxDepth = 8
)

func (l *line) cannotKnow(why string) {
	if l.unknown == "" {
		l.unknown = why
	}
}

// anyCommand notes a place at which the line may start any program.
func (l *line) anyCommand(why string) {
	l.cannotKnow(why)
	l.commands = append(l.commands, command{words: []word{{unknown: true}}})
}

func isOddControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// parse adds what a piece of shell text does.
func (l *line) parse(text string) {
	if len(text) > maxLine || l.depth >= maxDepth {
		l.anyCommand("it is too long or too deeply nested to read")
		return
	}
	if strings.ContainsFunc(text, isOddControl) { // shells and the parser differ on these
		l.anyCommand("it holds a control character")
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(text), "")
	if err != nil {
		l.anyCommand("it does not parse as a shell line")
		return
	}
	l.depth++
	syntax.Walk(file, l.visit)
	l.depth--
}

func (l *line) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.CallExpr:
		l.call(n)
	case *syntax.Redirect:
		l.redirect(n)
	case *syntax.CmdSubst, *syntax.ProcSubst:
		l.cannotKnow("it uses the output of another command")
	case *syntax.ParamExp:
		l.cannotKnow("it uses a variable")
		if n.Index != nil || n.Slice != nil || n.Excl || n.Exp != nil && n.Exp.Op == syntax.OtherParamOps {
			l.anyCommand("")
		}
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		l.anyCommand("it does arithmetic, which can run a command that a variable holds")
	case *syntax.DeclClause, *syntax.ForClause:
		l.cannotKnow("it sets a variable")
	case *syntax.FuncDecl:
		l.cannotKnow("it defines a function")
	case *syntax.TestClause, *syntax.CoprocClause, *syntax.CaseClause, *syntax.ExtGlob, *syntax.ArrayExpr:
		l.cannotKnow("it uses shell syntax that rules do not cover")
	}
	return true
}

func (l *line) call(n *syntax.CallExpr) {
	var c command
	for _, a := range n.Assigns {
		if a.Index != nil {
			l.anyCommand("it sets an element of an array, whose index can run a command")
		}
		c.assignments = append(c.assignments, a.Name.Value+"="+unquote(a.Value).text)
	}
	for _, arg := range n.Args {
		w := unquote(arg)
		if w.unknown {
			l.cannotKnow("it holds a word that the shell expands")
		}
		c.words = append(c.words, w)
	}
	if len(c.words) == 0 {
		l.cannotKnow("it sets a variable")
		return
	}
	l.add(c)
}

func (l *line) redirect(n *syntax.Redirect) {
	if n.N != nil && strings.HasPrefix(n.N.Value, "{") {
		l.cannotKnow("it sets a variable")
	}
	file := unquote(n.Word)
	switch n.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return
	case syntax.DplIn, syntax.DplOut:
		if !file.unknown && strings.Trim(file.text, "0123456789-") == "" {
			return
		}
	}
	switch {
	case !file.unknown && harmless[file.text]:
		return
	case strings.HasPrefix(file.text, "/dev/tcp/"), strings.HasPrefix(file.text, "/dev/udp/"):
		l.cannotKnow("it opens a network connection")
	case file.unknown || file.glob:
		l.cannotKnow("it redirects to a file that the shell works out")
	}
	if n.Op == syntax.RdrIn {
		l.reads = append(l.reads, file)
	} else {
		l.writes = append(l.writes, file)
	}
}

var harmless = map[string]bool{"/dev/null": true, "/dev/stdout": true, "/dev/stderr": true, "/dev/stdin": true}

// unquote returns a word as the program gets it. A leading ~ stays, and a quoted one becomes ./~.
func unquote(w *syntax.Word) (out word) {
	if w == nil {
		return out
	}
	var text strings.Builder
	var braces bool
	var add func(parts []syntax.WordPart, quoted bool)
	add = func(parts []syntax.WordPart, quoted bool) {
		for _, part := range parts {
			if out.unknown {
				return
			}
			switch p := part.(type) {
			case *syntax.Lit:
				braces = braces || !quoted && strings.Contains(p.Value, "{")
				out.glob = unescape(&text, p.Value, quoted) || out.glob
			case *syntax.SglQuoted:
				out.unknown = p.Dollar
				if !p.Dollar {
					text.WriteString(p.Value)
				}
			case *syntax.DblQuoted:
				out.unknown = p.Dollar
				add(p.Parts, true)
			default:
				out.unknown = true
			}
		}
	}
	add(w.Parts, false)
	out.text = text.String()
	if before, after, _ := strings.Cut(out.text, "{"); braces &&
		(strings.Contains(after, ",") || strings.Contains(after, "..")) {
		out.text, out.unknown = before, true
	}
	first, _ := w.Parts[0].(*syntax.Lit)
	switch {
	case first != nil && strings.HasPrefix(first.Value, "=") && len(out.text) > 1 && out.text != "==":
		out.text, out.unknown = "", true // zsh expands =name to a program's path
	case strings.HasPrefix(out.text, "~") && (first == nil || !strings.HasPrefix(first.Value, "~")):
		out.text = "./" + out.text
	}
	return out
}

// unescape removes a literal's backslashes, and reports whether it holds a pattern.
func unescape(to *strings.Builder, literal string, quoted bool) (glob bool) {
	for i := 0; i < len(literal); i++ {
		c := literal[i]
		if c == '\\' && i+1 < len(literal) && (!quoted || strings.IndexByte("$`\"\\\n", literal[i+1]) >= 0) {
			i++
			if literal[i] != '\n' {
				to.WriteByte(literal[i])
			}
			continue
		}
		glob = glob || !quoted && (c == '*' || c == '?' || c == '[' && len(literal) > 1)
		to.WriteByte(c)
	}
	return glob
}

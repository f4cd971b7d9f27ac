// Package code finds what the review view colours in a line of source: its keywords, strings and comments, and the
// words that differ from another line.
//
// The scanner is small on purpose. The highlighting libraries register hundreds of grammars when the program starts,
// which every command and every agent's hook would pay for.
package code

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	Text Kind = iota
	Keyword
	String
	Number
	Comment
	Call // a name before an opening bracket
	Kinds
)

// Token is a run of a line, from Start up to End, in bytes.
type Token struct {
	Start, End int
	Kind       Kind
}

// State says what a line starts inside: nothing if 0, or else the span with that number, counted from 1.
type State uint8

// span is a string or a comment.
type span struct {
	open, close string // without close, it runs to the end of the line
	kind        Kind
	multiline   bool
	raw         bool // a backslash escapes nothing
	longest     int  // if not 0, an opening mark that is not closed within so many bytes is no span
	afterSpace  bool // it opens only at the start of a word
}

// Language is the lexical rules of one family of files. A nil Language finds no tokens.
type Language struct {
	spans    []span
	keywords map[string]bool
	foldCase bool
}

// Scan returns the tokens of a line, apart from plain text, and the state of the next line.
func (l *Language) Scan(line string, state State) (tokens []Token, next State) {
	next = l.scan(line, state, func(t Token) { tokens = append(tokens, t) })
	return tokens, next
}

// Skip is Scan for a line that is not shown.
func (l *Language) Skip(line string, state State) State { return l.scan(line, state, nil) }

func (l *Language) scan(line string, state State, emit func(Token)) State {
	if l == nil {
		return 0
	}
	for at := 0; at < len(line); {
		token, body := Token{Start: at}, at
		if state == 0 && !isWord(line[at]) && line[at] != ' ' {
			state = l.opening(line, at)
			if state != 0 {
				body += len(l.spans[state-1].open)
			}
		}
		switch {
		case state != 0:
			s := l.spans[state-1]
			end, closed := s.end(line, body)
			token.End, token.Kind = end, s.kind
			if closed || !s.multiline {
				state = 0
			}
		case isWord(line[at]):
			token.End = wordEnd(line, at)
			if emit != nil {
				token.Kind = l.word(line, token)
			}
		default:
			token.End = at + 1
		}
		at = token.End
		if token.Kind != Text && emit != nil {
			emit(token)
		}
	}
	return state
}

func (l *Language) opening(line string, at int) State {
	for i, s := range l.spans {
		if s.open[0] != line[at] || !strings.HasPrefix(line[at:], s.open) {
			continue
		}
		if s.afterSpace && at > 0 && !unicode.IsSpace(rune(line[at-1])) {
			continue
		}
		if s.longest > 0 {
			if _, closed := s.end(line[:min(len(line), at+s.longest)], at+len(s.open)); !closed {
				continue
			}
		}
		return State(i + 1)
	}
	return 0
}

// end returns where a span ends whose text starts at from.
func (s span) end(line string, from int) (end int, closed bool) {
	for i := from; i < len(line) && s.close != ""; i++ {
		if line[i] == '\\' && !s.raw {
			i++
		} else if line[i] == s.close[0] && strings.HasPrefix(line[i:], s.close) {
			return i + len(s.close), true
		}
	}
	return len(line), false
}

func (l *Language) word(line string, t Token) Kind {
	word := line[t.Start:t.End]
	if l.foldCase {
		word = strings.ToLower(word)
	}
	switch {
	case word[0] >= '0' && word[0] <= '9':
		return Number
	case l.keywords[word] && (t.Start == 0 || line[t.Start-1] != '.'):
		return Keyword
	case strings.HasPrefix(line[t.End:], "("):
		return Call
	}
	return Text
}

// isWord reports whether a byte can be part of a name. All that is not ASCII is, so no character is ever cut in two.
func isWord(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func wordEnd(line string, at int) int {
	for at < len(line) && isWord(line[at]) {
		at++
	}
	return at
}

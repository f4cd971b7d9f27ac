// Package tmuxconf turns a tmux configuration into construct's settings. It runs nothing that it reads.
package tmuxconf

import (
	"cmp"
	"strings"

	"construct/keymap"
)

// statement is the commands on one line of a file, and on the lines that continue it.
type statement struct {
	line  int
	text  string
	words []word
	open  bool // a quote or a brace in it is never closed, so it runs to the end of the file
}

// word is an argument. A block in braces is one word, which holds commands.
type word struct {
	text      string
	separates bool // it is a semicolon between two commands
	escaped   bool // it is \;, which separates the commands of a binding
}

// scanner splits a file into statements, as the "Parsing syntax" of tmux(1) says.
type scanner struct {
	text string
	at   int
	open bool // the text ended inside a quote or a block
}

func parse(text string) (statements []statement) {
	s := &scanner{text: text}
	for line := 1; s.at < len(text); {
		start := s.at
		if words := s.line(); len(words) > 0 {
			statements = append(statements, statement{line, strings.Join(strings.Fields(text[start:s.at]), " "), words, s.open})
		}
		line += strings.Count(text[start:s.at], "\n")
	}
	return statements
}

func (s *scanner) line() (words []word) {
	for s.at < len(s.text) {
		switch rest := s.text[s.at:]; {
		case rest[0] == '\n':
			s.at++
			return words
		case rest[0] == ' ' || rest[0] == '\t':
			s.at++
		case strings.HasPrefix(rest, "\\\n"):
			s.at += 2
		case rest[0] == '#' && !strings.HasPrefix(rest, "#{"):
			comment, _, _ := strings.Cut(rest, "\n")
			s.at += len(comment)
		case rest[0] == ';':
			s.at++
			words = append(words, word{text: ";", separates: true})
		case rest[0] == '{' && !isKeyOf(words):
			words = append(words, word{text: s.block()})
		default:
			start := s.at
			text := s.word()
			words = append(words, word{text: text, escaped: s.text[start:s.at] == `\;`})
		}
	}
	return words
}

// isKeyOf reports whether the word after these is the key of a binding, which older files leave unquoted even if it is a brace.
func isKeyOf(words []word) bool {
	if len(words) == 0 {
		return false
	}
	c := newCommand(words)
	return (c.name == "bind-key" || c.name == "unbind-key") && len(c.args) == 0
}

// block returns what lies between a brace and its partner.
func (s *scanner) block() string {
	start := s.at + 1
	for depth := 0; s.at < len(s.text); {
		switch s.text[s.at] {
		case '{':
			depth++
		case '}':
			depth--
		case '"', '\'':
			s.quoted(new(strings.Builder))
			continue
		case '\\':
			s.at = min(s.at+1, len(s.text)-1)
		case '#':
			if comment, _, _ := strings.Cut(s.text[s.at:], "\n"); isBlank(s.text[s.at-1]) && !strings.HasPrefix(comment, "#{") {
				s.at += len(comment)
				continue
			}
		}
		if s.at++; depth == 0 {
			return s.text[start : s.at-1]
		}
	}
	s.open = true
	return s.text[start:]
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func (s *scanner) word() string {
	var text strings.Builder
	for s.at < len(s.text) && !isBlank(s.text[s.at]) && s.text[s.at] != ';' {
		if c := s.text[s.at]; c == '"' || c == '\'' {
			s.quoted(&text)
		} else {
			s.char(&text, true)
		}
	}
	return text.String()
}

func (s *scanner) quoted(text *strings.Builder) {
	quote := s.text[s.at]
	for s.at++; s.at < len(s.text) && s.text[s.at] != quote; {
		s.char(text, quote == '"')
	}
	s.open = s.at == len(s.text)
	s.at = min(s.at+1, len(s.text))
}

// char takes one byte or, where escapes count, a backslash and the byte after it.
func (s *scanner) char(text *strings.Builder, escapes bool) {
	if escapes && s.text[s.at] == '\\' && s.at+1 < len(s.text) {
		if s.at++; s.text[s.at] == '\n' {
			s.at++
			return
		}
	}
	text.WriteByte(s.text[s.at])
	s.at++
}

// split returns the commands in some words, cut at each word that is a separator.
func split(words []word, isSeparator func(word) bool) (commands [][]word) {
	start := 0
	for i := range len(words) + 1 {
		if i == len(words) || isSeparator(words[i]) {
			if i > start {
				commands = append(commands, words[start:i])
			}
			start = i + 1
		}
	}
	return commands
}

// command is a tmux command by its whole name, with its options apart from its arguments.
type command struct {
	name    string
	options map[byte]string
	args    []word
}

// takesValue lists, for each command that is read, the options that have a value.
var takesValue = map[string]string{
	"bind-key": "NT", "unbind-key": "T", "set-option": "t", "split-window": "celptF", "new-window": "cenFt",
	"display-popup": "bcdehsStTwxy", "run-shell": "cdt", "confirm-before": "cpt", "command-prompt": "IptT",
	"send-keys": "cNt", "resize-pane": "txy", "choose-tree": "FfKOt", "switch-client": "ctT", "select-pane": "tT",
}

func newCommand(words []word) command {
	c := command{name: cmp.Or(keymap.TmuxAliases[words[0].text], words[0].text), options: map[byte]string{}}
	valued := cmp.Or(takesValue[c.name], "st")
	for words = words[1:]; len(words) > 0 && len(words[0].text) > 1 && words[0].text[0] == '-'; {
		letters := words[0].text[1:]
		if words = words[1:]; letters == "-" {
			break
		}
		for i := 0; i < len(letters); i++ {
			var value string
			if strings.IndexByte(valued, letters[i]) >= 0 {
				if value = letters[i+1:]; value == "" && len(words) > 0 {
					value, words = words[0].text, words[1:]
				}
				letters = letters[:i+1]
			}
			c.options[letters[i]] = value
		}
	}
	c.args = words
	return c
}

func (c command) has(option byte) bool {
	_, ok := c.options[option]
	return ok
}

// arg returns an argument, or "".
func (c command) arg(n int) string {
	if n < len(c.args) {
		return c.args[n].text
	}
	return ""
}

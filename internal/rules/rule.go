// Package rules decides tool calls by the user's rules, which are written as in Claude Code: Bash(npm test *),
// Edit(src/**), Read(.env), WebFetch(domain:go.dev), or a tool's name. It holds no state and starts no process.
package rules

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/kballard/go-shellquote"

	"construct/harness"
)

// The names that stand for a kind of call in any harness.
const (
	Bash     = "Bash"
	Edit     = "Edit"
	Read     = "Read"
	WebFetch = "WebFetch"
)

// MaxLength is the size in bytes of the longest rule.
const MaxLength = 4 << 10

// aliases are Claude Code's other names for those.
var aliases = map[string]string{"Write": Edit, "MultiEdit": Edit, "NotebookEdit": Edit}

// Rule is one parsed rule.
type Rule struct {
	Effect harness.Effect
	Text   string // as the user wrote it
	ID     string // for the caller's own use

	tool    string
	spec    string   // empty matches every call of the tool
	command wildcard // of a Bash rule
	path    pathPattern
}

var form = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^([\w*][\w.*:/-]*)(?:\((.*)\))?$`) })

// Parse reads a rule. Its error says how to write it instead.
func Parse(effect harness.Effect, text string) (Rule, error) {
	r := Rule{Effect: effect, Text: strings.TrimSpace(text)}
	if len(r.Text) > MaxLength {
		return r, fmt.Errorf("a rule is over the limit of %d KiB", MaxLength>>10)
	}
	if err := r.parse(); err != nil {
		return r, fmt.Errorf("the rule %q is malformed: %w", text, err)
	}
	return r, nil
}

func (r *Rule) parse() error {
	parts := form().FindStringSubmatch(r.Text)
	if parts == nil {
		return errors.New("write Tool or Tool(pattern), as in Bash(npm test *) or Edit(src/**)")
	}
	r.tool, r.spec = parts[1], strings.TrimSpace(parts[2])
	for _, name := range []string{Bash, Edit, Read, WebFetch} {
		if strings.EqualFold(r.tool, name) {
			r.tool = name
		}
	}
	if name, ok := aliases[r.tool]; ok {
		r.tool = name
	}
	switch {
	case r.spec == "" && strings.HasSuffix(r.Text, ")"):
		return fmt.Errorf("the brackets are empty; %s alone matches every call", r.tool)
	case r.spec == "" || r.spec == "*" && r.tool != Edit && r.tool != Read:
		r.spec = ""
	case r.tool == Bash:
		return r.parseCommand()
	case r.tool == Edit || r.tool == Read:
		if !doublestar.ValidatePattern(r.spec) || strings.Contains("/"+r.spec+"/", "/../") {
			return errors.New("write a path pattern without .., as in src/**, *.md, ~/notes/** or //tmp/**")
		}
		r.path = newPathPattern(r.spec, r.Effect != harness.Allow)
	case r.tool == WebFetch:
		domain, ok := strings.CutPrefix(r.spec, "domain:")
		if !ok || domain == "" || strings.ContainsAny(domain, "/ ") {
			return errors.New("write it like WebFetch(domain:example.com)")
		}
		r.spec = strings.ToLower(domain)
	default:
		return errors.New("only Bash, Edit, Read and WebFetch take a pattern; other tools go by their name alone")
	}
	return nil
}

func (r *Rule) parseCommand() error {
	spec := r.spec
	if stem, ok := strings.CutSuffix(spec, ":*"); ok {
		spec = stem + " *"
	}
	words, err := shellquote.Split(spec)
	if err != nil {
		return errors.New("a quote in it is not closed")
	}
	for _, word := range strings.Fields(spec) {
		if operators[word] && !strings.ContainsAny(spec, `"'`) {
			return fmt.Errorf("a line is matched one command at a time, so %s never matches; write a rule for each", word)
		}
	}
	r.command = newWildcard(join(words))
	return nil
}

var operators = map[string]bool{"&&": true, "||": true, "|": true, "|&": true, ";": true, "&": true}

// innerSpace stands for a space inside a word, so that the program "npm test" is not npm with an argument.
const innerSpace = "\x00"

func join(words []string) string {
	var text strings.Builder
	for i, word := range words {
		if i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(strings.ReplaceAll(word, " ", innerSpace))
	}
	return text.String()
}

// wildcard is a pattern in which * stands for any text. If it ends in " *", it also matches without that.
type wildcard struct {
	parts []string // the text between the stars
	short []string // those of the pattern without its last " *"
}

func newWildcard(pattern string) wildcard {
	w := wildcard{parts: strings.Split(pattern, "*")}
	if stem, ok := strings.CutSuffix(pattern, " *"); ok {
		w.short = strings.Split(stem, "*")
	}
	return w
}

func (w wildcard) match(text string) bool {
	return matchParts(w.parts, text) || w.short != nil && matchParts(w.short, text)
}

func (w wildcard) exact() bool { return len(w.parts) == 1 }

// mayMatch reports whether it could match a text of which only the start is known.
func (w wildcard) mayMatch(start string) bool {
	return strings.HasPrefix(w.parts[0], start) || !w.exact() && strings.HasPrefix(start, w.parts[0]) ||
		w.match(strings.TrimSuffix(start, " ")) // the rest may be nothing
}

func matchParts(parts []string, text string) bool {
	text, ok := strings.CutPrefix(text, parts[0])
	if !ok || len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}

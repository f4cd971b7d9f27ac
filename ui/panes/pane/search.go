package pane

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"construct/keymap"
	"construct/term"
)

// maxQuery bounds the text of a search, in bytes.
const maxQuery = 1024

// search looks for a regular expression or, while the text is not a whole one, for that text.
// Case counts only if it has a capital.
type search struct {
	query   string
	back    bool
	failing bool

	pattern  *regexp.Regexp
	compiled string // the query that pattern was made from

	editing     bool   // the prompt is open
	previous    string // the query before that
	cursor, top pos    // where the view was then
}

func (s *search) prompt() string {
	prompt := "Search down"
	if s.back {
		prompt = "Search up"
	}
	if s.failing {
		prompt += " (no match)"
	}
	return prompt + ": " + s.query
}

// matches returns the start and the end of each match in text, but for empty ones.
func (s *search) matches(text string) [][]int {
	if s.query == "" {
		return nil
	}
	if s.compiled != s.query {
		s.pattern, s.compiled = compile(s.query), s.query
	}
	return slices.DeleteFunc(s.pattern.FindAllStringIndex(text, -1), func(span []int) bool { return span[0] == span[1] })
}

func compile(query string) *regexp.Regexp {
	flags, escaped := "(?i)", false
	for _, r := range query {
		if unicode.IsUpper(r) && !escaped { // \S is no capital
			flags = ""
		}
		escaped = r == '\\' && !escaped
	}
	if pattern, err := regexp.Compile(flags + query); err == nil {
		return pattern
	}
	return regexp.MustCompile(flags + regexp.QuoteMeta(strings.ToValidUTF8(query, "")))
}

func (c *copyMode) startSearch(back bool) {
	c.search = search{back: back, editing: true, previous: c.search.query, cursor: c.cursor, top: c.top}
}

// searchWord looks for the word under the cursor.
func (c *copyMode) searchWord(back bool) {
	if bigClass(c.doc.char(c.cursor)) != letter {
		return
	}
	from, to := c.doc.runStart(c.cursor, wordClass), c.doc.next(c.doc.runEnd(c.cursor, wordClass))
	c.cursor, c.search = from, search{query: regexp.QuoteMeta(c.doc.text(from.line)[from.off:to.off]), back: back}
	c.findNext(back)
}

// editSearch takes input for the prompt. The view follows each change.
func (c *copyMode) editSearch(e keymap.Event) {
	s, query := &c.search, c.search.query
	switch name := e.Key.String(); {
	case e.Kind == keymap.PasteEvent:
		first, _, _ := strings.Cut(strings.ReplaceAll(e.Text, "\r", "\n"), "\n")
		query += term.Visible(first)
	case name == "Enter":
		s.editing = false
		if query == "" || s.failing {
			s.query = cmp.Or(query, s.previous)
			c.findNext(s.back)
		}
		return
	case name == "Ctrl+R" || name == "Up" || name == "Ctrl+S" || name == "Down":
		s.query, s.back = cmp.Or(query, s.previous), name == "Ctrl+R" || name == "Up"
		c.findNext(s.back)
		return
	case name == "Esc" || name == "Ctrl+G" || name == "Ctrl+C":
		c.top, *s = s.top, search{cursor: s.cursor}
		c.moveTo(s.cursor)
		return
	case name == "Backspace" || name == "Ctrl+H":
		_, size := utf8.DecodeLastRuneInString(query)
		query = query[:len(query)-size]
	case name == "Ctrl+U" || name == "Ctrl+W":
		query = ""
	default:
		query += e.Key.Text
	}
	c.setQuery(query)
}

func (c *copyMode) setQuery(query string) {
	switch s := &c.search; {
	case len(query) > maxQuery:
		c.view.notice = "That is too long to search for"
	case query == s.query:
	case s.query != "" && strings.HasPrefix(query, s.query) && query == regexp.QuoteMeta(query):
		// A longer plain text matches nowhere that the shorter one did not, so the search goes on from where it is.
		s.query = query
		atCursor := func(span []int) bool { return span[0] == c.cursor.off }
		if !s.failing && !slices.ContainsFunc(s.matches(c.doc.text(c.cursor.line)), atCursor) {
			c.findNext(s.back)
		}
	default:
		s.query, s.failing, c.top = query, false, s.top
		c.moveTo(s.cursor)
		c.findNext(s.back)
	}
}

// findNext moves to the next match from the cursor, going round the ends. It fetches no more history than it needs.
func (c *copyMode) findNext(back bool) {
	s, d := &c.search, &c.doc
	if s.query == "" {
		return
	}
	match, found := c.scan(c.cursor, back)
	if !found && d.more {
		c.fetchOlder(largePage, func() { c.findNext(back) })
		return
	}
	switch {
	case found:
	case back:
		match, found = c.scan(pos{d.last(), len(d.text(d.last()))}, back)
	default:
		match, found = c.scan(pos{d.first, -1}, back)
	}
	s.failing = !found
	if !found {
		if !s.editing {
			c.view.notice = "No match for " + s.query
		}
		return
	}
	// The prompt covers the last row.
	if y, onShow := c.rowOf(match); !onShow || s.editing && y == c.height()-1 {
		c.top, _ = d.down(match, -c.height()/2)
		if last := c.lastTop(); c.top.compare(last) > 0 {
			c.top, _ = d.down(last, 1)
		}
	}
	c.moveTo(match)
}

// scan returns the nearest match before or after from.
func (c *copyMode) scan(from pos, back bool) (match pos, found bool) {
	step := 1
	if back {
		step = -1
	}
	for n := from.line; n >= c.doc.first && n <= c.doc.last() && !found; n += step {
		for _, span := range c.search.matches(c.doc.text(n)) {
			if p := (pos{n, span[0]}); p.compare(from)*step > 0 && (back || !found) {
				match, found = p, true
			}
		}
	}
	return match, found
}

func (c *copyMode) markMatches(start pos, row term.Row) term.Row {
	const black, yellow, magenta = 0, 11, 13
	// A match may reach into this row from the one above, or out of it.
	end := start.off + len(term.Plain(row.Spans))
	for _, span := range c.search.matches(c.doc.text(start.line)) {
		off, size := span[0], span[1]-span[0]
		if off+size <= start.off || off >= end {
			continue
		}
		style := term.Style{Fg: term.Indexed(black), Bg: term.Indexed(yellow), Underline: term.SingleUnderline}
		if (pos{start.line, off}) == c.cursor {
			style.Bg, style.Attr = term.Indexed(magenta), term.Bold
		}
		row = restyle(row, off-start.off, off+size-start.off, style)
	}
	return row
}

package pane

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"construct/keymap"
	"construct/term"
	"construct/ui/screen"
)

// pickLetters are the labels, those that are easiest to reach first.
const pickLetters = "asdfjklghqweruioptyzxcvbnm"

var pickable = sync.OnceValue(func() *regexp.Regexp {
	const name = `[\pL\pN_.@+~-]`
	return regexp.MustCompile(strings.Join([]string{
		"[a-z][a-z0-9+]*://[^\\s<>\"'`│]+",                         // a URL
		`git@[\w.-]+:[\w./~-]+`,                                    // a git remote
		name + `*(?:/` + name + `+)+/?(?::\d+){0,2}`,               // a path, perhaps with a line and a column
		`[\pL\pN_.-]*[\pL\pN_]{2}\.[a-zA-Z]\w{0,7}\b(?::\d+){0,2}`, // a file's name
		`\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`,
		`\b[0-9a-f]{7,64}\b`,
	}, "|"))
})

// picker labels the paths, URLs and hashes on show, to be copied by typing a label.
type picker struct {
	picks  []pick
	typed  string
	leaves bool // copy mode was entered only for this
}

type pick struct {
	at          pos
	text, label string
}

// findPicks returns the start and the end of each piece of a line that is worth picking.
func findPicks(text string) (spans [][]int) {
	for _, span := range pickable().FindAllStringIndex(text, -1) {
		found := strings.TrimRight(text[span[0]:span[1]], ".,;:!?")
		for _, pair := range []string{"()", "[]", "{}"} {
			if strings.Count(found, pair[:1]) < strings.Count(found, pair[1:]) {
				found = found[:strings.LastIndex(found, pair[1:])]
			}
		}
		if strings.Trim(found, "0123456789/.") != "" || len(found) >= 7 && !strings.ContainsAny(found, "/.") { // not 3/4
			spans = append(spans, []int{span[0], span[0] + len(found)})
		}
	}
	return spans
}

func (c *copyMode) startPicking() {
	var picks []pick
	var texts []string // each once, the lowest on the screen first
	rows := c.rowsOnShow()
	for n := rows[len(rows)-1].line; n >= rows[0].line; n-- {
		for _, span := range findPicks(c.doc.text(n)) {
			p := pick{at: pos{n, span[0]}, text: c.doc.text(n)[span[0]:span[1]]}
			if !slices.Contains(rows, c.doc.rowStart(p.at)) || len(texts) == len(pickLetters)*len(pickLetters) {
				continue
			}
			if !slices.Contains(texts, p.text) {
				texts = append(texts, p.text)
			}
			picks = append(picks, p)
		}
	}
	if len(picks) == 0 {
		c.view.notice = "No path, URL or hash is on the screen"
		return
	}
	for i := range picks {
		picks[i].label = pickLabel(slices.Index(texts, picks[i].text), len(texts))
	}
	c.picker = &picker{picks: picks}
}

// pickLabel returns label n of so many. As few of them as possible have two letters.
func pickLabel(n, of int) string {
	const letters = len(pickLetters)
	single := letters - max(0, of-2)/(letters-1)
	if n < single {
		return pickLetters[n : n+1]
	}
	n -= single
	return string([]byte{pickLetters[single+n/letters], pickLetters[n%letters]})
}

// pickKey takes a letter of a label. A capital pastes the text as well, and any other key cancels.
func (c *copyMode) pickKey(e keymap.Event) {
	p, letter := c.picker, e.KeyName()
	p.typed += strings.ToLower(letter)
	i := slices.IndexFunc(p.picks, func(it pick) bool { return len(letter) == 1 && strings.HasPrefix(it.label, p.typed) })
	if i >= 0 && p.picks[i].label != p.typed {
		return
	}
	c.picker = nil
	if i >= 0 || p.leaves {
		c.leave()
	}
	if i < 0 {
		return
	}
	source, text := c.view.source, p.picks[i].text
	source.Copy(text)
	c.view.notice = "Copied " + text
	if letter != strings.ToLower(letter) {
		source.Send(keymap.Event{Kind: keymap.PasteEvent, Text: text})
	}
}

func (c *copyMode) markPicks(start pos, row term.Row) term.Row {
	if c.picker == nil {
		return row
	}
	const green = 2
	for _, p := range c.picker.picks {
		if p.at.line == start.line && strings.HasPrefix(p.label, c.picker.typed) {
			from := p.at.off - start.off
			row = restyle(row, from, from+len(p.text), term.Style{Fg: term.Indexed(green), Underline: term.SingleUnderline})
		}
	}
	return row
}

// drawLabels draws what is left to type of each label, over the start of its text.
func (c *copyMode) drawLabels(s *screen.Screen) {
	const black, yellow = 0, 11
	style := term.Style{Fg: term.Indexed(black), Bg: term.Indexed(yellow), Attr: term.Bold}
	x, y, width, _ := c.view.GetRect()
	rows := c.rowsOnShow()
	for _, p := range c.picker.picks {
		rest, possible := strings.CutPrefix(p.label, c.picker.typed)
		row, column := slices.Index(rows, c.doc.rowStart(p.at)), c.doc.column(p.at)-c.left
		if possible && row >= 0 && column >= 0 && column < width {
			s.PutRow(x+column, y+row, min(len(rest), width-column), term.Row{Spans: []term.Span{{Text: rest, Style: style}}})
		}
	}
}

package pane

import (
	"strings"

	"construct/keymap"
)

// maxCount bounds the count typed before a command.
const maxCount = 99999

// command is something to do in copy mode, and its keys in each key set.
type command struct {
	vi, emacs string
	run       func()
}

// keyState is what the keys so far have left unfinished or worth remembering.
type keyState struct {
	bound   map[keymap.Key]func()
	count   int
	jump    jump // the last one
	jumping bool // the next key is its character
}

func (c *copyMode) commands() []command {
	d := &c.doc
	to := func(target func(pos) pos) func() { return func() { c.moveTo(target(c.cursor)) } }
	word := func(target func(pos, class) pos, of class) func() {
		return to(func(p pos) pos { return target(p, of) })
	}
	inLine := func(target func(n int) pos) func() { return to(func(p pos) pos { return target(p.line) }) }
	aim := func(j jump) func() { return func() { c.keys.jump, c.keys.jumping = j, true } }
	return []command{
		{"h Left BSpace", "C-b Left", to(d.prev)},
		{"l Right", "C-f Right", to(d.next)},
		{"k Up", "C-p Up", func() { c.moveDown(-1) }},
		{"j Down", "C-n Down", func() { c.moveDown(1) }},
		{"w", "", word(d.nextWord, wordClass)},
		{"W", "", word(d.nextWord, bigClass)},
		{"e", "", word(d.nextWordEnd, wordClass)},
		{"E", "", word(d.nextWordEnd, bigClass)},
		{"", "M-f", to(d.pastWord)},
		{"b", "M-b", word(d.prevWord, wordClass)},
		{"B", "", word(d.prevWord, bigClass)},
		{"0 Home", "C-a Home", inLine(func(n int) pos { return pos{n, 0} })},
		{"^", "M-m", inLine(d.indent)},
		{"$ End", "", inLine(d.lastChar)},
		{"", "C-e End", inLine(d.end)},
		{"{", "M-{", inLine(func(n int) pos { return d.paragraph(n, -1) })},
		{"}", "M-}", inLine(func(n int) pos { return d.paragraph(n, 1) })},
		{"f", "f", aim(jump{})},
		{"F", "F", aim(jump{back: true})},
		{"t", "t", aim(jump{till: true})},
		{"T", "T", aim(jump{back: true, till: true})},
		{";", ";", to(func(p pos) pos { return d.jump(p, c.keys.jump) })},
		{",", ",", to(func(p pos) pos { j := c.keys.jump; j.back = !j.back; return d.jump(p, j) })},
		{"H", "M-R", func() { c.moveToRow(0) }},
		{"M", "M-r", func() { c.moveToRow(c.height() / 2) }},
		{"L", "", func() { c.moveToRow(c.height() - 1) }},

		{"C-y K C-Up", "C-Up", func() { c.scroll(-1) }},
		{"C-e J C-Down", "C-Down", func() { c.scroll(1) }},
		{"C-u", "M-Up", func() { c.page(-(c.height() + 1) / 2) }},
		{"C-d", "M-Down", func() { c.page((c.height() + 1) / 2) }},
		{"C-b PageUp", "M-v PageUp", func() { c.page(-max(c.height()-2, 1)) }},
		{"C-f PageDown", "C-v Space PageDown", func() { c.page(max(c.height()-2, 1)) }},
		{"g", "M-<", c.toOldest},
		{"G", "M->", c.toNewest},

		{"?", "C-r", func() { c.startSearch(true) }},
		{"/", "C-s", func() { c.startSearch(false) }},
		{"n", "n", func() { c.findNext(c.search.back) }},
		{"N", "N", func() { c.findNext(!c.search.back) }},
		{"#", "", func() { c.searchWord(true) }},
		{"*", "", func() { c.searchWord(false) }},

		{"v", "", func() { c.selectBy(characters) }},
		{"Space", "C-Space", func() { c.selection = selection{}; c.selectBy(characters) }},
		{"V", "", func() { c.selectBy(lines) }},
		{"C-v", "R", func() { c.selectBy(rectangle) }},
		{"o", "C-x", c.swapEnds},
		{"y Enter C-j", "M-w C-w Enter", func() { c.copySelection(); c.leave() }},
		{"Escape", "Escape C-g", c.cancel},
		{"q C-c", "q C-c", c.leave},
	}
}

// bind returns the commands by key.
func (c *copyMode) bind() map[keymap.Key]func() {
	bound := map[keymap.Key]func(){}
	for _, cmd := range c.commands() {
		names := cmd.vi
		if c.emacs {
			names = cmd.emacs
		}
		for _, e := range keymap.Typed(strings.Fields(names)...) {
			bound[e.Key.Canonical()] = cmd.run
		}
	}
	return bound
}

// key acts on a canonical key.
func (c *copyMode) key(k keymap.Key) {
	s := &c.keys
	if s.bound == nil {
		s.bound = c.bind()
	}
	c.byWheel = false
	if c.selection.byMouse {
		c.selection = selection{} // it was copied when the button came up
	}
	run := s.bound[k]
	switch {
	case s.jumping:
		s.jumping, s.jump.char = false, string(k.Code)
		run = s.bound[keymap.Key{Code: ';'}]
	case k.Mod&^keymap.Alt == 0 && k.Code >= '0' && k.Code <= '9' && (k.Code != '0' || s.count > 0):
		s.count = min(s.count*10+int(k.Code-'0'), maxCount)
		return
	}
	if run != nil {
		c.repeat(max(s.count, 1), run)
	}
	if !s.jumping {
		s.count = 0
	}
}

// cancel drops the selection, or if there is none leaves.
func (c *copyMode) cancel() {
	if c.selection.unit == nothing {
		c.leave()
	}
	c.selection = selection{}
}

func (c *copyMode) toOldest() {
	if c.doc.more {
		c.fetchOlder(largePage, c.toOldest)
		return
	}
	c.moveTo(pos{c.doc.first, 0})
}

// toNewest goes to the last line with any text.
func (c *copyMode) toNewest() {
	c.top = c.lastTop()
	n := c.doc.last()
	for n > c.top.line && c.doc.end(n).off == 0 {
		n--
	}
	c.moveTo(c.doc.end(n))
}

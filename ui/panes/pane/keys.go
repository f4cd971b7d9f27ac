package pane

import (
	"construct/keymap"
)

// maxCount bounds the count typed before a command.
const maxCount = 99999

// Command is something to do in copy mode. The names are tmux's, where it has one.
type Command struct {
	Name, Summary string
	run           func()
}

// Commands lists the commands of copy mode.
func Commands() []Command { return new(copyMode).commands() }

// Do runs one of the Commands, in copy mode.
func (v *View) Do(name string) {
	live := !v.Copying()
	v.EnterCopyMode()
	v.inCopyMode(func(c *copyMode) {
		c.do(name)
		if c.picker != nil {
			c.picker.leaves = live
		} else if live && name == "pick-text" {
			c.leave()
		}
	})
}

// keyState is what the keys so far have left unfinished or worth remembering.
type keyState struct {
	count   int
	jump    jump // the last one
	jumping bool // the next key is its character
}

func (c *copyMode) commands() []Command {
	d := &c.doc
	to := func(target func(pos) pos) func() { return func() { c.moveTo(target(c.cursor)) } }
	word := func(target func(pos, class) pos, of class) func() {
		return to(func(p pos) pos { return target(p, of) })
	}
	inLine := func(target func(n int) pos) func() { return to(func(p pos) pos { return target(p.line) }) }
	aim := func(j jump) func() { return func() { c.keys.jump, c.keys.jumping = j, true } }
	return []Command{
		{"cursor-left", "move left", to(d.prev)},
		{"cursor-right", "move right", to(d.next)},
		{"cursor-up", "move up", func() { c.moveDown(-1) }},
		{"cursor-down", "move down", func() { c.moveDown(1) }},
		{"next-word", "go to the next word", word(d.nextWord, wordClass)},
		{"next-space", "go to the next word between blanks", word(d.nextWord, bigClass)},
		{"next-word-end", "go to the end of the word", word(d.nextWordEnd, wordClass)},
		{"next-space-end", "go to the end of the word between blanks", word(d.nextWordEnd, bigClass)},
		{"past-word", "go past the end of the word", to(d.pastWord)},
		{"previous-word", "go to the previous word", word(d.prevWord, wordClass)},
		{"previous-space", "go to the previous word between blanks", word(d.prevWord, bigClass)},
		{"start-of-line", "go to the start of the line", inLine(func(n int) pos { return pos{n, 0} })},
		{"back-to-indentation", "go to the line's first character", inLine(d.indent)},
		{"end-of-line", "go to the line's last character", inLine(d.lastChar)},
		{"past-end-of-line", "go past the line's last character", inLine(d.end)},
		{"previous-paragraph", "go up a paragraph", inLine(func(n int) pos { return d.paragraph(n, -1) })},
		{"next-paragraph", "go down a paragraph", inLine(func(n int) pos { return d.paragraph(n, 1) })},
		{"previous-prompt", "go to the prompt above", func() { c.toPrompt(-1) }},
		{"next-prompt", "go to the prompt below", func() { c.toPrompt(1) }},
		{"jump-forward", "go to a character", aim(jump{})},
		{"jump-backward", "go back to a character", aim(jump{back: true})},
		{"jump-to-forward", "go up to a character", aim(jump{till: true})},
		{"jump-to-backward", "go back up to a character", aim(jump{back: true, till: true})},
		{"jump-again", "repeat that jump", to(func(p pos) pos { return d.jump(p, c.keys.jump) })},
		{"jump-reverse", "repeat that jump the other way",
			to(func(p pos) pos { j := c.keys.jump; j.back = !j.back; return d.jump(p, j) })},
		{"top-line", "go to the top of the view", func() { c.moveToRow(0) }},
		{"middle-line", "go to the middle of the view", func() { c.moveToRow(c.height() / 2) }},
		{"bottom-line", "go to the bottom of the view", func() { c.moveToRow(c.height() - 1) }},

		{"scroll-up", "scroll up a row", func() { c.scroll(-1) }},
		{"scroll-down", "scroll down a row", func() { c.scroll(1) }},
		{"halfpage-up", "go up half a page", func() { c.page(-(c.height() + 1) / 2) }},
		{"halfpage-down", "go down half a page", func() { c.page((c.height() + 1) / 2) }},
		{"page-up", "go up a page", func() { c.page(-max(c.height()-2, 1)) }},
		{"page-down", "go down a page", func() { c.page(max(c.height()-2, 1)) }},
		{"history-top", "go to the oldest line", c.toOldest},
		{"history-bottom", "go to the newest line", c.toNewest},

		{"search-backward", "search up for a regular expression", func() { c.startSearch(true) }},
		{"search-forward", "search down for a regular expression", func() { c.startSearch(false) }},
		{"search-again", "go to the next match", func() { c.findNext(c.search.back) }},
		{"search-reverse", "go to the next match the other way", func() { c.findNext(!c.search.back) }},
		{"search-word-backward", "search up for the word at the cursor", func() { c.searchWord(true) }},
		{"search-word-forward", "search down for the word at the cursor", func() { c.searchWord(false) }},

		{"select-characters", "select by characters, or stop", func() { c.selectBy(characters) }},
		{"begin-selection", "start a new selection", func() { c.selection = selection{}; c.selectBy(characters) }},
		{"select-line", "select by lines, or stop", func() { c.selectBy(lines) }},
		{"rectangle-toggle", "select a rectangle, or stop", func() { c.selectBy(rectangle) }},
		{"other-end", "go to the selection's other end", c.swapEnds},
		{"copy-selection", "copy the selection, and stay", func() { c.copySelection(); c.selection = selection{} }},
		{"copy-and-leave", "copy the selection, and leave", func() { c.copySelection(); c.leave() }},
		{"pick-text", "copy a path, URL or hash on the screen by a letter", c.startPicking},
		{"clear-selection", "drop the selection, or else leave", c.cancel},
		{"leave-copy-mode", "leave copy mode", c.leave},
	}
}

// do runs a command, if there is one of that name, as often as the count says.
func (c *copyMode) do(name string) {
	for _, command := range c.commands() {
		if command.Name == name {
			c.repeat(max(c.keys.count, 1), command.run)
		}
	}
	if !c.keys.jumping {
		c.keys.count = 0
	}
}

// key acts on a canonical key.
func (c *copyMode) key(k keymap.Key) {
	s := &c.keys
	c.byWheel = false
	if c.selection.byMouse {
		c.selection = selection{} // it was copied when the button came up
	}
	name, _ := c.view.source.Keys().Lookup(keymap.InCopyMode, keymap.Chord{k})
	switch {
	case s.jumping:
		s.jumping, s.jump.char, name = false, string(k.Code), "jump-again"
	case k.Mod&^keymap.Alt == 0 && k.Code >= '0' && k.Code <= '9' && (s.count > 0 || k.Code != '0' && name == ""):
		s.count = min(s.count*10+int(k.Code-'0'), maxCount)
		return
	}
	c.do(name)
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

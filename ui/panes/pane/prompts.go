package pane

import (
	"regexp"
	"slices"
	"sync"
)

// promptText matches the start of the usual prompts of shells and agents.
var promptText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\(\S+\) )?([$❯›➜λ>]|\[?[\w.-]+@[\w.-]+([: ].*?)?[$#%>]|[\w~/.-]*[a-z~/][\w~/.-]*[$#])(\s|$)`)
})

// isPrompt goes by the shell's own marks (OSC 133) or, in a session that has none, by the look of a line.
func (c *copyMode) isPrompt(line int) bool {
	if len(c.prompts) == 0 {
		return promptText().MatchString(c.doc.text(line))
	}
	_, marked := slices.BinarySearch(c.prompts, int64(line))
	return marked
}

// toPrompt goes to the next prompt, or with a step of -1 the one before, and shows as much of its output as fits.
func (c *copyMode) toPrompt(step int) {
	d := &c.doc
	for n := c.cursor.line + step; n >= d.first && n <= d.last(); n += step {
		if c.isPrompt(n) {
			c.top, c.cursor, c.goal = pos{n, 0}, pos{n, 0}, 0
			c.scroll(0)
			return
		}
	}
	if step < 0 && d.more {
		c.fetchOlder(largePage, func() { c.toPrompt(step) })
		return
	}
	c.view.notice = "No further prompt"
}

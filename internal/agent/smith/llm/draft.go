package llm

import (
	"crypto/rand"
	"strings"

	"construct/harness"
)

// draft is a Reply that is still arriving.
type draft struct {
	Reply
	text, reasoning strings.Builder
	delta           func(harness.EventType, string)
}

func (d *draft) say(text string)   { d.add(&d.text, harness.Message, text) }
func (d *draft) think(text string) { d.add(&d.reasoning, harness.Reasoning, text) }

func (d *draft) add(to *strings.Builder, kind harness.EventType, text string) {
	to.WriteString(text)
	if d.delta != nil && text != "" {
		d.delta(kind, text)
	}
}

func (d *draft) reply() Reply {
	d.Role, d.Text, d.Reasoning = harness.Assistant, d.text.String(), d.reasoning.String()
	seen := map[string]bool{"": true}
	for i := range d.Calls {
		if seen[d.Calls[i].ID] { // some servers give no ids, or the same to all
			d.Calls[i].ID = NewCallID()
		}
		seen[d.Calls[i].ID] = true
	}
	return d.Reply
}

// NewCallID returns an id of a call that every provider takes.
func NewCallID() string { return "call_" + rand.Text() }

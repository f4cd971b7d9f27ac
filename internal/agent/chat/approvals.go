package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/term"
	"construct/widgets"
)

// readingTime is how long a request that replaced another must be shown before a key answers it.
const readingTime = 300 * time.Millisecond

// approvals are the requests that wait. One is shown above the prompt, and takes no key until Tab focuses it.
type approvals struct {
	requests []harness.Request
	focused  string    // the key of the request that has the keys
	replaced time.Time // when the one shown last gave way to another by itself
	cut      bool      // the one shown did not fit

	confirming bool // the user pressed "a" on the focused request, and has yet to confirm it

	form form

	denying   bool   // the editor holds a reason, or an answer
	answering bool   // it is an answer
	denied    string // the key of the request that it is for
	draft     editor // what it held before
}

func (a *approvals) index(key string) int {
	return slices.IndexFunc(a.requests, func(r harness.Request) bool { return r.Key == key })
}

func (a *approvals) shown() (r harness.Request, ok bool) {
	if len(a.requests) == 0 {
		return r, false
	}
	return a.requests[max(a.index(a.focused), 0)], true
}

func (a *approvals) set(requests []harness.Request, now time.Time) {
	before, had := a.shown()
	a.requests = slices.Clone(requests)
	if a.index(a.focused) < 0 {
		a.focused = ""
	}
	if after, _ := a.shown(); had && after.Key != before.Key {
		a.replaced = now
	}
}

// describe returns the whole of a request.
func describe(r harness.Request) (lines []term.Line) {
	heading := term.Line{{Text: "◆ " + term.Visible(r.Tool) + " ", Style: term.Style{Fg: attention.Fg, Attr: term.Bold}}}
	for text := range strings.SplitSeq(strings.TrimRight(r.Summary, "\n"), "\n") {
		lines, heading = append(lines, append(heading, term.Span{Text: term.Visible(text)})), nil
	}
	if r.Detail == r.Summary {
		return lines
	}
	return append(lines, widgets.Patch(r.Detail)...)
}

// rows returns the request shown in at most height rows, if that is enough to name it and its keys.
func (a *approvals) rows(width, height int, always bool) []term.Row {
	r, ok := a.shown()
	if !ok {
		return nil
	}
	always = always && !r.ForUser()
	r, ownKeys := a.present(r)
	const around = 2 // an empty row and the keys
	room := max(height-around, 2)
	// No more than this can show, and all of a huge request would be slow to lay out for every key.
	most := 4 * room * width
	a.cut = len(r.Summary) > most || len(r.Detail) > most
	r.Summary, r.Detail = r.Summary[:min(len(r.Summary), most)], r.Detail[:min(len(r.Detail), most)]
	rows := []term.Row{{}}
	for _, line := range describe(r) {
		rows = append(rows, term.Wrap(line, width)...)
	}
	a.cut = a.cut || len(rows)-1 > room
	if a.cut {
		note := "… there is more; Tab shows it all"
		if a.focused != "" {
			note = "… all of it is above"
		}
		rows = append(rows[:min(room, len(rows))], textRow(note, dim, width))
	}

	keys := "Tab to answer"
	switch {
	case a.focused != "" && ownKeys != "":
		keys = ownKeys
	case a.focused != "" && a.confirming:
		keys = "Always allow this exact call in this session? Enter yes · Esc no"
	case a.focused != "" && always:
		keys = "y approve · n deny · a always · r deny with a reason · Esc later"
	case a.focused != "":
		keys = "y approve · n deny · r deny with a reason · Esc later"
	}
	if n := len(a.requests); n > 1 {
		keys = fmt.Sprintf("%d of %d · %s", max(a.index(a.focused), 0)+1, n, keys)
	}
	return append(rows, textRow(keys, attention, width))
}

package chat

import (
	"slices"
	"strings"

	"construct/harness"
	"construct/term"
	"construct/widgets"
)

// How much of the conversation is kept for laying out afresh. The session's stored transcript has all of it.
const (
	maxEntries = 5000
	maxBytes   = 8 << 20
)

// thinkingRows is how much of streamed reasoning shows.
const thinkingRows = 3

// entry is an event, or some printed lines.
type entry struct {
	event harness.Event
	lines []term.Line
}

func (e entry) size() int {
	n := len(e.event.Text) + len(e.event.Input)
	if e.event.Output != nil {
		n += len(*e.event.Output)
	}
	for _, line := range e.lines {
		n += len(term.Plain(line))
	}
	return n
}

// rows lays the entry out, after an empty row unless it belongs to the one before.
func (e entry) rows(width int, folded bool) []term.Row {
	rows := widgets.Event(e.event, width, folded)
	for _, line := range e.lines {
		rows = append(rows, term.Wrap(line, width)...)
	}
	if len(rows) == 0 || e.event.Type == harness.ToolResult || e.event.Type == harness.ApprovalResolved {
		return rows
	}
	return slices.Insert(rows, 0, term.Row{})
}

// call is a tool call without a result, and any verdict on it. They are entered with the result, so that
// parallel calls are not mixed up.
type call struct {
	use      harness.Event
	verdicts []harness.Event
}

// transcript is the conversation: entries that are final, and after them what is still going on.
type transcript struct {
	entries  []entry
	printed  int // how many of them the terminal has
	bytes    int
	dropped  bool
	unfolded bool

	running   []call
	message   strings.Builder
	reasoning strings.Builder
}

func (t *transcript) add(e harness.Event) {
	switch e.Type {
	case harness.ToolUse:
		t.running = append(t.running, call{use: e})
		return
	case harness.ApprovalRequested:
		if len(t.running) > 0 {
			return // the call says the same
		}
	case harness.ApprovalResolved:
		// A verdict does not name its call. Among several, each result tells how its own ended.
		if len(t.running) == 1 {
			t.running[0].verdicts = append(t.running[0].verdicts, e)
		}
		if len(t.running) > 0 {
			return
		}
	case harness.ToolResult:
		if i := slices.IndexFunc(t.running, func(c call) bool { return c.use.ID == e.ID }); i >= 0 {
			t.enter(t.running[i])
			t.running = slices.Delete(t.running, i, i+1)
		}
	case harness.Message:
		if e.Role != harness.User {
			t.message.Reset()
		}
	case harness.Reasoning:
		t.reasoning.Reset()
	case harness.TurnEnded:
		if n := len(t.entries); n > 0 && t.entries[n-1].event.Message == e.Message {
			e.Message = "" // the error has just been shown
		}
		t.settle()
	case harness.SessionStarted, harness.TurnStarted, harness.UsageReported, harness.ContextReported,
		harness.QuotaReported, harness.ModelReported, harness.StateChanged, harness.ProviderEvent:
		return // bookkeeping has no rows
	}
	e.Image = nil
	t.push(entry{event: e})
}

func (t *transcript) extend(kind harness.EventType, text string) {
	if kind == harness.Reasoning {
		t.reasoning.WriteString(text)
	} else {
		t.message.WriteString(text)
	}
}

// settle makes final whatever was left unfinished, as by an interrupt.
func (t *transcript) settle() {
	for _, c := range t.running {
		t.enter(c)
	}
	if t.message.Len() > 0 {
		t.add(harness.Said(harness.Assistant, t.message.String()))
	}
	t.running = nil
	t.reasoning.Reset()
}

func (t *transcript) enter(c call) {
	t.push(entry{event: c.use})
	for _, verdict := range c.verdicts {
		t.push(entry{event: verdict})
	}
}

func (t *transcript) push(e entry) {
	t.entries = append(t.entries, e)
	t.bytes += e.size()
}

// markPrinted notes that the terminal has every entry, and forgets the oldest if there are too many.
func (t *transcript) markPrinted() {
	for len(t.entries) > maxEntries || t.bytes > maxBytes && len(t.entries) > 1 {
		t.bytes -= t.entries[0].size()
		t.entries[0] = entry{}
		t.entries, t.dropped = t.entries[1:], true
	}
	t.printed = len(t.entries)
}

// final returns the rows of the entries that the terminal lacks, or of all.
func (t *transcript) final(width int, all bool) (rows []term.Row) {
	if all {
		t.printed = 0
	}
	if all && t.dropped {
		rows = append(rows, textRow("… `construct events` has the earlier part", dim, width))
	}
	for _, e := range t.entries[t.printed:] {
		rows = append(rows, e.rows(width, !t.unfolded)...)
	}
	return rows
}

// streaming returns the rows of the message so far.
func (t *transcript) streaming(width int) []term.Row {
	return entry{event: harness.Said(harness.Assistant, t.message.String())}.rows(width, true)
}

// activity returns a few rows about the reasoning and the tool calls that are going on.
func (t *transcript) activity(width int) (rows []term.Row) {
	if text := t.reasoning.String(); t.message.Len() == 0 {
		tail := strings.ToValidUTF8(text[max(len(text)-4*thinkingRows*width, 0):], "")
		rows = widgets.Event(harness.Event{Type: harness.Reasoning, Text: tail}, width, false)
		rows = rows[max(len(rows)-thinkingRows, 0):]
	}
	for _, c := range t.running {
		rows = append(rows, widgets.Event(c.use, width, true)[0])
	}
	if len(rows) == 0 {
		return nil
	}
	return slices.Insert(rows, 0, term.Row{})
}

package harness

// bytesPerToken is about right for English and for code.
const bytesPerToken = 4

// Tally estimates what a context is made of, for a CLI that reports only its size. It counts the bytes of the
// conversation's events; what they do not account for is the CLI's own.
type Tally struct {
	Messages int64 `json:"messages,omitempty"`
	Calls    int64 `json:"calls,omitempty"`
	Results  int64 `json:"results,omitempty"`
	Used     int64 `json:"used,omitempty"` // tokens, as last reported
}

// Note counts an event.
func (t *Tally) Note(e Event) {
	switch {
	case e.Type == Message:
		t.Messages += int64(len(e.Text))
	case e.Type == ToolUse:
		t.Calls += int64(len(e.Name) + len(e.Input))
	case e.Type == ToolResult && e.Output != nil:
		t.Results += int64(len(*e.Output))
	case e.Type == ContextReported && e.Context != nil && e.Context.Used > 0:
		if e.Context.Used < t.Used/2 { // it was compacted, and what was counted is no longer there
			*t = Tally{}
		}
		t.Used = e.Context.Used
	}
}

// Parts returns estimates that add up to the reported size.
func (t Tally) Parts() (parts []ContextPart) {
	// A CLI may have cut or dropped some of what was counted.
	whole := max(t.Messages+t.Calls+t.Results, t.Used*bytesPerToken, 1)
	messages, calls, results := t.Messages*t.Used/whole, t.Calls*t.Used/whole, t.Results*t.Used/whole
	for _, p := range []ContextPart{
		{Name: "Instructions and tools", Tokens: t.Used - messages - calls - results},
		{Name: "Messages", Tokens: messages}, {Name: "Tool calls", Tokens: calls},
		{Name: "Tool results", Tokens: results},
	} {
		p.Estimated = true
		if p.Tokens > 0 {
			parts = append(parts, p)
		}
	}
	return parts
}

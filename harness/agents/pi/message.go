package pi

import (
	"encoding/json"
	"strings"

	"construct/harness"
)

// Message is one message of a conversation, as pi's events and session files hold it.
type Message struct {
	Role         string          `json:"role"`
	Content      json.RawMessage `json:"content"`
	Model        string          `json:"model"`
	StopReason   string          `json:"stopReason"`
	ErrorMessage string          `json:"errorMessage"`
	ToolCallID   string          `json:"toolCallId"`
	IsError      bool            `json:"isError"`
	Usage        struct {
		Input, Output, CacheRead, CacheWrite int64
		Cost                                 struct{ Total float64 }
	} `json:"usage"`
}

type block struct {
	Type, Text, Thinking, ID, Name string
	Arguments                      json.RawMessage
}

func (m Message) blocks() []block {
	var blocks []block
	if text := ""; json.Unmarshal(m.Content, &text) == nil {
		return []block{{Type: "text", Text: text}}
	}
	_ = json.Unmarshal(m.Content, &blocks) // the blocks that could be read are kept
	return blocks
}

// Text returns the message's text blocks.
func (m Message) Text() string {
	var texts []string
	for _, b := range m.blocks() {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// InContext returns the size of the conversation up to and including an assistant's message.
func (m Message) InContext() int64 {
	return m.Usage.Input + m.Usage.CacheRead + m.Usage.CacheWrite + m.Usage.Output
}

// Events returns what a message of the assistant, with its usage, or a tool's result says.
func (m Message) Events() []harness.Event {
	if m.Role == "toolResult" {
		return []harness.Event{harness.ToolEnded(m.ToolCallID, m.Text(), m.IsError)}
	}
	if m.Role != harness.Assistant {
		return nil
	}
	var events []harness.Event
	for _, b := range m.blocks() {
		switch {
		case b.Type == "text" && b.Text != "":
			events = append(events, harness.Said(harness.Assistant, b.Text))
		case b.Type == "thinking" && b.Thinking != "":
			events = append(events, harness.Thought(b.Thinking))
		case b.Type == "toolCall":
			events = append(events, harness.ToolCalled(b.ID, b.Name, b.Arguments))
		}
	}
	if u := m.Usage; m.InContext() > 0 {
		events = append(events, harness.Spent(harness.Usage{
			Input: u.Input + u.CacheWrite, Output: u.Output, Cached: u.CacheRead, CostUSD: u.Cost.Total,
		}))
	}
	return events
}

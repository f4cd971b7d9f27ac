package claude

import (
	"encoding/json"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// Message is a message of the Anthropic API, as Claude Code's streams and transcripts hold it.
type Message struct {
	ID      string  `json:"id"`
	Role    string  `json:"role"`
	Model   string  `json:"model"`
	Content Content `json:"content"`
	Usage   Usage   `json:"usage"`
}

// Content is a message's blocks.
type Content []Block

// Block is one part of a message.
type Block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Thinking  string          `json:"thinking"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	Content   stdio.Text      `json:"content"`
	IsError   bool            `json:"is_error"`
}

// UnmarshalJSON implements json.Unmarshaler. A string is one text block.
func (c *Content) UnmarshalJSON(data []byte) error {
	if text := ""; json.Unmarshal(data, &text) == nil {
		*c = Content{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]Block)(c))
}

// Text returns the message's text blocks.
func (m Message) Text() string {
	var texts []string
	for _, b := range m.Content {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Events returns what the message says, but for a user's text, which is not always a prompt.
func (m Message) Events() []harness.Event {
	var events []harness.Event
	for _, b := range m.Content {
		switch {
		case b.Type == "text" && m.Role != harness.User && b.Text != "":
			events = append(events, harness.Said(harness.Assistant, b.Text))
		case b.Type == "thinking" && b.Thinking != "":
			events = append(events, harness.Thought(b.Thinking))
		case b.Type == "tool_use":
			events = append(events, harness.ToolCalled(b.ID, b.Name, b.Input))
		case b.Type == "tool_result":
			events = append(events, harness.ToolEnded(b.ToolUseID, string(b.Content), b.IsError))
		}
	}
	return events
}

// Usage is the API's count of tokens.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// Spent returns the count in the common form.
func (u Usage) Spent() harness.Usage {
	return harness.Usage{Input: u.Input + u.CacheWrite, Output: u.Output, Cached: u.CacheRead}
}

// InContext returns the size of the request that the count is for.
func (u Usage) InContext() int64 { return u.Input + u.CacheRead + u.CacheWrite }

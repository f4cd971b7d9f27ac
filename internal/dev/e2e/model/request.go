package model

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Wire names a model API.
type Wire string

// The wire formats.
const (
	Anthropic Wire = "anthropic"
	Responses Wire = "responses"
	Chat      Wire = "chat"
	Gemini    Wire = "gemini"
)

// Request is one call to the model, in no particular wire format.
type Request struct {
	Wire     Wire
	Path     string
	Header   http.Header
	Body     []byte
	Model    string
	Stream   bool
	System   string
	Messages []Message
	Tools    []Tool

	Prompt  string   // the user's latest prompt
	Results []string // what the tools have returned since that prompt, oldest first

	format json.RawMessage // the schema of the answer, if one is demanded
}

// Message is one piece of a conversation. Role is "user", "assistant", "call" or "result".
type Message struct{ Role, Text string }

const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleCall      = "call"
	roleResult    = "result"
)

// Tool is a tool that the caller offers.
type Tool struct {
	Name      string
	Namespace string
	Schema    json.RawMessage
}

// Offers reports whether the request lists a tool with this name, under any prefix.
func (r Request) Offers(name string) bool {
	_, ok := r.tool(name)
	return ok
}

// Mentions reports whether the system prompt or any message holds the text.
func (r Request) Mentions(text string) bool {
	return strings.Contains(r.System, text) ||
		slices.ContainsFunc(r.Messages, func(m Message) bool { return strings.Contains(m.Text, text) })
}

// LastResult returns the latest tool result of this turn, or "".
func (r Request) LastResult() string {
	if len(r.Results) == 0 {
		return ""
	}
	return r.Results[len(r.Results)-1]
}

func (r Request) tool(name string) (Tool, bool) {
	i := slices.IndexFunc(r.Tools, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		i = slices.IndexFunc(r.Tools, func(t Tool) bool { return strings.HasSuffix(t.Name, "_"+name) })
	}
	if i < 0 {
		return Tool{}, false
	}
	return r.Tools[i], true
}

func (r *Request) add(role, text string) {
	switch role {
	case "system", "developer":
		r.System += text + "\n"
	default:
		r.Messages = append(r.Messages, Message{role, text})
	}
}

// reminder matches what CLIs add to the user's side of a conversation.
var reminder = regexp.MustCompile(`(?s)<system-reminder>.*?</system-reminder>`)

// locate finds the latest prompt, preferring one that is wanted, and returns how often the model has
// answered it. CLIs put messages of their own around a prompt, so the last one is not always it.
func (r *Request) locate(wanted func(string) bool) (step int) {
	at := -1
	for i, m := range slices.Backward(r.Messages) {
		if m.Role == roleAssistant && i+1 < len(r.Messages) && r.Messages[i+1].Role == roleUser && at >= 0 {
			break // the answer that ended the turn before
		}
		text := strings.TrimSpace(reminder.ReplaceAllString(m.Text, ""))
		if m.Role != roleUser || text == "" {
			continue
		}
		if at < 0 || wanted(text) {
			at, r.Prompt = i, text
		}
		if wanted(text) {
			break
		}
	}
	for i := at + 1; i < len(r.Messages); i++ {
		if r.Messages[i].Role != roleResult {
			continue
		}
		r.Results = append(r.Results, r.Messages[i].Text)
		if i == 0 || r.Messages[i-1].Role != roleResult {
			step++
		}
	}
	return step
}

// content is a message's content, which every API gives as a string or as a list of parts.
type content []part

type part struct {
	Type    string          `json:"type"`
	Text    string          `json:"text"`
	Name    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	Content content         `json:"content"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	if data[0] == '{' {
		*c = content{{Type: "text", Text: string(data)}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (c content) String() string {
	var texts []string
	for _, p := range c {
		if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// addParts adds each text part as a message of its own: CLIs merge adjacent prompts into one message.
func (r *Request) addParts(role string, c content) {
	for _, p := range c {
		switch {
		case p.Type == "tool_use":
			r.add(roleCall, p.Name+" "+string(p.Input))
		case p.Type == "tool_result":
			r.add(roleResult, p.Content.String())
		case p.Text != "":
			r.add(role, p.Text)
		}
	}
}

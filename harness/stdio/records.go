package stdio

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"construct/harness"
)

// Records returns a writer that calls handle with each line that is not blank, as valid UTF-8.
// A last line that was cut short is handed over too. The handler may keep the line.
func Records(handle func(record []byte)) io.WriteCloser { return &splitter{handle: handle} }

type splitter struct {
	handle func([]byte)
	line   []byte
}

func (s *splitter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		piece, whole := bytes.CutSuffix(piece, []byte("\n"))
		if len(s.line)+len(piece) > harness.MaxRecord {
			s.line = nil
			return 0, fmt.Errorf("sent a record larger than the limit of %d MiB", harness.MaxRecord>>20)
		}
		s.line = append(s.line, piece...)
		if whole {
			s.flush()
		}
	}
	return len(data), nil
}

func (s *splitter) Close() error {
	s.flush()
	return nil
}

func (s *splitter) flush() {
	if line := bytes.TrimSpace(s.line); len(line) > 0 {
		s.handle(bytes.ToValidUTF8(line, []byte("\uFFFD")))
	}
	s.line = nil
}

// Decode reads a record into v and reports whether it was a JSON object. A field of an unexpected type
// is left empty, so that a change in a CLI's output costs one field and not the end of a turn.
func Decode(record []byte, v any) bool {
	err := json.Unmarshal(record, v)
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return (err == nil || mismatch) && bytes.HasPrefix(record, []byte("{"))
}

// JSON encodes a value that is known to be encodable.
func JSON(v any) json.RawMessage {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false) // people read these in approvals
	if enc.Encode(v) != nil {
		return nil
	}
	return bytes.TrimSpace(out.Bytes())
}

// Readable returns JSON without the escapes that storing it has added. A string loses its quotes.
func Readable(raw json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return string(raw)
	}
	if s, ok := value.(string); ok {
		return s
	}
	return string(JSON(value))
}

// Text is content that CLIs give either as a string or as a list of blocks with text in them.
type Text string

// UnmarshalJSON implements json.Unmarshaler. Anything else is kept as it was written.
func (t *Text) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) == nil {
		return nil
	}
	var blocks []Content
	if json.Unmarshal(data, &blocks) != nil {
		*t = Text(data)
		return nil
	}
	texts := make([]string, len(blocks))
	for i, b := range blocks {
		texts[i] = b.Text
		if b.Type != "text" && b.Text == "" {
			texts[i] = "[" + b.Type + "]"
		}
	}
	*t = Text(strings.Join(texts, "\n"))
	return nil
}

// Content is a block of text in a prompt or a reply.
type Content struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// Prompt returns text as a list of blocks.
func Prompt(text string) []Content { return []Content{{"text", text}} }

// OpenAICall is a tool call in the shape of OpenAI's chat API, which several CLIs keep.
type OpenAICall struct {
	ID       string
	Function struct{ Name, Arguments string }
}

// Event returns the call as a ToolUse. Arguments that are not JSON are kept as a string.
func (c OpenAICall) Event() harness.Event {
	return harness.ToolCalled(c.ID, c.Function.Name, harness.Unmapped([]byte(c.Function.Arguments)).Raw)
}

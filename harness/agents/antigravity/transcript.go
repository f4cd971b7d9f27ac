package antigravity

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// ConversationID returns the latest conversation that a log file tells of, or "".
func ConversationID(logFile string) string {
	log, _ := os.ReadFile(logFile) // there is none before the first start
	found := regexp.MustCompile(`Created conversation ([0-9a-fA-F-]{36})`).FindAllSubmatch(log, -1)
	if found == nil {
		return ""
	}
	return string(found[len(found)-1][1])
}

// Transcript returns the path of a conversation's whole transcript. transcript.jsonl, beside it, cuts long records.
func Transcript(home, id string) string {
	return filepath.Join(home, ".gemini", "antigravity-cli", "brain", id, ".system_generated", "logs",
		"transcript_full.jsonl")
}

// Events returns what one record of a transcript says. Calls have no ids, and their results are the
// steps that follow them; so a call is named by the step that is to hold its result.
func Events(record []byte) []harness.Event {
	var r struct {
		Step         int `json:"step_index"`
		Type, Status string
		Content      stdio.Text
		Calls        []struct {
			Name string
			Args json.RawMessage
		} `json:"tool_calls"`
	}
	decoded := stdio.Decode(record, &r)
	switch {
	case !decoded || r.Type == "CHECKPOINT" || strings.HasSuffix(r.Type, "_MESSAGE"):
	case r.Type == "CONVERSATION_HISTORY":
		return nil
	case r.Type == "USER_INPUT":
		prompt := string(r.Content)
		if inside, wrapped := strings.CutPrefix(prompt, "<USER_REQUEST>"); wrapped { // notes for the model follow it
			prompt, _, _ = strings.Cut(inside, "</USER_REQUEST>")
		}
		return []harness.Event{harness.Said(harness.User, strings.TrimSpace(prompt))}
	case r.Type == "PLANNER_RESPONSE":
		var events []harness.Event
		if r.Content != "" {
			events = append(events, harness.Said(harness.Assistant, string(r.Content)))
		}
		for i, call := range r.Calls {
			events = append(events, harness.ToolCalled(strconv.Itoa(r.Step+1+i), call.Name, call.Args))
		}
		return events
	case r.Type != "" && r.Status != "":
		good := slices.Contains([]string{"DONE", "SUCCESS", "COMPLETED"}, r.Status)
		return []harness.Event{harness.ToolEnded(strconv.Itoa(r.Step), string(r.Content), !good)}
	}
	return []harness.Event{harness.Unmapped(record)}
}

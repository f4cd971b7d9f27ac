package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/harness/agents/antigravity"
	"construct/harness/agents/claude"
	"construct/harness/agents/codex"
	"construct/harness/agents/gemini"
	"construct/harness/agents/muse"
	primeagent "construct/harness/agents/prime-agent"
	"construct/harness/observe"
)

// told returns what a dialect makes of some lines, an event to a string.
func told(d observe.Dialect, lines string) (all []string) {
	reader := d.NewReader()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		entry, ok := reader.Read([]byte(strings.TrimSpace(line)))
		if !ok {
			all = append(all, "unreadable")
		}
		for _, e := range entry.Events {
			text := fmt.Sprintf("%s %s %s %s %s %s", e.Type, e.Role, e.Text, e.Name, e.Status, e.Message)
			switch e.Type {
			case harness.ModelReported, harness.ContextReported:
				continue
			case harness.UsageReported:
				text += fmt.Sprint(*e.Usage)
			case harness.ToolResult:
				text += fmt.Sprintf("%s %v", *e.Output, *e.IsError)
			}
			all = append(all, strings.Join(strings.Fields(text), " "))
		}
	}
	return all
}

// The tests against the real CLIs cover their everyday records. These are the rarer ones, and those of CLIs that cannot
// be run.
func TestReaders(t *testing.T) {
	for name, c := range map[string]struct {
		dialect observe.Dialect
		lines   string
		want    []string
	}{
		"claude counts a reply of several records once": {claude.Dialect("claude"), `
			{"type":"assistant","message":{"id":"m","role":"assistant","content":[{"type":"thinking","thinking":"hm"}],"usage":{"input_tokens":5,"output_tokens":1}}}
			{"type":"assistant","message":{"id":"m","role":"assistant","content":[{"type":"text","text":"hi"}],"usage":{"input_tokens":5,"output_tokens":4}}}`,
			[]string{"reasoning hm", "usage {5 1 0 0}", "message assistant hi", "usage {0 3 0 0}"}},
		"claude's own notes are no prompts": {claude.Dialect("claude"), `
			{"type":"user","message":{"role":"user","content":"<command-name>/model</command-name>"}}
			{"type":"user","isCompactSummary":true,"message":{"role":"user","content":"So far"}}
			{"type":"user","origin":{"kind":"task-notification"},"message":{"role":"user","content":"<task-notification>"}}
			{"type":"attachment","attachment":{"type":"queued_command","commandMode":"prompt","prompt":"and this"}}
			{"type":"user","message":{"role":"user","content":[{"type":"text","text":"[Request interrupted by user]"}]}}
			{"type":"user","message":{"role":"user","content":"<command-message>review</command-message><command-name>/review</command-name><command-args>12</command-args>"}}
			{"type":"a type of some later version"}
			{"type":"user","mess`,
			[]string{
				"turn_started", "message user and this", "turn_ended cancelled", "turn_started",
				"message user /review 12", "unreadable",
			}},
		"codex marks calls that failed": {codex.Dialect(), `
			{"type":"response_item","payload":{"type":"custom_tool_call","call_id":"c","name":"exec","input":"text(1)"}}
			{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"c","exit_code":2}}}
			{"type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"c","output":"no"}}
			{"type":"response_item","payload":{"type":"function_call_output","call_id":"d","output":"aborted by user after 3s"}}
			{"type":"event_msg","payload":{"type":"task_complete","error":{"message":"{\"error\":{\"message\":\"too long\"}}"}}}`,
			[]string{
				"tool_use exec", "tool_result no true", "tool_result aborted by user after 3s true",
				"turn_ended failed too long",
			}},
		"gemini repeats a reply as its calls move on": {gemini.Dialect(), `
			{"id":"a","type":"gemini","content":"on it","tokens":{"input":9,"cached":2,"output":1}}
			{"id":"a","type":"gemini","content":"on it","tokens":{"input":9,"cached":2,"output":1},"toolCalls":[{"id":"c","name":"ls","status":"scheduled"}]}
			{"id":"a","type":"gemini","content":"on it","toolCalls":[{"id":"c","name":"ls","status":"error","result":[{"functionResponse":{"response":{"error":"no"}}}]}]}
			{"id":"b","type":"user","content":[{"functionResponse":{"id":"c"}}]}
			{"id":"d","type":"user","content":[{"text":"User has manually exited Plan Mode. Switching to Default mode."}]}`,
			[]string{"message assistant on it", "usage {7 1 2 0}", "tool_use ls", "tool_result no true"}},
		"prime-agent is steered, and tries again after an error": {primeagent.Dialect(), `
			{"type":"message","message":{"role":"user","content":"go"}}
			{"type":"message","message":{"role":"assistant","stopReason":"toolUse","content":[{"type":"toolCall","id":"c","name":"bash"}]}}
			{"type":"message","message":{"role":"user","content":"faster"}}
			{"type":"message","message":{"role":"assistant","stopReason":"error","errorMessage":"busy"}}
			{"type":"message","message":{"role":"assistant","stopReason":"stop","content":[{"type":"text","text":"done"}]}}`,
			[]string{
				"turn_started", "message user go", "tool_use bash", "message user faster", "error busy",
				"message assistant done", "turn_ended completed",
			}},
		"antigravity": {antigravity.Dialect(), `
			{"step_index":0,"type":"USER_INPUT","content":"go"}
			{"step_index":1,"type":"PLANNER_RESPONSE","tool_calls":[{"name":"run_command","args":{}}]}
			{"step_index":2,"type":"RUN_COMMAND","status":"DONE","content":"ok"}
			{"step_index":3,"type":"PLANNER_RESPONSE","content":"done"}`,
			[]string{
				"turn_started", "message user go", "tool_use run_command", "tool_result ok false",
				"message assistant done",
			}},
		"muse": {muse.Dialect(), `
			{"payload_type":"runtime.session","payload":{"event":{"kind":"assistant_message_committed","text":"done"}}}
			{"payload_type":"runtime.session","payload":{"event":{"kind":"model_completed","usage":{"input_tokens":9,"cached_tokens":2,"output_tokens":1,"reasoning_tokens":3}}}}
			{"payl`,
			[]string{"message assistant done", "usage {7 4 2 0}", "unreadable"}},
	} {
		if got := told(c.dialect, c.lines); !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestConversationsAreFound(t *testing.T) {
	home := filepath.Join(t.TempDir(), "a [home]")
	write := func(path, text string) string {
		path = filepath.Join(home, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	const uuid = "11111111-2222-4333-8444-555555555555"
	route := `{"payload_type":"runtime.session.route_facts","payload":{"record":{"pid":%d}}}`
	day := ".local/share/muse/sessions/" + time.Now().Format("2006/01/02")
	write(day+"/another/session.jsonl", fmt.Sprintf(route, 8))
	write("agy.log", "Created conversation "+uuid+"\n")
	write(".claude/sessions/7.json", `{"sessionId":"`+uuid+`"}`)
	w := harness.Watch{PID: 7, Spec: harness.Spec{Dir: home, Env: []string{"HOME=" + home}}}
	for path, d := range map[string]observe.Dialect{
		write(day+"/"+uuid+"/session.jsonl", fmt.Sprintf(route, 7)): muse.Dialect(),
		write("sessions/other-id.jsonl",
			`{"type":"session","id":"`+uuid+`"}`): primeagent.Dialect(),
		write(".gemini/antigravity-cli/brain/"+uuid+"/.system_generated/logs/transcript_full.jsonl",
			""): antigravity.Dialect(),
		write(".claude/projects/-work/"+uuid+".jsonl",
			""): claude.Dialect("claude"),
	} {
		if id := d.Current(w); id != uuid || d.Locate(w.Spec, id) != path {
			t.Errorf("%s holds %q, in %q", d.ID, id, d.Locate(w.Spec, id))
		}
	}
	chat := write(".gemini/tmp/work/chats/session-1-11111111.jsonl", `{"type":"gemini"}`)
	write(".gemini/tmp/work/chats/session-2-11111111.jsonl", `{"type":"user","content":"<session_context>"}`)
	if path := gemini.Dialect().Locate(w.Spec, uuid); path != chat {
		t.Errorf("what an unfinished resume left was taken for the conversation: %s", path)
	}
	if path := claude.Dialect("claude").Locate(w.Spec, "*"); path != "" {
		t.Errorf("an id was taken for a pattern, and found %s", path)
	}
}

package e2e

import (
	"path/filepath"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// hermesTUIStandIn has the titles and the tables that Hermes Agent is said to have.
const hermesTUIStandIn = `#!/bin/sh
[ "$1" = --version ] && exit
mkdir -p ~/.hermes
sql() { sqlite3 -cmd '.timeout 5000' ~/.hermes/state.db "$1"; }
sql "create table if not exists sessions (id primary key, source, started_at, model, input_tokens, output_tokens,
	cache_read_tokens, cache_write_tokens, actual_cost_usd, estimated_cost_usd,
		parent_session_id, ended_at, model_config);
create table if not exists messages (id integer primary key, session_id, active, role, content, reasoning, tool_calls, tool_call_id, effect_disposition)"
while printf '\033]0;✓ hermes\007' && read -r prompt; do
	printf '\033]0;⏳ hermes\007'
	sql "insert or ignore into sessions values ('h1', '$HERMES_SESSION_SOURCE', 1, 'm', 0, 0, 0, 0, null, null, null, null, null);
	insert into messages (session_id, active, role, content) values ('h1', 1, 'assistant', '$*: $prompt')"
done
`

func TestHermesTUIStandIn(t *testing.T) {
	t.Parallel()
	a := &tuiAgent{Rig: rig.New(t), cli: tuiCLI{id: "hermes"}}
	rig.Need(t, "sqlite3")
	a.Setenv("CONSTRUCT_HERMES_BIN", a.Write("hermes", hermesTUIStandIn))
	a.start()
	a.Must("send", a.session, "one", "--wait", "--timeout", "90s")
	a.Must("restart", a.session)
	a.Must("send", a.session, "two", "--wait", "--timeout", "90s")
	a.wantStory("user: one", "assistant: chat: one", "turn 1 completed",
		"user: two", "assistant: chat --resume h1 --no-restore-cwd: two", "turn 2 completed")
}

// antigravityTUIStandIn starts a subagent, which reports once the file "finish" is there.
const antigravityTUIStandIn = `#!/bin/sh
parent=0a1b2c3d-0000-4000-8000-000000000001 child=0a1b2c3d-0000-4000-8000-000000000002
record() {
	logs=$HOME/.gemini/antigravity-cli/brain/$1/.system_generated/logs
	mkdir -p "$logs" && printf '{"status":"DONE",%s}\n' "$2" >>"$logs/transcript_full.jsonl"
}
message() { record $1 '"type":"SYSTEM_MESSAGE","content":"<SYSTEM_MESSAGE>\n[Message] timestamp=0 sender='$2' priority=HIGH content=hello"'; }
echo "Created conversation $parent" >"$2"
printf '\033[?2004h> '
record $parent '"type":"USER_INPUT","content":"<USER_REQUEST>\ndelegate\n</USER_REQUEST>\n<ADDITIONAL_METADATA>noon</ADDITIONAL_METADATA>"'
record $parent '"step_index":1,"type":"PLANNER_RESPONSE","tool_calls":[{"name":"invoke_subagent","args":{"Subagents":"[{\"Role\":\"scout\"}]"}}]'
record $parent '"step_index":2,"type":"GENERIC","content":"Created the following subagents:\n{\n  \"conversationId\": \"'$child'\"\n}"'
record $parent '"type":"PLANNER_RESPONSE","content":"delegated"'
message $child $parent
until [ -e finish ]; do sleep 0.05; done
record $child '"type":"PLANNER_RESPONSE","content":"nothing to see"'
message $parent $child
read -r prompt
`

func TestAntigravityTUIStandInHasASubagent(t *testing.T) {
	t.Parallel()
	a := &tuiAgent{Rig: rig.New(t), cli: tuiCLI{id: "antigravity"}}
	a.Setenv("CONSTRUCT_ANTIGRAVITY_BIN", a.Write("agy", antigravityTUIStandIn))
	a.start()
	a.awaitSubagent(harness.Working)
	a.AwaitSession(a.session, "the end of its turn", func(s api.Session) bool { return s.Detail == "finished" })
	a.wantStory("user: delegate", "tool_use", "tool_result", "assistant: delegated", "turn 1 completed")
	a.CrashDaemon()
	a.Write("finish", "")
	a.wantSubagentsAnswer()
}

func TestZaiTUIIsClaudeWithAnotherKey(t *testing.T) {
	t.Parallel()
	a := &tuiAgent{Rig: rig.New(t), cli: tuiCLI{id: "zai"}, model: model.Start(t)}
	agents.Use(t, a.Rig, a.model.URL, "claude")
	a.Setenv("ZAI_BASE_URL", a.model.URL)
	a.Setenv("ZAI_API_KEY", "dummy-zai")
	a.Write(filepath.Join(a.Home, ".claude/settings.json"), anthropicSettings)
	a.start()
	a.Must("approve", a.provoke("one").ID)
	a.result()
	a.wantFile("one", true)
	for _, r := range a.model.Requests() {
		wantOnlyKey(t, r, "dummy-zai")
	}
}

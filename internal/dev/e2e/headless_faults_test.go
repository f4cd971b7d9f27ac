package e2e

import (
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
)

// TestHeadlessProgramDies runs each adapter on a program that dies in the middle of a line.
func TestHeadlessProgramDies(t *testing.T) {
	for _, id := range headlessAgents() {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := fakeSubject(t, id, `printf '{"type":"assis'; echo 'out of cheese' >&2; exit 7`)
			res := s.Run(s.runLine("hello", "--stream")...)
			if res.Code != 1 || !strings.Contains(res.Stderr, "status 7") ||
				!strings.Contains(res.Stderr, "out of cheese") {
				t.Errorf("want the cause and the tail of stderr: %+v", res)
			}
			if !strings.Contains(res.Stdout, `{\"type\":\"assis"`) || !strings.Contains(res.Stdout, `"status":"failed"`) {
				t.Errorf("want the cut line and a failed turn:\n%s", res.Stdout)
			}
			if ended := s.AwaitState(s.Sessions()[0].ID, harness.Errored); ended.Archived {
				t.Error("a failure must stay in view")
			}

			s.pretend("exit 0")
			if res := s.Run(s.runLine("hello")...); res.Code != 1 {
				t.Errorf("a silent exit was taken for success: %+v", res)
			}
		})
	}
}

// claudeResult is the line that ends a turn of Claude Code.
const claudeResult = `echo '{"type":"result","is_error":false}'`

func TestHeadlessHugeRecords(t *testing.T) {
	t.Parallel()
	s := fakeSubject(t, "claude", `read -r initialize; read -r prompt
case $prompt in *over*) size=70000000 ;; *) size=20000000 ;; esac
printf '{"type":"user","message":{"content":[{"type":"tool_result","content":"'
head -c $size /dev/zero | tr '\0' x
echo '"}]}}'
`+claudeResult)
	id := s.converse()
	if res, _ := s.result(s.send(id, "over the limit"), harness.Failed); !strings.Contains(res.Error, "64 MiB") {
		t.Errorf("the limit is not named in %q", res.Error)
	}
	_, events := s.result(s.send(id, "within it"), harness.Completed)
	if results := eventsOfType(events, harness.ToolResult); len(results) != 1 || len(*results[0].Output) != 20_000_000 {
		t.Errorf("the record did not arrive whole; %d results", len(results))
	}
}

func TestHeadlessProgramHangs(t *testing.T) {
	t.Parallel()
	s := fakeSubject(t, "claude", "echo 'stuck in the mud' >&2; exec sleep 600")
	id := s.converse()
	sent := s.send(id, strings.Repeat("a prompt that it never reads ", 100_000))
	s.AwaitState(id, harness.Working)

	res := s.Run(s.runLine("hello", "--timeout", "3s", "--stream")...)
	if res.Code != 124 || !strings.Contains(res.Stderr, "timed out") ||
		!strings.Contains(res.Stdout, "stuck in the mud") {
		t.Errorf("want a timeout and the tail of stderr: %+v", res)
	}

	rig.Call(s.Rig, api.Interrupt, api.Target{Session: id})
	_, events := s.result(sent, harness.Cancelled)
	if trouble := eventsOfType(events, harness.ErrorReported); len(trouble) != 1 ||
		!strings.Contains(trouble[0].Message, "ignored an interrupt") ||
		!strings.Contains(trouble[0].Message, "stuck in the mud") {
		t.Errorf("want the cause and the tail of stderr: %+v", trouble)
	}
}

func TestHeadlessProgramStalls(t *testing.T) {
	t.Parallel()
	s := fakeSubject(t, "claude", `read -r initialize; read -r prompt
case $prompt in *slow*)
	echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash"}]}}'
	until [ -e "$HOME/finish" ]; do sleep 0.05; done
	`+claudeResult+`
esac
echo 'stuck in the mud' >&2; exec sleep 600`)
	s.Refused(1, "write it like 45m", s.runLine("hello", "--env", "CONSTRUCT_STALL_TIMEOUT=soon")...)
	s.Setenv("CONSTRUCT_STALL_TIMEOUT", "3s")
	slow := s.send(s.converse(), "a slow command")
	s.AwaitOutput(slow.Session, "Bash")

	if res := s.Run(s.runLine("hello")...); res.Code != 1 || !strings.Contains(res.Stderr, "said nothing for 3s") ||
		!strings.Contains(res.Stderr, "stuck in the mud") {
		t.Errorf("want the cause and the tail of stderr: %+v", res)
	}
	// The command has now been silent for longer than that.
	s.Write(s.home("finish"), "")
	s.result(slow, harness.Completed)
}

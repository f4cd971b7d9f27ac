package e2e

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"construct/harness"
	"construct/internal/agent/tools"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
	"construct/internal/store/memory"
)

type toolArgs = map[string]any

// toolClient is an MCP client outside the fleet, talking to `construct mcp`.
type toolClient struct {
	*mcp.ClientSession
	t testing.TB
}

func connectTools(r *rig.Rig) toolClient {
	r.T.Helper()
	return connectToolsWith(r, nil)
}

func connectToolsWith(r *rig.Rig, options *mcp.ClientOptions) toolClient {
	r.T.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(r.T.Context(), &mcp.CommandTransport{Command: r.Command("mcp")}, nil)
	if err != nil {
		r.T.Fatal(err)
	}
	r.T.Cleanup(func() {
		if err := session.Close(); err != nil {
			r.T.Errorf("the server did not end cleanly: %v", err)
		}
	})
	return toolClient{session, r.T}
}

func (c toolClient) call(name string, arguments toolArgs, fails bool, says ...string) *mcp.CallToolResult {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		c.t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != fails || slices.ContainsFunc(says, func(part string) bool { return !strings.Contains(text, part) }) {
		c.t.Fatalf("%s %v gave %.3000s (failed: %t); want %q (failed: %t)", name, arguments, text, result.IsError, says, fails)
	}
	return result
}

// must makes a call that has to succeed and say these things, and returns its text.
func (c toolClient) must(name string, arguments toolArgs, says ...string) string {
	c.t.Helper()
	return c.call(name, arguments, false, says...).Content[0].(*mcp.TextContent).Text
}

func (c toolClient) refused(name string, arguments toolArgs, says ...string) {
	c.t.Helper()
	c.call(name, arguments, true, says...)
}

// idIn returns the id in a tool's result.
func idIn(result string) string {
	var made struct{ ID string }
	_ = json.Unmarshal([]byte(result), &made) // without one, the call that needs it fails
	return made.ID
}

func TestToolServerDescribesItself(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c := connectTools(r)
	if instructions := c.InitializeResult().Instructions; !strings.Contains(instructions, "agentd_context") {
		t.Errorf("the instructions are %q", instructions)
	}
	listed, err := c.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != len(tools.All()) {
		t.Fatalf("listed %v, %v", listed, err)
	}
	for _, tool := range listed.Tools {
		if hints := tool.Annotations; hints.ReadOnlyHint != slices.Contains(tools.ReadOnlyNames(), tool.Name) ||
			(tool.Name == "agentd_delete_session" && !*hints.DestructiveHint) {
			t.Errorf("%s is marked %+v", tool.Name, hints)
		}
	}
	r.Write(memory.For(r.Dirs, r.Work).Project, "\uFEFFPrefer tea.\r\n")
	c.must("agentd_context", nil, `"content":"Prefer tea.\n"`, "memory_policy")
	c.must("agentd_whoami", nil, `"agent":false`)
	c.must("agentd_list_harnesses", nil, `"id":"smith"`)
	c.refused("agentd_get_session", toolArgs{"session_id": "nobody"}, "agentd_list_sessions")
	c.refused("agentd_get_session", toolArgs{"session": "x"}, "takes: session_id")
	c.refused("agentd_rename_session", toolArgs{"title": "x"}, "give session_id")
}

func TestToolsDriveAShell(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c := connectTools(r)
	first := r.Shell()
	id := idIn(c.must("agentd_create_session", toolArgs{"harness": "shell", "title": "tests"}, r.Work))
	on := func(more toolArgs) toolArgs { more["session_id"] = id; return more }

	c.must("agentd_send_input", on(toolArgs{"text": "seq 30000; echo passed-$((6*7))"}))
	c.must("agentd_wait", on(toolArgs{"text": "passed-42"}), `30000\npassed-42`)
	if output := c.must("agentd_get_output", on(toolArgs{"lines": 40000}), "left out", "passed-42"); len(output) > tools.MaxOutput {
		t.Errorf("the output has %d bytes", len(output))
	}
	c.must("agentd_send_keys", on(toolArgs{"keys": []string{"sleep 1000", "Enter"}}))
	c.must("agentd_wait", on(toolArgs{"for": []string{"working"}}))
	c.must("agentd_wait", on(toolArgs{"for": []string{"done"}, "timeout": "50ms"}), `"timed_out":true`)
	c.must("agentd_interrupt_session", on(toolArgs{}))
	c.must("agentd_wait", on(toolArgs{}), `"state":"idle"`)

	c.must("agentd_send_input", on(toolArgs{"text": "construct ask 'may I?'"}))
	r.AwaitState(id, harness.Blocked)
	c.refused("agentd_send_keys", on(toolArgs{"keys": []string{"y"}}), "Only a person")
	c.refused("agentd_send_input", on(toolArgs{"text": "y"}), "Only a person")

	c.must("agentd_move_session", on(toolArgs{"direction": "up"}))
	if order := r.Sessions(); order[0].ID != id {
		t.Errorf("the order is %+v", order)
	}
	c.must("agentd_rename_session", on(toolArgs{"title": "suite"}))
	c.must("agentd_pin_session", on(toolArgs{}))
	c.must("agentd_set_session_group", on(toolArgs{"group": "ci"}))
	c.must("agentd_list_sessions", nil, first, `"title":"suite"`, `"pinned":true`, `"group":"ci"`)

	loop := idIn(c.must("agentd_loop_create", on(toolArgs{"prompt": "make", "every": "1h"})))
	c.must("agentd_loop_update", toolArgs{"loop_id": loop, "count": 3})
	c.must("agentd_loop_list", nil, `"prompt":"make"`, `"count":3`)
	c.must("agentd_loop_remove", toolArgs{"loop_id": loop})
	c.must("agentd_loop_list", nil, "No loops")

	c.must("agentd_kill_session", on(toolArgs{}))
	c.must("agentd_stop_session", toolArgs{"session_id": first})
	c.must("agentd_delete_session", on(toolArgs{}))
	if left := rig.Call(r, api.ListSessions, api.ListRequest{All: true}); len(left) != 1 || !left[0].State.Ended() {
		t.Errorf("left: %+v", left)
	}
}

func TestALongWaitReportsProgress(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id, heard := r.Shell(), make(chan any, 100)
	c := connectToolsWith(r, &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
		heard <- n.Params.ProgressToken
	}})
	wait := &mcp.CallToolParams{Name: "agentd_wait", Arguments: toolArgs{"session_id": id, "for": []string{"done"}}}
	wait.SetProgressToken("mine")
	go func() { _, _ = c.CallTool(t.Context(), wait) }() // the test's end cancels it
	rig.Await(t, "two reports", func() (bool, string) { return len(heard) >= 2, "fewer" })
	if token := <-heard; token != "mine" {
		t.Errorf("the report is for %v", token)
	}
}

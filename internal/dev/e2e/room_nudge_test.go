package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func nudgesIn(r model.Request) int {
	n := strings.Count(r.System, roomNudge)
	for _, m := range r.Messages {
		n += strings.Count(m.Text, roomNudge)
	}
	return n
}

func TestSmithIsNudgedAndHeld(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	id := r.NewSession("--autonomy", "1", "smith")
	looking, stopping := model.NewGate(), model.NewGate()
	m.On("survey", model.Use("list_dir", nil).After(looking), model.Use("list_dir", nil), model.Say("surveyed").After(stopping))
	m.On("(up to #2)", model.Use("msg_recv", nil), sayResults())
	r.Must("send", id, "survey")
	<-looking.Reached()
	r.Must("room", "send", id, "xyzzy")
	looking.Release()
	<-stopping.Reached()
	if last := m.Requests()[2]; nudgesIn(last) != 1 || !strings.Contains(last.Results[0], roomNudge) || last.Mentions("xyzzy") {
		t.Errorf("between steps the model got %+v", last.Messages)
	}
	r.Must("room", "send", id, "plugh")
	stopping.Release()
	if answer := r.Must("result", id, "--turn", "1"); answer != "surveyed" {
		t.Errorf("the task's answer is %q", answer)
	}
	mustSay(t, lastSaid(r, id), "xyzzy", "plugh")
}

func TestSmithIsHeldOnceAndRemindedAtItsNextPrompt(t *testing.T) {
	t.Parallel()
	for level, answers := range map[string]int{"0": 1, "1": 2} {
		r, m := smithRig(t)
		m.On("", model.Say("not now"))
		id := r.NewSession("--autonomy", level, "smith")
		r.Must("room", "send", id, "xyzzy")
		r.Must("send", "--wait", id, "carry on")
		if asked := m.Requests(); len(asked) != answers || nudgesIn(asked[0]) != 1 || r.AwaitState(id, harness.Idle).Turn != 1 {
			t.Errorf("at autonomy %s the model was asked %d times, first %+v", level, len(asked), asked[0].Messages)
		}
	}
}

func TestHeadlessAgentsAreNudgedAndHeldThroughTheirHooks(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			r, m := rig.New(t), model.Start(t)
			agents.Use(t, r, m.URL, name)
			looking, receive := model.NewGate(), model.MCP("construct", "msg_recv", toolArgs{})
			// Claude gets the reason for a hold as a reminder within its turn, and Codex as a new prompt.
			onceHeld := model.From(func(q model.Request) model.Reply {
				if nudgesIn(q) < 2 {
					return model.Say("surveyed")
				}
				if len(q.Results) > 0 && strings.Contains(q.LastResult(), "xyzzy") {
					return model.Say("heard")
				}
				return receive
			})
			m.On("survey", model.MCP("construct", "lease_list", toolArgs{}).After(looking), onceHeld, onceHeld)
			m.On(roomNudge, onceHeld, onceHeld, onceHeld)
			id := r.NewSession("--mode", "headless", "--autonomy", "1", "--prompt", "survey", name)
			<-looking.Reached()
			r.Must("room", "send", id, "xyzzy")
			looking.Release()
			answer := r.Must("result", id, "--turn", "1")
			if second := m.Requests()[1]; nudgesIn(second) != 1 || answer != "surveyed" || lastSaid(r, id) != "heard" {
				t.Errorf("the turn ended with %q; after its tool the model got %d nudges", answer, nudgesIn(second))
			}
		})
	}
}

func TestAnAgentWithoutHooksIsNudgedInToolResults(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c := connectTools(r)
	nudged := func(tool string) bool {
		return slices.ContainsFunc(c.call(tool, nil, false).Content, func(part mcp.Content) bool {
			return strings.Contains(part.(*mcp.TextContent).Text, roomNudge)
		})
	}
	if nudged("agentd_list_sessions") || len(theRoom(r).Members) > 0 {
		t.Error("a fleet tool joined its caller to the room")
	}
	c.must("room_join", toolArgs{"label": "ann"})
	r.Must("room", "send", "ann", "xyzzy")
	if got := []bool{nudged("agentd_list_sessions"), nudged("msg_recv"), nudged("lease_list")}; !slices.Equal(got, []bool{true, false, false}) {
		t.Errorf("before, at and after fetching, it was nudged: %v", got)
	}
}

func TestTheFirstHookStartsTheDaemonAndKeepsItsOptions(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	rig.Await(t, "a member that the hook joined", func() (bool, string) { // on a busy machine it may give up on the daemon
		r.Must("daemon", "stop")
		r.Feed(`{"session_id":"s"}`, "hook", "--event", "SessionStart", "--autonomy", "1")
		r.Must("daemon", "start")
		members := theRoom(r).Members
		return len(members) == 1 && members[0].Autonomy == 1, fmt.Sprintf("%+v", members)
	})
}

// lastSaid returns an agent's last message.
func lastSaid(r *rig.Rig, id string) (text string) {
	for _, e := range r.Events(id) {
		if e.Type == harness.Message && e.Role == harness.Assistant {
			text = e.Text
		}
	}
	return text
}

func TestATurnThatARoomStartsDoesNotReplaceTheTasksAnswer(t *testing.T) {
	t.Parallel()
	r, m := rig.New(t), model.Start(t)
	agents.Use(t, r, m.URL, "pi")
	working := model.NewGate()
	m.On(roomNudge, model.Say("Noted, thanks."))
	m.On("survey", model.Say("surveyed").After(working))
	id := r.NewSession("--mode", "headless", "--autonomy", "1", "--prompt", "survey", "pi")
	<-working.Reached()
	r.Must("room", "send", id, "xyzzy")
	working.Release()
	r.AwaitSession(id, "a second turn", func(s api.Session) bool { return s.Turn == 2 && s.State == harness.Idle })
	if first, second := r.Must("result", id), r.Must("result", id, "--turn", "2"); first != "surveyed" || second != "Noted, thanks." {
		t.Errorf("the answers are %q and %q", first, second)
	}
}

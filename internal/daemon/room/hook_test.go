package room

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"construct/internal/api"
	"construct/internal/sys/proc"
)

// outside returns a caller run by the agent with this pid.
func (w *world) outside(via api.Via, harness string, agent, self int) Caller {
	c := Caller{RoomCaller: api.RoomCaller{Via: via, Cwd: w.project, Harness: harness}, Self: proc.Process{PID: self}, Host: proc.Process{PID: agent}}
	c.Ancestors = []proc.Process{c.Self, c.Host}
	return c
}

func (w *world) hook(c Caller, autonomy int, event, input string) string {
	w.t.Helper()
	r := api.RoomHookRequest{Event: event, JoinRequest: api.JoinRequest{Autonomy: &autonomy, RoomRequest: api.RoomRequest{Caller: c.RoomCaller}}}
	if !ReadHook(&r, []byte(input)) {
		return ""
	}
	c.RoomCaller = r.Caller
	reply, err := w.Hook(c, r)
	check(w.t, err)
	return strings.TrimSpace(reply)
}

func TestOneAgentIsOneMemberThroughout(t *testing.T) {
	w := newWorld(t)
	hook, tools := w.outside(api.ViaHook, "claude", 10, 11), w.outside(api.ViaTools, "", 10, 12)
	w.hook(hook, 0, "SessionStart", `{"session_id":"X","source":"startup"}`)
	id := w.claim(tools, "f").Lease.Holder
	holds := func(when string, leases int) {
		t.Helper()
		room := w.room()
		if len(room.Members) != 1 || room.Members[0].ID != id || len(room.Leases) != leases {
			t.Errorf("%s: got %+v", when, room)
		}
	}
	holds("at the start", 1)
	w.hook(hook, 0, "SessionStart", `{"session_id":"X","source":"compact"}`)
	w.hook(hook, 0, "SessionEnd", `{"session_id":"X","reason":"clear"}`)
	w.hook(hook, 0, "SessionStart", `{"session_id":"Y","source":"clear"}`)
	w.restart()
	holds("after compact and clear", 1)
	equal(t, "a command that it runs", w.claim(w.outside(api.ViaCommand, "", 10, 13), "f").Lease.Holder, id)

	w.dead[10] = true
	if room := w.room(); len(room.Members)+len(room.Leases) != 0 {
		t.Errorf("after it died: got %+v", room)
	}
	w.post(w.user(), id, "while away")
	w.hook(w.outside(api.ViaHook, "claude", 20, 21), 0, "SessionStart", `{"session_id":"Y","source":"resume"}`)
	holds("after it resumed", 0)
	equal(t, "its mail", w.read(w.outside(api.ViaTools, "", 20, 22), ""), "while away")
	w.hook(w.outside(api.ViaHook, "claude", 20, 23), 0, "SessionEnd", `{"session_id":"Y","reason":"other"}`)
	equal(t, "members after it ended", len(w.room().Members), 0)
}

func TestAgentsThatShareAProcessAreApart(t *testing.T) {
	w := newWorld(t)
	for i, thread := range []string{"X", "Y"} {
		w.hook(w.outside(api.ViaHook, "codex", 10, 11), 0, "SessionStart", `{"source":"startup","session_id":"`+thread+`"}`)
		tools := w.outside(api.ViaTools, "", 10, 12)
		tools.Conversation, tools.Distinct = thread, true
		equal(t, "the claim of "+thread, w.claim(tools, "f").Granted, i == 0)
	}
	for i, server := range []int{21, 22} {
		equal(t, "the claim of a tool server", w.claim(w.outside(api.ViaTools, "", 20, server), "g").Granted, i == 0)
	}
	equal(t, "members", len(w.room().Members), 4)
	w.dead[21] = true
	equal(t, "once the first has gone", w.claim(w.outside(api.ViaTools, "", 20, 22), "g").Granted, true)
}

func TestTheHostOfACall(t *testing.T) {
	for _, c := range []struct {
		via   api.Via
		chain string
		want  int
	}{
		{api.ViaHook, "construct|/bin/sh -c x|claude|-zsh", 2},
		{api.ViaHook, "construct|bash hook.sh|env bash|node codex", 3},
		{api.ViaCommand, "construct|bash -lc x|codex", 2},
		{api.ViaCommand, "construct|bash job.sh|bash job.sh|-zsh", 2},
		{api.ViaCommand, "construct|-zsh|tmux", 1},
	} {
		var argvs [][]string
		for command := range strings.SplitSeq(c.chain, "|") {
			argvs = append(argvs, strings.Fields(command))
		}
		equal(t, c.chain, hostIndex(argvs, c.via), c.want)
	}
}

func TestHookReplies(t *testing.T) {
	w := newWorld(t)
	a := w.session("a")
	equal(t, "nothing waits", w.hook(a, 1, "Stop", "{}")+w.hook(a, 1, "PostToolUse", "{}"), "")
	w.post(w.user(), "a", "secret")
	nudge, _ := json.Marshal("[construct room] 1 unread message (#1) is waiting: call msg_recv to read it. Without that tool, run `construct room recv`.")
	for _, c := range []struct {
		autonomy           int
		event, input, want string
	}{
		{0, "SessionStart", "{}", ""},
		{0, "PostToolUse", `{"agent_id":"sub"}`, ""},
		{0, "PostToolBatch", "not JSON", `{"hookSpecificOutput":{"additionalContext":%s,"hookEventName":"PostToolBatch"}}`},
		{0, "PostToolUse", "{}", ""},
		{0, "", `{"hook_event_name":"UserPromptSubmit"}`, `{"hookSpecificOutput":{"additionalContext":%s,"hookEventName":"UserPromptSubmit"}}`},
		{0, "Stop", "{}", ""},
		{1, "Stop", "{}", `{"decision":"block","reason":%s}`},
		{1, "Stop", `{"cwd":7,"stop_hook_active":true}`, ""},
		{0, "pre_llm_call", "{}", `{"context":%s}`},
		{1, "pre_verify", "{}", `{"action":"continue","message":%s}`},
		{1, "pre_verify", "{}", ""},
		{1, "SessionEnd", "{}", ""},
		{1, "Stop", "{}", `{"decision":"block","reason":%s}`},
	} {
		equal(t, c.event+" "+c.input, w.hook(a, c.autonomy, c.event, c.input), strings.Replace(c.want, "%s", string(nudge), 1))
	}
	_, err := w.SetCap(w.user(), api.CapRequest{Cap: 0})
	check(t, err)
	equal(t, "under a cap of 0", w.hook(a, 2, "Stop", "{}"), "")
	_, err = w.SetCap(a, api.CapRequest{Cap: 1})
	refused(t, err, api.Forbidden, "the user has capped")
}

func TestTwoAgentsCannotWakeEachOtherForever(t *testing.T) {
	w := newWorld(t)
	turns := map[string]int{}
	woken := func(id string) bool {
		prompt, err := w.Wake(Idle{Session: id, Turn: turns[id], Fresh: true})
		check(t, err)
		if prompt != "" {
			turns[id]++
		}
		return prompt != ""
	}
	from, to := w.session("a", api.JoinRequest{Autonomy: new(2)}), w.session("b", api.JoinRequest{Autonomy: new(2)})
	for range 100 {
		if w.post(from, to.Session, "ping"); !woken(to.Session) {
			break
		}
		equal(t, "twice for one message", woken(to.Session), false)
		w.read(to, "")
		w.restart()
		from, to = to, from
	}
	equal(t, "turns", fmt.Sprint(turns), fmt.Sprint(map[string]int{"a": MaxWakes, "b": MaxWakes}))
	turns["b"]++
	equal(t, "after a prompt of the user's", woken("b"), true)
	w.post(w.user(), "a", "carry on")
	equal(t, "by the user's message", woken("a"), true)
}

func TestWithoutHooksAPromptStandsInForTheHold(t *testing.T) {
	w := newWorld(t)
	w.session("a", api.JoinRequest{Autonomy: new(1)})
	for _, c := range []struct {
		idle Idle
		want bool
	}{{Idle{"a", 1, false}, false}, {Idle{"a", 1, true}, true}, {Idle{"a", 2, true}, false}, {Idle{"a", 3, true}, true}} {
		w.post(w.session("b"), "a", "x")
		prompt, err := w.Wake(c.idle)
		check(t, err)
		equal(t, fmt.Sprint(c.idle), prompt != "", c.want)
	}
}

func TestASubagentsWorkKeepsItsAgentsLeases(t *testing.T) {
	w := newWorld(t)
	hook := w.outside(api.ViaHook, "claude", 10, 11)
	w.hook(hook, 0, "SessionStart", `{"session_id":"X"}`)
	w.claim(w.outside(api.ViaTools, "", 10, 12), "f")
	w.post(w.user(), "*", "hello")
	for range 3 {
		w.pass(api.DefaultLeaseTTL / 2)
		equal(t, "the subagent's nudge", w.hook(hook, 0, "PostToolUse", `{"session_id":"X","agent_id":"a1"}`), "")
	}
	equal(t, "leases", len(w.room().Leases), 1)
	equal(t, "the agent is nudged", w.hook(hook, 0, "PostToolUse", `{"session_id":"X"}`) != "", true)
}

package room

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"

	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/sys/proc"
)

func TestAnOutsideAgentIsKnockedOnlyWhenIdle(t *testing.T) {
	w := newWorld(t)
	agent := w.outside(api.ViaHook, "claude", 10, 11)
	knocksAfter := func(event string) int {
		_, err := w.Hook(agent, api.RoomHookRequest{Event: event, Held: true, Inbox: "inbox", JoinRequest: api.JoinRequest{Label: "c", Autonomy: new(2)}})
		check(t, err)
		w.post(w.user(), "c", "x")
		wakes, err := w.OutsideWakes()
		check(t, err)
		return len(wakes)
	}
	equal(t, "at the start", knocksAfter("SessionStart"), 1)
	equal(t, "in a turn", knocksAfter("PostToolUse"), 0)
	equal(t, "after it", knocksAfter("Stop"), 1)
	equal(t, "once it has gone", knocksAfter("SessionEnd"), 0)
}

func TestAKnockGoesOnlyToTheMembersOwnProcess(t *testing.T) {
	dir, err := os.MkdirTemp("", "in") // short enough for a socket
	check(t, err)
	defer os.RemoveAll(dir)
	inbox := filepath.Join(dir, "s")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", inbox)
	check(t, err)
	defer listener.Close()
	for pid, want := range map[int]string{os.Getpid(): `{"type":"user","message":{"role":"user","content":"hi"}}` + "\n", os.Getpid() + 1: ""} {
		err := OutsideWake{agent: proc.Process{PID: pid}, inbox: inbox, message: catalog.Rooms("claude").InboxMessage("hi")}.Deliver(t.Context())
		equal(t, "refused", err != nil, want == "")
		conn, err := listener.Accept()
		check(t, err)
		got, _ := io.ReadAll(conn)
		check(t, conn.Close())
		equal(t, "received", string(got), want)
	}
}

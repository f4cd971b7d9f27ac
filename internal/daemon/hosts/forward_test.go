package hosts

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/access"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/problem"
)

// received is a call as the other host saw it.
type received struct {
	op, body string
	agent    bool
}

// withHost returns hosts with one, "box", that answers with the replies in testdata/replies.json.
// Those were recorded from a daemon with one shell and one approval.
func withHost(t *testing.T) (*Hosts, <-chan received) {
	t.Helper()
	var replies map[string]json.RawMessage
	text, err := os.ReadFile("testdata/replies.json")
	if err != nil || json.Unmarshal(text, &replies) != nil {
		t.Fatal("cannot read the replies:", err)
	}
	calls := make(chan received, 16)
	serve := func(conn net.Conn) {
		wire := api.NewWire(conn)
		hello, _ := wire.ReadHello()
		for err := wire.WriteJSON(api.HelloFrame, api.Hello{Protocol: api.Protocol}); err == nil; {
			var body []byte
			var m api.Message
			if _, body, err = wire.Read(); err != nil || json.Unmarshal(body, &m) != nil || m.Op == "" {
				continue
			}
			kind, reply := api.ReplyFrame, api.Message{ID: m.ID, Body: replies[m.Op]}
			switch {
			case m.Op == api.Attach.Name:
				kind = api.ItemFrame
			case reply.Body == nil:
				reply.Error = &api.Error{Code: api.Unsupported, Message: "it cannot do that"}
			case m.Op != api.DaemonStatus.Name:
				calls <- received{m.Op, string(m.Body), hello.Agent}
			}
			err = wire.WriteJSON(kind, reply)
		}
	}
	hs := New(t.Context(), Options{Feed: new(feed.Feed), Problems: new(problem.List), Signal: func(api.Signal) {}})
	hs.connect = func(*host, context.Context, dialOptions) (io.ReadWriteCloser, error) {
		here, there := net.Pipe()
		go serve(there)
		return here, nil
	}
	hs.Configure(map[string]config.Host{"box": {SSH: config.Words{"box"}}})
	if _, err := hs.find("box").connected(t.Context()); err != nil {
		t.Fatal(err)
	}
	return hs, calls
}

func forward[Out any](t *testing.T, hs *Hosts, by access.Caller, op api.Spec, body string) (out Out, err error) {
	t.Helper()
	route, err := hs.Route(op, []byte(body))
	if route == nil {
		t.Fatalf("%s was not routed: %v", op.Name, err)
	}
	err = Forward(t.Context(), route, by, false, func(reply Out) error {
		out = reply
		return nil
	})
	return out, err
}

func TestAHostsFleetIsMirroredUnderItsName(t *testing.T) {
	hs, _ := withHost(t)
	sessions, queue := hs.Sessions(false), hs.WithApprovals(nil)
	if len(sessions) != 1 || !strings.HasPrefix(sessions[0].ID, "box:") || sessions[0].Host != "box" {
		t.Fatalf("the sessions are %+v", sessions)
	}
	if len(queue) != 1 || !strings.HasPrefix(queue[0].ID, "box:") || queue[0].Session != sessions[0].ID {
		t.Errorf("the approvals are %+v", queue)
	}
}

func TestACallTravelsWithoutItsHostAndEnvironmentAndWithItsCallersRights(t *testing.T) {
	hs, calls := withHost(t)
	s, err := forward[api.Session](t, hs, access.Caller{Agent: true}, api.RestartSession.Spec, `{"session":"box:abc","inherit":["KEY=secret"]}`)
	if got := <-calls; err != nil || got != (received{"session.restart", `{"session":"abc"}`, true}) || !strings.HasPrefix(s.ID, "box:") {
		t.Errorf("the host got %+v, and the reply is %+v, %v", got, s, err)
	}
	if _, err := forward[api.Session](t, hs, access.Caller{Agent: true, Scoped: true}, api.GetSession.Spec, `{"session":"box:abc"}`); api.CodeOf(err) != api.Forbidden {
		t.Errorf("a scoped agent got %v", err)
	}
	if _, err := forward[api.Result](t, hs, access.Caller{}, api.Run.Spec, `{"host":"box"}`); err == nil || !strings.Contains(err.Error(), "newer construct") {
		t.Errorf("an operation that the host lacks gave %v", err)
	}
}

func TestOnlyOperationsThatAreDeclaredToTravelDo(t *testing.T) {
	hs, _ := withHost(t)
	for _, op := range api.Operations() {
		route, err := hs.Route(op, []byte(`{"session":"box:abc"}`))
		local, _ := hs.Route(op, []byte(`{"session":"title: with a colon"}`))
		if err != nil || (route != nil) != bool(op.Travel) || local != nil {
			t.Errorf("%s: %v, %v, %v", op.Name, route, local, err)
		}
	}
	if _, err := hs.Route(api.CreateSession.Spec, []byte(`{"host":"other"}`)); api.CodeOf(err) != api.NotFound {
		t.Errorf("an unknown host gave %v", err)
	}
}

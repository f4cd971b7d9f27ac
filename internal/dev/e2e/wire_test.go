package e2e

import (
	"encoding/json"
	"io"
	"net"
	"strings"
	"testing"

	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/dev/e2e/rig"
)

func openSocket(r *rig.Rig) net.Conn {
	conn, err := client.Socket(r.T.Context(), r.Dirs)
	if err != nil {
		r.T.Fatal(err)
	}
	r.T.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestAGarbledFrameEndsOnlyItsOwnConnection(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id, daemon := r.Shell(), r.Status().PID
	const hello = "H\x00\x00\x00\x0e" + `{"protocol":1}`
	for _, garbage := range []string{
		"GET / HTTP/1.1\r\n\r\n", "H\x00\x00\x00\x01{", hello + "C\xff\xff\xff\xff", hello + "C\x00\x00\x00\x02[]",
		hello + "K\x00\x00\x00\x03a\x00\xff", hello + "?\x00\x00\x00\x00",
	} {
		conn := openSocket(r)
		_, _ = io.WriteString(conn, garbage)
		if reply, _ := io.ReadAll(conn); !strings.Contains(string(reply), "garbled frame") {
			t.Errorf("%q was answered with %q", garbage, reply)
		}
	}
	r.Must("send", id, "echo still $((1+1))")
	r.AwaitOutput(id, "still 2")
	if r.Status().PID != daemon {
		t.Error("the daemon was replaced")
	}
}

func TestACallerWithAnotherProtocolCanOnlyManageTheDaemon(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must("daemon", "start")
	wire := api.NewWire(openSocket(r))
	_ = wire.WriteJSON(api.HelloFrame, api.Hello{Protocol: api.Protocol + 1})
	if hello, err := wire.ReadHello(); err != nil || hello.Protocol != api.Protocol {
		t.Fatalf("the daemon said %+v, %v", hello, err)
	}
	for op, refused := range map[string]bool{api.ListSessions.Name: true, "no.such": true, api.DaemonStatus.Name: false} {
		_ = wire.WriteJSON(api.CallFrame, api.Message{ID: 1, Op: op})
		var reply api.Message
		if _, body, err := wire.Read(); err != nil || json.Unmarshal(body, &reply) != nil {
			t.Fatal(op, err)
		}
		if got := reply.Error != nil && strings.Contains(reply.Error.Message, "construct daemon restart"); got != refused {
			t.Errorf("%s: %+v", op, reply.Error)
		}
	}
}

package room

import (
	"context"
	"fmt"
	"net"
	"time"

	"construct/harness/catalog"
	"construct/internal/sys/proc"
)

const knockTime = 5 * time.Second

// Knock is a wake for an agent outside construct, which has no pane to type into.
type Knock struct {
	Member  string
	agent   proc.Process
	inbox   string
	message []byte
}

// Knocks returns the wakes that are due to outside agents, and counts them as made.
func (s *Store) Knocks() ([]Knock, error) {
	return transact(s, func() (knocks []Knock, _ error) {
		for _, m := range s.Members {
			encode := catalog.Rooms(m.Harness).InboxMessage
			if m.Away || m.Inbox == "" || m.Busy || encode == nil {
				continue
			}
			if text := s.wake(m, m.Stops, wakeLevel); text != "" {
				knocks, m.Busy = append(knocks, Knock{m.ID, m.Process, m.Inbox, encode(text)}), true
			}
		}
		return knocks, nil
	})
}

// Deliver posts the nudge, as a message from a peer. A hook may have inherited the socket of some other
// agent, so nothing is written unless the member's own process is at the other end.
func (k Knock) Deliver(ctx context.Context) error {
	conn, err := (&net.Dialer{Timeout: knockTime}).DialContext(ctx, "unix", k.inbox)
	if err != nil {
		return err
	}
	defer conn.Close()
	if pid, _, err := proc.Peer(conn.(*net.UnixConn)); err != nil || pid != k.agent.PID {
		return fmt.Errorf("%s is not the inbox of process %d, so nothing was sent", k.inbox, k.agent.PID)
	}
	if err := conn.SetWriteDeadline(time.Now().Add(knockTime)); err != nil {
		return err
	}
	_, err = conn.Write(k.message)
	return err
}

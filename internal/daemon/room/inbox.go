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

// OutsideWake is a wake for an agent outside construct, which has no pane to type into.
type OutsideWake struct {
	Member  string
	agent   proc.Process
	inbox   string
	message []byte
}

// OutsideWakes returns the wakes that are due to outside agents, and counts them as made.
func (s *Store) OutsideWakes() ([]OutsideWake, error) {
	return transact(s, func() (wakes []OutsideWake, _ error) {
		for _, m := range s.Members {
			encode := catalog.Rooms(m.Harness).InboxMessage
			if m.Away || m.Inbox == "" || m.Busy || encode == nil {
				continue
			}
			if text := s.wake(m, m.Stops, wakeLevel); text != "" {
				wakes, m.Busy = append(wakes, OutsideWake{m.ID, m.Process, m.Inbox, encode(text)}), true
			}
		}
		return wakes, nil
	})
}

// Deliver posts the nudge, as a message from a peer. A hook may have inherited the socket of some other
// agent, so nothing is written unless the member's own process is at the other end.
func (k OutsideWake) Deliver(ctx context.Context) error {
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

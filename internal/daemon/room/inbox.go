package room

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"time"

	"construct/internal/sys/proc"
)

// InboxVar is the variable in which Claude Code gives its hooks the socket on which a message wakes it.
const InboxVar = "CLAUDE_CODE_MESSAGING_SOCKET"

const knockTime = 5 * time.Second

// Knock is a wake for a Claude Code outside construct, which has no pane to type into.
type Knock struct {
	Member string
	agent  proc.Process
	inbox  string
	text   string
}

// Knocks returns the wakes that are due to outside agents, and counts them as made.
func (s *Store) Knocks() ([]Knock, error) {
	return transact(s, func() (knocks []Knock, _ error) {
		for _, m := range s.Members {
			if m.Away || m.Inbox == "" || m.Busy {
				continue
			}
			if text := s.wake(m, m.Stops, wakeLevel); text != "" {
				knocks, m.Busy = append(knocks, Knock{m.ID, m.Process, m.Inbox, text}), true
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
	type content struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	if err := conn.SetWriteDeadline(time.Now().Add(knockTime)); err != nil {
		return err
	}
	return json.NewEncoder(conn).Encode(struct {
		Type    string  `json:"type"`
		Message content `json:"message"`
	}{"user", content{"user", k.text}})
}

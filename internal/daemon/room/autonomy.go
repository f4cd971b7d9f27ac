package room

import (
	"cmp"
	"fmt"
	"slices"

	"construct/internal/api"
)

// The levels of autonomy above 0, at which an agent is only nudged.
const (
	holdLevel = 1 // the end of a turn waits until the messages are fetched
	wakeLevel = 2 // an idle session is prompted
)

// MaxWakes is how many turns in a row other agents' messages can start for one session.
const MaxWakes = 5

// attention is what has been done to make a member read its messages.
type attention struct {
	Nudged  int64 `json:"nudged,omitempty"`  // the newest message that it was told of
	Woken   int64 `json:"woken,omitempty"`   // the newest that it was prompted for
	Holding bool  `json:"holding,omitempty"` // its last stop was held
	Wakes   int   `json:"wakes,omitempty"`   // turns in a row that wakes have started
	Turn    int   `json:"turn,omitempty"`    // its session's turn at the last wake

	// An outside agent's hooks say what a session's state would.
	Inbox string `json:"inbox,omitempty"`
	Busy  bool   `json:"busy,omitempty"`
	Stops int    `json:"stops,omitempty"` // turns that it has ended
}

// limit is a room's cap on autonomy.
type limit struct {
	Cap     int `json:"cap"`
	Ceiling int `json:"ceiling"` // what the user set last, which no agent can go above
}

// CheckAutonomy refuses a level that does not exist.
func CheckAutonomy(level int) error {
	if level < 0 || level > api.MaxAutonomy {
		return api.Errorf(api.Invalid, "autonomy is 0 (nudge), 1 (hold) or 2 (wake), not %d", level)
	}
	return nil
}

func (s *Store) limitOf(room string) limit {
	if l, ok := s.Caps[room]; ok {
		return l
	}
	return limit{api.MaxAutonomy, api.MaxAutonomy}
}

func (s *Store) capOf(room string) int { return s.limitOf(room).Cap }

// SetCap bounds the autonomy of a room's members.
func (s *Store) SetCap(c Caller, r api.CapRequest) (api.Room, error) {
	if err := CheckAutonomy(r.Cap); err != nil {
		return api.Room{}, err
	}
	return asReader(s, c, r.Room, func(v viewpoint) (api.Room, error) {
		room := v.rooms[0]
		ceiling := s.limitOf(room).Ceiling
		if c.person() && (v.member == nil || !v.member.Hooked) {
			ceiling = r.Cap
		}
		if r.Cap > ceiling {
			return api.Room{}, api.Errorf(api.Forbidden, "the user has capped %s at %d; ask them to run `construct room cap %d`",
				room, ceiling, r.Cap)
		}
		if s.Caps == nil {
			s.Caps = map[string]limit{}
		}
		s.Caps[room], s.dirty = limit{r.Cap, ceiling}, true
		return s.room(room, v.member, 0), nil
	})
}

// actionable returns the member's unread messages, above an id, whose rooms let it act at a level.
func (s *Store) actionable(m *member, after int64, level int) []*message {
	return slices.DeleteFunc(s.addressed(m.ID, max(m.Read, after)), func(msg *message) bool {
		return min(m.Autonomy, s.capOf(cmp.Or(msg.Elsewhere[m.ID], msg.Room))) < level
	})
}

// nudge returns the line that says messages wait, and notes that it was said.
func (s *Store) nudge(m *member) string {
	unread := s.unread(m)
	set(s, &m.Nudged, unread[len(unread)-1].ID)
	return waiting(unread)
}

// waiting words a nudge. It holds nothing that a sender wrote. The id tells one nudge from the next,
// since Claude Code drops a peer's message that repeats the last.
func waiting(unread []*message) string {
	const otherwise = "Without that tool, run `construct room recv`." // not every harness takes injected tools
	newest := unread[len(unread)-1].ID
	if len(unread) == 1 {
		return fmt.Sprintf("[construct room] 1 unread message (#%d) is waiting: call msg_recv to read it. %s", newest, otherwise)
	}
	return fmt.Sprintf("[construct room] %d unread messages (up to #%d) are waiting: call msg_recv to read them. %s",
		len(unread), newest, otherwise)
}

// Idle is a session that awaits a prompt.
type Idle struct {
	Session string
	Turn    int  // its latest
	Fresh   bool // that turn has only just ended
}

// Wake returns the prompt to send to an idle session, if its messages call for one, and counts it as sent.
// For a harness without hooks, a prompt straight after a turn stands in for holding that turn.
func (s *Store) Wake(idle Idle) (string, error) {
	return transact(s, func() (string, error) {
		m := s.member(idle.Session)
		if m == nil || m.Away {
			return "", nil
		}
		level := wakeLevel
		if idle.Fresh && !m.Hooked && (m.Wakes == 0 || idle.Turn > m.Turn+1) {
			level = holdLevel
		}
		return s.wake(m, idle.Turn, level), nil
	})
}

// wake returns the nudge for a member that is idle after a turn, if it has new messages at a level and wakes left.
func (s *Store) wake(m *member, turn, level int) string {
	due := s.actionable(m, m.Woken, level)
	if len(due) == 0 {
		return ""
	}
	// A turn that no wake started, or a word from the user, shows that somebody else is steering.
	if turn > m.Turn+1 || slices.ContainsFunc(due, func(msg *message) bool { return msg.From == api.User }) {
		set(s, &m.Wakes, 0)
	}
	if m.Wakes >= MaxWakes {
		return ""
	}
	m.Wakes, m.Turn, m.Woken, s.dirty = m.Wakes+1, turn, due[len(due)-1].ID, true
	return s.nudge(m)
}

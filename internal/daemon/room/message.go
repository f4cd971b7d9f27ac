package room

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/store"
)

const (
	// KeepMessages is how many of a room's messages stay in its history. Unread ones stay besides.
	KeepMessages = 500
	// MaxUnread is how many messages can wait for one member.
	MaxUnread = 1000

	maxBatch       = 32 << 10 // bytes given to an agent at once, unless one message is larger
	maxHistory     = 1 << 20
	defaultHistory = 20
)

// message is stored once and never changed: sending is one write, and receiving moves a member's mark.
type message struct {
	api.RoomMessage
	Key string `json:"key,omitempty"`
	// Elsewhere holds the room of each recipient that it reached in another room than its own.
	Elsewhere map[string]string `json:"elsewhere,omitempty"`
}

// seenIn returns the first of some rooms that the message went to, if it went to any.
func (m *message) seenIn(rooms []string) (room string, ok bool) {
	for _, room := range rooms {
		if room == m.Room || slices.Contains(slices.Collect(maps.Values(m.Elsewhere)), room) {
			return room, true
		}
	}
	return "", false
}

func (m *message) size() int { return len(m.Subject) + len(m.Body) + 300 }

// mailbox is how far a member, or the user, has come in the messages that are for them.
type mailbox struct {
	Read    int64   `json:"read"` // the id of the last that was received
	Receipt receipt `json:"receipt,omitzero"`
}

// receipt is a member's last receiving, kept so that a reply lost in a crash can be given again.
type receipt struct {
	Key   string `json:"key"`
	After int64  `json:"after"`
}

func (s *Store) messagePath(id int64) string {
	return filepath.Join(s.dir, "messages", fmt.Sprintf("%08d.json", id))
}

func (s *Store) loadMessages() (problems []string) {
	dir := filepath.Dir(s.messagePath(0))
	entries, _ := os.ReadDir(dir) // absent until the first message
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		m := new(message)
		problems = append(problems, s.load(store.Open(filepath.Join(dir, entry.Name()), format), m)...)
		if m.ID > 0 {
			s.messages, s.lastID = append(s.messages, m), max(s.lastID, m.ID)
		}
	}
	slices.SortFunc(s.messages, func(a, b *message) int { return cmp.Compare(a.ID, b.ID) })
	s.lastID = max(s.lastID, s.User.Read) // the newest file may have been lost, and its id must not come again
	for _, m := range s.Members {
		s.lastID = max(s.lastID, m.Read, m.Nudged, m.Woken)
	}
	return problems
}

// after returns the messages whose ids are higher than id.
func (s *Store) after(id int64) []*message {
	i, _ := slices.BinarySearchFunc(s.messages, id+1, func(m *message, id int64) int { return cmp.Compare(m.ID, id) })
	return s.messages[i:]
}

func (s *Store) addressed(id string, after int64) (messages []*message) {
	for _, msg := range s.after(after) {
		if slices.Contains(msg.Recipients, id) {
			messages = append(messages, msg)
		}
	}
	return messages
}

func (s *Store) unread(m *member) []*message { return s.addressed(m.ID, m.Read) }

// Post sends a message.
func (s *Store) Post(c Caller, r api.PostRequest) (api.Posted, error) {
	switch {
	case len(r.Body) > api.MaxRoomMessage:
		return api.Posted{}, api.Errorf(api.TooLarge, "the message is larger than %d KiB; put it in a file and send the path",
			api.MaxRoomMessage>>10)
	case strings.TrimSpace(r.Subject+r.Body) == "":
		return api.Posted{}, api.Errorf(api.Invalid, "the message is empty; give it a body")
	}
	if err := checkName(r.Subject); err != nil {
		return api.Posted{}, err
	}
	files, toHolder := strings.CutPrefix(strings.TrimSpace(r.To), api.ToHolder)
	if toHolder {
		var err error
		if files, err = pattern(c.Cwd, files); err != nil {
			return api.Posted{}, err
		}
	}
	return asReader(s, c, r.Room, func(v viewpoint) (api.Posted, error) {
		if i := slices.IndexFunc(s.messages, func(m *message) bool { return m.Key == r.Key }); i >= 0 && r.Key != "" {
			s.dirty = true // the first call may not have stored it yet
			return s.posted(s.messages[i]), nil
		}
		msg := &message{Key: r.Key, RoomMessage: api.RoomMessage{
			ID: s.lastID + 1, Time: s.now(), From: api.User, FromLabel: api.User,
			To: strings.TrimSpace(r.To), Subject: r.Subject, Body: r.Body, ReplyTo: r.ReplyTo,
		}}
		if v.member != nil {
			msg.From, msg.FromLabel = v.member.ID, v.member.label()
		}
		if err := s.address(msg, files, v); err != nil {
			return api.Posted{}, err
		}
		s.add(msg)
		return s.posted(msg), nil
	})
}

func (s *Store) add(msg *message) {
	w := s.pending()
	w.messages = append(w.messages, msg)
	s.messages, s.lastID = append(s.messages, msg), msg.ID
	s.trim(msg.Room)
}

func (s *Store) posted(msg *message) api.Posted {
	p := api.Posted{ID: msg.ID, Room: msg.Room, Recipients: len(msg.Recipients)}
	if p.Recipients == 1 {
		m := s.member(msg.Recipients[0])
		p.Away = m != nil && m.Away
	}
	return p
}

// trim drops the oldest of a room's messages that nobody still waits for.
func (s *Store) trim(room string) {
	spare := -KeepMessages
	for _, msg := range s.messages {
		if msg.Room == room {
			spare++
		}
	}
	s.messages = slices.DeleteFunc(s.messages, func(msg *message) bool {
		if msg.Room != room {
			return false
		}
		spare--
		waits := func(m *member) bool { return m.Read < msg.ID && slices.Contains(msg.Recipients, m.ID) }
		if spare < 0 || slices.ContainsFunc(s.Members, waits) {
			return false
		}
		w := s.pending()
		w.dropped = append(w.dropped, msg.ID)
		return true
	})
}

// Receive takes the caller's oldest unread messages, as many as an agent can be given at once.
func (s *Store) Receive(c Caller, r api.ReceiveRequest) (api.Inbox, error) {
	return asReader(s, c, r.Room, func(v viewpoint) (api.Inbox, error) {
		id, m := s.mailboxOf(v)
		inbox := api.Inbox{Messages: []api.RoomMessage{}}
		again := r.Key != "" && r.Key == m.Receipt.Key
		from, size := m.Read, 0
		if again {
			from = m.Receipt.After
		}
		for _, msg := range s.addressed(id, from) {
			size += msg.size()
			if size > maxBatch && len(inbox.Messages) > 0 || again && msg.ID > m.Read {
				break
			}
			inbox.Messages = append(inbox.Messages, msg.RoomMessage)
		}
		if n := len(inbox.Messages); n > 0 {
			m.Receipt, m.Read, s.dirty = receipt{r.Key, from}, inbox.Messages[n-1].ID, true
		}
		inbox.Unread = len(s.addressed(id, m.Read))
		return inbox, nil
	})
}

// Unread counts the caller's unread messages.
func (s *Store) Unread(c Caller, r api.RoomRequest) (api.Inbox, error) {
	return asReader(s, c, r.Room, func(v viewpoint) (api.Inbox, error) {
		id, m := s.mailboxOf(v)
		return api.Inbox{Unread: len(s.addressed(id, m.Read))}, nil
	})
}

func (s *Store) mailboxOf(v viewpoint) (id string, _ *mailbox) {
	if v.member == nil {
		return api.User, &s.User
	}
	return v.member.ID, &v.member.mailbox
}

// History returns the latest messages of the caller's rooms, oldest first, and marks none as read.
func (s *Store) History(c Caller, r api.HistoryRequest) ([]api.RoomMessage, error) {
	return asReader(s, c, r.Room, func(v viewpoint) ([]api.RoomMessage, error) {
		return s.history(v.rooms, r.Before, cmp.Or(max(r.Limit, 0), defaultHistory)), nil
	})
}

func (s *Store) history(rooms []string, before int64, limit int) []api.RoomMessage {
	found, size := []api.RoomMessage{}, 0
	for _, msg := range slices.Backward(s.messages) {
		if _, seen := msg.seenIn(rooms); !seen || before > 0 && msg.ID >= before {
			continue
		}
		size += msg.size()
		if size > maxHistory || len(found) == limit {
			break
		}
		found = append(found, msg.RoomMessage)
	}
	slices.Reverse(found)
	return found
}

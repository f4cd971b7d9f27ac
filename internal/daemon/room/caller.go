package room

import (
	"path/filepath"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/sys/proc"
)

// Caller is whoever makes a request: what it says of itself, and what the daemon knows.
type Caller struct {
	api.RoomCaller
	Session string // the session that it runs in, if any
	Title   string // of that session
	Agent   bool   // that session is an agent's
	// Sandboxed says that it may learn nothing of the files outside its folder.
	Sandboxed bool

	Self      proc.Process   // the calling process
	Host      proc.Process   // the agent, script or shell that it was run by
	Ancestors []proc.Process // nearest first

	folder *folderRooms // set by located
}

// person reports whether the caller is taken for the user when it is not a member.
func (c Caller) person() bool {
	return !c.Agent && c.As == "" && (c.Via == "" || c.Via == api.ViaCommand)
}

// Trace fills in the processes of a caller outside any session.
func (c *Caller) Trace(pid int) {
	var argvs [][]string
	for _, pid := range proc.Ancestors(pid) {
		if p, ok := proc.Find(pid); ok {
			c.Ancestors, argvs = append(c.Ancestors, p), append(argvs, proc.Argv(pid))
		}
	}
	if len(c.Ancestors) > 0 {
		c.Self, c.Host = c.Ancestors[0], c.Ancestors[hostIndex(argvs, c.Via)]
	}
}

// hostIndex picks from the command lines of a process and its ancestors the first that is more than a way of
// running it. For a hook or a tool server no shell counts; for a command, a script or a person's shell does.
func hostIndex(argvs [][]string, via api.Via) int {
	for i := 1; i < len(argvs); i++ {
		if len(argvs[i]) == 0 {
			continue
		}
		switch strings.TrimPrefix(filepath.Base(argvs[i][0]), "-") {
		case "env", "timeout", "nice", "nohup", "xargs":
		case "sh", "bash", "dash", "zsh", "ksh", "fish":
			oneCommand := slices.ContainsFunc(argvs[i][1:], func(arg string) bool {
				return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
			})
			subshell := i+1 < len(argvs) && slices.Equal(argvs[i], argvs[i+1])
			if via == api.ViaCommand && !oneCommand && !subshell {
				return i
			}
		default:
			return i
		}
	}
	return len(argvs) - 1
}

// find returns the caller's member, present or not; nil if it has none.
func (s *Store) find(c Caller) *member {
	switch {
	case c.As != "":
		return s.latest(func(m *member) bool { return m.Name == c.As })
	case c.Session != "":
		return s.member(c.Session)
	case c.Via == api.ViaCommand:
		for _, p := range c.Ancestors {
			if m := s.latest(func(m *member) bool { return m.Process == p }); m != nil {
				return m
			}
		}
		return nil
	case c.Via == "":
		return nil
	}
	if m := s.latest(func(m *member) bool { return slices.Contains(m.Conversations, c.Conversation) }); m != nil {
		return m
	}
	return s.latest(func(m *member) bool {
		anotherConversation := c.Distinct && c.Conversation != "" && len(m.Conversations) > 0
		anotherServer := c.Via == api.ViaTools && m.Server != c.Self && m.Server.PID != 0 && s.alive(m.Server)
		return m.Process == c.Host && m.Process.PID != 0 && !anotherConversation && !anotherServer
	})
}

// latest returns the matching member that was active last.
func (s *Store) latest(match func(*member) bool) (found *member) {
	for _, m := range s.Members {
		if match(m) && (found == nil || !m.SeenAt.Before(found.SeenAt)) {
			found = m
		}
	}
	return found
}

// recognize notes by what an outside agent will be known from now on.
func (s *Store) recognize(m *member, c Caller) {
	const maxConversations = 20
	if c.Session != "" || c.As != "" {
		return
	}
	if c.Conversation != "" && !slices.Contains(m.Conversations, c.Conversation) {
		m.Conversations, s.dirty = append(last(m.Conversations, maxConversations-1), c.Conversation), true
	}
	if !slices.Contains(c.Ancestors, m.Process) {
		m.Process, m.Server, s.dirty = c.Host, proc.Process{}, true
	}
	if c.Via == api.ViaTools {
		set(s, &m.Server, c.Self)
	}
}

// set changes a stored field.
func set[T comparable](s *Store, field *T, value T) {
	if *field != value {
		*field, s.dirty = value, true
	}
}

func last[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }

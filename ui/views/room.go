package views

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// roomMessages is how many of a room's latest messages its view shows.
const roomMessages = 200

// roomView shows one at a time of a session's rooms or, if it is in none, of all rooms.
type roomView struct {
	*dialog.Viewer
	st      *state.State
	session string
	name    string // of the room on show
}

// Room opens the rooms of a session, which may be nil.
func Room(st *state.State, s *api.Session) {
	r := &roomView{st: st}
	if s != nil {
		r.session = s.ID
	}
	r.Viewer = dialog.View(st, "Rooms", r.watch)
	r.Follow = true
}

func (r *roomView) watch(ctx context.Context, width int, show func(dialog.Document)) error {
	st := r.st
	req := api.WhoRequest{Target: state.Target(r.session)}
	own, _ := client.CallRetrying(ctx, st.Client, api.ListRooms, req) // being in no room is an error
	if r.session == "" || len(own) == 0 {
		req = api.WhoRequest{All: true}
	}
	req.Messages = roomMessages
	return client.Retry(ctx, func() error {
		return client.Follow(ctx, st.Client, api.WatchRooms, req, func(rooms []api.Room) error {
			if len(rooms) == 0 {
				const empty = "No room has a member. An agent joins its repository's room when it starts."
				show(dialog.Message(empty, width))
				return nil
			}
			var room api.Room
			var t text.Theme
			st.Locked(func() { room, t = r.choose(rooms), st.Theme })
			show(dialog.Document{Rows: roomRows(room, t, width)})
			return nil
		})
	})
}

// choose returns the room to show, and sets the keys that go with it.
func (r *roomView) choose(rooms []api.Room) api.Room {
	i := max(0, slices.IndexFunc(rooms, func(room api.Room) bool { return room.Name == r.name }))
	room := rooms[i]
	r.name, r.Title = room.Name, "Room "+room.Name
	r.Keys = []dialog.Key{{Name: "Enter", Label: "write", Press: func() { r.write(room) }}}
	if len(rooms) > 1 {
		r.Keys = append(r.Keys, dialog.Key{Name: "Tab", Label: "next room", Press: func() {
			r.name, r.Follow = rooms[(i+1)%len(rooms)].Name, true
			r.Load()
		}})
	}
	return room
}

// write sends a message as the user: to everyone or, after "@", to an address.
func (r *roomView) write(room api.Room) {
	st := r.st
	var addresses []string
	for _, m := range room.Members {
		addresses = append(addresses, "@"+m.Label+" ")
	}
	q := dialog.Compose(st, "room "+room.Name, "To everyone, or @name", func(q *dialog.Question, message string) {
		req := addressMessage(strings.TrimSpace(message), room.Members)
		req.Room, r.Follow = room.Name, true
		if req.Body != "" {
			dialog.Submit(q, api.PostMessage, req, func(p api.Posted) {
				st.Inform("Sent to " + text.Plural(p.Recipients, "member") + ".")
			})
		}
	})
	q.Complete = func(start string) string { return dialog.Complete(addresses, start) }
}

// addressMessage splits off a leading @address. A member's label may hold spaces, so the longest that fits is taken.
func addressMessage(message string, members []api.Member) api.PostRequest {
	rest, addressed := strings.CutPrefix(message, "@")
	if !addressed {
		return api.PostRequest{To: api.ToEveryone, Body: message}
	}
	to, _, _ := strings.Cut(rest, " ")
	for _, m := range members {
		if len(m.Label) > len(to) && strings.HasPrefix(rest, m.Label+" ") {
			to = m.Label
		}
	}
	return api.PostRequest{To: to, Body: strings.TrimSpace(rest[len(to):])}
}

// roomRows has the messages first, so that the members and leases stay in view beside the latest.
func roomRows(room api.Room, t text.Theme, width int) (rows []term.Row) {
	add := func(line term.Line) { rows = append(rows, term.Row{Spans: line}) }
	for _, m := range room.Messages {
		to := m.ToLabel
		if m.To == api.ToEveryone {
			to = "everyone"
		}
		from := text.New(m.FromLabel, text.Bold(t.Accent))
		heading := text.Words(from, text.New("→ "+to, text.Muted), text.New(m.Subject, text.Strong))
		add(text.Spread(heading, text.New(m.Time.Local().Format("15:04"), text.Muted), width))
		rows = append(rows, text.Beside(nil, 2, text.Paragraph(m.Body, text.Plain, max(1, width-2)))...)
		add(nil)
	}
	if len(rows) == 0 {
		add(text.New("No messages yet. Enter writes one.", text.Muted))
		add(nil)
	}
	count := text.New(text.Plural(len(room.Members), "member"), text.Strong)
	add(text.Rule(count, text.New(fmt.Sprint("autonomy at most ", room.Cap), text.Muted), width, t.Border))
	for _, m := range room.Members {
		var unread term.Line
		if m.Unread > 0 {
			unread = text.New(fmt.Sprint(m.Unread, " unread"), t.Accent)
		}
		about := text.Facts(m.Harness, strings.Join(m.Tags, " "))
		add(text.Concat(text.Gap(2), text.Dotted(text.New(m.Label, text.Plain), about, unread)))
		for _, l := range room.Leases {
			if l.Holder != m.ID {
				continue
			}
			line := text.Words(text.New("    holds", text.Muted), text.New(l.Path, text.Plain))
			if l.Mode == api.Shared {
				line = text.Words(line, text.New("(shared)", text.Muted))
			}
			if len(l.WantedBy) > 0 {
				line = text.Words(line, text.New("⊘ wanted by "+text.Plural(len(l.WantedBy), "other"), t.Attention))
			}
			add(line)
		}
	}
	return rows
}

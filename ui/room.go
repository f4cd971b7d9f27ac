package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
)

// roomMessages is how many of a room's latest messages its view shows.
const roomMessages = 200

// roomView shows one at a time of a session's rooms or, if it is in none, of all rooms.
type roomView struct {
	*viewer
	session string
	name    string // of the room on show
}

func (a *app) viewRoom() {
	r := &roomView{}
	if s := a.subject(); s != nil {
		r.session = s.ID
	}
	r.viewer = newViewer(a, "Rooms", r.follow)
	r.tail = true
	a.open(r.viewer)
}

func (r *roomView) follow(ctx context.Context, width int, show func(document)) error {
	a := r.app
	req := api.WhoRequest{Target: target(r.session)}
	if own, _ := client.CallRetrying(ctx, a.link.client, api.ListRooms, req); r.session == "" || len(own) == 0 { // being in no room is an error
		req = api.WhoRequest{All: true}
	}
	req.Messages = roomMessages
	return client.Retry(ctx, func() error {
		return client.Follow(ctx, a.link.client, api.WatchRooms, req, func(rooms []api.Room) error {
			if len(rooms) == 0 {
				show(document{rows: paragraph("No room has a member. An agent joins its repository's room when it starts.", muted, width)})
				return nil
			}
			var room api.Room
			var t theme
			a.locked(func() { room, t = r.choose(rooms), a.theme })
			show(document{rows: roomRows(room, t, width)})
			return nil
		})
	})
}

// choose returns the room to show, and sets the keys that go with it.
func (r *roomView) choose(rooms []api.Room) api.Room {
	i := max(0, slices.IndexFunc(rooms, func(room api.Room) bool { return room.Name == r.name }))
	room := rooms[i]
	r.name, r.title = room.Name, "Room "+room.Name
	r.keys = []dialogKey{{"Enter", "write", func() { r.write(room) }}}
	if len(rooms) > 1 {
		r.keys = append(r.keys, dialogKey{"Tab", "next room", func() {
			r.name, r.tail = rooms[(i+1)%len(rooms)].Name, true
			r.load()
		}})
	}
	return room
}

// write sends a message as the user: to everyone or, after "@", to an address.
func (r *roomView) write(room api.Room) {
	a := r.app
	var addresses []string
	for _, m := range room.Members {
		addresses = append(addresses, "@"+m.Label+" ")
	}
	q := a.ask("To everyone, or @name", "", func(q *question, message string) {
		req := addressMessage(strings.TrimSpace(message), room.Members)
		if req.Room, r.tail = room.Name, true; req.Body != "" {
			submit(q, api.PostMessage, req, func(p api.Posted) { a.inform("Sent to " + plural(p.Recipients, "member") + ".") })
		}
	})
	q.complete = func(start string) string { return completeFrom(addresses, start) }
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
func roomRows(room api.Room, t theme, width int) (rows []term.Row) {
	add := func(line term.Line) { rows = append(rows, term.Row{Spans: line}) }
	for _, m := range room.Messages {
		to := m.ToLabel
		if m.To == api.ToEveryone {
			to = "everyone"
		}
		add(spread(words(text(m.FromLabel, bold(t.accent)), text("→ "+to, muted), text(m.Subject, strong)), text(m.Time.Local().Format("15:04"), muted), width))
		rows = append(rows, beside(nil, 2, paragraph(m.Body, plain, max(1, width-2)))...)
		add(nil)
	}
	if len(rows) == 0 {
		add(text("No messages yet. Enter writes one.", muted))
		add(nil)
	}
	add(rule(text(plural(len(room.Members), "member"), strong), text(fmt.Sprint("autonomy at most ", room.Cap), muted), width, t.border))
	for _, m := range room.Members {
		var unread term.Line
		if m.Unread > 0 {
			unread = text(fmt.Sprint(m.Unread, " unread"), t.accent)
		}
		add(cat(gap(2), dotted(text(m.Label, plain), text(m.Harness, muted), text(strings.Join(m.Tags, " "), muted), unread)))
		for _, l := range room.Leases {
			if l.Holder != m.ID {
				continue
			}
			line := words(text("    holds", muted), text(l.Path, plain))
			if l.Mode == api.Shared {
				line = words(line, text("(shared)", muted))
			}
			if len(l.WantedBy) > 0 {
				line = words(line, text("⊘ wanted by "+plural(len(l.WantedBy), "other"), t.attention))
			}
			add(line)
		}
	}
	return rows
}

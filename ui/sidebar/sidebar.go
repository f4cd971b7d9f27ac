// Package sidebar is the fleet list: its order and groups, its cursor, and its rows.
package sidebar

import (
	"image"
	"slices"

	"construct/internal/api"
	"construct/keymap"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/state"
)

// deepestNesting is how many levels of children are indented.
const deepestNesting = 6

// Sidebar is the fleet list.
type Sidebar struct {
	st       *state.State
	actions  Actions
	archived bool   // archived sessions are listed
	cursor   string // the key of the selected entry, while the list has focus
	index    int    // where that was, in case it disappears
	top      int    // the first entry on show
	page     int    // how many were
	// The entry last scrolled into view, and its place then. Until either changes the wheel can leave it.
	revealed   string
	revealedAt int
}

// Actions are what the mouse does to a session's row.
type Actions struct {
	Open func(*api.Session) // a click
	Menu func(*api.Session) // the right button, once the row is selected
}

// New returns the list of the State's sessions.
func New(st *state.State, actions Actions) *Sidebar { return &Sidebar{st: st, actions: actions} }

// Selected returns the session under the cursor, or nil.
func (b *Sidebar) Selected() *api.Session {
	e, _ := b.selected(b.entries())
	return e.session
}

// Toggle shows or hides the sidebar.
func (b *Sidebar) Toggle() {
	st := b.st
	st.Tabs.SetOptions(api.LayoutOptions{HideSidebar: new(!st.Tabs.HideSidebar)})
	st.FocusArea(state.InPane)
	if !st.Tabs.HideSidebar && st.SidebarWidth() == 0 {
		st.Inform("The terminal is too narrow for the sidebar. " + st.HowTo("focus-list") + " lays it over the panes.")
	}
}

// ToggleArchived lists the archived sessions too, or stops.
func (b *Sidebar) ToggleArchived() {
	b.archived = !b.archived
	if b.archived && len(b.st.Fleet.Current()) == len(b.st.Fleet.Order) {
		b.st.Inform("No session is archived.")
	}
}

// entry is a session in the list, or else a heading.
type entry struct {
	session *api.Session
	depth   int

	heading string
	group   bool           // the heading is a group's, which folds
	members []*api.Session // under the heading
	folded  bool
}

func (e entry) key() string {
	switch {
	case e.session != nil:
		return e.session.ID
	case e.group:
		return "group " + e.heading
	}
	return ""
}

// entries lists pinned sessions, those in no group, each group, and then the archived ones.
func (b *Sidebar) entries() []entry {
	entries, heading := make([]entry, 0, len(b.st.Fleet.Order)+8), -1
	begin := func(title string, group bool) {
		if heading < 0 || entries[heading].heading != title || entries[heading].group != group {
			heading = len(entries)
			folded := group && slices.Contains(b.st.Tabs.Folded, title)
			entries = append(entries, entry{heading: title, group: group, folded: folded})
		}
	}
	add := func(s *api.Session, depth int) {
		entries[heading].members = append(entries[heading].members, s)
		if !entries[heading].folded {
			entries = append(entries, entry{session: s, depth: depth})
		}
	}
	var ancestors []string
	for _, s := range b.st.Fleet.Current() {
		ancestors = append(ancestors[:slices.Index(ancestors, s.Parent)+1], s.ID)
		switch {
		case len(ancestors) > 1:
		case s.Pinned:
			begin("Pinned", false)
		case s.Group != "":
			begin(s.Group, true)
		default:
			begin("Sessions", false)
		}
		add(s, min(len(ancestors)-1, deepestNesting))
	}
	for s := range b.st.Fleet.All() {
		if b.archived && s.Archived {
			begin("Archived", false)
			add(s, 0)
		}
	}
	return entries
}

// Focus gives the list the keys, with the current pane's session selected.
func (b *Sidebar) Focus() {
	b.cursor, b.index, b.revealed = b.st.Tabs.Focused(), 0, ""
	b.st.FocusArea(state.InList)
}

// selected returns the entry under the cursor. If that has gone, the cursor takes its neighbour.
func (b *Sidebar) selected(entries []entry) (e entry, ok bool) {
	if i := slices.IndexFunc(entries, func(e entry) bool { return b.cursor != "" && e.key() == b.cursor }); i >= 0 {
		b.index = i
		return entries[i], true
	}
	if len(entries) == 0 {
		return entry{}, false
	}
	b.moveTo(entries, b.index, 1)
	return entries[b.index], true
}

// moveTo selects an entry, passing over a plain heading. Every such heading has a row under it.
func (b *Sidebar) moveTo(entries []entry, index, direction int) {
	b.index = layout.Clamp(index, 0, len(entries)-1)
	if entries[b.index].key() == "" {
		if b.index > 0 && direction < 0 {
			b.index--
		} else {
			b.index++
		}
	}
	b.cursor = entries[b.index].key()
}

// Command returns the command that a key runs while the list has focus, or "".
func (b *Sidebar) Command(e keymap.Event) string {
	if selected, _ := b.selected(b.entries()); folds(selected, e) {
		return ""
	}
	return b.st.CommandFor(keymap.InList, e)
}

// folds reports whether a key folds or unfolds an entry.
func folds(group entry, e keymap.Event) bool {
	name := e.KeyName()
	return group.group &&
		(name == "Enter" || name == "Space" || name == "Left" && !group.folded || name == "Right" && group.folded)
}

// Handle takes a key that runs no command.
func (b *Sidebar) Handle(e keymap.Event) bool {
	entries := b.entries()
	selected, listed := b.selected(entries)
	rows, moves := e.Motion(b.page, false)
	switch {
	case folds(selected, e):
		b.fold(selected)
	case e.Cancels() || e.KeyName() == "q":
		b.st.FocusArea(state.InPane)
	case moves && listed:
		b.moveTo(entries, b.index+rows, rows)
	}
	return true
}

func (b *Sidebar) fold(group entry) {
	b.st.Tabs.SetOptions(api.LayoutOptions{Folded: map[string]bool{group.heading: !group.folded}})
}

// Hints implements state.Receiver.
func (b *Sidebar) Hints() []canvas.Item {
	key := func(command, label string, drop int) canvas.Item {
		return b.st.TableHint(keymap.InList, command, label, drop)
	}
	return []canvas.Item{
		key("open-session", "show", 0), key("open-right", "split", 1), key("open-tab", "tab", 2),
		key("pin-session", "pin", 2), key("group-session", "group", 3), key("move-down", "down", 5),
		key("move-up", "up", 5), key("rename-session", "rename", 4), key("end-session", "end", 3),
		key("archive-session", "archive", 4), key("toggle-archived", "archived", 6), key("help", "more", 0),
		canvas.KeyHint("Esc", "back", 0),
	}
}

// hotspot returns how an entry answers the mouse.
func (b *Sidebar) hotspot(e entry) (h canvas.Hotspot) {
	switch {
	case e.group:
		h.Click = func() { b.fold(e) }
	case e.session != nil:
		h.Click = func() { b.actions.Open(e.session) }
		h.Menu = func() {
			b.Focus()
			b.cursor = e.key()
			b.actions.Menu(e.session)
		}
	}
	return h
}

// dragEdge returns what resizes the sidebar with the mouse.
func (b *Sidebar) dragEdge() func(keymap.Mouse) bool {
	tabs := &b.st.Tabs
	return b.st.Drag(func(to image.Point) { tabs.SidebarWidth = max(to.X+1, state.MinSidebar) },
		func() { tabs.SetOptions(api.LayoutOptions{SidebarWidth: new(tabs.SidebarWidth)}) })
}

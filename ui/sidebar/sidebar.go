// Package sidebar is the fleet list: its order and groups, its cursor, and its rows.
package sidebar

import (
	"cmp"
	"fmt"
	"image"
	"slices"

	"construct/internal/api"
	"construct/keymap"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
)

// deepestNesting is how many levels of children are indented.
const deepestNesting = 6

// Sidebar is the fleet list.
type Sidebar struct {
	st       *state.State
	actions  Actions
	archived bool            // archived sessions are listed
	marked   map[string]bool // the selection: sessions that commands act on together
	peeked   map[string]bool // other projects whose sessions are listed
	cursor   string          // the key of the selected entry, while the list has focus
	index    int             // where that was, in case it disappears
	top      int             // the first entry on show
	page     int             // how many were
	// The entry last scrolled into view, and its place then. Until either changes the wheel can leave it.
	revealed   string
	revealedAt int
}

// Actions are what the mouse does to a session's row.
type Actions struct {
	Open    func(*api.Session) // a click
	Menu    func(*api.Session) // the right button, once the row is selected
	Project func(key string)   // a click on another project's heading, or Enter there
}

// New returns the list of the State's sessions.
func New(st *state.State, actions Actions) *Sidebar {
	return &Sidebar{st: st, actions: actions, marked: map[string]bool{}, peeked: map[string]bool{}}
}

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

// Focus gives the list the keys, with the current pane's session selected.
func (b *Sidebar) Focus() {
	b.cursor, b.index, b.revealed = b.st.Tabs.Focused(), 0, ""
	b.Unmark()
	b.st.FocusArea(state.InList)
}

// selected returns the entry under the cursor. If that has gone, the cursor takes its neighbour.
func (b *Sidebar) selected(entries []entry) (e entry, ok bool) {
	if i := slices.IndexFunc(entries, func(e entry) bool { return b.cursor != "" && e.key() == b.cursor }); i >= 0 {
		b.index = i
		return entries[i], true
	}
	if !b.moveTo(entries, b.index, 1) {
		return entry{}, false
	}
	return entries[b.index], true
}

// moveTo selects an entry or, for a plain heading, the next one in a direction. It reports whether any can be selected.
func (b *Sidebar) moveTo(entries []entry, index, direction int) bool {
	step := cmp.Or(cmp.Compare(direction, 0), 1)
	for _, step := range []int{step, -step} {
		for i := layout.Clamp(index, 0, len(entries)-1); i >= 0 && i < len(entries); i += step {
			if key := entries[i].key(); key != "" {
				b.index, b.cursor = i, key
				return true
			}
		}
	}
	return false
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
	return (group.group || group.other) &&
		(name == "Enter" || name == "Space" || name == "Left" && !group.folded || name == "Right" && group.folded)
}

// Handle takes a key that runs no command.
func (b *Sidebar) Handle(e keymap.Event) bool {
	entries := b.entries()
	selected, listed := b.selected(entries)
	rows, moves := e.Motion(b.page, false)
	switch {
	case selected.other && e.KeyName() == "Enter":
		b.actions.Project(selected.project)
	case selected.other && folds(selected, e):
		b.peeked[selected.project] = selected.folded
	case folds(selected, e):
		b.fold(selected)
	case e.Cancels() && len(b.Marked()) > 0:
		b.Unmark()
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
	if n := len(b.Marked()); n > 0 {
		return []canvas.Item{
			{Line: text.New(fmt.Sprint(n, " selected:"), text.Bold(b.st.Theme.Accent))},
			key("send-prompt", "prompt", 0), key("end-session", "end", 1), key("archive-session", "archive", 1),
			key("delete-session", "delete", 2), key("select-session", "select", 3), canvas.KeyHint("Esc", "select none", 0),
		}
	}
	if e, _ := b.selected(b.entries()); e.other {
		return []canvas.Item{
			canvas.KeyHint("Enter", "go to the project", 0), canvas.KeyHint("Space", "list its sessions, or fold it", 1),
			canvas.KeyHint("Esc", "back", 0),
		}
	}
	return []canvas.Item{
		key("open-session", "show", 0), key("select-session", "select", 2), key("open-right", "split", 1), key("open-tab", "tab", 2),
		key("pin-session", "pin", 2), key("group-session", "group", 3), key("move-down", "down", 5),
		key("move-up", "up", 5), key("rename-session", "rename", 4), key("end-session", "end", 3),
		key("archive-session", "archive", 4), key("toggle-archived", "archived", 6), key("help", "more", 0),
		canvas.KeyHint("Esc", "back", 0),
	}
}

// hotspot returns how an entry answers the mouse.
func (b *Sidebar) hotspot(e entry) (h canvas.Hotspot) {
	switch {
	case e.other:
		h.Click = func() { b.actions.Project(e.project) }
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

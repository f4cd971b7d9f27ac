// Package panes shows the current tab: each session's screen with its header and its widget panels, and the dividers
// between them.
package panes

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/client"
	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/panes/pane"
	"construct/ui/state"
	"construct/ui/text"
)

// Panes is the panes of the current tab.
type Panes struct {
	st     *state.State
	canvas *canvas.Canvas
	panes  map[string]*sessionPane // of every session that has been on show
	panels map[string]*Panels

	visible []api.Pane
	told    string // the session that was last told that it has the focus
	copied  string // the paste buffer

	popup     *popup          // nil if none is open
	transient map[string]bool // sessions to delete once they have succeeded
}

// New returns the panes of the State's tabs. The canvas is for frames, which are drawn as they come.
func New(st *state.State, c *canvas.Canvas) *Panes {
	return &Panes{st: st, canvas: c, panes: map[string]*sessionPane{}, panels: map[string]*Panels{},
		transient: map[string]bool{}}
}

// sessionPane is a session's rows and where they lie.
type sessionPane struct {
	view      *pane.View
	area      image.Rectangle
	uncovered bool // it has been drawn there with nothing over it, so changed rows can be drawn alone
}

func (p *sessionPane) moveTo(area image.Rectangle) {
	if area != p.area {
		p.area, p.uncovered = area, false
		p.view.SetRect(area.Min.X, area.Min.Y, area.Dx(), area.Dy())
	}
}

func (w *Panes) pane(session string) *sessionPane {
	if p := w.panes[session]; p != nil {
		return p
	}
	st := w.st
	w.panes[session] = &sessionPane{view: pane.New(pane.Source{
		Send: func(e keymap.Event) { w.send(session, e) },
		Page: func(before int64, n int) (page term.Page, err error) {
			req := api.ScrollbackRequest{Target: state.Target(session), Before: before, Lines: n}
			reply, err := client.Call(st.Ctx, st.Client, api.Scrollback, req)
			if err == nil {
				err = page.UnmarshalBinary(reply.Data)
				page.Prompts = reply.Prompts
			}
			return page, err
		},
		Copy:  w.Copy,
		Later: st.Update,
		Keys:  func() *keymap.Bindings { return st.Bindings },
	})}
	return w.panes[session]
}

// send types into a session and, in a synchronized tab, into every other pane on show.
func (w *Panes) send(session string, e keymap.Event) {
	st := w.st
	st.Send(session, e)
	typed := e.Kind == keymap.KeyEvent || e.Kind == keymap.PasteEvent
	if tab := st.Tabs.Tab(); !typed || tab == nil || !tab.Synced || session != tab.Focus {
		return
	}
	for _, p := range w.visible {
		if p.Session != session && p.Session != w.Popup() {
			st.Send(p.Session, e)
		}
	}
}

// Current returns the session that takes the keys: the popup's, or else the current pane's.
func (w *Panes) Current() string { return cmp.Or(w.Popup(), w.st.Tabs.Focused()) }

// Copy puts text in the paste buffer and on the host terminal's clipboard.
func (w *Panes) Copy(s string) {
	w.copied = s
	w.canvas.Screen.Copy(s)
}

// Copied returns the paste buffer.
func (w *Panes) Copied() string { return w.copied }

// Sync works out the panes' sizes, tells the daemon, and forgets what is no longer on show.
func (w *Panes) Sync() {
	st := w.st
	w.deleteFinished()
	w.visible = nil
	for _, p := range st.Plan().Panes {
		body := w.Panels(p.Session).arrange(canvas.Inset(p.Area, 0, 1, 0, 0))
		if !body.Empty() && st.Fleet.Sessions[p.Session] != nil {
			w.pane(p.Session).moveTo(body)
			w.visible = append(w.visible, api.Pane{Session: p.Session, Size: state.SizeOf(body)})
		}
	}
	w.syncPopup()
	for session, panels := range w.panels {
		_, down := st.Fleet.DownHost(session)
		panels.watch(w.shows(session) && !down)
		if !st.Fleet.Expects(session) {
			delete(w.panels, session)
		}
	}
	for session, p := range w.panes {
		p.uncovered = p.uncovered && w.shows(session)
		if !st.Fleet.Expects(session) {
			delete(w.panes, session)
		}
	}
	w.syncFocus()
	st.SetView(w.visible)
}

func (w *Panes) shows(session string) bool {
	return slices.ContainsFunc(w.visible, func(p api.Pane) bool { return p.Session == session })
}

// syncFocus takes the focus from a panel that has gone, and reports a move to the programs that ask for that.
func (w *Panes) syncFocus() {
	st := w.st
	now := st.Tabs.Focused()
	if st.Area == state.InWidgets && w.Panels(now).current() == nil {
		st.Area = state.InPane
	}
	if now = w.Current(); st.Away {
		now = ""
	}
	if now == w.told {
		return
	}
	for session, focused := range map[string]bool{w.told: false, now: true} {
		if p := w.panes[session]; p != nil && p.view.Modes().Focus {
			st.Send(session, keymap.Event{Kind: keymap.FocusEvent, Focused: focused})
		}
	}
	w.told = now
}

// Apply takes a frame, and draws only the rows that it changes.
func (w *Panes) Apply(session string, f term.Frame) {
	p := w.panes[session]
	if p == nil {
		return
	}
	cols, rows := p.view.Size()
	p.view.Apply(f)
	switch {
	case !w.shows(session):
	case f.Cols != cols || f.Rows != rows: // its header may say so
		w.st.Redraw()
	case w.canvas.Covered || !p.uncovered:
		w.st.Redraw()
	default:
		p.view.DrawChanged(w.canvas.Screen)
		if session == w.st.Tabs.Focused() {
			w.FollowFocus()
		}
		w.canvas.Screen.Show()
	}
}

// FollowFocus gives the host terminal the cursor and the modes of the pane that has the keys.
func (w *Panes) FollowFocus() {
	var modes term.Modes
	focused := w.Current()
	if p := w.panes[focused]; p != nil && w.st.PaneHasKeys() && w.shows(focused) {
		modes = p.view.Modes()
		cursor := p.view.Cursor()
		cursor.Visible = cursor.Visible && p.uncovered
		w.canvas.Screen.PlaceCursor(cursor)
	}
	if w.canvas.HasTips() {
		modes.Mouse = term.MouseMotion
	}
	w.canvas.Screen.Follow(modes)
}

// Command returns the command that a key runs by itself, or "": while no pane is open, or in copy mode if it is none of
// that mode's own.
func (w *Panes) Command(e keymap.Event) string {
	if w.Current() == "" && e.KeyName() == "Enter" && e.Key.Action == keymap.Press {
		return "new-shell"
	}
	if p := w.panes[w.Current()]; p != nil && p.view.TakesCommands() {
		name := w.st.CommandFor(keymap.InCopyMode, e)
		if !slices.ContainsFunc(pane.Commands(), func(c pane.Command) bool { return c.Name == name }) {
			return name
		}
	}
	return ""
}

// Handle gives a key or a paste to the current pane.
func (w *Panes) Handle(e keymap.Event) bool {
	p := w.panes[w.Current()]
	if p != nil && w.popupEnded() && !p.view.Copying() && e.Kind == keymap.KeyEvent && e.Key.Action == keymap.Press {
		w.EndPopup()
		return true
	}
	return p != nil && p.view.Handle(e)
}

// CopyModeHint is what the current pane has to say of copy mode, if anything.
func (w *Panes) CopyModeHint() string {
	if p := w.panes[w.Current()]; p != nil {
		return p.view.Hint()
	}
	return ""
}

// commonCommands are those that the minibuffer lists while a pane has the keys.
var commonCommands = []struct {
	command, label string
	drop           int
}{
	{"new-shell", "shell", 2}, {"new-session", "agent", 1}, {"split-right", "split", 2}, {"split-below", "split below", 7},
	{"next-pane", "next pane", 6}, {"zoom", "zoom", 8}, {"close-pane", "close", 7}, {"focus-list", "fleet", 3},
	{"switch-session", "switch", 5}, {"copy-mode", "scroll", 9}, {"palette", "commands", 4}, {"detach", "detach", 2},
	{"help", "help", 0},
}

// Hints returns the keys of copy mode, or else the commonest commands by their keys after the prefix.
func (w *Panes) Hints() []canvas.Item {
	if hint := w.CopyModeHint(); hint != "" {
		return []canvas.Item{{Line: text.New(hint, text.Plain)}}
	}
	if w.popup != nil {
		return w.popupHints()
	}
	if tab := w.st.Tabs.Tab(); tab != nil && tab.Synced {
		warning := canvas.Item{Line: text.New(" What you type goes to every pane ", w.st.Theme.Alarm())}
		return []canvas.Item{warning, w.st.Hint("sync-panes", "stops that", 0)}
	}
	prefix := w.st.Bindings.Prefix.String()
	items := []canvas.Item{{Line: text.KeyLabel(prefix, "then")}}
	for _, h := range commonCommands {
		for _, chord := range w.st.Bindings.Chords(keymap.Anywhere, h.command) {
			if rest, ok := strings.CutPrefix(chord.String(), prefix+" "); ok {
				items = append(items, canvas.Button(text.KeyLabel(rest, h.label), h.command, h.drop))
				break
			}
		}
	}
	return items
}

// paneMouse gives the mouse to a pane, which a press also focuses.
func (w *Panes) paneMouse(session string) func(keymap.Mouse) bool {
	st := w.st
	return func(m keymap.Mouse) bool {
		p := w.panes[session]
		if p == nil {
			return false
		}
		moved := m.IsPress() && (session != st.Tabs.Focused() || !st.PaneHasKeys())
		if moved {
			st.Show(session, api.Here)
		}
		if session != st.Tabs.Focused() && canvas.Wheel(m) == 0 {
			return false
		}
		return p.view.Handle(keymap.Event{Kind: keymap.MouseEvent, Mouse: m}) || moved
	}
}

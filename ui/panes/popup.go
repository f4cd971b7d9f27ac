package panes

import (
	"image"

	"construct/harness"
	"construct/internal/api"
	"construct/keymap"
	"construct/ui/canvas"
	"construct/ui/state"
	"construct/ui/text"
)

// popup is a session shown over the panes, by this client alone. It is an ordinary session, so whatever takes the popup
// away, such as a move to another tab or a lost terminal, leaves its program running.
type popup struct {
	session string
	over    string // the session in the current pane when it opened
}

// Popup returns the session in the popup, or "".
func (w *Panes) Popup() string {
	if w.popup == nil {
		return ""
	}
	return w.popup.session
}

// OpenPopup shows a session over the panes, and gives it the keys.
func (w *Panes) OpenPopup(session string) {
	w.st.FocusArea(state.InPane)
	w.popup = &popup{session, w.st.Tabs.Focused()}
}

// EndPopup closes the popup, and deletes its session.
func (w *Panes) EndPopup() {
	w.delete(w.popup.session)
	w.popup = nil
}

// DeleteWhenDone has a session deleted, and so its pane or popup closed, once it has succeeded.
func (w *Panes) DeleteWhenDone(session string) { w.transient[session] = true }

func (w *Panes) delete(session string) {
	delete(w.transient, session)
	state.Call(w.st, api.DeleteSession, api.DeleteRequest{Target: state.Target(session)}, nil)
}

func (w *Panes) deleteFinished() {
	for session := range w.transient {
		switch s := w.st.Fleet.Sessions[session]; {
		case s == nil:
			delete(w.transient, session)
		case s.State != harness.Done || s.Detail != "": // the detail says that it was stopped, or is restarting
		case session == w.Popup():
			w.EndPopup()
		default:
			w.delete(session)
		}
	}
}

func (w *Panes) popupEnded() bool {
	s := w.st.Fleet.Sessions[w.Popup()]
	return s != nil && s.State.Ended()
}

// popupBox is most of the screen, and all of a small one.
func (w *Panes) popupBox() image.Rectangle {
	const leastCols, leastRows = 96, 20
	body := w.st.Body()
	size := image.Pt(max(body.Dx()*9/10, leastCols), max(body.Dy()*9/10, leastRows))
	margin := body.Size().Sub(size).Div(2)
	return image.Rectangle{margin, margin.Add(size)}.Intersect(body)
}

// PopupSize is the size of a popup's terminal.
func (w *Panes) PopupSize() api.Size { return state.SizeOf(canvas.Inset(w.popupBox(), 1, 1, 1, 1)) }

// syncPopup adds the popup to what is on show, unless the focus has left it.
func (w *Panes) syncPopup() {
	st := w.st
	if w.popup == nil {
		return
	}
	session, inner := w.popup.session, canvas.Inset(w.popupBox(), 1, 1, 1, 1)
	if st.Tabs.Index(w.popup.over) < 0 { // the pane under it has closed
		w.popup.over = st.Tabs.Focused()
	}
	switch s := st.Fleet.Sessions[session]; {
	case s == nil || st.Tabs.Index(session) >= 0:
		w.popup = nil
	case st.Area != state.InPane || st.Tabs.Focused() != w.popup.over:
		w.popup = nil
		st.Inform(text.Title(s) + " is in the fleet list; " + st.HowTo("switch-session") + " finds it.")
	case !inner.Empty():
		w.pane(session).moveTo(inner)
		w.visible = append(w.visible, api.Pane{Session: session, Size: state.SizeOf(inner)})
	}
}

// DrawPopup draws the popup, if one is open.
func (w *Panes) DrawPopup(c *canvas.Canvas) {
	st := w.st
	s, p := st.Fleet.Sessions[w.Popup()], w.panes[w.Popup()]
	if s == nil || p == nil {
		return
	}
	foot := text.New(text.Location(s), text.Muted)
	if s.State.Ended() {
		foot = text.Words(st.Theme.Mark(s), text.New(text.Outcome(s)+"; any key closes", text.Plain))
	}
	c.Frame(w.popupBox(), text.New(text.Title(s), text.Bold(st.Theme.Accent)), foot, st.Theme.Accent)
	c.BlockMouse(st.Body(), nil)
	p.view.Draw(c.Screen)
	p.uncovered = true
	c.AddHotspot(p.area, canvas.Hotspot{Raw: func(m keymap.Mouse) bool {
		return p.view.Handle(keymap.Event{Kind: keymap.MouseEvent, Mouse: m})
	}})
}

func (w *Panes) popupHints() []canvas.Item {
	st := w.st
	return []canvas.Item{
		st.Hint("close-pane", "end it", 0), st.Hint("break-pane", "keep it in a tab", 1), st.Hint("copy-mode", "scroll", 2),
	}
}

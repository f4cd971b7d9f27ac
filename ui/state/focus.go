package state

import (
	"image"
	"sync"
	"time"

	"construct/keymap"
	"construct/ui/canvas"
)

// holdLimit is how long keys wait for a new pane.
const holdLimit = 5 * time.Second

// Area is a part of the screen that can keep the focus.
type Area int

// The areas.
const (
	InPane Area = iota
	InList
	InWidgets
)

// Receiver takes the keys that no binding does.
type Receiver interface {
	// Handle takes a key or a paste, and reports whether the screen has changed.
	Handle(keymap.Event) (changed bool)
	Hints() []canvas.Item
}

// Overlay is a dialog over the panes, or a question in the minibuffer.
type Overlay interface {
	Receiver
	Draw(c *canvas.Canvas, area image.Rectangle)
	// Closed is called when it leaves the screen, for whatever reason.
	Closed()
}

// Focus says who has the keys: the question, else the approval, else the dialog, else the area.
type Focus struct {
	Question   Overlay // nil if none is open; set by OpenQuestion
	InApproval bool
	Dialog     Overlay // nil if none is open; set by OpenDialog
	Area       Area

	Away  bool // the host terminal has lost focus
	Typed int  // counts keys and pastes, so that a late reply can tell whether the user has moved on

	holds int
	held  []keymap.Event
}

// OpenDialog shows a dialog in place of any other. With nil it closes that.
func (f *Focus) OpenDialog(d Overlay) { replace(&f.Dialog, d) }

// OpenQuestion shows a question in place of any other. With nil it closes that.
func (f *Focus) OpenQuestion(q Overlay) { replace(&f.Question, q) }

func replace(slot *Overlay, next Overlay) {
	if *slot != nil {
		(*slot).Closed()
	}
	*slot = next
}

// CloseOverlays closes whatever takes the keys from the area.
func (f *Focus) CloseOverlays() {
	f.OpenQuestion(nil)
	f.InApproval = false
	f.OpenDialog(nil)
}

// FocusArea closes the overlays, and gives the keys to an area.
func (f *Focus) FocusArea(to Area) {
	f.CloseOverlays()
	f.Area = to
}

// DialogHasKeys reports whether nothing takes the keys from the dialog.
func (f *Focus) DialogHasKeys() bool { return f.Question == nil && !f.InApproval }

// PaneHasKeys reports whether what is typed goes to the current pane.
func (f *Focus) PaneHasKeys() bool { return f.DialogHasKeys() && f.Dialog == nil && f.Area == InPane }

// HoldKeys keeps what is typed from now on, so that it can go to a pane that is still starting.
// The caller calls release within an Update.
func (st *State) HoldKeys() (release func()) {
	st.holds++
	release = sync.OnceFunc(func() { st.holds-- })
	st.After(holdLimit, func() { st.Update(release) })
	return release
}

// Holding reports whether input is being held.
func (f *Focus) Holding() bool { return f.holds > 0 }

// Requeue keeps input to be handled again, after the current change and once nothing holds the keys.
func (f *Focus) Requeue(events ...keymap.Event) { f.held = append(f.held, events...) }

// TakeQueued returns the input that Requeue kept, unless it is still held.
func (f *Focus) TakeQueued() (events []keymap.Event) {
	if f.holds == 0 {
		events, f.held = f.held, nil
	}
	return events
}

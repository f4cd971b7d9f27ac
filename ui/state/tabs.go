package state

import (
	"context"
	"fmt"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/client"
)

// Tabs is this client's copy of the daemon's tabs, with a focus of its own. A change is made to the copy at once and
// sent as an operation. When none is left unanswered, the copy is replaced by the daemon's layout, which has every
// client's changes.
type Tabs struct {
	tabtree.Tabs
	LastPane string // the session that was focused before this one in the same tab
	LastTab  string // and in another tab

	st       *State
	latest   api.Layout // the newest that the daemon has sent
	pending  int        // changes that it has not answered
	dragging bool
	focus    api.FocusRequest // as it was last sent
}

// change applies a request to the copy, and queues it for the daemon.
func change[In any](t *Tabs, op api.Op[In, api.Layout], apply func(In), req In) {
	st := t.st
	apply(req)
	own := t.Copy().Layout
	t.pending++
	st.queueCall(func(ctx context.Context) {
		reply, err := client.CallRetrying(ctx, st.Client, op, req)
		if api.CodeOf(err) == api.Unsupported {
			// A daemon of the first release, still running after an upgrade, takes only whole layouts.
			reply = own
			_, err = client.CallRetrying(ctx, st.Client, api.SetLayout, own)
		}
		st.Update(func() {
			t.pending--
			if err == nil {
				t.receive(reply)
			} else {
				st.ShowError(err)
			}
			t.adopt()
		})
	})
}

func (t *Tabs) receive(l api.Layout) {
	if l.Revision >= t.latest.Revision {
		t.latest = l
	}
}

// adopt shows the daemon's layout, unless that would undo a change that is under way here.
// A pane whose session this client has not heard of yet stays hidden until it has.
func (t *Tabs) adopt() {
	if t.pending == 0 && !t.dragging {
		t.Adopt(t.latest)
		t.Keep(t.st.Fleet.Expects)
	}
}

// Open gives a session a pane, or goes to the one that it has if the place is api.Here.
func (t *Tabs) Open(session string, place api.Place) {
	if place != api.Here || !t.Focus(session) {
		change(t, api.OpenPane, t.Tabs.Open, api.OpenPaneRequest{Session: session, Place: place, From: t.Focused()})
	}
}

// Close closes a session's pane, if it has one.
func (t *Tabs) Close(session string) {
	if t.Index(session) >= 0 {
		change(t, api.ClosePane, t.Tabs.Close, api.PaneRequest{Session: session})
	}
}

// CloseAndGoBack is Close, and then goes to the last pane if that is in the current tab.
func (t *Tabs) CloseAndGoBack(session string) {
	t.Close(session)
	if t.Index(t.LastPane) == t.Current {
		t.Focus(t.LastPane)
	}
}

// Swap exchanges the current pane with that of a session.
func (t *Tabs) Swap(with string) {
	change(t, api.SwapPanes, t.Tabs.Swap, api.SwapRequest{Session: t.Focused(), With: with})
}

// Resize divides a split anew.
func (t *Tabs) Resize(req api.ResizeRequest) { change(t, api.ResizePanes, t.Tabs.Resize, req) }

// EvenOut gives the panes of the current tab equal shares.
func (t *Tabs) EvenOut() {
	change(t, api.EvenOutPanes, t.Tabs.EvenOut, api.PaneRequest{Session: t.Focused()})
}

// Rename names the tab that has a session's pane.
func (t *Tabs) Rename(session, name string) {
	if i := t.Index(session); i >= 0 {
		change(t, api.RenameTab, t.Tabs.Rename, api.RenameTabRequest{Tab: t.Tabs.Tabs[i].ID, Name: name})
	}
}

// SetOptions changes the options that are set.
func (t *Tabs) SetOptions(req api.LayoutOptions) {
	change(t, api.SetLayoutOptions, t.Tabs.SetOptions, req)
}

// List returns the tabs in order.
func (t *Tabs) List() []api.Tab { return t.Tabs.Tabs }

// SyncFocus notes where the focus was before it moved, and tells the daemon, for the next client that attaches.
func (t *Tabs) SyncFocus() {
	var now api.FocusRequest
	if tab := t.Tab(); tab != nil {
		now = api.FocusRequest{Session: tab.Focus, Zoomed: tab.Zoomed}
	}
	if now == t.focus {
		return
	}
	switch tab := t.Index(t.focus.Session); {
	case now.Session == t.focus.Session || tab < 0:
	case tab == t.Current:
		t.LastPane = t.focus.Session
	default:
		t.LastTab = t.focus.Session
	}
	t.focus = now
	own := t.Copy().Layout
	t.st.queueCall(func(ctx context.Context) {
		// If this fails, a new client merely opens on another pane.
		if _, err := client.CallRetrying(ctx, t.st.Client, api.FocusPane, now); api.CodeOf(err) == api.Unsupported {
			_, _ = client.CallRetrying(ctx, t.st.Client, api.SetLayout, own)
		}
	})
}

// Show puts a session in a pane, or goes to the one that has it, and gives it the keys.
func (st *State) Show(session string, place api.Place) {
	if st.Fleet.Expects(session) && st.HasRoom(place) {
		st.Tabs.Open(session, place)
		st.FocusArea(InPane)
	}
}

// ShowNew is Show for a session that was just started from here, which no update may have brought yet.
func (st *State) ShowNew(s api.Session, place api.Place) {
	if !st.Fleet.Add(s).Archived {
		st.Show(s.ID, place)
	}
}

// GoToTab gives the keys to a tab, counted from 0.
func (st *State) GoToTab(i int) {
	if i >= len(st.Tabs.List()) {
		st.Inform(fmt.Sprintf("There is no tab %d. %s opens a new one.", i+1, st.HowTo("new-session")))
		return
	}
	st.Tabs.Current = i
	st.FocusArea(InPane)
}

package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/client"
)

// Tabs is this client's copy of the daemon's tabs, with a focus of its own. A change is made to the copy at once and
// sent as an operation. When none is left unanswered, the copy is replaced by the daemon's layout, which has every
// client's changes.
type Tabs struct {
	tabtree.Tabs
	LastPane    string // the session that was focused before this one in the same tab
	LastTab     string // and in another tab of the same project
	LastProject string

	st       *State
	latest   api.Layout // the newest that the daemon has sent
	pending  int        // changes that it has not answered
	dragging bool
	focus    api.FocusRequest  // as it was last sent
	project  string            // as it was then
	focusIn  map[string]string // the session that last had the focus in each project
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
// A session of another project replaces no pane: it gets a tab in its own.
func (t *Tabs) Open(session string, place api.Place) {
	t.OpenIn(t.st.ProjectOf(session), session, place)
}

// OpenIn is Open for a session that is to count as one of a project.
func (t *Tabs) OpenIn(project, session string, place api.Place) {
	if place == api.Here && t.Focus(session) {
		return
	}
	if place == api.Here && project != t.Project {
		place = api.NewTab
	}
	change(t, api.OpenPane, t.Tabs.Open, api.OpenPaneRequest{Session: session, Place: place, From: t.Focused(), Project: project})
}

// Join moves the pane of a session beside or below that of another.
func (t *Tabs) Join(session, to string, place api.Place) {
	change(t, api.OpenPane, t.Tabs.Open, api.OpenPaneRequest{Session: session, Place: place, From: to})
}

// Arrange lays out the current tab.
func (t *Tabs) Arrange(how api.Arrangement) {
	change(t, api.ArrangePanes, t.Tabs.Arrange, api.ArrangeRequest{Session: t.Focused(), Arrangement: how})
}

// Rotate moves the sessions of the current tab round its panes.
func (t *Tabs) Rotate(back bool) {
	change(t, api.RotatePanes, t.Tabs.Rotate, api.RotateRequest{Session: t.Focused(), Back: back})
}

// Sync has the panes of the current tab take the same keys, or not.
func (t *Tabs) Sync(on bool) {
	change(t, api.SyncPanes, t.Tabs.Sync, api.SyncRequest{Session: t.Focused(), On: on})
}

// Move gives the current tab another number, or another project.
func (t *Tabs) Move(project string, number int) {
	change(t, api.MoveTab, t.MoveTab, api.MoveTabRequest{Session: t.Focused(), Project: project, Number: number})
}

// SwapTab exchanges the tabs of two sessions.
func (t *Tabs) SwapTab(session, with string) {
	change(t, api.SwapTabs, t.SwapTabs, api.SwapRequest{Session: session, With: with})
}

// CloseTab closes the current tab.
func (t *Tabs) CloseTab() {
	change(t, api.CloseTab, t.Tabs.CloseTab, api.PaneRequest{Session: t.Focused()})
}

// Take adopts a layout that came in a reply.
func (t *Tabs) Take(l api.Layout) {
	t.receive(l)
	t.adopt()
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
		change(t, api.RenameTab, t.Tabs.Rename, api.RenameTabRequest{Tab: t.Tabs.Tabs[i].ID, Session: session, Name: name})
	}
}

// SetOptions changes the options that are set.
func (t *Tabs) SetOptions(req api.LayoutOptions) {
	change(t, api.SetLayoutOptions, t.Tabs.SetOptions, req)
}

// List returns the tabs of the project on show, in order.
func (t *Tabs) List() (tabs []api.Tab) {
	for _, i := range t.Of(t.Project) {
		tabs = append(tabs, t.Tabs.Tabs[i])
	}
	return tabs
}

// Position returns where the current tab is in List, or -1.
func (t *Tabs) Position() int { return slices.Index(t.Of(t.Project), t.Current) }

// ShowProject goes to a project, where this client left it.
func (t *Tabs) ShowProject(project string) {
	t.Tabs.ShowProject(project)
	if i := t.Index(t.focusIn[project]); slices.Contains(t.Of(project), i) {
		t.Current = i
	}
}

// SyncFocus notes where the focus was before it moved, and tells the daemon, for the next client that attaches.
func (t *Tabs) SyncFocus() {
	var now api.FocusRequest
	if tab := t.Tab(); tab != nil {
		now = api.FocusRequest{Session: tab.Focus, Zoomed: tab.Zoomed}
	}
	switched := t.Project != t.project
	if switched {
		t.LastProject, t.project = t.project, t.Project
	}
	if now == t.focus {
		return
	}
	t.focusIn[t.Project] = now.Session
	switch tab := t.Index(t.focus.Session); {
	case switched:
		t.LastPane, t.LastTab = "", ""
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
	tabs := st.Tabs.Of(st.Tabs.Project)
	if i >= len(tabs) {
		st.Inform(fmt.Sprintf("There is no tab %d. %s opens a new one.", i+1, st.HowTo("new-shell")))
		return
	}
	st.Tabs.Current = tabs[i]
	st.FocusArea(InPane)
}

// ShowNewIn is ShowNew for a session that is to count as one of a project, whatever its folder.
func (st *State) ShowNewIn(project string, s api.Session, place api.Place) {
	if !st.Fleet.Add(s).Archived && st.HasRoom(place) {
		st.Tabs.OpenIn(project, s.ID, place)
		st.FocusArea(InPane)
	}
}

// PaneLabel says where a session's pane is in its project, such as "tab 2" or "tab 2.1". It is empty if it has none.
func (t *Tabs) PaneLabel(session string) string {
	i := t.Index(session)
	if i < 0 {
		return ""
	}
	label := fmt.Sprint("tab ", t.Number(i))
	if panes := tabtree.Sessions(t.Tabs.Tabs[i].Root); len(panes) > 1 {
		label += fmt.Sprint(".", slices.Index(panes, session)+1)
	}
	return label
}

// TabName is a tab's name or, without one, the title of its focused session.
func (st *State) TabName(tab api.Tab) string { return cmp.Or(tab.Name, st.Fleet.Title(tab.Focus)) }

// Package tabtree applies the operations on tabs to an api.Layout. The daemon uses it on the layout that it owns, and a
// client on its own copy, so that a change shows before the daemon has answered.
package tabtree

import (
	"cmp"
	"slices"

	"construct/internal/api"
)

// Tabs is a valid layout: a session is in one pane at most, and every tab has a focused pane.
// The zero value has no tabs.
type Tabs struct {
	api.Layout
	// Project is the one on show. While it is empty, all are.
	Project string
}

// Tab returns the current tab, or nil if the project has none.
func (t *Tabs) Tab() *api.Tab {
	if len(t.Tabs) == 0 || !inProject(t.Tabs[t.Current], t.Project) {
		return nil
	}
	return &t.Tabs[t.Current]
}

// Focused returns the session in the current pane, or "" if there is none.
func (t *Tabs) Focused() string {
	if tab := t.Tab(); tab != nil {
		return tab.Focus
	}
	return ""
}

// Visible returns the tree to draw: the current tab's, or its focused pane alone if that is zoomed.
func (t *Tabs) Visible() *api.Node {
	switch tab := t.Tab(); {
	case tab == nil:
		return nil
	case tab.Zoomed:
		return &api.Node{Session: tab.Focus}
	default:
		return tab.Root
	}
}

// Index returns the tab that has a session, or -1.
func (t *Tabs) Index(session string) int {
	return slices.IndexFunc(t.Tabs, func(tab api.Tab) bool { return leaf(tab.Root, session) != nil })
}

// Focus goes to a session's pane, and reports whether it has one.
func (t *Tabs) Focus(session string) bool {
	i := t.Index(session)
	if i < 0 {
		return false
	}
	tab := &t.Tabs[i]
	t.Current, tab.Focus, tab.Zoomed = i, session, tab.Zoomed && tab.Focus == session
	t.Project = cmp.Or(tab.Project, t.Project)
	return true
}

// Keep closes every pane but those to keep, and any tab left empty. It also repairs a damaged layout.
// A closed pane's focus goes to the pane before it.
func (t *Tabs) Keep(keep func(session string) bool) {
	seen := map[string]bool{"": true}
	var tabs []api.Tab
	current := -1
	for i, tab := range t.Tabs {
		focus, passed := "", false
		root := normalize(tab.Root, func(session string) bool {
			stays := !seen[session] && keep(session)
			seen[session] = true
			if stays && (!passed || focus == "") {
				focus = session
			}
			passed = passed || session == tab.Focus
			return stays
		})
		if root == nil {
			continue
		}
		if inProject(tab, t.Project) && (i <= t.Current || current < 0) {
			current = len(tabs)
		}
		tab.Root, tab.Focus, tab.Zoomed = root, focus, tab.Zoomed && focus == tab.Focus && len(root.Children) > 0
		tab.Synced = tab.Synced && len(root.Children) > 0
		tabs = append(tabs, tab)
	}
	t.Tabs, t.Current = tabs, max(current, 0)
}

// Copy returns tabs that share no tree with t.
func (t *Tabs) Copy() Tabs {
	c := *t
	c.Folded, c.HideWidgets = slices.Clone(t.Folded), slices.Clone(t.HideWidgets)
	c.Keep(everything)
	return c
}

// Adopt takes the daemon's layout, and keeps this client's tab, focus and zoom wherever they still apply.
func (t *Tabs) Adopt(shared api.Layout) {
	own := *t
	*t = (&Tabs{shared, own.Project}).Copy()
	if len(own.Tabs) == 0 {
		return
	}
	for _, tab := range own.Tabs {
		if i := t.Index(tab.Focus); i >= 0 {
			t.Tabs[i].Focus, t.Tabs[i].Zoomed = tab.Focus, tab.Zoomed && len(t.Tabs[i].Root.Children) > 0
		}
	}
	if !t.Focus(own.Focused()) {
		t.Current = own.Current
		if tab := own.Tab(); tab != nil && t.IndexOfID(tab.ID) >= 0 {
			t.Current = t.IndexOfID(tab.ID)
		}
		t.Keep(everything)
	}
}

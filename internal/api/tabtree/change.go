package tabtree

import (
	"cmp"
	"maps"
	"slices"

	"construct/internal/api"
)

// The changes below name panes by session, so that each keeps its meaning after another client's change.
// One that names a session without a pane does nothing.

// Open shows a session and focuses it. If it has a pane already, Here goes there and any other place moves it.
func (t *Tabs) Open(req api.OpenPaneRequest) {
	if req.Background {
		defer t.Focus(t.Focused())
		if i := t.Index(req.From); i >= 0 {
			defer t.Focus(t.Tabs[i].Focus)
		}
	}
	session, place := req.Session, req.Place
	if (place == api.Here || place != api.NewTab && session == req.From) && t.Focus(session) {
		return
	}
	own := api.Tab{Root: &api.Node{Session: session, Weight: 1}, Focus: session}
	if i := t.Index(req.From); i >= 0 {
		own.Project = t.Tabs[i].Project
	}
	if i := t.Index(session); i >= 0 {
		own.Project = t.Tabs[i].Project
		if len(t.Tabs[i].Root.Children) == 0 {
			own.ID, own.Name = t.Tabs[i].ID, t.Tabs[i].Name
		}
	}
	own.Project = cmp.Or(req.Project, own.Project)
	t.Close(api.PaneRequest{Session: session})
	if place == api.NewTab || !t.Focus(req.From) {
		t.Tabs = append(t.Tabs, own)
		t.Current, t.Project = len(t.Tabs)-1, cmp.Or(own.Project, t.Project)
		return
	}
	tab := t.Tab()
	pane := leaf(tab.Root, req.From)
	if place == api.Here {
		pane.Session, tab.Focus = session, session
		return
	}
	pane.Stacked = place == api.Below
	share := float64(cmp.Or(req.Percent, 50)) / 50
	pane.Children = []*api.Node{{Session: req.From, Weight: 2 - share}, {Session: session, Weight: share}}
	tab.Root, tab.Focus, tab.Zoomed = normalize(tab.Root, everything), session, false
}

// Close closes a pane, and its tab if that is left empty.
func (t *Tabs) Close(req api.PaneRequest) {
	t.Keep(func(session string) bool { return session != req.Session })
}

// SetFocus goes to a pane, and zooms it or not.
func (t *Tabs) SetFocus(req api.FocusRequest) {
	if !t.Focus(req.Session) {
		return
	}
	tab := t.Tab()
	tab.Zoomed = req.Zoomed && len(tab.Root.Children) > 0
	for i, other := range t.Tabs {
		if i != t.Current {
			tab.Visited = max(tab.Visited, other.Visited+1)
		}
	}
}

// Swap exchanges two panes of one tab.
func (t *Tabs) Swap(req api.SwapRequest) {
	if i := t.Index(req.Session); i >= 0 && i == t.Index(req.With) {
		first, second := leaf(t.Tabs[i].Root, req.Session), leaf(t.Tabs[i].Root, req.With)
		first.Session, second.Session = req.With, req.Session
	}
}

// EvenOut gives equal shares to the children of every split in a pane's tab.
func (t *Tabs) EvenOut(req api.PaneRequest) {
	if i := t.Index(req.Session); i >= 0 {
		evenOut(t.Tabs[i].Root)
	}
}

// Resize sets the weights in the split where each of the sessions lies in a different child. A child that is not named,
// such as a pane that another client has just opened, keeps its share of the whole.
func (t *Tabs) Resize(req api.ResizeRequest) {
	if len(req.Shares) < 2 {
		return
	}
	for _, tab := range t.Tabs {
		resize(tab.Root, req.Shares)
	}
}

func resize(split *api.Node, shares []api.Share) {
	weights := map[*api.Node]float64{}
	var before, after float64
	for _, child := range split.Children {
		resize(child, shares)
		for _, share := range shares {
			if leaf(child, share.Session) != nil && share.Weight > 0 && share.Weight <= maxWeight {
				weights[child], before, after = share.Weight, before+child.Weight, after+share.Weight
			}
		}
	}
	if len(weights) < len(shares) {
		return
	}
	for _, child := range split.Children {
		if weight, named := weights[child]; named {
			child.Weight = weight
		} else {
			child.Weight *= after / before
		}
	}
}

// Rename names a tab.
func (t *Tabs) Rename(req api.RenameTabRequest) {
	if i := t.IndexToRename(req); i >= 0 {
		t.Tabs[i].Name = req.Name
	}
}

// IndexToRename returns the tab that a request means, or -1.
func (t *Tabs) IndexToRename(req api.RenameTabRequest) int {
	if req.Tab == "" {
		return t.Index(req.Session)
	}
	return t.IndexOfID(req.Tab)
}

// IndexOfID returns the tab with an id, or -1.
func (t *Tabs) IndexOfID(id string) int {
	return slices.IndexFunc(t.Tabs, func(tab api.Tab) bool { return tab.ID == id })
}

// SetOptions changes the options that are set.
func (t *Tabs) SetOptions(req api.LayoutOptions) {
	if req.HideSidebar != nil {
		t.HideSidebar = *req.HideSidebar
	}
	if req.SidebarWidth != nil {
		t.SidebarWidth = *req.SidebarWidth
	}
	t.Folded, t.HideWidgets = withMembers(t.Folded, req.Folded), withMembers(t.HideWidgets, req.HideWidgets)
}

// withMembers returns a new set with the names that map to true, and without those that map to false.
func withMembers(set []string, changes map[string]bool) []string {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		set = slices.DeleteFunc(slices.Clone(set), func(member string) bool { return member == name })
		if changes[name] {
			set = append(set, name)
		}
	}
	return set
}

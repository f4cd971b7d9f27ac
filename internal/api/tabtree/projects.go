package tabtree

import (
	"cmp"
	"slices"

	"construct/internal/api"
)

func inProject(tab api.Tab, project string) bool {
	return project == "" || tab.Project == "" || tab.Project == project
}

// Of returns the indexes of a project's tabs. A tab's number is its place among these, from 1.
func (t *Tabs) Of(project string) (indexes []int) {
	for i, tab := range t.Tabs {
		if inProject(tab, project) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Number returns the number that a tab has in its project.
func (t *Tabs) Number(index int) int {
	return slices.Index(t.Of(cmp.Or(t.Tabs[index].Project, t.Project)), index) + 1
}

// ShowProject goes to a project: to the current tab if that is one of its own, and else to the one that was visited last.
func (t *Tabs) ShowProject(project string) {
	t.Project = project
	if own := t.Of(project); t.Tab() == nil && len(own) > 0 {
		t.Current = slices.MaxFunc(own, func(a, b int) int { return cmp.Compare(t.Tabs[a].Visited, t.Tabs[b].Visited) })
	}
}

// MoveTab gives a tab another number, or another project.
func (t *Tabs) MoveTab(req api.MoveTabRequest) {
	from := t.Index(req.Session)
	if from < 0 {
		return
	}
	focused, tab := t.Focused(), t.Tabs[from]
	tab.Project = cmp.Or(req.Project, tab.Project)
	t.Tabs = slices.Delete(t.Tabs, from, from+1)
	to := len(t.Tabs)
	if others := t.Of(tab.Project); req.Number > 0 && req.Number <= len(others) {
		to = others[req.Number-1]
	}
	t.Tabs = slices.Insert(t.Tabs, to, tab)
	t.Focus(focused)
}

// SwapTabs exchanges two tabs of one project.
func (t *Tabs) SwapTabs(req api.SwapRequest) {
	if a, b := t.Index(req.Session), t.Index(req.With); a >= 0 && b >= 0 && inProject(t.Tabs[a], t.Tabs[b].Project) {
		focused := t.Focused()
		t.Tabs[a], t.Tabs[b] = t.Tabs[b], t.Tabs[a]
		t.Focus(focused)
	}
}

// CloseTab closes every pane in a pane's tab.
func (t *Tabs) CloseTab(req api.PaneRequest) {
	if i := t.Index(req.Session); i >= 0 {
		root := t.Tabs[i].Root
		t.Keep(func(session string) bool { return leaf(root, session) == nil })
	}
}

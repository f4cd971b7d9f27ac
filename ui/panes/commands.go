package panes

import (
	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/ui/layout"
)

// The methods in this file act on the current pane. There must be one.

// Go focuses the pane next to the current one.
func (w *Panes) Go(d layout.Direction) {
	tabs := &w.st.Tabs
	plan := layout.Arrange(tabs.Tab().Root, w.st.PaneArea())
	tabs.Focus(plan.Neighbour(tabs.Focused(), d, tabs.LastPane))
}

// Next focuses the next pane in reading order, or with steps of -1 the one before.
func (w *Panes) Next(steps int) { w.st.Tabs.Focus(w.step(steps)) }

// Swap exchanges the pane with the next one, or with steps of -1 the one before.
func (w *Panes) Swap(steps int) { w.st.Tabs.Swap(w.step(steps)) }

func (w *Panes) step(steps int) string {
	tab := w.st.Tabs.Tab()
	return tabtree.Step(tab.Root, tab.Focus, steps)
}

// Resize moves the pane's divider by so many cells.
func (w *Panes) Resize(d layout.Direction, cells int) {
	tabs := &w.st.Tabs
	tabs.Tab().Zoomed = false
	if divider, ok := w.st.Plan().Resize(tabs.Focused(), d, cells); ok {
		tabs.Resize(divider.Shares())
	}
}

// Zoom gives the pane the whole tab, or undoes that.
func (w *Panes) Zoom() {
	tab := w.st.Tabs.Tab()
	w.st.Tabs.SetFocus(api.FocusRequest{Session: tab.Focus, Zoomed: !tab.Zoomed})
}

// EnterCopyMode starts copy mode in the pane.
func (w *Panes) EnterCopyMode() { w.pane(w.Current()).view.EnterCopyMode() }

// InCopyMode runs a command of copy mode, which it starts if need be.
func (w *Panes) InCopyMode(command string) { w.pane(w.Current()).view.Do(command) }

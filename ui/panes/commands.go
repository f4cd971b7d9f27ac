package panes

import (
	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/ui/layout"
)

// resizeStep is how many cells one key moves a divider.
const resizeStep = 2

// The methods in this file act on the current pane. There must be one.

// Go focuses the pane next to the current one.
func (w *Panes) Go(d layout.Direction) {
	tabs := &w.st.Tabs
	plan := layout.Arrange(tabs.Tab().Root, w.st.PaneArea())
	tabs.Focus(plan.Neighbour(tabs.Focused(), d, tabs.LastPane))
}

// Next focuses the next pane in reading order.
func (w *Panes) Next() { w.st.Tabs.Focus(w.step(1)) }

// Swap exchanges the pane with the next one, or with steps of -1 the one before.
func (w *Panes) Swap(steps int) { w.st.Tabs.Swap(w.step(steps)) }

func (w *Panes) step(steps int) string {
	tab := w.st.Tabs.Tab()
	return tabtree.Step(tab.Root, tab.Focus, steps)
}

// Resize moves the pane's divider by a step.
func (w *Panes) Resize(d layout.Direction) {
	tabs := &w.st.Tabs
	tabs.Tab().Zoomed = false
	if divider, ok := w.st.Plan().Resize(tabs.Focused(), d, resizeStep); ok {
		tabs.Resize(divider.Shares())
	}
}

// Zoom gives the pane the whole tab, or undoes that.
func (w *Panes) Zoom() {
	tab := w.st.Tabs.Tab()
	w.st.Tabs.SetFocus(api.FocusRequest{Session: tab.Focus, Zoomed: !tab.Zoomed})
}

// EnterCopyMode starts copy mode in the pane.
func (w *Panes) EnterCopyMode() { w.pane(w.st.Tabs.Focused()).view.EnterCopyMode() }

package state

import (
	"image"

	"construct/internal/api"
	"construct/keymap"
	"construct/ui/canvas"
	"construct/ui/layout"
)

// Widths of the sidebar, in columns and with its divider.
const (
	MinSidebar      = 14
	SidebarMaxWidth = 34 // unless it is dragged wider
)

const (
	footRows    = 2  // the status line and the minibuffer
	minPaneCols = 40 // the sidebar gives way rather than leave the panes fewer
)

// Body is the screen above the status line.
func (st *State) Body() image.Rectangle {
	cols, rows := st.screen.Size()
	return image.Rectangle{Max: image.Pt(cols, max(0, rows-footRows))}
}

// SidebarWidth is the width that the sidebar takes from the panes.
func (st *State) SidebarWidth() int {
	cols := st.Body().Dx()
	if st.Tabs.HideSidebar || cols < MinSidebar+minPaneCols {
		return 0
	}
	if dragged := st.Tabs.SidebarWidth; dragged > 0 {
		return layout.Clamp(dragged, MinSidebar, cols-minPaneCols)
	}
	return layout.Clamp(cols*3/10, MinSidebar, SidebarMaxWidth)
}

// PaneArea is the part of the screen that the panes share.
func (st *State) PaneArea() image.Rectangle {
	return canvas.Inset(st.Body(), st.SidebarWidth(), 0, 0, 0)
}

// Plan lays out the panes that are on show.
func (st *State) Plan() layout.Plan { return layout.Arrange(st.Tabs.Visible(), st.PaneArea()) }

// SizeOf returns the size of a terminal that fills an area.
func SizeOf(area image.Rectangle) api.Size {
	return api.Size{Cols: min(area.Dx(), api.MaxPaneSide), Rows: min(area.Dy(), api.MaxPaneSide)}
}

// HasRoom reports whether a pane can be opened there, and says so if not.
func (st *State) HasRoom(place api.Place) bool {
	tab := st.Tabs.Tab()
	if tab == nil || place != api.ToRight && place != api.Below {
		return true
	}
	area, _ := layout.Arrange(tab.Root, st.PaneArea()).Find(tab.Focus)
	ok := layout.CanSplit(area, place == api.Below)
	if !ok {
		st.Inform("This pane is too small to split. " + st.HowTo("new-shell") + " opens a new tab.")
	}
	return ok
}

// Drag returns what moves a divider with the mouse. Until drop is called, the move is only this client's, and no program
// is resized.
func (st *State) Drag(move func(to image.Point), drop func()) func(keymap.Mouse) bool {
	t, moved := &st.Tabs, false
	return func(m keymap.Mouse) bool {
		switch {
		case m.IsPress():
			t.dragging, moved = m.Button == keymap.LeftButton, false
		case !t.dragging:
			return false
		case m.Action == keymap.Motion:
			move(image.Pt(m.X, m.Y))
			moved = true
		case m.Action == keymap.Release:
			if moved {
				drop()
			}
			t.dragging = false
			t.adopt()
		}
		return true
	}
}

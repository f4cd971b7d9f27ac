package api

// Layout is the tabs and their splits, which all clients share.
type Layout struct {
	// Revision grows with each change but a move of the focus, for as long as one daemon runs.
	Revision uint64 `json:"revision,omitempty"`
	Tabs     []Tab  `json:"tabs"`
	// Current is the tab that a new client opens on; each client has its own focus from then on.
	Current      int      `json:"current"`
	HideSidebar  bool     `json:"hide_sidebar,omitempty"`
	SidebarWidth int      `json:"sidebar_width,omitempty"` // 0 until someone drags it
	Folded       []string `json:"folded,omitempty"`        // groups whose rows are hidden
	HideWidgets  []string `json:"hide_widgets,omitempty"`  // sessions whose panels are hidden
}

// Tab is one tree of splits.
type Tab struct {
	ID     string `json:"id,omitempty"` // given by the daemon, and never used again
	Name   string `json:"name,omitempty"`
	Root   *Node  `json:"root"`
	Focus  string `json:"focus,omitempty"` // a session
	Zoomed bool   `json:"zoomed,omitempty"`
}

// Node is a pane, which shows Session, or a split, which has Children.
type Node struct {
	Session  string  `json:"session,omitempty"`
	Stacked  bool    `json:"stacked,omitempty"` // children lie one above another, else side by side
	Weight   float64 `json:"weight,omitempty"`  // its share of its parent
	Children []*Node `json:"children,omitempty"`
}

// Place says where a session's pane is opened.
type Place string

// The places.
const (
	Here    Place = "here" // in place of another session
	ToRight Place = "right"
	Below   Place = "below"
	NewTab  Place = "tab"
)

// OpenPaneRequest gives a session a pane. Here and in the requests below, a session is named by its whole id.
type OpenPaneRequest struct {
	Session string `json:"session"`
	Place   Place  `json:"place"`
	// From is the session whose pane is split or replaced. If it has no pane, a new tab is opened.
	From string `json:"from,omitempty"`
}

// PaneRequest names a pane by its session.
type PaneRequest struct {
	Session string `json:"session"`
}

// FocusRequest says which pane a new client opens on.
type FocusRequest struct {
	Session string `json:"session"`
	Zoomed  bool   `json:"zoomed,omitempty"`
}

// SwapRequest exchanges two panes of one tab.
type SwapRequest struct {
	Session string `json:"session"`
	With    string `json:"with"`
}

// ResizeRequest divides a split anew among its children.
type ResizeRequest struct {
	Shares []Share `json:"shares"`
}

// Share is the weight of the child of a split that holds a session.
type Share struct {
	Session string  `json:"session"`
	Weight  float64 `json:"weight"`
}

// RenameTabRequest names a tab. An empty name removes the one it has.
type RenameTabRequest struct {
	Tab  string `json:"tab"` // its id
	Name string `json:"name"`
}

// LayoutOptions changes those of a Layout's options that are set.
type LayoutOptions struct {
	HideSidebar  *bool           `json:"hide_sidebar,omitempty"`
	SidebarWidth *int            `json:"sidebar_width,omitempty"`
	Folded       map[string]bool `json:"folded,omitempty"`       // by group
	HideWidgets  map[string]bool `json:"hide_widgets,omitempty"` // by session
}

// Operations on tabs. Each change replies with the layout that it leaves.
var (
	OpenPane     = op[OpenPaneRequest, Layout]("pane.open", People, Local, "Give a session a pane")
	ClosePane    = op[PaneRequest, Layout]("pane.close", People, Local, "Close a pane")
	SwapPanes    = op[SwapRequest, Layout]("pane.swap", People, Local, "Swap two panes")
	ResizePanes  = op[ResizeRequest, Layout]("pane.resize", People, Local, "Resize the panes of a split")
	EvenOutPanes = op[PaneRequest, Layout]("pane.even_out", People, Local, "Give a tab's panes equal shares")
	FocusPane    = op[FocusRequest, None]("pane.focus", People, Local, "Say which pane a new client opens on")
	RenameTab    = op[RenameTabRequest, Layout]("tab.rename", People, Local, "Name a tab")

	SetLayoutOptions = op[LayoutOptions, Layout]("tab.options", People, Local, "Arrange the sidebar and the panels")
)

package api

import "slices"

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
	ID   string `json:"id,omitempty"` // given by the daemon, and never used again
	Name string `json:"name,omitempty"`
	// Project is the Session.ProjectKey of the project that has the tab. A tab without one shows in every project.
	Project     string      `json:"project,omitempty"`
	Arrangement Arrangement `json:"arrangement,omitempty"` // the last that it was given
	Synced      bool        `json:"synced,omitempty"`      // what is typed goes to all its panes
	Visited     int64       `json:"visited,omitempty"`     // highest in the tab that last had the focus
	Root        *Node       `json:"root"`
	Focus       string      `json:"focus,omitempty"` // a session
	Zoomed      bool        `json:"zoomed,omitempty"`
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
	// Project is that of a new tab. By default it is the one that the pane was in, or else From's, or the session's own.
	Project    string `json:"project,omitempty"`
	Percent    int    `json:"percent,omitempty"`    // of the pane that is split; 50 by default
	Background bool   `json:"background,omitempty"` // the focus stays where it is
}

// Arrangement is one of the standard ways to lay out a tab's panes. The names are tmux's.
type Arrangement string

// The arrangements.
const (
	EvenHorizontal Arrangement = "even-horizontal"
	EvenVertical   Arrangement = "even-vertical"
	MainHorizontal Arrangement = "main-horizontal"
	MainVertical   Arrangement = "main-vertical"
	Tiled          Arrangement = "tiled"
)

// Arrangements lists them in the order in which they are cycled.
var Arrangements = []Arrangement{EvenHorizontal, EvenVertical, MainHorizontal, MainVertical, Tiled}

// Check refuses an arrangement that does not exist.
func (a Arrangement) Check() error {
	if !slices.Contains(Arrangements, a) {
		return Errorf(Invalid, "%q is not a layout; choose from %v", a, Arrangements)
	}
	return nil
}

// ArrangeRequest lays out the tab that has a session's pane.
type ArrangeRequest struct {
	Session     string      `json:"session"`
	Arrangement Arrangement `json:"arrangement"`
}

// RotateRequest moves each pane of a tab to the place before its own, or with Back to the one after.
type RotateRequest struct {
	Session string `json:"session"`
	Back    bool   `json:"back,omitempty"`
}

// SyncRequest says whether what is typed in a tab goes to all its panes.
type SyncRequest struct {
	Session string `json:"session"`
	On      bool   `json:"on,omitempty"`
}

// MoveTabRequest moves the tab that has a session's pane.
type MoveTabRequest struct {
	Session string `json:"session"`
	Project string `json:"project,omitempty"` // its own by default
	Number  int    `json:"number,omitempty"`  // among the project's tabs, from 1; the last by default
}

// OpenProjectRequest starts the tabs in a project's layout file.
type OpenProjectRequest struct {
	Dir     string   `json:"dir"` // absolute
	Inherit []string `json:"inherit,omitempty"`
	IfEmpty bool     `json:"if_empty,omitempty"` // do nothing if the project has a tab
	Wait    bool     `json:"wait,omitempty"`     // for the user to say whether a repository's file is trusted
}

// OpenedProject says what a layout file started.
type OpenedProject struct {
	File     string    `json:"file,omitempty"` // empty if the project has none
	Sessions []Session `json:"sessions,omitempty"`
	Problems []string  `json:"problems,omitempty"` // why each of the other panes did not start
	Layout   Layout    `json:"layout"`
}

// CommandRequest runs a shell command for a session, or in Dir if it names none.
type CommandRequest struct {
	Target
	Dir     string   `json:"dir,omitempty"`
	Command string   `json:"command"`
	Inherit []string `json:"inherit,omitempty"`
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

// SwapRequest exchanges two panes of one tab, or the tabs of two panes.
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
	Tab     string `json:"tab"`               // its id
	Session string `json:"session,omitempty"` // one of its panes, for a tab so new that the caller has no id for it
	Name    string `json:"name"`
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
	ArrangePanes = op[ArrangeRequest, Layout]("pane.arrange", People, Local, "Lay out a tab's panes in a standard way")
	RotatePanes  = op[RotateRequest, Layout]("pane.rotate", People, Local, "Rotate a tab's panes")
	SyncPanes    = op[SyncRequest, Layout]("pane.sync", People, Local, "Have a tab's panes take the same keys")
	MoveTab      = op[MoveTabRequest, Layout]("tab.move", People, Local, "Move a tab")
	SwapTabs     = op[SwapRequest, Layout]("tab.swap", People, Local, "Swap two tabs")
	CloseTab     = op[PaneRequest, Layout]("tab.close", People, Local, "Close a tab")
	GetLayout    = op[None, Layout]("tab.list", Anyone, Local, "List the tabs")
	OpenProject  = op[OpenProjectRequest, OpenedProject]("project.open", People, Local, "Start a project's usual panes")

	SetLayoutOptions = op[LayoutOptions, Layout]("tab.options", People, Local, "Arrange the sidebar and the panels")
)

// RunCommand replies with the last line that the command printed.
var RunCommand = op[CommandRequest, Text]("command.run", People, Travels, "Run a command in the background")

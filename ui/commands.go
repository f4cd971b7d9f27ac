package ui

import (
	"construct/internal/api"
	"construct/internal/config"
	"construct/ui/actions"
	"construct/ui/dialog"
	"construct/ui/inbox"
	"construct/ui/layout"
	"construct/ui/newsession"
	"construct/ui/panes/pane"
	"construct/ui/review"
	"construct/ui/state"
	"construct/ui/tasks"
	"construct/ui/text"
	"construct/ui/views"
)

// commandTable returns every command. Keys, clicks, the palette, the help, the key sheet and the check of the config
// all go by it. After changing it, run: go test ./ui -run TestGeneratedFiles -update
func commandTable() []section {
	return []section{
		{"Sessions", []command{
			{"new-session", "start an agent or any other session", always, onSession(newsession.Pick)},
			{"new-shell", "start a shell in a new tab", always, newShell(api.NewTab)},
			{"switch-session", "go to a session by name", always, switchSession},
			{"next-attention", "go to the next session that needs you", always, onState(actions.NextAttention)},
			{"rename-session", "rename the session", hasSession, onSession(actions.Rename)},
			{"end-session", "end the session, after a question", canSelect,
				onSelection(actions.End, actions.Selection.End)},
			{"kill-session", "kill the session at once, after a question", canSelect,
				onSelection(actions.Kill, actions.Selection.Kill)},
			{"restart-session", "start the session again", hasSession, onSession(actions.Restart)},
			{"fork-session", "continue a copy of the conversation", hasSession, onSession(actions.Fork)},
			{"hand-off-session", "go on with its work in another agent or account", hasSession, onSession(newsession.HandOff)},
			{"sleep-session", "end the idle agent's process until it is needed", hasSession, onSession(actions.Sleep)},
			{"adopt", "continue a conversation that a CLI began outside construct", always, onState(newsession.Adopt)},
			{"interrupt-session", "interrupt the current turn or command", hasSession, onSession(actions.Interrupt)},
			{"send-prompt", "send the session a prompt", canSelect,
				onSelection(actions.SendPrompt, actions.Selection.SendPrompt)},
			{"archive-session", "stop and hide the session, or bring it back", canSelect,
				onSelection(actions.Archive, actions.Selection.Archive)},
			{"delete-session", "delete the session, after a question", canSelect,
				onSelection(actions.Delete, actions.Selection.Delete)},
			{"land-session", "merge the session's worktree, check the result, and then move the target", hasSession,
				onSession(review.Land)},
			{"merge-session", "merge the session's worktree", hasSession, onSession(review.Merge)},
			{"squash-session", "merge the session's worktree as one commit", hasSession, onSession(review.Squash)},
		}},
		{"Approvals", []command{
			{"inbox", "see and answer all that waits for you", always, openInbox},
			{"focus-approval", "go to the approval in the minibuffer", hasRequest,
				func(a *app) { a.approvals.Focus() }},
			{"approve", "approve the request", hasRequest, func(a *app) { a.approvals.Approve() }},
			{"deny", "deny the request", hasRequest, func(a *app) { a.approvals.Deny() }},
			{"approve-always", "always allow this exact call in this session", hasRequest,
				func(a *app) { a.approvals.ApproveAlways() }},
			{"deny-with-reason", "deny it and say why", hasRequest, func(a *app) { a.approvals.DenyWithReason() }},
			{"propose-rule", "allow calls like this one by a rule", hasRequest, func(a *app) { a.approvals.ProposeRule() }},
			{"edit-plan", "edit the plan, and send it back", hasRequest, func(a *app) { a.approvals.EditPlan() }},
			{"view-approval", "view the whole command or diff", hasRequest, func(a *app) { a.approvals.View() }},
			{"next-approval", "show the next request", hasRequest, func(a *app) { a.approvals.Next() }},
			{"open-approval", "go to the pane that asks", hasRequest, func(a *app) { a.approvals.GoToPane() }},
			{"approval-mode", "pick the session's approval mode", hasSession, onSession(actions.PickApprovalMode)},
		}},
		{"Tasks", []command{
			{"tasks", "see the tasks by state; add, order and open them", always, func(a *app) { tasks.Open(a.st, taskViews, "") }},
			{"add-task", "add a task to the queue", always, onState(tasks.Add)},
			{"pause-tasks", "start no more tasks, or start them again", always, onState(tasks.Pause)},
			{"compare", "compare the agents of the session's task or group", hasSession,
				func(a *app) { tasks.CompareSession(a.st, taskViews, a.subject()) }},
			{"usage", "chart tokens and cost, and show quotas", always, onState(views.Usage)},
			{"digest", "see what happened while you were away", always, func(a *app) { views.Digest(a.st, a.digestKeys()) }},
		}},
		{"Panes", []command{
			{"split-right", "split, with a new shell on the right", always, newShell(api.ToRight)},
			{"split-below", "split, with a new shell below", always, newShell(api.Below)},
			{"pane-left", "go to the pane on the left", hasPane, func(a *app) { a.panes.Go(layout.Left) }},
			{"pane-right", "go to the pane on the right", hasPane, func(a *app) { a.panes.Go(layout.Right) }},
			{"pane-up", "go to the pane above", hasPane, func(a *app) { a.panes.Go(layout.Up) }},
			{"pane-down", "go to the pane below", hasPane, func(a *app) { a.panes.Go(layout.Down) }},
			{"next-pane", "go to the next pane", hasPane, func(a *app) { a.panes.Next(1) }},
			{"previous-pane", "go to the previous pane", hasPane, func(a *app) { a.panes.Next(-1) }},
			{"display-panes", "number the panes, and go to one", hasPane, func(a *app) { a.panes.ShowNumbers() }},
			{"last-pane", "go back to the last pane", hasPane, func(a *app) { a.st.Tabs.Focus(a.st.Tabs.LastPane) }},
			{"resize-left", "move the divider left", repeating, resize(layout.Left, 2)},
			{"resize-right", "move the divider right", repeating, resize(layout.Right, 2)},
			{"resize-up", "move the divider up", repeating, resize(layout.Up, 2)},
			{"resize-down", "move the divider down", repeating, resize(layout.Down, 2)},
			{"resize-left-more", "move the divider left by five", repeating, resize(layout.Left, 5)},
			{"resize-right-more", "move the divider right by five", repeating, resize(layout.Right, 5)},
			{"resize-up-more", "move the divider up by five", repeating, resize(layout.Up, 5)},
			{"resize-down-more", "move the divider down by five", repeating, resize(layout.Down, 5)},
			{"zoom", "zoom the pane, or undo that", hasPane, func(a *app) { a.panes.Zoom() }},
			{"swap-previous", "swap with the previous pane", hasPane, func(a *app) { a.panes.Swap(-1) }},
			{"swap-next", "swap with the next pane", hasPane, func(a *app) { a.panes.Swap(1) }},
			{"even-out", "give the panes equal shares", hasPane, func(a *app) { a.st.Tabs.EvenOut() }},
			{"rotate-panes", "move each session to the pane before", hasPane, func(a *app) { a.st.Tabs.Rotate(false) }},
			{"rotate-panes-back", "move each session to the pane after", hasPane, func(a *app) { a.st.Tabs.Rotate(true) }},
			{"next-layout", "give the panes the next standard layout", hasPane, func(a *app) { actions.StepLayout(a.st, 1) }},
			{"previous-layout", "give them the one before", hasPane, func(a *app) { actions.StepLayout(a.st, -1) }},
			{"layout-even-horizontal", "put the panes side by side", hasPane, arrange(api.EvenHorizontal)},
			{"layout-even-vertical", "put the panes one above another", hasPane, arrange(api.EvenVertical)},
			{"layout-main-horizontal", "put the first pane above the rest", hasPane, arrange(api.MainHorizontal)},
			{"layout-main-vertical", "put the first pane left of the rest", hasPane, arrange(api.MainVertical)},
			{"layout-tiled", "put the panes in a grid", hasPane, arrange(api.Tiled)},
			{"sync-panes", "type into all the tab's panes at once, or stop", hasPane, onState(actions.ToggleSync)},
			{"join-pane", "move the pane to another tab", hasPane, onState(actions.JoinPane)},
			{"break-pane", "move the pane or the popup to a tab of its own", hasScreen,
				func(a *app) { a.st.Tabs.OpenIn(a.st.Tabs.Project, a.panes.Current(), api.NewTab) }},
			{"close-pane", "close the pane, whose session runs on; or end the popup", hasScreen, closePane},
			{"popup-shell", "open a shell over the panes", always, func(a *app) { a.runOwn("", config.Command{}) }},
			{"run-command", "ask for a shell command, and run it in a popup", always, (*app).askCommand},
			{"copy-mode", "scroll, search and copy", hasScreen, func(a *app) { a.panes.EnterCopyMode() }},
			{"scroll-back", "start copy mode a page up", hasScreen, inCopyMode("page-up")},
			{"edit-history", "open the history in $EDITOR", hasSession, onSession(actions.EditHistory)},
			{"paste", "paste what was last copied", anywhere, (*app).paste},
			{"send-prefix", "send the prefix itself to the pane", anywhere, (*app).sendPrefix},
		}},
		{"Tabs", []command{
			{"next-tab", "go to the next tab", hasPane, stepTab(1)},
			{"previous-tab", "go to the previous tab", hasPane, stepTab(-1)},
			{"last-tab", "go back to the last tab", hasPane, func(a *app) { a.st.Tabs.Focus(a.st.Tabs.LastTab) }},
			{"rename-tab", "name the tab", hasPane, onState(actions.RenameTab)},
			{"switch-tab", "go to a tab by number or name", hasPane, onState(actions.PickTab)},
			{"move-tab", "give the tab another number", hasPane, onState(actions.MoveTab)},
			{"move-tab-left", "move the tab left", repeating, func(a *app) { actions.ShiftTab(a.st, -1) }},
			{"move-tab-right", "move the tab right", repeating, func(a *app) { actions.ShiftTab(a.st, 1) }},
			{"swap-tab", "swap the tab with another", hasPane, onState(actions.SwapTab)},
			{"close-tab", "close the tab; its sessions run on", hasPane, onState(actions.CloseTab)},
			{"end-tab", "end the tab's sessions, after a question", hasPane, onState(actions.EndTab)},
			{"first-tab", "go to the first tab", always, goToTab(1)},
			{"tab-1", "go to tab 1", always, goToTab(1)},
			{"tab-2", "go to tab 2", always, goToTab(2)},
			{"tab-3", "go to tab 3", always, goToTab(3)},
			{"tab-4", "go to tab 4", always, goToTab(4)},
			{"tab-5", "go to tab 5", always, goToTab(5)},
			{"tab-6", "go to tab 6", always, goToTab(6)},
			{"tab-7", "go to tab 7", always, goToTab(7)},
			{"tab-8", "go to tab 8", always, goToTab(8)},
			{"tab-9", "go to tab 9", always, goToTab(9)},
		}},
		{"Projects", []command{
			{"switch-project", "go to a project by name", always, switchProject},
			{"next-project", "go to the next project", always, stepProject(1)},
			{"previous-project", "go to the previous project", always, stepProject(-1)},
			{"last-project", "go back to the last project", always, lastProject},
			{"open-project", "open a folder as a project", always, onState(newsession.AskProject)},
			{"start-layout", "start the tabs in the project's layout file", always, onState(newsession.StartLayout)},
			{"move-tab-to-project", "move the tab to another project", hasPane, onState(actions.MoveTabToProject)},
			{"end-project", "end the project's sessions, after a question", always, onState(actions.EndProject)},
		}},
		{"Fleet list", []command{
			{"focus-list", "focus the fleet list", always, func(a *app) { a.sidebar.Focus() }},
			{"toggle-sidebar", "show or hide the sidebar", always, func(a *app) { a.sidebar.Toggle() }},
			{"open-session", "show the session in the current pane", hasSession, openAt(api.Here)},
			{"open-right", "show it in a new split on the right", hasSession, openAt(api.ToRight)},
			{"open-below", "show it in a new split below", hasSession, openAt(api.Below)},
			{"open-tab", "show it in a new tab", hasSession, openAt(api.NewTab)},
			{"select-session", "select it, to prompt, end, archive or delete several", always, func(a *app) { a.sidebar.ToggleMark() }},
			{"select-all", "select all under its heading, or none", always, func(a *app) { a.sidebar.MarkAll() }},
			{"pin-session", "pin or unpin it", hasSession, onSession(actions.Pin)},
			{"group-session", "put it in a group", hasSession, onSession(actions.Regroup)},
			{"move-up", "move it up the list", hasSession, onSession(actions.MoveUp)},
			{"move-down", "move it down the list", hasSession, onSession(actions.MoveDown)},
			{"toggle-archived", "list archived sessions too, or stop", always,
				func(a *app) { a.sidebar.ToggleArchived() }},
		}},
		{"Views", []command{
			{"diff", "review what the session has changed", hasSession, onSession(review.Open)},
			{"transcript", "view the session's transcript", hasSession, viewTranscript},
			{"context", "break down the session's context and usage", hasSession, onSession(views.Context)},
			{"room", "read and write in the session's room", always, onSession(views.Room)},
			{"search", "search every transcript", always, onState(views.Search)},
			{"focus-widgets", "focus the session's widgets", hasPane, func(a *app) { a.currentPanels().Focus() }},
			{"toggle-widgets", "show or hide the session's widgets", hasPane,
				func(a *app) { a.currentPanels().Toggle() }},
			{"messages", "view recent messages", always, onState(views.Messages)},
		}},
		{"General", []command{
			{"palette", "run a command by name", always, (*app).openPalette},
			{"help", "list every key and command", always, (*app).openHelp},
			{"redraw", "redraw the screen", anywhere, func(a *app) { a.canvas.Screen.Sync() }},
			{"toggle-mouse", "leave the mouse to the terminal, or take it back", anywhere, (*app).toggleMouse},
			{"reload-config", "read the config again, as saving it does", anywhere, (*app).reloadConfig},
			{"detach", "leave; the sessions go on", always, func(a *app) { a.st.Quit(errDetached) }},
		}},
		{"Copy mode", copyCommands()},
	}
}

// sessionMenu is the commands that a right click on a row of the list offers.
var sessionMenu = []string{
	"open-right", "open-below", "open-tab", "rename-session", "pin-session", "group-session", "move-up", "move-down",
	"diff", "transcript", "approval-mode", "restart-session", "fork-session", "end-session", "archive-session",
	"delete-session",
}

var taskViews = tasks.Views{Review: review.Open, Land: review.Land}

func openInbox(a *app) {
	inbox.Open(a.st, inbox.Views{
		Review:  review.Open,
		Compare: func(task string) { tasks.Compare(a.st, taskViews, task) },
		Board:   func(task string) { tasks.Open(a.st, taskViews, task) },
	})
}

func (a *app) digestKeys() []dialog.Key {
	return []dialog.Key{
		{Name: "Enter", Label: "inbox", Press: func() { a.do("inbox") }},
		{Name: "T", Label: "tasks", Press: func() { a.do("tasks") }},
		{Name: "U", Label: "usage", Press: func() { a.do("usage") }},
	}
}

func onState(do func(*state.State)) func(*app) {
	return func(a *app) { do(a.st) }
}

// onSession passes the subject, which can be nil unless the command's condition is hasSession.
func onSession(do func(*state.State, *api.Session)) func(*app) {
	return func(a *app) { do(a.st, a.subject()) }
}

func newShell(place api.Place) func(*app) {
	return func(a *app) { newsession.Shell(a.st, a.subject(), place) }
}

func openAt(place api.Place) func(*app) {
	return func(a *app) { a.show(a.subject().ID, place) }
}

func goToTab(number int) func(*app) {
	return func(a *app) { a.st.GoToTab(number - 1) }
}

func stepTab(step int) func(*app) {
	return func(a *app) {
		n := len(a.st.Tabs.List())
		a.st.GoToTab((a.st.Tabs.Position() + step + n) % n)
	}
}

func switchSession(a *app) { actions.PickSession(a.st, a.show) }

func viewTranscript(a *app) { views.Transcript(a.st, a.subject().ID, 0) }

// onSelection acts on the sessions that are selected in the list or, with none, on the subject.
func onSelection(one func(*state.State, *api.Session), several func(actions.Selection, *state.State)) func(*app) {
	return func(a *app) {
		if marked := a.sidebar.Marked(); len(marked) > 0 {
			several(actions.Selection{Sessions: marked, Clear: a.sidebar.Unmark}, a.st)
		} else {
			one(a.st, a.subject())
		}
	}
}

func resize(d layout.Direction, cells int) func(*app) {
	return func(a *app) { a.panes.Resize(d, cells) }
}

func arrange(how api.Arrangement) func(*app) {
	return func(a *app) { actions.Arrange(a.st, how) }
}

func closePane(a *app) {
	if a.panes.Popup() != "" {
		a.panes.EndPopup()
	} else {
		actions.ClosePane(a.st)
	}
}

func inCopyMode(name string) func(*app) {
	return func(a *app) { a.panes.InCopyMode(name) }
}

func copyCommands() (commands []command) {
	for _, c := range pane.Commands() {
		commands = append(commands, command{c.Name, c.Summary, hasScreen, inCopyMode(c.Name)})
	}
	return commands
}

func switchProject(a *app) {
	const label = "Open a folder…"
	actions.PickProject(a.st, "Go to project", a.openProject, dialog.Choice{
		Name: label, Line: dialog.Columns(text.New(label, text.Muted), len(label), nil, nil), Pick: func() { a.do("open-project") },
	})
}

func stepProject(step int) func(*app) {
	return func(a *app) {
		if key, ok := actions.StepProject(a.st, step); ok {
			a.openProject(key)
		}
	}
}

func lastProject(a *app) {
	if last := a.st.Tabs.LastProject; last != "" {
		a.openProject(last)
	} else {
		a.st.Inform("You have been in no other project.")
	}
}

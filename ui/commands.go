package ui

import (
	"construct/internal/api"
	"construct/ui/actions"
	"construct/ui/inbox"
	"construct/ui/layout"
	"construct/ui/newsession"
	"construct/ui/review"
	"construct/ui/state"
	"construct/ui/views"
)

// commandTable returns every command. Keys, clicks, the palette, the help, the key sheet and the check of the config
// all go by it. After changing it, run: go test ./ui -run TestGeneratedFiles -update
func commandTable() []section {
	return []section{
		{"Sessions", []command{
			{"new-session", "start a session in a new tab", always, onSession(newsession.Pick)},
			{"new-shell", "start a shell in a new tab", always, newShell(api.NewTab)},
			{"switch-session", "go to a session by name", always, switchSession},
			{"next-attention", "go to the next session that needs you", always, onState(actions.NextAttention)},
			{"rename-session", "rename the session", hasSession, onSession(actions.Rename)},
			{"end-session", "end the session, after a question", hasSession, onSession(actions.End)},
			{"kill-session", "kill the session at once, after a question", hasSession, onSession(actions.Kill)},
			{"restart-session", "start the session again", hasSession, onSession(actions.Restart)},
			{"fork-session", "continue a copy of the conversation", hasSession, onSession(actions.Fork)},
			{"interrupt-session", "interrupt the current turn or command", hasSession, onSession(actions.Interrupt)},
			{"send-prompt", "send the session a prompt", hasSession, onSession(actions.SendPrompt)},
			{"archive-session", "stop and hide the session, or bring it back", hasSession, onSession(actions.Archive)},
			{"delete-session", "delete the session, after a question", hasSession, onSession(actions.Delete)},
			{"land-session", "merge the session's worktree, check the result, and then move the target", hasSession,
				onSession(review.Land)},
			{"merge-session", "merge the session's worktree", hasSession, onSession(review.Merge)},
			{"squash-session", "merge the session's worktree as one commit", hasSession, onSession(review.Squash)},
		}},
		{"Approvals", []command{
			{"inbox", "see and answer all that waits for you", always, func(a *app) { inbox.Open(a.st, review.Open) }},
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
		{"Panes", []command{
			{"split-right", "split, with a new shell on the right", always, newShell(api.ToRight)},
			{"split-below", "split, with a new shell below", always, newShell(api.Below)},
			{"pane-left", "go to the pane on the left", hasPane, func(a *app) { a.panes.Go(layout.Left) }},
			{"pane-right", "go to the pane on the right", hasPane, func(a *app) { a.panes.Go(layout.Right) }},
			{"pane-up", "go to the pane above", hasPane, func(a *app) { a.panes.Go(layout.Up) }},
			{"pane-down", "go to the pane below", hasPane, func(a *app) { a.panes.Go(layout.Down) }},
			{"next-pane", "go to the next pane", hasPane, func(a *app) { a.panes.Next() }},
			{"last-pane", "go back to the last pane", hasPane, func(a *app) { a.st.Tabs.Focus(a.st.Tabs.LastPane) }},
			{"resize-left", "move the divider left", resizing, func(a *app) { a.panes.Resize(layout.Left) }},
			{"resize-right", "move the divider right", resizing, func(a *app) { a.panes.Resize(layout.Right) }},
			{"resize-up", "move the divider up", resizing, func(a *app) { a.panes.Resize(layout.Up) }},
			{"resize-down", "move the divider down", resizing, func(a *app) { a.panes.Resize(layout.Down) }},
			{"zoom", "zoom the pane, or undo that", hasPane, func(a *app) { a.panes.Zoom() }},
			{"swap-previous", "swap with the previous pane", hasPane, func(a *app) { a.panes.Swap(-1) }},
			{"swap-next", "swap with the next pane", hasPane, func(a *app) { a.panes.Swap(1) }},
			{"even-out", "give the panes equal shares", hasPane, func(a *app) { a.st.Tabs.EvenOut() }},
			{"break-pane", "move the pane to a tab of its own", hasPane,
				func(a *app) { a.st.Tabs.Open(a.st.Tabs.Focused(), api.NewTab) }},
			{"close-pane", "close the pane; its session lives on", hasPane,
				func(a *app) { a.st.Tabs.CloseAndGoBack(a.st.Tabs.Focused()) }},
			{"copy-mode", "scroll, search and copy", hasPane, func(a *app) { a.panes.EnterCopyMode() }},
			{"paste", "paste what was last copied", anywhere, (*app).paste},
			{"send-prefix", "send the prefix itself to the pane", anywhere, (*app).sendPrefix},
		}},
		{"Tabs", []command{
			{"next-tab", "go to the next tab", hasPane, stepTab(1)},
			{"previous-tab", "go to the previous tab", hasPane, stepTab(-1)},
			{"last-tab", "go back to the last tab", hasPane, func(a *app) { a.st.Tabs.Focus(a.st.Tabs.LastTab) }},
			{"rename-tab", "name the tab", hasPane, onState(actions.RenameTab)},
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
		{"Fleet list", []command{
			{"focus-list", "focus the fleet list", always, func(a *app) { a.sidebar.Focus() }},
			{"toggle-sidebar", "show or hide the sidebar", always, func(a *app) { a.sidebar.Toggle() }},
			{"open-session", "show the session in the current pane", hasSession, openAt(api.Here)},
			{"open-right", "show it in a new split on the right", hasSession, openAt(api.ToRight)},
			{"open-below", "show it in a new split below", hasSession, openAt(api.Below)},
			{"open-tab", "show it in a new tab", hasSession, openAt(api.NewTab)},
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
			{"detach", "leave; the sessions go on", always, func(a *app) { a.st.Quit(errDetached) }},
		}},
	}
}

// sessionMenu is the commands that a right click on a row of the list offers.
var sessionMenu = []string{
	"open-right", "open-below", "open-tab", "rename-session", "pin-session", "group-session", "move-up", "move-down",
	"diff", "transcript", "approval-mode", "restart-session", "fork-session", "end-session", "archive-session",
	"delete-session",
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
		a.st.GoToTab((a.st.Tabs.Current + step + n) % n)
	}
}

func switchSession(a *app) { actions.PickSession(a.st, a.show) }

func viewTranscript(a *app) { views.Transcript(a.st, a.subject().ID, 0) }

package keymap

import "slices"

// entry is a built-in binding, written as it would be in the config.
type entry struct{ chord, command string }

type set struct {
	prefix  string
	entries []entry // a later one wins
}

func builtinSet(name string) (set, bool) {
	switch name {
	case "tmux":
		return set{"C-b", slices.Concat(commonKeys, tmuxKeys, lastKeys)}, true
	case "emacs":
		return set{"C-x", slices.Concat(commonKeys, emacsKeys, lastKeys)}, true
	}
	return set{}, false
}

var commonKeys = []entry{
	{"prefix c", "new-shell"},
	{"prefix C", "new-session"},
	{"prefix X", "end-session"},
	{"prefix P", "switch-project"},
	{"prefix )", "next-project"},
	{"prefix (", "previous-project"},
	{"prefix L", "last-project"},
	{"prefix ,", "rename-tab"},
	{"prefix .", "move-tab"},
	{"prefix <", "move-tab-left"},
	{"prefix >", "move-tab-right"},
	{"prefix '", "switch-tab"},
	{"prefix @", "join-pane"},
	{"prefix q", "display-panes"},
	{"prefix C-o", "rotate-panes"},
	{"prefix M-o", "rotate-panes-back"},
	{"prefix Space", "next-layout"},
	{"prefix S", "sync-panes"},
	{"prefix g", "popup-shell"},
	{"prefix PageUp", "scroll-back"},
	{"prefix u", "pick-text"},
	{"prefix e", "edit-history"},
	{"prefix M-Left", "resize-left-more"},
	{"prefix M-Right", "resize-right-more"},
	{"prefix M-Up", "resize-up-more"},
	{"prefix M-Down", "resize-down-more"},
	{"prefix w", "switch-session"},
	{"prefix Tab", "next-attention"},
	{"prefix $", "rename-session"},
	{"prefix R", "restart-session"},
	{"prefix I", "inbox"},
	{"prefix a", "focus-approval"},
	{"prefix A", "approval-mode"},
	{"prefix Left", "pane-left"},
	{"prefix Right", "pane-right"},
	{"prefix Up", "pane-up"},
	{"prefix Down", "pane-down"},
	{"prefix o", "next-pane"},
	{"prefix ;", "last-pane"},
	{"prefix C-Left", "resize-left"},
	{"prefix C-Right", "resize-right"},
	{"prefix C-Up", "resize-up"},
	{"prefix C-Down", "resize-down"},
	{"prefix {", "swap-previous"},
	{"prefix }", "swap-next"},
	{"prefix !", "break-pane"},
	{"prefix [", "copy-mode"},
	{"prefix ]", "paste"},
	{"prefix n", "next-tab"},
	{"prefix p", "previous-tab"},
	{"prefix l", "last-tab"},
	{"prefix s", "focus-list"},
	{"prefix D", "diff"},
	{"prefix t", "transcript"},
	{"prefix i", "context"},
	{"prefix m", "room"},
	{"prefix f", "search"},
	{"prefix W", "focus-widgets"},
	{"prefix ~", "messages"},
	{"prefix :", "palette"},
	{"prefix ?", "help"},
	{"prefix r", "redraw"},
	{"prefix d", "detach"},

	{"approval y", "approve"},
	{"approval n", "deny"},
	{"approval a", "approve-always"},
	{"approval r", "deny-with-reason"},
	{"approval R", "propose-rule"},
	{"approval e", "edit-plan"},
	{"approval v", "view-approval"},
	{"approval Tab", "next-approval"},
	{"approval Enter", "open-approval"},

	{"list Enter", "open-session"},
	{"list %", "open-right"},
	{`list "`, "open-below"},
	{"list o", "open-tab"},
	{"list c", "new-session"},
	{"list /", "switch-session"},
	{"list Space", "select-session"},
	{"list *", "select-all"},
	{"list )", "next-project"},
	{"list (", "previous-project"},
	{"list p", "pin-session"},
	{"list g", "group-session"},
	{"list K", "move-up"},
	{"list J", "move-down"},
	{"list ,", "rename-session"},
	{"list &", "end-session"},
	{"list R", "restart-session"},
	{"list >", "send-prompt"},
	{"list e", "archive-session"},
	{"list .", "toggle-archived"},
	{"list Delete", "delete-session"},
	{"list A", "approval-mode"},
	{"list I", "inbox"},
	{"list D", "diff"},
	{"list t", "transcript"},
	{"list :", "palette"},
	{"list ?", "help"},
}

var tmuxKeys = []entry{
	{"prefix %", "split-right"},
	{`prefix "`, "split-below"},
	{"prefix z", "zoom"},
	{"prefix E", "even-out"},
	{"prefix x", "close-pane"},
	{"prefix &", "end-tab"},
	{"prefix M-1", "layout-even-horizontal"},
	{"prefix M-2", "layout-even-vertical"},
	{"prefix M-3", "layout-main-horizontal"},
	{"prefix M-4", "layout-main-vertical"},
	{"prefix M-5", "layout-tiled"},
	{"prefix 0", "first-tab"},
	{"prefix b", "toggle-sidebar"},
	{"prefix 1", "tab-1"},
	{"prefix 2", "tab-2"},
	{"prefix 3", "tab-3"},
	{"prefix 4", "tab-4"},
	{"prefix 5", "tab-5"},
	{"prefix 6", "tab-6"},
	{"prefix 7", "tab-7"},
	{"prefix 8", "tab-8"},
	{"prefix 9", "tab-9"},
}

var emacsKeys = []entry{
	{"prefix 3", "split-right"},
	{"prefix 2", "split-below"},
	{"prefix 1", "zoom"},
	{"prefix +", "even-out"},
	{"prefix 0", "close-pane"},
	{"prefix k", "end-session"},
	{"prefix b", "switch-session"},
	{"prefix B", "toggle-sidebar"},
	{"prefix C-b", "focus-list"},
	{"prefix C-f", "new-session"},
	{"prefix C-y", "paste"},
	{"prefix C-c", "detach"},
	{"prefix M-1", "tab-1"},
	{"prefix M-2", "tab-2"},
	{"prefix M-3", "tab-3"},
	{"prefix M-4", "tab-4"},
	{"prefix M-5", "tab-5"},
	{"prefix M-6", "tab-6"},
	{"prefix M-7", "tab-7"},
	{"prefix M-8", "tab-8"},
	{"prefix M-9", "tab-9"},
}

// lastKeys win whatever the prefix is.
var lastKeys = []entry{{"prefix prefix", "send-prefix"}}

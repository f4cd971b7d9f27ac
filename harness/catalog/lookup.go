package catalog

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/observe"
)

// Plain follows a program that no adapter knows.
func Plain(w harness.Watch, pane harness.Pane, id string) harness.Observer {
	return observe.Plain(w, pane, id)
}

// Recognize returns the adapter of the agent whose TUI a command line runs, or nil.
func Recognize(argv []string) *harness.Adapter {
	interpreters := []string{"node", "bun", "python", "Python", "sh", "bash", "dash", "zsh"}
	if len(argv) > 1 && slices.Contains(interpreters, strings.TrimRight(filepath.Base(argv[0]), "0123456789.")) {
		for argv = argv[1:]; len(argv) > 0 && strings.HasPrefix(argv[0], "-"); argv = argv[1:] {
			if !strings.HasPrefix(argv[0], "--") && strings.Contains(argv[0], "c") {
				return nil // what follows is code, and no script's name
			}
		}
	}
	if len(argv) == 0 {
		return nil
	}
	name := filepath.Base(argv[0])
	if hidden, ok := strings.CutPrefix(name, "."); ok { // Nix moves a program that it wraps to .NAME-wrapped
		name = regexp.MustCompile(`-(?:un)?wrapped_*$`).ReplaceAllString(hidden, "")
	}
	a := first(func(a *harness.Adapter) bool {
		named := slices.Contains([]string{a.Binary, a.Binary + ".exe", a.Binary + "-code"}, name)
		return a.Agent && a.TUI != nil && (named || a.InstallPath != "" && strings.Contains(argv[0], a.InstallPath))
	})
	if a == nil || a.TUI.IsBatch != nil && a.TUI.IsBatch(argv[1:]) {
		return nil
	}
	return a
}

// Reporting returns the adapter of the agent that these OSC 7501 records name as their app, or nil.
func Reporting(status []string) *harness.Adapter {
	fields := strings.Split(strings.Join(status, ":"), ":")
	return first(func(a *harness.Adapter) bool {
		return a.TUI != nil && a.TUI.StatusName != "" && slices.Contains(fields, "app="+a.TUI.StatusName)
	})
}

// Markers lists the variables by which a program knows that it runs inside one of the CLIs.
func Markers() (names []string) {
	for _, a := range table {
		names = append(names, a.Markers...)
	}
	return names
}

// AccountVars lists the variables that name the CLIs' account folders.
func AccountVars() (names []string) {
	for _, a := range table {
		if a.AccountVar != "" {
			names = append(names, a.AccountVar)
		}
	}
	return names
}

// InRooms returns the adapters whose hooks can take part in rooms.
func InRooms() []*harness.Adapter {
	return slices.DeleteFunc(All(), func(a *harness.Adapter) bool { return a.Rooms == nil })
}

// Rooms returns how the harness with this id takes part in rooms. It is empty for one that does not.
func Rooms(id string) harness.Rooms {
	if a := Find(id); a != nil && a.Rooms != nil {
		return *a.Rooms
	}
	return harness.Rooms{}
}

// RoomHook returns what an event means to rooms, whichever CLI has it. It is empty for one that means nothing.
func RoomHook(event string) harness.RoomHook {
	for _, a := range InRooms() {
		if i := slices.IndexFunc(a.Rooms.Hooks, func(h harness.RoomHook) bool { return h.Event == event }); i >= 0 {
			return a.Rooms.Hooks[i]
		}
	}
	return harness.RoomHook{}
}

// CheckToolNames refuses a scope that uses another harness's name for a tool: denying that would deny nothing.
func CheckToolNames(a *harness.Adapter, scope harness.Scope) error {
	for _, rule := range slices.Concat(scope.AllowTools, scope.DenyTools) {
		tool, _, _ := strings.Cut(rule, "(") // a rule may go on, as in Bash(git push *)
		other := first(func(other *harness.Adapter) bool {
			return slices.ContainsFunc(other.Tools, func(name string) bool { return strings.EqualFold(name, tool) })
		})
		if other != nil && len(a.Tools) > 0 && !slices.Contains(a.Tools, tool) {
			return cmdline.NoSuchTool(a.ID, tool, a.Tools)
		}
	}
	return nil
}

// BuiltIn returns the adapter of construct's own agent.
func BuiltIn() *harness.Adapter {
	return first(func(a *harness.Adapter) bool {
		return a.Kind == harness.KindAgent && a.Run != nil && a.Run.Subcommand != ""
	})
}

// IsObjectOnlyClient reports whether an MCP client's name is some adapter's ObjectOnlyClient.
func IsObjectOnlyClient(name string) bool {
	return name != "" && slices.ContainsFunc(table, func(a *harness.Adapter) bool { return a.ObjectOnlyClient == name })
}

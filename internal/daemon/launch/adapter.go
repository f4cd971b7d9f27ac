// Package launch decides, before anything starts, what a new session will run: which adapter, in which mode,
// with which command and environment. It refuses what the harness cannot honour.
package launch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/config"
)

// Adapters returns the built-in adapters, and then those that the config defines.
func Adapters(c *config.Config) []*harness.Adapter {
	all := catalog.All()
	for _, id := range slices.Sorted(maps.Keys(c.Harness)) {
		if catalog.Find(id) == nil {
			a := Adapter(id)
			a.Description = cmp.Or(c.Harness[id].Description, a.Description)
			a.Binary = c.Harness[id].Command[0]
			all = append(all, a)
		}
	}
	return all
}

// Adapter returns the adapter of a stored session. An id that is not built in came from the config.
func Adapter(id string) *harness.Adapter {
	if a := catalog.Find(id); a != nil {
		return a
	}
	exec := catalog.OfKind(harness.KindProgram)
	return &harness.Adapter{
		ID: id, Kind: harness.KindProgram, Description: "Defined in config.toml",
		InstallHint: "check its command in config.toml", Agent: true, Run: exec.Run,
		TUI: &harness.TUI{
			Support: harness.Support{Capabilities: exec.TUI.Capabilities, Gate: harness.GatedByCLI},
			Launch: func(ctx context.Context, spec harness.Spec) (harness.Launch, error) {
				l, err := exec.TUI.Launch(ctx, spec)
				l.OneOff = false
				return l, err
			},
			Observe: func(w harness.Watch, pane harness.Pane) harness.Observer { return catalog.Plain(w, pane, id) },
		},
	}
}

func find(c *config.Config, id string) (*harness.Adapter, error) {
	var ids []string
	for _, a := range Adapters(c) {
		if a.ID == id {
			return a, nil
		}
		ids = append(ids, a.ID)
	}
	ids = append(ids, slices.Sorted(maps.Keys(c.Agents))...)
	return nil, api.Errorf(api.NotFound, "unknown harness %q; choose from %s", id, strings.Join(ids, ", "))
}

// Plain reports whether an adapter runs a bare program: it is exec, or one that the config defines.
func Plain(a *harness.Adapter) bool { return a.Kind == harness.KindProgram }

// Driven reports whether a runner is the session's child in this mode, and not the program itself.
func Driven(a *harness.Adapter, mode harness.Mode) bool {
	return a.Run != nil && (mode == harness.Headless || a.TUI == nil)
}

// Support returns what the harness offers in a mode.
func Support(a *harness.Adapter, mode harness.Mode) harness.Support {
	switch {
	case Driven(a, mode):
		return a.Run.Support
	case a.TUI != nil:
		return a.TUI.Support
	}
	return harness.Support{}
}

// Can reports whether the harness has a capability in a mode.
func Can(a *harness.Adapter, mode harness.Mode, c harness.Capability) bool {
	return slices.Contains(Support(a, mode).Capabilities, c)
}

// Gate says who stops a risky write in a session started from spec.
func Gate(a *harness.Adapter, mode harness.Mode, spec harness.Spec) harness.Gate {
	s := Support(a, mode)
	if s.GateFor != nil {
		return s.GateFor(spec)
	}
	return s.Gate
}

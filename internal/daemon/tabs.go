package daemon

import (
	"context"
	"path/filepath"
	"strings"

	"construct/internal/api"
	"construct/internal/daemon/session"
	"construct/internal/daemon/tabs"
	"construct/internal/sys/paths"
)

// startTabs loads the tabs, and has the pane of each deleted session closed.
// The clients do that for the sessions of other hosts.
func (d *daemon) startTabs(dirs paths.Dirs) {
	remote := func(id string) bool { return strings.Contains(id, ":") }
	d.tabs = tabs.Open(tabs.Options{
		Path: filepath.Join(dirs.State, "layout.json"), Feed: &d.feed, Problems: &d.problems,
		Exists: func(id string) bool {
			_, here := d.sessions.Lookup(id)
			return here || remote(id)
		},
	})
	from := session.Position{Seq: map[string]int64{}}
	for _, id := range d.tabs.Sessions() {
		if !remote(id) {
			from.Seq[id] = session.Latest
		}
	}
	d.sessions.Subscribe("tabs", from, func(e session.Event) {
		if e.Kind == session.Deleted {
			d.tabs.Forget(e.Session.ID)
		}
	})
}

func (d *daemon) bindTabs() {
	bindQuery(d, api.OpenPane, d.tabs.OpenPane)
	bindQuery(d, api.ClosePane, d.tabs.ClosePane)
	bindQuery(d, api.SwapPanes, d.tabs.Swap)
	bindQuery(d, api.ResizePanes, d.tabs.Resize)
	bindQuery(d, api.EvenOutPanes, d.tabs.EvenOut)
	bindQuery(d, api.FocusPane, d.tabs.Focus)
	bindQuery(d, api.RenameTab, d.tabs.Rename)
	bindQuery(d, api.SetLayoutOptions, d.tabs.SetOptions)
	bindPeer(d, api.SetLayout, func(_ context.Context, p *peer, in api.Layout) (api.None, error) {
		return api.None{}, d.tabs.Replace(p, in)
	})
}

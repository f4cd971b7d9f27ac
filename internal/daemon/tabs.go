package daemon

import (
	"context"
	"path/filepath"
	"strings"

	"construct/internal/api"
	"construct/internal/daemon/feed"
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
		ProjectOf: func(id string) string {
			if s := d.findSession(id); s != nil {
				return s.ProjectKey()
			}
			return ""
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

// findSession returns the session on this host with exactly this id, or nil.
func (d *daemon) findSession(id string) *api.Session {
	if s, err := d.sessions.Get(id); err == nil && s.ID == id {
		return &s
	}
	return nil
}

// attachTUI returns what opens a TUI where it was left, and runs the user's hooks for its coming and going.
func (d *daemon) attachTUI(ctx context.Context, p *peer, terminal string) (_ feed.Source, detach func()) {
	source, leave := d.tabs.Attach(&p.place, terminal)
	d.commands.ClientAttached()
	back, gone := d.presence.Attach(ctx)
	if back {
		p.viewer().Signal(api.Signal{Kind: api.DigestSignal})
	}
	return source, func() {
		gone()
		leave()
		d.commands.ClientDetached()
	}
}

func (d *daemon) bindTabs() {
	bindQuery(d, api.OpenPane, d.tabs.OpenPane)
	bindQuery(d, api.ClosePane, d.tabs.ClosePane)
	bindQuery(d, api.SwapPanes, d.tabs.Swap)
	bindQuery(d, api.ResizePanes, d.tabs.Resize)
	bindQuery(d, api.EvenOutPanes, d.tabs.EvenOut)
	bindQuery(d, api.ArrangePanes, d.tabs.Arrange)
	bindQuery(d, api.RotatePanes, d.tabs.Rotate)
	bindQuery(d, api.SyncPanes, d.tabs.Sync)
	bindQuery(d, api.MoveTab, d.tabs.MoveTab)
	bindQuery(d, api.SwapTabs, d.tabs.SwapTabs)
	bindQuery(d, api.CloseTab, d.tabs.CloseTab)
	bindQuery(d, api.GetLayout, func(api.None) (api.Layout, error) { return d.tabs.Get().Layout, nil })
	bindPeer(d, api.FocusPane, func(_ context.Context, p *peer, in api.FocusRequest) (api.None, error) {
		return d.tabs.FocusFrom(&p.place, in)
	})
	bind(d, api.OpenProject, (&tabs.Opener{Tabs: d.tabs, Sessions: d.sessions, Layouts: d.scripts}).Open)
	bind(d, api.RunCommand, d.commands.Run)
	bindQuery(d, api.RenameTab, d.tabs.Rename)
	bindQuery(d, api.SetLayoutOptions, d.tabs.SetOptions)
	bindPeer(d, api.SetLayout, func(_ context.Context, p *peer, in api.Layout) (api.None, error) {
		return api.None{}, d.tabs.Replace(p, in)
	})
}

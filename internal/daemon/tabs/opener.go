package tabs

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/config"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
	"construct/internal/sys/git"
)

// Opener starts the tabs in projects' layout files.
type Opener struct {
	Tabs     *Service
	Sessions interface {
		Create(context.Context, access.Caller, api.CreateRequest) (api.Session, error)
		List(archived bool) []api.Session
	}
	Layouts interface {
		Layout(ctx context.Context, project string, wait bool) (config.Layout, error)
	}

	opening sync.Map // a *sync.Mutex for each project, so that two clients start its panes once
}

// Open starts the tabs of a project's layout file, but for those whose name a tab already has.
func (o *Opener) Open(ctx context.Context, by access.Caller, req api.OpenProjectRequest) (out api.OpenedProject, _ error) {
	if !filepath.IsAbs(req.Dir) {
		return out, api.Errorf(api.Invalid, "give the absolute path of a folder in the project")
	}
	project := git.Locate(req.Dir).ProjectDir()
	layout, err := o.Layouts.Layout(ctx, project, req.Wait)
	if err != nil {
		return out, err
	}
	lock, _ := o.opening.LoadOrStore(project, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()

	out.File = layout.File
	existing := slices.DeleteFunc(o.Tabs.Get().Tabs, func(tab api.Tab) bool { return tab.Project != project })
	for _, tab := range layout.Tabs {
		named := func(other api.Tab) bool { return tab.Name != "" && other.Name == tab.Name }
		if req.IfEmpty && len(existing) > 0 || slices.ContainsFunc(existing, named) {
			continue
		}
		var placed []string
		for i, pane := range tab.Panes {
			s, err := o.session(context.WithoutCancel(ctx), by, project, pane, req.Inherit)
			if err == nil {
				err = o.place(s.ID, project, pane, placed)
			}
			if err != nil {
				out.Problems = append(out.Problems, fmt.Sprintf("pane %d (%s) did not start: %v", i+1, pane, err))
				continue
			}
			out.Sessions, placed = append(out.Sessions, s), append(placed, s.ID)
		}
		if len(placed) > 0 {
			o.finish(tab, placed[0])
		}
	}
	out.Layout = o.Tabs.Get().Layout
	return out, nil
}

// session starts a pane's session, unless one like it still runs without a pane, as after its tab was closed.
func (o *Opener) session(
	ctx context.Context, by access.Caller, project string, pane config.LayoutPane, inherit []string,
) (api.Session, error) {
	req := api.CreateRequest{
		Harness: cmp.Or(pane.Harness, catalog.OfKind(harness.KindShell).ID), Args: pane.Args, Prompt: pane.Run,
		Title: pane.Name(), Cwd: launch.Absolute(pane.Cwd, inherit, project), Watched: true, Inherit: inherit,
	}
	tabs := o.Tabs.Get()
	for _, s := range o.Sessions.List(false) {
		alike := s.Harness == req.Harness && s.Title == cmp.Or(req.Title, req.Harness) && s.Cwd == req.Cwd
		if alike && !s.State.Ended() && tabs.Index(s.ID) < 0 {
			return s, nil
		}
	}
	return o.Sessions.Create(ctx, by, req)
}

// place gives a session its pane: a new tab, or a part of the last pane that was placed.
func (o *Opener) place(session, project string, pane config.LayoutPane, placed []string) error {
	req := api.OpenPaneRequest{Session: session, Place: api.NewTab, Project: project, Background: true}
	if len(placed) > 0 {
		req.Place, req.From, req.Percent = cmp.Or(pane.Split, api.ToRight), placed[len(placed)-1], pane.Size
	}
	_, err := o.Tabs.OpenPane(req)
	return err
}

// finish names and arranges the tab that has a session.
func (o *Opener) finish(tab config.LayoutTab, session string) {
	_, _ = o.Tabs.commit(func(t *tabtree.Tabs) { // it never fails
		if i := t.Index(session); i >= 0 {
			t.Tabs[i].Name = tab.Name
		}
		if tab.Layout != "" {
			t.Arrange(api.ArrangeRequest{Session: session, Arrangement: tab.Layout})
		}
	})
}

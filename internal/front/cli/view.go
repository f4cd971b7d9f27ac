package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/sys/git"
	"construct/term"
)

// view is the tabs and the sessions, as the commands on tabs and panes see them.
type view struct {
	tabtree.Tabs // showing the project that the command is about
	sessions     []api.Session
	caller       string // the session in whose pane the command runs, if it does
}

// tabInfo is a tab as `construct tab` prints it.
type tabInfo struct {
	ID      string     `json:"id"`
	Number  int        `json:"number"` // in its project, from 1
	Name    string     `json:"name"`
	Project string     `json:"project"`
	Active  bool       `json:"active"` // the one in its project that last had the focus
	Synced  bool       `json:"synced"`
	Panes   []paneInfo `json:"panes"`
}

// paneInfo is a pane as `construct pane` prints it.
type paneInfo struct {
	Session   string `json:"session"`
	Number    int    `json:"number"` // in its tab, from 1
	Title     string `json:"title"`
	Running   string `json:"running"` // the command in a shell, or "" at its prompt
	Cwd       string `json:"cwd"`
	Tab       string `json:"tab"`
	TabNumber int    `json:"tab_number"`
	Project   string `json:"project"`
	Active    bool   `json:"active"` // the focused one in its tab
}

// label names a pane by its title and what runs in it.
func (p paneInfo) label() string {
	const longest = 30
	return p.Title + when(p.Running != "", " ("+term.Truncate(p.Running, longest)+")")
}

// loadView reads the tabs. The project is the named one, else that of the caller's tab, else the current folder's.
func (a *app) loadView(ctx context.Context, project string) (*view, error) {
	v := &view{caller: os.Getenv("CONSTRUCT_SESSION_ID")}
	var err error
	if v.Layout, err = callRetrying(ctx, a, api.GetLayout, api.None{}); err != nil {
		return nil, err
	}
	if v.sessions, err = callRetrying(ctx, a, api.ListSessions, api.ListRequest{All: true}); err != nil {
		return nil, err
	}
	if project == "" && v.Focus(v.caller) {
		return v, nil
	}
	v.caller = ""
	key, err := v.findProject(cmp.Or(project, "."))
	v.ShowProject(key)
	return v, err
}

// findProject returns the key of a project, given its name, its key or a folder in it.
func (v *view) findProject(ref string) (string, error) {
	var known, named []string
	for _, tab := range v.Tabs.Tabs {
		known = append(known, tab.Project)
	}
	for _, s := range v.sessions {
		known = append(known, s.ProjectKey())
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(known))) {
		if key != "" && (ref == key || ref == api.ProjectName(key)) {
			named = append(named, key)
		}
	}
	dir, _ := filepath.Abs(ref)
	switch info, err := os.Stat(dir); {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return "", api.Errorf(api.Failure, "%q is ambiguous; give one of the folders %s", ref, strings.Join(named, ", "))
	case err != nil || !info.IsDir():
		return "", api.Errorf(api.NotFound, "%q is neither a project's name nor a folder", ref)
	}
	return git.Locate(dir).ProjectDir(), nil
}

// inProject keeps the sessions that work in a project or have a pane there.
func (a *app) inProject(ctx context.Context, sessions []api.Session, project string) ([]api.Session, error) {
	v, err := a.loadView(ctx, project)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(sessions, func(s api.Session) bool {
		tab := v.Index(s.ID)
		return s.ProjectKey() != v.Project && (tab < 0 || v.Tabs.Tabs[tab].Project != v.Project)
	}), nil
}

// findTab returns a tab by its id, or by its number or name in the project. With no arguments it is the current one.
func (v *view) findTab(args ...string) (api.Tab, error) {
	ref := strings.Join(args, "")
	if tab := v.Tab(); ref == "" && tab != nil {
		return *tab, nil
	}
	for n, i := range v.Of(v.Project) {
		if tab := v.Tabs.Tabs[i]; ref == strconv.Itoa(n+1) || ref == tab.Name {
			return tab, nil
		}
	}
	switch i := v.IndexOfID(ref); {
	case ref == "":
		return api.Tab{}, api.Errorf(api.NotFound, "the project %s has no tab; `construct tab new` makes one", v.Project)
	case i < 0:
		return api.Tab{}, api.Errorf(api.NotFound, "the project %s has no tab %q; `construct tab list` shows them", v.Project, ref)
	default:
		return v.Tabs.Tabs[i], nil
	}
}

// findPane returns the session in a pane. With no arguments it is the caller's, or else the one that has the focus.
func (a *app) findPane(ctx context.Context, v *view, args ...string) (api.Session, error) {
	ref := strings.Join(args, "")
	if ref == "" {
		tab, err := v.findTab()
		if err != nil {
			return api.Session{}, err
		}
		ref = tab.Focus
	}
	s, err := callRetrying(ctx, a, api.GetSession, target(ref))
	if err == nil && v.Index(s.ID) < 0 {
		err = api.Errorf(api.NotFound, "%q has no pane; `construct tab new --session %s` gives it one", s.Title, s.ID)
	}
	return s, err
}

// describeTab describes the tab with an index.
func (v *view) describeTab(i int) tabInfo {
	tab, own := v.Tabs.Tabs[i], v.Tabs
	own.ShowProject(tab.Project)
	info := tabInfo{
		ID: tab.ID, Number: v.Number(i), Name: tab.Name, Project: tab.Project, Active: own.Current == i, Synced: tab.Synced,
	}
	for n, id := range tabtree.Sessions(tab.Root) {
		pane := paneInfo{Session: id, Number: n + 1, Tab: tab.ID, TabNumber: info.Number, Project: tab.Project, Active: id == tab.Focus}
		if at := slices.IndexFunc(v.sessions, func(s api.Session) bool { return s.ID == id }); at >= 0 {
			s := v.sessions[at]
			inShell := s.Harness == catalog.OfKind(harness.KindShell).ID && s.State == harness.Working
			pane.Title, pane.Cwd, pane.Running = s.Title, s.Cwd, cmp.Or(s.Agent, when(inShell, s.Detail))
		}
		info.Panes = append(info.Panes, pane)
	}
	return info
}

// describePane describes a session's pane and its tab.
func (v *view) describePane(session string) (tabInfo, paneInfo, error) {
	i := v.Index(session)
	if i < 0 {
		return tabInfo{}, paneInfo{}, api.Errorf(api.Failure, "the pane was closed meanwhile")
	}
	tab := v.describeTab(i)
	return tab, tab.Panes[slices.IndexFunc(tab.Panes, func(p paneInfo) bool { return p.Session == session })], nil
}

// focus has the client that was last typed in go to a pane, and the next one open there.
func (a *app) focus(ctx context.Context, session string) error {
	if _, err := call(ctx, a, api.FocusPane, api.FocusRequest{Session: session}); err != nil {
		return err
	}
	_, err := call(ctx, a, api.Show, target(session))
	return err
}

// goToProject has the client go to a folder's project, unless the caller's pane is there already.
func (a *app) goToProject(ctx context.Context, folder string) (moved bool, err error) {
	v, err := a.loadView(ctx, "")
	project := git.Locate(folder).ProjectDir()
	if err != nil || v.Project == project {
		return false, err
	}
	if v.ShowProject(project); v.Tab() == nil {
		opened, err := call(ctx, a, api.OpenProject, api.OpenProjectRequest{Dir: project, Inherit: os.Environ(), IfEmpty: true})
		switch {
		case api.CodeOf(err) == api.Forbidden:
			return false, nil
		case err != nil:
			notef("%v", err) // the project opens without its layout
		default:
			for _, problem := range opened.Problems {
				notef("%s: %s", opened.File, problem)
			}
			v.Layout = opened.Layout
			v.ShowProject(project)
		}
	}
	if v.Tab() != nil {
		return true, a.focus(ctx, v.Focused())
	}
	_, _, err = a.openPane(ctx, v, paneFlags{}, api.Session{Cwd: folder}, nil, api.OpenPaneRequest{Place: api.NewTab, Project: project})
	return true, err
}

package newsession

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/sys/git"
	"construct/internal/sys/paths"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// OpenProject goes to a project, and makes sure that there is something to see: its tabs as they were, those of its
// layout file, one of its sessions, or a new shell.
func OpenProject(st *state.State, project string) {
	st.Tabs.ShowProject(project)
	st.FocusArea(state.InPane)
	if host, _ := api.SplitProject(project); host != "" || st.Tabs.Tab() != nil {
		FillProject(st)
		return
	}
	release := st.HoldKeys()
	req := api.OpenProjectRequest{Dir: project, Inherit: os.Environ(), IfEmpty: true}
	state.Try(st, api.OpenProject, req, func(opened api.OpenedProject, err error) {
		defer release()
		switch api.CodeOf(err) {
		case api.Unsupported: // a daemon of the first release has no layout files
		case api.NeedsPerson:
			startOnceTrusted(st, project)
		default:
			takeOpened(st, project, opened, err)
		}
		if st.Tabs.Project == project {
			FillProject(st)
		}
	})
}

// FillProject gives the project on show a tab if it has none: with one of its sessions, or else a new shell.
func FillProject(st *state.State) {
	live := slices.DeleteFunc(st.Fleet.Current(), func(s *api.Session) bool { return s.Native || s.State.Ended() })
	for _, p := range st.Projects() {
		if p.Key == st.Tabs.Project {
			live = slices.DeleteFunc(live, func(s *api.Session) bool { return !slices.Contains(p.Sessions, s) })
		}
	}
	urgent := st.Fleet.NeedsAttention("")
	if urgent != nil && st.ProjectOf(urgent.ID) != st.Tabs.Project {
		urgent = nil
	}
	switch {
	case st.Tabs.Tab() != nil:
	case len(live) > 0:
		st.Show(cmp.Or(urgent, live[0]).ID, api.NewTab)
	default:
		Shell(st, nil, api.NewTab)
	}
}

// StartLayout starts those tabs of the project's layout file that are not open.
func StartLayout(st *state.State) {
	if host, _ := api.SplitProject(st.Tabs.Project); host != "" {
		st.Inform("Only a project on this machine has a layout file.")
		return
	}
	startOnceTrusted(st, st.Tabs.Project)
}

func startOnceTrusted(st *state.State, project string) {
	req := api.OpenProjectRequest{Dir: project, Inherit: os.Environ(), Wait: true}
	state.Try(st, api.OpenProject, req, func(opened api.OpenedProject, err error) {
		switch {
		case api.CodeOf(err) == api.NeedsPerson:
			st.Inform("The project's layout is not trusted, so it was not started. `construct trust` shows it.")
		case err == nil && opened.File == "":
			st.Inform("This project has no layout file; write " + config.RepositoryLayout + ".")
		case err == nil:
			st.Inform("Started " + text.Plural(len(opened.Sessions), "pane") + " from " + paths.Tilde(opened.File) + ".")
			fallthrough
		default:
			takeOpened(st, project, opened, err)
		}
	})
}

// takeOpened shows the tabs that a layout file started.
func takeOpened(st *state.State, project string, opened api.OpenedProject, err error) {
	if err != nil {
		st.ShowError(err)
		return
	}
	for _, s := range opened.Sessions {
		st.Fleet.Add(s)
	}
	st.Tabs.Take(opened.Layout)
	if len(opened.Sessions) > 0 && st.Tabs.Project == project && st.Holding() {
		st.Tabs.Focus(opened.Sessions[0].ID) // later, the user is typing somewhere
	}
	if len(opened.Problems) > 0 {
		st.ShowError(errors.New(paths.Tilde(opened.File) + ": " + strings.Join(opened.Problems, "; ")))
	}
}

// AskProject asks for a folder, and opens its project.
func AskProject(st *state.State) {
	label := "Folder"
	if len(st.Fleet.Hosts) > 0 {
		label = "Folder, or HOST:FOLDER"
	}
	q := dialog.Ask(st, label, "~/", func(_ *dialog.Question, typed string) { OpenFolder(st, typed) })
	q.Complete = func(typed string) string { return completeFolder(typed, os.Getenv("HOME")) }
}

// OpenFolder opens the project of a folder that the user typed, counted from the home. Only a session can tell which
// project a folder on another host is in, so HOST:FOLDER starts a shell there.
func OpenFolder(st *state.State, typed string) {
	typed = strings.TrimSpace(typed)
	host, folder := api.SplitProject(typed)
	if slices.ContainsFunc(st.Fleet.Hosts, func(h api.Host) bool { return h.Name == host }) {
		if !strings.HasPrefix(folder, "/") && !strings.HasPrefix(folder, "~") {
			folder = "~/" + folder
		}
		req := api.CreateRequest{Harness: catalog.OfKind(harness.KindShell).ID, Host: host, Cwd: folder}
		createHolding(st, req, api.NewTab, func(s api.Session) { st.ShowNewIn(s.ProjectKey(), s, api.NewTab) })
		return
	}
	release := st.HoldKeys()
	st.Spawn(func() {
		dir := resolveFolder(typed, os.Getenv("HOME"))
		info, err := os.Stat(dir)
		project := git.Locate(dir).ProjectDir()
		st.Update(func() {
			defer release()
			if err != nil || !info.IsDir() {
				st.ShowError(fmt.Errorf("%s is not a folder", dir))
				return
			}
			OpenProject(st, project)
		})
	})
}

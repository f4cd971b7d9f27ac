package state

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/sys/paths"
)

// Project is a repository or a folder, with the sessions that are listed under it.
type Project struct {
	Key      string // see api.Session.ProjectKey
	Name     string // no other project has it
	Sessions []*api.Session
}

// Projects returns, by name, those that have a tab or a session, and the one on show.
func (st *State) Projects() []Project {
	members, projectOf := map[string][]*api.Session{}, st.projectFinder()
	if st.Tabs.Project != "" {
		members[st.Tabs.Project] = nil
	}
	for _, tab := range st.Tabs.Tabs.Tabs {
		if tab.Project != "" {
			members[tab.Project] = nil
		}
	}
	for _, s := range st.Fleet.Current() {
		key := projectOf(s.ID)
		members[key] = append(members[key], s)
	}
	namesakes := map[string]int{}
	for key := range members {
		namesakes[projectName(key, false)]++
	}
	var projects []Project
	for key, sessions := range members {
		projects = append(projects, Project{key, projectName(key, namesakes[projectName(key, false)] > 1), sessions})
	}
	slices.SortFunc(projects, func(a, b Project) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), strings.Compare(a.Key, b.Key))
	})
	return projects
}

// projectName names a project by its folder, and by where that is if whole.
func projectName(key string, whole bool) string {
	host, dir := api.SplitProject(key)
	if host == "" {
		dir = paths.Tilde(dir)
	}
	name := filepath.Base(dir)
	if host != "" {
		name += "@" + host
	}
	if whole {
		name += " (" + filepath.Dir(dir) + ")"
	}
	return name
}

// ProjectName is the short name of the project on show.
func (st *State) ProjectName() string { return projectName(st.Tabs.Project, false) }

// ProjectOf returns the project that a session is listed under: that of its tab, or else its parent's, or else the one
// that it works in. A shell therefore stays where it is when it changes its folder.
func (st *State) ProjectOf(session string) string { return st.projectFinder()(session) }

func (st *State) projectFinder() func(session string) string {
	byTab := map[string]string{}
	for _, tab := range st.Tabs.Tabs.Tabs {
		for _, session := range tabtree.Sessions(tab.Root) {
			byTab[session] = cmp.Or(tab.Project, st.Tabs.Project)
		}
	}
	return func(session string) string {
		project := st.Tabs.Project
		for range len(st.Fleet.Sessions) + 1 { // bounded, in case a damaged record makes a cycle of parents
			if byTab[session] != "" {
				return byTab[session]
			}
			s := st.Fleet.Sessions[session]
			if s == nil {
				break
			}
			project, session = s.ProjectKey(), s.Parent
		}
		return project
	}
}

// Label names a session in a question or a request: with its project, unless that is plainly the one on show.
func (st *State) Label(session string) string {
	if project := st.Elsewhere(session); project != "" {
		return st.Fleet.Title(session) + " in " + project
	}
	return st.Fleet.Title(session)
}

// Elsewhere names a session's project, if it works in a worktree or outside the project on show.
func (st *State) Elsewhere(session string) string {
	s := st.Fleet.Sessions[session]
	if s == nil || s.WorktreeDir() == "" && s.ProjectKey() == st.Tabs.Project {
		return ""
	}
	if name := projectName(s.ProjectKey(), false); !strings.HasPrefix(st.Fleet.Title(session), name+" ") {
		return name
	}
	return "" // its title says it
}

// Package newsession starts sessions from the TUI: a shell at once, and anything else through a picker and a form.
package newsession

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/ui/canvas"
	"construct/ui/dialog"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
)

// nearby returns a request for a session on the host and in the folder of another or, if that is nil, of the project.
func nearby(st *state.State, s *api.Session) (req api.CreateRequest) {
	if s != nil {
		return api.CreateRequest{Host: s.Host, Cwd: s.Cwd}
	}
	req.Host, req.Cwd = api.SplitProject(st.Tabs.Project) // without a folder the daemon takes the home
	return req
}

// create starts a session at the size of the pane that it will have.
func create(st *state.State, req api.CreateRequest, place api.Place, then func(api.Session, error)) {
	const planned = "planned"
	tabs := st.Tabs.Copy()
	tabs.Open(api.OpenPaneRequest{Session: planned, Place: place, From: tabs.Focused()})
	if area, _ := layout.Arrange(tabs.Visible(), st.PaneArea()).Find(planned); area.Dy() > 1 && req.Size == (api.Size{}) {
		req.Size = state.SizeOf(canvas.Inset(area, 0, 1, 0, 0))
	}
	req.Watched, req.Inherit = true, state.Environment(req.Host)
	state.Try(st, api.CreateSession, req, then)
}

// Shell starts a shell on the host and in the folder of a session, which may be nil, and shows it.
func Shell(st *state.State, near *api.Session, place api.Place) {
	if !st.HasRoom(place) {
		return
	}
	req, project := nearby(st, near), projectOf(st, near)
	req.Harness = catalog.OfKind(harness.KindShell).ID
	createHolding(st, req, place, func(s api.Session) { st.ShowNewIn(project, s, place) })
}

func projectOf(st *state.State, s *api.Session) string {
	if s == nil {
		return st.Tabs.Project
	}
	return st.ProjectOf(s.ID)
}

// createHolding is create for a session that is to get the keys that are typed while it starts.
func createHolding(st *state.State, req api.CreateRequest, place api.Place, show func(api.Session)) {
	release := st.HoldKeys()
	create(st, req, place, func(s api.Session, err error) {
		defer release()
		if err != nil {
			st.ShowError(err)
			return
		}
		show(s)
	})
}

// Pick lists what can be started here and on each host that is connected, and then what is not installed.
// The form that follows proposes the folder of a session, which may be nil.
func Pick(st *state.State, near *api.Session) {
	p := dialog.Pick(st, "New session", "an agent, a shell or any program", nil)
	hosts := []string{""}
	for _, h := range st.Fleet.Hosts {
		if h.Connected {
			hosts = append(hosts, h.Name)
		}
	}
	release := st.HoldKeys()
	var installed, missing []dialog.Choice
	var list func(hosts []string)
	list = func(hosts []string) {
		host := hosts[0]
		req := api.HarnessesRequest{Host: host, Inherit: state.Environment(host)}
		if near != nil && near.Host == host {
			req.Cwd = near.Cwd
		} else if host == "" {
			req.Cwd, _ = os.Getwd() // a folder that is gone has no named agents
		}
		state.Try(st, api.ListHarnesses, req, func(all []api.Harness, err error) {
			defer release()
			if err != nil {
				st.ShowError(err)
			}
			for _, h := range all {
				switch c := harnessChoice(st, near, h, host); {
				case h.ID == st.Config.DefaultHarness && host == "":
					installed = slices.Insert(installed, 0, c)
				case h.Installed:
					installed = append(installed, c)
				case host == "":
					missing = append(missing, c)
				}
			}
			p.Offer(slices.Concat(installed, missing))
			if len(hosts) > 1 {
				list(hosts[1:])
			}
		})
	}
	list(hosts)
}

var gateNotes = map[harness.Gate]string{
	harness.GatedByConstruct: " Its requests for approval come to the minibuffer.",
	harness.GatedByCLI:       " Its own policy decides what runs without asking.",
	harness.GatedByNobody:    " Nobody stops what it runs or writes.",
}

func harnessChoice(st *state.State, near *api.Session, h api.Harness, host string) dialog.Choice {
	const nameColumn = 16
	name, about := text.Program(&api.Session{Harness: h.ID, Host: host}), text.New(h.Description, text.Muted)
	c := dialog.Choice{Name: name, About: h.Description}
	if !h.Installed {
		c.Note = "Not installed. To get it: " + h.InstallHint
		c.Line = dialog.Columns(text.New("· "+name, text.Muted), nameColumn, about, text.New("not installed", text.Muted))
		c.Pick = func() { st.ShowError(errors.New(h.ID + " is not installed; to get it: " + h.InstallHint)) }
		return c
	}
	gate := cmp.Or(h.GatedBy[harness.Interactive], h.GatedBy[harness.Headless])
	if text.IsBare(h.ID) {
		gate = ""
	}
	c.Note = strings.TrimSuffix(h.Description, ".") + "." + gateNotes[gate]
	if !h.Verified {
		c.Note += " Unverified: it has not been tested against the real program."
	}
	label := text.Words(text.New("✓", st.Theme.Success), text.New(name, text.Plain))
	c.Line = dialog.Columns(label, nameColumn, about, st.Theme.GatedBy(gate, "asks you first"))
	c.Pick = func() { st.OpenDialog(newForm(st, near, h, host)) }
	return c
}

package ui

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/ui/layout"
)

// nearby returns a request for a session on the host and in the folder of the current one.
func (a *app) nearby() api.CreateRequest {
	if s := a.subject(); s != nil {
		return api.CreateRequest{Host: s.Host, Cwd: s.Cwd}
	}
	cwd, _ := os.Getwd() // without one the daemon takes the home
	return api.CreateRequest{Cwd: cwd}
}

// environment is what a session started from here inherits. One on another host has that host's.
func environment(host string) []string {
	if host != "" {
		return nil
	}
	return os.Environ()
}

// create starts a session at the size of the pane that it will have.
func (a *app) create(req api.CreateRequest, place layout.Place, then func(api.Session, error)) {
	const planned = "planned"
	tabs := a.tabs.Copy()
	tabs.Open(planned, place)
	if area, _ := layout.Arrange(tabs.Visible(), a.workspace.area()).Find(planned); area.Dy() > 1 {
		req.Size = sizeOf(inset(area, 0, 1, 0, 0))
	}
	req.Watched, req.Inherit = true, environment(req.Host)
	try(a, api.CreateSession, req, then)
}

// adopt shows a session that was started from here.
func (a *app) adopt(s api.Session, place layout.Place) {
	if !a.fleet.add(s).Archived {
		a.show(s.ID, place)
	}
}

func (a *app) startShell(place layout.Place) {
	if !a.hasRoom(place) {
		return
	}
	req, release := a.nearby(), a.holdKeys()
	req.Harness = "shell"
	a.create(req, place, func(s api.Session, err error) {
		defer release()
		if err != nil {
			a.complain(err)
			return
		}
		a.adopt(s, place)
	})
}

// pickHarness lists what can be started here and on each host that is in reach, and then what is not installed.
func (a *app) pickHarness() {
	p := a.pick("New session", "harness", nil)
	hosts := []string{""}
	for _, h := range a.fleet.hosts {
		if h.Connected {
			hosts = append(hosts, h.Name)
		}
	}
	release := a.holdKeys()
	var installed, missing []choice
	var list func(hosts []string)
	list = func(hosts []string) {
		try(a, api.ListHarnesses, api.HarnessesRequest{Host: hosts[0], Inherit: environment(hosts[0])}, func(all []api.Harness, err error) {
			defer release()
			if err != nil {
				a.complain(err)
			}
			for _, h := range all {
				switch c := a.harnessChoice(h, hosts[0]); {
				case h.ID == a.config.DefaultHarness && hosts[0] == "":
					installed = slices.Insert(installed, 0, c)
				case h.Installed:
					installed = append(installed, c)
				case hosts[0] == "":
					missing = append(missing, c)
				}
			}
			if p.offer(slices.Concat(installed, missing)); len(hosts) > 1 {
				list(hosts[1:])
			}
		})
	}
	list(hosts)
}

func (a *app) harnessChoice(h api.Harness, host string) choice {
	name := program(&api.Session{Harness: h.ID, Host: host})
	c := choice{name: name, about: h.Description, note: h.Description}
	if !h.Installed {
		c.note = "Not installed. To get it: " + h.InstallHint
		c.line = columns(text("· "+name, muted), 16, text(h.Description, muted), text("not installed", muted))
		c.pick = func() { a.complain(errors.New(h.ID + " is not installed; to get it: " + h.InstallHint)) }
		return c
	}
	gate := cmp.Or(h.GatedBy[harness.Interactive], h.GatedBy[harness.Headless])
	if isBare(h.ID) {
		gate = ""
	}
	c.note = strings.TrimSpace(strings.TrimSuffix(h.Description, ".") + ". " + map[harness.Gate]string{
		harness.GatedByConstruct: "Its requests for approval come to the minibuffer.",
		harness.GatedByCLI:       "Its own policy decides what runs without asking.",
		harness.GatedByNobody:    "Nobody stops what it runs or writes.",
	}[gate] + map[bool]string{false: " Unverified: it has not been tested against the real program."}[h.Verified])
	c.line = columns(words(text("✓", a.theme.success), text(name, plain)), 16, text(h.Description, muted), a.theme.gatedBy(gate, "gated by construct"))
	c.pick = func() { a.open(newSessionForm(a, h, host)) }
	return c
}

// completeFolder extends a path as far as the folders that begin with it agree. It reads the disk.
func completeFolder(typed, base string) string {
	dir, start := filepath.Split(typed)
	parent := resolveFolder(dir, base)
	entries, _ := os.ReadDir(parent) // a folder that cannot be read completes nothing
	var names []string
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), start) || start == "" && strings.HasPrefix(e.Name(), ".") {
			continue
		}
		if info, err := os.Stat(filepath.Join(parent, e.Name())); err == nil && info.IsDir() {
			names = append(names, e.Name()+"/")
		}
	}
	return dir + completeFrom(names, start)
}

// completeFrom extends some text as far as the names that begin with it agree.
func completeFrom(names []string, start string) string {
	common, found := start, false
	for _, name := range names {
		if !strings.HasPrefix(name, start) {
			continue
		}
		if !found {
			common, found = name, true
		}
		for !strings.HasPrefix(name, common) {
			common = strings.ToValidUTF8(common[:len(common)-1], "")
		}
	}
	return common
}

func resolveFolder(typed, base string) string {
	if typed = paths.Untilde(typed, os.Getenv("HOME")); filepath.IsAbs(typed) {
		return filepath.Clean(typed)
	}
	return filepath.Join(base, typed)
}

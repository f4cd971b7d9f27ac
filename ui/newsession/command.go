package newsession

import (
	"cmp"
	"fmt"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/config"
	"construct/ui/state"
)

// Stage is where a command's session is shown.
type Stage interface {
	PopupSize() api.Size
	OpenPopup(session string)
	// DeleteWhenDone removes a session, and so its pane or popup, once it has succeeded.
	DeleteWhenDone(session string)
}

// Run runs one of the user's commands for a session, which may be nil. Without a command line it starts a shell.
func Run(st *state.State, stage Stage, near *api.Session, name string, c config.Command) {
	req, about := nearby(st, near), near
	if about == nil {
		about = &api.Session{Cwd: req.Cwd, Badges: api.Badges{ProjectDir: req.Cwd}}
	}
	place := api.Place(cmp.Or(c.In, config.InPopup))
	if place == config.InBackground {
		runInBackground(st, about, req.Host, name, c.Run)
		return
	}
	if !st.HasRoom(place) {
		return
	}
	req.Harness, req.Env, req.Title = catalog.OfKind(harness.KindShell).ID, about.CommandEnv(), name
	if c.Run != "" {
		req.Harness, req.Args = catalog.OfKind(harness.KindProgram).ID, []string{"/bin/sh", "-c", c.Run}
	}
	if place == config.InPopup {
		req.Size = stage.PopupSize()
	}
	project := projectOf(st, near)
	createHolding(st, req, place, func(s api.Session) {
		if place == config.InPopup {
			stage.OpenPopup(st.Fleet.Add(s).ID)
		} else {
			st.ShowNewIn(project, s, place)
		}
		if !c.Wait {
			stage.DeleteWhenDone(s.ID)
		}
	})
}

func runInBackground(st *state.State, about *api.Session, host, name, command string) {
	if host != "" && about.ID == "" {
		st.Inform("On another host a command needs a session to run for.")
		return
	}
	req := api.CommandRequest{Target: state.Target(about.ID), Dir: about.Cwd, Command: command, Inherit: state.Environment(host)}
	st.Inform("Running " + name + "…")
	state.Try(st, api.RunCommand, req, func(last api.Text, err error) {
		if err != nil {
			st.ShowError(fmt.Errorf("%s failed: %w", name, err))
		} else {
			st.Inform(strings.TrimSuffix(name+" is done: "+last.Text, ": "))
		}
	})
}

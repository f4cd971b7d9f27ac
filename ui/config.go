package ui

import (
	"cmp"
	"errors"
	"strings"

	"construct/internal/config"
	"construct/internal/sys/paths"
	"construct/ui/text"
)

// watchConfig loads the config, and again whenever it is saved.
func (a *app) watchConfig(dirs paths.Dirs) {
	st := a.st
	c, err := config.Load(dirs)
	st.Locked(func() {
		a.dirs = dirs
		a.configure(c) // the defaults, or all but the mistaken keys
		a.reportMistake(c, err)
	})
	if err := config.Watch(st.Ctx, dirs, a.reconfigure); err != nil {
		st.Update(func() { st.ShowError(err) })
	}
}

func (a *app) reloadConfig() {
	dirs := a.dirs
	a.st.Spawn(func() { a.reconfigure(config.Load(dirs)) })
}

// reconfigure takes a config that was read again. A mistake among the keys leaves out that key, and any other changes
// nothing.
func (a *app) reconfigure(c *config.Config, err error) {
	a.st.Update(func() {
		if err == nil {
			a.configure(c)
		}
		if !a.reportMistake(c, err) {
			a.st.Inform("The config was reloaded.")
		}
	})
}

func (a *app) reportMistake(c *config.Config, err error) (mistaken bool) {
	if err = cmp.Or(err, c.KeyMistake); err != nil {
		// The folder would push the remedy off the line.
		a.st.ShowError(errors.New(strings.TrimPrefix(err.Error(), a.dirs.Config+"/")))
	}
	return err != nil
}

func (a *app) configure(c *config.Config) {
	st := a.st
	st.Bindings, _ = c.Bindings() // c.KeyMistake has the error
	st.Config, st.Theme, a.commands = c, text.NewTheme(c.Theme, st.Colors), withOwnCommands(c)
	a.canvas.Screen.NoMouse = !c.Mouse
}

func (a *app) toggleMouse() {
	scr := a.canvas.Screen
	scr.NoMouse = !scr.NoMouse
	if scr.NoMouse {
		a.st.Inform("The mouse is your terminal's. mouse = false in the config keeps it so.")
	} else {
		a.st.Inform("The mouse is construct's.")
	}
}

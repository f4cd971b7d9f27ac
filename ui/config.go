package ui

import (
	"errors"
	"strings"

	"construct/internal/config"
	"construct/internal/sys/paths"
	"construct/keymap"
	"construct/ui/text"
)

// watchConfig loads the config, and again whenever it is saved. A file with a mistake changes nothing.
func (a *app) watchConfig(dirs paths.Dirs) {
	st := a.st
	c, err := config.Load(dirs)
	st.Locked(func() {
		a.configDir = dirs.Config
		a.configure(c, err)
	})
	err = config.Watch(st.Ctx, dirs, func(c *config.Config, err error) {
		st.Update(func() {
			ok := a.configure(c, err)
			if ok {
				st.Inform("The config was reloaded.")
			}
		})
	})
	if err != nil {
		st.Update(func() { st.ShowError(err) })
	}
}

func (a *app) configure(c *config.Config, err error) (ok bool) {
	st := a.st
	var bindings *keymap.Bindings
	if err == nil {
		bindings, err = keymap.Load(c.Keymap, c.Prefix, c.Keys)
	}
	if err != nil {
		// The folder would push the remedy off the line.
		st.ShowError(errors.New(strings.TrimPrefix(err.Error(), a.configDir+"/")))
		return false
	}
	st.Config, st.Bindings, st.Theme = c, bindings, text.NewTheme(c.Theme, st.Colors)
	return true
}

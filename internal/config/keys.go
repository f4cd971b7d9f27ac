package config

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/keymap"
)

// Command is a shell command that a key or the palette runs, for the current session.
type Command struct {
	Run         string `toml:"run"`
	In          string `toml:"in"`   // one of commandPlaces; a popup by default
	Wait        bool   `toml:"wait"` // its popup or pane stays when it has succeeded
	Description string `toml:"description"`
}

// Where a Command runs, besides in a pane at an api.Place.
const (
	InPopup      = "popup"
	InBackground = "background"
)

var commandPlaces = []string{InPopup, InBackground, string(api.ToRight), string(api.Below), string(api.NewTab)}

// Hooks are shell commands to run when something happens.
type Hooks struct {
	SessionStarted string `toml:"session_started"`
	SessionEnded   string `toml:"session_ended"`
	SessionDeleted string `toml:"session_deleted"`
	TurnStarted    string `toml:"turn_started"`
	TurnEnded      string `toml:"turn_ended"`
	NeedsYou       string `toml:"needs_you"`
	ClientAttached string `toml:"client_attached"`
	ClientDetached string `toml:"client_detached"`
}

// Bindings returns the keys. With an error, they are all but the mistaken ones.
func (c *Config) Bindings() (*keymap.Bindings, error) {
	return keymap.Load(keymap.Settings{
		Keymap: c.Keymap, Prefix: c.Prefix, CopyKeys: c.CopyKeys, Keys: c.Keys, Own: slices.Collect(maps.Keys(c.Commands)),
	})
}

// checkKeys finds a mistake that matters only to the TUI.
func (c *Config) checkKeys() *mistake {
	for _, name := range slices.Sorted(maps.Keys(c.Commands)) {
		switch command := c.Commands[name]; {
		case keymap.IsCommand(name):
			return wrong("construct has a command of that name; choose another", "commands", name)
		case strings.TrimSpace(command.Run) == "":
			return wrong(`add run = "a shell command"`, "commands", name)
		case command.In != "" && !slices.Contains(commandPlaces, command.In):
			return wrong("write one of "+strings.Join(commandPlaces, ", "), "commands", name, "in")
		}
	}
	if c.Keymap == "" && c.Prefix == "" && c.CopyKeys == "" && len(c.Keys) == 0 {
		return nil
	}
	_, err := c.Bindings()
	e, mistaken := errors.AsType[*keymap.BindingError](err)
	switch {
	case !mistaken:
		return nil
	case e.Setting == "keys":
		return wrong(e.Problem, e.Setting, e.Key)
	}
	return wrong(e.Problem, e.Setting)
}

package codex

import (
	"construct/harness"
	"construct/harness/hooks"
)

var rooms = &harness.Rooms{
	Hooks:         hooks.ForRooms(),
	Needs:         []harness.Moment{harness.AtStart, harness.AtEnd, harness.AtPrompt, harness.AtStep, harness.AtStop},
	SharedProcess: true,
}

func settingsFiles(spec harness.Spec, project string) []string {
	return []string{
		home(spec) + "/config.toml", home(spec) + "/hooks.json",
		project + "/.codex/config.toml", project + "/.codex/hooks.json",
	}
}

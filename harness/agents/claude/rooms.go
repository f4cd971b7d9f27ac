package claude

import (
	"construct/harness"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

var rooms = &harness.Rooms{
	Hooks:        hooks.ForRooms("PostToolBatch"),
	Needs:        []harness.Moment{harness.AtStart, harness.AtEnd, harness.AtStep, harness.AtStop},
	InboxVar:     "CLAUDE_CODE_MESSAGING_SOCKET",
	InboxMessage: func(text string) []byte { return append(stdio.JSON(userMessage(text)), '\n') },
}

func settingsFiles(spec harness.Spec, project string) []string {
	return []string{
		Home(spec) + "/settings.json", stateFile(spec),
		project + "/.claude/settings.json", project + "/.claude/settings.local.json", project + "/.mcp.json",
	}
}
